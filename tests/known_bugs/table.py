"""`python tests/known_bugs/table.py DIR` prints what the evidence that is kept in DIR shows."""

import sys
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)

from known_bugs.bugs import Finding, judge, load_bugs
from turnproof_reports.saved import load_evidence

_HEAD = ("Report", "With", "Without", "The bug", "Rule", "Finding")
_TUNED_SINCE = "That was at first sight, and turnproof has since been tuned on it."


def markdown(bugs, runs):
    """`runs` has the evidence of each folder, by its bug's name and `with` or `without`."""
    blocks = []
    for is_tuned, title in ((True, "tuned on"), (False, "not tuned on")):
        rows, counts = [_HEAD, ["---"] * len(_HEAD)], Counter()
        for name, bug in bugs.items():
            if bug.tuned == is_tuned:
                having, without = runs.get((name, "with")), runs.get((name, "without"))
                finding = _finding(bug, having, without)
                counts[finding.state] += 1
                chosen = having and (having.selection.profiles or having.selection.scenarios)
                counts["limited"] += bool(chosen and not bug.unavailable)
                rows.append(_row(name, bug, finding))
            elif bug.first_sight:
                counts[bug.first_sight] += 1
                rows.append(_row(name, bug, Finding(bug.first_sight, _TUNED_SINCE)))
        blocks += [_figure(title, counts), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    return "\n\n".join(blocks)


def _finding(bug, having, without):
    if bug.unavailable:
        return Finding("unavailable", bug.unavailable)
    if having is None:
        return Finding("not run", "")
    finding = judge(bug, having, without)
    return Finding("missed", bug.missed) if finding.state == "missed" and bug.missed else finding


def _row(name, bug, finding):
    is_caught = finding.state == "caught"
    why = "" if is_caught else finding.detail.partition("\n")[0]
    return [
        f"[{name}]({bug.report})",
        bug.having.version,
        bug.without.version if bug.without else "",
        bug.bug,
        finding.detail if is_caught else " or ".join(bug.rules),
        f"{finding.state.capitalize()}. {why}".strip(),
    ]


def _figure(title, counts):
    tried = sum(counts[state] for state in ("caught", "missed", "undecided", "not run"))
    rest = {
        "Missed": counts["missed"],
        "Undecided": counts["undecided"],
        "Not run": counts["not run"],
        "Judged by only a part of a default run": counts["limited"],
        "Left out, since they did not install or start offline": counts["unavailable"],
    }
    words = [f"**Of {tried} bugs that turnproof was {title}, it caught {counts['caught']}.**"]
    return " ".join([*words, *(f"{what}: {count}." for what, count in rest.items() if count)])


if __name__ == "__main__":
    if len(sys.argv) != 2 or not (files := list(Path(sys.argv[1]).glob("*/*/evidence.json"))):
        sys.exit("Name the folder that `tox -e known-bugs -- --evidence=DIR` has written.")
    kept = {file.parts[-3:-1]: load_evidence(file.parent).report for file in files}
    print(markdown(load_bugs(), kept))
