"""An agent that a preset describes."""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from turnproof.base.errors import BadInput
from turnproof.clients.acp.client import AcpClient
from turnproof.clients.acp.preset import SHIPPED, AgentPreset, find_preset, load_preset
from turnproof.clients.client import Client
from turnproof.clients.preset import PROFILES
from turnproof.clients.project import Project, TooLarge, is_shared
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program
from turnproof.runner.target import PYTHON, Say, Software, Starter
from turnproof.targets.acp.install import Installed, install, is_one_release
from turnproof.targets.sealed import SealedTarget, client_command
from turnproof_reports.evidence import Artifact


class AcpAgent(SealedTarget):
    usage = "acp:PRESET, acp:PRESET==VERSION"
    client: ClassVar[type[Client]] = AcpClient
    shipped: ClassVar[Path] = SHIPPED
    starter: ClassVar[Starter | None] = Starter(
        "turnproof.targets.acp",
        {"python": ("agent.toml",)},
        PROFILES,
        "Put your agent's command in agent.toml, and say there how it is told the model's URL.",
        signs=("agent-client-protocol", "@agentclientprotocol"),
    )

    def check(self) -> None:
        package = self._preset.package
        if self._version is None:
            self.adapter(print)
        elif self.command:
            raise BadInput(f"{self.name} takes no command.", "Give a version or a command.")
        elif package is None:
            advice = 'Add one, as in package = { npm = "my-agent", version = "1.2.3" }.'
            raise BadInput(f"{self._file} names no package to install.", advice)
        elif not is_one_release(package, self._version):
            other = ", or latest" if package.npm else ""
            advice = f"Give one whole version, such as {package.version}{other}."
            raise BadInput(f"'{self._version}' is no version to install.", advice)

    def adapter(self, say: Say) -> list[str]:
        first, *rest = self.command or self._preset.command
        if self._version and self._preset.package and not self._installs:
            self._installs.append(install(self._preset.package, self._version, first, say))
        base = self.folder if self.command else self._file.parent
        own = {"PATH": os.pathsep.join(map(str, self._path))}
        if first == PYTHON and not self._installs:
            program: str | None = sys.executable
        else:
            name = "python" if first == PYTHON else first
            program = find_program(name, base, own if self._installs else os.environ)
        if program is None:
            raise BadInput(f"There is no agent program {first}.", self._how_to_get_it())
        # The agent runs in a scratch folder, where a relative path would find nothing.
        rest = [str(base / word) if os.path.isfile(base / word) else word for word in rest]  # noqa: PTH113
        return client_command(self.client, self._file, [program, *rest])

    def prepare(self, say: Say) -> Launch:
        launch = super().prepare(say)
        own = self._installs[0].environment() if self._installs else {}
        return replace(launch, env=launch.env | own)

    def _project_for(self, launch: Launch) -> Project | None:
        """It works in a scratch folder, so only its code needs a copy, if that is the user's."""
        is_own_file = self._file.parent != self.shipped
        folder = (self._file.parent if is_own_file and not self.command else self.folder).resolve()
        is_inside = self._runs_from(launch, folder)
        if not (is_own_file or is_inside or self.command):
            return None
        if not (self._installs or is_shared(folder)):
            try:
                return self._copy_of(folder, self.command or self._preset.command)
            except TooLarge:
                if is_inside:
                    raise
        return Project(str(folder), None, self._preset.pass_env)

    def _runs_from(self, launch: Launch, folder: Path) -> bool:
        paths = filter(os.path.isfile, self.program(launch))
        return any(Path(path).parent.resolve().is_relative_to(folder) for path in paths)

    def installed(self) -> Artifact | None:
        return self._installs[0].artifact() if self._installs else None

    def software(self, said: str | None) -> Software:
        command, package = self.command or self._preset.command, self._preset.package
        program = sys.executable if command[0] == PYTHON else command[0]
        # The adapter calls an agent that gives no name after its program.
        is_made_up = said in (Path(program).stem, "python")
        return Software(
            package=(package.npm or package.pypi) if package and not self.command else None,
            name=None if is_made_up else said,
            file=self._file.stem if self._file.parent == self.shipped else self._file,
            command=command,
        )

    @property
    def is_somebody_elses(self) -> bool:
        return self._preset.package is not None

    def has_notes_for(self, version: str) -> bool:
        tested = self._installs[0].version if self._installs else version
        return self._preset.package is None or self._preset.package.version == tested

    def _how_to_get_it(self) -> str:
        if self._installs:
            return f"Check the preset's command against the programs in {self._path[0]}."
        if (package := self._preset.package) and not self.command:
            return f"To have it installed, use --target {self.name}=={package.version}."
        return "Install it, or give its command after `--`."

    @property
    def _path(self) -> tuple[Path, ...]:
        return self._installs[0].path if self._installs else ()

    @cached_property
    def _installs(self) -> list[Installed]:
        return []

    @cached_property
    def _named(self) -> tuple[str, str | None]:
        """A file whose own name has == in it is still a file."""
        given = self.detail.removeprefix(":")
        name, pinned, version = given.rpartition("==")
        if not pinned or os.path.isfile(self.folder / given):  # noqa: PTH113
            return given, None
        version = version.strip()
        return name.strip(), "latest" if version.lower() == "latest" else version

    @property
    def _version(self) -> str | None:
        return self._named[1]

    @cached_property
    def _file(self) -> Path:
        return find_preset(self._named[0], self.folder, self.shipped)

    @cached_property
    def _preset(self) -> AgentPreset:
        return load_preset(self._file, is_a_draft=self.is_a_draft)
