"""The TOML file that lists a Run's Steps."""

import tomllib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from typing import Any

from msgspec import Struct

from turnproof_ref.records import Step

MAX_BYTES = 1024 * 1024
MAX_STEPS = 200

_SHAPE = 'Give each Step a [[steps]] table, with a `prompt` or with kind = "interactive".'
_TITLE_LENGTH = 60


class Plan(Struct, frozen=True):
    title: str
    steps: tuple[Step, ...]
    agent: str | None = None


CONVERSATION = Plan("Conversation", (Step("interactive", "Conversation"),))


class BadRunFile(Exception):
    """Its arguments are the cause and the next step."""


def read_plan(path: Path) -> Plan:
    table = _fields(_toml(path), str(path), ("title", "agent"), lists=("steps",))
    steps = table.get("steps", [])
    if not 0 < len(steps) <= MAX_STEPS:
        raise BadRunFile(f"{path} has {len(steps)} Steps, and a Run has 1 to {MAX_STEPS}.", _SHAPE)
    return Plan(
        _title(table.get("title", "")) or path.stem,
        tuple(_step(step, f"{path}, Step {number}") for number, step in enumerate(steps, 1)),
        table.get("agent"),
    )


def _toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadRunFile(f"{path} is past the limit of 1 MiB.", "Shorten its prompts.")
        is_wide = content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        return tomllib.loads(content.decode("utf-16" if is_wide else "utf-8-sig"))
    except OSError as error:
        raise BadRunFile(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    except UnicodeDecodeError:
        raise BadRunFile(f"{path} is not UTF-8.", "Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise BadRunFile(f"{path} is not TOML: {error}.", "Correct it there.") from None


def _step(table: object, place: str) -> Step:
    fields = _fields(table, place, ("kind", "title", "prompt"))
    kind, prompt = fields.get("kind", "agent").strip().lower(), fields.get("prompt", "").strip()
    title = _title(fields.get("title", ""))
    if kind == "agent" and prompt:
        return Step("agent", title or _title(prompt), prompt)
    if kind == "interactive" and not prompt:
        return Step("interactive", title or "Conversation")
    faults = {
        "agent": "an agent Step needs a prompt",
        "interactive": "the person gives the prompts",
    }
    raise BadRunFile(f"{place}: {faults.get(kind, f'there is no kind {kind!r}')}.", _SHAPE)


def _fields(
    table: object, place: str, texts: tuple[str, ...], lists: tuple[str, ...] = ()
) -> dict[str, Any]:
    """Keys may be in any letter case."""
    if not isinstance(table, dict):
        raise BadRunFile(f"{place} is not a table.", _SHAPE)
    fields: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower()
        if key not in texts + lists or key in fields:
            fault = "is there twice" if key in fields else "is unknown"
            raise BadRunFile(
                f"{place}: the key `{written}` {fault}.", f"Use {', '.join(texts + lists)}."
            )
        if key in texts and not isinstance(value, str):
            raise BadRunFile(f"{place}: `{written}` is not text.", "Put it in quotes.")
        if key in lists and not isinstance(value, list):
            raise BadRunFile(f"{place}: `{written}` is not a list.", _SHAPE)
        fields[key] = value
    return fields


def _title(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _TITLE_LENGTH else words[: _TITLE_LENGTH - 3] + "..."
