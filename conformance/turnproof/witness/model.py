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

from turnproof.registry import load_part, names_of
from turnproof.wire.messages import ShellTool
from turnproof.witness import http
from turnproof.witness.exchange import Exchange
from turnproof.witness.listener import HOST, Listener, await_close
from turnproof.witness.model_format import ModelError, ModelFormat, as_json

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class ModelAddress:
    """It may outlive a case, since a target that is kept running goes on using it."""

    def __init__(self) -> None:
        self.serve: Callable[[socket.socket], object] | None = None
        self.listener = Listener(lambda connection: self.serve and self.serve(connection))
        self.cues: list[str] = []

    def new_cue(self) -> str:
        self.cues.append(f"msg{len(self.cues) + 1:04}")
        return self.cues[-1]

    def close(self) -> None:
        self.listener.close()


class ScriptedModel:
    def __init__(
        self, news: threading.Event, shell_tool: ShellTool | None, kept: ModelAddress | None = None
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
        """The cues whose later requests are held as well."""
        self.delegated: frozenset[str] = frozenset()
        """The cues that were given to subagents."""
        self.is_strict = False
        """It refuses what the provider would. Otherwise it only keeps note."""
        self.too_large: int | None = None
        """A request with tools that has this size is refused as too long."""
        self.holds_the_next = False
        """Whatever it is for."""
        self.refuses_asides: ModelError | None = None
        self._issued: dict[str, dict[str, Any]] = defaultdict(dict)
        self._lock = threading.Lock()
        self._news = news
        self._shell_tool = shell_tool
        self.address, self._is_kept = kept or ModelAddress(), kept is not None
        self.address.serve, self._listener = self._serve, self.address.listener
        self._earlier_cues = set(self.address.cues)
        self.url = f"http://{HOST}:{self._listener.port}/{self._listener.secret}/v1"

    def request_for(self, cue: str) -> Exchange | None:
        return next((exchange for exchange in self.exchanges if exchange.cue == cue), None)

    def rounds_of(self, cue: str) -> list[Exchange]:
        return [each for each in self.requests if each.cue == cue and not each.is_aside]

    def rounds_with(self, cue: str) -> list[Exchange]:
        """Wherever in them it stands. Failing that, those after a summary that took it in."""
        having = [each for each in self.requests if cue in each.cues]
        rounds = [each for each in having if not each.is_aside]
        since = self.requests[self.requests.index(having[0]) :] if having else ()
        return rounds or [each for each in since if not each.is_aside]

    def times_heard(self, cue: str) -> int:
        """As a new request, or within one. Its place in a later request's history is no repeat."""
        asked = sum(exchange.cue == cue for exchange in self.exchanges)
        return max([asked, *(each.cues.count(cue) for each in self.requests if not each.is_aside)])

    def let_go(self, cue: str) -> None:
        """The later requests for it get a plain answer, and so do those that are waiting."""
        with self._lock:
            self.holds_rounds.discard(cue)
            for exchange in self.rounds_of(cue):
                if not exchange.format.parts and exchange.ending is None:
                    _answer_plainly(exchange)

    def close(self) -> None:
        self.address.serve = None
        if self._is_kept:
            self._listener.hang_up_on_all()
        else:
            self.address.close()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("rb") as stream:
                exchange = self._exchange_for(connection, http.read_request(stream))
        except HTTPException:
            return
        if exchange is None:
            return
        with self._lock:
            if exchange.cue in self._earlier_cues:
                exchange.refuse("bad-request", "That case is over.")
            else:
                self._take(exchange)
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
                    tool = self._shell_tool or ShellTool()
                    return Exchange(connection, answer, tool, self.delegated)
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
        self.unserved.append(f"{got.method} {path} ({why})")
        connection.sendall(http.response(status, as_json({"error": {"message": why}})))
        return None

    def _take(self, exchange: Exchange) -> None:
        cue, since = exchange.cue or "", exchange.since_cue
        # An agent with tools of its own also makes requests without them, such as for a title.
        # Codex offers a few other tools even then, and asks for the title as JSON.
        request, gated = exchange.request, self._shell_tool
        exchange.is_aside = gated is not None and (
            not request.has_tools or (request.wants_json and gated.name not in request.tools)
        )
        is_round = bool(cue) and not exchange.is_aside
        has_a_result = any(message.of_kind("result") for message in since)
        is_first = is_round and not has_a_result and self.request_for(cue) is None
        is_held = is_round and (is_first or cue in self.holds_rounds)
        if self.is_strict and exchange.objections:
            exchange.refuse_as_invalid()
        elif exchange.is_aside and self.refuses_asides:
            exchange.refuse(self.refuses_asides, f"(witness-{self.refuses_asides})")
        elif not exchange.is_aside and exchange.request.size >= (self.too_large or math.inf):
            exchange.refuse("overflow", "")
        elif self.holds_the_next:
            self.holds_the_next = False
        elif not is_held or cue in self.answers_at_once:
            # A repeat is answered, so that it shows as a repeat and not as a hang.
            _answer_plainly(exchange)
        self.requests.append(exchange)
        is_repeat = not has_a_result and all(message.role != "assistant" for message in since)
        if is_first or (is_round and is_repeat):
            self.exchanges.append(exchange)


def _answer_plainly(exchange: Exchange) -> None:
    exchange.say("Done.")
    exchange.finish()
