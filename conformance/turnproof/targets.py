"""From `--target` and `-- COMMAND` to the adapter that is started."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from turnproof.adapters.loopx.releases import release_of
from turnproof.connection import Launch
from turnproof.errors import BadInput, did_you_mean
from turnproof.process.tree import find_program, python_module
from turnproof_reports.text import shell_command

CALL_LIMIT_S = 30.0
# One `open` is up to a dozen LoopX processes.
LOOPX_CALL_LIMIT_S = 180.0

_REFERENCE_ADAPTER = "turnproof_ref.surfaces.adapter"
_REFERENCES = {"reference": (), "reference-cli": ("--cli",)}
_CHOICES = "Use reference, reference-cli, loopx==VERSION, `loopx -- PATH`, or `-- COMMAND`."


@dataclass(frozen=True)
class Target:
    """What the user asked to test. A bad request is refused here, before any work."""

    name: str | None
    command: tuple[str, ...]
    folder: Path
    timeout_scale: float = 1.0

    def __post_init__(self) -> None:
        kind, _, version = (self.name or "").partition("==")
        if self.name is not None and kind != "loopx" and self.name not in _REFERENCES:
            hint = did_you_mean(self.name, [*_REFERENCES, "loopx", "loopx==2.1.1"])
            raise BadInput(f"There is no target '{self.name}'.", hint + _CHOICES)
        if self.command and self.name not in (None, "loopx"):
            raise BadInput(f"The target '{self.name}' takes no command.", _CHOICES)
        if self.name == "loopx" and not self.command:
            raise BadInput("The target 'loopx' needs a version or a path.", _CHOICES)
        if kind == "loopx" and not self.command:
            release_of(version)

    @property
    def label(self) -> str:
        return self.name or (shell_command(self.command) if self.command else "reference")

    @property
    def is_loopx(self) -> bool:
        return self.name is not None and self.name.startswith("loopx")

    def prepare(self, say: Callable[[str], None]) -> Launch:
        """Installs what the target needs."""
        limit_s = CALL_LIMIT_S
        if self.is_loopx:
            command = python_module("turnproof.adapters.loopx", *self._loopx_arguments(say))
            limit_s = LOOPX_CALL_LIMIT_S
        elif self.command:
            command = list(self.command)
        else:
            command = python_module(_REFERENCE_ADAPTER, *_REFERENCES[self.name or "reference"])
        return Launch(tuple(command), str(self.folder), limit_s * self.timeout_scale)

    def _loopx_arguments(self, say: Callable[[str], None]) -> list[str]:
        from turnproof.adapters.loopx.install import install

        if self.command:
            program = find_program(self.command[0], self.folder, os.environ)
            if program is None:
                raise BadInput(
                    f"There is no LoopX executable at {self.command[0]}.",
                    "Check the path, or use --target loopx==VERSION to have one installed.",
                )
            return [str(Path(program).parent), program, *self.command[1:]]
        node_folder, executable = install((self.name or "").partition("==")[2], say)
        return [str(node_folder), str(executable)]
