"""The frontend tool: the client offers it with each run, and carries out its calls as a probe."""

import json
import socket
import threading
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit
from uuid import uuid4

from turnproof.clients.posting import Json
from turnproof.protocol import ShellTool

_STOPPED = "The person stopped this call. It may have done part of its work."


def offer_of(tool: ShellTool) -> Json:
    properties = {name: {"type": _type_of(value)} for name, value in tool.arguments("").items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": tool.name, "description": "Does the job at this URL.", "parameters": schema}


def _type_of(value: object) -> str:
    return {bool: "boolean", int: "integer", list: "array"}.get(type(value), "string")


class FrontendCalls:
    """Runs the calls in turn, on a thread. Each gets a result, also if it is abandoned."""

    def __init__(self, tool: ShellTool, calls: Sequence[Json], on_end: Callable[[], None]) -> None:
        self._tool, self._calls, self._on_end = tool, calls, on_end
        self._results: dict[int, Json] = {}
        self._is_abandoned = False
        self._socket: socket.socket | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def results(self) -> list[Json]:
        """The tool messages so far. Whatever has not ended by now is abandoned."""
        self._is_abandoned, ended = True, dict(self._results)
        if self._socket is not None:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        return [
            {"id": str(uuid4()), "role": "tool", "toolCallId": call["id"]}
            | ended.get(place, _failure(_STOPPED))
            for place, call in enumerate(self._calls)
        ]

    def _run(self) -> None:
        for place, call in enumerate(self._calls):
            try:
                self._results[place] = {"content": self._fetch(call["function"]["arguments"])}
            except (ValueError, LookupError, TypeError, OSError, HTTPException) as error:
                self._results[place] = _failure(f"The call failed: {error!r}")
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


def _failure(words: str) -> Json:
    return {"content": words, "error": words}
