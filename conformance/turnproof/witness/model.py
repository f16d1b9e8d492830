"""A model that holds each request until the journey says what it answers.

A request is known by the newest message in it, and never by its order.
"""

import json
import math
import re
import socket
import threading
from collections import defaultdict
from collections.abc import Callable
from http.client import HTTPException
from typing import Any

from turnproof.base.registry import load_part, names_of
from turnproof.timeline.events import OUTPUT_WORD, TOOL_NAME
from turnproof.timeline.recording import Recording
from turnproof.wire.messages import ShellTool
from turnproof.witness import http
from turnproof.witness.exchange import THOUGHT, Exchange
from turnproof.witness.listener import HOST, Listener, await_close
from turnproof.witness.model_format import ModelError, ModelFormat, as_json

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_HTTP_2 = (
    "this is HTTP/2, and the model speaks only HTTP/1.1. The AWS SDK for JavaScript uses HTTP/2 "
    "unless its client is given `requestHandler: new NodeHttpHandler()`"
)


class ModelAddress:
    """The port that one start of a target calls. Each request goes to the script of its case."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.latest: ScriptedModel | None = None
        self.scripts: dict[str | None, ScriptedModel] = {}
        """For each marker, the model of the case that it was made in."""
        self.issued: dict[str, dict[str, Any]] = defaultdict(dict)
        self.listener = Listener(self._serve)

    def _serve(self, connection: socket.socket) -> None:
        if self.latest is not None:
            self.latest.serve(connection)

    def close(self) -> None:
        self.listener.close()


class ScriptedModel:
    def __init__(
        self,
        news: threading.Event,
        shell_tool: ShellTool | None,
        address: ModelAddress | None = None,
    ) -> None:
        self.requests: list[Exchange] = []
        self.exchanges: list[Exchange] = []
        """Those that open a Turn, or do so again."""
        self.unserved: list[str] = []
        """Each request that no format knows or can read, as its method and path."""
        self.routes: dict[str, None] = {}
        """Each method and path that was called, in their order."""
        self.has_failed_to_read = False
        self.answers_at_once: set[str] = set()
        self.holds_rounds: set[str] = set()
        """The markers whose later requests are held as well."""
        self.delegated: frozenset[str] = frozenset()
        """The markers that were given to subagents."""
        self.is_strict = False
        """It refuses what the provider would. Otherwise it only keeps note."""
        self.too_large: int | None = None
        """A request with tools that has this size is refused as too long."""
        self.measures_side_requests = False
        """So is one with no tools."""
        self.holds_the_next = False
        """Also one with no tools, if it may be for a summary."""
        self.refuses_side_requests: ModelError | None = None
        self.fills_the_window = self.repeats_ids = self.is_talkative = False
        self.speaks_in_full = False
        """A plain answer has reasoning, and words by which it is known again."""
        self.tool = shell_tool
        """The one that it calls."""
        self.before_a_request: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._news = news
        self.address = address or ModelAddress(Recording())
        self.address.latest, self._listener = self, self.address.listener
        self._issued, self._recording = self.address.issued, self.address.recording
        self.url = f"http://{HOST}:{self._listener.port}/{self._listener.secret}/v1"

    def new_marker(self) -> str:
        self.address.scripts[marker := self._recording.new_name("msg", 4)] = self
        return marker

    def request_for(self, marker: str) -> Exchange | None:
        return next((exchange for exchange in self.exchanges if exchange.marker == marker), None)

    def rounds_of(self, marker: str) -> list[Exchange]:
        return [
            each for each in self.requests if each.marker == marker and not each.is_side_request
        ]

    def rounds_with(self, marker: str) -> list[Exchange]:
        """Wherever in them it stands. Failing that, those after a summary that took it in."""
        having = [each for each in self.requests if marker in each.markers]
        rounds = [each for each in having if not each.is_side_request]
        since = self.requests[self.requests.index(having[0]) :] if having else ()
        return rounds or [each for each in since if not each.is_side_request]

    @property
    def offered(self) -> dict[str, Any]:
        """The tools that its requests have offered, each with the schema of its arguments."""
        rounds = (each for each in self.requests if not each.is_side_request)
        return {name: schema for each in rounds for name, schema in each.request.tools.items()}

    def times_heard(self, marker: str) -> int:
        """Counts a message's arrivals. Its place in a later request's history is no repeat."""
        asked = sum(exchange.marker == marker for exchange in self.exchanges)
        return max(
            [
                asked,
                *(each.markers.count(marker) for each in self.requests if not each.is_side_request),
            ]
        )

    def let_go(self, marker: str) -> None:
        """The later requests for it get a plain answer, and so do those that are waiting."""
        with self._lock:
            self.holds_rounds.discard(marker)
            for exchange in self.rounds_of(marker):
                if not exchange.format.parts and exchange.ending is None:
                    self._answer_plainly(exchange)

    def close(self) -> None:
        self.address.close()

    def serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as stream:
                exchange = self._exchange_for(connection, http.read_request(stream))
        except HTTPException:
            return
        if exchange is None:
            return
        script = self.address.scripts.get(exchange.marker, self)
        script.before_a_request()
        with script._lock:
            script._take(exchange)
        self._news.set()
        await_close(connection)
        exchange.close()
        self._news.set()
        exchange.writer.join()

    def _exchange_for(self, connection: socket.socket, got: http.HttpRequest) -> Exchange | None:
        """Any other request is answered here."""
        path = got.target.removeprefix(f"/{self._listener.secret}").partition("?")[0]
        self.routes[f"{got.method} {path}"] = None
        status, is_ours = 404, got.target.startswith(f"/{self._listener.secret}")
        try:
            for name in names_of("model_formats") if is_ours else ():
                kind = load_part("model_formats", name, ModelFormat)
                if got.method == "POST" and re.fullmatch(kind.route, path):
                    answer = kind(path, json.loads(got.body), self._issued[name])
                    tool = self.tool or ShellTool()
                    return Exchange(connection, answer, tool, self._recording, self.delegated)
                said = kind.beside(got.method, path, got.headers, got.body)
                if said is None and got.method == "POST":
                    said = kind.store(path, got.body, self._issued[name])
                if said is not None:
                    connection.sendall(http.response(200, as_json(said)))
                    return None
        except _UNREADABLE:
            status, self.has_failed_to_read = 400, True
        why = "its body cannot be read" if status == 400 else "there is no such route"
        why = why if is_ours else "it lacks the start of the model's URL"
        why = _HTTP_2 if got.method == "PRI" else why
        self.unserved.append(f"{got.method} {path} ({why})")
        connection.sendall(http.response(status, as_json({"error": {"message": why}})))
        return None

    def _take(self, exchange: Exchange) -> None:
        marker, since = exchange.marker or "", exchange.since_marker
        exchange.format.fills_the_window = self.fills_the_window
        exchange.repeats_ids, exchange.format.is_talkative = self.repeats_ids, self.is_talkative
        # An agent with tools of its own also makes requests without them, such as for a title.
        # Codex offers a few other tools even then, and asks for the title as JSON.
        request, gated = exchange.request, self.tool
        exchange.is_side_request = gated is not None and (
            not request.has_tools or (request.wants_json and gated.name not in request.tools)
        )
        is_round = bool(marker) and not exchange.is_side_request
        has_a_result = any(message.of_kind("result") for message in since)
        is_first = is_round and not has_a_result and self.request_for(marker) is None
        is_held = is_round and (is_first or marker in self.holds_rounds)
        is_repeat = not has_a_result and all(message.role != "assistant" for message in since)
        exchange.record_arrival(is_delegated=marker in self.delegated, is_opening=is_repeat)
        is_measured = self.measures_side_requests or not exchange.is_side_request
        if self.is_strict and exchange.objections:
            exchange.refuse_as_invalid()
        elif exchange.is_side_request and self.refuses_side_requests:
            exchange.refuse(self.refuses_side_requests, f"(witness-{self.refuses_side_requests})")
        elif is_measured and exchange.request.size >= (self.too_large or math.inf):
            exchange.refuse("overflow", "")
        elif self.holds_the_next and (not exchange.is_side_request or _tells_the_past(exchange)):
            self.holds_the_next = False
        elif not is_held or marker in self.answers_at_once:
            # A repeat is answered, so that it shows as a repeat and not as a hang.
            self._answer_plainly(exchange)
        self.requests.append(exchange)
        if is_first or (is_round and is_repeat):
            self.exchanges.append(exchange)

    def _answer_plainly(self, exchange: Exchange) -> None:
        if self.speaks_in_full and exchange.request.wants_reasoning:
            exchange.think(THOUGHT)
        if self.speaks_in_full:
            exchange.speak()
        exchange.say("Done.")
        exchange.finish()


def _tells_the_past(exchange: Exchange) -> bool:
    """A request for a title has one message, and may rightly outlive that message's Turn."""
    text = "\n".join(part.text for each in exchange.request.messages for part in each.parts)
    return len(set(exchange.markers)) > 1 or bool(
        TOOL_NAME.search(text) or OUTPUT_WORD.search(text)
    )
