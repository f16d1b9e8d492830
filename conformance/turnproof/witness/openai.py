"""The wire format of OpenAI's chat completions, streamed or whole."""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n"


class Prompt(NamedTuple):
    user_text: str
    has_tools: bool
    follows_a_tool: bool
    streams: bool


def prompt_of(request: dict[str, Any]) -> Prompt:
    messages = request["messages"]
    return Prompt(
        "\n".join(_text_of(m.get("content")) for m in messages if m["role"] == "user"),
        has_tools=bool(request.get("tools")),
        follows_a_tool=messages[-1]["role"] == "tool",
        streams=bool(request.get("stream")),
    )


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content)
    return str(content or "")


class Answer:
    """Each method gives the next bytes of the HTTP response."""

    def __init__(self, prompt: Prompt) -> None:
        self._streams = prompt.streams
        self._id = os.urandom(6).hex()
        self._has_begun = False
        self._said = ""

    def text(self, text: str) -> bytes:
        self._said += text
        return self._chunk({"role": "assistant", "content": text}) if self._streams else b""

    def end(self, calls: Sequence[tuple[str, dict[str, str]]]) -> bytes:
        message: dict[str, Any] = {"role": "assistant"}
        for index, (name, arguments) in enumerate(calls):
            function = {"name": name, "arguments": json.dumps(arguments)}
            call = {"index": index, "id": f"call_{self._id}{index}", "type": "function"}
            message.setdefault("tool_calls", []).append(call | {"function": function})
        reason = "tool_calls" if calls else "stop"
        if self._streams:
            return self._chunk(message) + self._chunk({}, reason) + b"data: [DONE]\n\n"
        choice = {"message": message | {"content": self._said}, "finish_reason": reason}
        return _whole("200 OK", self._envelope("chat.completion", choice))

    def error(self) -> bytes:
        """A client error, since clients retry a server's."""
        body = {"error": {"message": "The model refuses.", "type": "invalid_request_error"}}
        return b"" if self._has_begun else _whole("400 Bad Request", json.dumps(body).encode())

    def _chunk(self, delta: dict[str, Any], reason: str | None = None) -> bytes:
        head, self._has_begun = b"" if self._has_begun else _STREAM_HEAD, True
        event = self._envelope("chat.completion.chunk", {"delta": delta, "finish_reason": reason})
        return head + b"data: " + event + b"\n\n"

    def _envelope(self, kind: str, choice: dict[str, Any]) -> bytes:
        about = {"id": f"chatcmpl-{self._id}", "object": kind, "created": 0, "model": "witness"}
        return json.dumps(about | {"choices": [{"index": 0, **choice}]}).encode()


def _whole(status: str, body: bytes) -> bytes:
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\nConnection: close\r\n\r\n".encode() + body
