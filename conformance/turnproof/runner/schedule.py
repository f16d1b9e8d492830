"""Which case runs next, and how long the rest should take."""

import math
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, median

from turnproof.hosts.launch import Launch
from turnproof.hosts.pipes import WAIT_SLICE_S
from turnproof.runner.plan import Case
from turnproof.runner.room import Memory, Room

_SPARE_WORKERS_FOR_EACH, _MOST_SPARE_WORKERS = 2, 16
_IDLE_CORES_FOR_A_SPARE = 0.25
_WORTH_A_WORKER_S = 10.0
_SHIFT_S = 3.0

_Group = tuple[str, bool]
"""The cases of a scenario, and whether they go last."""


def goes_last(launch: Launch, case: Case) -> bool:
    """Where a new failure is played three times, the short cases confirm most faults first, in
    seconds and not in minutes. A bundled agent is watched while the adapter's cases run."""
    if launch.agent is not None:
        return case.store != launch.agent.store
    return launch.confirms and case.is_long


class Schedule:
    """One case of each scenario goes first, which finds failures early and shows what is slow.
    Then come the slowest scenarios, so that no long case is left to run alone at the end.
    With one worker that gains nothing, and they run as they are given.

    A long hold seldom uses a core, so there are spare workers for the cases that have one. Other
    cases wait much of their time too, and a spare worker takes some whenever a core is idle. If the
    user has chosen the number of workers, it takes only generated ones. Otherwise there are also
    reserves, which join for generated cases while the run has a core idle and uses little memory.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        workers: int,
        *,
        in_order: bool = False,
        fills_idle_cores: bool = False,
        waits_use_a_core: bool = False,
        goes_last: Callable[[Case], bool] = lambda _: False,
    ) -> None:
        self.cases, self.workers = cases, min(workers, len(cases))
        self._in_order, self._goes_last = in_order or self.workers == 1, goes_last
        spared = [c for c in cases if self.workers > 1 and (c.is_long or fills_idle_cores)]
        self._holding = deque(c for c in spared if c.mostly_waits and not waits_use_a_core)
        self._long = {self._group_of(case) for case in spared if case.is_long}
        self._fills_idle_cores = fills_idle_cores
        self.spare_workers = min(len(spared), _SPARE_WORKERS_FOR_EACH * self.workers)
        wanted = sum(case.is_long for case in spared) if fills_idle_cores else 0
        self.reserves = max(min(wanted, _MOST_SPARE_WORKERS) - self.spare_workers, 0)
        self._room, self._memory = Room(0, 1, idle_cores=_IDLE_CORES_FOR_A_SPARE), Memory()
        self._waiting: dict[_Group, deque[Case]] = defaultdict(deque)
        for case in (case for case in cases if case not in self._holding):
            self._waiting[self._group_of(case)].append(case)
        self._places = {case.id: place for place, case in enumerate(cases)}
        self._untried = set(self._waiting)
        self._taken_s: dict[_Group, list[float]] = defaultdict(list)
        self._lock = threading.RLock()

    def next_case(self) -> Case | None:
        with self._lock:
            if not self._waiting:
                return self._holding.popleft() if self._holding else None
            if self._in_order:
                group = min(self._waiting, key=lambda g: self._places[self._waiting[g][0].id])
            elif untried := [group for group in self._due() if group in self._untried]:
                group = untried[0]
                self._untried.remove(group)
            else:  # one whose first case is still running is likely to be slow
                group = max(self._due(), key=lambda g: max(self._taken_s.get(g, [math.inf])))
            return self._take_one_of(group)

    def shares(self, stop: threading.Event) -> list[Iterator[Case]]:
        """One for each worker."""
        return [
            *(iter(self.next_case, None) for _ in range(self.workers)),
            *(self.cases_for_a_spare(stop) for _ in range(self.spare_workers)),
            *(self.cases_for_a_reserve(stop) for _ in range(self.reserves)),
        ]

    def cases_for_a_spare(self, stop: threading.Event) -> Iterator[Case]:
        """An idle core gives it a shift of a few seconds, since most cases are very short."""
        shift_ends = 0.0
        while not stop.is_set():
            with self._lock:
                long = self._long_group()
                has_a_case = long or (self._fills_idle_cores and self._waiting)
                if not (self._holding or has_a_case or self._long & self._waiting.keys()):
                    return
                case = self._holding.popleft() if self._holding else None
                is_worth_it = long or shift_ends or (self.seconds_left() or 0) > _WORTH_A_WORKER_S
                is_off = case is None and time.monotonic() >= shift_ends
                if is_off and is_worth_it and self._has_room(for_long=bool(long)):
                    shift_ends = time.monotonic() + _SHIFT_S
                if case is None and has_a_case and time.monotonic() < shift_ends:
                    case = self._take_one_of(long) if long else self.next_case()
            if case is None:
                stop.wait(WAIT_SLICE_S)
            else:
                yield case

    def cases_for_a_reserve(self, stop: threading.Event) -> Iterator[Case]:
        """It ends with the long cases, and so gives its memory back."""
        while not stop.is_set():
            with self._lock:
                if not (self._holding or self._long & self._waiting.keys()):
                    return
                case, long = None, self._long_group()
                if self._memory.is_plenty() and self._has_room(for_long=True):
                    case = self._holding.popleft() if self._holding else None
                    case = case or (self._take_one_of(long) if long else None)
            if case is None:
                stop.wait(WAIT_SLICE_S)
            else:
                yield case

    def _has_room(self, *, for_long: bool) -> bool:
        """A short lull must not commit a slow target to one more case of several minutes."""
        usual_s = median(self._means_s()) if for_long else 0
        return self._room.admits_another(0, usual_s / 2)

    def _group_of(self, case: Case) -> _Group:
        return case.scenario, self._goes_last(case)

    def _due(self) -> list[_Group]:
        return [group for group in self._waiting if not group[1]] or list(self._waiting)

    def _long_group(self) -> _Group | None:
        return next((group for group in self._due() if group in self._long), None)

    def _take_one_of(self, group: _Group) -> Case:
        case = self._waiting[group].popleft()
        if not self._waiting[group]:
            del self._waiting[group]
        return case

    def took(self, case: Case, seconds: float) -> None:
        with self._lock:
            self._taken_s[self._group_of(case)].append(seconds)

    def seconds_left(self) -> float | None:
        """A scenario that has not been timed is taken to be like those that have."""
        with self._lock:
            if not self._taken_s:
                return None
            usual, waiting = [fmean(self._means_s())], self._waiting.items()
            work = sum(fmean(self._taken_s.get(g, usual)) * len(left) for g, left in waiting)
        return work / self.workers

    def _means_s(self) -> list[float]:
        return [fmean(times) for times in self._taken_s.values()] or [0]
