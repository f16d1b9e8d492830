"""One agent process, and JSON-RPC on its pipes."""

import json
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from turnproof.process.pipes import Tail, Writer
from turnproof.process.tree import ProcessTree
from turnproof.wire.messages import MAX_LINE_BYTES
from turnproof_reports.text import shorten, whole_characters

Json = dict[str, Any]


class AgentError(Exception):
    pass


class AgentSaidNo(AgentError):
    """It answered with an error, and is still there."""

    def __init__(self, error: object) -> None:
        super().__init__(shorten(json.dumps(error), 400))
        self.code = error.get("code") if isinstance(error, dict) else None


class Link:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        on_call: Callable[[Json], None],
    ) -> None:
        self._tree = ProcessTree(command, folder=folder, env=env)
        self._writer, self._log = Writer(self._tree.stdin), Tail(self._tree.stderr)
        self._on_call = on_call
        self._ids = count(1)
        self._waiting: dict[object, Future[Json]] = {}
        self._lock = threading.Lock()
        self._gone: str | None = None
        self.has_hung_up = False
        self.last_heard = time.monotonic()
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def is_there(self) -> bool:
        return self._gone is None and not self.has_hung_up

    def request(self, method: str, **params: object) -> Future[Json]:
        answer: Future[Json] = Future()
        with self._lock:
            if self._gone is not None:
                raise AgentError(self._gone)
            self._waiting[number := next(self._ids)] = answer
        self.write(id=number, method=method, params=params)
        return answer

    def write(self, **fields: object) -> None:
        self._writer.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")

    def hang_up(self, grace_s: float) -> None:
        """As a client that goes. It waits that long for the agent and its helpers to leave."""
        self.has_hung_up = True
        self._tree.linger()  # or we would end for the agent what it leaves running when it exits
        members = self._tree.members()
        self._writer.close()
        psutil.wait_procs(members, grace_s)

    def end(self) -> None:
        self._tree.end()
        self._writer.close()
        print(self._log.take(), end="", file=sys.stderr, flush=True)

    def _read(self) -> None:
        with self._tree.stdout as pipe, suppress(OSError):
            while (line := pipe.readline(MAX_LINE_BYTES)) and not self.has_hung_up:
                try:
                    message = dict(json.loads(line.decode("utf-8", "replace")))
                except (ValueError, TypeError, RecursionError):
                    print(f"The agent printed: {line[:200]!r}", file=sys.stderr, flush=True)
                else:
                    self._take(message)
        with self._lock:
            self._gone = f"the agent has ended: {shorten(self._log.last_line(), 300)}"
        for answer in self._waiting.values():
            answer.set_exception(AgentError(self._gone))

    def _take(self, message: Json) -> None:
        self.last_heard = time.monotonic()
        if "method" in message:
            self._on_call(message)
        elif (answer := self._waiting.pop(message.get("id"), None)) is None:
            return
        elif "error" in message:
            answer.set_exception(AgentSaidNo(message["error"]))
        else:
            result = json.dumps(message.get("result") or {}, ensure_ascii=False)
            answer.set_result(json.loads(whole_characters(result)))
