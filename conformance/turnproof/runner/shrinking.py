"""Cuts a failing generated case down to the episodes and the choices that its fault needs.

Each cause is shrunk once, and only if no other case shows it. The long case keeps its id and its
trace. Its failure becomes that of the smallest case that has the same cause, and names that case.
"""

import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import NamedTuple

from msgspec.structs import replace

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.loading import Catalogue, added_folders
from turnproof.catalogue.scenario import Generator
from turnproof.hosts.launch import Launch
from turnproof.runner.case import Finished, in_a_few_words
from turnproof.runner.plan import Case
from turnproof.runner.worker import Worker
from turnproof_reports.evidence import Break, Result, Trace
from turnproof_reports.grouping import by_fault

_CALL_LIMITS_FOR_ALL = 1.5


class Fault(NamedTuple):
    case: Case
    broken: Break
    trace: Trace


def faults_to_shrink(catalogue: Catalogue, results: Sequence[Result]) -> list[tuple[Result, Break]]:
    """Those of a rule that no other case breaks come first, in case the time runs out."""
    written = [each for each in results if catalogue.generator_of(each.scenario) is None]
    rules = {rule for each in written for rule in each.broken_rules}
    groups = (group for group in by_fault(results) if all(r not in written for r, _ in group))
    unknown = [group[0] for group in groups if group[0][1].reason is None]
    return sorted(unknown, key=lambda fault: fault[1].rule in rules)


def shrunk(
    catalogue: Catalogue, launch: Launch, faults: Sequence[Fault], workers: int
) -> Iterator[tuple[Fault, Fault]]:
    """Yields each fault for which a smaller case was found, with that one."""
    deadline, stop = (
        time.monotonic() + launch.call_limit_s * _CALL_LIMITS_FOR_ALL,
        threading.Event(),
    )

    def smallest(fault: Fault) -> Fault:
        generator = catalogue.generator_of(fault.case.scenario)
        assert generator is not None
        with closing(Worker(launch, [fault.case], added_folders, stop)) as worker:
            return _Search(worker, generator, lambda: time.monotonic() < deadline).from_(fault)

    with ThreadPoolExecutor(workers) as pool:
        try:
            pairs = zip(faults, pool.map(smallest, faults), strict=True)
            yield from ((fault, small) for fault, small in pairs if small is not fault)
        finally:
            stop.set()


def take_in(small: Fault, result: Result, trace: Trace) -> None:
    """Has the long case's result and trace show the small one."""
    failure, rule = replace(small.broken.failure, shrunk_to=small.case.id), small.broken.rule
    result.put_breaks([replace(b, failure=failure) if b.rule == rule else b for b in result.breaks])
    if all(each.id != small.case.id for each in trace.other_tries):
        trace.other_tries.append(small.trace)


class _Search:
    def __init__(self, worker: Worker, generator: Generator, has_time: Callable[[], bool]) -> None:
        self._worker, self._generator, self._has_time = worker, generator, has_time
        self._may_be_late = True
        """The fault may show only while the target is watched after its case."""

    def from_(self, best: Fault) -> Fault:
        tried = {best.case.variant}
        with suppress(Inconclusive):
            while self._has_time():
                names = self._generator.smaller(best.case.variant, _suspects(best))
                if (name := next((each for each in names if each not in tried), None)) is None:
                    break
                tried.add(name)
                best = self._same_fault_in(best.case.as_variant(name), best.broken) or best
        return best

    def _same_fault_in(self, case: Case, broken: Break) -> Fault | None:
        if found := _fault_in(self._worker.run(case), case, broken):
            self._may_be_late = False
        elif self._may_be_late:
            found = _fault_in(self._worker.settle(), case, broken)
        return found


def _fault_in(news: Sequence[Finished], case: Case, wanted: Break) -> Fault | None:
    for finished in (each for each in news if each.result.id == case.id):
        for each in finished.result.breaks:
            is_the_same = (each.rule, each.failure.cause) == (wanted.rule, wanted.failure.cause)
            if is_the_same and (trace := finished.trace):
                return Fault(case, each, replace(trace, outcome=in_a_few_words(finished.result)))
    return None


def _suspects(fault: Fault) -> range:
    """The places of the episodes in which its events fell."""
    starts = [each.number for each in fault.trace.timeline if each.kind == "EpisodeBegan"]
    places = [max(bisect_right(starts, e.number) - 1, 0) for e in fault.broken.failure.events]
    return range(min(places, default=0), max(places, default=len(starts) - 1) + 1)
