"""How other people's software is started against the witness's model. It is a small TOML file."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, ClassVar, Literal

import msgspec

from turnproof.base.errors import BadInput, no_such
from turnproof.base.placeholders import PLACEHOLDER, filled, placeholders_in
from turnproof.base.redaction import secrets_in
from turnproof.clients.guards import guarded
from turnproof.clients.own_tools import ToolTable, check_tools, stores_for
from turnproof.hosts.marks import clean_environment
from turnproof.hosts.sealing import is_sealed
from turnproof.wire.messages import NO_TOOL_YET, ShellTool, Store, Witness
from turnproof.witness.model_format import CONTEXT_WINDOW

_NAMES = (
    *("model_url", "model_root", "home", "workspace"),
    *("step_limit", "stream_timeout_s", "stream_timeout_ms", "context_window", "python_path"),
    "service_url",
)
_AMPLE_STEPS, _AMPLE_SILENCE_S = 1000, 600
_ONLY_THE_STEP_LIMIT = re.compile(r"(-[\w-]+=)?\{\{\s*step_limit\s*\}\}", re.IGNORECASE)
# Nothing listens there, so a client that heeds these reaches loopback and nothing else.
_DEAD_PROXY = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), "http://127.0.0.1:9"),
    "NO_PROXY": "127.0.0.1,localhost",
}
_THIS_MACHINE = ("127.0.0.1", "localhost", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::", "")
COMPILED_CODE = "TURNPROOF_COMPILED_CODE"
"""Names the folder in which all starts of an installed release share what Node has compiled."""
PROFILES = ("stop", "history", "provider", "consent", "loop", "display")
NO_MODEL = Witness(agent=(), model="http://127.0.0.1:9/v1")
NotEmpty = Annotated[str, msgspec.Meta(min_length=1)]


class _TypedShellTool(ShellTool, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: NotEmpty
    argument: NotEmpty = "command"
    extra: dict[str, str | bool | int] = {}  # noqa: RUF012


# The protocol has another default, so theirs must be sent.
class TypedProbeTool(_TypedShellTool, frozen=True, kw_only=True, omit_defaults=False):
    argument: NotEmpty = "url"


class _TypedSubagentTool(_TypedShellTool, frozen=True, kw_only=True, omit_defaults=False):
    argument: NotEmpty = "prompt"


class Preset(msgspec.Struct, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    command: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
    shell_tool: _TypedShellTool | None = None
    env: dict[str, str] = {}
    pass_env: tuple[NotEmpty, ...] = ()
    """The only names of the project's `.env*` files that it gets."""
    link: tuple[NotEmpty, ...] = ()
    """What is too large for the copy of the project, and is used where it lies."""
    files: dict[str, str] = {}
    """Each path is below the scratch home."""
    capabilities: tuple[str, ...] = ()
    probe_tool: TypedProbeTool | None = None
    tools: dict[NotEmpty, ToolTable] = {}
    """Its real tools, by the names under which it offers them to the model."""
    subagent_tool: _TypedSubagentTool | None = None
    usage: Literal["turn", "conversation"] | None = None
    """What the usage that it reports with a Turn's ending is the sum for."""
    default_step_limit: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """What it has if `{{step_limit}}` is not set, or 0 if it then has no limit."""
    other_servers: bool = True
    """Its users point it at servers that differ from the maker's, as in the ids of their calls."""
    network: Literal["loopback", "host"] = "loopback"
    fresh: bool = False
    """Every case gets a start of its own."""
    notes: dict[str, str] = {}
    """For a rule, what a reader of its verdict should know, such as that it is by design."""
    known_to_makers: tuple[NotEmpty, ...] = ()
    """The rules whose breaks its makers have heard of, so that their steps may be published."""

    placeholders: ClassVar[tuple[str, ...]] = _NAMES
    declarable: ClassVar[tuple[str, ...]] = (
        *("client-tools", "compaction", "conversations", "step-limit", "stream-timeout"),
        *("other-servers", "subagents", "usage"),
    )

    @property
    def can_use_its_own_step_limit(self) -> bool:
        """It names its default, or sets the limit only by a whole variable or `--flag=` word."""
        words = [
            each for each in self.command if not (each[:1] == "-" and _is_the_step_limit(each))
        ]
        others = [*words, *(each for each in self.env.values() if not _is_the_step_limit(each))]
        used = PLACEHOLDER.findall(" ".join([*others, *self.files.values()]).lower())
        return self.default_step_limit is not None or "step_limit" not in used

    def stores(self, usual: str, capabilities: Sequence[str], *, asks: bool = True) -> list[Store]:
        """The usual one is for its shell or its probe. Each of its own tools is one more."""
        has = tuple(dict.fromkeys([*capabilities, *self.capabilities]))
        first = [Store(name=usual, capabilities=has)] if self.shell_tool or self.probe_tool else []
        return [*first, *stores_for(self.tools, has, usual, asks=asks)]

    def command_for(
        self, command: Sequence[str], witness: Witness, values: Mapping[str, str]
    ) -> list[str]:
        return [filled(word, values) for word in command if self._is_needed(word, witness)]

    def _is_needed(self, text: str, witness: Witness) -> bool:
        is_left_to_it = witness.step_limit == 0 and self.default_step_limit is None
        return not (is_left_to_it and _is_the_step_limit(text))

    def set_up(
        self, folder: Path, witness: Witness, ours: Mapping[str, str] = os.environ, **more: str
    ) -> tuple[Path, dict[str, str], dict[str, str]]:
        """Writes the files. It returns the workspace, the environment and what can be filled in."""
        home, workspace, temporary = (folder / name for name in ("home", "workspace", "tmp"))
        for each in (home, workspace, temporary):
            each.mkdir(exist_ok=True)
        url, silence_s = witness.model, witness.stream_timeout_s or _AMPLE_SILENCE_S
        usual = [url, url.removesuffix("/v1"), home.as_posix(), workspace.as_posix()]
        steps = self.default_step_limit if witness.step_limit == 0 else witness.step_limit
        usual += map(str, [steps or _AMPLE_STEPS, silence_s, silence_s * 1000, CONTEXT_WINDOW])
        usual.append(os.pathsep.join(filter(None, [ours.get("PYTHONPATH"), *sys.path])))
        usual.append(witness.service or "http://127.0.0.1:9")
        values = dict(zip(_NAMES, usual, strict=True)) | more
        for name, text in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(filled(text, values).encode())
        own = {n: filled(it, values) for n, it in self.env.items() if self._is_needed(it, witness)}
        passed = {name: ours[name] for name in ("PATH", "LANG", "LC_ALL") if name in ours}
        if COMPILED_CODE in ours:
            passed["NODE_COMPILE_CACHE"] = ours[COMPILED_CODE]
        env = scratch_environment(home, temporary) | passed | own
        if is_sealed():  # a proxy would only keep a client that ignores NO_PROXY from the model
            return workspace, env, values
        if self.network == "host":
            return workspace, _DEAD_PROXY | env, values
        return workspace, with_network_closed(env), values

    def implied(self) -> dict[str, tuple[object, str]]:
        """The capabilities that follow from a key, each with its value and an example of it."""
        return {
            "subagents": (self.subagent_tool, 'subagent-tool = { name = "task" }'),
            "other-servers": (self.other_servers, "other-servers = true"),
            "usage": (self.usage, 'usage = "turn" or usage = "conversation"'),
        }

    def secrets(self) -> set[str]:
        return secrets_in(self.env.items(), only_by_name=True)

    def check(self, path: Path, *, is_a_draft: bool) -> list[str]:
        """Gives the placeholders in use. A draft may lack its tool, for `doctor` to propose one."""
        if is_a_draft and not (self.shell_tool or self.probe_tool or self.tools):
            self.shell_tool = _TypedShellTool(name=NO_TOOL_YET)
        self.notes = {rule.strip().upper(): note for rule, note in self.notes.items()}
        for name in self.files:
            parts = PurePosixPath(name.replace("\\", "/")).parts
            if not parts or parts[0] in ("/", "~") or ".." in parts or ":" in name or "\0" in name:
                raise BadInput(
                    f"{path}: the file '{name}' is not below the agent's home.",
                    "Give a relative path, such as .config/agent/settings.json.",
                )
        texts = [*self.command, *self.env.values(), *self.files.values()]
        used = placeholders_in(texts, self.placeholders, path)
        _check_abilities(self, path, used)
        check_tools(self.tools, self.placeholders, path, knows_the_service="service_url" in used)
        return used


def _is_the_step_limit(text: str) -> bool:
    return _ONLY_THE_STEP_LIMIT.fullmatch(text) is not None


def scratch_environment(home: Path, temporary: Path, path: Sequence[Path] = ()) -> dict[str, str]:
    locale = {name: os.environ[name] for name in ("LANG", "LC_ALL") if name in os.environ}
    return clean_environment(home, temporary) | locale | path_with(path)


def with_network_closed(env: Mapping[str, str]) -> dict[str, str]:
    """As far as that can be done with no namespace. Some clients read only lower-case names."""
    names = (str.upper,) if sys.platform == "win32" else (str.upper, str.lower)
    own = {name.upper(): value for name, value in env.items()}
    proxy = {case(name): own.get(name, it) for name, it in _DEAD_PROXY.items() for case in names}
    return guarded({**proxy, "NODE_USE_ENV_PROXY": "1", **env}, hosts=_THIS_MACHINE)


def path_with(folders: Sequence[Path]) -> dict[str, str]:
    return {"PATH": os.pathsep.join([*map(str, folders), *os.get_exec_path()])} if folders else {}


def _check_abilities(preset: Preset, path: Path, placeholders: list[str]) -> None:
    stand_ins = [each for each in (preset.shell_tool, preset.probe_tool) if each]
    if len(stand_ins) > 1 or not (stand_ins or preset.tools):
        raise BadInput(
            f"{path}: it needs [tools], or either a shell-tool or a probe-tool.",
            'Name a tool for the model to call, as in shell-tool = { name = "bash" }. '
            "`turnproof doctor` proposes them.",
        )
    implied = preset.implied()
    declared = [*preset.capabilities, *(name for name, (value, _) in implied.items() if value)]
    preset.capabilities = tuple(dict.fromkeys(name.strip().lower() for name in declared))
    for name, (value, example) in implied.items():
        if name in preset.capabilities and not value:
            raise BadInput(
                f"{path}: it declares {name}, and lacks the key that describes that.",
                f"Add it, as in {example}.",
            )
    for name in preset.capabilities:
        if name not in preset.declarable:
            advice = f"A preset can declare {', '.join(preset.declarable)}."
            raise no_such("capability", name, preset.declarable, advice, str(path))
    if "stream-timeout" in preset.capabilities and "timeout" not in " ".join(placeholders):
        raise BadInput(
            f"{path}: it declares stream-timeout, and does not set the agent's timeout.",
            "Put {{stream_timeout_s}} or {{stream_timeout_ms}} where the agent reads it.",
        )
