"""What the user's class derives from, and what its methods yield."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPException, HTTPResponse
from io import TextIOWrapper
from typing import Any

from turnproof.clients.posting import NoRun, Post
from turnproof.timeline.messages import heard

_STREAMS = ("text/event-stream", "ndjson", "jsonl")


@dataclass(frozen=True)
class Text:
    """The next piece of the agent's answer."""

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"Text takes a string, and was given {self.text!r:.100}")


@dataclass(frozen=True)
class Ask:
    """A request for approval."""

    id: Any
    """Whatever `answer` needs to name it. While it is open, the same id is the same request."""
    shown: Any
    """What the person sees of the call, with its arguments: a string, or anything like JSON."""
    calls: int = 1
    """More, if one answer is for a whole batch."""


@dataclass(frozen=True)
class Completed:
    """The Turn has ended with its answer."""


@dataclass(frozen=True)
class Stopped:
    """The server says that the Turn was stopped."""


@dataclass(frozen=True)
class Failed:
    """The Turn has ended in an error."""

    why: Any = ""
    """What the person is told."""


class Refused(Exception):
    """The server has turned a request down or broken off its answer, as the message says."""


Event = Text | Ask | Completed | Stopped | Failed
Events = Iterable[Event] | None


class Client:
    """One conversation with your server, as its own front end would hold it.

    Each call of a method runs on a thread of its own, and may block.
    """

    url: str
    """The file's `url` with no slash at its end. Reach the server only through this address."""
    headers: Mapping[str, str]
    """Those of the file."""
    conversation: str
    """A new UUID. `begin` may put the server's own id in its place."""
    hang_up: Callable[[], None]
    """Closes every connection to the server, as a closed tab does."""

    def begin(self) -> None:
        """Optional. It is called once, before the first message."""

    def connect(self) -> None:
        """Optional. Makes a connection that you keep: after `begin`, a hang-up and a restart."""

    def send(self, text: str) -> Events:
        """Sends the message, and yields what comes back until the Turn ends or asks."""
        raise NotImplementedError

    def answer(self, request: Any, allow: bool) -> Events:
        """Answers the `Ask` with that id, and yields as `send` does, unless that is still at it."""
        raise NotImplementedError

    def stop(self) -> Events:
        """Optional. Does what the Stop button does. Without it, a stop is a hang-up."""
        raise NotImplementedError

    def post(self, path: str, body: Mapping[str, Any] | None = None) -> Iterator[Any]:
        """Posts JSON at once, and gives the answer's JSON: each event or line, or else the whole.

        Raises `Refused` for an error's status, or a connection that breaks.
        """
        return _answer_to(Post(self.url + path, self._headers, dict(body or {})))

    def get(self, path: str) -> Iterator[Any]:
        """As `post`, with no body."""
        return _answer_to(Post(self.url + path, self._headers, None))

    @property
    def _headers(self) -> dict[str, str]:
        return {"Accept": "text/event-stream, application/json", **self.headers}


def _answer_to(post: Post) -> Iterator[Any]:
    try:
        response = post.response()
    except NoRun as refusal:
        raise Refused(str(refusal)) from None
    is_a_stream = any(kind in response.getheader("Content-Type", "") for kind in _STREAMS)
    values = _values_in(post, response, is_a_stream=is_a_stream)
    return values if is_a_stream else iter(list(values))


def _values_in(post: Post, response: HTTPResponse, *, is_a_stream: bool) -> Iterator[Any]:
    with closing(post.connection), TextIOWrapper(response, "utf-8-sig", "replace") as lines:
        is_sse = "event-stream" in response.getheader("Content-Type", "")
        try:
            texts = _events_in(lines) if is_sse else lines if is_a_stream else [lines.read()]
            for value in (_value_of(text) for text in texts if text.strip()):
                heard("the server's event" if is_a_stream else "the server's answer", value)
                yield value
        except (OSError, HTTPException):
            raise Refused("The connection broke before the answer was complete.") from None


def _events_in(lines: Iterable[str]) -> Iterator[str]:
    """The data of each server-sent event. One with a name is `{event, data}`."""
    fields: list[tuple[str, str]] = []
    for line in lines:
        if line != "\n":
            name, _, value = line.removesuffix("\n").partition(":")
            fields.append((name, value.removeprefix(" ")))
            continue
        data = "\n".join(value for name, value in fields if name == "data")
        if event := dict(fields).get("event"):
            data = json.dumps({"event": event, "data": _value_of(data)})
        fields = []
        yield "" if data == "[DONE]" else data


def _value_of(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text
