"""The entries of bugs.toml, and whether the evidence of their releases shows each bug."""

import datetime
import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from turnproof.base.toml_file import as_shape, read_toml
from turnproof_reports.evidence import Evidence
from turnproof_reports.verdict import judged_any

HERE = Path(__file__).parent
_MOST_COMPARED = 6
_LINES_AFTER_A_SCENARIO = 20  # since several workers report in turns


class Release(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    version: str
    date: datetime.date | None = None
    """A Python release gets the dependencies of that day."""


class Bug(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    tuned: bool
    """Its report was known when the cases that catch it were written."""
    first_sight: Literal["missed", "undecided"] | None = None
    """For one that was tuned on only after a run: that run's finding, which stays in the figure."""
    report: str
    bug: str
    rules: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    """Those whose words it breaks. One of them is enough to catch it."""
    preset: str | None = None
    """For an ACP agent: the name of a shipped preset."""
    app: str | None = None
    """For an AG-UI framework: the name of a file in `apps`."""
    packages: tuple[str, ...] = ()
    """What the app needs. The versions are those of the first."""
    having: Release = msgspec.field(name="with")
    without: Release | None = None
    words: str | None = None
    """A regular expression that finds this bug's line among those of `breaks`. It is needed if
    there is no release without the bug, or if that one breaks the rule for another cause."""
    scenario: str | None = None
    """Once a run has caught it: the scenario or case that shows it, at which a run can end."""
    missed: str | None = None
    """Why turnproof does not catch it."""
    unavailable: str | None = None
    """Why it could not be installed or started offline."""

    def __post_init__(self):
        if (self.preset is None) == (self.app is None):
            raise ValueError("a bug needs either a preset or an app")
        if self.first_sight and not self.tuned:
            raise ValueError("only a bug that was tuned on needs its first_sight")
        if self.app and not (self.packages and all(each.date for each in self.releases)):
            raise ValueError("an app needs packages, and a date for each release")

    @property
    def releases(self):
        return [self.having, *filter(None, [self.without])]

    def name_of(self, release):
        return f"{self.preset or self.app}-{release.version}"

    def is_shown_by(self, lines):
        """Whether the entry's scenario has broken its rule in a run's progress, and is over."""
        own = [n for n, line in enumerate(lines) if self.scenario and f" {self.scenario}" in line]
        failed = [lines[n] for n in own if "failed" in lines[n]]
        is_broken = any(rule in line for rule in self.rules for line in failed)
        return is_broken and len(lines) - own[-1] > _LINES_AFTER_A_SCENARIO


class Finding(NamedTuple):
    state: Literal["caught", "missed", "undecided", "not run", "unavailable"]
    detail: str
    """The rule that caught it, or else what was seen."""


def load_bugs():
    path = HERE / "bugs.toml"
    return {name: as_shape(each, Bug, f"{path}, {name}") for name, each in read_toml(path).items()}


def breaks(evidence: Evidence, rule):
    """One line for each break of the rule, with its case and what went wrong."""
    return [
        f"{result.id}: {it.check or it.expected}; got {it.got}"
        for result in evidence.results
        for it in (each.failure for each in result.breaks if each.rule == rule)
    ]


def cases_that_show(bug: Bug, having: Evidence):
    """The release without the bug meets these. Generated cases are long, and so come last."""
    lines = [line for rule in bug.rules for line in breaks(having, rule)]
    found = (line.partition(": ")[0] for line in lines if re.search(bug.words or "", line))
    return sorted(dict.fromkeys(found), key=lambda case: "/generated[" in case)[:_MOST_COMPARED]


def judge(bug: Bug, having: Evidence, without: Evidence | None = None):
    """A broken rule counts only if something shows that this bug is what broke it."""
    for run in filter(None, [having, without]):
        has_shown_it = run is having and cases_that_show(bug, having)
        if (run.interrupted and not has_shown_it) or not judged_any(run.results):
            return Finding("undecided", f"`{run.command}` was interrupted, or judged no case.")
    if unknown := [rule for rule in bug.rules if rule not in having.requirements]:
        return Finding("undecided", f"`{having.command}` did not test {', '.join(unknown)}.")
    findings = [_judge_by(rule, bug, having, without) for rule in bug.rules]
    return min(findings, key=lambda each: ("caught", "undecided", "missed").index(each.state))


def _judge_by(rule, bug, having, without):
    def of_this_bug(evidence):
        return [line for line in breaks(evidence, rule) if re.search(bug.words or "", line)]

    def undecided(why):
        lines = [f"with: {line}" for line in breaks(having, rule)]
        lines += [f"without: {line}" for line in (breaks(without, rule) if without else ())]
        return Finding("undecided", "\n  ".join([f"{rule} is violated, but {why}.", *lines]))

    if not of_this_bug(having):
        standing = having.requirements[rule]
        others = ", only for other causes" if standing == "violated" else ""
        return Finding("missed", f"{rule} is {standing}{others}.")
    if without is None:
        if bug.without:
            return undecided("the release without the bug has not been run")
        if bug.words is None:
            return undecided("with no release to compare, the entry needs `words`")
    elif of_this_bug(without):
        return undecided("also without the bug, and no `words` tell the two apart")
    elif not {line.partition(": ")[0] for line in of_this_bug(having)} & _judged(without):
        return undecided("none of the cases that show it was judged without the bug")
    return Finding("caught", rule)


def _judged(evidence):
    return {result.id for result in evidence.results if result.outcome in ("passed", "failed")}
