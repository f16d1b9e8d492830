"""Reads back a folder that turnproof wrote. One that is cut off or edited is refused."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from turnproof_reports import earlier, folder
from turnproof_reports.case_files import StoredTrace, unpack
from turnproof_reports.evidence import FORMAT, Check, Evidence, Plan, Report, Result, Trace
from turnproof_reports.mutants import MutationReport, mutation_verdict
from turnproof_reports.verdict import standings, verdict

MAX_FOLDER_BYTES = 4 << 30
_AGAIN = "Copy the whole folder again, byte for byte, or repeat the run."

_Report = TypeVar("_Report", bound=Report, covariant=True)
_Shape = TypeVar("_Shape")


class Unusable(Exception):
    def __init__(self, cause: str, next_step: str = _AGAIN) -> None:
        super().__init__(cause)
        self.cause = cause
        self.next_step = next_step


@dataclass(frozen=True)
class Saved(Generic[_Report]):
    path: Path
    report: _Report
    sha256: str
    """Of the manifest, and so of every file."""
    traces: Mapping[str, Trace]


class _SavedTraces(Mapping[str, Trace]):
    """Each is read when it is asked for, since together they would fill the memory."""

    def __init__(self, path: Path, results: list[Result], digests: dict[str, str]) -> None:
        self._path = path
        self._files = {
            r.id: (r.trace, digests[r.trace]) for r in results if r.trace and r.trace in digests
        }

    def __getitem__(self, case: str) -> Trace:
        try:
            return unpack(self.as_stored(case))
        except (msgspec.DecodeError, ValueError, zlib.error, RecursionError) as error:
            file = self._path / self._files[case][0]
            raise Unusable(f"{file} is not as turnproof writes it: {error}.") from None

    def as_stored(self, case: str) -> StoredTrace:
        """It has every check, and is quicker to read."""
        return _read(self._path, *self._files[case], StoredTrace)

    def __contains__(self, case: object) -> bool:
        return case in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


class _Versioned(msgspec.Struct):
    format: int


def load_evidence(path: Path) -> Saved[Evidence]:
    digests = _whole(path, "evidence.json")
    evidence = _read(path, "evidence.json", digests["evidence.json"], Evidence)
    traces = _SavedTraces(path, evidence.results, digests)
    if flaw := next(_flaws_in(evidence, traces), None):
        raise Unusable(f"{path} was edited: {flaw}.")
    return Saved(path, evidence, _digest(path), traces)


def load_runs(paths: Iterable[Path]) -> list[Saved[Evidence]]:
    """Runs say much the same of a case. That is held once, so the runs are only for reading."""
    runs, first_seen = [], dict[str, Result]()
    for path in paths:
        runs.append(run := load_evidence(path))
        for result in run.report.results:
            known = first_seen.setdefault(result.id, result)
            for field in Result.__struct_fields__:
                if (value := getattr(known, field)) == getattr(result, field):
                    setattr(result, field, value)
    return runs


def load_mutants(path: Path) -> Saved[MutationReport]:
    digests = _whole(path, "mutants.json")
    report = _read(path, "mutants.json", digests["mutants.json"], MutationReport)
    for mutant in report.mutants:
        if (mutant.outcome == "killed") != bool(
            mutant.kill and mutant.kill.rule in mutant.expected
        ):
            raise Unusable(f"{path} was edited: the outcome of {mutant.name} is not its cases'.")
    is_whole = report.problems or report.planned == [mutant.name for mutant in report.mutants]
    if not is_whole or report.verdict != mutation_verdict(report.mutants, report.problems):
        raise Unusable(f"{path} was edited: its verdict does not follow from its mutants.")
    return Saved(path, report, _digest(path), {})


def decoded(content: bytes, shape: type[_Shape], path: Path) -> _Shape:
    try:
        if (found := msgspec.json.decode(content, type=_Versioned).format) > FORMAT:
            raise Unusable(f"{path} has format {found}, which is too new.", "Upgrade turnproof.")
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Unusable(f"{path} is not as turnproof writes it: {error}.") from None


def _read(path: Path, name: str, digest: str, shape: type[_Shape]) -> _Shape:
    """Another command may have written to the folder since it was checked."""
    try:
        content = (path / name).read_bytes()
    except OSError as error:
        raise Unusable(f"Cannot read {error.filename}: {error.strerror}.") from None
    if folder.digest_of(content) != digest:
        raise Unusable(f"{path} was edited: {name} does not match its manifest.")
    return decoded(content, shape, path / name)


def _whole(path: Path, main: str) -> dict[str, str]:
    """Checks every file against the manifest, and returns their digests."""
    if not (path / folder.MANIFEST).is_file():
        if (path / main).exists():
            raise Unusable(f"{path} is cut off: it has no {folder.MANIFEST}.")
        raise Unusable(f"There is no {main} in {path}.", "Give a folder that --out wrote.")
    try:
        listed = folder.listed_in(path)
        present = [file for name in listed if (file := path / name).is_file()]
        if sum(file.stat().st_size for file in present) > MAX_FOLDER_BYTES:
            raise Unusable(f"{path} is past the limit of 4 GiB.", "Run fewer profiles at a time.")
        files = set(folder.unchanged_files(path))
    except folder.ForeignFile:
        raise Unusable(f"{path} is cut off or was edited: its manifest cannot be read.") from None
    except OSError as error:
        raise Unusable(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not listed:
        kept = "".join(f" The run before it is in {it}." for it in earlier.kept_runs(path)[:1])
        raise Unusable(
            f"{path} has no results: its run was killed, broke off, or is still at work.",
            f"Wait for it, or run it again.{kept}",
        )
    for name in [*listed, main]:
        if name not in files and (path / name).exists():
            raise Unusable(f"{path} was edited: {name} does not match its manifest.")
        if name not in files:
            raise Unusable(f"{path} is cut off: it has no {name}.")
    return listed


def _digest(path: Path) -> str:
    return folder.digest_of((path / folder.MANIFEST).read_bytes())


def _flaws_in(evidence: Evidence, traces: _SavedTraces) -> Iterator[str]:
    """Everything is worked out again, from the steps up, in case the manifest was mended too."""
    results, shard = evidence.results, evidence.shard
    for result in results:
        if not _follows_from(result, traces.as_stored(result.id) if result.id in traces else None):
            yield f"the outcome of {result.id} does not follow from its steps"
    if shard and len(shard.places) != len(results):
        yield "its results are not its shard's cases"
    if evidence.plan and not shard and evidence.plan != Plan.of([r.id for r in results]):
        yield "its results are not the planned cases"
    if evidence.requirements != standings(evidence.requirements, results):
        yield "a rule's standing does not follow from the cases"
    named = {rule for result in results for rule in (*result.rules, *result.broken_rules)}
    if not named | evidence.requirements.keys() <= evidence.rule_texts.keys():
        yield "a rule has no text"
    if evidence.catalogue and not named <= evidence.catalogue.rules.keys():
        yield "a rule is not in its catalogue"
    problems = evidence.problems, evidence.baseline_problems
    if evidence.verdict != verdict(results, *problems, interrupted=evidence.interrupted):
        yield "its verdict does not follow from the cases"


def _follows_from(result: Result, trace: Trace | None) -> bool:
    checks = _checks_in(trace) if trace else []
    held, broken = ({c.rule for c in checks if c.held == state} for state in (True, False))
    if result.broken_rules or result.outcome in ("failed", "known-failure"):
        # A break in any try counts.
        for other in trace.other_tries if trace else ():
            broken |= {check.rule for check in _checks_in(other) if not check.held}
        if not set(result.broken_rules) <= broken or not set(result.held) <= held - broken:
            return False
        if result.outcome == "inconclusive":  # its breaks were let off
            return result.problem is not None
        is_excused = result.outcome == "known-failure" and all(b.reason for b in result.also)
        return result.failure is not None and (result.outcome == "failed" or is_excused)
    if result.outcome == "passed" and not (trace and trace.id == result.id and held):
        return False
    if result.outcome == "inconclusive" and broken and result.problem:
        # Version 0.1 saved a break that did not repeat in this way.
        return any(rule in result.problem.cause for rule in broken) and not result.held
    is_in_full = result.outcome == "passed" and not result.skipped
    return set(result.rules if is_in_full else result.held) <= held and not broken


def _checks_in(trace: Trace) -> list[Check]:
    return [*(check for step in trace.steps for check in step.checks), *trace.checks]
