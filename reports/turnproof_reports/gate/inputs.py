"""Sorts the given folders into runs, mutation reports and reviews, all of one build."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from turnproof_reports import folder, prose
from turnproof_reports.evidence import Artifact, Evidence, Report
from turnproof_reports.gate.records import SUFFIX, Review, load_review
from turnproof_reports.mutants import MutationReport
from turnproof_reports.saved import Saved, Unusable, load_evidence, load_mutants

MAX_DEPTH = 4
_VIEWS = ("release.json", "comparison.json")


class Flaw(NamedTuple):
    """Why a file or a folder does not count as it stands."""

    kind: str
    cause: str
    path: Path
    saved: Saved[Report] | None = None


@dataclass
class Inputs:
    named: Mapping[str, Path]
    """The files that are to be released, by their digest."""
    runs: list[Saved[Evidence]] = field(default_factory=list)
    mutations: list[Saved[MutationReport]] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    artifacts: dict[str, Artifact] = field(default_factory=dict)
    """Those of the build, by their digest."""
    flaws: list[Flaw] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    """Those that were given, without any that only repeats the ones before it."""
    found: list[Path] = field(default_factory=list)
    """Every report and review in them."""

    @property
    def reports(self) -> list[Saved[Report]]:
        """All that could be read. Those that count come first."""
        return [*self.runs, *self.mutations, *(flaw.saved for flaw in self.flaws if flaw.saved)]


def gather(paths: Sequence[Path], signers: Sequence[str], named: Mapping[str, Path]) -> Inputs:
    """If no artifact is `named`, the evidence must agree on one."""
    inputs, seen = Inputs(named), set[Path]()
    for given in paths:
        found = list(_within(given, MAX_DEPTH))
        real = {path.resolve() for path in found}
        if not (real and real <= seen):
            # One that takes in an earlier folder stands for both.
            inputs.folders = [f for f in inputs.folders if not _finds_all(f, real)] + [given]
        seen |= real
        inputs.found += found
    for path in inputs.found:
        try:
            if path.name.endswith(SUFFIX):
                inputs.reviews.append(load_review(path, signers))
            elif _holds(path, "mutants.json"):
                inputs.mutations.append(load_mutants(path))
            else:
                inputs.runs.append(load_evidence(path))
        except Unusable as error:
            inputs.flaws.append(Flaw("unusable", error.cause, path))
    inputs.runs = [run for run in inputs.runs if not _is_merged(run.report, inputs.runs)]
    _keep_one_build(inputs)
    return inputs


def _finds_all(given: Path, found: set[Path]) -> bool:
    own = {path.resolve() for path in _within(given, MAX_DEPTH)}
    return bool(own) and own <= found


def _within(path: Path, depth: int) -> Iterator[Path]:
    if not path.is_dir():
        yield from [path] if path.name.endswith(SUFFIX) else []
        return
    marks = (folder.MANIFEST, "evidence.json", "mutants.json")
    if any((path / name).exists() for name in marks) and not any(_holds(path, v) for v in _VIEWS):
        yield path
    for inner in sorted(path.iterdir()) if depth else ():
        if not inner.name.startswith(".") and inner.name not in ("cases", "allure-results"):
            yield from _within(inner, depth - 1)


def _holds(path: Path, name: str) -> bool:
    try:
        return (path / name).exists() or name in folder.listed_in(path)
    except (folder.ForeignFile, OSError):
        return False


def _is_merged(part: Evidence, runs: Sequence[Saved[Evidence]]) -> bool:
    """A shard adds nothing to a merger that has every one of its results."""
    return part.shard is not None and any(
        part.command in whole.merged_from
        and (part.platform, part.artifact) == (whole.platform, whole.artifact)
        and [whole.results[n : n + 1] for n in part.shard.places] == [[r] for r in part.results]
        for whole in (run.report for run in runs)
    )


def _keep_one_build(inputs: Inputs) -> None:
    saved: list[Saved[Report]] = [*inputs.runs, *inputs.mutations]
    bound = [each.report.artifact.sha256 for each in saved if each.report.artifact]
    wanted = list(inputs.named) or bound[:1]
    # A new run has today's catalogue, so it is the older reports that must be made again.
    newest = max(
        (each for each in saved if each.report.catalogue),
        key=lambda each: (_is_about(each.report, wanted), each.report.started_at),
        default=None,
    )
    kept: list[Saved[Report]] = []
    for each in saved:
        if flaw := _flaw_in(each, kept, wanted, newest):
            inputs.flaws.append(Flaw(*flaw, each.path, each))
        # What is only unbound still shows how things stand, under a gate that stays closed.
        if not flaw or (flaw[0] == "unbound" and each.report.catalogue):
            kept.append(each)
    inputs.runs = [each for each in inputs.runs if any(each is one for one in kept)]
    inputs.mutations = [each for each in inputs.mutations if any(each is one for one in kept)]
    tested = [run.report.artifact for run in inputs.runs]
    inputs.artifacts = {artifact.sha256: artifact for artifact in tested if artifact}


def _is_about(report: Report, wanted: Sequence[str]) -> bool:
    return report.artifact is not None and report.artifact.sha256 in wanted


def _flaw_in(
    saved: Saved[Report],
    kept: Sequence[Saved[Report]],
    wanted: Sequence[str],
    newest: Saved[Report] | None,
) -> tuple[str, str] | None:
    report, path = saved.report, saved.path
    if twin := next((other for other in kept if other.sha256 == saved.sha256), None):
        where = prose.platform_name(report)
        return "duplicate", f"{path} is the same run as {twin.path}, and counts once, for {where}."
    if report.artifact and not _is_about(report, wanted):
        found, ours = report.artifact.sha256[:12], " or ".join(digest[:12] for digest in wanted)
        return "other-artifact", f"{path} is about another artifact: {found}, and not {ours}."
    if newest and report.catalogue and _catalogue(report) != _catalogue(newest.report):
        return "other-catalogue", f"{path} and the newer {newest.path} used different catalogues."
    if report.artifact is None or report.catalogue is None:
        return "unbound", f"{path} does not say which artifact it is about."
    return None


def _catalogue(report: Report) -> object:
    return report.harness, report.catalogue and report.catalogue.sha256
