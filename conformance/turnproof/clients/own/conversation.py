"""One conversation, folded from what the user's class yields.

The server keeps the history, and knows only what that class sends it. So a request that the person
has merely ignored is never answered late, since the server may rightly hold it open.
"""

import json
import threading
import time
from functools import partial
from typing import Any, Literal

from msgspec.structs import replace

from turnproof import protocol
from turnproof.clients.client import Conversation
from turnproof.clients.ledger import Ledger, said
from turnproof.clients.own.api import Ask, Completed, Event, Failed, Stopped, Text
from turnproof.clients.own.caller import Caller, MethodCall, RunningServer
from turnproof.clients.own.relay import RelayedLink
from turnproof.clients.own.users_class import has
from turnproof.verbs.runs.messages import TurnOutcome

_Ending = Completed | Stopped | Failed
_DRAIN_LIMIT_S, _WINDING_UP_S, _SILENCE_S, _DYING_S = 3.0, 0.5, 0.15, 0.3
_MOST_LOOKS = 10
_SHARE_FOR_AN_ENDING = 1 / 12
_NOT_TOLD = "The server was never told that this request is over."
_SAY_HOW = "Yield Completed(), Stopped() or Failed(why), as your own front end would take it."


class OwnConversation(Conversation):
    def __init__(self, ledger: Ledger, name: str, site: RunningServer) -> None:
        super().__init__(ledger, name)
        self._site, self._caller = site, Caller(site, name)
        self._has_a_stop = has(site.users_class, "stop")
        self._lines: list[tuple[Literal["person", "agent"], list[str]]] = []
        self._ids: dict[str, Any] = {}
        """The class's own id for each request."""
        self._told: set[str] = set()
        """The requests that the server knows to be answered or withdrawn."""
        self._kept: set[str] = set()
        """Those that the client has kept across a restart."""
        self._repeats: set[MethodCall] = set()
        self._try_again: list[MethodCall] = []
        """The answers that were turned down while the server was busy with another."""
        self._latest: MethodCall | None = None
        self._began_at = 0.0
        """The calls from before this time were those of earlier Turns."""
        self._ending: _Ending | None = None
        self._stop: tuple[float, set[RelayedLink]] | None = None
        """When this Turn was stopped, and the connections that were open then."""

    def send(self, call: protocol.Send) -> None:
        """A message stops a Turn that is at work, and ignores the requests of one that asks."""
        if self.ledger.live and self._at_work and self._has_a_stop:
            self.stop()
            self._drain()
        self._give_up()
        with self.ledger.lock:
            self._lines += [("person", [call.text]), ("agent", [])]
            self.ledger.begin_turn()
            self._begin(MethodCall("send", (call.text,)))

    def stop(self) -> None:
        if not self._has_a_stop:
            self._give_up()
            return
        if self._latest is not None:
            self._caller.let_it_reach_the_server(self._latest)
        with self.ledger.lock:
            self._told.update(self.ledger.permissions)
            self._stop = self._stop or (
                (time.monotonic(), self._caller.links) if self.ledger.live else None
            )
            stop = self._caller.call(MethodCall("stop", ()), self._on_event, self._on_end)
        stop.over.wait(_DRAIN_LIMIT_S)

    def answer(self, call: protocol.Permit) -> protocol.Operation | None:
        arguments = self._ids[call.permission], call.allow
        if call.permission in self.ledger.permissions and self._stop is None:
            self._drain(_WINDING_UP_S)  # the response that has asked may be about to end
            with self.ledger.lock:
                self._told.add(call.permission)
                self._begin(MethodCall("answer", arguments))
                self.ledger.close_requests(call.permission)
            if call.permission in self._kept:
                return self._refusal_of(self._latest, call.operation)
        elif call.permission not in self._told:
            raise protocol.Refused("unsupported", detail=_NOT_TOLD)
        else:
            if self._latest and arguments[1] != self._latest.arguments[-1]:
                self._caller.let_it_reach_the_server(self._latest)
            self._repeats.add(repeat := MethodCall("answer", arguments))
            self._caller.call(repeat, lambda _: None, lambda _: None)
        return None

    def _refusal_of(self, answer: MethodCall | None, operation: str) -> protocol.Operation | None:
        """A server may have dropped its requests at a restart, if it says so."""
        if answer is None or not (answer.over.wait(_DRAIN_LIMIT_S) and answer.refusal):
            return None
        why = protocol.Refusal(problem="other", detail=answer.refusal)
        return protocol.Operation(id=operation, status="not-applied", reason=why)

    def hang_up(self) -> None:
        """The next client can still stop the Turn, if there is a way to do that."""
        if self._has_a_stop:
            self._caller.hang_up()
        else:
            self._give_up()

    def put_away(self) -> None:
        self._caller.close()

    def reopen(self) -> None:
        self._caller.close()
        self._kept.update(self.ledger.permissions)
        if not self.ledger.permissions:
            self._end_turn("failed", "The server went down.", assumed=True)

    def has_caught_up(self) -> bool:
        """Nothing says that a server has sent all that it has, but that it falls silent."""
        for _ in range(_MOST_LOOKS):
            before = self._caller.heard_at
            self._drain(_SILENCE_S)
            if self._caller.heard_at == before:
                break
        # Until the class has once told of an ending, a Turn that hangs may be its own doing.
        is_overdue = time.monotonic() - before > self._site.limit_s * _SHARE_FOR_AN_ENDING
        if self._at_work and is_overdue and not self._site.has_completed_a_turn:
            self._site.server.note(
                "Your client class has not yet yielded Completed() for any Turn."
            )
            return False
        return self._site.server.responds()

    def state(self) -> protocol.RunState:
        self._look_for_a_missed_stop()
        if self._caller.mistake is not None:
            raise self._caller.mistake
        lines = tuple(said(role, "".join(pieces)) for role, pieces in self._lines if pieces)
        state = replace(self.ledger.state(), transcript=lines)
        if self._repeats.isdisjoint(self._caller.running):
            return state
        turns = (*state.turns, protocol.RunTurn(id="a repeat"))
        return replace(state, status="running", turns=turns)

    @property
    def is_busy(self) -> bool:
        return self._caller.mistake is not None or super().is_busy

    @property
    def _at_work(self) -> list[MethodCall]:
        return [c for c in list(self._caller.running) if c not in self._repeats and not c.is_cut]

    def _begin(self, call: MethodCall) -> None:
        self._latest = self._caller.call(
            call, self._on_event, partial(self._on_end, others=self._at_work)
        )

    def _drain(self, limit_s: float = _DRAIN_LIMIT_S) -> None:
        deadline = time.monotonic() + limit_s
        for call in self._at_work:
            call.over.wait(max(deadline - time.monotonic(), 0))

    def _give_up(self) -> None:
        if self.ledger.live and self._at_work:
            if self._latest is not None:
                self._caller.let_it_reach_the_server(self._latest)
            self._caller.hang_up()
        self._end_turn("cancelled", assumed=True)

    def _on_event(self, event: Event) -> None:
        with self.ledger.lock:
            if isinstance(event, Text):
                self._lines[-1][1].append(event.text)
                self.ledger.show(event.text)
            elif not self.ledger.live or self._ending:
                return
            elif isinstance(event, Ask):
                self._on_ask(event)
            else:
                # The server may still be saving, so the Turn ends with the call if that is soon.
                self._ending = event
                timer = threading.Timer(_WINDING_UP_S, self._end_as_told, [event])
                timer.daemon = True
                timer.start()

    def _on_ask(self, ask: Ask) -> None:
        known = [self._ids[name] for name in self.ledger.permissions]
        if ask.id not in [*known, *(each.arguments[0] for each in self._try_again)]:
            shown = ask.shown if isinstance(ask.shown, str) else json.dumps(ask.shown, default=str)
            self._ids[self.ledger.ask(shown, ask.calls)] = ask.id

    def _on_end(self, call: MethodCall, others: list[MethodCall] | None = None) -> None:
        """The `others` were at work when it began."""
        if self._site.server.is_let_go or (call.is_cut and self._stop is None):
            return
        death = (
            self._site.server.how_it_ended(_DYING_S)
            if call.refusal and others is not None
            else None
        )
        with self.ledger.lock:
            if not self.ledger.live or (call.method != "stop" and call.began_at < self._began_at):
                return
            if self._ending is not None:
                self._end_as_told(self._ending)
            elif call.refusal and call.method == "stop" and self._at_work:
                self._caller.blame_the_class(
                    "stop", f"was refused. {call.refusal}", "Check its route."
                )
            elif self._stop is not None:
                if not self._at_work:
                    self._end_turn("cancelled", assumed=True)
            elif call.refusal and call.method == "answer" and others and not death:
                self._try_again.append(call)
                self._go_on(call)
            elif call.refusal:
                self._end_turn(
                    "failed", f"{call.refusal} {death or ''}".strip(), assumed=bool(death)
                )
            else:
                self._go_on(call)

    def _go_on(self, ended: MethodCall) -> None:
        if self._at_work:
            return
        if self._try_again:
            self._begin(MethodCall("answer", self._try_again.pop(0).arguments))
        elif self.ledger.permissions or ended.method == "stop":
            return
        elif death := self._site.server.how_it_ended(_DYING_S):
            self._end_turn("failed", death, assumed=True)
        else:
            self._caller.blame_the_class(ended.method, "ended, and its Turn has not.", _SAY_HOW)

    def _look_for_a_missed_stop(self) -> None:
        """The server may have told of the Turn's end in a way that the class does not know."""
        if self._stop is None or self._ending:
            return
        (stopped_at, links), now = self._stop, time.monotonic()
        for link in links & self._caller.links:
            is_news = link.heard_at > max(stopped_at, self._caller.yielded_at)
            if is_news and now - link.heard_at > self._site.limit_s * _SHARE_FOR_AN_ENDING:
                sent = link.last_heard.decode(errors="replace")
                self._caller.blame_the_class(
                    "send", f"yielded nothing after the stop for: {sent!r}", _SAY_HOW
                )

    def _end_as_told(self, ending: _Ending) -> None:
        with self.ledger.lock:
            if ending is not self._ending:
                return
            if isinstance(ending, Failed):
                self._end_turn("failed", str(ending.why) or None)
            else:
                self._site.has_completed_a_turn |= isinstance(ending, Completed)
                self._end_turn("completed" if isinstance(ending, Completed) else "cancelled")

    def _end_turn(
        self, outcome: TurnOutcome, detail: str | None = None, *, assumed: bool = False
    ) -> None:
        with self.ledger.lock:
            if self._caller.mistake is not None:
                return
            if assumed and self._ending is not None:
                self._end_as_told(self._ending)
            for turn in self.ledger.live[:1]:
                self._stop, self._ending, self._try_again = None, None, []
                self._began_at = time.monotonic()
                self.ledger.close_requests(*self.ledger.permissions)
                self.ledger.end_turn(turn, outcome, detail, assumed=assumed)
