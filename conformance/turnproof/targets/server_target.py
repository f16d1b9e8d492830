"""A server that a file describes. Each kind has its own client, and its own keys in that file."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from turnproof.base.errors import BadInput
from turnproof.clients.project import Project
from turnproof.clients.server_client import ServerClient
from turnproof.clients.server_file import ServerFile
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program
from turnproof.runner.target import PYTHON, Say, Software
from turnproof.targets.sealed import SealedTarget, client_command


class ServerTarget(SealedTarget):
    client: ClassVar[type[ServerClient]]
    first_link = "port", "the server starts, and listens"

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
        return client_command(self.client, self._file, [program, *rest])

    def software(self, said: str | None) -> Software:
        """A server cannot be asked its name, so only its file can give one."""
        name = self._preset.name
        return Software(name, name, self._file, self._preset.command)

    def _project_for(self, launch: Launch) -> Project:
        return self._copy_of(self._file.parent, self._preset.command)

    @cached_property
    def _file(self) -> Path:
        given, kind = self.detail.removeprefix(":"), self.usage.partition(":")[0]
        if not os.path.isfile(self.folder / given):  # noqa: PTH113
            raise BadInput(
                f"There is no file {given}." if given else f"{kind} needs the server's file.",
                f"Name it, as in {kind}:{kind}.toml. `turnproof init --target {kind}` writes one.",
            )
        return (self.folder / given).absolute()

    @cached_property
    def _preset(self) -> ServerFile:
        return self.client.kind_of_file.load(self._file, is_a_draft=self.is_a_draft)
