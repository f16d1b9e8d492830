"""Reads a terminal program's screen by the patterns of its preset."""

import re
from collections.abc import Sequence
from typing import Literal

from turnproof.wire.messages import Screen

State = Literal["asking", "working", "your_move"]
DRAWING = "\u2500-\u259f\u2800-\u28ff"
"""The characters of boxes, bars and most spinners."""
A_NO = r"(?i)\b(no|deny|reject|decline|cancel)\b"
_LAYOUT = re.compile(rf"[\s{DRAWING}]+")


def state_of(lines: Sequence[str], words: Screen) -> State | None:
    """The first that matches wins, since most programs keep their prompt while they work."""
    text = "\n".join(line.rstrip() for line in lines)
    states: tuple[State, ...] = ("asking", "working", "your_move")
    return next((state for state in states if matches(getattr(words, state), text)), None)


def matches(pattern: str | None, text: str) -> bool:
    return pattern is not None and re.search(pattern, text, re.MULTILINE) is not None


def unwrapped(*texts: str) -> str:
    """With no space and no border, so that a text is found again however it was wrapped."""
    return _LAYOUT.sub("", "".join(texts))
