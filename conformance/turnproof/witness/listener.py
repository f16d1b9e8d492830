"""A port on loopback, with a thread for each connection."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

HOST = "127.0.0.1"
# A socket that is closed under another thread's call can hand its number to a new connection.
_closing = threading.Lock()


def program(name: str, *arguments: object) -> list[str]:
    """The command for one of the witness's programs. They need no library, and start quickly."""
    script = Path(__file__).parent / "programs" / f"{name}.py"
    return [sys.executable, "-I", "-S", str(script), *map(str, arguments)]


class Listener:
    def __init__(self, serve: Callable[[socket.socket], object]) -> None:
        self.secret = os.urandom(6).hex()
        """Keeps out a stray client, such as one that an earlier case left on a reused port."""
        self._serve = serve
        self._socket = socket.create_server((HOST, 0))
        self.port: int = self._socket.getsockname()[1]
        self._connections: set[socket.socket] = set()
        self._closed = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        # Closing a socket does not wake its `accept` on every system. A last client does.
        with suppress(OSError):
            socket.create_connection((HOST, self.port), timeout=5).close()
        self._acceptor.join(5)
        self._socket.close()
        for connection in list(self._connections):
            hang_up(connection)

    def _accept(self) -> None:
        while not self._closed:
            with suppress(ConnectionError):
                connection, _ = self._socket.accept()
                self._connections.add(connection)
                threading.Thread(target=self._attend, args=[connection], daemon=True).start()

    def _attend(self, connection: socket.socket) -> None:
        try:
            with suppress(OSError, ValueError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._serve(connection)
        finally:
            with _closing:
                connection.close()
            self._connections.discard(connection)


def hang_up(connection: socket.socket) -> None:
    with _closing, suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def nudge(connection: socket.socket, line: bytes) -> None:
    """Writes from another thread. The line must be too short to block."""
    with _closing, suppress(OSError):
        connection.sendall(line)


def await_close(connection: socket.socket) -> None:
    with suppress(OSError):
        while connection.recv(65536):
            pass
