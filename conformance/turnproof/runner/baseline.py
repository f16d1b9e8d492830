"""The failures that a user already knows of. An entry that no longer fits fails the run."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from turnproof.base.errors import BadInput, did_you_mean
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.catalogue.loading import Catalogue
from turnproof.runner.plan import Case, matches
from turnproof_reports import evidence
from turnproof_reports.evidence import Break, Problem, Result
from turnproof_reports.folder import digest_of
from turnproof_reports.grouping import by_fault
from turnproof_reports.text import count, printable, shorten
from turnproof_reports.verdict import standing

FORMAT = 1
_CORRECT_IT = "Correct the entry, or remove it."


class Excused(msgspec.Struct, forbid_unknown_fields=True):
    """An inconclusive case that is accepted. Its rules stay unproven."""

    case: str
    reason: str


class Known(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    case: str
    rule: str
    reason: str
    flaky: bool = False
    """It fails only at times, so a pass neither proves the rule nor makes the entry stale."""
    cause: str | None = None
    """That of a standing check's failure. The entry then covers it in every case."""

    def knows(self, broken: Break, result: Result) -> bool:
        """A rule that is known to be broken also shows in cases that are about something else."""
        is_elsewhere = broken.rule not in result.rules and self.cause is None
        is_the_same = self.cause is not None and self.cause == broken.failure.cause
        return self.rule == broken.rule and (_covers(self, result) or is_elsewhere or is_the_same)


class _BaselineFile(msgspec.Struct, forbid_unknown_fields=True):
    format: Annotated[int, msgspec.Meta(ge=1)] = FORMAT
    known: list[Known] = []
    excused: list[Excused] = []


def _covers(entry: Known | Excused, case: Case | Result) -> bool:
    return matches(entry.case, case.id, case.scenario)


class Baseline(msgspec.Struct):
    known: list[Known] = []
    name: str | None = None
    excused: list[Excused] = []
    judged_everywhere: frozenset[str] = frozenset()
    """The rules that have a standing check, and so can break in any case."""

    def identity(self) -> evidence.Baseline | None:
        """By its entries, so that its line endings and comments do not count."""
        digest = digest_of(msgspec.json.encode([*self.known, *self.excused]))
        return None if self.name is None else evidence.Baseline(name=self.name, sha256=digest)

    def excuse(self, result: Result) -> None:
        """A failure is a known one if entries name its case with each rule that it broke."""
        entries = [entry for entry in self.known if _covers(entry, result)]
        if breaks := result.breaks:
            known = [next((e for e in self.known if e.knows(b, result)), None) for b in breaks]
            reasons = zip(breaks, known, strict=True)
            result.put_breaks([replace(b, reason=e.reason if e else None) for b, e in reasons])
        if result.outcome == "known-failure" and result.problem:
            result.leave_inconclusive()
        if lucky := [entry.rule for entry in entries if entry.flaky and entry.rule in result.held]:
            result.held = tuple(rule for rule in result.held if rule not in lucky)
            result.note = f"{', '.join(lucky)} held this time, and is known to be flaky here."
        if result.outcome == "inconclusive":
            result.reason = next((e.reason for e in self.excused if _covers(e, result)), None)

    def problems(self, every_case: Sequence[Case], results: Sequence[Result]) -> Iterator[Problem]:
        """Entries are matched with all the target's cases, and not only with the selected ones."""
        runnable = [case for case in every_case if case.lacks is None]
        for excused in self.excused:
            if not any(_covers(excused, case) for case in runnable):
                yield Problem(
                    f"The baseline excuses '{excused.case}', which is no case of this target.",
                    did_you_mean(excused.case, [case.id for case in runnable]) + _CORRECT_IT,
                )
        for entry in self.known:
            named = [case for case in runnable if _covers(entry, case)]
            is_their_own = any(entry.rule in case.rules for case in named)
            if not (is_their_own or (named and entry.rule in self.judged_everywhere)):
                hint = "" if named else did_you_mean(entry.case, [case.id for case in runnable])
                yield Problem(
                    f"The baseline entry '{entry.case}' is unmatched: it names no case that checks "
                    f"{entry.rule} on this target.",
                    hint + _CORRECT_IT,
                )
            covered = [
                result for result in results if _covers(entry, result) and not result.advisory
            ]
            mended = [r.id for r in covered if standing(entry.rule, [r]) == "enforced"]
            if (entry.cause or not is_their_own) and not entry.flaky:
                is_there = any(entry.knows(each, r) for r in results for each in r.breaks)
                mended = [] if is_there else [r.id for r in covered if r.outcome == "passed"]
            if mended:
                yield Problem(
                    f"The baseline entry '{entry.case}' is stale: {entry.rule} is not broken in "
                    f"{count(len(mended), 'case')} that it names, such as {mended[0]}.",
                    "Remove the entry, or narrow it to the cases that still fail. If it fails only "
                    "at times, add `flaky = true`.",
                )


def load_baseline(path: Path, catalogue: Catalogue) -> Baseline:
    file = as_shape(read_toml(path), _BaselineFile, path, FORMAT)
    for number, entry in enumerate(file.known, 1):
        entry.rule = catalogue.rule_named(entry.rule, f"{path}, entry {number}")
    tables: dict[str, Sequence[Known | Excused]] = {"": file.known, "excused ": file.excused}
    for kind, entries in tables.items():
        for number, each in enumerate(entries, 1):
            if not each.reason.strip():
                cause = f"{path}, {kind}entry {number}: the reason is blank."
                raise BadInput(cause, "Say why this failure is accepted.")
    everywhere = frozenset(rule for check in catalogue.checks for rule in check.rules)
    return Baseline(file.known, path.name, file.excused, everywhere)


def baseline_for(results: Sequence[Result], *, excuse: bool = False) -> bytes:
    """The results may be of several runs. What is already known keeps its reason."""
    held = {(result.id, rule) for result in results for rule in result.held}
    passed = {result.id for result in results if result.outcome == "passed"}
    entries: dict[tuple[str, str], Known | Excused] = {}
    groups = by_fault(results)  # only an entry with a cause covers other cases than its own
    for result, each in (f for g in groups for f in (g[:1] if g[0][1].failure.cause else g)):
        seen, cause = (
            f"Expected {each.failure.expected}, got {each.failure.got}.",
            each.failure.cause,
        )
        key = result.id, each.rule
        if each.reason or key not in entries:
            is_flaky = key in held or (result.id in passed and each.rule not in result.rules)
            entries[key] = Known(*key, each.reason or _unread(seen), is_flaky, cause)
    for result in results:
        if result.problem and result.trace and (excuse or result.is_excused):
            reason = result.reason or _unread(result.problem.cause)
            entries.setdefault((result.id, ""), Excused(result.id, reason))
    head = f"# Failures that are known. Give each its real reason.\nformat = {FORMAT}\n"
    return "\n".join([head, *map(_table, entries.values())]).encode()


def _unread(seen: str) -> str:
    return f"Not looked into yet. {shorten(seen, 200)}"


def _table(entry: Known | Excused) -> str:
    fields = msgspec.to_builtins(entry).items()
    values = {name: printable(v) if isinstance(v, str) else v for name, v in fields}
    lines = [f"{name} = {json.dumps(v, ensure_ascii=False)}" for name, v in values.items()]
    return "\n".join([f"[[{type(entry).__name__.lower()}]]", *lines, ""])
