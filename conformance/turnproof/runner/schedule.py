"""Which case runs next, and how long the rest should take."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from statistics import fmean

from turnproof.hosts.pipes import WAIT_SLICE_S
from turnproof.runner.plan import Case
from turnproof.runner.room import Room

_SPARE_WORKERS_FOR_EACH = 2
_WORTH_A_WORKER_S = 10.0
_SHIFT_S = 3.0


class Schedule:
    """One case of each scenario goes first, which finds failures early and shows what is slow.
    Then come the slowest scenarios, so that no long case is left to run alone at the end.
    With one worker that gains nothing, and they run as they are given.

    A long hold seldom uses a core, so there are spare workers for the cases that have one. Other
    cases wait much of their time too, and a spare worker takes some whenever a core is idle. If the
    user has chosen the number of workers, it takes only generated ones.

    Where a new failure is played three times, the long cases go last. By then the short ones have
    confirmed most faults, in seconds and not in minutes.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        workers: int,
        *,
        in_order: bool = False,
        fills_idle_cores: bool = False,
        waits_use_a_core: bool = False,
        long_cases_last: bool = False,
    ) -> None:
        self.cases, self.workers = cases, min(workers, len(cases))
        self._in_order = in_order or self.workers == 1
        spared = [c for c in cases if self.workers > 1 and (c.is_long or fills_idle_cores)]
        self._holding = deque(c for c in spared if c.mostly_waits and not waits_use_a_core)
        self._long = {case.scenario for case in spared if case.is_long}
        self._last = {case.scenario for case in cases if case.is_long and long_cases_last}
        self._fills_idle_cores = fills_idle_cores
        self.spare_workers = min(len(spared), _SPARE_WORKERS_FOR_EACH * self.workers)
        self._room = Room(0, 1)
        self._waiting: dict[str, deque[Case]] = defaultdict(deque)
        for case in (case for case in cases if case not in self._holding):
            self._waiting[case.scenario].append(case)
        self._places = {case.id: place for place, case in enumerate(cases)}
        self._untried = set(self._waiting)
        self._taken_s: dict[str, list[float]] = defaultdict(list)
        self._lock = threading.RLock()

    def next_case(self) -> Case | None:
        with self._lock:
            if not self._waiting:
                return self._holding.popleft() if self._holding else None
            if self._in_order:
                name = min(self._waiting, key=lambda n: self._places[self._waiting[n][0].id])
            elif untried := [name for name in self._due() if name in self._untried]:
                name = untried[0]
                self._untried.remove(name)
            else:  # one whose first case is still running is likely to be slow
                name = max(self._due(), key=lambda n: max(self._taken_s.get(n, [float("inf")])))
            return self._take_one_of(name)

    def cases_for_a_spare(self, stop: threading.Event) -> Iterator[Case]:
        """An idle core gives it a shift of a few seconds, since most cases are very short."""
        shift_ends = 0.0
        while not stop.is_set():
            with self._lock:
                long = next((name for name in self._due() if name in self._long), None)
                has_a_case = long or (self._fills_idle_cores and self._waiting)
                if not (self._holding or has_a_case or self._long & self._waiting.keys()):
                    return
                case = self._holding.popleft() if self._holding else None
                is_worth_it = long or shift_ends or (self.seconds_left() or 0) > _WORTH_A_WORKER_S
                is_off = case is None and time.monotonic() >= shift_ends
                # A short lull must not commit a slow target to one more case of several minutes.
                look_for_s = self._usual_s() / 2 if long else 0
                if is_off and is_worth_it and self._room.admits_another(0, look_for_s):
                    shift_ends = time.monotonic() + _SHIFT_S
                if case is None and has_a_case and time.monotonic() < shift_ends:
                    case = self._take_one_of(long) if long else self.next_case()
            if case is None:
                stop.wait(WAIT_SLICE_S)
            else:
                yield case

    def _due(self) -> list[str]:
        return [name for name in self._waiting if name not in self._last] or list(self._waiting)

    def _take_one_of(self, scenario: str) -> Case:
        case = self._waiting[scenario].popleft()
        if not self._waiting[scenario]:
            del self._waiting[scenario]
        return case

    def took(self, case: Case, seconds: float) -> None:
        with self._lock:
            self._taken_s[case.scenario].append(seconds)

    def seconds_left(self) -> float | None:
        """A scenario that has not been timed is taken to be like those that have."""
        with self._lock:
            if not self._taken_s:
                return None
            usual, waiting = [self._usual_s()], self._waiting.items()
            work = sum(fmean(self._taken_s.get(name, usual)) * len(left) for name, left in waiting)
        return work / self.workers

    def _usual_s(self) -> float:
        return fmean([fmean(times) for times in self._taken_s.values()] or [0])
