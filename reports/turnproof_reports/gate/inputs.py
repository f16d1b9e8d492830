"""Sorts the given folders into runs, mutation reports and reviews, all of one build."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import Struct

from turnproof_reports import folder, prose
from turnproof_reports.evidence import Artifact, Evidence, Report
from turnproof_reports.gate.records import SUFFIX, Review, load_review
from turnproof_reports.identity import naming
from turnproof_reports.merge import artifact_flags
from turnproof_reports.mutants import MutationReport
from turnproof_reports.saved import Saved, Unusable, load_evidence, load_mutants
from turnproof_reports.text import shell_command

MAX_DEPTH = 4
_VIEWS = ("release.json", "comparison.json")


class Reason(Struct, frozen=True):
    """Why the gate is closed."""

    kind: str
    cause: str
    command: str
    """What would settle it."""


@dataclass
class Inputs:
    runs: list[Saved[Evidence]] = field(default_factory=list)
    mutations: list[Saved[MutationReport]] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    artifacts: dict[str, Artifact] = field(default_factory=dict)
    """Those of the build, by their digest."""
    reasons: list[Reason] = field(default_factory=list)
    artifact_flags: list[str] | None = None
    """What binds a run to the build, if that is known."""
    place: Path = Path("evidence")
    """Where new evidence goes, so that the same gate finds it."""
    has_a_source: bool = False
    """The config says what mutants are made of."""
    usual_run: str | None = None
    """The command that tests the config's target, with `{flags}` where more can go."""

    def command(self, report: Report | None, *flags: str, verb: str = "run") -> str:
        """The one that makes such a report for this build, or its help if only the user can."""
        template = naming(report.target, report.target.again) if report else self.usual_run
        if any(flag.startswith("--target=") for flag in flags):
            template = "turnproof run {flags}"
        if template is None:
            return f"turnproof {verb} --help"
        is_ours = report and report.target.name.startswith("reference") and " -- " not in template
        can_mutate = is_ours or self.has_a_source or isinstance(report, MutationReport)
        if self.artifact_flags is None or (verb == "mutants" and not can_mutate):
            return f"turnproof {verb} --help"
        words = shell_command([*self.artifact_flags, *flags, *self.out_flags(verb)])
        return template.replace("turnproof run", f"turnproof {verb}", 1).replace("{flags}", words)

    def out_flags(self, name: str) -> list[str]:
        return ["--out", str(self.place / name), "--keep"]


def gather(
    paths: Sequence[Path], signers: Sequence[str], named: Mapping[str, Path], usual_run: str | None
) -> Inputs:
    """`named` has the release's artifacts by their digests. With none, the evidence must agree."""
    holders = (path for path in paths if not (path / folder.MANIFEST).exists())
    place = next(holders, paths[0].parent / "evidence")
    inputs, unusable = Inputs(place=place, usual_run=usual_run), []
    for path in (found for given in paths for found in _within(given, MAX_DEPTH)):
        try:
            if path.name.endswith(SUFFIX):
                inputs.reviews.append(load_review(path, signers))
            elif _holds(path, "mutants.json"):
                inputs.mutations.append(load_mutants(path))
            else:
                inputs.runs.append(load_evidence(path))
        except Unusable as error:
            unusable.append((path, f"{error.cause} {error.next_step}"))
    _keep_one_build(inputs, named)
    again = inputs.command(inputs.runs[0].report if inputs.runs else None)
    inputs.reasons[:0] = [
        Reason("unusable", cause, "turnproof review --help" if path.is_file() else again)
        for path, cause in unusable
    ]
    return inputs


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


def _keep_one_build(inputs: Inputs, named: Mapping[str, Path]) -> None:
    saved: list[Saved[Report]] = [*inputs.runs, *inputs.mutations]
    bound = [each.report.artifact for each in saved if each.report.artifact]
    wanted = list(named) or [artifact.sha256 for artifact in bound[:1]]
    if named:
        inputs.artifact_flags = ["--artifact", str(next(iter(named.values())))]
    elif bound:
        flags = artifact_flags(next(each.report for each in saved if each.report.artifact))
        inputs.artifact_flags = flags if all(map(os.path.exists, flags[1:])) else None
    kept: list[Saved[Report]] = []
    for each in saved:
        if flaw := _flaw_in(each, kept, wanted):
            verb = "run" if isinstance(each.report, Evidence) else "mutants"
            inputs.reasons.append(Reason(*flaw, inputs.command(each.report, verb=verb)))
        # What is only unbound still shows how things stand, under a gate that stays closed.
        if not flaw or (flaw[0] == "unbound" and each.report.catalogue):
            kept.append(each)
    inputs.runs = [each for each in inputs.runs if any(each is one for one in kept)]
    inputs.mutations = [each for each in inputs.mutations if any(each is one for one in kept)]
    tested = [run.report.artifact for run in inputs.runs]
    inputs.artifacts = {artifact.sha256: artifact for artifact in tested if artifact}
    for digest, path in named.items():
        if digest not in inputs.artifacts:
            runs = (each.report for each in saved if isinstance(each.report, Evidence))
            about_it = replace(inputs, artifact_flags=["--artifact", str(path)])
            command = about_it.command(next(runs, None))
            inputs.reasons.append(Reason("untested", f"No run is about {path}.", command))


def _flaw_in(
    saved: Saved[Report], kept: Sequence[Saved[Report]], wanted: Sequence[str]
) -> tuple[str, str] | None:
    report, path = saved.report, saved.path
    if twin := next((other for other in kept if other.sha256 == saved.sha256), None):
        where = prose.platform_name(report)
        return "duplicate", f"{path} is the same run as {twin.path}, and counts once, for {where}."
    if report.artifact and report.artifact.sha256 not in wanted:
        found, ours = report.artifact.sha256[:12], " or ".join(digest[:12] for digest in wanted)
        return "other-artifact", f"{path} is about another artifact: {found}, and not {ours}."
    if kept and report.catalogue and _catalogue(report) != _catalogue(kept[0].report):
        return "other-catalogue", f"{path} and {kept[0].path} used different catalogues."
    if report.artifact is None or report.catalogue is None:
        return "unbound", f"{path} does not say which artifact it is about."
    return None


def _catalogue(report: Report) -> object:
    return report.harness, report.catalogue and report.catalogue.sha256
