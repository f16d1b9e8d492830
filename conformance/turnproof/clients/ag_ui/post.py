"""One POST, and the server-sent events that answer it, read as the official client reads them."""

import io
from collections.abc import Iterator
from contextlib import closing, suppress
from http.client import HTTPException, HTTPResponse

from turnproof.clients.browser.stream import BROKEN_OFF, BadStream, CutOff, javascript_decoder
from turnproof.clients.posting import Json, NoRun, Post
from turnproof_reports.text import printable, shorten

_MOST_EVENT_CHARACTERS = 10 * 2**20  # the official client's limit
_MOST_SHOWN = 400
_PROTOBUF = "application/vnd.ag-ui.event+proto"
_NOT_LF = (
    "its lines end in CRLF or CR, and AG-UI requires LF. CRLF is the default of sse-starlette, so "
    'if you use that, write EventSourceResponse(..., sep="\\n")'
)
_DECODER = javascript_decoder()


class RunPost(Post):
    def events(self) -> Iterator[Json]:
        response = self.response()
        with closing(self.connection), response:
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
            if not has_events and not self.has_hung_up:
                why = f"It begins: {printable(beginning)}" if beginning else "It is empty."
                why = f"That is because {_NOT_LF}." if "\rdata:" in beginning else why
                raise CutOff(f"The answer, whose type is {kind}, has no event. {why}")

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
        if self.has_hung_up:
            return
        if not is_complete:
            raise CutOff(BROKEN_OFF)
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
