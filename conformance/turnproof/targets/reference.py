"""The reference runtime. To the harness it is one more subprocess."""

from msgspec.structs import replace

from turnproof.hosts.forking import IMPORTS
from turnproof.hosts.launch import BundledAgent, Launch
from turnproof.hosts.tree import python_module
from turnproof.runner.target import Say, Target
from turnproof.targets.reference_agent import agent_command

_ADAPTER = python_module("turnproof_ref.surfaces.adapter")
_IMPORTS = " ".join(
    f"turnproof_ref.{name}"
    for name in (
        *("surfaces.adapter", "surfaces.intent.commands", "kernel.corrections.reader", "app.host"),
        *("stores.file", "stores.markdown", "stores.sqlite"),
    )
)


class Reference(Target):
    usage = "reference"
    package, source = "turnproof_ref", "package"

    def adapter(self, say: Say) -> list[str]:
        return _ADAPTER

    def prepare(self, say: Say) -> Launch:
        """The runtime hosts an agent and has no loop of its own, so its agent comes along."""
        agent = BundledAgent(tuple(agent_command()), "session")
        return replace(super().prepare(say), env={IMPORTS: _IMPORTS}, agent=agent)


class ReferenceCli(Target):
    usage = "reference-cli"
    package, source = "turnproof_ref", "package"

    def adapter(self, say: Say) -> list[str]:
        return [*_ADAPTER, "--cli"]
