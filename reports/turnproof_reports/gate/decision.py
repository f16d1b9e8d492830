"""The one answer, and every reason for it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from turnproof_reports.evidence import FORMAT, Artifact
from turnproof_reports.gate.coverage import Coverage, cover
from turnproof_reports.gate.inputs import Inputs, Reason
from turnproof_reports.gate.policy import Policy, Waiver
from turnproof_reports.gate.reviews import Answer, answers, review_reasons
from turnproof_reports.mutants import MutantResult
from turnproof_reports.prose import rule_ranges, target_name


class Folder(Struct):
    path: str
    sha256: str
    target: str
    platform: str
    command: str


class Release(Struct, kw_only=True):
    format: int = FORMAT
    gate: Literal["open", "closed"]
    reasons: list[Reason]
    artifacts: list[Artifact]
    coverage: list[Coverage]
    mutants: list[MutantResult]
    mutation_policy: str
    reviews: list[Answer]
    waivers: Sequence[Waiver]
    folders: list[Folder]
    rule_texts: dict[str, str]


def decide(policy: Policy, inputs: Inputs, review_command: str) -> Release:
    coverage, flaws = cover(policy, inputs)
    reviews = answers(policy, inputs)
    if inputs.reasons or not inputs.artifacts or not policy.signers:
        review_command = "turnproof review --help"  # it would refuse until those are settled
    reasons = [
        *inputs.reasons,
        *flaws,
        *_mutation_reasons(policy, inputs, coverage),
        *review_reasons(policy, inputs, reviews, review_command),
    ]
    saved = [*inputs.runs, *inputs.mutations]
    return Release(
        gate="closed" if reasons else "open",
        reasons=list(dict.fromkeys(reasons)),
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
    )


def _mutation_reasons(policy: Policy, inputs: Inputs, coverage: list[Coverage]) -> Iterator[Reason]:
    if policy.mutants == "none":
        return
    targets = {each.target.lower() for each in coverage}
    reports = [each for each in inputs.mutations if each.report.target.name.lower() in targets]
    again = inputs.command(inputs.runs[0].report if inputs.runs else None, verb="mutants")
    if not reports:
        yield Reason("mutants-missing", "There are no mutation results for this build.", again)
        return
    for each in reports:
        if each.report.by_name:
            yield Reason("filtered", f"{each.path} is filtered to the mutants it names.", again)
        for problem in each.report.problems:
            yield Reason("inconclusive", f"{each.path} is inconclusive. {problem.cause}", again)
        for mutant in each.report.mutants:
            if mutant.outcome != "killed" or mutant.problem:
                why = mutant.problem.cause if mutant.problem else ""
                command = inputs.command(each.report, f"--mutant={mutant.name}", verb="mutants")
                yield Reason("mutant", f"Mutant {mutant.name}: {mutant.outcome}. {why}", command)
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
        yield Reason("mutants-missing", f"No mutant was killed under {bare}.", again)
