"""Stands between the user's class and their server, so that we can hang up on any transport."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from turnproof.witness.listener import HOST, Listener, hang_up

_MOST_KEPT = 200


@dataclass(eq=False)
class RelayedLink:
    """One connection."""

    ends: tuple[socket.socket, socket.socket]
    heard_at: float = 0.0
    """When the server last sent anything on it."""
    last_heard: bytes = b""


class PortRelay:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self._server = parts.hostname, parts.port or 0
        self._listener = Listener(self._serve)
        self.url = parts._replace(netloc=f"{HOST}:{self._listener.port}").geturl().rstrip("/")
        self.links: set[RelayedLink] = set()
        """Those that are open."""
        self.sent_at = self.heard_at = 0.0
        """When anything last went to the server, and when anything last came from it."""
        self.news = threading.Condition()

    def cut(self) -> None:
        for link in list(self.links):
            for end in link.ends:
                hang_up(end)

    def close(self) -> None:
        self.cut()
        self._listener.close()

    def _serve(self, near: socket.socket) -> None:
        with socket.create_connection(self._server) as far:
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.links.add(link := RelayedLink((near, far)))
            back = threading.Thread(target=self._pump, args=(far, near, link), daemon=True)
            back.start()
            self._pump(near, far, link)
            back.join()
            self.links.discard(link)

    def _pump(self, source: socket.socket, sink: socket.socket, link: RelayedLink) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                with self.news:
                    if source is link.ends[0]:
                        self.sent_at = time.monotonic()
                    else:
                        self.heard_at = link.heard_at = time.monotonic()
                        link.last_heard = data[-_MOST_KEPT:]
                    self.news.notify_all()
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
