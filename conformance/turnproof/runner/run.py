"""One run, from greeting the target to its evidence. However it ends, there is evidence.

The run asks the target what it can do, plans the cases from that answer, and hands them to the
workers. Each result is then held against the baseline and the pinned catalogue. The verdict is
counted against the plan, so a case that was lost cannot pass unnoticed.
"""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from turnproof.base.errors import BadInput, Inconclusive
from turnproof.base.redaction import without_secrets
from turnproof.catalogue.loading import Catalogue
from turnproof.hosts.launch import Launch
from turnproof.hosts.postgres.server import server_for
from turnproof.runner.binding.report import Binding
from turnproof.runner.case import Finished, in_a_few_words
from turnproof.runner.fleet import Fleet
from turnproof.runner.greeting import by_store, greet, with_identity
from turnproof.runner.isolated import run_isolated, run_on_fleet
from turnproof.runner.pin import apply_pin
from turnproof.runner.plan import Case, every_case, places_in_shard, plan, profiles_to_run
from turnproof.runner.schedule import Schedule, goes_last
from turnproof.runner.shrinking import Fault, faults_to_shrink, shrunk, take_in
from turnproof_reports import evidence
from turnproof_reports.evidence import Evidence, Plan, Problem, Result, Selection, Shard
from turnproof_reports.identity import relation, shown_name
from turnproof_reports.packed import PackedTraces
from turnproof_reports.prose import failure_lines
from turnproof_reports.publish import trace_file
from turnproof_reports.text import count
from turnproof_reports.verdict import judged_any, standings, verdict

_INTERRUPTED = Problem("The run was interrupted before every case had run.", "Run it again.")
_ALL_NEWER = Problem(
    "Every selected case is newer than the pinned catalogue, so none of them counts.",
    "Raise the catalogue's version, or widen the selection.",
)


class Progress(Protocol):
    def say(self, message: str) -> None: ...
    def planned(self, title: str, total: int) -> None: ...
    def advance(self, state: str, text: str) -> None: ...
    def finished(self, result: Result) -> None: ...
    def expect(self, seconds_left: float | None) -> None: ...
    def preview(self, failure: list[str]) -> None: ...


@dataclass
class CatalogueRun:
    catalogue: Catalogue
    binding: Binding
    selection: Selection
    workers: int
    again: Callable[[Result], str]
    shard: tuple[int, int] | None = None
    remotes: Sequence[str] = ()
    repeats: evidence.Target | None = None
    """The target of the earlier run whose failures are selected."""
    fail_on: evidence.Severity = "minor"
    fills_idle_cores: bool = False

    def __post_init__(self) -> None:
        self.traces = PackedTraces()
        self._tested = self.binding.unstarted()
        self._profiles = list(self.selection.profiles or self.catalogue.profiles)
        self._plan: list[Case] = []
        self._places: Sequence[int] = ()
        self._every_case: list[Case] = []
        self._results: dict[str, Result] = {}
        self._problem: Problem | None = None
        self._speaks: str | None = None

    def execute(self, progress: Progress) -> None:
        try:
            self._execute(progress)
        except Inconclusive as error:
            self._problem = without_secrets(Problem(error.cause, error.next_step))
        except KeyboardInterrupt:
            self._problem = _INTERRUPTED

    def _execute(self, progress: Progress) -> None:
        self._check_the_same(self._tested)
        launch = self.binding.target.prepare(progress.say)
        self.binding.check_artifact(launch)
        identity = greet(launch)
        launch = with_identity(launch, identity)
        self._check_the_same(self.binding.tested(identity))
        self._tested, self._speaks = self.binding.tested(identity), identity.speaks
        self._tested.isolation = self.binding.target.isolation(launch)
        self._profiles = profiles_to_run(self.catalogue, identity, self.selection)
        self._plan = plan(self.catalogue, identity, self.selection)
        self._places = places_in_shard(self._plan, *self.shard or (1, 1))
        if self.binding.baseline.identity() is not None:
            self._every_case = every_case(self.catalogue, identity, list(by_store(identity)))
        cases = [self._plan[place] for place in self._places]
        progress.planned(f"{identity.name} {identity.version}", len(cases))
        for case in cases:
            if case.lacks is not None:
                result = case.result("not-applicable")
                result.reason = case.lacks
                self._keep(case, Finished(result), progress)
        runnable, fleet = [case for case in cases if case.lacks is None], None
        # Cases that are named in full run in that order, since one may break only after another.
        places = {name: place for place, name in enumerate(self.selection.scenarios)}
        runnable.sort(key=lambda case: places.get(case.id, len(places)))
        if self.remotes:
            fleet = Fleet.of(self.remotes, self.binding.target, self.catalogue, identity)
        server = server_for(identity, {case.store for case in runnable}, progress.say)
        schedule = Schedule(
            runnable,
            self.workers,
            in_order=self.selection.quick,
            fills_idle_cores=self.fills_idle_cores,
            waits_use_a_core=launch.waits_use_a_core,
            goes_last=partial(goes_last, launch),
        )
        ends = run_on_fleet(launch, runnable, fleet) if fleet else run_isolated(launch, schedule)
        by_id = {case.id: case for case in runnable}
        try:
            with server, closing(ends):
                for finished in ends:
                    progress.expect(schedule.seconds_left())
                    self._keep(by_id[finished.result.id], finished, progress)
                self._shrink(launch, by_id, progress)
            self.binding.check_artifact(launch)
        except BadInput as error:  # what is installed has changed meanwhile
            raise Inconclusive(error.cause, error.next_step) from None
        finally:
            if fleet is not None and not fleet.is_local:
                self.binding.distrust()

    def _shrink(self, launch: Launch, cases: dict[str, Case], progress: Progress) -> None:
        found = faults_to_shrink(self.catalogue, list(self._results.values()))
        if faults := [Fault(cases[r.id], broken, self.traces[r.id]) for r, broken in found]:
            progress.say(f"Shrinking {count(len(faults), 'failure')} of generated cases")
        for fault, small in shrunk(self.catalogue, launch, faults, self.workers):
            take_in(small, self._results[fault.case.id], trace := self.traces[fault.case.id])
            self.traces[fault.case.id] = trace

    def _check_the_same(self, target: evidence.Target) -> None:
        """Before it starts, and again once it has said its name."""
        if (earlier := self.repeats) is None:
            return
        related, names = relation(earlier, target), [shown_name(earlier), shown_name(target)]
        files = [each.identity.file for each in (earlier, target) if each.identity]
        if len(files) == 2 and all(files):  # its file may have been edited to mend it
            is_another = related == "different" or files[0] != files[1]
            names = names if files[0] == files[1] else [str(file) for file in files]
        else:
            is_another = related == "different" or (related == "unsure" and bool(target.version))
        if is_another:
            raise BadInput(
                f"The failures are those of {names[0]}, and this target is {names[1]}.",
                f"Name the target, as in `{earlier.again.replace('{flags}', '--failed')}`.",
            )

    def _keep(self, case: Case, finished: Finished, progress: Progress) -> None:
        before = self._results.get(case.id)
        result = self._results[case.id] = finished.result
        if finished.isolation and "loopback-alone" not in finished.isolation:
            self._tested.isolation = finished.isolation  # a run has what its weakest worker had
        self.binding.baseline.excuse(result)
        if finished.was_played:
            self.traces.put_encoded(case.id, bytes(finished.encoded_trace))
        if before is None:
            progress.finished(result)
        elif (before.outcome, before.broken_rules) != (result.outcome, result.broken_rules):
            progress.say(f"Later: {case.id} is now {in_a_few_words(result)}")
        if result.outcome == "failed":
            apply_pin(result, self.catalogue, self.binding.pinned, self.fail_on)
            rules = [self.catalogue.requirements[rule] for rule in result.broken_rules]
            texts = {rule.id: rule.text for rule in rules}
            bases = {rule.id: rule.basis_for(self._speaks) for rule in rules}
            if not (result.advisory or case.is_long):  # which is shrunk first
                progress.preview(
                    failure_lines(replace(result, again=self.again(result)), texts, bases)
                )

    def evidence(self) -> Evidence:
        results = [self._result_of(self._plan[place], place + 1) for place in self._places]
        problems = [self._problem] if self._problem else []
        if not problems and all(case.lacks for case in self._plan):
            problems.append(self._nothing_applies(self._plan[0].lacks))
        elif not problems and not self.shard and {r.outcome for r in results} == {"not-applicable"}:
            problems.append(self._nothing_applies(results[0].reason))
        elif (
            not problems
            and not self.shard
            and all(r.advisory and not r.is_let_off for r in results)
        ):
            problems.append(_ALL_NEWER)
        baseline = self.binding.baseline
        stale = list(baseline.problems(self._every_case, results)) if judged_any(results) else []
        met = {rule for result in results for rule in (*result.rules, *result.broken_rules)}
        every_rule = self.catalogue.requirements.values()
        rules = [rule for rule in every_rule if rule.profile in self._profiles or rule.id in met]
        model_format = next(filter(None, (result.model_format for result in results)), None)
        interrupted = self._problem is _INTERRUPTED
        shard = self.shard and Shard(number=self.shard[0], of=self.shard[1], places=[*self._places])
        return Evidence(
            verdict=verdict(results, problems, stale, interrupted=interrupted),
            target=self._tested,
            **self.binding.header(self.catalogue),
            selection=self.selection,
            plan=Plan.of([case.id for case in self._plan]),
            shard=shard if self._plan else None,
            interrupted=interrupted,
            problems=problems,
            baseline_problems=stale,
            requirements=standings([rule.id for rule in rules], results),
            rule_texts={rule.id: rule.text for rule in rules},
            rule_bases={rule.id: rule.basis_for(self._speaks, model_format) for rule in rules},
            scenario_texts={
                r.scenario: self.catalogue.scenarios[r.scenario].summary for r in results
            },
            results=results,
            rule_titles={rule.id: rule.title for rule in rules if rule.title},
            fail_on=self.fail_on,
            patience_s=self.binding.target.patience_s,
        )

    def _result_of(self, case: Case, number: int) -> Result:
        result = self._results.get(case.id) or case.not_run(self._problem)
        apply_pin(result, self.catalogue, self.binding.pinned, self.fail_on)
        result.again = self.again(result)
        result.trace = trace_file(number, case.id) if case.id in self.traces else None
        return result

    def _nothing_applies(self, why: str | None) -> Problem:
        return Problem(
            f"No selected case applies to this target. {why}",
            f"Widen the selection. The target's stores are: {', '.join(self._tested.stores)}.",
        )
