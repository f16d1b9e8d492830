"""The cases that one config asks for, planned together and run one by one."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from turnproof.base.errors import Inconclusive, TurnproofError
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.launch import Launch
from turnproof.hosts.postgres.server import server_for
from turnproof.runner.case import Finished
from turnproof.runner.greeting import by_store, greet, with_identity
from turnproof.runner.pin import apply_pin, check_pin
from turnproof.runner.plan import Case, check_selection, every_case, plan
from turnproof.runner.shrinking import Fault, faults_to_shrink, shrunk, take_in
from turnproof.runner.worker import Silence, Worker
from turnproof.session.recorder import REPORT_IT
from turnproof.testing.setup import setup_for
from turnproof.wire.messages import PROTOCOL_VERSION, Identity
from turnproof_reports.evidence import Basis, Problem, Result, Selection

_USUAL_STORES = ("file", "markdown", "postgres", "sqlite")


class Suite:
    """Raises TurnproofError if a file is wrong. Nothing is started before `greet`."""

    def __init__(self, test_folder: Path, config_file: object, *, quick: bool = False) -> None:
        config, self._target, self._baseline, self._folders = setup_for(test_folder, config_file)
        catalogue = load_catalogue()
        self._catalogue, self._pin = catalogue, config.catalogue_version
        check_pin(catalogue, self._pin)
        selection = Selection(
            profiles=_names(config.profiles),
            scenarios=_names(config.scenarios),
            stores=_names(config.stores),
            quick=quick,
        )
        check_selection(catalogue, selection)
        self._selection, self._floor = selection, config.fail_on
        self.cases: dict[str, Case] = {}
        self.unmatched: list[Problem] = []
        self._is_greeted = False
        self._failure: TurnproofError | None = None
        # The quick cases depend on more of the answer to `hello` than an outline has.
        self._outline = None if quick else self._target.outline()
        if (known := self._outline) is not None:
            stores, profiles = known
            outline = Identity(
                protocol=PROTOCOL_VERSION,
                name="",
                version="",
                profiles=profiles,
                stores=tuple(stores),
            )
            self.cases = {case.id: case for case in plan(catalogue, outline, selection)}

        self.rule_texts = {rule.id: rule.text for rule in catalogue.requirements.values()}
        self.rule_bases: dict[str, Basis] = {}
        self.scenario_texts = {name: each.summary for name, each in catalogue.scenarios.items()}
        self._held = ExitStack()
        self._server: Worker | None = None
        self._silence = Silence()
        self._unreported: dict[str, Finished] = {}
        self._reported: dict[str, list[str]] = {}
        self._causes: set[tuple[str, str | None]] = set()

    @property
    def has_an_outline(self) -> bool:
        """Its cases have their names before the target is started."""
        return self._outline is not None

    @property
    def may_have_unmatched(self) -> bool:
        entries = self._baseline.known or self._baseline.excused
        return bool(self.unmatched if self._is_greeted else entries)

    def possible_names(self) -> str:
        """Every word that the name of a case may have, as far as is known before `hello`."""
        stores = self._selection.stores or _USUAL_STORES
        names = [
            f"{scenario.name}[{'-'.join(filter(None, [store, variant.name]))}]"
            for scenario in self._catalogue.scenarios.values()
            for variant, _ in scenario.variants()
            for store in stores
        ]
        return " ".join([*names, *self._catalogue.requirements])

    def greet(self) -> None:
        """Installs and starts the target, once. Raises TurnproofError if that has failed."""
        if not self._is_greeted:
            try:
                self._plan_for(self._target.prepare(print))
            except TurnproofError as error:
                self._failure = error
            self._is_greeted = True
        if self._failure is not None:
            raise self._failure

    def _plan_for(self, launch: Launch) -> None:
        catalogue, identity = self._catalogue, greet(launch)
        self._identity, self._launch = identity, with_identity(launch, identity)
        cases = {case.id: case for case in plan(catalogue, identity, self._selection)}
        if self.has_an_outline and cases.keys() != self.cases.keys():
            raise Inconclusive("The target has other cases than those collected.", REPORT_IT)
        self.cases = cases
        self._every_case = every_case(catalogue, identity, list(by_store(identity)))
        self.unmatched = list(self._baseline.problems(self._every_case, []))
        rules = catalogue.requirements.values()
        self.rule_bases = {rule.id: rule.basis_for(identity.speaks) for rule in rules}

    def run(self, case: Case, selected: Sequence[Case], *, runs_ahead: bool) -> Finished:
        """With the baseline and the pin applied. Raises Inconclusive if the run itself broke.

        While its target is watched for late faults, later cases are played, if it `runs_ahead`.
        """
        if case.lacks is not None:
            finished = Finished(case.result("not-applicable"))
            finished.result.reason = case.lacks
            return self._judged(finished)
        runnable = [each for each in selected if each.lacks is None]
        worker = self._server = self._server or self._start(runnable)
        if case.id not in self._unreported or case.id in self._reported:
            self._play(worker, case)
        while case.id in worker.watched:
            unplayed = (c for c in runnable if c.id not in {*self._unreported, *self._reported})
            if runs_ahead and (ahead := next(unplayed, None)):
                self._play(worker, ahead)
            else:
                self._take(worker.settle(keeps_running=not runs_ahead))
        finished = self._unreported.pop(case.id)
        self._reported[case.id] = finished.result.broken_rules
        return self._shrunk(case, self._judged(finished))

    def _shrunk(self, case: Case, finished: Finished) -> Finished:
        found = [each for _, each in faults_to_shrink(self._catalogue, [finished.result])]
        new = [each for each in found if (each.rule, each.failure.cause) not in self._causes]
        self._causes |= {(each.rule, each.failure.cause) for each in finished.result.breaks}
        if new and (trace := finished.trace):
            faults = [Fault(case, each, trace) for each in new]
            for _, small in shrunk(self._catalogue, self._launch, faults, workers=1):
                take_in(small, finished.result, trace)
            finished.encoded_trace = msgspec.Raw(msgspec.json.encode(trace))
        return finished

    def late_failures(self) -> list[Result]:
        """The cases that have broken another rule since their items were reported."""
        late = [self._unreported.pop(name) for name in self._reported if name in self._unreported]
        worse = [e for e in late if set(e.result.broken_rules) - set(self._reported[e.result.id])]
        return [self._judged(each).result for each in worse]

    def _play(self, worker: Worker, case: Case) -> None:
        self._silence.check()
        self._take(news := worker.run(case))
        self._silence.count(news[-1])

    def _take(self, news: list[Finished]) -> None:
        self._unreported.update({each.result.id: each for each in news})

    def _judged(self, finished: Finished) -> Finished:
        self._baseline.excuse(finished.result)
        apply_pin(finished.result, self._catalogue, self._pin, self._floor)
        return finished

    def stale_in(self, result: Result) -> list[Problem]:
        problems = self._baseline.problems(self._every_case, [result])
        return [problem for problem in problems if problem not in self.unmatched]

    def close(self) -> None:
        self._server = None
        self._held.close()

    def _start(self, cases: list[Case]) -> Worker:
        self._held.enter_context(server_for(self._identity, {case.store for case in cases}, print))
        server = Worker(self._launch, list(self.cases.values()), self._folders)
        return self._held.enter_context(closing(server))


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in given))
