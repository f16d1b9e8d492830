"""The pytest plugin that turns the planned cases into items. It is loaded in every worker."""

import gc
import inspect
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec
import pytest
from _pytest.assertion import rewrite

from turnproof.catalogue.loading import ADDED, add_folders, catalogue_packages, unchecked_catalogue
from turnproof.catalogue.source import assert_at, check_in
from turnproof.connection import Adapter, Launch
from turnproof.errors import TurnproofError
from turnproof.redaction import without_secrets
from turnproof.runner.case import Finished, run_case
from turnproof.runner.companion import knowing
from turnproof.runner.events import ORDERS_KEY, Orders
from turnproof.runner.plan import Case
from turnproof.runner.worker import Worker
from turnproof.scratch import scratch_folder
from turnproof.session.recorder import current
from turnproof_reports.evidence import Isolation, Problem

# pytest's cache ignores whether the hook for a passed assert was on, and another pytest may have
# compiled a catalogue without it.
rewrite.PYC_TAIL = f".turnproof{rewrite.PYC_TAIL}"
pytest.register_assert_rewrite(ADDED, *catalogue_packages())

_MOST_UNFREED_BYTES = 300_000


class Cases(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        # The orders come with xdist's own input, since a worker may share no files with us.
        given = getattr(self.config, "workerinput", None) or vars(self.config)
        self._orders = msgspec.json.decode(given[ORDERS_KEY], type=Orders)
        self._is_remote = bool(given.get("turnproof_is_remote"))
        self._held, self._unfreed = ExitStack(), 0
        self._isolation: tuple[Isolation, ...] = ()
        add_folders(map(Path, self._orders.catalogues))
        for case in self._orders.cases:
            item = CaseItem.from_parent(self, name=case.id)
            item.case, item.cases = case, self
            yield item

    def finish(self, case: Case) -> Finished:
        if isinstance(self._place, Problem):
            return Finished(case.not_run(self._place))
        adapter, scratch = self._place
        if self._orders.fleet is not None and adapter.launch.is_sealed:
            return self._finish_sealed(case)
        if (companion := adapter.launch.companion) and companion.store == case.store:
            adapter = self._companion
        finished = run_case(unchecked_catalogue(), case, adapter, scratch)
        finished.isolation = self._isolation
        return finished

    def _finish_sealed(self, case: Case) -> Finished:
        try:
            return self._sealed_child.run(case)
        except TurnproofError as error:
            return Finished(case.not_run(Problem(error.cause, error.next_step)))

    @cached_property
    def _sealed_child(self) -> Worker:
        """This process needs the network for pytest-xdist, and may serve other runs later."""
        assert not isinstance(self._place, Problem)
        adapter = self._place[0]
        launch = adapter.launch
        if adapter.running:
            launch = knowing(launch, adapter.connection().identity)
            adapter.close()
        worker = Worker(launch, self._orders.cases, list(map(Path, self._orders.catalogues)))
        return self._held.enter_context(closing(worker))

    def free_the_ended(self, trace_bytes: int) -> None:
        """A session and its drivers refer to each other. A search for them takes 20 ms or more."""
        self._unfreed += trace_bytes
        if self._unfreed > _MOST_UNFREED_BYTES:
            self._unfreed = 0
            gc.collect()

    def teardown(self) -> None:
        self._held.close()

    def switch_to(self, launch: Launch) -> None:
        self._held.close()
        self._orders.launch = launch
        for cached in ("_place", "_companion"):
            vars(self).pop(cached, None)

    @cached_property
    def _companion(self) -> Adapter:
        assert not isinstance(self._place, Problem)
        return self._held.enter_context(closing(Adapter(self._place[0].launch.of_companion())))

    @cached_property
    def _place(self) -> tuple[Adapter, Path] | Problem:
        adapter, scratch = Adapter(self._orders.launch), Path(self._orders.scratch)
        try:
            if self._is_remote and self._orders.fleet is not None:
                scratch = self._held.enter_context(scratch_folder())
                adapter, self._isolation = self._orders.fleet.adapter_here(unchecked_catalogue())
        except TurnproofError as error:
            return without_secrets(Problem(error.cause, error.next_step))
        return self._held.enter_context(closing(adapter)), scratch


class CaseItem(pytest.Item):
    case: Case
    cases: Cases

    def runtest(self) -> None:
        finished = self.cases.finish(self.case)
        self.user_properties.append(("turnproof", msgspec.json.encode(finished).decode()))
        self.cases.free_the_ended(len(finished.encoded_trace))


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
