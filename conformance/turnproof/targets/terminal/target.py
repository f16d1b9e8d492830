"""A terminal program that a preset describes. It is installed and isolated as an ACP agent is."""

from functools import cached_property
from importlib.util import find_spec
from typing import ClassVar

from msgspec.structs import replace

from turnproof.base.errors import BadInput
from turnproof.clients.terminal.client import TerminalClient
from turnproof.clients.terminal.preset import PROFILES, SHIPPED, TerminalPreset, load_preset
from turnproof.hosts.launch import Launch
from turnproof.runner.target import Say, Starter
from turnproof.targets.acp.target import AcpAgent


class TerminalAgent(AcpAgent):
    usage = "terminal:PRESET, terminal:PRESET==VERSION"
    client, shipped = TerminalClient, SHIPPED
    starter: ClassVar[Starter | None] = Starter(
        "turnproof.targets.terminal",
        {"python": ("terminal.toml",)},
        PROFILES,
        "Put your agent's command in terminal.toml, and say there how it is told the model's URL.",
    )

    def check(self) -> None:
        if find_spec("bittty") is None:
            raise BadInput(
                "The terminal emulator is not installed, since on Windows it needs x64 and "
                "Python 3.13 or earlier.",
                "Install turnproof on such a Python.",
            )
        super().check()

    def prepare(self, say: Say) -> Launch:
        is_reusable = bool(self._preset.keys.new) and not self._preset.fresh
        launch = replace(super().prepare(say), confirms=True, waits_use_a_core=True)
        return replace(launch, serves_several_cases=is_reusable)

    @cached_property
    def _preset(self) -> TerminalPreset:
        return load_preset(self._file, is_a_draft=self.is_a_draft)
