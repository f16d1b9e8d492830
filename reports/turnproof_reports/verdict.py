"""From the outcomes of the planned cases to the standing of each rule and the run's verdict."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from turnproof_reports.evidence import Problem, Result, Standing, Verdict


def cases_of(rule: str, results: Iterable[Result]) -> list[Result]:
    return [
        case
        for case in results
        if rule in case.broken_rules or (rule in case.rules and _bears_on(rule, case))
    ]


def _bears_on(rule: str, case: Result) -> bool:
    """A case whose checks of the rule do not apply neither proves it nor stands in its way."""
    if case.outcome == "not-applicable":
        return bool(case.skipped) and rule not in case.skipped
    is_undecided = case.problem is not None or not set(case.broken_rules).isdisjoint(case.rules)
    return (
        is_undecided
        or case.outcome == "inconclusive"
        or rule in case.held
        or rule not in case.skipped
    )


def standing(rule: str, results: Iterable[Result]) -> Standing:
    """Enforced only if there is a case of it, and its checks ran and held in every such case."""
    cases = cases_of(rule, results)
    if any(rule in case.broken_rules for case in cases):
        return "violated"
    proven = all(rule in case.held and case.outcome != "inconclusive" for case in cases)
    return "enforced" if cases and proven else "unproven"


def cases_by_rule(results: Iterable[Result]) -> defaultdict[str, list[Result]]:
    """For each rule, the cases that set out to check it or that broke it."""
    cases = defaultdict(list)
    for case in results:
        for rule in {*case.rules, *case.broken_rules}:
            cases[rule].append(case)
    return cases


def standings(rules: Iterable[str], results: Iterable[Result]) -> dict[str, Standing]:
    cases = cases_by_rule(results)
    return {rule: standing(rule, cases[rule]) for rule in rules}


def judged_any(results: Iterable[Result]) -> bool:
    return any(result.outcome in ("passed", "failed", "known-failure") for result in results)


def verdict(
    results: Sequence[Result],
    problems: Sequence[Problem],
    baseline_problems: Sequence[Problem],
    *,
    interrupted: bool,
) -> Verdict:
    has_let_off = any(result.is_let_off for result in results)
    results = [result for result in results if not result.advisory and not result.is_excused]
    outcomes = {result.outcome for result in results}
    if interrupted:
        return "inconclusive"
    if "failed" in outcomes or baseline_problems:
        return "failed"
    if "inconclusive" in outcomes or problems or not (has_let_off or judged_any(results)):
        return "inconclusive"
    return "passed"
