"""Runs the unpatched copy and then each mutant, and decides which were killed.

A pass means something only if the same cases fail on a target that is broken. The unpatched copy
runs first, because a case that fails there can kill no mutant. Each mutant then meets the cases
that are likeliest to catch it first.
"""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.loading import Catalogue, added_folders
from turnproof.hosts.launch import Launch
from turnproof.hosts.pipes import WAIT_SLICE_S
from turnproof.hosts.postgres.server import server_for
from turnproof.runner.binding.report import Binding
from turnproof.runner.case import Finished
from turnproof.runner.greeting import greet
from turnproof.runner.isolated import run_isolated
from turnproof.runner.mutants.definition import Mutant
from turnproof.runner.mutants.patch import DoesNotApply, make_patch
from turnproof.runner.mutants.source import Source
from turnproof.runner.plan import Case, plan
from turnproof.runner.room import Room
from turnproof.runner.run import Progress
from turnproof.runner.schedule import Schedule
from turnproof.runner.worker import Silence, Worker
from turnproof.session.verb_group import verb_groups
from turnproof_reports.evidence import Problem, Result, Selection
from turnproof_reports.mutants import MutantResult, MutationReport, mutation_verdict

_INTERRUPTED = Problem("The run was interrupted before every mutant had run.", "Run it again.")
_ON_ANOTHER_STORE, _LEAST_COST_S = 10, 0.05


@dataclass
class Campaign:
    catalogue: Catalogue
    source: Source
    mutants: Sequence[Mutant]
    selection: Selection
    matrix: bool
    workers: int
    binding: Binding
    by_name: bool = False
    fills_idle_cores: bool = False
    """With up to as many workers again."""

    def execute(self, progress: Progress) -> MutationReport:
        self._tested = self.binding.unstarted()
        self._results: dict[str, MutantResult] = {}
        self._stop, self._own = threading.Event(), threading.local()
        problems = []
        try:
            with ExitStack() as self._servers:
                self._try_all(self._passing_cases(progress), progress)
        except Inconclusive as error:
            problems.append(Problem(error.cause, error.next_step))
        except KeyboardInterrupt:
            problems.append(_INTERRUPTED)
        results = [self._results[m.name] for m in self.mutants if m.name in self._results]
        profiles, rules = self._profiles_of(self.mutants), self.catalogue.requirements.values()
        return MutationReport(
            verdict=mutation_verdict(results, problems),
            target=self._tested,
            **self.binding.header(self.catalogue),
            matrix=self.matrix,
            planned=[mutant.name for mutant in self.mutants],
            problems=problems,
            rule_texts={rule.id: rule.text for rule in rules if rule.profile in profiles},
            rule_titles={rule.id: rule.title for rule in rules if rule.profile in profiles},
            mutants=results,
            by_name=self.by_name,
        )

    def _passing_cases(self, progress: Progress) -> list[Case]:
        """A case that fails without a mutant, even as a known failure, can kill none."""
        self.binding.check_artifact(self.source.launch)
        if self.source.package is None:  # what runs is a copy of some source
            self.binding.distrust()
        with self.source.copy() as launch:
            identity = greet(launch)
            self._tested = self.binding.tested(identity)
            planned = plan(self.catalogue, identity, self.selection)
            cases = self._cases_for(self.mutants, [c for c in planned if c.lacks is None])
            stores = {case.store for case in cases}
            self._runnable = [c for c in planned if c.lacks is None and c.store in stores]
            self._servers.enter_context(server_for(identity, stores, progress.say))
            progress.say(f"Running {len(cases)} cases on the unpatched copy")
            results = self._run_unpatched(launch, cases)
        for result in results:
            self.binding.baseline.excuse(result)
            if result.outcome in ("failed", "inconclusive") and not result.is_excused:
                cause = result.problem.cause if result.problem else f"It breaks {result.violated}."
                raise Inconclusive(
                    f"The unpatched copy does not pass {result.id}, so no mutant ran. {cause}",
                    "Get `turnproof run` to pass first, with a baseline if need be.",
                )
        passed = {r.id: r.duration_s for r in results if r.outcome == "passed" and r.held}
        self._usual_s = passed
        return [case for case in cases if case.id in passed]

    def _run_unpatched(self, launch: Launch, cases: list[Case]) -> list[Result]:
        ended: dict[str, Result] = {}
        problem = None
        try:
            with closing(run_isolated(launch, Schedule(cases, self.workers))) as endings:
                for finished in endings:
                    ended[finished.result.id] = finished.result
        except Inconclusive as error:
            problem = Problem(error.cause, error.next_step)
        return [ended.get(case.id) or case.not_run(problem) for case in cases]

    def _try_all(self, cases: list[Case], progress: Progress) -> None:
        progress.planned(f"{self._tested.name} {self._tested.version}", len(self.mutants))

        def hire() -> None:
            worker = Worker(self.source.launch, self._runnable, added_folders, self._stop)
            self._own.worker = self._servers.enter_context(closing(worker))

        most, started = self.workers * (2 if self.fills_idle_cores else 1), time.monotonic()
        pool, room = ThreadPoolExecutor(most, initializer=hire), Room(self.workers, most)
        # One that must break several rules may sit out a time limit for each.
        waiting = deque(sorted(self.mutants, key=lambda mutant: -len(mutant.breaks)))
        running: set[Future[MutantResult]] = set()
        try:
            while waiting or running:
                while waiting and room.admits_another(len(running)):
                    running.add(pool.submit(self._try, waiting.popleft(), cases))
                done, running = wait(running, timeout=WAIT_SLICE_S, return_when=FIRST_COMPLETED)
                for result in (future.result() for future in done):
                    self._results[result.name] = result
                    left = len(waiting) + len(running) / 2
                    progress.expect(
                        (time.monotonic() - started) / (len(self.mutants) - left) * left
                    )
                    progress.advance(result.outcome, f"{result.name}  {', '.join(result.violated)}")
        finally:
            self._stop.set()
            pool.shutdown(cancel_futures=True)

    def _try(self, mutant: Mutant, passing: list[Case]) -> MutantResult:
        result = MutantResult(
            name=mutant.name, expected=mutant.breaks, outcome="invalid", defect=mutant.defect
        )
        cases = self._cases_for([mutant], passing)
        try:
            patch = make_patch(mutant, self.source.folder)
            result.diff = patch.diff
            if not any(set(case.rules) & set(mutant.breaks) for case in cases):
                raise Inconclusive(
                    f"No passing case checks {', '.join(mutant.breaks)} on this target.",
                    "Check the stores, the capabilities and the baseline.",
                )
            with self._running(patch.write_into):
                results = self._hunt(cases, set(mutant.breaks))
                result.judge(results, exact=self.matrix)
                elsewhere = [] if result.kill else self._hunt_elsewhere(mutant, cases)
            if elsewhere and self._passes_unpatched(elsewhere[0], mutant):
                result.judge([*results, *elsewhere], exact=self.matrix)
        except (DoesNotApply, Inconclusive) as error:
            result.problem = Problem(error.cause, error.next_step)
        return result

    @contextmanager
    def _running(self, change: Callable[[Path], None] | None) -> Iterator[None]:
        with self.source.copy(change, self._stop) as launch, self._own.worker.switched_to(launch):
            yield

    def _hunt(self, cases: list[Case], unbroken: set[str]) -> list[Result]:
        """Once a rule is broken, only the cases of the others go on, unless all are wanted."""
        in_order = cases if self.matrix else self._likeliest_first(cases)
        return self._play(
            in_order, unbroken, lambda c: self.matrix or not unbroken.isdisjoint(c.rules)
        )

    def _hunt_elsewhere(self, mutant: Mutant, tried: list[Case]) -> list[Result]:
        """A standing check may find it in a case that is about another rule. Gives that result."""
        judged = {rule for check in self.catalogue.checks for rule in check.rules}
        rules, own = judged.intersection(mutant.breaks), self._profiles_of([mutant])
        related = {
            p for group in verb_groups() if not own.isdisjoint(group.verbs) for p in group.verbs
        }
        others = [
            c for c in self._runnable if c not in tried and self._profile_of(c) in own | related
        ]
        others.sort(key=lambda case: self._profile_of(case) not in own)
        unbroken = set(rules)
        results = self._play(others if rules else [], unbroken, lambda _: unbroken == rules)
        return [each for each in results if not rules.isdisjoint(each.broken_rules)][:1]

    def _passes_unpatched(self, kill: Result, mutant: Mutant) -> bool:
        with self._running(None):
            cases = [case for case in self._runnable if case.id == kill.id]
            [result] = self._play(cases, set(mutant.breaks), lambda _: True)
        return result.outcome in ("passed", "not-applicable")

    def _play(
        self, cases: list[Case], unbroken: set[str], is_wanted: Callable[[Case], bool]
    ) -> list[Result]:
        """It takes each rule that is broken out of `unbroken`, and watches on while any is left."""
        results: dict[str, Result] = {}
        silence, problem = Silence(), None

        def take(news: list[Finished]) -> None:
            results.update({each.result.id: each.result for each in news})
            unbroken.difference_update(*(each.result.broken_rules for each in news))

        for case in filter(is_wanted, cases):
            try:
                if problem is None:
                    silence.check()
                    take(news := self._own.worker.run(case))
                    silence.count(news[-1])
            except Inconclusive as error:
                problem = Problem(error.cause, error.next_step)
            results.setdefault(case.id, case.not_run(problem))
        if unbroken or self.matrix:
            take(self._own.worker.settle())
        return list(results.values())

    def _profile_of(self, case: Case) -> str:
        return self.catalogue.scenarios[case.scenario].profile

    def _cases_for(self, mutants: Sequence[Mutant], cases: list[Case]) -> list[Case]:
        rules = {rule for mutant in mutants for rule in mutant.breaks}
        if self.matrix:
            profiles = self._profiles_of(mutants)
            return [c for c in cases if self._profile_of(c) in profiles]
        return [case for case in cases if rules.intersection(case.rules)]

    def _profiles_of(self, mutants: Sequence[Mutant]) -> set[str]:
        return {self.catalogue.requirements[rule].profile for m in mutants for rule in m.breaks}

    def _likeliest_first(self, cases: list[Case]) -> list[Case]:
        """Orders cases by chance of a kill per second. Each similar case ahead lowers it."""
        of_scenario: Counter[str] = Counter()
        of_variant: Counter[tuple[str, str]] = Counter()
        cost = {}
        for case in sorted(cases, key=lambda case: self._usual_s[case.id]):
            repeats = of_variant[case.scenario, case.variant]
            of_variant[case.scenario, case.variant] += 1
            of_scenario[case.scenario] += not repeats
            likeness = of_scenario[case.scenario] * (_ON_ANOTHER_STORE if repeats else 1)
            cost[case] = (self._usual_s[case.id] + _LEAST_COST_S) * likeness
        return sorted(cases, key=cost.__getitem__)
