"""Runs the unpatched copy and then each mutant, and decides which were killed."""

import threading
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass

from turnproof.catalogue.loading import Catalogue
from turnproof.connection import Launch
from turnproof.errors import Inconclusive
from turnproof.mutants.definition import Mutant
from turnproof.mutants.patch import DoesNotApply, make_patch
from turnproof.mutants.source import Source
from turnproof.postgres.server import server_for
from turnproof.runner.binding import Binding
from turnproof.runner.companion import greet
from turnproof.runner.isolated import run_isolated
from turnproof.runner.plan import Case, plan
from turnproof.runner.run import Progress
from turnproof_reports.evidence import Problem, Result, Selection, Target
from turnproof_reports.mutants import MutantResult, MutationReport, mutation_verdict

_INTERRUPTED = Problem("The run was interrupted before every mutant had run.", "Run it again.")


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

    def execute(self, progress: Progress) -> MutationReport:
        self._tested = Target(name=self.source.folder.name, version="")
        self._results: dict[str, MutantResult] = {}
        self._stop = threading.Event()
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
            self._servers.enter_context(server_for(identity, stores, progress.say))
            progress.say(f"Running {len(cases)} cases on the unpatched copy")
            results = self._run(launch, cases, self.workers)
        for result in results:
            self.binding.baseline.excuse(result)
            if result.outcome in ("failed", "inconclusive") and not result.is_excused:
                cause = result.problem.cause if result.problem else f"It breaks {result.violated}."
                raise Inconclusive(
                    f"The unpatched copy does not pass {result.id}, so no mutant ran. {cause}",
                    "Get `turnproof run` to pass first, with a baseline if need be.",
                )
        passed = {result.id for result in results if result.outcome == "passed" and result.held}
        return [case for case in cases if case.id in passed]

    def _try_all(self, cases: list[Case], progress: Progress) -> None:
        progress.planned(f"{self._tested.name} {self._tested.version}", len(self.mutants))
        pool = ThreadPoolExecutor(self.workers)
        try:
            pending = {pool.submit(self._try, mutant, cases) for mutant in self.mutants}
            while pending:
                # In short waits, since Ctrl-C cannot interrupt one on Windows.
                done, pending = wait(pending, timeout=0.2, return_when=FIRST_COMPLETED)
                for result in (future.result() for future in done):
                    self._results[result.name] = result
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
            with self.source.copy(patch.write_into, self._stop) as launch:
                if self.matrix:
                    result.judge(self._run(launch, cases, 1), exact=True)
                else:
                    result.judge(self._hunt(launch, cases, set(mutant.breaks)), exact=False)
        except (DoesNotApply, Inconclusive) as error:
            result.problem = Problem(error.cause, error.next_step)
        return result

    def _hunt(self, launch: Launch, cases: list[Case], unbroken: set[str]) -> list[Result]:
        """Once a rule is broken, only the cases of the others go on."""
        results: list[Result] = []
        waiting = _broadest_first(cases)
        while waiting:
            results += self._run(launch, waiting, 1, until=unbroken)
            unbroken = unbroken - {rule for result in results for rule in result.broken_rules}
            ran = {result.id for result in results}
            waiting = [c for c in waiting if c.id not in ran and unbroken.intersection(c.rules)]
        return results

    def _run(
        self, launch: Launch, cases: list[Case], workers: int, until: Collection[str] = ()
    ) -> list[Result]:
        """It ends early once a rule in `until` is broken."""
        ended: dict[str, Result] = {}
        problem = None
        try:
            with closing(run_isolated(launch, cases, workers, self._stop)) as endings:
                for finished in endings:
                    ended[finished.result.id] = finished.result
                    if any(rule in until for rule in finished.result.broken_rules):
                        return list(ended.values())
        except Inconclusive as error:
            problem = Problem(error.cause, error.next_step)
        return [ended.get(case.id) or case.not_run(problem) for case in cases]

    def _cases_for(self, mutants: Sequence[Mutant], cases: list[Case]) -> list[Case]:
        rules = {rule for mutant in mutants for rule in mutant.breaks}
        if self.matrix:
            profiles = self._profiles_of(mutants)
            return [c for c in cases if self.catalogue.scenarios[c.scenario].profile in profiles]
        return [case for case in cases if rules.intersection(case.rules)]

    def _profiles_of(self, mutants: Sequence[Mutant]) -> set[str]:
        return {self.catalogue.requirements[rule].profile for m in mutants for rule in m.breaks}


def _broadest_first(cases: list[Case]) -> list[Case]:
    """A case of each scenario and store before a second of any, and the most focused first."""
    seen: Counter[tuple[str, str]] = Counter()
    rounds = {}
    for case in cases:
        rounds[case] = seen[case.scenario, case.store]
        seen[case.scenario, case.store] += 1
    return sorted(cases, key=lambda case: (rounds[case], len(case.rules)))
