"""`mutants.json`, and what counts as a kill."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct, field

from turnproof_reports.evidence import Failure, Problem, Report, Result, Verdict


class Kill(Struct):
    case: str
    rule: str
    failure: Failure


class MutantResult(Struct, kw_only=True):
    name: str
    expected: tuple[str, ...]
    violated: tuple[str, ...] = ()
    outcome: Literal["killed", "survived", "invalid"]
    defect: str = ""
    diff: str = ""
    cases: int = 0
    kill: Kill | None = None
    """The first case that failed under an expected rule."""
    problem: Problem | None = None
    """Why it fails the command. A killed mutant has one if `--matrix` found other rules broken."""

    def judge(self, results: Sequence[Result], *, exact: bool) -> None:
        """Only a failed case under an expected rule is a kill. A crash is not."""
        failures = [Kill(r.id, each.rule, each.failure) for r in results for each in r.breaks]
        crash = next((result.problem for result in results if result.problem), None)
        self.cases, self.problem = len(results), None
        # What a standing check also finds, in cases about other rules, need not be declared.
        found = [(each.rule, r) for r in results for each in r.breaks]
        declarable = {rule for rule, r in found if rule in (*r.rules, *self.expected)}
        self.violated = tuple(sorted(declarable or {rule for rule, _ in found}))
        self.kill = next((failure for failure in failures if failure.rule in self.expected), None)
        mismatch = f"It breaks {', '.join(self.violated)}, and declares {', '.join(self.expected)}."
        if self.kill is not None:
            self.outcome, self.problem = "killed", None  # it may have survived the first cases
            if exact and self.violated != self.expected:
                self.problem = Problem(mismatch, "Correct `breaks`, or narrow the defect.")
        elif failures:
            self.outcome = "survived"
            self.problem = Problem(mismatch, "Correct `breaks`, or add a journey for those rules.")
        elif crash is not None:
            self.outcome = "invalid"
            self.problem = Problem(
                f"It only keeps the target from being exercised. {crash.cause}",
                "Make it a defect that gives a wrong answer.",
            )
        else:
            self.outcome = "survived"
            self.problem = Problem(
                "Every case passed with the defect in place.",
                "Check that the adapter runs the copy and not the original, then add a journey.",
            )


class MutationReport(Report, kw_only=True):
    matrix: bool
    planned: list[str]
    by_name: bool = False
    """Only mutants that were named were planned."""
    problems: list[Problem]
    rule_texts: dict[str, str]
    mutants: list[MutantResult]
    rule_titles: dict[str, str] = field(default_factory=dict)


class Group(NamedTuple):
    profile: str
    rules: dict[str, str]
    """Those of the profile, and any other that its mutants declare or break."""
    mutants: list[MutantResult]


def by_profile(
    mutants: Sequence[MutantResult], texts: Mapping[str, str], profiles: Mapping[str, str]
) -> list[Group]:
    def profile_of(rule: str) -> str:
        return profiles.get(rule) or rule.rpartition("-")[0]

    found: dict[str, list[MutantResult]] = {profile_of(rule): [] for rule in texts}
    for mutant in mutants:
        found.setdefault(profile_of(next(iter(mutant.expected), "")), []).append(mutant)
    groups = []
    for profile, own in found.items():
        touched = sorted({rule for mutant in own for rule in (*mutant.expected, *mutant.violated)})
        rules = [*(rule for rule in texts if profile_of(rule) == profile), *touched]
        groups.append(Group(profile, {rule: texts.get(rule, "") for rule in rules}, own))
    return [group for group in groups if group.mutants]


def mutation_verdict(results: Sequence[MutantResult], problems: Sequence[Problem]) -> Verdict:
    if problems or not results:
        return "inconclusive"
    held = all(result.outcome == "killed" and result.problem is None for result in results)
    return "passed" if held else "failed"
