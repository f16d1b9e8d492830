"""Keeps the database's password out of what is recorded and shown."""

import os
import re
from typing import Any, TypeVar
from urllib.parse import unquote

import msgspec

from turnproof.postgres import DSN

HIDDEN = "***"
_IN_AN_ADDRESS = re.compile(
    r"(postgres(?:ql)?://[^:/@\s]*:)([^\s]+)(?=@)"
    r"|([?&]password=)([^&\s]+)"
    r"|(\bpassword\s*=\s*)('(?:[^'\\]|\\.)*'|[^\s'\"]+)"
)

_Value = TypeVar("_Value")


def without_addressed_passwords(text: str) -> str:
    """For a command line, in which a password such as `postgres` is also an ordinary word."""
    return _IN_AN_ADDRESS.sub(lambda found: (found[1] or found[3] or found[5]) + HIDDEN, text)


def without_passwords(value: _Value) -> _Value:
    """Text, or a Struct with text anywhere in it."""
    if value is None or not (passwords := _passwords()):
        return value
    pattern = re.compile("|".join(map(re.escape, passwords)))

    def hide(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: hide(inner) for key, inner in part.items()}
        if isinstance(part, list | tuple):
            return [hide(inner) for inner in part]
        return pattern.sub(HIDDEN, part) if isinstance(part, str) else part

    plain = value if isinstance(value, str) else msgspec.json.decode(msgspec.json.encode(value))
    return msgspec.convert(hide(plain), type(value))


def _passwords() -> list[str]:
    """In each spelling, the longest first."""
    addressed = _IN_AN_ADDRESS.finditer(os.environ.get(DSN, ""))
    written = [found[2] or found[4] or found[6] for found in addressed]
    plain = [re.sub(r"\\(.)", r"\1", word.strip("'")) for word in written]
    found = {*written, *plain, *map(unquote, written), os.environ.get("PGPASSWORD", "")}
    return sorted(filter(None, found), key=len, reverse=True)
