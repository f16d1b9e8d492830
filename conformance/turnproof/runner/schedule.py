"""Which case runs next, and how long the rest should take."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import fmean

from turnproof.hosts.pipes import WAIT_SLICE_S
from turnproof.runner.plan import Case
from turnproof.runner.room import Room

_SPARE_WORKERS_FOR_EACH = 2


class Schedule:
    """One case of each scenario goes first, which finds failures early and shows what is slow.
    Then come the slowest scenarios, so that no long case is left to run alone at the end.
    With one worker that gains nothing, and they run as they are given.

    A long hold uses no core, so there are spare workers for the cases that have one. Other long
    cases wait much of their time too, and a spare worker takes one whenever a core is idle.
    """

    def __init__(self, cases: Sequence[Case], workers: int, *, in_order: bool = False) -> None:
        self.cases, self.workers = cases, min(workers, len(cases))
        self._in_order = in_order or self.workers == 1
        spared = [case for case in cases if case.is_long and self.workers > 1]
        self._holding = deque(case for case in spared if case.mostly_waits)
        self._long = {case.scenario for case in spared}
        self.spare_workers = min(len(spared), _SPARE_WORKERS_FOR_EACH * self.workers)
        self._room = Room(0, 1)
        self._waiting: dict[str, deque[Case]] = defaultdict(deque)
        for case in (case for case in cases if case not in self._holding):
            self._waiting[case.scenario].append(case)
        self._places = {case.id: place for place, case in enumerate(cases)}
        self._untried = deque(self._waiting)
        self._taken_s: dict[str, list[float]] = defaultdict(list)
        self._lock = threading.Lock()

    def next_case(self) -> Case | None:
        with self._lock:
            if not self._waiting:
                return self._holding.popleft() if self._holding else None
            while self._untried and self._untried[0] not in self._waiting:
                self._untried.popleft()
            if self._in_order:
                name = min(self._waiting, key=lambda n: self._places[self._waiting[n][0].id])
            elif self._untried:
                name = self._untried.popleft()
            else:  # one whose first case is still running is likely to be slow
                name = max(self._waiting, key=lambda n: max(self._taken_s.get(n, [float("inf")])))
            return self._take_one_of(name)

    def next_for_a_spare(self, stop: threading.Event) -> Case | None:
        """It waits for an idle core, for as long as there is a case that it could take."""
        while not stop.is_set():
            with self._lock:
                if self._holding:
                    return self._holding.popleft()
                if not (left := [name for name in self._waiting if name in self._long]):
                    break
                if self._room.admits_another(0):
                    return self._take_one_of(left[0])
            stop.wait(WAIT_SLICE_S)
        return None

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
            means = {name: fmean(times) for name, times in self._taken_s.items()}
            usual = fmean(means.values())
            work = sum(means.get(name, usual) * len(left) for name, left in self._waiting.items())
        return work / self.workers
