"""The pytest plugin that turns the planned cases into items. It is loaded in every worker."""

import gc
import inspect
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import msgspec
import pytest
from _pytest.assertion import rewrite

from turnproof.base.cache import cache_folder
from turnproof.base.errors import TurnproofError
from turnproof.base.redaction import without_secrets
from turnproof.base.scratch import scratch_folder
from turnproof.catalogue.loading import (
    ADDED,
    Catalogue,
    add_folders,
    catalogue_packages,
    unchecked_catalogue,
)
from turnproof.catalogue.source import assert_at, check_in
from turnproof.hosts.launch import Launch
from turnproof.runner.case import Finished
from turnproof.runner.events import ORDERS_KEY, Cause, Orders, Update
from turnproof.runner.plan import Case, unlisted_case
from turnproof.runner.starts import Starts
from turnproof.runner.worker import Worker
from turnproof.session.recorder import current
from turnproof_reports.evidence import Isolation, Problem

# pytest's cache ignores whether the hook for a passed assert was on, and another pytest may have
# compiled a catalogue without it.
rewrite.PYC_TAIL = f".turnproof{rewrite.PYC_TAIL}"
pytest.register_assert_rewrite(ADDED, *catalogue_packages())

_MOST_UNFREED_BYTES = 2_000_000


@cache
def _catalogue() -> Catalogue:
    """Rewriting its asserts doubles a worker's start. If pytest may not keep the result beside
    the source, as in most containers, it is kept in our cache."""
    usual = sys.dont_write_bytecode, sys.pycache_prefix
    if sys.dont_write_bytecode or not os.access(Path(__file__).parent, os.W_OK):
        sys.dont_write_bytecode, sys.pycache_prefix = False, str(cache_folder() / "journeys")
    try:
        return unchecked_catalogue()
    finally:
        sys.dont_write_bytecode, sys.pycache_prefix = usual
        gc.freeze()  # all of it stays, so no search for ended sessions need look at it


class Cases(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        # The orders come with xdist's own input, since a worker may share no files with us.
        given = getattr(self.config, "workerinput", None) or vars(self.config)
        self._orders = msgspec.json.decode(given[ORDERS_KEY], type=Orders)
        self._is_remote = bool(given.get("turnproof_is_remote"))
        self._held, self._unfreed = ExitStack(), 0
        self._isolation: tuple[Isolation, ...] = ()
        self._runners: dict[bool, Starts | Worker] = {}
        self.shows_alone: dict[Cause, bool] = {}
        add_folders(map(Path, self._orders.catalogues))
        return map(self._item_of, self._orders.cases)

    def item_for(self, case_id: str) -> pytest.Item:
        """For what a generated case is being shrunk to."""
        case = unlisted_case(case_id, _catalogue(), self._orders.cases)
        assert case is not None
        return self._item_of(case)

    def _item_of(self, case: Case) -> pytest.Item:
        item = CaseItem.from_parent(self, name=case.id)
        item.case, item.cases = case, self
        return item

    def finish(self, case: Case, *, is_last: bool) -> Update:
        runner = self._runner_for(case.store)
        if isinstance(runner, Problem):
            return Update([Finished(case.not_run(runner))])
        try:
            finished = runner.run(case)
            finished += self.settle().finished if is_last else []
        except TurnproofError as error:  # a sealed child is lost
            finished = [Finished(case.not_run(Problem(error.cause, error.next_step)))]
        for each in finished:
            each.isolation = self._isolation
        return Update(finished, self._watched, list(self.shows_alone.items()))

    def settle(self, *, keeps_running: bool = False) -> Update:
        runners = self._runners.values()
        return Update([new for each in runners for new in each.settle(keeps_running=keeps_running)])

    @property
    def _watched(self) -> list[str]:
        return [case for runner in self._runners.values() for case in runner.watched]

    def _runner_for(self, store: str) -> Starts | Worker | Problem:
        if isinstance(self._place, Problem):
            return self._place
        (launch, scratch), orders = self._place, self._orders
        is_the_agents = launch.agent is not None and launch.agent.store == store
        if is_the_agents not in self._runners:
            # With a fleet, this process needs the network for pytest-xdist.
            runner: Starts | Worker = (
                Worker(launch, orders.cases, list(map(Path, orders.catalogues)))
                if orders.fleet is not None and launch.is_sealed
                else Starts(
                    _catalogue(),
                    launch.of_its_agent() if is_the_agents else launch,
                    scratch,
                    self.shows_alone,
                )
            )
            self._runners[is_the_agents] = self._held.enter_context(closing(runner))
        return self._runners[is_the_agents]

    def free_the_ended(self, trace_bytes: int) -> None:
        """A session and its drivers refer to each other, so only a search for cycles frees them."""
        self._unfreed += trace_bytes
        if self._unfreed > _MOST_UNFREED_BYTES:
            self._unfreed = 0
            gc.collect()

    def teardown(self) -> None:
        self._held.close()

    def switch_to(self, launch: Launch) -> None:
        self._held.close()
        self._orders.launch = launch
        self._runners, self.shows_alone = {}, {}
        vars(self).pop("_place", None)

    @cached_property
    def _place(self) -> tuple[Launch, Path] | Problem:
        if not (self._is_remote and self._orders.fleet):
            return self._orders.launch, Path(self._orders.scratch)
        try:
            launch, self._isolation = self._orders.fleet.launch_here(_catalogue())
            return launch, self._held.enter_context(scratch_folder())
        except TurnproofError as error:
            return without_secrets(Problem(error.cause, error.next_step))


class CaseItem(pytest.Item):
    case: Case
    cases: Cases

    is_last = False

    def runtest(self) -> None:
        event = self.cases.finish(self.case, is_last=self.is_last)
        self.user_properties.append(("turnproof", msgspec.json.encode(event).decode()))
        self.cases.free_the_ended(sum(len(each.encoded_trace) for each in event.finished))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: CaseItem, nextitem: object) -> None:
    item.is_last = nextitem is None


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: pytest.Collector) -> pytest.CollectReport | None:
    """No file is collected."""
    if not isinstance(collector, pytest.Session):
        return None
    cases = Cases.from_parent(collector, name="cases", nodeid="cases")
    return pytest.CollectReport(collector.nodeid, "passed", None, [cases])


def pytest_assertrepr_compare(op: str, left: object, right: object) -> None:
    if recorder := current.get(None):
        recorder.compared(op, left, right)


def pytest_assertion_pass(lineno: int, orig: str) -> None:
    if recorder := current.get(None):
        # This module's asserts are rewritten too, and pytest's own frames lie between.
        frames = islice(traceback.walk_stack(inspect.currentframe()), 1, None)
        journey = next(frame for frame, _ in frames if "@pytest_ar" in frame.f_globals)
        statement = assert_at(journey.f_code.co_filename, lineno)
        recorder.held(check_in(statement) if statement else orig)
