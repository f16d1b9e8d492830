"""An MCP server on stdio and streamable HTTP. Its one tool runs a job, and can be held."""

import json
import os
import socket
import threading
from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from turnproof.witness import http
from turnproof.witness.listener import HOST, Listener, await_close, nudge, program
from turnproof.witness.tools import STAYING, Tool, ToolProcess, report_in

TOOL_NAME = "run_job"
_WITH_A_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS = "2026-07-28"
_OFFER: dict[str, object] = {"capabilities": {"tools": {}}}
_NOT_TO_BE_KEPT = {"ttlMs": 0, "cacheScope": "private"}
_TOOL = {
    "name": TOOL_NAME,
    "description": "Runs a job.",
    "inputSchema": {
        "type": "object",
        "properties": {"job": {"type": "string"}},
        "required": ["job"],
    },
}
Json = dict[str, Any]


class McpServer:
    def __init__(self, news: threading.Event, tools: dict[str, Tool]) -> None:
        self._news, self._tools = news, tools
        self._calls: dict[tuple[object, object], ToolProcess] = {}
        """By their client and their request's id."""
        self._pipes, self._web = Listener(self._serve_pipes), Listener(self._serve_http)
        self.command = tuple(program("relay", self._pipes.port, self._pipes.secret))
        self.url = f"http://{HOST}:{self._web.port}/{self._web.secret}/mcp"

    def close(self) -> None:
        self._pipes.close()
        self._web.close()

    def _serve_pipes(self, connection: socket.socket) -> None:
        """A client that ends the server's process has ended its calls too."""
        try:
            with connection.makefile("rb") as lines:
                if lines.readline(100).strip().decode() != self._pipes.secret:
                    return
                for line in filter(bytes.strip, lines):
                    self._take(
                        connection, line, lambda text: nudge(connection, f"{text}\n".encode())
                    )
        finally:
            self._end_calls_of(connection)

    def _serve_http(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as stream:
                got = http.read_request(stream)
        except HTTPException:
            return
        session = got.headers.get("mcp-session-id") or os.urandom(8).hex()
        if not got.target.startswith(f"/{self._web.secret}/mcp"):
            connection.sendall(http.response(404, ""))
        elif got.method == "POST":
            self._serve_post(connection, got, session)
        elif got.method == "DELETE":
            self._end_calls_of(session)
            connection.sendall(http.response(200, ""))
        else:
            connection.sendall(http.response(405, ""))

    def _serve_post(self, connection: socket.socket, got: http.HttpRequest, session: str) -> None:
        is_stateless = got.headers.get("mcp-protocol-version") == _STATELESS
        headers = {} if is_stateless else {"Mcp-Session-Id": session}

        def answer(text: str) -> None:
            nudge(connection, http.response(200, text, headers))

        if not self._take(session, got.body, answer):
            connection.sendall(http.response(202, ""))
            return
        await_close(connection)
        if is_stateless:  # before that revision, a lost connection is no cancel
            self._end_calls_of(session)

    def _take(self, client: object, text: bytes, write: Callable[[str], None]) -> bool:
        """Whether it is a request, and so has an answer to come."""

        def answer(**fields: object) -> None:
            write(json.dumps({"jsonrpc": "2.0", "id": message.get("id"), **fields}))

        match message := json.loads(text):
            case {"method": "notifications/cancelled", "params": {"requestId": int() | str() as n}}:
                self._end(self._calls.get((client, n)))
                return False
            case {"method": "tools/call", "id": int() | str() as n, "params": dict(params)}:
                self._call((client, n), params, answer)
            case {"method": str(method), "id": _}:
                result = self._result_of(method, message.get("params") or {})
                unknown = {"code": -32601, "message": "Method not found"}
                answer(**{"error": unknown} if result is None else {"result": result})
            case _:
                return False
        return True

    def _result_of(self, method: str, params: Json) -> Json | None:
        about = {"name": "witness", "version": "1"}
        if method == "initialize":
            wanted = params.get("protocolVersion")
            version = wanted if wanted in _WITH_A_HANDSHAKE else _WITH_A_HANDSHAKE[-1]
            return {"protocolVersion": version, "serverInfo": about, **_OFFER}
        if method == "server/discover":
            versions = {"supportedVersions": [_STATELESS], "resultType": "complete"}
            return versions | _OFFER | _NOT_TO_BE_KEPT
        if method == "tools/list":
            return {"tools": [_TOOL], "resultType": "complete", **_NOT_TO_BE_KEPT}
        return {} if method == "ping" else None

    def _call(self, key: tuple[object, object], params: Json, answer: Callable[..., None]) -> None:
        tool = self._tools.get(str((params.get("arguments") or {}).get("job")))
        if tool is None or params.get("name") != TOOL_NAME:
            return answer(error={"code": -32602, "message": "There is no such tool or job."})

        def succeed() -> None:
            if not call.gone:  # a call that was cancelled gets no answer
                self._end(call)
                text = b"".join(tool.prints or [b"ok"]).decode(errors="replace")
                answer(
                    result={"content": [{"type": "text", "text": text}], "resultType": "complete"}
                )

        call = self._calls[key] = ToolProcess("call", succeed)
        report_in(tool, call, None)
        self._news.set()
        return None if tool.manner in STAYING else succeed()

    def _end_calls_of(self, client: object) -> None:
        for (owner, _), call in list(self._calls.items()):
            self._end(call if owner == client else None)

    def _end(self, call: ToolProcess | None) -> None:
        if call is not None:
            call.end()
            self._news.set()
