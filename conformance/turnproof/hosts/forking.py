"""Starts one of our own Python programs as a fork of a process that has done its imports already.

Imports are nearly all of such a program's start, and a run starts the reference hundreds of times.
A program asks for this by naming its imports in `TURNPROOF_FORK_AFTER`. It is done only on Linux,
where a fork with no exec is safe, and never while `TURNPROOF_COLD_STARTS` is set.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

IMPORTS = "TURNPROOF_FORK_AFTER"
_READ_AT_THE_START = (IMPORTS, "PYTHON", "LANG", "LC_", "TZ", "LD_", "TURNPROOF_GUARD")
_MOST_SERVERS, _ANSWER_LIMIT_S = 4, 30.0
_KILLED = -9


class Forked:
    """The part of `Popen` that a tree uses, for a keeper that is not our own child."""

    def __init__(self, pid: int, stdin: int, stdout: int, stderr: int, ending: int) -> None:
        self.pid, self._ending, self._lock = pid, os.fdopen(ending, "rb", 0), threading.Lock()
        self.stdin = os.fdopen(stdin, "wb")
        self.stdout, self.stderr = os.fdopen(stdout, "rb"), os.fdopen(stderr, "rb")
        self._status: int | None = None

    def wait(self, timeout: float | None = None) -> int:
        with self._lock:
            if self._status is None and _is_readable(self._ending.fileno(), timeout):
                with self._ending:
                    self._status = next(iter(self._ending.read(1)), _KILLED)
        if self._status is None:
            raise subprocess.TimeoutExpired("the keeper", timeout or 0)
        return self._status

    def poll(self) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self._status

    def kill(self) -> None:
        if sys.platform != "win32" and self.poll() is None:
            os.kill(self.pid, signal.SIGKILL)


def _is_readable(descriptor: int, timeout: float | None) -> bool:
    """`select` would refuse a descriptor with a high number."""
    if sys.platform == "win32":
        raise NotImplementedError
    waiting = select.poll()
    waiting.register(descriptor, select.POLLIN)
    return bool(waiting.poll(None if timeout is None else timeout * 1000))


class _Server:
    """It ends when its socket closes, which it also does if we are killed."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(_ANSWER_LIMIT_S)
        command = [sys.executable, "-P", "-m", "turnproof.hosts.fork_server", str(theirs.fileno())]
        pipe = subprocess.PIPE  # its forks keep its stream objects, which must be those of pipes
        with theirs:
            self._process = subprocess.Popen(
                command, cwd="/", env=env, stdin=pipe, stdout=pipe, stderr=pipe,
                pass_fds=[theirs.fileno()], start_new_session=True,
            )  # fmt: skip

    def close(self) -> None:
        """Its forks live on, each below its own keeper."""
        with self._process, self.socket:
            self._process.kill()


_servers: dict[object, _Server] = {}
_lock = threading.Lock()


def fork(
    command: Sequence[str], folder: Path, env: Mapping[str, str], lifeline: int, mark: str
) -> Forked | None:
    """None if it is to be started in the usual way, which then also shows any error."""
    search_path = env.get("PYTHONPATH", "").split(os.pathsep)
    if not (
        sys.platform == "linux"
        and IMPORTS in env
        and list(command[:3]) == [sys.executable, "-P", "-m"]
        and all(map(os.path.isabs, filter(None, search_path)))
        and folder.is_dir()
        and not os.environ.get("TURNPROOF_COLD_STARTS")
    ):
        return None
    order = json.dumps([list(command[3:]), str(folder.absolute()), dict(env), mark]).encode()
    key = frozenset(pair for pair in env.items() if pair[0].startswith(_READ_AT_THE_START))
    with _lock:
        server = _servers.pop(key, None) or _Server({n: v for n, v in env.items() if n != mark})
        try:
            forked = _ask(server.socket, order, lifeline)
        except (OSError, ValueError):
            server.close()
            return None
        _servers[key] = server
        if len(_servers) > _MOST_SERVERS:
            _servers.pop(next(iter(_servers))).close()
    return forked


def _ask(server: socket.socket, order: bytes, lifeline: int) -> Forked:
    (their_stdin, stdin), *others = (os.pipe() for _ in range(4))
    ours, theirs = [stdin, *(r for r, _ in others)], [their_stdin, *(w for _, w in others)]
    with ExitStack() as always, ExitStack() as if_it_fails:
        for our_end, their_end in zip(ours, theirs, strict=True):
            if_it_fails.callback(os.close, our_end)
            always.callback(os.close, their_end)
        if sys.platform != "win32":
            socket.send_fds(server, [len(order).to_bytes(4)], [*theirs, lifeline])
        server.sendall(order)
        pid = int(server.recv(32))
        if_it_fails.pop_all()
    return Forked(pid, *ours)
