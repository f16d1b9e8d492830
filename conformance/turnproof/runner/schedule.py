"""Which case runs next, and how long the rest should take."""

import threading
from collections import defaultdict, deque
from collections.abc import Sequence
from statistics import fmean

from turnproof.runner.plan import Case


class Schedule:
    """One case of each scenario goes first, which finds failures early and shows what is slow.
    Then come the slowest scenarios, so that no long case is left to run alone at the end.
    With one worker that gains nothing, and they run as they are given."""

    def __init__(self, cases: Sequence[Case], workers: int) -> None:
        self.cases, self.workers = cases, min(workers, len(cases))
        self._waiting: dict[str, deque[Case]] = defaultdict(deque)
        for case in cases:
            self._waiting[case.scenario].append(case)
        self._places = {case.id: place for place, case in enumerate(cases)}
        self._untried = deque(self._waiting)
        self._taken_s: dict[str, list[float]] = defaultdict(list)
        self._lock = threading.Lock()

    def next_case(self) -> Case | None:
        with self._lock:
            if not self._waiting:
                return None
            if self.workers == 1:
                name = min(self._waiting, key=lambda n: self._places[self._waiting[n][0].id])
            elif self._untried:
                name = self._untried.popleft()
            else:  # one whose first case is still running is likely to be slow
                name = max(self._waiting, key=lambda n: max(self._taken_s.get(n, [float("inf")])))
            case = self._waiting[name].popleft()
            if not self._waiting[name]:
                del self._waiting[name]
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
