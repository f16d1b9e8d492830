"""From `--target` and `-- COMMAND` to the adapter that is started."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from turnproof.adapters.loopx.releases import release_of
from turnproof.connection import Launch
from turnproof.errors import BadInput, did_you_mean
from turnproof.process.tree import find_program, python_module
from turnproof_reports.text import shell_command

CALL_LIMIT_S = 30.0
# One `open` is up to a dozen LoopX processes, and an agent may take long to start.
_CALL_LIMITS_S = {"loopx": 180.0, "acp": 60.0}
PYTHON = "{python}"

_REFERENCE_ADAPTER = "turnproof_ref.surfaces.adapter"
_REFERENCES = {"reference": (), "reference-cli": ("--cli",)}
_PACKAGES = {"reference": "turnproof_ref", "reference-cli": "turnproof_ref", "loopx": "loopx"}
_CHOICES = (
    "Use reference, reference-cli, loopx==VERSION, `loopx -- PATH`, acp:PRESET, or `-- COMMAND`."
)


def plain_name(name: str) -> str:
    """In any letter case and spacing, but a preset may be a path."""
    kind, colon, preset = name.partition(":")
    return kind.lower().replace(" ", "") + colon + preset.strip()


@dataclass(frozen=True)
class Target:
    """What the user asked to test. A bad request is refused here, before any work."""

    name: str | None
    command: tuple[str, ...]
    folder: Path
    timeout_scale: float = 1.0

    def __post_init__(self) -> None:
        if (
            self.name is not None
            and self.kind not in ("loopx", "acp")
            and self.name not in _REFERENCES
        ):
            hint = did_you_mean(self.name, [*_REFERENCES, "loopx", "loopx==2.1.1", "acp:opencode"])
            raise BadInput(f"There is no target '{self.name}'.", hint + _CHOICES)
        if self.command and self.name not in (None, "loopx") and self.kind != "acp":
            raise BadInput(f"The target '{self.name}' takes no command.", _CHOICES)
        if self.name == "loopx" and not self.command:
            raise BadInput("The target 'loopx' needs a version or a path.", _CHOICES)
        if self.kind == "loopx" and not self.command:
            release_of(self._detail)
        if self.kind == "acp":
            self._agent()

    @property
    def kind(self) -> str | None:
        """None for the user's own adapter."""
        name = self.name or (None if self.command else "reference")
        return name and name.partition(":")[0].partition("==")[0]

    @property
    def label(self) -> str:
        return self.name or (shell_command(self.command) if self.command else "reference")

    @property
    def package(self) -> str | None:
        """The Python package that it is, where we know."""
        return _PACKAGES.get(self.kind or "")

    def program(self, launch: Launch) -> Sequence[str]:
        """The command of the software under test, without an adapter of ours in front."""
        if self.kind in ("loopx", "acp"):
            return launch.command[len(python_module("", "")) :]
        return launch.command

    def prepare(self, say: Callable[[str], None]) -> Launch:
        """Installs what the target needs."""
        if self.kind == "loopx":
            command = python_module("turnproof.adapters.loopx", *self._loopx(say))
        elif self.kind == "acp":
            command = python_module("turnproof.adapters.acp", *self._agent())
        elif self.command:
            command = [sys.executable if word == PYTHON else word for word in self.command]
        else:
            command = python_module(_REFERENCE_ADAPTER, *_REFERENCES[self.name or "reference"])
        limit_s = _CALL_LIMITS_S.get(self.kind or "", CALL_LIMIT_S)
        return Launch(
            tuple(command),
            str(self.folder),
            limit_s * self.timeout_scale,
            keeps_its_path=self.kind == "loopx",
        )

    @property
    def _detail(self) -> str:
        return (self.name or "").partition(":" if self.kind == "acp" else "==")[2]

    def _loopx(self, say: Callable[[str], None]) -> list[str]:
        from turnproof.adapters.loopx.install import install

        if not self.command:
            return [str(path) for path in install(self._detail, say)]
        program = find_program(self.command[0], self.folder, os.environ)
        if program is None:
            raise BadInput(
                f"There is no LoopX executable at {self.command[0]}.",
                "Check the path, or use --target loopx==VERSION to have one installed.",
            )
        return [str(Path(program).parent), program, *self.command[1:]]

    def _agent(self) -> list[str]:
        from turnproof.adapters.acp.preset import find_preset, load_preset

        file = find_preset(self._detail, self.folder)
        preset = load_preset(file)
        first, *rest = self.command or preset.command
        base = self.folder if self.command else file.parent
        program = sys.executable if first == PYTHON else find_program(first, base, os.environ)
        if program is None:
            raise BadInput(
                f"There is no agent program {first}.",
                "Install it, or give its command after `--`.",
            )
        # The agent runs in a scratch folder, where a relative path would find nothing.
        rest = [str(base / word) if os.path.isfile(base / word) else word for word in rest]  # noqa: PTH113
        return [str(file), program, *rest]
