"""Its entry point."""

from pathlib import Path

from turnproof.connection import Launch
from turnproof.process.tree import python_module
from turnproof.target import Say, Target

PRESET = Path(__file__).with_name("preset.toml")
ADAPTER = python_module("turnproof.targets.reference_agent")


class ReferenceAgent(Target):
    usage = "reference-agent"
    package, source = "turnproof_ref", "package"

    def adapter(self, say: Say) -> list[str]:
        return ADAPTER

    def prepare(self, say: Say) -> Launch:
        return super().prepare(say).kept_running()
