"""A throwaway cluster from the local PostgreSQL programs, on loopback and with a password."""

import os
import secrets
import shutil
import socket
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from turnproof.base.errors import Inconclusive
from turnproof.base.scratch import scratch_folder
from turnproof.hosts.marks import clean_environment
from turnproof.hosts.pipes import Tail
from turnproof.hosts.postgres import DSN
from turnproof.hosts.tree import ProcessTree, python_module, run_to_end

_LIMIT_S = 120.0
_HOST, _USER = "127.0.0.1", "turnproof"
_DEBIAN = Path("/usr/lib/postgresql")


def programs_folder() -> Path | None:
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    releases = sorted(_DEBIAN.glob("*/bin/initdb"), key=lambda p: (len(str(p)), p))
    # Wine sees that folder too, and cannot run what is in it.
    return releases[-1].parent if releases and sys.platform != "win32" else None


class Cluster:
    def __init__(self, programs: Path) -> None:
        self._programs = programs
        self._password = secrets.token_hex(16)
        self._held = ExitStack()
        self._as_user: list[str] = []
        with socket.create_server((_HOST, 0)) as free:
            self._port = free.getsockname()[1]
        self.dsn = f"postgresql://{_USER}:{self._password}@{_HOST}:{self._port}/postgres"

    def __enter__(self) -> Self:
        with ExitStack() as held:
            self._folder = held.enter_context(scratch_folder())
            (self._folder / "password").write_text(self._password, encoding="utf-8")
            self._leave_root()
            options = ["-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "--no-locale"]
            self._run("initdb", "-U", _USER, "--no-sync", *options)
            self.start()
            held.callback(self.stop)
            self._held = held.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def start(self) -> None:
        import psycopg

        command = self._command("postgres", "-h", _HOST, "-p", str(self._port), "-k", "")
        self._server = ProcessTree(command, folder=self._folder, env=self._environment())
        log, deadline = Tail(self._server.stderr), time.monotonic() + _LIMIT_S
        while self._server.wait(0.02) is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError):
                psycopg.connect(self.dsn, connect_timeout=10).close()
                return
        self._server.end()
        raise _failed("postgres", log.last_line())

    def stop(self) -> None:
        """Stops the server with no checkpoint. Unlike a kill, that frees its shared memory."""
        with self._server, suppress(Inconclusive):
            self._run("pg_ctl", "stop", "--mode=immediate", "--no-wait")
            self._server.wait(_LIMIT_S)

    def _leave_root(self) -> None:
        if sys.platform != "win32" and os.geteuid() == 0:
            import pwd

            user = pwd.getpwnam("nobody")
            for path in (self._folder, self._folder / "password"):
                os.chown(path, user.pw_uid, user.pw_gid)
            ids = str(user.pw_uid), str(user.pw_gid)
            self._as_user = python_module("turnproof.hosts.unprivileged", *ids)

    def _command(self, program: str, *arguments: str) -> list[str]:
        return [*self._as_user, str(self._programs / program), *arguments, "-D", "data"]

    def _environment(self) -> dict[str, str]:
        return clean_environment(self._folder, self._folder) | {"LC_ALL": "C"}

    def _run(self, program: str, *arguments: str) -> None:
        command = self._command(program, *arguments)
        ran = run_to_end(command, folder=self._folder, env=self._environment(), limit_s=_LIMIT_S)
        if ran.status != 0:
            raise _failed(program, ran.last_words)


def _failed(program: str, last_words: str) -> Inconclusive:
    return Inconclusive(
        f"Cannot make a throwaway PostgreSQL cluster. {program} said: {last_words}",
        f"Set {DSN} to a server of your own.",
    )
