"""One run, from greeting the target to its evidence. However it ends, there is evidence."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

import turnproof
from turnproof.connection import Connection
from turnproof.errors import Inconclusive
from turnproof.journey.catalogue import Catalogue
from turnproof.postgres.passwords import without_addressed_passwords, without_passwords
from turnproof.postgres.server import server_for
from turnproof.runner.baseline import Baseline
from turnproof.runner.case import Finished
from turnproof.runner.host import this_platform
from turnproof.runner.isolated import run_isolated
from turnproof.runner.plan import Case, every_case, plan, profiles_to_run
from turnproof.targets import Target
from turnproof_reports import evidence
from turnproof_reports.evidence import Evidence, Problem, Result, Selection, Trace
from turnproof_reports.publish import trace_file
from turnproof_reports.verdict import judged_any, standing, verdict

_INTERRUPTED = Problem("The run was interrupted before every case had run.", "Run it again.")


class Listener(Protocol):
    def say(self, message: str) -> None: ...
    def planned(self, title: str, total: int) -> None: ...
    def finished(self, result: Result) -> None: ...


@dataclass
class Run:
    catalogue: Catalogue
    target: Target
    selection: Selection
    workers: int
    command: str
    again: Callable[[Case], str]
    baseline: Baseline = field(default_factory=Baseline)

    def __post_init__(self) -> None:
        self.traces: dict[str, Trace] = {}
        self._started_at, self._started = datetime.now(UTC), time.perf_counter()
        self._tested = evidence.Target(
            name=without_addressed_passwords(self.target.label), version=""
        )
        self._profiles = list(self.selection.profiles or self.catalogue.profiles)
        self._cases: list[Case] = []
        self._every_case: list[Case] = []
        self._results: dict[str, Result] = {}
        self._problem: Problem | None = None

    def execute(self, listener: Listener) -> None:
        try:
            self._execute(listener)
        except Inconclusive as error:
            self._problem = without_passwords(Problem(error.cause, error.next_step))
        except KeyboardInterrupt:
            self._problem = _INTERRUPTED

    def _execute(self, listener: Listener) -> None:
        launch = self.target.prepare(listener.say)
        with Connection(launch) as connection:
            identity = connection.identity
        stores = {store.name: store.capabilities for store in identity.stores}
        self._tested = evidence.Target(name=identity.name, version=identity.version, stores=stores)
        self._profiles = profiles_to_run(self.catalogue, identity, self.selection)
        self._cases = plan(self.catalogue, identity, self.selection)
        self._every_case = every_case(self.catalogue, identity, list(stores))
        listener.planned(f"{identity.name} {identity.version}", len(self._cases))

        for case in self._cases:
            if case.lacks is not None:
                result = case.result("not-applicable")
                result.reason = case.lacks
                self._keep(Finished(result), listener)
        runnable = [case for case in self._cases if case.lacks is None]
        server = server_for(identity, {case.store for case in runnable}, listener.say)
        with server, closing(run_isolated(launch, runnable, self.workers)) as endings:
            for finished in endings:
                self._keep(finished, listener)

    def _keep(self, finished: Finished, listener: Listener) -> None:
        self.baseline.excuse(finished.result)
        if finished.trace is not None:
            self.traces[finished.result.id] = finished.trace
        self._results[finished.result.id] = finished.result
        listener.finished(finished.result)

    def evidence(self) -> Evidence:
        results = [self._result_of(case, number) for number, case in enumerate(self._cases, 1)]
        problems = [self._problem] if self._problem else []
        if not problems and all(result.outcome == "not-applicable" for result in results):
            problems.append(self._nothing_applies(results[0]))
        stale = (
            list(self.baseline.problems(self._every_case, results)) if judged_any(results) else []
        )
        rules = [r for r in self.catalogue.requirements.values() if r.profile in self._profiles]
        interrupted = self._problem is _INTERRUPTED
        return Evidence(
            verdict=verdict(results, problems, stale, interrupted=interrupted),
            target=self._tested,
            platform=this_platform(),
            harness=turnproof.__version__,
            command=self.command,
            started_at=self._started_at.isoformat(timespec="seconds"),
            duration_s=round(time.perf_counter() - self._started, 3),
            selection=self.selection,
            interrupted=interrupted,
            problems=problems,
            baseline_problems=stale,
            requirements={rule.id: standing(rule.id, results) for rule in rules},
            rule_texts={rule.id: rule.text for rule in rules},
            scenario_texts={
                r.scenario: self.catalogue.scenarios[r.scenario].summary for r in results
            },
            results=results,
        )

    def _result_of(self, case: Case, number: int) -> Result:
        result = self._results.get(case.id) or case.not_run(self._problem)
        result.again = self.again(case)
        result.trace = trace_file(number, case.id) if case.id in self.traces else None
        return result

    def _nothing_applies(self, example: Result) -> Problem:
        return Problem(
            f"No selected case applies to this target. {example.reason}",
            f"Widen the selection. The target's stores are: {', '.join(self._tested.stores)}.",
        )
