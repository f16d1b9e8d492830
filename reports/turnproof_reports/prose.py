"""The sentences that the terminal and every report share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from turnproof_reports.evidence import (
    PATIENCE_S,
    Basis,
    Break,
    Evidence,
    Happening,
    Problem,
    Report,
    Result,
    Standing,
)
from turnproof_reports.text import count, printable

_MOST_NAMED, _MOST_ALIKE = 8, 3
_STANDINGS: tuple[Standing, ...] = ("enforced", "violated", "unproven")
BASES = {
    "protocol": "the target's own protocol",
    "provider": "a model provider rejects it",
    "turnproof": "turnproof's view of good practice",
}

CLOSED_PROXY = "this machine's network, closed only to Python, Node and clients that use a proxy"
BINDINGS = {
    "installed": "its files are the installed ones",
    "executed": "it is a file of the command that ran",
    "claimed": "only the caller says that this is what ran",
}


def target_name(report: Report) -> str:
    return f"{report.target.name} {report.target.version}".strip()


def platform_name(report: Report) -> str:
    platform = report.platform
    return f"{platform.os} {platform.arch}" + (" under Wine" if platform.wine else "")


def is_failure(result: Result) -> bool:
    return result.outcome == "failed" and not result.advisory


def bindings(report: Report) -> list[tuple[str, str]]:
    """What the report is bound to."""
    artifact, commit, catalogue = report.artifact, report.commit, report.catalogue
    pinned = f", pinned at {catalogue.pinned}" if catalogue and catalogue.pinned else ""
    rows = {
        "Artifact": artifact
        and f"{artifact.name}, {artifact.sha256}: {BINDINGS[artifact.binding]}",
        "Commit": commit and commit.id + (", with changes" if commit.dirty else ""),
        "Catalogue": catalogue and f"version {catalogue.version}{pinned}, {catalogue.sha256}",
        "Isolation": isolation_words(report.target.isolation),
        "Baseline": report.baseline and f"{report.baseline.name}, {report.baseline.sha256}",
    }
    return [(label, text) for label, text in rows.items() if text]


def isolation_words(isolation: Sequence[str]) -> str:
    if not isolation:
        return ""
    network = CLOSED_PROXY if "closed-proxy" in isolation else "this machine's network"
    network = "loopback alone" if "loopback-alone" in isolation else network
    copy = "a copy of the project, " if "project-copy" in isolation else ""
    return f"{copy}a scratch home, a clean environment and {network}"


def headline(evidence: Evidence) -> str:
    """What the verdict rests on, and what it leaves out."""
    if evidence.interrupted:
        return "The run was interrupted."
    if evidence.verdict == "inconclusive":
        return "The run proves too little to pass."
    if evidence.verdict == "failed":
        broken = list(failed_rules(evidence, [r for r in evidence.results if is_failure(r)]))
        return f"It breaks {', '.join(broken)}." if broken else "The baseline is out of date."
    unproven = evidence.rules_that_are("unproven")
    known = sorted({b.rule for r in evidence.results for b in r.breaks if b.reason is not None})
    newer = [rule for rule in evidence.rules_that_are("violated") if rule not in known]
    in_part = [r for r in evidence.rules_that_are("enforced") if r in skipped_checks(evidence)]
    aside = f" Some checks of {rule_ranges(in_part)} do not apply." if in_part else ""
    if excused := sum(result.is_excused for result in evidence.results):
        aside += f" The baseline excuses {count(excused, 'inconclusive case')}."
    if not known and not unproven and not newer:
        rules = len(evidence.requirements)
        return f"{'Its one rule is' if rules == 1 else f'All {rules} rules are'} enforced.{aside}"
    parts = [f"It breaks only what the baseline names: {', '.join(known)}." if known else ""]
    parts += [f"Broken, and newer than the pinned catalogue: {', '.join(newer)}." if newer else ""]
    parts += [f"Unproven: {rule_ranges(unproven)}." if unproven else ""]
    parts = parts if known or newer else ["No rule was broken.", *parts]
    return " ".join(filter(None, parts)) + aside


def failed_rules(
    evidence: Evidence, results: Sequence[Result]
) -> dict[str, list[tuple[Result, Break]]]:
    """Each rule that they break with no excuse, and where. Those of our own view come last."""
    found: dict[str, list[tuple[Result, Break]]] = defaultdict(list)
    for result in results:
        for each in result.breaks:
            if each.reason is None:
                found[each.rule].append((result, each))
    for breaks in found.values():
        breaks.sort(key=lambda pair: (_weight(evidence, pair[1]), _complexity(pair)[:2]))
    ordered = sorted(found, key=lambda rule: (_is_our_view(evidence, found[rule][0][1]), rule))
    return {rule: found[rule] for rule in ordered}


def by_fault(results: Sequence[Result]) -> list[list[tuple[Result, Break]]]:
    """Each break by itself, but those of one cause together, with the simplest case first."""
    groups: dict[object, list[tuple[Result, Break]]] = defaultdict(list)
    for result in results:
        for each in result.breaks:
            seen = result.scenario, each.failure.check, each.failure.expected, each.failure.got
            groups[each.rule, each.failure.cause or seen].append((result, each))
    return [sorted(group, key=_complexity) for group in groups.values()]


def _complexity(found: tuple[Result, Break]) -> tuple[bool, bool, int, int, str]:
    result, broken = found
    is_incidental = broken.rule not in result.rules and broken.failure.shrunk_to is None
    return result.advisory, is_incidental, len(result.after), broken.failure.step, result.id


def _is_our_view(evidence: Evidence, broken: Break) -> bool:
    return evidence.basis_of(broken.rule, broken.failure).kind == "turnproof"


def _weight(evidence: Evidence, broken: Break) -> tuple[bool, bool]:
    """What never happens is worse than what happens late."""
    return broken.failure.late_s is not None, _is_our_view(evidence, broken)


def in_order_of_basis(evidence: Evidence) -> list[Result]:
    """The cases that break a protocol's or a provider's rule, and then all the others."""
    return sorted(
        evidence.results,
        key=lambda case: all(_is_our_view(evidence, each) for each in case.breaks),
    )


def basis_words(basis: Basis) -> str:
    return BASES[basis.kind] + (f", {basis.link}" if basis.link else "")


def skipped_checks(evidence: Evidence) -> dict[str, str]:
    """For each rule with checks that do not apply, the first reason."""
    return {r: why for case in reversed(evidence.results) for r, why in case.skipped.items()}


def rule_ranges(rules: Sequence[str]) -> str:
    """MON-01 to MON-04, MON-07"""
    runs: list[list[str]] = []
    for rule in rules:
        family, _, number = rule.rpartition("-")
        if runs and number.isdecimal() and runs[-1][-1] == f"{family}-{int(number) - 1:02}":
            runs[-1].append(rule)
        else:
            runs.append([rule])
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


def case_tally(evidence: Evidence) -> str:
    counts = ", ".join(f"{n} {outcome}" for outcome, n in evidence.outcome_counts().items())
    return count(len(evidence.results), "case") + (f": {counts}" if counts else "")


def rule_tally(evidence: Evidence) -> str:
    found = {standing: len(evidence.rules_that_are(standing)) for standing in _STANDINGS}
    counts = ", ".join(f"{number} {standing}" for standing, number in found.items() if number)
    return count(len(evidence.requirements), "rule") + (f": {counts}" if counts else "")


def selection_note(evidence: Evidence) -> str | None:
    chosen = evidence.selection
    limits = [
        f"{label} {', '.join(names[:_MOST_NAMED])}"
        + (f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else "")
        for label, names in [("scenarios", chosen.scenarios), ("stores", chosen.stores)]
        if names
    ]
    is_impatient = evidence.patience_s < PATIENCE_S
    limits += [f"holds of {evidence.patience_s:g} s"] if is_impatient else []
    limits += [f"shard {evidence.shard.number} of {evidence.shard.of}"] if evidence.shard else []
    return f"This run is limited to {' and to '.join(limits)}." if limits else None


def untested_note(results: Iterable[Result]) -> str | None:
    names = sorted({name for result in results for name in result.untested_tools})
    offered = (
        f"Untested: {', '.join(names)}. The target offers {'it' if len(names) == 1 else 'them'}"
    )
    return f"{offered} to the model, and turnproof calls only what is declared." if names else None


def failure_lines(
    result: Result, rule_texts: Mapping[str, str], bases: Mapping[str, Basis] | None = None
) -> list[str]:
    rows = [
        row
        for each in result.breaks
        for row in _break_rows(each, rule_texts[each.rule], (bases or {}).get(each.rule))
    ]
    rest = {"said:": result.said, "note:": result.note, "again:": result.again}
    rows += [(label, text) for label, text in rest.items() if text]
    width = max(len(label) for label, _ in rows)
    title = f"{'ADVISORY' if result.advisory else result.outcome.upper()} {result.id}"
    return [printable(line) for line in [title, *(f"  {a:{width}}  {b}" for a, b in rows)]]


def _break_rows(broken: Break, text: str, basis: Basis | None) -> list[tuple[str, str]]:
    failure = broken.failure
    basis = failure.basis or basis
    if failure.cause is None:
        seen = [
            (f"step {failure.step}", failure.call),
            *([("", f"check     {failure.check}")] if failure.check else []),
            ("", f"expected  {failure.expected}"),
            ("", f"got       {failure.got}"),
        ]
    else:
        seen = [("check:", failure.expected), ("got:", failure.got)]
        seen += [("", line) for line in event_lines(failure.events)]
        seen += [("shrunk:", failure.shrunk_to)] if failure.shrunk_to else []
    return [
        (broken.rule, text),
        *seen,
        *([("basis:", basis_words(basis))] if basis else []),
        *([("to keep:", basis.kept)] if basis and basis.kept else []),
        *([("known:", broken.reason)] if broken.reason else []),
    ]


def event_lines(events: Sequence[Happening]) -> list[str]:
    """With their times from the first."""
    return [
        f"{each.at_s - min(e.at_s for e in events):6.2f} s  {each.lane:7} {each.text}"
        + (" (assumed)" if each.assumed else "")
        for each in events
    ]


def problem_lines(title: str, problem: Problem, case: Result | None = None) -> list[str]:
    rows = {
        "cause:": problem.cause,
        "said:": case and case.said,
        "note:": case and case.note,
        "next:": problem.next_step,
        "known:": case and case.reason,
        "again:": case and case.again,
    }
    lines = [title, *(f"  {label:7} {text}" for label, text in rows.items() if text)]
    return [printable(line) for line in lines]


def by_cause(evidence: Evidence, *, excused: bool = False) -> list[list[Result]]:
    """The inconclusive cases, with those that share a cause and an error together."""
    groups: dict[object, list[Result]] = defaultdict(list)
    for result in evidence.results:
        is_unexplained = result.problem not in (None, *evidence.problems) and not result.violated
        if is_unexplained and result.is_excused == excused:
            groups[result.problem, result.said].append(result)
    return list(groups.values())


def inconclusive_lines(cases: Sequence[Result]) -> list[str]:
    first, *rest = cases
    assert first.problem is not None
    state = "ADVISORY" if all(case.advisory for case in cases) else "INCONCLUSIVE"
    more = f" and {count(len(rest), 'more case')}" if rest else ""
    return problem_lines(f"{state} {first.id}{more}", first.problem, first)


def failure_blocks(evidence: Evidence, outcome: str = "failed") -> list[list[str]]:
    """A block for each case. A cause that many have is told once, in the simplest of them."""
    results = [case for case in in_order_of_basis(evidence) if case.outcome == outcome]
    told: dict[str, list[Break]] = defaultdict(list)
    others: dict[str, list[str]] = defaultdict(list)
    for (first, broken), *rest in by_fault(results):
        if broken.reason is None or not rest or outcome != "failed":
            told[first.id].append(broken)
        if rest and broken in told[first.id]:
            names = ", ".join(result.id for result, _ in rest[:_MOST_ALIKE])
            more = f" and {len(rest) - _MOST_ALIKE} more" if rest[_MOST_ALIKE:] else ""
            others[first.id].append(f"{broken.rule} breaks in the same way in {names}{more}.")
    blocks = []
    for result in (each for each in results if told[each.id]):
        note = " ".join(filter(None, [result.note, *others[result.id]]))
        shown = replace(result, violated=None, also=told[result.id], note=note)
        blocks.append(failure_lines(shown, evidence.rule_texts, evidence.rule_bases))
    return blocks


def findings(evidence: Evidence) -> list[list[str]]:
    """Everything that keeps the run from passing."""
    return [
        *failure_blocks(evidence),
        *(problem_lines("FAILED baseline", found) for found in evidence.baseline_problems),
        *map(inconclusive_lines, by_cause(evidence)),
        *(problem_lines("INCONCLUSIVE run", found) for found in evidence.problems),
    ]
