"""For a tool that is a function: it fetches a URL, and is at work while it waits for the answer."""

import socket
import struct
import sys
import threading
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from urllib.parse import quote

from turnproof.witness import http
from turnproof.witness.listener import HOST, Listener, await_close
from turnproof.witness.programs.tool import NOISE
from turnproof.witness.tools import FAILING, Tool, ToolProcess, report_in


class Probes:
    def __init__(self, news: threading.Event, tools: dict[str, Tool]) -> None:
        self._news, self._tools = news, tools
        self._listener = Listener(self._serve)

    def url_of(self, name: str, word: str | None) -> str:
        path = "/".join(filter(None, [self._listener.secret, quote(word or ""), name]))
        return f"http://{HOST}:{self._listener.port}/{path}"

    def close(self) -> None:
        self._listener.close()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as stream:
                _, secret, *_, name = http.read_request(stream).target.split("/")
        except HTTPException:
            return
        if secret != self._listener.secret or name not in self._tools:
            return
        tool = self._tools[name]
        answer, refusal = (
            http.response(status, _output_of(tool), {"Content-Type": _TEXT})
            for status in (200, 500)
        )
        report_in(
            tool, call := ToolProcess("call", partial(send_and_end, connection, answer)), "probe"
        )
        answer_as_told(connection, tool, call, self._news, answer, refusal)


def answer_as_told(
    connection: socket.socket,
    tool: Tool,
    call: ToolProcess,
    news: threading.Event,
    answer: bytes,
    refusal: bytes,
) -> None:
    """Holds the request, fails it or answers it, as the tool's manner says."""
    news.set()
    try:
        if tool.stays and not tool.is_released:
            await_close(connection)
        elif tool.manner in FAILING and tool.manner != "failing":
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_AT_THE_CLOSE)
        else:
            connection.sendall(refusal if tool.manner == "failing" else answer)
    finally:
        call.end()
        news.set()


# A reset is an error even for a probe that reads to the end, and looks at no status.
_RESET_AT_THE_CLOSE = struct.pack("hh" if sys.platform == "win32" else "ii", 1, 0)
_TEXT = "text/plain; charset=utf-8"


def send_and_end(connection: socket.socket, answer: bytes) -> None:
    """And ends it, so that the simplest of probes can read to the end."""
    with suppress(OSError):
        connection.sendall(answer)
        connection.shutdown(socket.SHUT_WR)


def _output_of(tool: Tool) -> str:
    """Valid text, since bad bytes would test only the few lines of the probe itself."""
    usual = {"noisy": NOISE * 50, "failing": b"1 check failed"}.get(tool.manner, b"ok\n")
    return (b"".join(tool.prints) if tool.prints else usual).decode(errors="replace")
