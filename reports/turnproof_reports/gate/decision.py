"""The one answer, and every reason for it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from turnproof_reports.evidence import FORMAT, Artifact, Evidence, Severity
from turnproof_reports.gate.coverage import Coverage, cover
from turnproof_reports.gate.inputs import Inputs
from turnproof_reports.gate.planner import Planner, Situation
from turnproof_reports.gate.policy import Policy, Waiver
from turnproof_reports.gate.reviews import Answer, answers, review_obstacles
from turnproof_reports.gate.runs import counted
from turnproof_reports.gate.steps import Obstacle, Reason, Step, numbered
from turnproof_reports.mutants import MutantResult, MutationReport
from turnproof_reports.prose import rule_ranges, sentence_of, target_name
from turnproof_reports.saved import Saved


class Folder(Struct):
    path: str
    sha256: str
    target: str
    platform: str
    command: str


class LetOff(Struct):
    """A rule that one run broke, by faults below the policy's floor."""

    rule: str
    severity: Severity | None
    folder: str
    cases: list[str]
    sentence: str
    """What happened in the first of them."""


class Release(Struct, kw_only=True):
    format: int = FORMAT
    gate: Literal["open", "closed"]
    reasons: list[Reason]
    steps: list[Step]
    artifacts: list[Artifact]
    coverage: list[Coverage]
    mutants: list[MutantResult]
    mutation_policy: str
    reviews: list[Answer]
    waivers: Sequence[Waiver]
    folders: list[Folder]
    rule_texts: dict[str, str]
    rule_titles: dict[str, str]
    fail_on: Severity
    let_off: list[LetOff]


def decide(policy: Policy, inputs: Inputs, situation: Situation) -> Release:
    plan, reviews = Planner(policy, inputs, situation), answers(policy, inputs)
    # The order matters, since what is missing may be made by a step that is already planned.
    obstacles = [Obstacle(flaw.kind, flaw.cause, plan.settle(flaw)) for flaw in inputs.flaws]
    coverage, gaps = cover(policy, inputs, plan)
    obstacles += [
        Obstacle("untested", f"No run is about {path}.", plan.runs_with(path))
        for digest, path in inputs.named.items()
        if digest not in inputs.artifacts
    ]
    obstacles += gaps
    obstacles += _mutation_obstacles(policy, inputs, coverage, plan)
    obstacles += review_obstacles(policy, inputs, reviews, plan)
    reasons, steps = numbered(obstacles, plan.gate_command())
    saved: list[Saved[Evidence | MutationReport]] = [*inputs.runs, *inputs.mutations]
    return Release(
        gate="closed" if reasons else "open",
        reasons=reasons,
        steps=steps,
        artifacts=[replace(artifact, contents={}) for artifact in inputs.artifacts.values()],
        coverage=coverage,
        mutants=[replace(m, diff="") for each in inputs.mutations for m in each.report.mutants],
        mutation_policy=policy.mutants,
        reviews=reviews,
        waivers=policy.waivers,
        folders=[
            Folder(
                str(s.path),
                s.sha256,
                target_name(s.report),
                s.report.platform.key,
                s.report.command,
            )
            for s in saved
        ],
        rule_texts={rule: t for run in inputs.runs for rule, t in run.report.rule_texts.items()},
        rule_titles={rule: t for each in saved for rule, t in each.report.rule_titles.items()},
        fail_on=policy.fail_on,
        let_off=_let_off(policy, inputs),
    )


def _let_off(policy: Policy, inputs: Inputs) -> list[LetOff]:
    mild = [
        (str(run.path), case.id, each)
        for run in inputs.runs
        for case in counted(run.report, policy)
        for each in case.breaks
        if policy.lets_off(each.failure)
    ]
    found: dict[object, LetOff] = {}
    for path, case, each in sorted(mild, key=lambda it: (it[2].failure.rank, it[2].rule)):
        first = LetOff(each.rule, each.failure.severity, path, [], sentence_of(each))
        found.setdefault((each.rule, path), first).cases.append(case)
    return list(found.values())


def _mutation_obstacles(
    policy: Policy, inputs: Inputs, coverage: list[Coverage], plan: Planner
) -> Iterator[Obstacle]:
    if policy.mutants == "none":
        return
    targets = list(dict.fromkeys(each.target.lower() for each in coverage))
    reports = [each for each in inputs.mutations if each.report.target.name.lower() in targets]
    if not reports:
        steps = plan.mutant_steps or plan.new_mutants(targets)
        yield Obstacle("mutants-missing", "There are no mutation results for this build.", steps)
        return
    for each in reports:
        if each.report.by_name:
            cause = f"{each.path} is filtered to the mutants it names."
            yield Obstacle("filtered", cause, plan.redo(each))
        for problem in each.report.problems:
            steps = [Step("mend", f"For {each.path}: {problem.next_step}"), *plan.redo(each)]
            yield Obstacle("inconclusive", f"{each.path} is inconclusive. {problem.cause}", steps)
        for mutant in each.report.mutants:
            if mutant.outcome != "killed" or mutant.problem:
                why, advice = astuple(mutant.problem) if mutant.problem else ("", "")
                page = each.path / "index.html"
                text = f"Get the mutant {mutant.name} caught. {advice} {page} shows its defect."
                cause = f"Mutant {mutant.name}: {mutant.outcome}. {why}"
                yield Obstacle("mutant", cause, [Step("mend", text), *plan.redo(each)])
    caught = {
        rule
        for each in reports
        for mutant in each.report.mutants
        for rule in set(mutant.expected) & set(mutant.violated)
    }
    claims = [claim for each in coverage for claim in each.claims if claim.standing == "enforced"]
    if policy.mutants == "every-rule":
        bare = rule_ranges(list(dict.fromkeys(c.rule for c in claims if c.rule not in caught)))
    else:
        tried = {claim.profile for claim in claims if claim.rule in caught}
        bare = ", ".join(sorted({claim.profile for claim in claims} - tried))
    if bare:
        text = f"See that the mutants' folder has one that breaks each of these: {bare}."
        steps = plan.mutant_steps or [Step("mend", text), *plan.redo(reports[0])]
        yield Obstacle("mutants-missing", f"No mutant was killed under {bare}.", steps)
