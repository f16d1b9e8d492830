"""A server that a file describes."""

import os
import sys
from functools import cached_property
from pathlib import Path

from turnproof.base.errors import BadInput
from turnproof.clients.ag_ui.file import ServerFile, load_file
from turnproof.clients.preset import PROFILES
from turnproof.clients.project import Project
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program
from turnproof.runner.target import PYTHON, Say, Software, Starter
from turnproof.targets.sealed import SealedTarget, client_command

_CLIENT = "turnproof.clients.ag_ui.client:AgUiClient"


class AgUiServer(SealedTarget):
    usage = "ag-ui:FILE"
    first_link = "port", "the server starts, and listens"
    outline = "thread", PROFILES
    starter = Starter(
        "turnproof.targets.ag_ui",
        {
            "python": ("ag-ui.toml", "turnproof_probe.py"),
            "typescript": ("ag-ui.toml", "turnproof-probe.ts"),
            "javascript": ("ag-ui.toml", "turnproof-probe.mjs"),
        },
        PROFILES,
        "Give your agent the probe as a tool, and put your server's command in ag-ui.toml.",
    )

    def check(self) -> None:
        if self.command:
            raise BadInput(f"{self.name} takes no command.", "Put the server's in its file.")
        self.adapter(print)

    def adapter(self, say: Say) -> list[str]:
        first, *rest = self._preset.command
        folder = self._file.parent
        program = sys.executable if first == PYTHON else find_program(first, folder, os.environ)
        if program is None:
            raise BadInput(
                f"{self._file}: there is no program {first}.",
                "Install the server's environment, or correct the command. It runs in that folder.",
            )
        return client_command(_CLIENT, self._file, [program, *rest])

    def software(self, said: str | None) -> Software:
        """AG-UI has no way to ask a server its name, so only its file can give one."""
        name = self._preset.name
        return Software(name, name, self._file, self._preset.command)

    def _project_for(self, launch: Launch) -> Project:
        return self._copy_of(self._file.parent, self._preset.command)

    @cached_property
    def _file(self) -> Path:
        given = self.detail.removeprefix(":")
        if not os.path.isfile(self.folder / given):  # noqa: PTH113
            raise BadInput(
                f"There is no file {given}." if given else "ag-ui needs the server's file.",
                "Name it, as in ag-ui:ag-ui.toml. `turnproof init --target ag-ui` writes one.",
            )
        return (self.folder / given).absolute()

    @cached_property
    def _preset(self) -> ServerFile:
        return load_file(self._file, is_a_draft=self.is_a_draft)
