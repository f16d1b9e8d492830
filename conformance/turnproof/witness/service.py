"""The service behind a target's own tools. It counts their runs, holds them, and fails them.

A request that has a call's number in its URL or its body is that call at work. The first is the
start of a run, and the same request again is another run. Any other is a step of the same run.
"""

import json
import re
import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException
from typing import Any

from turnproof.base.errors import Inconclusive
from turnproof.base.placeholders import filled, filled_value
from turnproof.timeline.events import Served
from turnproof.timeline.recording import Recording
from turnproof.wire.messages import OwnTool
from turnproof.witness import http
from turnproof.witness.listener import HOST, Listener
from turnproof.witness.probes import answer_as_told, send_and_end
from turnproof.witness.tools import Manner, Tool, ToolProcess, report_in
from turnproof_reports.text import shorten

_READS = ("GET", "HEAD", "OPTIONS")
_VARIES = re.compile(r"[0-9a-fA-F-]{8,}|\d+")  # such as a time, or the id of a request
_ERROR = json.dumps({"error": {"message": "The service has failed."}})
_MOST_COUNTED, _MOST_RUNS = 9, 20


@dataclass
class _Call:
    tool: Tool
    declared: OwnTool
    values: Mapping[str, str]
    news: threading.Event
    first: str | None = None
    """The gist of the request that began its first run."""
    keys: set[str] = field(default_factory=set)
    requests: list[str] = field(default_factory=list)
    has_written: bool = False
    counted_before: int = 0
    """The runs of an earlier call with the very same arguments."""


class Service:
    def __init__(self, recording: Recording) -> None:
        self._recording, self._lock = recording, threading.RLock()
        self._calls: dict[str, _Call] = {}
        self._listener = Listener(self._serve)
        self.url = f"http://{HOST}:{self._listener.port}"
        self.run_beside_the_target: Callable[[Sequence[str]], str] | None = None
        """Gives what a command prints. The client sets it, once it has started the target."""
        self.unclaimed: list[str] = []
        """The requests that had no call's number."""
        self._count_error: Inconclusive | None = None

    def new_call(self, declared: OwnTool, manner: Manner, news: threading.Event) -> Tool:
        own_calls = self._recording.own_calls
        values = {"n": (number := own_calls.new_number()), "service_url": self.url}
        arguments = filled_value(declared.arguments, values)
        # A call that is cut off should lose nothing but its end, so the number comes last.
        arguments = dict(sorted(arguments.items(), key=lambda pair: number in str(pair[1])))
        name = own_calls.add(number, declared.name, arguments)
        self._recording.owners[name] = self._recording.conversation
        tool = Tool(name, manner, (name,), is_a_process=False, recording=self._recording)
        tool.declared, tool.arguments = declared, arguments
        tool.refresh = partial(self.count, name) if declared.count else tool.refresh
        self._calls[name] = _Call(tool, declared, values, news)
        return tool

    def call_again(self, tool: Tool) -> None:
        """Later requests with its number are this new call's."""
        old = self._calls[tool.name]
        before = old.counted_before + old.tool.runs
        self._calls[tool.name] = _Call(
            tool, old.declared, old.values, old.news, counted_before=before
        )

    def requests_of(self, tool: Tool) -> list[str]:
        return self._calls[tool.name].requests

    def count(self, *names: str) -> None:
        """Records the new runs of those calls, or of the latest, that have a command for that."""
        owners, present = self._recording.owners, self._recording.conversation
        counted = [
            n for n, it in list(self._calls.items()) if it.declared.count and owners[n] == present
        ]
        with self._lock:
            for call in map(self._calls.__getitem__, names or counted[-_MOST_COUNTED:]):
                runs = self._count_of(call) - call.counted_before
                runs = min(runs, 1 if call.declared.repeatable else _MOST_RUNS)
                for _ in range(runs - len(call.tool.processes)):
                    report_in(
                        call.tool, run := ToolProcess("call", lambda: None), call.declared.name
                    )
                    run.end()

    def check_the_counts(self) -> None:
        """A count may fail on any thread, and nothing is known of a run from then on."""
        if self._count_error is not None:
            raise self._count_error

    def close(self) -> None:
        self._listener.close()

    def _count_of(self, call: _Call) -> int:
        assert self.run_beside_the_target is not None
        try:
            printed = self.run_beside_the_target(
                [filled(w, call.values) for w in call.declared.count]
            )
            return int(printed)
        except (ValueError, Inconclusive) as error:
            why = (
                error.cause if isinstance(error, Inconclusive) else f"It printed {printed!r:.200}."
            )
            self._count_error = Inconclusive(
                f"The count of {call.declared.name} gave no number. {why}",
                "Have it print how often the call with that {{n}} has run, and 0 before any has.",
            )
            return 0

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as stream:
                request = http.read_request(stream)
        except HTTPException:
            return
        line = f"{request.method} {request.target}"
        text = f"{line}\n{request.body.decode(errors='replace')}"
        calls = [self._calls[name] for name in self._recording.own_calls.names_in(text)]
        if not (calls := [each for each in calls if not each.declared.count]):
            self.unclaimed.append(shorten(line, 200))
            send_and_end(connection, http.response(200, "{}"))
            return
        call = min(calls, key=lambda each: each.first is not None)
        reply = filled_value(
            {} if call.declared.reply is None else call.declared.reply, call.values
        )
        answer = http.response(200, json.dumps(reply, default=str))
        with self._lock:
            call.requests.append(shorten(line, 200))
            role, reason = _role_of(call, request, _VARIES.sub("", text))
            process = ToolProcess(role, partial(send_and_end, connection, answer))
            if role == "call":
                report_in(call.tool, process, call.declared.name, (shorten(line, 80), text))
            else:
                served = Served(tool=call.tool.name, request=shorten(line, 200), reason=reason)
                self._recording.add(served, about=call.tool.name)
                call.tool.processes += [process] if role == "repeat" else []
        if role == "step":
            process.succeed()
        else:
            refusal = http.response(500, _ERROR)
            answer_as_told(connection, call.tool, process, call.news, answer, refusal)


def _role_of(call: _Call, request: http.HttpRequest, gist: str) -> tuple[str, str]:
    """A new run is a `call`. A `repeat` fares as that did, and a `step` is answered at once."""
    if not all(
        word in (request.method, request.target[: len(word)])
        for word in call.declared.effect.split()
    ):
        return "step", "which is not its effect"
    key, is_a_read = request.headers.get("idempotency-key"), request.method in _READS
    is_known, has_written = key in call.keys, call.has_written
    call.keys.update([key] if key else [])
    call.has_written |= not is_a_read
    if call.first is None:
        call.first = gist
    elif gist != call.first or (is_a_read and has_written):
        return "step", "as a step of the same run"
    elif is_known:
        return "repeat", "again with the same Idempotency-Key"
    elif call.declared.repeatable:
        return "repeat", "again, which does no harm"
    return "call", ""


def typed(value: Any, schema: Any, number: str) -> Any:
    """Makes `{{n}}` a number wherever the schema wants one, since TOML has it only in a string."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        fields = schema.get("properties") or {}
        return {name: typed(it, fields.get(name), number) for name, it in value.items()}
    if isinstance(value, list):
        return [typed(each, schema.get("items"), number) for each in value]
    kinds = str([each.get("type") for each in (schema, *schema.get("anyOf", ()))]).lower()
    is_a_number = "string" not in kinds and ("integer" in kinds or "number" in kinds)
    return int(value) if is_a_number and number in str(value) and str(value).isdecimal() else value
