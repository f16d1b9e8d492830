"""One request to the server under test, which another thread can hang up at any moment."""

import json
import re
import socket
import string
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

import msgspec

from turnproof.timeline.messages import sent
from turnproof_reports.text import shorten

Json = dict[str, Any]
_MOST_REDIRECTS, _MOST_SHOWN = 20, 400
_UUID = re.compile(r"[0-9a-f-]{36}")


class NoRun(Exception):
    """The server has turned the request down, or has not answered it."""


def as_json(value: object) -> bytes:
    """Half of an emoji is written as an escape, as JavaScript does. msgspec refuses to write it."""
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


class Post:
    """It is sent at once. With no body it is a GET."""

    def __init__(self, url: str, headers: Mapping[str, str], body: Json | None) -> None:
        self._address, self.has_hung_up = urlsplit(url), False
        self._headers = {"Accept": "text/event-stream", **headers}
        sent(f"{'GET' if body is None else 'POST'} {_UUID.sub('ID', self._address.path)}", body)
        self._send(url, None if body is None else as_json(body))

    def finish(self) -> None:
        """For a request that is answered with no events."""
        self.response().close()
        self.connection.close()

    def hang_up(self) -> None:
        self.has_hung_up = True
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _send(self, url: str, body: bytes | None) -> None:
        self._url, self._body = url, body
        target = quote(urlsplit(url)._replace(scheme="", netloc="").geturl(), string.punctuation)
        headers = self._headers | ({"Content-Type": "application/json"} if body else {})
        self.connection = HTTPConnection(self._address.netloc)
        with suppress(OSError):  # a server may refuse a body before it has all of it
            self.connection.request("POST" if body else "GET", target, body, headers)
        self._socket: socket.socket | None = self.connection.sock
        if self.has_hung_up:  # while a redirect was being followed
            self.hang_up()

    def response(self) -> HTTPResponse:
        """Waits for its head. Raises NoRun unless that tells of a success."""
        for _ in range(_MOST_REDIRECTS + 1):
            if self._socket is None:
                raise NoRun("The server does not listen.")
            try:
                response = self.connection.getresponse()
                if 200 <= response.status < 300:
                    return response
                with closing(self.connection), response:
                    location = response.getheader("Location")
                    if response.status not in (301, 302, 303, 307, 308) or location is None:
                        words = response.read(_MOST_SHOWN).decode(errors="replace")
                        raise NoRun(f"HTTP {response.status}: {words}")
            except (OSError, HTTPException):
                self.connection.close()
                raise NoRun("The connection ended with no answer.") from None
            self._send(self._own_url(location), self._body if response.status >= 307 else None)
        self.connection.close()
        raise NoRun(f"The server has redirected the request more than {_MOST_REDIRECTS} times.")

    def _own_url(self, location: str) -> str:
        """The request and its headers go to no address but that of the server under test."""
        with suppress(ValueError):
            parts = urlsplit(url := urljoin(self._url, location).partition("#")[0])
            is_own_host = parts.hostname in (self._address.hostname, "localhost")
            if is_own_host and (parts.scheme, parts.port) == ("http", self._address.port):
                return url
        raise NoRun(
            f"The server redirects to {shorten(location, _MOST_SHOWN)}, which is not its own "
            "address. Give the file the url of the route that answers."
        )
