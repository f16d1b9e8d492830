"""A client of MCP servers, on stdio and streamable HTTP."""

import asyncio
import json
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import turnproof_ref
from turnproof_ref.app.agent import http
from turnproof_ref.app.processes.tree import ProcessTree
from turnproof_ref.kernel.agent.api import Json, Tool
from turnproof_ref.kernel.agent.events import EventReader

_VERSION = "2025-11-25"
_START_LIMIT_S, _CANCEL_LIMIT_S = 30.0, 2.0
_MAX_LINE = 16 * 1024 * 1024
TROUBLE = (*http.TROUBLE, ValueError, LookupError, TypeError, AttributeError)


class Server:
    def __init__(self, name: str) -> None:
        self.name = name
        self._ids = count(1)
        self._waiting: dict[object, asyncio.Future[Json]] = {}

    async def open(self) -> list[Json]:
        """Gives its tools."""
        about = {"name": "turnproof-ref", "version": turnproof_ref.__version__}
        await self.request(
            "initialize", protocolVersion=_VERSION, capabilities={}, clientInfo=about
        )
        await self._send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        tools = (page := await self.request("tools/list"))["tools"]
        while cursor := page.get("nextCursor"):
            tools += (page := await self.request("tools/list", cursor=cursor))["tools"]
        return list(tools)

    async def request(self, method: str, **params: object) -> Json:
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            await self._send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
            response = await answer
        except asyncio.CancelledError:
            if method == "tools/call":
                await self._cancel(number)
            raise
        finally:
            del self._waiting[number]
        if "error" in response:
            raise ValueError(response["error"]["message"])
        return dict(response["result"])

    async def _cancel(self, number: int) -> None:
        notice = {"method": "notifications/cancelled", "params": {"requestId": number}}
        with suppress(*TROUBLE):
            await asyncio.wait_for(self._send({"jsonrpc": "2.0", **notice}), _CANCEL_LIMIT_S)

    async def _send(self, message: Json) -> None:
        raise NotImplementedError

    def _hear(self, text: str | bytes) -> None:
        """We declare no capability, so a server has nothing to ask of us."""
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            message = json.loads(text)
            if "method" not in message and not (answer := self._waiting[message["id"]]).done():
                answer.set_result(message)


class OnPipes(Server):
    """Its process ends with ours."""

    def __init__(self, name: str, command: Sequence[str], env: Mapping[str, str], at: Path) -> None:
        super().__init__(name)
        self._start = partial(ProcessTree, command, at, env=env)

    async def open(self) -> list[Json]:
        self._tree, self._loop, self._has_ended = self._start(), asyncio.get_running_loop(), False
        for reader in (self._read, self._drain):
            threading.Thread(target=reader, daemon=True).start()
        return await super().open()

    async def _send(self, message: Json) -> None:
        if self._has_ended:
            raise ConnectionError("it has ended")
        self._tree.stdin.write(json.dumps(message).encode() + b"\n")
        self._tree.stdin.flush()

    def _read(self) -> None:
        with suppress(OSError, RuntimeError):
            while line := self._tree.stdout.readline(_MAX_LINE):
                self._loop.call_soon_threadsafe(self._hear, line)
            self._loop.call_soon_threadsafe(self._give_up)

    def _drain(self) -> None:
        while self._tree.stderr.read(4096):
            pass

    def _give_up(self) -> None:
        self._has_ended = True
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(ConnectionError("it has ended"))


class OnHttp(Server):
    def __init__(self, name: str, url: str, headers: Mapping[str, str]) -> None:
        super().__init__(name)
        self._url = url
        self._headers = {**headers, "accept": "application/json, text/event-stream"}

    async def _send(self, message: Json) -> None:
        answer, events = self._waiting.get(message.get("id")), EventReader()
        async with http.post(self._url, self._headers, json.dumps(message).encode(), None) as got:
            if got.status >= 300:
                raise ConnectionError(f"it answered {got.status}")
            self._headers["mcp-protocol-version"] = _VERSION
            if session := got.headers.get("mcp-session-id"):
                self._headers["mcp-session-id"] = session
            if "event-stream" not in got.headers.get("content-type", ""):
                self._hear(await got.text())
            while answer and not answer.done():
                if (chunk := await anext(got.chunks, None)) is None:
                    raise ConnectionError("it gave no answer")
                for data in events.feed(chunk):
                    self._hear(data)


class Servers:
    """Those of one conversation. They start with its first Turn."""

    def __init__(self, servers: Sequence[Server]) -> None:
        self.tools: list[Tool] = []
        self._servers = servers
        self._routes: dict[str, tuple[Server, str]] = {}
        self._notices: list[str] = []
        self._opening: asyncio.Future[list[None]] | None = None

    async def ready(self) -> list[str]:
        """Gives a notice, once, for each that could not be had. A stop leaves them starting."""
        self._opening = self._opening or asyncio.gather(*map(self._open, self._servers))
        await asyncio.shield(self._opening)
        notices, self._notices = self._notices, []
        return notices

    async def call(self, tool: str, arguments: Json) -> tuple[str, bool]:
        """Gives the result's text, and whether it is an error."""
        server, name = self._routes[tool]
        try:
            result = await server.request("tools/call", name=name, arguments=arguments)
            parts = (part.get("text", f"[{part.get('type')}]") for part in result["content"])
            return "\n".join(parts), bool(result.get("isError"))
        except TROUBLE as error:
            return f"The MCP server {server.name} failed: {error}", True

    async def _open(self, server: Server) -> None:
        try:
            for tool in await asyncio.wait_for(server.open(), _START_LIMIT_S):
                name = re.sub("[^a-zA-Z0-9_-]", "_", f"mcp__{server.name}__{tool['name']}")[:64]
                self._routes[name] = server, tool["name"]
                self.tools.append(Tool(name, tool.get("description") or "", tool["inputSchema"]))
        except TROUBLE as error:
            self._notices.append(f"[The MCP server {server.name} is left out: {error!r}]\n")
