"""A target that a preset describes: other people's software, kept from the user's things."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec.structs import replace

from turnproof.clients.client import Client
from turnproof.clients.preset import Preset
from turnproof.clients.project import VARIABLE, Project
from turnproof.hosts.launch import CLIENT_COMMAND_WORDS, LIMIT_VARIABLE, Launch
from turnproof.hosts.sealing import can_seal
from turnproof.hosts.tree import python_module
from turnproof.runner.target import Say, Target
from turnproof.wire.messages import Store
from turnproof_reports.evidence import Isolation


def client_command(client: type[Client], file: Path, program: Sequence[str]) -> list[str]:
    """The adapter's command for a class of `turnproof.clients`, its file and its target."""
    return python_module(
        "turnproof.clients", f"{client.__module__}:{client.__name__}", str(file), *program
    )


class SealedTarget(Target):
    client: ClassVar[type[Client]]
    call_limit_s = 60.0  # it may take long to start

    def outline(self) -> tuple[Sequence[Store], tuple[str, ...]]:
        return self._preset.stores(self.client.store, ()), self.client.profiles

    def prepare(self, say: Say) -> Launch:
        preset, launch = self._preset, super().prepare(say)
        project = self._project_for(launch)
        env = {LIMIT_VARIABLE: str(launch.call_limit_s)}
        return replace(
            launch,
            env=env | ({VARIABLE: msgspec.json.encode(project).decode()} if project else {}),
            secrets=tuple(preset.secrets() | (project.secrets() if project else set())),
            is_sealed=preset.network == "loopback" and can_seal(),
            is_our_client=True,
            serves_several_cases="conversations" in preset.capabilities and not preset.fresh,
        )

    def program(self, launch: Launch) -> Sequence[str]:
        return launch.command[CLIENT_COMMAND_WORDS + 2 :]

    def isolation(self, launch: Launch) -> tuple[Isolation, ...]:
        had: list[Isolation] = ["scratch-home", "clean-environment"]
        project = _project_in(launch)
        if project and project.root and self._runs_from(launch, Path(project.root)):
            had.append("project-copy")
        if self._preset.network == "loopback":
            had.append("loopback-alone" if launch.is_sealed else "closed-proxy")
        return tuple(had)

    def held_back(self, launch: Launch) -> Sequence[str]:
        project = _project_in(launch)
        return list(_held_back_in(project)) if project else []

    def _project_for(self, launch: Launch) -> Project | None:
        """The user's project that the software comes from."""
        return None

    def _runs_from(self, launch: Launch, folder: Path) -> bool:
        return True

    def _copy_of(self, folder: Path, command: Sequence[str]) -> Project:
        preset = self._preset
        words = [*command, *preset.env.values()]
        return Project.around(folder, words, preset.pass_env, preset.link)

    @property
    def _preset(self) -> Preset:
        raise NotImplementedError


def _project_in(launch: Launch) -> Project | None:
    given = launch.env.get(VARIABLE)
    return msgspec.json.decode(given, type=Project) if given else None


def _held_back_in(project: Project) -> Iterator[str]:
    found: set[str] = set()
    for file in project.env_files:
        found.update(file.names)
        if names := [name for name in dict.fromkeys(file.names) if name not in project.passed]:
            yield f"Held back from {os.path.relpath(file.path, project.folder)}: {', '.join(names)}"
    if found.difference(project.passed):
        yield 'To give it one of them, add pass-env = ["NAME"] to its file.'
    if missing := [name for name in project.passed if name not in found]:
        yield f"pass-env names {', '.join(missing)}, which no .env file has."
