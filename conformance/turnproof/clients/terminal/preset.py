"""The preset of a terminal program: an ACP agent's, with what its screen says and its keys."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec

from turnproof import protocol
from turnproof.base.errors import BadInput
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.clients.acp import preset as acp
from turnproof.clients.preset import PROFILES as OF_ANY_AGENT
from turnproof.clients.preset import NotEmpty

SHIPPED = Path(__file__).with_name("presets")
PROFILES = ("workbench", *OF_ANY_AGENT)
NOTHING = "(?!)"
"""The pattern of a draft, which no screen matches."""
_ON_A_SCREEN = ("compaction", "other-servers", "step-limit", "stream-timeout", "subagents")
_NOT_SHARED = ("command", "notes", "known-to-makers")
_Pattern = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=400)]
_Presses = Annotated[tuple[NotEmpty, ...], msgspec.Meta(max_length=20)]


class Patterns(msgspec.Struct, forbid_unknown_fields=True):
    ready: _Pattern = NOTHING
    working: _Pattern = NOTHING
    asking: _Pattern | None = None
    """An agent that never asks has none."""
    failed: _Pattern | None = None
    """It is looked for below the message of a Turn to which the model gave no whole answer."""
    denying: _Pattern | None = None
    """The words by which a request offers a no."""
    dialog: _Pattern | None = None
    """A question at its start or in a Turn, which Enter answers."""


class KeyPresses(msgspec.Struct, forbid_unknown_fields=True):
    send: _Presses = ("\r",)
    interrupt: _Presses = ("\x1b",)
    allow: _Presses = ("\r",)
    deny: _Presses = ("\x1b",)
    clear: _Presses = ("\x15",)
    """Empties the input."""
    always: _Presses = ()
    new: _Presses = ()
    """Begins a new conversation, so that one start can serve several cases."""
    quit: _Presses = ()


class TerminalPreset(acp.AgentPreset, kw_only=True):
    extends: NotEmpty | None = None
    """The ACP preset whose settings it shares."""
    resume: tuple[str, ...] = ()
    """The words after its command that open its latest conversation again."""
    screen: Patterns = msgspec.field(default_factory=Patterns)
    keys: KeyPresses = msgspec.field(default_factory=KeyPresses)

    placeholders = (*acp.AgentPreset.placeholders, "python")

    @property
    def words(self) -> protocol.Screen:
        screen, keys = self.screen, self.keys
        return protocol.Screen(
            working=screen.working,
            your_move=screen.ready,
            asking=screen.asking,
            denying=screen.denying,
            are_patterns=True,
            keys=protocol.Keys(
                send=keys.send, interrupt=keys.interrupt, allow=keys.allow, deny=keys.deny
            ),
        )


def load_preset(path: Path, *, is_a_draft: bool = False) -> TerminalPreset:
    preset = as_shape(_with_what_it_extends(path), TerminalPreset, path)
    preset.check(path, is_a_draft=is_a_draft)
    # A screen has one conversation, and no place for a client's tools, its modes or its counts.
    preset.capabilities = (
        *(name for name in preset.capabilities if name in _ON_A_SCREEN),
        *(["command-grants"] if preset.keys.always else []),
        *(["resume"] if preset.resume else []),
    )
    for name, pattern in msgspec.structs.asdict(preset.screen).items():
        _check_pattern(name, pattern, path, is_a_draft=is_a_draft)
    for name in ("send", "interrupt", "allow", "deny", "clear"):
        if not getattr(preset.keys, name):
            raise BadInput(f"{path}: keys.{name} is empty.", "Give a key, or leave that line out.")
    return preset


def _with_what_it_extends(path: Path) -> dict[str, Any]:
    own = read_toml(path)
    if not isinstance(name := own.get("extends"), str):
        return own
    base = read_toml(acp.find_preset(name, path.parent))
    merged = {key: value for key, value in base.items() if key not in _NOT_SHARED} | own
    for key in ("env", "files"):
        if isinstance(base.get(key), dict) and isinstance(own.get(key), dict):
            merged[key] = base[key] | own[key]
    return merged


def _check_pattern(name: str, pattern: str | None, path: Path, *, is_a_draft: bool) -> None:
    if pattern == NOTHING and not is_a_draft:
        raise BadInput(
            f"{path}: its [screen] has no `{name}`.", "`turnproof doctor` proposes the patterns."
        )
    try:
        matches_anything = pattern is not None and re.search(pattern, "")
    except re.error as error:
        raise BadInput(
            f"{path}: screen.{name} is no regular expression: {error}.",
            "Put a backslash before a sign such as ( or +, and the pattern in single quotes.",
        ) from None
    if matches_anything:
        raise BadInput(
            f"{path}: screen.{name} matches even an empty screen.",
            "Give words that the screen has only then. Put a backslash before | or *.",
        )
