"""The commands that an ACP agent has its client run, by the `terminal/*` methods."""

import codecs
import os
import signal
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from typing import IO

from turnproof.clients.acp.link import Json
from turnproof.hosts.tree import ProcessTree

_TO_MAKE_THE_FIRST_S = 0.6
"""An editor takes a while to make its first terminal, and a stop can land in that time."""
_MOST_BYTES = 16 * 1024 * 1024
_A_DAY_S = 86_400
# cmd.exe takes its line as it stands, which no list of arguments can give it.
_THROUGH_CMD = "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1], shell=True))"


class ClientCommand:
    """Its processes end with its command, as they do when an editor closes a terminal."""

    def __init__(self, asked: Json, folder: Path, env: Mapping[str, str]) -> None:
        command = [asked["command"], *asked["args"]] if asked.get("args") else _shell(asked)
        env = {**env, **{each["name"]: each["value"] for each in asked.get("env") or ()}}
        self._tree = ProcessTree(command, folder=Path(asked.get("cwd") or folder), env=env)
        self._tree.stdin.close()
        self._limit = min(asked.get("outputByteLimit") or _MOST_BYTES, _MOST_BYTES)
        self._output, self._is_cut, self._lock = bytearray(), False, threading.Lock()
        self.exit: Future[Json] = Future()
        threading.Thread(target=self._attend, daemon=True).start()

    def output(self) -> Json:
        """ACP keeps the end of an output that is too long, and cuts it between characters."""
        status = {"exitStatus": self.exit.result()} if self.exit.done() else {}
        with self._lock:
            kept = self._output.lstrip(bytes(range(0x80, 0xC0))) if self._is_cut else self._output
            return {"output": kept.decode(), "truncated": self._is_cut, **status}

    def end(self) -> Json:
        self._tree.end()
        return {}

    def _attend(self) -> None:
        errors = threading.Thread(target=self._read, args=[self._tree.stderr], daemon=True)
        errors.start()
        self._read(self._tree.stdout)
        errors.join()
        status = self._tree.wait(_A_DAY_S)
        self._tree.end()
        if status is not None and status < 0:
            self.exit.set_result({"exitCode": None, "signal": signal.Signals(-status).name})
        else:
            self.exit.set_result({"exitCode": status, "signal": None})

    def _read(self, pipe: IO[bytes]) -> None:
        """Only whole characters are kept, since the other stream may overtake this one."""
        with pipe:
            chunks = iter(lambda: os.read(pipe.fileno(), 65536), b"")
            for text in codecs.iterdecode(chunks, "utf-8", errors="replace"):
                with self._lock:
                    self._output += text.encode()
                    self._is_cut |= len(self._output) > self._limit
                    del self._output[: -self._limit]


def _shell(asked: Json) -> list[str]:
    """A command with no arguments is a line for the shell, as editors take it."""
    if sys.platform == "win32":
        return [sys.executable, "-I", "-S", "-c", _THROUGH_CMD, asked["command"]]
    return ["/bin/sh", "-c", asked["command"]]


class Terminals:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self._folder, self._env = folder, env
        self._has_made_one = False
        self._open: dict[str, ClientCommand] = {}
        self._numbers, self._lock, self._is_closed = count(1), threading.Lock(), False

    def delay_of(self, method: str) -> float:
        """How long the client takes to get round to that request."""
        is_slow = method == "terminal/create" and not self._has_made_one
        self._has_made_one |= is_slow
        return _TO_MAKE_THE_FIRST_S if is_slow else 0

    def serve(self, method: str, params: Json, respond: Callable[[Json], None]) -> None:
        """Raises LookupError, TypeError or OSError for a request that cannot be served."""
        with self._lock:
            if self._is_closed:
                return
            match method.removeprefix("terminal/"):
                case "create":
                    name = f"terminal-{next(self._numbers)}"
                    self._open[name] = ClientCommand(params, self._folder, self._env)
                    respond({"terminalId": name})
                case "output":
                    respond(self._open[params["terminalId"]].output())
                case "wait_for_exit":
                    ending = self._open[params["terminalId"]].exit
                    ending.add_done_callback(lambda done: respond(done.result()))
                case "kill":
                    respond(self._open[params["terminalId"]].end())
                case "release":
                    respond(self._open.pop(params["terminalId"]).end())
                case _:
                    raise LookupError(method)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            while self._open:
                self._open.popitem()[1].end()
