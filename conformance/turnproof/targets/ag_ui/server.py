"""The user's server as a process, on a port of its own."""

import secrets
import socket
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from turnproof.errors import Inconclusive
from turnproof.process.pipes import Tail
from turnproof.process.tree import ProcessTree

# No system hands these out by itself, so none is taken while the server is still starting.
_PORTS = range(20_000, 32_000)
_TRIES_FOR_A_PORT = 200
_POLL_S, _PING_LIMIT_S = 0.02, 3.0
_LOG_LINES, _LOG_CHARACTERS = 6, 500


def claim_a_port() -> socket.socket:
    """A free TCP port. While the UDP port of that number is held, no other case takes it."""
    for _ in range(_TRIES_FOR_A_PORT):
        address = "127.0.0.1", secrets.choice(_PORTS)
        claim = socket.socket(type=socket.SOCK_DGRAM)
        with suppress(OSError), socket.socket() as trial:
            claim.bind(address)
            trial.bind(address)
            return claim
        claim.close()
    raise Inconclusive(f"No port from {_PORTS[0]} to {_PORTS[-1]} is free.", "Free some.")


class Server:
    def __init__(
        self, command: Sequence[str], folder: Path, env: Mapping[str, str], url: str
    ) -> None:
        self._tree = ProcessTree(command, folder=folder, env=env)
        self._logs = Tail(self._tree.stdout), Tail(self._tree.stderr)
        self._address = urlsplit(url).hostname, urlsplit(url).port or 0
        self._last_lines: list[str] = []

    def wait_for_its_port(self, limit_s: float) -> None:
        deadline = time.monotonic() + limit_s
        while not self._listens():
            if ending := self.how_it_ended(_POLL_S):
                raise Inconclusive(
                    ending,
                    "It runs in a copy of the project, with a temporary HOME. If it needs a "
                    "variable, set that in `env`, or name one of your .env files' in `pass-env`.",
                )
            if time.monotonic() > deadline:
                raise Inconclusive(
                    f"The server has not listened on port {self._address[1]} within "
                    f"{limit_s:g} s. {self._end_of_its_log()}",
                    "Have it listen on {{port}}. If it is only slow, raise --timeout-scale.",
                )

    def _listens(self) -> bool:
        with suppress(OSError), socket.create_connection(self._address, _PING_LIMIT_S):
            return True
        return False

    def responds(self) -> bool:
        """It closes a connection that ends with no request. A request could upset its route."""
        with suppress(OSError), socket.create_connection(self._address, _PING_LIMIT_S) as empty:
            empty.shutdown(socket.SHUT_WR)
            with suppress(ConnectionResetError):
                empty.recv(1)
            return True
        return False

    def how_it_ended(self, within_s: float) -> str | None:
        if (status := self._tree.wait(within_s)) is None:
            return None
        for log in self._logs:
            log.last_line()  # waits for the rest
        return f"The server has ended with status {status}. {self._end_of_its_log()}"

    def end(self) -> None:
        self._tree.end()
        self._tree.stdin.close()
        self._pass_on_its_log()

    def _pass_on_its_log(self) -> None:
        news = "".join(log.take() for log in self._logs)
        print(news, end="", file=sys.stderr, flush=True)
        self._last_lines += filter(None, map(str.strip, news.splitlines()))
        del self._last_lines[:-_LOG_LINES]

    def _end_of_its_log(self) -> str:
        self._pass_on_its_log()
        end = " | ".join(self._last_lines)
        end = end if len(end) <= _LOG_CHARACTERS else f"...{end[-_LOG_CHARACTERS:]}"
        return f"Its log ends: {end}" if end else "Its log is empty."
