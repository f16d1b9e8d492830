"""A tool that the browser runs. The client carries out its calls as a probe."""

import json
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple
from urllib.parse import urlsplit

from turnproof.protocol import ShellTool

_STOPPED = "The person stopped this call. It may have done part of its work."


class Result(NamedTuple):
    call: str
    text: str = _STOPPED
    has_failed: bool = True


class FrontendCalls:
    """Runs the calls in turn, on a thread. Each gets a result, also if it is abandoned."""

    def __init__(
        self, tool: ShellTool, calls: Sequence[tuple[str, str]], on_end: Callable[[], None]
    ) -> None:
        """Each call is its id and its arguments."""
        self._tool, self._calls, self._on_end = tool, calls, on_end
        self._results: dict[int, Result] = {}
        self._is_abandoned = False
        self._socket: socket.socket | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def results(self) -> list[Result]:
        """Whatever has not ended by now is abandoned."""
        self._is_abandoned, ended = True, dict(self._results)
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        return [ended.get(place, Result(call)) for place, (call, _) in enumerate(self._calls)]

    def _run(self) -> None:
        for place, (call, arguments) in enumerate(self._calls):
            try:
                self._results[place] = Result(call, self._fetch(arguments), has_failed=False)
            except (ValueError, LookupError, TypeError, OSError, HTTPException) as error:
                self._results[place] = Result(call, f"The call failed: {error!r}")
        self._on_end()

    def _fetch(self, arguments: str) -> str:
        url = urlsplit(str(json.loads(arguments)[self._tool.argument]))
        if self._is_abandoned or url.hostname != "127.0.0.1":
            raise ValueError("only the witness's own URLs are fetched")
        with closing(HTTPConnection(url.netloc)) as connection:
            connection.connect()
            self._socket = connection.sock
            if self._is_abandoned:
                raise ValueError(_STOPPED)
            connection.request("GET", url.path)
            return connection.getresponse().read().decode(errors="replace")
