"""Several runs side by side: what was fixed, what regressed, and where each rule first broke."""

import os
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct

from turnproof_reports import prose
from turnproof_reports.changes import Change, breaking, fixing, losing, together
from turnproof_reports.earlier import EARLIER
from turnproof_reports.evidence import FORMAT, Evidence, Result, Standing
from turnproof_reports.identity import shown_name
from turnproof_reports.publish import pretty_json
from turnproof_reports.saved import Saved
from turnproof_reports.templating import render
from turnproof_reports.text import count, printable, shorten
from turnproof_reports.verdict import cases_by_rule, judged_any

NAMES = ("index.html", "comparison.svg", "comparison.json")
SIGNS = {"enforced": "\u2713", "violated": "\u2717", "unproven": "?"}
_MOST_NAMED = 3
_INKS = {
    "enforced": ("#e2f4e6", "#14692e"),
    "violated": ("#fde9e7", "#b3201c"),
    "unproven": ("#eef0f2", "#596069"),
}


class History(Struct):
    rule: str
    text: str
    standings: list[Standing]
    first_broken_in: str | None
    fixed_in: list[str]
    regressed_in: list[str]
    has_lost_proof: bool = False
    """It was enforced, and the last run neither proves it as well nor breaks it."""
    unrepeated: list[str] = []
    """Cases that broke it, and that no later run has passed."""
    title: str = ""

    @property
    def story(self) -> str:
        parts = [f"first broken in {self.first_broken_in}"] if self.first_broken_in else []
        parts += [f"regressed in {', '.join(self.regressed_in)}"] if self.regressed_in else []
        parts += [f"fixed in {', '.join(self.fixed_in)}"] if self.fixed_in else []
        if self.has_lost_proof:
            parts.append("proof lost in the last")
        elif self.standings[-1] == "unproven":
            why = f", which has not passed {self.unrepeated[0]}" if self.unrepeated else ""
            parts.append(f"unproven in the last{why}")
        return "; ".join(parts)


class Comparison(Struct):
    format: int
    title: str
    runs: list[str]
    rules: list[History]
    """Those that some run proved or broke."""
    notes: list[str]
    is_empty_handed: bool = False
    """The last run judged no case."""
    folders: list[str] = []
    changes: list[Change] = []
    """The worst comes first. Runs of different targets have none."""

    @property
    def changed(self) -> list[History]:
        return [each for each in self.rules if each.story]

    @property
    def regressions(self) -> list[str]:
        """Rules that were once enforced, and that the last run breaks or no longer proves."""
        return [*self._broken, *self._lost]

    @property
    def _broken(self) -> list[str]:
        return [h.rule for h in self.rules if h.regressed_in and h.standings[-1] == "violated"]

    @property
    def _lost(self) -> list[str]:
        return [each.rule for each in self.rules if each.has_lost_proof]

    @property
    def headline(self) -> str:
        fixed = [h.rule for h in self.rules if h.fixed_in and h.standings[-1] == "enforced"]
        lists = [("Regressed", self._broken), ("Proof lost", self._lost), ("Fixed", fixed)]
        said = [f"{word}: {self.in_words(rules)}." for word, rules in lists if rules]
        said += ["The last run judged nothing."] if self.is_empty_handed else []
        return " ".join(said) or "Nothing was fixed, and nothing regressed."

    def in_words(self, rules: Sequence[str]) -> str:
        """The first few with their titles, and how many more there are."""
        titles = {each.rule: each.title for each in self.rules}
        names = [prose.named(rule, titles[rule]) for rule in rules[:_MOST_NAMED]]
        rest = rules[_MOST_NAMED:]
        return "; ".join([*names, f"and {count(len(rest), 'more rule')}"] if rest else names)


def compared(runs: Sequence[Saved[Evidence]], *, one_target: bool = True) -> Comparison:
    reports, labels = [run.report for run in runs], _labels(runs, one_target=one_target)
    texts = {rule: text for report in reports for rule, text in report.rule_texts.items()}
    titles = {rule: title for report in reports for rule, title in report.rule_titles.items()}
    histories = [
        History(rule, text, [], None, [], [], title=titles.get(rule, ""))
        for rule, text in texts.items()
    ]
    cases = [cases_by_rule(report.results) for report in reports]
    changes = [
        change
        for history in histories
        for change in _follow(history, runs, labels, [each[history.rule] for each in cases])
    ]
    limits: dict[str, list[str]] = defaultdict(list)
    for label, report in zip(labels, reports, strict=True):
        why = "".join(f" {problem.cause}" for problem in report.problems[:1])
        unsure = f"It is inconclusive.{why}" if report.verdict == "inconclusive" else ""
        for note in filter(
            None, [prose.selection_note(report), prose.untested_note(report.results), unsure]
        ):
            limits[note].append(label)
    notes = [f"{', '.join(names)}: {note}" for note, names in limits.items()]
    if len({report.catalogue and report.catalogue.sha256 for report in reports}) > 1:
        notes.append("The runs used different catalogues, so a change may be the catalogue's.")
    started = [report.target for report in reports if report.target.version or not one_target]
    title = ", ".join(dict.fromkeys(map(shown_name, started or [reports[0].target])))
    shown = [each for each in histories if set(each.standings) != {"unproven"}]
    is_empty_handed, folders = not judged_any(reports[-1].results), [str(r.path) for r in runs]
    changes = together(changes) if one_target else []
    return Comparison(FORMAT, title, labels, shown, notes, is_empty_handed, folders, changes)


def comparison_files(comparison: Comparison, out: Path) -> dict[str, bytes]:
    """The page is to lie in `out`, from where it links to the report of each run."""
    reports = {folder: _link(Path(folder, "index.html"), out) for folder in comparison.folders}
    titles = {each.rule: each.title for each in comparison.rules}
    page = render("compare.html", comparison=comparison, reports=reports, titles=titles)
    return {
        "index.html": page.encode(),
        "comparison.svg": _picture(comparison).encode(),
        "comparison.json": pretty_json(comparison),
    }


def _link(file: Path, out: Path) -> str:
    file, out = file.resolve(), out.resolve()
    if file.drive != out.drive:
        return file.as_uri()
    return quote(os.fsencode(Path(os.path.relpath(file, out)).as_posix()))


def _labels(runs: Sequence[Saved[Evidence]], *, one_target: bool) -> list[str]:
    """The plainest that tell the runs apart."""
    targets = [run.report.target for run in runs]
    for labels in (
        [
            each.version if one_target else f"{shown_name(each)} {each.version}".strip()
            for each in targets
        ],
        [run.report.platform.key for run in runs],
        [("earlier " if run.path.parent.name == EARLIER else "") + run.path.name for run in runs],
        [run.path.absolute().parent.name for run in runs],
    ):
        if all(labels) and len(set(labels)) == len(runs):
            return labels
    return [f"run {number}" for number in range(1, len(runs) + 1)]


def _follow(
    history: History,
    runs: Sequence[Saved[Evidence]],
    labels: list[str],
    named_in: list[list[Result]],
) -> list[Change]:
    """Fills in a rule's history, and returns what changed along it.

    `named_in` has, for each run, the cases that check or break the rule. A run that proves less
    than an earlier one did neither fixes a rule nor keeps it.
    """
    rule, changes = history.rule, []
    known, proof, earlier = None, set[str](), runs[0]  # of the last run that decided the rule
    for number, (label, run, own) in enumerate(zip(labels, runs, named_in, strict=True), 1):
        cases = {case.id: case for case in own if rule in case.rules}
        held = {name for name, case in cases.items() if rule in case.held}
        broken = [case.id for case in own if rule in case.broken_rules]
        # A standing check may have found it in a case that is about other rules.
        repeats = run.report.results if history.unrepeated else ()
        ended = [case for case in repeats if judged_any([case]) and case.problem is None]
        cleared = held | ({case.id for case in ended} - cases.keys() - set(broken))
        history.unrepeated = [
            *dict.fromkeys(n for n in history.unrepeated + broken if n not in cleared)
        ]
        found, is_last = run.report.requirements.get(rule, "unproven"), number == len(runs)
        if found == "enforced" and (history.unrepeated or (proof & cases.keys()) - held):
            found = "unproven"
        if found == "violated":
            history.first_broken_in = history.first_broken_in or label
            history.regressed_in += [label] if known == "enforced" else []
            if is_last or (number > 1 and known != "violated"):
                changes.append(breaking(rule, run, label, before=known, is_last=is_last))
        elif found == "enforced" and known == "violated":
            history.fixed_in.append(label)
            changes.append(fixing(rule, run, label, earlier))
        elif found == "unproven" and known and is_last:
            owed = history.unrepeated or sorted(proof - held)
            changes.append(losing(rule, run, label, earlier, owed, was_proved=known == "enforced"))
        history.standings.append(found)
        history.has_lost_proof = found == "unproven" and known == "enforced"
        if found != "unproven":
            known, proof, earlier = found, held, run
    return changes


def _picture(comparison: Comparison) -> str:
    """The rules that some run broke, or all of them if none did."""
    rows = [each for each in comparison.rules if each.first_broken_in] or comparison.rules
    left, cell, row_height, top = 470, 96, 44, 44
    width, height = left + cell * len(comparison.runs) + 12, top + row_height * len(rows) + 8

    def text(x: float, y: float, words: str, style: str) -> str:
        return f'<text x="{x:g}" y="{y:g}" {style}>{escape(printable(words))}</text>'

    bold, middle = 'font-weight="700"', 'text-anchor="middle"'
    parts = [text(14, 28, shorten(comparison.title, 50), f'{bold} font-size="16"')]
    for column, label in enumerate(comparison.runs):
        parts.append(text(left + cell * (column + 0.5), 28, shorten(label, 12), f"{bold} {middle}"))
    for number, row in enumerate(rows):
        y = top + row_height * number
        sentence = "".join(takewhile(lambda letter: letter not in ".:", row.text))
        parts.append(
            text(14, y + 15, row.rule, bold) + text(84, y + 15, row.story, 'fill="#596069"')
        )
        parts.append(text(14, y + 32, shorten(row.title or sentence, 72), 'font-size="12"'))
        for column, found in enumerate(row.standings):
            x, (wash, ink) = left + cell * column, _INKS[found]
            box = f'x="{x + 3}" y="{y + 2}" width="{cell - 6}" height="{row_height - 8}" rx="5"'
            parts.append(f'<rect {box} fill="{wash}"/>')
            parts.append(
                text(x + cell / 2, y + 25, f"{SIGNS[found]} {found}", f'{middle} fill="{ink}"')
            )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Liberation Sans, sans-serif" '
        f'font-size="13" fill="#1c2024" role="img"><title>{escape(comparison.headline)}</title>\n'
        f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>\n'
        + "\n".join([*parts, "</svg>\n"])
    )
