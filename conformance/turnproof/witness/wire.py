"""What the model's wire formats share."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

Calls = Sequence[tuple[str, dict[str, Any]]]

_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"


class Prompt(NamedTuple):
    user_text: str
    has_tools: bool
    follows_a_tool: bool
    streams: bool


class Answer:
    """Each public method gives the next bytes of the HTTP response."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt
        self._has_begun = False
        self._said = ""

    def text(self, text: str) -> bytes:
        self._said += text
        return self._event(self._piece(text)) if self.prompt.streams else b""

    def end(self, calls: Calls) -> bytes:
        raise NotImplementedError

    def error(self) -> bytes:
        """A client error, since clients retry a server's."""
        error = {"code": 400, "message": "The model refuses.", "type": "invalid_request_error"}
        return b"" if self._has_begun else whole({"error": error}, "400 Bad Request")

    def _piece(self, text: str) -> object:
        raise NotImplementedError

    def _event(self, value: object) -> bytes:
        head, self._has_begun = b"" if self._has_begun else _STREAM_HEAD, True
        return head + f"data: {json.dumps(value)}\n\n".encode()


def whole(value: object, status: str = "200 OK") -> bytes:
    body = json.dumps(value).encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\nConnection: close\r\n\r\n".encode() + body
