"""`python tests/known_bugs/table.py DIR` prints what the evidence that is kept in DIR shows."""

import sys
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)

from known_bugs.bugs import Finding, judge, load_bugs
from turnproof_reports.saved import load_evidence

_HEAD = ("Report", "With", "Without", "The bug", "Rule", "Finding")


def markdown(bugs, runs):
    """`runs` has the evidence of each folder, by the folder's name."""
    blocks = []
    for is_tuned, title in ((True, "tuned on"), (False, "not tuned on")):
        rows, counts = [_HEAD, ["---"] * len(_HEAD)], Counter()
        for name, bug in bugs.items():
            if bug.tuned == is_tuned:
                evidence = [_newest_run(bug, release, runs) for release in bug.releases]
                finding = _finding(bug, evidence)
                counts[finding.state] += 1
                if all(evidence) and not bug.unavailable:
                    counts["limited"] += any(map(_is_limited, evidence))
                rows.append(_row(name, bug, finding))
        blocks += [_figure(title, counts), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    return "\n\n".join(blocks)


def _newest_run(bug, release, runs):
    fitting = [
        run
        for folder, run in runs.items()
        if folder.split("+")[0] == bug.name_of(release) and _covers(run, bug)
    ]
    return max(fitting, key=lambda run: run.started_at, default=None)


def _is_limited(run):
    return bool(run.selection.profiles or run.selection.scenarios)


def _covers(run, bug):
    """A run of other profiles or scenarios belongs to another bug of the same release."""
    if run.selection.scenarios:
        return bug.scenario in run.selection.scenarios
    chosen, known = run.selection.profiles, run.catalogue.rules
    return not chosen or all(rule in known and known[rule].profile in chosen for rule in bug.rules)


def _finding(bug, evidence):
    if bug.unavailable:
        return Finding("unavailable", bug.unavailable)
    if not all(evidence):
        return Finding("not run", "")
    finding = judge(bug, *evidence)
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
    if len(sys.argv) != 2 or not (files := list(Path(sys.argv[1]).glob("*/evidence.json"))):
        sys.exit("Name the folder that `tox -e known-bugs -- --evidence=DIR` has written.")
    kept = {file.parent.name: load_evidence(file.parent).report for file in files}
    print(markdown(load_bugs(), kept))
