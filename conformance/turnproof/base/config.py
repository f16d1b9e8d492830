"""Defaults for the flags, from `turnproof.toml` or `[tool.turnproof]` in `pyproject.toml`."""

from pathlib import Path
from typing import Annotated

import msgspec

from turnproof.base.toml_file import as_shape, read_toml
from turnproof_reports.evidence import PATIENCE_S, Severity

MAX_WORKERS = 256
MAX_TIMEOUT_SCALE = 1000
MAX_PATIENCE_S = 3600


class Mutation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str | None = None
    folder: str | None = None
    build: tuple[str, ...] = ()


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    target: str | None = None
    command: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ()
    scenarios: tuple[str, ...] = ()
    stores: tuple[str, ...] = ()
    baseline: str | None = None
    workers: Annotated[int, msgspec.Meta(ge=0, le=MAX_WORKERS)] | None = None
    timeout_scale: Annotated[float, msgspec.Meta(gt=0, le=MAX_TIMEOUT_SCALE)] = 1.0
    patience: Annotated[float, msgspec.Meta(ge=0, le=MAX_PATIENCE_S)] = PATIENCE_S
    fail_on: Severity = "minor"
    catalogues: tuple[str, ...] = ()
    catalogue_version: Annotated[int, msgspec.Meta(ge=1)] | None = None
    out: str = "turnproof-evidence"
    mutants: Mutation = Mutation()

    @property
    def has_target(self) -> bool:
        return bool(self.target or self.command)


def find_config(start: Path) -> tuple[Config, Path | None]:
    """The nearest one up the tree, with its file. Its paths are relative to that file."""
    for folder in (start, *start.parents):
        for own_file in sorted(folder.glob(in_any_case("turnproof.toml"))):
            return read_config(own_file), own_file
        project = folder / "pyproject.toml"
        if _mentions_us(project) and (ours := _tool_table(read_toml(project))) is not None:
            return as_shape(ours, Config, project), project
    return Config(), None


def read_config(file: Path) -> Config:
    table = read_toml(file)
    ours = _tool_table(table)
    return as_shape(table if ours is None else ours, Config, file)


def _mentions_us(project: Path) -> bool:
    """Somebody else's broken `pyproject.toml` is not our business."""
    try:
        return b"turnproof" in project.read_bytes().replace(b"\0", b"")
    except OSError:
        return False


def _tool_table(document: dict[str, object]) -> object | None:
    tools = document.get("tool")
    return tools.get("turnproof") if isinstance(tools, dict) else None


def in_any_case(name: str) -> str:
    return "".join(f"[{letter}{letter.upper()}]" for letter in name)
