"""The host of a server, on a port of its own."""

import secrets
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from turnproof.base.errors import Inconclusive
from turnproof.hosts.host import Host
from turnproof.hosts.pipes import Tail

# No system hands these out by itself, so none is taken while the server is still starting.
_PORTS = range(20_000, 32_000)
_TRIES_FOR_A_PORT = 200
_POLL_S, _PING_LIMIT_S = 0.02, 3.0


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


class PortHost(Host):
    noun = "server"

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        on_crash: Callable[[str], object],
        url: str,
    ) -> None:
        super().__init__(command, folder, env, on_crash)
        self._tails.insert(0, Tail(self.tree.stdout))
        self._address = urlsplit(url).hostname, urlsplit(url).port or 0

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
                    f"{limit_s:g} s. {self.end_of_its_log()}",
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
