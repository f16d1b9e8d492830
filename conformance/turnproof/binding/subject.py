"""What a run or a mutation campaign says it is about."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from turnproof.binding.commit import commit_of
from turnproof.connection import Launch
from turnproof.errors import Inconclusive
from turnproof.journey.catalogue import Catalogue
from turnproof.protocol import Identity
from turnproof.runner.baseline import Baseline
from turnproof.targets import Target
from turnproof_reports import evidence
from turnproof_reports.evidence import Artifact, Report

_Report = TypeVar("_Report", bound=Report)


@dataclass
class Binding:
    target: Target
    again: str
    """The command for this target, with `{flags}` where more can go."""
    baseline: Baseline
    artifact_file: Path | None = None
    pinned: int | None = None
    artifact: Artifact | None = None

    def check_artifact(self, launch: Launch) -> None:
        """Before the cases, and again after them."""
        if self.artifact_file is None:
            return
        from turnproof.binding.artifact import bind

        found = bind(self.artifact_file, self.target, launch)
        if self.artifact and (self.artifact.sha256, self.artifact.binding) != (
            found.sha256,
            found.binding,
        ):
            raise Inconclusive("The artifact changed during the run.", "Run it again.")
        self.artifact = self.artifact or found

    def distrust(self) -> None:
        """For cases that ran where the artifact could not be compared."""
        if self.artifact is not None:
            self.artifact.binding = "claimed"

    def tested(self, identity: Identity) -> evidence.Target:
        return evidence.Target(
            name=identity.name,
            version=identity.version,
            stores={store.name: store.capabilities for store in identity.stores},
            profiles=identity.profiles,
            on_request=tuple(store.name for store in identity.stores if store.postgres),
            again=self.again,
        )

    def stamp(self, report: _Report, catalogue: Catalogue) -> _Report:
        rules = catalogue.requirements.values()
        report.artifact, report.commit = self.artifact, commit_of(self.target.folder)
        report.baseline = self.baseline.identity()
        report.catalogue = evidence.Catalogue(
            version=catalogue.version,
            sha256=catalogue.digest(),
            pinned=self.pinned,
            rules={r.id: evidence.Rule(profile=r.profile, since=r.since) for r in rules},
        )
        return report
