"""One finding in Markdown, for a maintainer who has never heard of turnproof."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from turnproof_reports import prose
from turnproof_reports.evidence import Break, Evidence, Failure, Received, Trace
from turnproof_reports.grouping import Finding
from turnproof_reports.identity import naming
from turnproof_reports.saved import Saved
from turnproof_reports.text import count, fenced, markdown, printable, shorten, without_its_middle

_MOST_STEPS, _MOST_MESSAGES, _MOST_RAW = 40, 12, 600
_WAYS_IN = {"acp": "over ACP", "ag-ui": "over AG-UI", "ai-sdk": "as the AI SDK's useChat does"}
_WAYS_IN["terminal"] = "at its terminal"
PRIVATELY = (
    "Report this to its makers privately, as by their security policy, and not in a public issue."
)
_THE_STAGE = (
    "turnproof, a test harness, played the person{way}, the model and what the tools do. A Turn is "
    "the work on one message. The lines with > together break the rule."
)


def finding(run: Saved[Evidence], found: Finding, all_runs: Sequence[Evidence]) -> str:
    evidence, (case, broken) = run.report, found.breaks[0]
    failure, trace = broken.failure, run.traces.get(case.id)
    tries = [each for other in all_runs for each in other.results if each.id == case.id]
    failed = sum(broken.rule in each.broken_rules for each in tries)
    others = found.other_cases
    facts = {
        "Case": f"{case.id}. {evidence.scenario_texts.get(case.scenario, '')}",
        "How often": f"It failed in {failed} of {count(len(tries), 'run')}. {case.note or ''}",
        "Also in": others and f"{count(len(others), 'other case')}, such as {others[0]}",
        "Its last error": case.said,
        "Installed": evidence.artifact and f"{evidence.artifact.name}, {evidence.artifact.sha256}",
        "Run with": f"turnproof {evidence.harness} on {prose.platform_name(evidence)}",
    }
    blocks = [
        f"# {markdown(f'{prose.target_name(evidence)}: {prose.sentence_of(broken)}')}",
        failure.severity and f"**Severity: {failure.severity}.** {prose.HARM[failure.severity]}",
        f"**{PRIVATELY}**" if evidence.target.is_private(broken) else None,
        *_what_happened(failure, trace and trace.showing(failure), evidence),
        *_the_rule(broken, found.other_rules, evidence),
        "## To repeat it",
        fenced(naming(evidence.target, case.again)),
        "\n".join(f"- {name}: {markdown(text.strip())}" for name, text in facts.items() if text),
    ]
    return "\n\n".join(filter(None, blocks)).replace(str(Path.home()), "~")


def _what_happened(failure: Failure, trace: Trace | None, evidence: Evidence) -> Iterator[str]:
    yield "## What happened"
    if story := failure.story or failure.events:
        way = _WAYS_IN.get(evidence.target.speaks or "")
        yield _THE_STAGE.format(way=f" {way}" if way else "")
        yield fenced("\n".join(prose.story_lines(story)))
    elif trace is not None:
        yield fenced("\n".join(_steps(trace, failure)))
    if not failure.story or ". " in failure.got:
        expected = "" if failure.cause else f"Expected: {markdown(failure.expected)}. "
        yield f"{expected}Seen: {markdown(failure.got)}"
    if trace is None:
        return
    if trace.film:
        judged = trace.steps[: failure.step] if not failure.cause else []
        frames = [frame for step in judged for frame in step.frames] or [trace.film.shots[-1].frame]
        rows = ("".join(span.text for span in line).rstrip() for line in frames[-1].lines)
        yield "## The screen"
        yield fenced(re.sub(r"\n{3,}", "\n\n", "\n".join(map(printable, rows))).strip("\n"))
    raw = {each.number: each.raw for each in trace.timeline if each.raw}
    # With no event at fault, a journey has found it, and the last few lead up to that.
    shown = [e for e in story if e.is_at_fault and e.number in raw] or [
        e for e in story if e.number in raw
    ][-2:]
    if shown:
        yield "## The messages"
        yield fenced(
            "\n".join(
                f"{e.lane}, {e.wire}:\n  {without_its_middle(raw[e.number], _MOST_RAW)}"
                for e in shown
            )
        )
    if request := request_of(failure, trace):
        said = [line for line in request.lines if line.role != "system"][-_MOST_MESSAGES:]
        yield "## The request to the model that the check looked at"
        yield fenced(
            "\n".join(
                f"{line.number}. {line.role}: {without_its_middle(printable(line.text), 300)}"
                + (f"\n  ^ The provider refuses it: {line.fault}." if line.fault else "")
                for line in said
            )
        )


def request_of(failure: Failure, trace: Trace) -> Received | None:
    """Evidence of version 0.1 does not say which, but has a request that would be refused."""
    if failure.sentence:
        return next((each for each in trace.requests if each.event == failure.request), None)
    return next((each for each in trace.requests if each.is_faulty), None)


def _the_rule(broken: Break, others: Sequence[Break], evidence: Evidence) -> Iterator[str]:
    basis, rule = evidence.basis_of(broken.rule, broken.failure), broken.rule
    if basis.kept:
        yield "## Where to look"
        yield f"This is what usually prevents it. {markdown(basis.kept)}"
    yield "## The rule"
    name = prose.named(rule, evidence.title_of(rule))
    yield f"**{markdown(name)}.** {markdown(evidence.rule_texts[rule])}"
    is_a_link = (basis.link or "").startswith("https://") and " " not in str(basis.link)
    link = f", <{printable(str(basis.link)).replace('>', '%3E')}>" if is_a_link else ""
    lines = [f"It stands on: {prose.BASES[basis.kind]}{link}"]
    for each in others:
        name = prose.named(each.rule, evidence.title_of(each.rule))
        lines.append(f"The same also breaks {markdown(f'{name}. {prose.sentence_of(each)}')}")
    if note := evidence.target.notes.get(rule):
        lines.append(f"Note: {markdown(note)}")
    yield "\n".join(f"- {line}" for line in lines)


def _steps(trace: Trace, failure: Failure) -> list[str]:
    """Without the reads that show nothing new."""
    lines, last_read = [], ""
    for step in trace.steps[: failure.step]:
        is_a_read, is_failing = step.call.startswith("read"), step.number == failure.step
        if is_failing or not (is_a_read and step.answer == last_read):
            mark = ">" if is_failing else " "
            lines.append(f"{mark}{step.number:3} {shorten(f'{step.call} -> {step.answer}', 160)}")
        last_read = step.answer if is_a_read else last_read
    return lines[-_MOST_STEPS:]
