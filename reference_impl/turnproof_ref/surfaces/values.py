"""The kinds of value that the arguments of `turnproof-ref` take."""

import argparse
import re
from datetime import UTC, datetime
from pathlib import Path

from turnproof_ref.records import LONGEST_SPAN_S

MAX_TEXT = 2000
MAX_NAME = 128
MAX_PATH = 4096

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_NOT_IN_TEXT = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def line(value: str) -> str:
    if len(value) > MAX_TEXT or _NOT_IN_TEXT.search(value):
        raise argparse.ArgumentTypeError(f"give one line of text, of up to {MAX_TEXT} characters")
    return value.strip()


def text(value: str) -> str:
    if not line(value):
        raise argparse.ArgumentTypeError("it is blank")
    return line(value)


def name(value: str) -> str:
    if not re.fullmatch(rf"\w[\w.:@+-]{{0,{MAX_NAME - 1}}}", value):
        raise argparse.ArgumentTypeError(
            f"give up to {MAX_NAME} letters, digits and _ . : @ + -, with a letter or digit first"
        )
    return value


def span(value: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9}) ?([smhd])", value.strip().lower())
    if match is None or not 0 < (seconds := int(match[1]) * _UNITS[match[2]]) <= LONGEST_SPAN_S:
        raise argparse.ArgumentTypeError("give a span of up to ten years, like 90s, 15m, 1h or 2d")
    return seconds


def moment(value: str) -> datetime | int:
    """A time, or a number of seconds from now."""
    if value.lower() == "now":
        return 0
    try:
        return span(value) if len(value) < 8 else datetime.fromisoformat(value).astimezone(UTC)
    except (ValueError, OverflowError, OSError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(
            "give now, a span from now like 15m, or a time like 2030-01-31T09:00"
        ) from None


def path(value: str) -> Path:
    if len(value) > MAX_PATH:  # Windows raises on a much longer one, where others say it is absent
        raise argparse.ArgumentTypeError(f"give a path of up to {MAX_PATH} characters")
    return Path(value)


def whole_number(value: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", value):
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(value)


def counting_number(value: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,11}", value):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(value)


def url(value: str) -> str:
    found = re.fullmatch(
        r"(?ai)https?://([\w.-]+|\[[0-9a-f:]+\])(?::([0-9]+))?(/[\w./~%:-]*)?", value
    )
    if found is None:
        raise argparse.ArgumentTypeError("give a URL like http://127.0.0.1:8080/v1, with no query")
    port(found[2] or "0")
    return value.rstrip("/")


def port(value: str) -> int:
    if not re.fullmatch("[0-9]{1,5}", value) or int(value) > 65535:
        raise argparse.ArgumentTypeError("give a number up to 65535")
    return int(value)


def words(value: str) -> list[str]:
    from turnproof_ref.app.intent.command import words_of

    try:
        return words_of(value)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def command_line(value: str) -> str:
    words(value)
    return text(value)


def schema(value: str) -> str:
    if not re.fullmatch("[a-z_][a-z0-9_]{0,62}", value):
        raise argparse.ArgumentTypeError("give up to 63 small letters, digits and _")
    return value
