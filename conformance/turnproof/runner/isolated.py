"""Runs cases on several workers, here or elsewhere, and yields each as it ends."""

import queue
import threading
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.loading import added_folders
from turnproof.hosts.launch import Launch
from turnproof.hosts.pipes import WAIT_SLICE_S
from turnproof.runner.case import Finished
from turnproof.runner.events import Cause
from turnproof.runner.fleet import Fleet
from turnproof.runner.plan import Case
from turnproof.runner.schedule import Schedule
from turnproof.runner.worker import AGAIN, Child, Silence, Worker
from turnproof_reports.evidence import Problem

_LOST_WORKER = Problem("A pytest worker died, and the case that it was running is lost.", AGAIN)
_LOSSES_IN_A_ROW = 2

_Endings = Generator[Finished, None, None]


def run_isolated(launch: Launch, schedule: Schedule) -> _Endings:
    """A case comes again if its result has changed while its target was watched.

    Raises Inconclusive if the run breaks off, or at its end if it has lost a worker.
    """
    news: queue.SimpleQueue[Finished | Future[None]] = queue.SimpleQueue()
    stop, silence = threading.Event(), Silence()
    shows_alone: dict[Cause, bool] = {}
    losses: list[Inconclusive] = []

    def work(cases: Iterator[Case]) -> None:
        lost = 0
        with closing(Worker(launch, schedule.cases, added_folders, stop, shows_alone)) as worker:
            while not stop.is_set() and (case := next(cases, None)):
                silence.check()
                try:
                    (*changed, finished), lost = worker.run(case), 0
                except Inconclusive as error:
                    if (lost := lost + 1) == _LOSSES_IN_A_ROW:
                        raise
                    losses.append(error)
                    changed, finished = (
                        [],
                        Finished(case.not_run(Problem(error.cause, error.next_step))),
                    )
                silence.count(finished)
                schedule.took(case, finished.result.duration_s)
                for each in [*changed, finished]:
                    news.put(each)
            for each in [] if stop.is_set() else worker.settle():
                news.put(each)

    shares = schedule.shares(stop)
    with ThreadPoolExecutor(max(busy := len(shares), 1)) as pool:
        try:
            for own in shares:
                pool.submit(work, own).add_done_callback(news.put)
            while busy:
                latest = None
                with suppress(queue.Empty):
                    latest = news.get(timeout=WAIT_SLICE_S)
                if isinstance(latest, Future):
                    latest.result()
                    busy -= 1
                elif latest is not None:
                    yield latest
        finally:
            stop.set()
    if losses:
        raise losses[0]


def run_on_fleet(launch: Launch, cases: Sequence[Case], fleet: Fleet) -> _Endings:
    """Runs the cases through pytest-xdist, which deals them out in the plan's order."""
    if not cases:
        return
    arguments = ["-pxdist.plugin", "--maxschedchunk=1", *fleet.arguments]
    waiting, silence, lost_worker = {case.id: case for case in cases}, Silence(), False
    with closing(Child(launch, cases, added_folders, arguments, fleet)) as child:
        child.requests.close()
        while event := child.next_event():
            lost_worker |= event.lost_worker
            if event.lost_case in waiting:
                yield Finished(waiting.pop(event.lost_case).not_run(_LOST_WORKER))
            for finished in event.finished:
                yield finished
                if waiting.pop(finished.result.id, None):
                    silence.count(finished)
            if waiting:
                silence.check()
        if lost_worker:
            raise Inconclusive(_LOST_WORKER.cause, _LOST_WORKER.next_step)
        if waiting:
            raise child.ended_early()
