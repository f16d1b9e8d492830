"""JSON-RPC on an agent's pipes."""

import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any

from turnproof.hosts.host import Host
from turnproof.timeline.messages import heard, sent
from turnproof.wire.messages import MAX_LINE_BYTES
from turnproof_reports.text import shorten, whole_characters

Json = dict[str, Any]
_DYING_S = 2.0


class AgentError(Exception):
    pass


class AgentSaidNo(AgentError):
    """It answered with an error, and is still there."""

    def __init__(self, error: object) -> None:
        super().__init__(shorten(json.dumps(error), 400))
        self.code = error.get("code") if isinstance(error, dict) else None


class Link:
    def __init__(self, host: Host, on_call: Callable[[Json], None]) -> None:
        self._host, self._on_call = host, on_call
        self._ids = count(1)
        self._waiting: dict[object, Future[Json]] = {}
        self._methods: dict[object, str] = {}
        self._lock = threading.Lock()
        self._gone: str | None = None
        self.last_heard = time.monotonic()
        threading.Thread(target=self._read, daemon=True).start()

    def request(self, method: str, **params: object) -> Future[Json]:
        answer: Future[Json] = Future()
        with self._lock:
            if self._gone is not None:
                raise AgentError(self._gone)
            self._waiting[number := next(self._ids)] = answer
            self._methods[str(number)] = method
        self.write(id=number, method=method, params=params)
        return answer

    def write(self, **fields: object) -> None:
        method = str(fields.get("method", "the response to session/request_permission"))
        if not method.startswith("_"):  # as our own control does
            sent(method, fields)
        self._host.writer.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")

    def _read(self) -> None:
        with self._host.tree.stdout as pipe, suppress(OSError):
            while (line := pipe.readline(MAX_LINE_BYTES)) and not self._host.is_let_go:
                try:
                    message = dict(json.loads(line.decode("utf-8", "replace")))
                except (ValueError, TypeError, RecursionError):
                    self._host.note(f"The agent printed: {line[:200]!r}")
                else:
                    self._take(message)
        words = None if self._host.is_let_go else self._host.how_it_ended(_DYING_S)
        with self._lock:
            self._gone = words or "The agent's output has ended."
        for answer in self._waiting.values():
            answer.set_exception(AgentError(self._gone))

    def _take(self, message: Json) -> None:
        self.last_heard = time.monotonic()
        asked = "method" not in message and self._methods.pop(str(message.get("id")), "a request")
        heard(f"the response to {asked}" if asked else str(message["method"]), message)
        if "method" in message:
            self._on_call(message)
        elif (answer := self._waiting.pop(message.get("id"), None)) is None:
            return
        elif "error" in message:
            answer.set_exception(AgentSaidNo(message["error"]))
        else:
            result = json.dumps(message.get("result") or {}, ensure_ascii=False)
            answer.set_result(json.loads(whole_characters(result)))
