"""How one provider's requests are read and judged, and its answers and errors written."""

import json
import math
import os
import re
import time
from collections.abc import Iterable, Mapping
from email.utils import formatdate
from typing import Any, ClassVar, Literal

from turnproof.timeline.request import ModelRequest, Objection, Part

ModelError = Literal[
    "bad-request", "bad-key", "spent-quota", "overflow", "rate-limit", "overload", "server-error",
    "unpaid", "forbidden", "not-found", "unusable", "conflict", "timeout", "bad-gateway",
]  # fmt: skip
NEAREST: dict[ModelError, ModelError] = {
    **dict.fromkeys(("not-found", "unusable"), "bad-request"),
    **dict.fromkeys(("conflict", "timeout"), "server-error"),
    "unpaid": "spent-quota",
    "forbidden": "bad-key",
}
"""The errors that only some providers have, each with the one that is sent in its place."""
Spelling = Literal["seconds", "lower-case", "date", "milliseconds"]
Dialect = Literal["one-event", "nulls", "gateway"]
"""How other servers stream: in one event, or with unused fields null or, at a gateway, blank."""
CONTEXT_WINDOW = 200_000
"""In tokens. A preset tells the target so."""
Finish = Literal["stop", "calls", "length"]
Events = Iterable[Any]
MODEL = "witness"
_SHARE = 3  # it is small, since a runtime may report it apart, which loosens the check of the sum
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class ModelFormat:
    """One request in a provider's format, and its answer.

    An event is a JSON value or a string, for a `data:` line. One that is bytes is sent as it is.
    """

    route: ClassVar[str]
    """A regular expression for the path that is posted to, such as `/v1/answers`."""
    names_events: ClassVar[bool] = False
    """Each event's `type` is also on an `event:` line."""
    # What the provider does, and its SDK reads. A journey sends nothing else.
    has_lines: ClassVar[bool] = True
    has_comments: ClassVar[bool] = True
    streams_arguments: ClassVar[bool] = True
    interleaves_calls: ClassVar[bool] = False
    asks_to_wait_on: ClassVar[tuple[ModelError, ...]] = ("rate-limit", "overload")
    """Only these errors say how long to wait."""
    errors_in_stream: ClassVar[tuple[ModelError, ...]] = ()
    """A request for a stream gets these as its events, with the status 200."""
    more_errors: ClassVar[tuple[ModelError, ...]] = ()
    """Those of `NEAREST` that the provider documents, and `error` can write."""
    takes_repeated_ids: ClassVar[bool] = False
    """Some servers of this format number the calls of each answer from the start."""
    has_dialects: ClassVar[bool] = False
    """It can stream in each `Dialect`."""
    has_shares: ClassVar[bool] = False
    """Its usage tells of cached tokens and of reasoning, as `shares` gives them."""

    def __init__(self, path: str, body: Any, issued: dict[str, Any]) -> None:
        self.id = os.urandom(6).hex()
        self.issued = issued
        """What the provider remembers from one request of the case to the next."""
        self.parts: list[Part] = []
        """The answer so far."""
        self.reports_usage = True
        self.fills_the_window = False
        """It reports that the request took up nearly all of the context window."""
        self.is_talkative = False
        """As some servers do, it streams running totals, and a closing line after an error."""
        self.spelling: Spelling = "seconds"
        self.dialect: Dialect | None = None
        self.request = self.read(path, body)

    def read(self, path: str, body: Any) -> ModelRequest:
        raise NotImplementedError

    def objections(self) -> Iterable[Objection]:
        """Lists only what the provider is known to refuse."""
        return ()

    def half_characters(self, provider_says: str) -> Iterable[Objection]:
        """JavaScript leaves half of an emoji where it cuts a text, and strict JSON has none."""
        for place, message in enumerate(self.request.messages):
            if any(_SURROGATE.search(part.text) for part in message.parts):
                why = "its text has half of a character, a lone surrogate"
                yield Objection(place, why, provider_says=provider_says)

    def whole(self, finish: Finish) -> object:
        """The answer to a request that does not stream."""
        raise NotImplementedError

    def opening(self) -> Events:
        return ()

    def begun(self, part: Part) -> Events:
        """The part has no text yet."""
        return ()

    def more(self, part: Part, text: str) -> Events:
        return ()

    def done(self, part: Part, *, is_whole: bool) -> Events:
        return ()

    def closing(self, finish: Finish) -> Events:
        return ()

    def packed(self, event: Any) -> bytes | None:
        """The bytes of an event, in a format whose stream is not made of `data:` lines."""
        return None

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        """The status and the body, whose message has those words in it."""
        raise NotImplementedError

    def refusal(self, objection: Objection) -> tuple[int, object]:
        """The status and the body for a request that `objections` has found fault with."""
        return self.error("bad-request", objection.in_full, None)

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        """The provider's own headers, on an answer or an error with that status."""
        return {} if wait_s is None else self.wait_headers(wait_s)

    def wait_headers(self, wait_s: int) -> dict[str, object]:
        """A date has whole seconds, so it is rounded up."""
        if self.spelling == "date":
            now = time.time()
            dates = {"Retry-After": math.ceil(now + wait_s), "Date": now}
            return {name: formatdate(when, usegmt=True) for name, when in dates.items()}
        if self.spelling == "milliseconds":
            return {"retry-after-ms": wait_s * 1000, "Retry-After": wait_s}
        return {"retry-after" if self.spelling == "lower-case" else "Retry-After": wait_s}

    def error_event(self, words: str) -> object:
        """A passing error in mid-stream."""
        return self.error("server-error", words, None)[1]

    def failing(self, kind: ModelError, words: str) -> Events:
        """The last events of a stream that ends in a `server-error` or in `errors_in_stream`."""
        yield self.error_event(words)

    @classmethod
    def store(cls, path: str, body: bytes, issued: dict[str, Any]) -> object:
        """The answer to a post that puts something in `issued` for later requests, or None."""
        return None

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        """The answer on another route of the provider, such as its list of models, or None."""
        return None

    @property
    def tokens(self) -> tuple[int, int]:
        """Returns the number of tokens that came in, and the number that went out."""
        read = CONTEXT_WINDOW * 99 // 100 if self.fills_the_window else tokens_in(self.request.size)
        return read, tokens_in(sum(len(part.text) for part in self.parts))

    @property
    def shares(self) -> tuple[int, int]:
        """How many of those tokens were cached, and were reasoning. They are part of the counts."""
        read, written = self.tokens
        return (min(read - 1, _SHARE), min(written - 1, _SHARE)) if self.has_shares else (0, 0)

    def worded(self, usual: str, words: str) -> str:
        """An error's message. The provider's usual text may have `{tokens}` and `{limit}`."""
        tokens = self.tokens[0]
        return f"{usual.format(tokens=tokens, limit=tokens - 1)} {words}".strip()

    def place_of(self, part: Part) -> int:
        return next(place for place, each in enumerate(self.parts) if each is part)


def tokens_in(characters: int) -> int:
    return characters // 4 + 1


def as_json(value: object) -> str:
    """Writes JSON as providers do, with no escaping to ASCII."""
    return json.dumps(value, ensure_ascii=False)


def text_of(content: Any) -> str:
    """Of a string, or a list of blocks with `text`."""
    if isinstance(content, list):
        return "\n".join(str(block["text"]) for block in content if "text" in block)
    return str(content or "")


def by_name(tools: Iterable[Any], *fields: str) -> dict[str, Any]:
    """The schema of each tool that has a name, from the first of those fields that it has."""
    named = (tool for tool in tools if isinstance(tool, dict) and "name" in tool)
    return {str(tool["name"]): next(filter(None, map(tool.get, fields)), {}) for tool in named}


def as_object(arguments: str) -> object:
    """For a format that has no way to say arguments that do not parse."""
    try:
        return json.loads(arguments)
    except ValueError:
        return {}
