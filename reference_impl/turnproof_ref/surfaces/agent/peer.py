"""JSON-RPC with the client, on this process's own pipes."""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count

from turnproof_ref.kernel.agent.api import Json
from turnproof_ref.text import whole_characters

MAX_LINE = 16 * 1024 * 1024
BAD_JSON, NO_METHOD, BAD_PARAMS, INTERNAL = -32700, -32601, -32602, -32603


class RpcError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Peer:
    def __init__(self) -> None:
        self._ids = count(1)
        self._waiting: dict[object, asyncio.Future[object]] = {}
        self._is_gone = False

    def write(self, **fields: object) -> None:
        with suppress(OSError):  # the client has gone, and stdin will say so
            sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")
            sys.stdout.buffer.flush()

    def refuse(self, request: object, error: RpcError) -> None:
        self.write(id=request, error={"code": error.code, "message": str(error)})

    async def ask(self, method: str, **params: object) -> object:
        """Gives None for an error. An id is never used twice, so a late answer reaches nothing."""
        if self._is_gone:
            return None
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.write(id=number, method=method, params=params)
        try:
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def calls(self) -> AsyncIterator[Json]:
        """The client's requests and notifications, until it closes the pipe."""
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

        def read() -> None:
            with open(0, "rb", closefd=False) as pipe, suppress(OSError):
                while line := pipe.readline(MAX_LINE):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

        threading.Thread(target=read, daemon=True).start()
        while line := await lines.get():
            if (message := self._parsed(line)).get("method"):
                yield message
            elif isinstance(number := message.get("id"), int):
                self._answered(number, message.get("result"))

    def give_up(self) -> None:
        """The client has gone, so no request will get its answer."""
        self._is_gone = True
        for number in list(self._waiting):
            self._answered(number, None)

    def _answered(self, number: object, result: object) -> None:
        if (answer := self._waiting.get(number)) is not None and not answer.done():
            answer.set_result(result)

    def _parsed(self, line: bytes) -> Json:
        with suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(line.strip() or b"{}"), dict):
                return message
        cause = f"Send one JSON object on each line, of up to {MAX_LINE >> 20} MiB."
        self.refuse(None, RpcError(BAD_JSON, cause))
        return {}


def text_in(prompt: list[Json]) -> str:
    """A link to a resource is passed on as its address."""
    texts = (str(block.get("text") or block.get("uri") or "") for block in prompt)
    return whole_characters("\n".join(filter(None, texts)))
