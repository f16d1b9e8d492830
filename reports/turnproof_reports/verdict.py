"""From the outcomes of the planned cases to the standing of each rule and the run's verdict."""

from collections.abc import Iterable, Sequence

from turnproof_reports.evidence import Problem, Result, Standing, Verdict


def standing(rule: str, results: Iterable[Result]) -> Standing:
    """Enforced only if there is a case of it, and its checks ran and held in every such case."""
    cases = [r for r in results if rule in r.rules and r.outcome != "not-applicable"]
    if any(case.violated == rule for case in cases):
        return "violated"
    proven = all(rule in case.held and case.outcome != "inconclusive" for case in cases)
    return "enforced" if cases and proven else "unproven"


def judged_any(results: Iterable[Result]) -> bool:
    return any(result.outcome in ("passed", "failed", "known-failure") for result in results)


def verdict(
    results: Sequence[Result],
    problems: Sequence[Problem],
    baseline_problems: Sequence[Problem],
    *,
    interrupted: bool,
) -> Verdict:
    results = [result for result in results if not result.advisory]
    outcomes = {result.outcome for result in results}
    if interrupted:
        return "inconclusive"
    if "failed" in outcomes or baseline_problems:
        return "failed"
    if "inconclusive" in outcomes or problems or not judged_any(results):
        return "inconclusive"
    return "passed"
