"""What `useChat` keeps as the input of a call whose arguments have not all come."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import UNSET

from turnproof.clients.ai_sdk.chunks import parse

_TOKEN = re.compile(
    r'"(?:[^"\\]|\\u[0-9a-fA-F]{4}|\\[^u])*+(?P<quote>"?)'
    r"|-?[0-9]+(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?|[tfn][a-z]*|[][{}:,]"
)
_CLOSERS = {"{": "}", "[": "]"}


class PartialInput(NamedTuple):
    """It is parsed only if it is sent, since to do that for each delta takes quadratic time."""

    text: str

    def value(self) -> Any:
        for text in (self.text, _closed(self.text)):
            with suppress(ValueError, RecursionError):
                return parse(text)
        return UNSET


def _closed(text: str) -> str:
    """The text up to its last value, with all that is open there closed."""
    closers: list[str] = []
    end, rest, is_a_key = 0, "", False
    for token in _TOKEN.finditer(text):
        word, is_cut = token[0], token["quote"] == ""
        if word in ",:":
            is_a_key = word == "," and closers[-1:] == ["}"]
        elif word in _CLOSERS:
            closers.append(_CLOSERS[word])
            end, is_a_key = token.end(), word == "{"
        elif word in "}]":
            del closers[-1:]
            end = token.end()
        elif not is_a_key:
            whole = next((each for each in ("true", "false", "null") if each.startswith(word)), "")
            end, rest = token.end(), '"' if is_cut else whole[len(word) :]
        if is_cut or (end and not closers):
            break
    return text[:end] + rest + "".join(reversed(closers))
