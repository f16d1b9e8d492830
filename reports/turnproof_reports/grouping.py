"""One cause is one finding, however many cases and rules it breaks.

Nothing shows a cause directly. Breaks are taken for one finding if a check has found the same fault
in them, if they break one rule as badly after the same sort of disturbance, or if one comes only
where another does, and from the very same disturbance.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turnproof_reports.evidence import Break, Result

Found = tuple[Result, Break]


@dataclass
class Finding:
    breaks: list[Found]
    """The first tells it best."""

    @property
    def case(self) -> Result:
        return self.breaks[0][0]

    @property
    def broken(self) -> Break:
        return self.breaks[0][1]

    @property
    def other_cases(self) -> list[str]:
        return list(dict.fromkeys(case.id for case, _ in self.breaks))[1:]

    @property
    def other_rules(self) -> list[Break]:
        """One break of each."""
        return list(
            {
                each.rule: each
                for _, each in reversed(self.breaks)
                if each.rule != self.broken.rule
            }.values()
        )


def findings_in(results: Sequence[Result], *, known: bool = False) -> list[Finding]:
    """Of the breaks that the baseline knows, or of the others. The worst comes first."""
    pairs = [(r, b) for r in results for b in r.breaks if (b.reason is not None) == known]
    groups: list[list[Found]] = []
    by_key: dict[object, list[Found]] = {}
    for found in pairs:
        keys = list(_keys_of(found))
        first, *rest = {id(it): it for key in keys if (it := by_key.get(key))}.values() or [[]]
        groups += [] if first else [first]
        first.append(found)
        for other in rest:
            first += other
            by_key |= {key: first for key, it in by_key.items() if it is other}
            other.clear()
        by_key |= dict.fromkeys(keys, first)
    for group in sorted(groups, key=len):
        if cause := next((g for g in groups if g is not group and _follows(group, g)), None):
            cause += group
            group.clear()
    findings = [Finding(sorted(group, key=_telling)) for group in groups if group]
    return sorted(
        findings, key=lambda it: (it.case.advisory, it.broken.failure.rank, it.broken.rule)
    )


def _keys_of(found: Found) -> Iterator[object]:
    result, (rule, failure) = found[0], (found[1].rule, found[1].failure)
    sort = failure.trigger and failure.trigger[1]
    yield result.advisory, rule, failure.severity, sort, found[1].reason
    if failure.cause or failure.story:
        yield result.advisory, rule, failure.severity, failure.kind or failure.cause
        yield result.advisory, failure.kind or failure.cause, failure.severity, sort


def _follows(group: Sequence[Found], other: Sequence[Found]) -> bool:
    triggers = {(case.id, each.failure.trigger) for case, each in other}
    return bool(group) and all(
        each.failure.trigger and (case.id, each.failure.trigger) in triggers for case, each in group
    )


def _telling(found: Found) -> tuple[object, ...]:
    """The worst, in a case that is about it, with the shortest story."""
    result, failure = found[0], found[1].failure
    is_incidental = found[1].rule not in result.rules and failure.shrunk_to is None
    is_long = "/generated[" in result.id and failure.shrunk_to is None
    is_a_consequence = failure.cause is None and len(result.breaks) > 1
    return (
        failure.rank,
        failure.late_s is not None,
        is_long,
        is_incidental,
        is_a_consequence,
        len(result.after),
        len(failure.story),
        failure.step,
        result.id,
    )


def by_fault(results: Sequence[Result]) -> list[list[Found]]:
    """A finer grouping, for baselines and shrinking: the very same fault, simplest case first."""
    groups: dict[object, list[Found]] = defaultdict(list)
    for result in results:
        for each in result.breaks:
            seen = result.scenario, each.failure.check, each.failure.expected, each.failure.got
            groups[each.rule, each.failure.cause or seen].append((result, each))
    return [sorted(group, key=complexity) for group in groups.values()]


def complexity(found: Found) -> tuple[bool, bool, int, int, str]:
    result, broken = found
    is_incidental = broken.rule not in result.rules and broken.failure.shrunk_to is None
    return result.advisory, is_incidental, len(result.after), broken.failure.step, result.id
