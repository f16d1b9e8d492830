"""The sentences that the terminal and every report share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from turnproof_reports.evidence import (
    PATIENCE_S,
    Basis,
    Break,
    Evidence,
    Failure,
    Happening,
    Problem,
    Report,
    Result,
    Standing,
)
from turnproof_reports.grouping import Finding, complexity, findings_in
from turnproof_reports.text import count, printable

QUICK_NOTE = "This was only the quick selection, with a few cases for each rule. No gate takes it."
_MOST_NAMED, _MOST_ALIKE = 8, 3
_STANDINGS: tuple[Standing, ...] = ("enforced", "violated", "unproven")
BASES = {
    "protocol": "the target's own protocol",
    "provider": "a model provider rejects it",
    "turnproof": "turnproof's view of good practice",
}

HARM = {
    "critical": "Something ran without a yes, ran twice, or was not what the person was shown.",
    "major": "A conversation is lost or stuck, work never stops, or the model is not told what "
    "happened.",
    "minor": "Something is late or wrongly labelled, and nothing is lost.",
}
CLOSED_PROXY = "this machine's network, closed only to Python, Node and clients that use a proxy"
BINDINGS = {
    "installed": "its files are the installed ones",
    "executed": "it is a file of the command that ran",
    "claimed": "only the caller says that this is what ran",
}


def target_name(report: Report) -> str:
    return f"{report.target.name} {report.target.version}".strip().removesuffix(" unknown")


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
    mild = sorted({b.rule for r in evidence.results if r.is_let_off for b in r.breaks} - {*known})
    newer = [rule for rule in evidence.rules_that_are("violated") if rule not in (*known, *mild)]
    in_part = [r for r in evidence.rules_that_are("enforced") if r in skipped_checks(evidence)]
    aside = f" Some checks of {rule_ranges(in_part)} do not apply." if in_part else ""
    if excused := sum(result.is_excused for result in evidence.results):
        aside += f" The baseline excuses {count(excused, 'inconclusive case')}."
    if not (known or unproven or newer or mild):
        rules = len(evidence.requirements)
        return f"{'Its one rule is' if rules == 1 else f'All {rules} rules are'} enforced.{aside}"
    parts = [f"It breaks only what the baseline names: {', '.join(known)}." if known else ""]
    parts += [f"Broken, and newer than the pinned catalogue: {', '.join(newer)}." if newer else ""]
    parts += [f"Broken, and less than {evidence.fail_on}: {', '.join(mild)}." if mild else ""]
    parts += [f"Unproven: {rule_ranges(unproven)}." if unproven else ""]
    parts = parts if known or newer or mild else ["No rule was broken.", *parts]
    return " ".join(filter(None, parts)) + aside


def failed_rules(
    evidence: Evidence, results: Sequence[Result]
) -> dict[str, list[tuple[Result, Break]]]:
    """Each rule that they break with no excuse, and where. The worst comes first."""
    found: dict[str, list[tuple[Result, Break]]] = defaultdict(list)
    for result in results:
        for each in result.breaks:
            if each.reason is None:
                found[each.rule].append((result, each))
    for breaks in found.values():
        breaks.sort(key=lambda pair: (_weight(evidence, pair[1]), complexity(pair)[:2]))
    ordered = sorted(found, key=lambda rule: (*_weight(evidence, found[rule][0][1]), rule))
    return {rule: found[rule] for rule in ordered}


def _is_our_view(evidence: Evidence, broken: Break) -> bool:
    return evidence.basis_of(broken.rule, broken.failure).kind == "turnproof"


def _weight(evidence: Evidence, broken: Break) -> tuple[int, bool, bool]:
    """What never happens is worse than what happens late, and our own view counts least."""
    failure = broken.failure
    return failure.rank, failure.late_s is not None, _is_our_view(evidence, broken)


def named(rule: str, title: str) -> str:
    return f"{rule} {title}".strip()


def sentence_of(broken: Break) -> str:
    """Evidence of version 0.1 has none of its own."""
    failure = broken.failure
    return failure.sentence or f"{broken.rule}: expected {failure.expected}, got {failure.got}"


def findings_of(evidence: Evidence, *, known: bool = False) -> list[Finding]:
    found = findings_in(
        [r for r in evidence.results if not known or r.outcome == "known-failure"], known=known
    )
    return sorted(found, key=lambda it: (it.case.advisory, _weight(evidence, it.broken)))


def finding_list(evidence: Evidence) -> Iterator[str]:
    """A line for each."""
    for each in findings_of(evidence):
        rule, failure = each.broken.rule, each.broken.failure
        cases = count(len(each.other_cases) + 1, "case")
        yield f"{failure.severity or '':8}  {named(rule, failure.title)}, in {cases}".strip()


def worst_first(evidence: Evidence) -> list[Result]:
    def weight(case: Result) -> tuple[int, bool, bool]:
        return min((_weight(evidence, each) for each in case.breaks), default=(0, False, False))

    return sorted(evidence.results, key=weight)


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
    notes = [QUICK_NOTE] if chosen.quick else []
    notes += [f"This run is limited to {' and to '.join(limits)}."] if limits else []
    return " ".join(notes) or None


def untested_note(results: Iterable[Result]) -> str | None:
    names = sorted({name for result in results for name in result.untested_tools})
    offered = (
        f"Untested: {', '.join(names)}. The target offers {'it' if len(names) == 1 else 'them'}"
    )
    return f"{offered} to the model, and turnproof calls only what is declared." if names else None


def failure_lines(
    result: Result, rule_texts: Mapping[str, str], bases: Mapping[str, Basis] | None = None
) -> list[str]:
    """Of one case, with each of its findings."""
    found = [*findings_in([result]), *findings_in([result], known=True)]
    return [line for each in found for line in finding_lines(each, rule_texts, bases or {})]


def finding_lines(
    finding: Finding, rule_texts: Mapping[str, str], bases: Mapping[str, Basis]
) -> list[str]:
    result, broken = finding.breaks[0]
    failure, others = broken.failure, finding.other_cases
    basis = failure.basis or bases.get(broken.rule)
    state = "ADVISORY" if result.advisory else "KNOWN-FAILURE" if broken.reason else "FAILED"
    more = f", and {count(len(others), 'more case')}" if others else ""
    title, text = failure.title or "", rule_texts[broken.rule]
    rows = [
        (broken.rule, text if text.startswith(title) else f"{title}. {text}"),
        *_seen_rows(failure),
        *(
            (each.rule, f"{each.failure.title}. {sentence_of(each)}".removeprefix(". "))
            for each in finding.other_rules
        ),
        ("basis:", basis and basis_words(basis)),
        ("to keep:", basis and basis.kept),
        ("known:", broken.reason),
        ("case:", result.id + more),
        ("shrunk:", failure.shrunk_to),
        ("said:", result.said),
        ("note:", result.note),
        ("again:", result.again),
    ]
    width = max(len(label) for label, text in rows if text)
    title = f"{state} {f'({failure.severity}) ' if failure.severity else ''}{sentence_of(broken)}"
    story = [f"  {line}" for line in story_lines(failure.story or failure.events)]
    return [
        printable(line) for line in [title, *story, *(f"  {a:{width}}  {b}" for a, b in rows if b)]
    ]


def _seen_rows(failure: Failure) -> list[tuple[str, str | None]]:
    """What its sentence and its story leave out."""
    if failure.cause is not None:
        return [("detail:", failure.got.partition(". ")[2])]
    if failure.story:
        return []
    return [
        (f"step {failure.step}", failure.call),
        ("", failure.check and f"check     {failure.check}"),
        ("", f"expected  {failure.expected}"),
        ("", f"got       {failure.got}"),
    ]


def story_lines(events: Sequence[Happening]) -> list[str]:
    """Those at fault are marked, and each has the name of its message."""
    marks = ("> " if each.is_at_fault else "  " for each in events)
    wires = (
        f"  [{each.wire}]" if each.wire and each.lane in ("person", "agent") else ""
        for each in events
    )
    return list(map("".join, zip(marks, event_lines(events), wires, strict=True)))


def event_lines(events: Sequence[Happening]) -> list[str]:
    """With their times from the first."""
    return [
        f"{each.at_s - min(e.at_s for e in events):6.2f} s  {each.lane:7} {each.text}"
        + (" (assumed)" if each.assumed and each.lane != "agent" else "")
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


def failure_blocks(evidence: Evidence, *, known: bool = False) -> list[list[str]]:
    about = evidence.rule_texts, evidence.rule_bases
    return [finding_lines(each, *about) for each in findings_of(evidence, known=known)]


def findings(evidence: Evidence) -> list[list[str]]:
    """Everything that keeps the run from passing."""
    return [
        *failure_blocks(evidence),
        *(problem_lines("FAILED baseline", found) for found in evidence.baseline_problems),
        *map(inconclusive_lines, by_cause(evidence)),
        *(problem_lines("INCONCLUSIVE run", found) for found in evidence.problems),
    ]
