"""The preset of an ACP agent, which may name a package to install."""

from pathlib import Path
from typing import Annotated

import msgspec

from turnproof.base.errors import BadInput, no_such
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.clients.preset import NotEmpty, Preset
from turnproof.timeline.events import Mode

SHIPPED = Path(__file__).with_name("presets")


class Package(msgspec.Struct, forbid_unknown_fields=True):
    version: Annotated[str, msgspec.Meta(pattern=r"^[0-9][0-9A-Za-z.+-]*$")]
    """One that the preset is known to fit."""
    npm: Annotated[str, msgspec.Meta(pattern=r"^(@[\w.-]+/)?\w[\w.-]*$")] | None = None
    pypi: Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")] | None = None


class Modes(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The agent's own id for each mode, by what becomes of a command that writes a file."""

    asks: NotEmpty
    allows: NotEmpty | None = None
    refuses: NotEmpty | None = None


class AgentPreset(Preset, kw_only=True):
    modes: Modes | None = None
    auth_method: NotEmpty | None = None
    package: Package | None = None

    declarable = tuple(sorted([*Preset.declarable, "command-grants", "mcp", "mcp-http", "modes"]))

    def implied(self) -> dict[str, tuple[object, str]]:
        example = 'modes = { asks = "default", allows = "yolo", refuses = "plan" }'
        return super().implied() | {"modes": (self.modes, example)}

    def check(self, path: Path, *, is_a_draft: bool) -> list[str]:
        if self.package and (self.package.npm is None) == (self.package.pypi is None):
            raise BadInput(f"{path}: its package needs either npm or pypi.", "Give its name there.")
        if self.modes and len(set(self.mode_ids.values())) < max(len(self.mode_ids), 2):
            raise BadInput(
                f"{path}: its modes need at least two ids, all different.",
                "Give `asks`, and `allows` or `refuses`. If the agent has neither, leave `modes` "
                "out.",
            )
        return super().check(path, is_a_draft=is_a_draft)

    @property
    def mode_ids(self) -> dict[Mode, str]:
        return dict(msgspec.to_builtins(self.modes)) if self.modes else {}


def find_preset(name: str, folder: Path, ours: Path = SHIPPED) -> Path:
    shipped = {path.stem: path for path in ours.glob("*.toml")}
    if name.lower() in shipped:
        return shipped[name.lower()]
    if name and (folder / name).is_file():
        return (folder / name).absolute()
    advice = f"Use {', '.join(sorted(shipped))}, or your own file's path."
    raise no_such("preset", name, shipped, advice)


def load_preset(path: Path, *, is_a_draft: bool = False) -> AgentPreset:
    preset = as_shape(read_toml(path), AgentPreset, path)
    preset.check(path, is_a_draft=is_a_draft)
    return preset
