"""`summary.md`, sized for a CI job's summary or a pull request."""

from turnproof_reports import prose
from turnproof_reports.evidence import Evidence
from turnproof_reports.matrix import matrix, stores_of
from turnproof_reports.text import fenced, markdown

_MOST_BLOCKS = 50
_ORDER = ("violated", "unproven", "enforced")


def render_summary(evidence: Evidence) -> str:
    facts = [
        prose.case_tally(evidence),
        prose.rule_tally(evidence),
        f"turnproof {evidence.harness} on {prose.platform_name(evidence)}",
        prose.selection_note(evidence),
        prose.untested_note(evidence.results),
    ]
    excused = prose.by_cause(evidence, excused=True)
    reasons = sorted(prose.skipped_checks(evidence).items())
    skipped = [
        f"- {markdown(f'{prose.named(r, evidence.title_of(r))}: {why}')}" for r, why in reasons
    ]
    parts = [
        f"# {evidence.verdict.capitalize()}: {markdown(prose.target_name(evidence))}",
        markdown(prose.headline(evidence)),
        "\n".join(f"- {markdown(fact)}" for fact in facts if fact),
        *_blocks("Findings", prose.findings(evidence)),
        *_blocks("Known failures", prose.failure_blocks(evidence, known=True)),
        *_blocks("Excused", [*map(prose.inconclusive_lines, excused)]),
        *(["## Checks that do not apply", "\n".join(skipped)] if skipped else []),
        "## Requirements",
        _table(evidence),
    ]
    return "\n\n".join(parts) + "\n"


def _blocks(title: str, blocks: list[list[str]]) -> list[str]:
    shown = [fenced("\n".join(lines)) for lines in blocks[:_MOST_BLOCKS]]
    if len(blocks) > _MOST_BLOCKS:
        shown.append(f"{len(blocks) - _MOST_BLOCKS} more are in `index.html`.")
    return [f"## {title}", *shown] if blocks else []


def _table(evidence: Evidence) -> str:
    head = ["Rule", "Basis", "Overall", *map(markdown, stores_of(evidence))]
    rows = [
        [
            markdown(prose.named(row.rule, evidence.title_of(row.rule))),
            evidence.basis_of(row.rule).kind,
            f"**{row.standing}**",
        ]
        + [cell.standing for cell in row.cells]
        for row in sorted(matrix(evidence), key=lambda row: _ORDER.index(row.standing))
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])
