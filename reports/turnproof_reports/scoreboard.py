"""Several targets side by side, rule by rule."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from turnproof_reports import prose
from turnproof_reports.evidence import SEVERITIES, Basis, Evidence, Result, Severity, Standing
from turnproof_reports.identity import Targets, shown_name, targets_of
from turnproof_reports.packed import PackedFiles
from turnproof_reports.page import render_page
from turnproof_reports.saved import Saved
from turnproof_reports.templating import render
from turnproof_reports.text import count, markdown
from turnproof_reports.verdict import cases_of

State = Standing | Literal["not-applicable"]
_LEGEND: dict[State, str] = {
    "enforced": "\u2713",
    "violated": "\u2717",
    "unproven": "?",
    "not-applicable": "n/a",
}
_WAYS_IN = {"acp": "ACP", "ag-ui": "AG-UI", "ai-sdk": "AI SDK", "server": "its own routes"}
_KEY = (
    "\u2713 enforced; critical, major or minor: broken, and how badly; "
    "? unproven, which is no pass; n/a: the target has no such thing"
)


@dataclass(frozen=True)
class Cell:
    state: State
    words: str
    case: str | None
    link: str | None
    note: str | None
    severity: Severity | None = None
    """That of the worst break. Evidence of version 0.1 has none."""
    is_by_design: bool = False

    @property
    def shown(self) -> str:
        return self.severity or self.state


@dataclass
class Column:
    """The runs of one version of one target."""

    name: str
    version: str
    runs: list[tuple[str, Saved[Evidence]]]
    """Each with the name of its page."""
    cells: dict[str, Cell]

    @property
    def label(self) -> str:
        """Without a package's scope."""
        return self.name.rpartition("/")[2] if self.name.startswith("@") else self.name

    @property
    def edition(self) -> str:
        """Its version, and a warning if a pass may rest on a few of the rule's cases."""
        reports = [run.report for _, run in self.runs]
        is_partial = any(r.selection.scenarios or r.selection.quick or r.shard for r in reports)
        return f"{self.version}, in part" if is_partial else self.version

    @property
    def way_in(self) -> str:
        speaks = self.runs[0][1].report.target.speaks or ""
        return _WAYS_IN.get(speaks, speaks)

    @property
    def summary(self) -> str:
        tally = Counter(cell.state for cell in self.cells.values())
        rules = ", ".join(f"{tally[state]} {state}" for state in _LEGEND if tally[state])
        return f"{self.name} {self.version}: {rules}. {self.extent}"

    @property
    def extent(self) -> str:
        reports = [run.report for _, run in self.runs]
        ran = [r for each in reports for r in each.results if r.outcome != "not-applicable"]
        unsure = sum(result.outcome == "inconclusive" for result in ran)
        limits = dict.fromkeys(filter(None, map(prose.selection_note, reports)))
        untested = prose.untested_note(ran)
        runs, cases = count(len(reports), "run"), count(len(ran), "case")
        return " ".join(
            [f"{runs}, with {unsure} of {cases} inconclusive.", *limits, *filter(None, [untested])]
        )


@dataclass(frozen=True)
class Scoreboard:
    columns: list[Column]
    texts: dict[str, str]
    bases: dict[str, Basis]
    profiles: dict[str, list[str]]
    mixes_catalogues: bool
    titles: dict[str, str]

    @property
    def sections(self) -> dict[str, list[str]]:
        """First the rules that some break and others do not, with the worst on top."""
        cells = {rule: [column.cells[rule] for column in self.columns] for rule in self.texts}
        broken = [rule for rule, row in cells.items() if any(c.state == "violated" for c in row)]
        broken.sort(key=lambda rule: min(_rank_of(cell) for cell in cells[rule]))
        differing = [rule for rule in broken if len({cell.shown for cell in cells[rule]}) > 1]
        sections = {
            "Where they differ": differing,
            "Broken by all": [rule for rule in broken if rule not in differing],
            "Broken by none": [rule for rule in self.texts if rule not in broken],
        }
        return {title: rules for title, rules in sections.items() if rules}

    @property
    def headline(self) -> str:
        broken = {
            r for c in self.columns for r, cell in c.cells.items() if cell.state == "violated"
        }
        rules = count(len(self.texts), "rule")
        return f"{count(len(self.columns), 'target')} and {rules}: {len(broken)} broken by some."


def scoreboard_of(runs: Sequence[Saved[Evidence]], targets: Targets | None = None) -> Scoreboard:
    reports = [run.report for run in runs]
    texts = {rule: each.rule_texts[rule] for each in reports for rule in each.requirements}
    grouped: dict[tuple[int, str | None, str], list[tuple[str, Saved[Evidence]]]] = defaultdict(
        list
    )
    numbers = itertools.count(1)
    for place, group in enumerate((targets or targets_of(runs)).groups):
        for run in group:
            target = run.report.target
            slug = re.sub("[^a-z0-9]+", "-", shown_name(target).lower()).strip("-")[:40]
            grouped[place, target.speaks, target.version].append(
                (f"runs/{next(numbers)}-{slug}.html", run)
            )
    columns = [
        Column(
            shown_name(own[0][1].report.target),
            version,
            own,
            {rule: _cell(rule, own) for rule in texts},
        )
        for (*_, version), own in grouped.items()
    ]
    headings = Counter((column.name, column.version, column.way_in) for column in columns)
    for column in columns:
        if headings[column.name, column.version, column.way_in] > 1:
            column.name = column.runs[0][1].path.as_posix()
    known = {r: it.profile for e in reports if e.catalogue for r, it in e.catalogue.rules.items()}
    profiles: dict[str, list[str]] = defaultdict(list)
    for rule in texts:
        profiles[known.get(rule, "rules")].append(rule)
    # Of targets with different protocols, the first that has the rule gives its basis.
    bases = {rule: each.basis_of(rule) for each in reversed(reports) for rule in each.requirements}
    for rule, basis in bases.items():
        links = {each.basis_of(rule).link for each in reports if rule in each.requirements}
        if basis.kind == "provider" and len(links) > 1:  # no one provider speaks for all targets
            bases[rule] = Basis("provider", None, basis.kept)
    titles = {rule: title for each in reports for rule, title in each.rule_titles.items()}
    digests = {each.catalogue and each.catalogue.sha256 for each in reports}
    return Scoreboard(columns, texts, bases, dict(profiles), len(digests) > 1, titles)


def _rank_of(cell: Cell) -> int:
    return (
        SEVERITIES.index(cell.severity or "major") if cell.state == "violated" else len(SEVERITIES)
    )


def _cell(rule: str, runs: Sequence[tuple[str, Saved[Evidence]]]) -> Cell:
    """Enforced only if every run that has the rule says so."""
    found = [(page, run.report, _state(rule, run.report)) for page, run in runs]
    found = [each for each in found if rule in each[1].requirements] or found
    order = ("violated", "unproven", "enforced", "not-applicable")
    page, report, state = min(found, key=lambda each: order.index(each[2]))
    times = sum(each[2] == state for each in found)
    words = f"{times} of {len(found)} runs" if state == "violated" and len(found) > 1 else ""
    cases = [case for case in report.results if rule in (*case.rules, *case.broken_rules)]
    case = max(cases, key=lambda each: _tells_most(rule, each), default=None)
    name = case.id if case else None
    results = [result for _, run in runs for result in run.report.results]
    failures = [each.failure for r in results for each in r.breaks if each.rule == rule]
    worst = min(failures, key=lambda each: each.rank, default=None)
    severity, delays = worst.severity if worst else None, [each.late_s for each in failures]
    is_late = bool(delays) and None not in delays and severity != "major"
    late = f"up to {max(filter(None, delays)):.2g} s late" if is_late else ""
    by_design = state == "violated" and report.target.is_by_design(rule)
    words = ", ".join(filter(None, ["by design" * by_design, late, words]))
    link = name and f"{page}#{quote(name)}"
    return Cell(state, words, name, link, report.target.notes.get(rule), severity, by_design)


def _state(rule: str, report: Evidence) -> State:
    if rule not in report.requirements:
        profile = report.catalogue and report.catalogue.rules.get(rule)
        is_foreign = profile and profile.profile not in report.target.profiles
        return "not-applicable" if is_foreign else "unproven"
    has_cases = any(rule in case.rules for case in report.results)
    none_applies = has_cases and not cases_of(rule, report.results)
    return "not-applicable" if none_applies else report.requirements[rule]


def _tells_most(rule: str, case: Result) -> tuple[int, float, bool, bool, bool]:
    delays = [each.failure.late_s or math.inf for each in case.breaks if each.rule == rule]
    return (
        -min((b.failure.rank for b in case.breaks if b.rule == rule), default=len(SEVERITIES)),
        max(delays, default=0),
        rule in case.rules,
        case.outcome == "inconclusive",
        rule in case.held,
    )


def scoreboard_files(board: Scoreboard) -> PackedFiles:
    """With each run's own page, so that the folder can be published by itself."""
    files = PackedFiles(
        (page, render_page(run.report, run.traces).encode())
        for column in board.columns
        for page, run in column.runs
    )
    files["scoreboard.md"] = ("\n".join(_markdown(board)) + "\n").encode()
    files["comparison.svg"] = render("scoreboard.svg", board=board, signs=_LEGEND).encode()
    files["index.html"] = render("scoreboard.html", board=board, prose=prose).encode()
    return files


def _markdown(board: Scoreboard) -> Iterator[str]:
    names = [
        markdown(", ".join(filter(None, [f"{c.label} {c.edition}", c.way_in])))
        for c in board.columns
    ]
    yield f"{_KEY}\n"
    yield _row(["Rule", "Basis", *names])
    yield _row(["---"] * (len(names) + 2))
    for rule in itertools.chain(*board.sections.values()):
        cells = [column.cells[rule] for column in board.columns]
        signs = [(c.severity or _LEGEND[c.state]) + (", by design" * c.is_by_design) for c in cells]
        yield _row(
            [
                markdown(prose.named(rule, board.titles.get(rule, ""))),
                board.bases[rule].kind,
                *signs,
            ]
        )
    for name, column in zip(names, board.columns, strict=True):
        yield f"\n### {name}\n\n{markdown(column.extent)}"
        broken = {rule: cell for rule, cell in column.cells.items() if cell.state == "violated"}
        if broken:
            yield "\n" + _row(["Rule", "Case", "Note"]) + "\n" + _row(["---"] * 3)
        for rule, cell in broken.items():
            note = " ".join(filter(None, [cell.note, cell.words and f"({cell.words})"]))
            yield _row(
                list(
                    map(
                        markdown,
                        [prose.named(rule, board.titles.get(rule, "")), cell.case or "", note],
                    )
                )
            )


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"
