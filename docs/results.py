"""`python docs/results.py agents|frameworks DIR...` writes that part of results.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof_reports.evidence import Break
from turnproof_reports.prose import named
from turnproof_reports.saved import load_evidence
from turnproof_reports.scoreboard import Column, scoreboard_files, scoreboard_of
from turnproof_reports.withholding import WITHHELD

DOCS = Path(__file__).parent
WORDS = {"protocol": "its protocol", "provider": "the provider", "turnproof": "turnproof"}


def notes_of(column: Column) -> dict[str, str]:
    """From the target's file as it is now, so that a note can be mended without a run."""
    found = re.search(r"(acp|ag-ui):\S*?([\w-]+)(?:\.toml|==)", column.runs[0][1].report.command)
    assert found is not None
    if found[1] == "acp":
        return load_preset(SHIPPED / f"{found[2]}.toml").notes
    return AgUiFile.load(DOCS.parent / "examples" / "ag-ui" / f"{found[2]}.toml").notes


def summary(column: Column) -> list[object]:
    reports = [run.report for _, run in column.runs]
    ran = [[r.outcome for r in e.results if r.outcome != "not-applicable"] for e in reports]
    states = [cell.state for cell in column.cells.values()]
    unsure = ", ".join(f"{each.count('inconclusive')} of {len(each)}" for each in ran)
    counts = map(states.count, ("enforced", "violated", "unproven", "not-applicable"))
    return [f"{column.label} {column.edition}", *counts, unsure]


def findings(column: Column) -> Iterator[list[object]]:
    notes, name = notes_of(column), f"**{column.label}**"
    for rule, cell in column.cells.items():
        standings = {run.report.requirements[rule] for _, run in column.runs}
        if cell.state == "violated" or len(standings) > 1:
            reports, scenario = [run.report for _, run in column.runs], str(cell.case).split("[")[0]
            breaks = (b for e in reports for r in e.results if r.id == cell.case for b in r.breaks)
            failure = next((each.failure for each in breaks if each.rule == rule), None)
            basis = reports[0].basis_of(rule, failure)
            times = sum(run.report.requirements[rule] == "violated" for _, run in column.runs)
            runs = f"{times} of {len(column.runs)}"
            is_private = failure and reports[0].target.is_private(Break(rule, failure))
            told = ["", runs, WITHHELD] if is_private else [f"`{scenario}`", runs, notes[rule]]
            yield [
                name,
                named(rule, reports[0].title_of(rule)),
                cell.severity or "",
                WORDS[basis.kind],
                *told,
            ]
            name = ""


def table(head: str, rows: list[list[object]]) -> str:
    lines = [head, "|".join("---" for _ in head.split("|"))]
    lines += [" | ".join(map(str, row)) for row in rows]
    return "\n".join(f"| {line} |" for line in lines)


def main(part: str, *folders: str) -> None:
    board = scoreboard_of([load_evidence(Path(folder)) for folder in folders])
    (DOCS / f"{part}.svg").write_bytes(scoreboard_files(board)["comparison.svg"])
    rules = "Target | Enforced | Violated | Unproven | Not applicable | Inconclusive cases"
    broken = "Target | Rule | Severity | Basis | Scenario | Runs | What goes wrong"
    blocks = [
        f"![Each rule on each of the {part}]({part}.svg)",
        table(rules, list(map(summary, board.columns))),
        table(broken, [row for column in board.columns for row in findings(column)]),
    ]
    start, end = f"<!-- {part}: written by results.py -->\n", f"<!-- end of {part} -->"
    before, _, rest = (DOCS / "results.md").read_text("utf-8").partition(start)
    text = before + start + "\n" + "\n\n".join(blocks) + "\n\n" + rest[rest.index(end) :]
    (DOCS / "results.md").write_bytes(text.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
