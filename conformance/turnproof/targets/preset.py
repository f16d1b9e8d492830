"""How one agent is started against the witness's model. It is a small TOML file."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

import msgspec

from turnproof.errors import BadInput, did_you_mean, no_such
from turnproof.process.marks import clean_environment
from turnproof.toml_file import as_shape, read_toml
from turnproof.wire.messages import ShellTool, Witness

SHIPPED = Path(__file__).with_name("presets")
_NAMES = (
    *("model_url", "model_root", "home", "workspace"),
    *("step_limit", "stream_timeout_s", "stream_timeout_ms"),
)
_CAPABILITIES = (
    *("command-grants", "compaction", "conversations", "mcp"),
    *("step-limit", "stream-timeout", "subagents"),
)
_AMPLE_STEPS, _AMPLE_SILENCE_S = 1000, 600
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
# Nothing listens there, so a client that heeds these reaches loopback and nothing else.
_NO_NETWORK = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:9"),
    "NO_PROXY": "127.0.0.1,localhost",
}
_NotEmpty = Annotated[str, msgspec.Meta(min_length=1)]


class _TypedShellTool(ShellTool, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: _NotEmpty
    argument: _NotEmpty = "command"
    extra: dict[str, str | bool | int] = {}  # noqa: RUF012


# The protocol has another default, so theirs must be sent.
class _TypedProbeTool(_TypedShellTool, frozen=True, kw_only=True, omit_defaults=False):
    argument: _NotEmpty = "url"


class _TypedSubagentTool(_TypedShellTool, frozen=True, kw_only=True, omit_defaults=False):
    argument: _NotEmpty = "prompt"


class Package(msgspec.Struct, forbid_unknown_fields=True):
    version: Annotated[str, msgspec.Meta(pattern=r"^[0-9][0-9A-Za-z.+-]*$")]
    """One that the preset is known to fit."""
    npm: Annotated[str, msgspec.Meta(pattern=r"^(@[\w.-]+/)?\w[\w.-]*$")] | None = None
    pypi: Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")] | None = None


class Preset(msgspec.Struct, forbid_unknown_fields=True, rename="kebab"):
    command: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    shell_tool: _TypedShellTool | None = None
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    """Each path is below the scratch home."""
    auth_method: _NotEmpty | None = None
    capabilities: tuple[str, ...] = ()
    probe_tool: _TypedProbeTool | None = None
    subagent_tool: _TypedSubagentTool | None = None
    package: Package | None = None
    network: Literal["loopback", "host"] = "loopback"
    notes: dict[str, str] = {}
    """For a rule, what a reader of its verdict should know, such as that it is by design."""

    def set_up(self, folder: Path, witness: Witness) -> tuple[Path, dict[str, str], list[str]]:
        """Writes the files. It returns the workspace, the environment and what can be filled in."""
        home, workspace, temporary = (folder / name for name in ("home", "workspace", "tmp"))
        for each in (home, workspace, temporary):
            each.mkdir(exist_ok=True)
        url, silence_s = witness.model, witness.stream_timeout_s or _AMPLE_SILENCE_S
        values = [url, url.removesuffix("/v1"), home.as_posix(), workspace.as_posix()]
        values += map(str, [witness.step_limit or _AMPLE_STEPS, silence_s, silence_s * 1000])
        for name, text in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(filled(text, values).encode())
        own = {name: filled(value, values) for name, value in self.env.items()}
        return workspace, offline_environment(home, temporary) | own, values


def offline_environment(home: Path, temporary: Path, path: Sequence[Path] = ()) -> dict[str, str]:
    locale = {name: os.environ[name] for name in ("LANG", "LC_ALL") if name in os.environ}
    return clean_environment(home, temporary) | _NO_NETWORK | locale | path_with(path)


def path_with(folders: Sequence[Path]) -> dict[str, str]:
    return {"PATH": os.pathsep.join([*map(str, folders), *os.get_exec_path()])} if folders else {}


def filled(text: str, values: list[str]) -> str:
    known = dict(zip(_NAMES, values, strict=True))
    return _PLACEHOLDER.sub(lambda found: known.get(found[1].lower(), found[0]), text)


def find_preset(name: str, folder: Path) -> Path:
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    if name.lower() in shipped:
        return shipped[name.lower()]
    if name and (folder / name).is_file():
        return (folder / name).absolute()
    advice = f"Use {', '.join(sorted(shipped))}, or your own file's path."
    raise no_such("preset", name, shipped, advice)


def load_preset(path: Path, *, is_a_draft: bool = False) -> Preset:
    """A draft may lack its tool, for `doctor` to propose one."""
    preset = as_shape(read_toml(path), Preset, path)
    if is_a_draft and not (preset.shell_tool or preset.probe_tool):
        preset.shell_tool = _TypedShellTool(name="none yet")
    if preset.package and (preset.package.npm is None) == (preset.package.pypi is None):
        raise BadInput(f"{path}: its package needs either npm or pypi.", "Give its name there.")
    preset.notes = {rule.strip().upper(): note for rule, note in preset.notes.items()}
    for name in preset.files:
        parts = PurePosixPath(name.replace("\\", "/")).parts
        if not parts or parts[0] in ("/", "~") or ".." in parts or ":" in name or "\0" in name:
            raise BadInput(
                f"{path}: the file '{name}' is not below the agent's home.",
                "Give a relative path, such as .config/agent/settings.json.",
            )
    texts = [*preset.command, *preset.env.values(), *preset.files.values()]
    used = [found.lower() for text in texts for found in _PLACEHOLDER.findall(text)]
    for name in used:
        if name not in _NAMES:
            raise BadInput(
                f"{path}: there is no placeholder {{{{{name}}}}}.",
                f"{did_you_mean(name, _NAMES)}The placeholders are {', '.join(_NAMES)}.",
            )
    _check_abilities(preset, path, used)
    return preset


def _check_abilities(preset: Preset, path: Path, placeholders: list[str]) -> None:
    if (preset.shell_tool is None) == (preset.probe_tool is None):
        raise BadInput(
            f"{path}: it needs either a shell-tool or a probe-tool.",
            'Name the tool that asks for permission, as in shell-tool = { name = "bash" }. '
            "`turnproof doctor` proposes one.",
        )
    declared = [*preset.capabilities, *(["subagents"] if preset.subagent_tool else [])]
    preset.capabilities = tuple(dict.fromkeys(name.strip().lower() for name in declared))
    if "subagents" in preset.capabilities and preset.subagent_tool is None:
        raise BadInput(
            f"{path}: it declares subagents, and no tool that starts one.",
            'Name it, as in subagent-tool = { name = "task", argument = "prompt" }.',
        )
    for name in preset.capabilities:
        if name not in _CAPABILITIES:
            advice = f"A preset can declare {', '.join(_CAPABILITIES)}."
            raise no_such("capability", name, _CAPABILITIES, advice, str(path))
    if "stream-timeout" in preset.capabilities and "timeout" not in " ".join(placeholders):
        raise BadInput(
            f"{path}: it declares stream-timeout, and does not set the agent's timeout.",
            "Put {{stream_timeout_s}} or {{stream_timeout_ms}} where the agent reads it.",
        )
