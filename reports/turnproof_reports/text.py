"""Keeps text from a target as text, wherever it is shown."""

import re
import shlex
import sys
from collections.abc import Iterable

# Controls, line separators, marks that reorder text, and what XML or UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!$@]|:(?! )|(?<=www)\.")
_PLAIN_ON_WINDOWS = re.compile(r"[\w./\\:=+-][\w./\\:=+~-]*")


def printable(text: str) -> str:
    """One line, with every control character spelt out."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def whole_characters(text: str) -> str:
    """JavaScript can cut an emoji in two. This joins such halves, and replaces a lone one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable_lines(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in text.split("\n"))


def markdown(text: str) -> str:
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", printable(text))


def fenced(text: str) -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{printable_lines(text)}\n{fence}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def without_its_middle(text: str, limit: int) -> str:
    """What is new in a long message is mostly at its end."""
    start = limit // 3
    return text if len(text) <= limit else f"{text[:start]} ... {text[start + 5 - limit :]}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shell_command(words: Iterable[str]) -> str:
    """The command as it is typed into this system's shell."""
    if sys.platform == "win32":
        return " ".join(w if _PLAIN_ON_WINDOWS.fullmatch(w) else _double_quoted(w) for w in words)
    return shlex.join(words)


def _double_quoted(word: str) -> str:
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2", word).replace('"', '""') + '"'
