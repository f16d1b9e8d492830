"""One POST, and the server-sent events that answer it, read as the official client reads them."""

import io
import json
import math
import socket
import string
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from decimal import Decimal
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any, NoReturn
from urllib.parse import quote, urljoin, urlsplit

import msgspec

from turnproof_reports.text import printable, shorten

Json = dict[str, Any]
_MOST_EVENT_CHARACTERS, _MOST_REDIRECTS = 10 * 2**20, 20  # the official client's limits
_MOST_SHOWN = 400
_PROTOBUF = "application/vnd.ag-ui.event+proto"
_NOT_LF = (
    "its lines end in CRLF or CR, and AG-UI requires LF. CRLF is the default of sse-starlette, so "
    'if you use that, write EventSourceResponse(..., sep="\\n")'
)


class NoRun(Exception):
    """The server has turned the request down, or has not answered it."""


class BadStream(Exception):
    """The official client would give up on the stream."""


class CutOff(Exception):
    """The response broke off, or had no event in it."""


def as_json(value: object) -> bytes:
    """Half of an emoji is written as an escape, as JavaScript does. msgspec refuses to write it."""
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


class Post:
    def __init__(self, url: str, headers: Mapping[str, str], body: Json) -> None:
        self._address, self._has_hung_up = urlsplit(url), False
        self._headers = {**headers, "Accept": "text/event-stream"}
        self._send(url, as_json(body))

    def events(self) -> Iterator[Json]:
        response = self._response()
        with closing(self._connection), response:
            kind = response.getheader("Content-Type", "none")
            if response.status in (204, 205):
                raise NoRun(f"HTTP {response.status}: the answer has no body.")
            if kind == _PROTOBUF:
                raise NoRun("The answer is in protobuf, and only text/event-stream was asked for.")
            beginning, has_events = "", False
            for block in self._blocks(response):
                beginning = beginning or "".join(block)[:_MOST_SHOWN]
                if data := _data_in(block):
                    has_events = True
                    yield _event_of(data)
            if not has_events and not self._has_hung_up:
                why = f"It begins: {printable(beginning)}" if beginning else "It is empty."
                why = f"That is because {_NOT_LF}." if "\rdata:" in beginning else why
                raise CutOff(f"The answer, whose type is {kind}, has no event. {why}")

    def finish(self) -> None:
        """For a request that is answered with no events."""
        self._response().close()
        self._connection.close()

    def hang_up(self) -> None:
        self._has_hung_up = True
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _send(self, url: str, body: bytes | None) -> None:
        self._url, self._body = url, body
        target = quote(urlsplit(url)._replace(scheme="", netloc="").geturl(), string.punctuation)
        headers = self._headers | ({"Content-Type": "application/json"} if body else {})
        self._connection = HTTPConnection(self._address.netloc)
        with suppress(OSError):  # a server may refuse a body before it has all of it
            self._connection.request("POST" if body else "GET", target, body, headers)
        self._socket: socket.socket | None = self._connection.sock
        if self._has_hung_up:  # while a redirect was being followed
            self.hang_up()

    def _response(self) -> HTTPResponse:
        for _ in range(_MOST_REDIRECTS + 1):
            if self._socket is None:
                raise NoRun("The server does not listen.")
            try:
                response = self._connection.getresponse()
                if 200 <= response.status < 300:
                    return response
                with closing(self._connection), response:
                    location = response.getheader("Location")
                    if response.status not in (301, 302, 303, 307, 308) or location is None:
                        words = response.read(_MOST_SHOWN).decode(errors="replace")
                        raise NoRun(f"HTTP {response.status}: {words}")
            except (OSError, HTTPException):
                self._connection.close()
                raise NoRun("The connection ended with no answer.") from None
            self._send(self._own_url(location), self._body if response.status >= 307 else None)
        self._connection.close()
        raise NoRun(f"The server has redirected the request more than {_MOST_REDIRECTS} times.")

    def _own_url(self, location: str) -> str:
        """The request and its headers go to no address but that of the server under test."""
        with suppress(ValueError):
            parts = urlsplit(url := urljoin(self._url, location).partition("#")[0])
            is_own_host = parts.hostname in (self._address.hostname, "localhost")
            if is_own_host and (parts.scheme, parts.port) == ("http", self._address.port):
                return url
        raise NoRun(
            f"The server redirects to {shorten(location, _MOST_SHOWN)}, which is not its own "
            "address. Give the file the url of the route that answers."
        )

    def _blocks(self, response: HTTPResponse) -> Iterator[list[str]]:
        """The lines up to each empty one. Only LF ends a line, and only LF LF ends an event."""
        text = io.TextIOWrapper(response, "utf-8-sig", "replace", newline="\n")
        block: list[str] = []
        size, is_whole = 0, None
        try:
            while line := text.readline(_MOST_EVENT_CHARACTERS + 1):
                if line == "\n":
                    yield block
                    block, size, is_whole = [], 0, None
                    continue
                if (size := size + len(line)) > _MOST_EVENT_CHARACTERS:
                    raise BadStream("an event has more than 10 MB")
                if is_whole and _data_in([line]).strip(" \t\r\n"):
                    # The official client fails on it too, but only once the response has ended.
                    raise BadStream(_NOT_LF)
                if line == "\r\n" and is_whole is None and (data := _data_in(block)):
                    is_whole = _is_an_event(data)
                block.append(line)
            is_complete = not response.length
        except HTTPException:  # Node's fetch lets `Connection: close` stand for the last chunk
            is_complete = response.will_close
        except OSError:
            is_complete = False
        if self._has_hung_up:
            return
        if not is_complete:
            raise CutOff("The connection broke before the response was complete.")
        yield block


def _data_in(lines: list[str]) -> str:
    return "".join(f"{line[5:].rstrip(chr(10))}\n" for line in lines if line.startswith("data:"))


def _is_an_event(data: str) -> bool:
    with suppress(BadStream):
        return bool(_event_of(data))
    return False


def _event_of(data: str) -> Json:
    shown = shorten(data.strip(), 100)
    try:
        event = _DECODER.decode(data)
    except ValueError as error:
        if "\r\r" in data or "\r\n" in data.rstrip():
            raise BadStream(_NOT_LF) from None
        raise BadStream(f"an event's data is not one JSON value ({error}): {shown}") from None
    if not (isinstance(event, dict) and isinstance(event.get("type"), str) and event["type"]):
        raise BadStream(f"an event's data is not an object with a type: {shown}")
    return event


def _number(text: str) -> float | None:
    """JavaScript has one kind of number, so 1.0 is an integer and a long one is rounded."""
    number = float(text)
    if number.is_integer() and abs(number) < 1e21:
        return int(Decimal(repr(number)))
    return number if math.isfinite(number) else None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")


_DECODER = json.JSONDecoder(parse_float=_number, parse_int=_number, parse_constant=_refuse)
