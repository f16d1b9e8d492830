"""One POST, and the server-sent events that answer it."""

import json
import socket
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

import msgspec

from turnproof_reports.text import shorten

Json = dict[str, Any]
_MOST_EVENT_BYTES = 64 * 2**20
_MOST_SHOWN = 400


class NoRun(Exception):
    """The server has turned the request down, or has not answered it."""


class BadStream(Exception):
    """The official client would give up on it."""


class Post:
    def __init__(self, url: str, headers: Mapping[str, str], body: Json) -> None:
        parts = urlsplit(url)
        target = parts._replace(scheme="", netloc="").geturl()
        usual = {"Content-Type": "application/json", "Accept": "text/event-stream"}
        self._connection = HTTPConnection(parts.netloc)
        with suppress(OSError):  # a server may refuse a body before it has all of it
            self._connection.request(
                "POST", target, msgspec.json.encode(body), {**headers, **usual}
            )
        self._socket: socket.socket | None = self._connection.sock

    def events(self) -> Iterator[Json]:
        """They end with the connection, in whichever way that ends."""
        with closing(self._connection), self._response() as response:
            if "text/event-stream" not in (kind := response.getheader("Content-Type", "none")):
                raise NoRun(f"The answer's type is {kind}, and not text/event-stream.")
            data: list[bytes] = []
            with suppress(OSError, HTTPException):
                while line := response.readline(_MOST_EVENT_BYTES):
                    if line.startswith(b"data:"):
                        data.append(line[5:].strip())
                    elif data and not line.strip():
                        yield _event_of(b"\n".join(data))
                        data = []
                    if len(line) == _MOST_EVENT_BYTES or sum(map(len, data)) > _MOST_EVENT_BYTES:
                        raise BadStream("an event has more than 64 MB")

    def finish(self) -> None:
        """For a request that is answered with no events."""
        with closing(self._connection):
            self._response().close()

    def hang_up(self) -> None:
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _response(self) -> HTTPResponse:
        if self._socket is None:
            raise NoRun("The server does not listen.")
        try:
            response = self._connection.getresponse()
            if response.status < 300:
                return response
            with response:
                words = response.getheader("Location") or response.read(_MOST_SHOWN).decode(
                    errors="replace"
                )
        except (OSError, HTTPException):
            raise NoRun("The connection ended with no answer.") from None
        raise NoRun(f"HTTP {response.status}: {words}")


def _event_of(data: bytes) -> Json:
    text = data.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if isinstance(event := json.loads(text), dict) and isinstance(event.get("type"), str):
            return {name: value for name, value in event.items() if value is not None}
    raise BadStream(f"this is no event: {shorten(text, 100)}")
