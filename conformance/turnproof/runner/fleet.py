"""Workers that pytest-xdist starts elsewhere. Each must be set up as this machine is."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

import turnproof
from turnproof.base.errors import BadInput, Inconclusive
from turnproof.catalogue.loading import Catalogue
from turnproof.hosts.launch import Launch
from turnproof.runner.greeting import greet, with_identity
from turnproof.runner.machine import this_platform
from turnproof.runner.target import Target, target_for
from turnproof.wire.messages import Identity
from turnproof_reports.evidence import Isolation

_KINDS = ("popen", "ssh=", "socket=", "vagrant_ssh=")
# The machine's own pytest set-up must not reach its worker either.
_ISOLATION = "//env:PYTEST_DISABLE_PLUGIN_AUTOLOAD=1//env:PYTEST_ADDOPTS=//env:PYTEST_PLUGINS="
_SAID = Identity.__struct_fields__


class Fleet(msgspec.Struct):
    specs: list[str]
    target: str | None
    command: tuple[str, ...]
    timeout_scale: float
    patience_s: float
    traits: dict[str, str]

    @classmethod
    def of(
        cls, specs: Sequence[str], target: Target, catalogue: Catalogue, identity: Identity
    ) -> "Fleet":
        for spec in specs:
            times, star, rest = spec.partition("*")
            if not (rest if star and times.isdecimal() else spec).startswith(_KINDS):
                raise BadInput(
                    f"Cannot read --tx {spec}.",
                    "Give one such as ssh=HOST//python=PATH//chdir=DIR.",
                )
        traits = _traits(catalogue, identity)
        return cls(
            list(specs),
            target.name,
            target.command,
            target.timeout_scale,
            target.patience_s,
            traits,
        )

    @property
    def is_local(self) -> bool:
        return all(spec.rpartition("*")[2] == "popen" for spec in self.specs)

    @property
    def arguments(self) -> list[str]:
        return ["--dist=load", *(f"--tx={spec}{_ISOLATION}" for spec in self.specs)]

    def launch_here(self, catalogue: Catalogue) -> tuple[Launch, tuple[Isolation, ...]]:
        """Finds the same target on a worker, from the worker's own Python and folder."""
        target = target_for(self.target, self.command, Path.cwd(), self.timeout_scale)
        target = replace(target, patience_s=self.patience_s)
        identity = greet(launch := target.prepare(lambda _: None))
        for name, ours in _traits(catalogue, identity).items():
            if ours != self.traits[name]:
                raise Inconclusive(
                    f"A worker has another {name}: {ours:.200}, and not {self.traits[name]:.200}.",
                    "Set up each machine like this one. For another platform, start a run there.",
                )
        return with_identity(launch, identity), target.isolation(launch)


def _traits(catalogue: Catalogue, identity: Identity) -> dict[str, str]:
    return {
        "platform": this_platform().key,
        "turnproof": turnproof.__version__,
        "catalogue": catalogue.digest(),
        "target": msgspec.json.encode([getattr(identity, name) for name in _SAID]).decode(),
    }
