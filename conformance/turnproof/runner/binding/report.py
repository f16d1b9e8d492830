"""What a run or a mutation campaign says it is about."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import turnproof
from turnproof.base.errors import Inconclusive
from turnproof.base.redaction import without_addressed_passwords
from turnproof.catalogue.loading import Catalogue
from turnproof.hosts.launch import Launch
from turnproof.runner.baseline import Baseline
from turnproof.runner.binding.commit import commit_of
from turnproof.runner.greeting import by_store
from turnproof.runner.machine import this_platform
from turnproof.runner.target import Target, path_from
from turnproof.wire.messages import Identity
from turnproof_reports import evidence
from turnproof_reports.evidence import Artifact
from turnproof_reports.identity import identity_of


@dataclass
class Binding:
    target: Target
    project: Path
    """The config's folder, or else the working folder."""
    command: str
    again: str
    """The command for this target, with `{flags}` where more can go."""
    baseline: Baseline
    artifact_file: Path | None = None
    pinned: int | None = None
    artifact: Artifact | None = None

    def __post_init__(self) -> None:
        self._started_at, self._started = datetime.now(UTC), time.perf_counter()

    def check_artifact(self, launch: Launch) -> None:
        """Before the cases, and again after them."""
        if self.artifact_file is not None:
            from turnproof.runner.binding.artifact import bind

            found = bind(self.artifact_file, self.target, launch)
        elif (installed := self.target.installed()) is None:
            return
        else:
            found = installed
        self.artifact = self.artifact or found
        if (self.artifact.sha256, self.artifact.binding) != (found.sha256, found.binding):
            raise Inconclusive("The artifact changed during the run.", "Run it again.")

    def distrust(self) -> None:
        """For cases that ran where the artifact could not be compared."""
        if self.artifact is not None:
            self.artifact.binding = "claimed"

    def unstarted(self) -> evidence.Target:
        """What is known of the target before it has answered."""
        label = without_addressed_passwords(self.target.label)
        return evidence.Target(
            name=label, version="", identity=self._identity(None), again=self.again
        )

    def _identity(self, said: str | None) -> evidence.Identity:
        package, name, file, command = self.target.software(said)
        file = path_from(self.project, file) if isinstance(file, Path) else file
        return identity_of(package, name, file, map(without_addressed_passwords, command))

    def tested(self, identity: Identity) -> evidence.Target:
        notes = identity.notes if self.target.has_notes_for(identity.version) else {}
        return evidence.Target(
            name=identity.name,
            version=identity.version,
            identity=self._identity(identity.name),
            stores={store.name: store.capabilities for store in identity.stores},
            profiles=identity.profiles,
            on_request=tuple(store.name for store in identity.stores if store.postgres),
            again=self.again,
            notes={rule: note[:600] for rule, note in notes.items()},
            speaks=identity.speaks,
            is_somebody_elses=self.target.is_somebody_elses,
            known_to_makers=identity.known_to_makers,
            companions={
                store: f"{owner.name} {owner.version}"
                for store, owner in by_store(identity).items()
                if all(store != each.name for each in identity.stores)
            },
        )

    def header(self, catalogue: Catalogue) -> dict[str, Any]:
        """The fields that every Report has, but for its verdict and target."""
        rules = catalogue.requirements.values()
        return {
            "platform": this_platform(),
            "harness": turnproof.__version__,
            "command": self.command,
            "started_at": self._started_at.isoformat(timespec="seconds"),
            "duration_s": round(time.perf_counter() - self._started, 3),
            "artifact": self.artifact,
            "commit": commit_of(self.target.folder),
            "baseline": self.baseline.identity(),
            "catalogue": evidence.Catalogue(
                version=catalogue.version,
                sha256=catalogue.digest(),
                pinned=self.pinned,
                rules={r.id: evidence.Rule(profile=r.profile, since=r.since) for r in rules},
            ),
        }
