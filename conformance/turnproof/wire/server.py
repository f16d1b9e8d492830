"""The adapter's side of the connection, for adapters written in Python.

`serve` reads one request from each line, checks it against its verb's type, and calls the adapter's
method of that name. `Refused` becomes an ordinary result, since a refusal is the target's answer.
Any other exception becomes a JSON-RPC error.
"""

import os
import sys
import threading
import traceback
from typing import IO, Any

import msgspec

from turnproof.base.errors import Inconclusive
from turnproof.wire.messages import NOTIFICATIONS, VERBS, Message, Problem, Refusal

_served: list[IO[bytes]] = []
_writing = threading.Lock()


class Refused(Exception):
    """Raised in a verb's method to say that the target refused the call."""

    def __init__(
        self,
        problem: Problem,
        *,
        code: str | None = None,
        detail: str | None = None,
        native: Any = None,
    ) -> None:
        super().__init__(problem)
        self.refusal = Refusal(problem=problem, code=code, detail=detail, native=native)


class _Request(msgspec.Struct):
    id: int | str | None
    method: str
    params: dict[str, Any] = {}


def serve(adapter: object) -> None:
    """Answers each verb with the adapter's method of that name, until stdin closes."""
    # Keep the pipes to ourselves, so that a print or a child process cannot disturb the protocol.
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as responses:
        os.dup2(2, 1)
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), 0)
        _served.append(responses)
        try:
            for line in requests:
                if line.strip():
                    _write(_respond(adapter, line))
        finally:
            with _writing:
                _served.clear()


def notify(news: Message) -> None:
    """Sends a notification, such as an update or a settlement. Any thread may call it."""
    [method] = [method for method, kind in NOTIFICATIONS.items() if isinstance(news, kind)]
    _write({"jsonrpc": "2.0", "method": method, "params": news})


def _write(message: dict[str, Any]) -> None:
    with _writing:
        for pipe in _served:
            pipe.write(msgspec.json.encode(message) + b"\n")
            pipe.flush()


def _respond(adapter: object, line: bytes) -> dict[str, Any]:
    try:
        request = msgspec.json.decode(line, type=_Request)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        return _error(None, -32700, str(error))
    if request.method not in VERBS or not hasattr(adapter, request.method):
        return _error(request.id, -32601, f"no method '{request.method}'")
    try:
        params = msgspec.convert(request.params, VERBS[request.method].params)
    except msgspec.ValidationError as error:
        return _error(request.id, -32602, str(error))
    try:
        result: object = msgspec.Raw(msgspec.json.encode(getattr(adapter, request.method)(params)))
    except Refused as refused:
        result = refused.refusal
    except Inconclusive as error:
        return _error(request.id, -32603, error.cause, data={"next": error.next_step})
    except Exception as error:
        traceback.print_exc(file=sys.stderr)
        return _error(request.id, -32603, f"{type(error).__name__}: {error}")
    return {"jsonrpc": "2.0", "id": request.id, "result": result}


def _error(request_id: int | str | None, code: int, message: str, **more: Any) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message, **more}}
