"""One failed case in Markdown, for the target's maintainer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from turnproof_reports import prose
from turnproof_reports.evidence import Break, Evidence, Result, Trace
from turnproof_reports.identity import naming
from turnproof_reports.saved import Saved
from turnproof_reports.text import count, fenced, markdown, printable, shorten

_MOST_STEPS, _MOST_MESSAGES = 40, 12


def finding(run: Saved[Evidence], case: Result, all_runs: Sequence[Evidence]) -> str:
    evidence, trace = run.report, run.traces.get(case.id)
    tries = [each for other in all_runs for each in other.results if each.id == case.id]
    failed = sum(case.violated in each.broken_rules for each in tries)
    often = f"It failed in {failed} of {count(len(tries), 'run')}. {case.note or ''}".strip()
    facts = {
        "Case": f"{case.id}. {evidence.scenario_texts.get(case.scenario, '')}",
        "How often": often,
        "It said": case.said,
        "Installed": evidence.artifact and f"{evidence.artifact.name}, {evidence.artifact.sha256}",
        "Run with": f"turnproof {evidence.harness} on {prose.platform_name(evidence)}",
    }
    title = f"{prose.target_name(evidence)} breaks {', '.join(case.broken_rules)}"
    blocks = [
        f"# {markdown(title)}",
        *(block for each in case.breaks for block in _about(each, evidence)),
        "\n".join(f"- {name}: {markdown(text)}" for name, text in facts.items() if text),
        *(_steps(trace, case) if trace else ()),
        "## To repeat it",
        fenced(naming(evidence.target, case.again)),
    ]
    return "\n\n".join(blocks).replace(str(Path.home()), "~")


def _about(broken: Break, evidence: Evidence) -> Iterator[str]:
    basis, failure = evidence.basis_of(broken.rule, broken.failure), broken.failure
    yield f"**{markdown(broken.rule)}**: {markdown(evidence.rule_texts[broken.rule])}"
    is_a_link = (basis.link or "").startswith("https://") and " " not in str(basis.link)
    link = f", <{printable(str(basis.link)).replace('>', '%3E')}>" if is_a_link else ""
    lines = [
        f"Basis: {prose.BASES[basis.kind]}{link}",
        *([f"Checked: {markdown(failure.check)}"] if failure.check else []),
        *(
            []
            if failure.cause
            else [f"Expected at step {failure.step}: {markdown(failure.expected)}"]
        ),
        f"Seen: {markdown(failure.got)}",
        *([f"Usually kept by: {markdown(basis.kept)}"] if basis.kept else []),
    ]
    if note := evidence.target.notes.get(broken.rule):
        lines.append(f"Note: {markdown(note)}")
    yield "\n".join(f"- {line}" for line in lines)


def _steps(trace: Trace, case: Result) -> Iterator[str]:
    """Without the reads that show nothing new."""
    failing = {each.failure.step for each in case.breaks if each.failure.cause is None}
    lines, last_read = [], ""
    for step in trace.steps[: max(failing, default=0)]:
        is_a_read = step.call.startswith("read")
        if step.number in failing or not (is_a_read and step.answer == last_read):
            mark = ">" if step.number in failing else " "
            lines.append(f"{mark}{step.number:3} {shorten(f'{step.call} -> {step.answer}', 160)}")
        last_read = step.answer if is_a_read else last_read
    if lines:
        yield "## Steps"
        yield fenced("\n".join(lines[-_MOST_STEPS:]))
    trace = trace.showing(case.failure) if case.failure else trace
    alike = [
        b.failure
        for b in case.breaks
        if case.failure and b.failure.shrunk_to == case.failure.shrunk_to
    ]
    if faulty := [each.events[-1].number for each in alike if each.events]:
        events = [each for each in trace.timeline if each.number <= max(faulty)][-_MOST_STEPS:]
        marks = (">" if each.number in faulty else " " for each in events)
        yield "## Timeline"
        yield fenced("\n".join(map(str.__add__, marks, prose.event_lines(events))))
    for request in [each for each in trace.requests if each.is_faulty][:1] or trace.requests[-1:]:
        said = [line for line in request.lines if line.role != "system"][-_MOST_MESSAGES:]
        yield f"## Request {request.number} to the model"
        yield fenced(
            "\n".join(
                f"{line.role}: {shorten(printable(line.text), 300)}"
                + (f"\n  ^ The provider refuses it: {line.fault}." if line.fault else "")
                for line in said
            )
        )
