"""Keeps secrets out of what is recorded and shown.

A process learns them with `keep_secret`, and passes its output through `without_secrets`. Only
output is changed: a journey judges what the target really said, so no secret can turn a verdict.
"""

import base64
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

import msgspec

HIDDEN = "***"

_DATABASE = "TURNPROOF_POSTGRES_DSN"
_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|PWD|CREDENTIAL|AUTH|DSN|COOKIE|SESSION|SIGN|PRIVATE|SALT|WEBHOOK"
    r"|BEARER|JWT|CONNECTION|HEADERS|(^|_)(PAT|PW|PIN)($|_)",
    re.IGNORECASE,
)
_PASSWORD_IN_AN_ADDRESS = re.compile(
    r"(\b[a-z][\w+.-]{0,30}://[^:/@\s]*:)([^\s]+)(?=@)"
    r"|([?&]password=)([^&\s]+)"
    r"|(\bpassword\s*=\s*)('(?:[^'\\]|\\.)*'|[^\s'\"]+)"
)
_NAMED_PART = re.compile(r"""(?<![\w-])([\w-]+)["']?\s*[=:]\s*["']?(?=([^\s"'&;,]+))""")
_AFTER_A_SCHEME = re.compile(r"(?:bearer|basic|token|api-?key|bot) +(\S+)", re.IGNORECASE)
# These tell nobody anything, and every report is full of them.
_ORDINARY = re.compile(
    r".{0,3}|[\d.]{1,5}|\W+|(application|text)/[a-z+-]+"
    r"|(\w+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:\d+)?(/(v1/?)?)?"
    r"|true|false|none|null|test|dummy|fake|unused|debug|info|warning|error|default|enabled"
    r"|disabled|local|development|production|openai|anthropic|gemini|turnproof|passed|failed"
    r"|inconclusive|completed|cancelled|interrupted|assistant|user|system|tool|probe|thread"
    r"|session|stop|history|provider|consent",
    re.IGNORECASE,
)
_LONGEST_PLAIN_WORD = 7
_OPAQUE, _PIECE = re.compile(r"[\w+/=.-]{16,}"), 8

_Value = TypeVar("_Value")
_known: set[str] = set()


def looks_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def secrets_in(values: Iterable[tuple[str, str]], *, only_by_name: bool = False) -> set[str]:
    """The values of these variables or headers that must not be shown, and their secret parts."""
    found: set[str] = set()
    for name, value in values:
        is_a_word = value.isalpha() and value.islower() and len(value) <= _LONGEST_PLAIN_WORD
        if looks_secret(name) or not (only_by_name or is_a_word):
            found.update([value, *value.splitlines()])
        found.update(_parts_of(value))
    return {each.strip() for each in found if not _ORDINARY.fullmatch(each.strip())}


def keep_secret(secrets: Iterable[str]) -> None:
    _known.update(secrets)


def without_addressed_passwords(text: str) -> str:
    """For a command line, in which a password such as `postgres` is also an ordinary word."""
    return _PASSWORD_IN_AN_ADDRESS.sub(lambda it: (it[1] or it[3] or it[5]) + HIDDEN, text)


def without_secrets(value: _Value) -> _Value:
    """Text, or a Struct with text anywhere in it."""
    database = [*_passwords_in(os.environ.get(_DATABASE, "")), os.environ.get("PGPASSWORD", "")]
    if not (secrets := {*_known, *filter(None, database)}):
        return value
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    with_texts(value, note)
    whole = "\0".join(texts)
    # Few of them occur, and a search for plain text is much quicker than one for a pattern.
    present = {
        pattern: len(text)
        for secret in secrets
        for text, pattern in _patterns_for(secret).items()
        if text in whole
    }
    if not present:
        return value
    pattern = re.compile("|".join(sorted(present, key=present.__getitem__, reverse=True)))
    return cast(_Value, with_texts(value, lambda text: pattern.sub(HIDDEN, text)))


def _parts_of(value: str) -> Iterator[str]:
    """A program may show the password of a URL, or the token of a header, by itself."""
    yield from _passwords_in(value)
    yield from (part for name, part in _NAMED_PART.findall(value) if looks_secret(name))
    if credentials := _AFTER_A_SCHEME.fullmatch(value):
        yield credentials[1]
        with suppress(ValueError):
            yield base64.b64decode(credentials[1], validate=True).decode().partition(":")[2]


def _passwords_in(address: str) -> Iterator[str]:
    for found in _PASSWORD_IN_AN_ADDRESS.finditer(address):
        written = found[2] or found[4] or found[6]
        yield from (written, re.sub(r"\\(.)", r"\1", written.strip("'")), unquote(written))


@cache
def _patterns_for(secret: str) -> Mapping[str, str]:
    """For each text that gives the secret away, the pattern of what to hide around it."""
    if secret.isalpha() or secret.isdecimal():
        # A word or a number may be part of another. An escape such as \n or %20 is no such part.
        kind, escapes = (r"\d" if secret.isdecimal() else "[a-zA-Z]"), r"(?<=\\[nrt])|(?<=%\w\w)"
        if len(secret) <= _LONGEST_PLAIN_WORD and secret.isascii():
            return {secret: rf"(?:(?<!{kind})|{escapes}){secret}(?!{kind})"}
    escaped = [json.dumps(secret, ensure_ascii=flag)[1:-1] for flag in (True, False)]
    spellings = [secret, *escaped, *(json.dumps(each)[1:-1] for each in escaped)]
    spellings += [repr(secret)[1:-1], repr(secret.encode())[2:-1], secret.replace("/", "\\/")]
    spellings += [quote(secret), quote(secret, safe=""), quote_plus(secret)]
    if len(secret) >= _PIECE:
        spellings.append(base64.b64encode(secret.encode()).decode().rstrip("="))
    patterns = {text: re.escape(text) for text in spellings}
    if _OPAQUE.fullmatch(secret):
        # A long text is shortened before it gets here, and the cut may fall within a key.
        head, tail = secret[:_PIECE], secret[-_PIECE:]
        patterns[head] = rf"{re.escape(head)}[\w+/=.-]*?(?=\.\.\.|…|$)"
        patterns[tail] = rf"(?:^|(?<=\.\.\.)|(?<=\.\.\. )|(?<=…))[\w+/=-]*{re.escape(tail)}"
    return patterns


def with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {with_texts(key, change): with_texts(it, change) for key, it in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(with_texts(each, change) for each in value)
    if isinstance(value, msgspec.Raw):
        return with_texts(msgspec.json.decode(value), change)
    if isinstance(value, msgspec.Struct):
        names = (name for name in value.__struct_fields__ if name not in ("id", "rule"))
        changed = {name: with_texts(getattr(value, name), change) for name in names}
        return msgspec.structs.replace(value, **changed)
    return value
