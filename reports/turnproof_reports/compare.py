"""Several runs side by side: what was fixed, what regressed, and where each rule first broke."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from itertools import takewhile

from msgspec import Struct

from turnproof_reports import prose
from turnproof_reports.earlier import EARLIER
from turnproof_reports.evidence import FORMAT, Evidence, Standing
from turnproof_reports.identity import shown_name
from turnproof_reports.publish import pretty_json
from turnproof_reports.saved import Saved
from turnproof_reports.templating import render
from turnproof_reports.text import printable, shorten
from turnproof_reports.verdict import judged_any

NAMES = ("index.html", "comparison.svg", "comparison.json")
SIGNS = {"enforced": "\u2713", "violated": "\u2717", "unproven": "?"}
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
        said = [f"{word}: {prose.rule_ranges(rules)}." for word, rules in lists if rules]
        said += ["The last run judged nothing."] if self.is_empty_handed else []
        return " ".join(said) or "Nothing was fixed, and nothing regressed."


def compared(runs: Sequence[Saved[Evidence]], *, one_target: bool = True) -> Comparison:
    reports, labels = [run.report for run in runs], _labels(runs, one_target=one_target)
    texts = {rule: text for report in reports for rule, text in report.rule_texts.items()}
    histories = [_history(rule, text, reports, labels) for rule, text in texts.items()]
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
    return Comparison(FORMAT, title, labels, shown, notes, not judged_any(reports[-1].results))


def comparison_files(comparison: Comparison) -> dict[str, bytes]:
    return {
        "index.html": render("compare.html", comparison=comparison).encode(),
        "comparison.svg": _picture(comparison).encode(),
        "comparison.json": pretty_json(comparison),
    }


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


def _history(rule: str, text: str, reports: list[Evidence], labels: list[str]) -> History:
    """A run that proves less than an earlier one did neither fixes a rule nor keeps it."""
    history, known, proof = History(rule, text, [], None, [], []), None, set[str]()
    for label, report in zip(labels, reports, strict=True):
        cases = {case.id: case for case in report.results if rule in case.rules}
        held = {name for name, case in cases.items() if rule in case.held}
        broken = [name for name, case in cases.items() if rule in case.broken_rules]
        history.unrepeated = [
            *dict.fromkeys(n for n in history.unrepeated + broken if n not in held)
        ]
        found = report.requirements.get(rule, "unproven")
        if found == "enforced" and (history.unrepeated or (proof & cases.keys()) - held):
            found = "unproven"
        if found == "violated":
            history.first_broken_in = history.first_broken_in or label
            if known == "enforced":
                history.regressed_in.append(label)
        elif found == "enforced" and known == "violated":
            history.fixed_in.append(label)
        history.standings.append(found)
        history.has_lost_proof = found == "unproven" and known == "enforced"
        known, proof = (known, proof) if found == "unproven" else (found, held)
    return history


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
        parts.append(text(14, y + 32, shorten(sentence, 72), 'font-size="12"'))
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
