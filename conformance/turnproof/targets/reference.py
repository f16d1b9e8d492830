"""The reference runtime. To the harness it is one more subprocess."""

from msgspec.structs import replace

from turnproof.connection import Companion, Launch
from turnproof.process.tree import python_module
from turnproof.target import Say, Target
from turnproof.targets.reference_agent.target import ADAPTER as _AGENT

_ADAPTER = python_module("turnproof_ref.surfaces.adapter")


class Reference(Target):
    usage = "reference"
    package, source = "turnproof_ref", "package"

    def adapter(self, say: Say) -> list[str]:
        return _ADAPTER

    def prepare(self, say: Say) -> Launch:
        """The runtime hosts an agent and has no loop of its own, so its agent comes along."""
        return replace(super().prepare(say), companion=Companion(tuple(_AGENT), "session", since=3))


class ReferenceCli(Target):
    usage = "reference-cli"
    package, source = "turnproof_ref", "package"

    def adapter(self, say: Say) -> list[str]:
        return [*_ADAPTER, "--cli"]
