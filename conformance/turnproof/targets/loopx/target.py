"""A release that is installed into the cache, or the user's own executable."""

import os
from collections.abc import Sequence
from pathlib import Path

from turnproof.base.errors import BadInput
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import find_program, python_module
from turnproof.runner.target import Say, Software, Target, choices
from turnproof.targets.loopx.releases import release_of

_ADAPTER = python_module("turnproof.targets.loopx")


class Loopx(Target):
    usage = "loopx==VERSION, `loopx -- PATH`"
    call_limit_s = 180.0  # one `open` is up to a dozen processes
    keeps_its_path = True
    package = "loopx"

    @property
    def is_somebody_elses(self) -> bool:
        return bool(self.detail)

    def check(self) -> None:
        if bool(self.detail) == bool(self.command):
            flaw = "takes no command" if self.command else "needs a version or a path"
            raise BadInput(f"The target '{self.name}' {flaw}.", choices())
        if self.detail:
            release_of(self.detail.removeprefix("=="))

    def adapter(self, say: Say) -> list[str]:
        from turnproof.targets.loopx.install import install

        if self.detail:
            return [*_ADAPTER, *map(str, install(self.detail.removeprefix("=="), say))]
        if (program := find_program(self.command[0], self.folder, os.environ)) is None:
            raise BadInput(
                f"There is no LoopX executable at {self.command[0]}.",
                "Check the path, or use --target loopx==VERSION to have one installed.",
            )
        return [*_ADAPTER, str(Path(program).parent), program, *self.command[1:]]

    def software(self, said: str | None) -> Software:
        return Software(package=self.package, name=said)

    def program(self, launch: Launch) -> Sequence[str]:
        return launch.command[len(_ADAPTER) + 1 :]
