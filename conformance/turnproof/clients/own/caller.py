"""Calls the methods of one object of the user's class, each on a thread, and tells what came."""

import inspect
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from turnproof.base.errors import AdapterFault
from turnproof.clients.own.api import Client, Event, Refused
from turnproof.clients.own.relay import PortRelay, RelayedLink
from turnproof.clients.own.users_class import mistake, place_of, start_of, words_of
from turnproof.clients.server_file import ServerFile
from turnproof.hosts.port_host import PortHost

_DYING_S, _ON_ITS_WAY_S = 0.3, 1.0
_IF_IT_IS_THE_SERVERS = "If it is the server's way to say no, catch it and raise `Refused`."


class RunningServer(Protocol):
    users_class: type[Client]
    class_file: Path
    server: PortHost
    limit_s: float
    has_completed_a_turn: bool

    @property
    def url(self) -> str: ...
    @property
    def preset(self) -> ServerFile: ...


@dataclass(eq=False)
class MethodCall:
    method: str
    arguments: tuple[Any, ...]
    began_at: float = field(default_factory=time.monotonic)
    over: threading.Event = field(default_factory=threading.Event)
    is_cut: bool = False
    """We have hung up on it, so whatever it raises is no mistake."""
    refusal: str | None = None
    """The server's words, if it has turned the call down or died during it."""


class Caller:
    def __init__(self, site: RunningServer, conversation: str) -> None:
        self._site, self._lock = site, threading.Lock()
        self._theirs: Client | None = None
        self._conversation = conversation
        self._relay: PortRelay | None = None
        self._is_connected = False
        self.running: set[MethodCall] = set()
        self.mistake: AdapterFault | None = None
        self.yielded_at = 0.0

    def call(
        self,
        call: MethodCall,
        on_event: Callable[[Event], None],
        on_end: Callable[[MethodCall], None],
    ) -> MethodCall:
        def run() -> None:
            try:
                self._run(call, on_event)
            finally:
                self.running.discard(call)
                if self.mistake is None:
                    on_end(call)
                call.over.set()

        self._relay = self._relay or PortRelay(self._site.url)
        self.running.add(call)
        threading.Thread(target=run, daemon=True).start()
        return call

    def blame_the_class(self, method: str, what: str, advice: str = "") -> None:
        place = start_of(self._site.users_class, method)
        self.mistake = self.mistake or mistake(place, f"`{method}` {what}", advice)

    def let_it_reach_the_server(self, call: MethodCall) -> None:
        """So that no later call overtakes it. A server that is silent for a second has it too."""
        if (relay := self._relay) is not None:
            with relay.news:
                relay.news.wait_for(
                    lambda: relay.heard_at > call.began_at or call.over.is_set(), _ON_ITS_WAY_S
                )

    @property
    def links(self) -> set[RelayedLink]:
        return set(self._relay.links) if self._relay else set()

    @property
    def heard_at(self) -> float:
        return self._relay.heard_at if self._relay else 0.0

    def hang_up(self) -> None:
        self._is_connected = False
        for call in list(self.running):
            call.is_cut = True
        if self._relay is not None:
            self._relay.cut()

    def close(self) -> None:
        """The next call gets a new address, as it must after a restart."""
        self.hang_up()
        relay, self._relay = self._relay, None
        if relay is not None:
            relay.close()

    def _run(self, call: MethodCall, on_event: Callable[[Event], None]) -> None:
        server, relay = self._site.server, self._relay
        try:
            events = getattr(self._connected(), call.method)(*call.arguments)
            for event in [events] if isinstance(events, Event) else events or ():
                if not isinstance(event, Event):
                    self._reject(event, events, call)
                    return
                self.yielded_at = time.monotonic()
                if not call.is_cut:
                    on_event(event)
        except Refused as refusal:
            call.refusal = str(refusal)
        except (Exception, SystemExit) as error:
            if not (call.is_cut or server.is_let_go or server.how_it_ended(_DYING_S)):
                place, what = place_of(error, self._site.class_file), words_of(error)
                self.mistake = self.mistake or mistake(place, what, _IF_IT_IS_THE_SERVERS)
        if not (call.is_cut or call.refusal or self.mistake) and relay is not None:
            self._check_that_it_has_sent(call, relay)

    def _reject(self, event: object, events: Any, call: MethodCall) -> None:
        frame = events.gi_frame if inspect.isgenerator(events) else None
        own = frame and f"{Path(frame.f_code.co_filename).name}, line {frame.f_lineno}"
        place = own or start_of(self._site.users_class, call.method)
        advice = "Yield a Text, an Ask, Completed(), Stopped() or Failed(why)."
        self.mistake = self.mistake or mistake(place, f"it gave {event!r:.200}.", advice)

    def _check_that_it_has_sent(self, call: MethodCall, relay: PortRelay) -> None:
        """A stop with nothing to stop, or one answer of a batch, may rightly send nothing."""
        if call.method == "answer" or (call.method == "stop" and not self.running - {call}):
            return
        with relay.news:
            has_sent = relay.news.wait_for(lambda: relay.sent_at > call.began_at, _ON_ITS_WAY_S)
        if not (has_sent or call.is_cut or self._site.server.how_it_ended(_DYING_S)):
            self.blame_the_class(call.method, "sent nothing to the server.", "Use `self.url`.")

    def _connected(self) -> Client:
        with self._lock:
            if (relay := self._relay) is None:
                raise Refused("The client has gone.")
            theirs = self._theirs or self._site.users_class()
            theirs.url, theirs.headers = relay.url, self._site.preset.headers
            if self._theirs is None:
                theirs.conversation, theirs.hang_up = self._conversation, self.hang_up
                theirs.begin()
                self._theirs = theirs
            if not self._is_connected:
                theirs.connect()
                self._is_connected = True
            return theirs
