"""One response of a chat route, read as the official client reads it."""

import io
from collections.abc import Callable, Iterator
from contextlib import closing
from http.client import HTTPException, HTTPResponse

from turnproof.clients.ai_sdk.chunks import chunk_of
from turnproof.clients.browser.stream import BROKEN_OFF, BadStream, CutOff, Ending, Stream
from turnproof.clients.posting import Json, NoRun
from turnproof_reports.text import printable, shorten

_MOST_EVENT_CHARACTERS = 64 * 2**20  # the official client's limit
_MOST_DETAIL, _MOST_SHOWN = 1000, 400


class ChatStream(Stream):
    """Its own endings are `ready`, `abort`, and `no content` for a 204."""

    _beginning = ""

    def _read(self, on_event: Callable[[Json], None]) -> Ending:
        ending, response = Ending("ready"), self.post.response()
        with closing(self.post.connection), response:
            if response.status == 204:
                return Ending("no content", "HTTP 204: the answer has no body.")
            if response.status == 205:
                raise NoRun("HTTP 205: the answer has no body.")
            for data in self._events(response):
                if data == "[DONE]":
                    continue
                on_event(chunk := chunk_of(data))
                if chunk["type"] == "error":
                    return Ending("error", shorten(chunk["errorText"], _MOST_DETAIL))
                if chunk["type"] == "abort":
                    ending = Ending("abort")
        if self.events:
            return ending
        kind = response.getheader("Content-Type", "none")
        begins = f"It begins: {printable(self._beginning)}" if self._beginning else "It is empty."
        return Ending(
            "empty", f"The answer, whose type is {kind}, has no UI message chunk. {begins}"
        )

    def _events(self, response: HTTPResponse) -> Iterator[str]:
        """The data of each server-sent event. One that no empty line ends is dropped."""
        text = io.TextIOWrapper(response, "utf-8-sig", "replace")
        lines: list[str] = []
        size = 0
        try:
            while line := text.readline(_MOST_EVENT_CHARACTERS + 1):
                self._beginning = self._beginning or line.strip()[:_MOST_SHOWN]
                if size + len(line) > _MOST_EVENT_CHARACTERS:
                    raise BadStream("an event has more than 64 MB")
                field, _, value = line.removesuffix("\n").partition(":")
                if field == "data":
                    lines.append(value.removeprefix(" "))
                    size += len(line)
                elif line == "\n" and lines:
                    yield "\n".join(lines)
                    lines, size = [], 0
        except (HTTPException, OSError):
            raise CutOff(BROKEN_OFF) from None
        if response.length or self.post.has_hung_up:
            raise CutOff(BROKEN_OFF)
