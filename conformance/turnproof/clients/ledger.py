"""The state of one conversation, folded from what its client hears.

Neither ACP nor AG-UI can be asked for that state, so a client must keep it. Each change goes to
the timeline as it is made. A client holds `lock` while it changes anything.
"""

import threading
from collections.abc import Iterator
from typing import Literal

from turnproof import protocol
from turnproof.timeline.events import Answered, CallState, Event, Shown
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof.verbs.runs.observer import ConversationLog
from turnproof_reports.text import whole_characters

_MOST_SHOWN = 4000  # of an answer's characters, since each read of the state is on record


class Ledger:
    def __init__(
        self,
        numbers: Iterator[int],
        log: ConversationLog | None = None,
        news: threading.Event | None = None,
    ) -> None:
        """The numbers for Turns and requests are shared with the case's other conversations."""
        self._numbers, self._witnessed = numbers, 0
        self.lock = threading.RLock()
        self.turns: dict[str, protocol.RunTurn] = {}
        self.permissions: dict[str, protocol.Permission] = {}
        self.operations: dict[str, protocol.Operation] = {}
        self._log, self._news = log, news or threading.Event()
        if log is not None:
            log.is_pushed = True

    @property
    def live(self) -> list[str]:
        """Oldest first."""
        return [turn.id for turn in self.turns.values() if turn.outcome is None]

    def begin_turn(self) -> str:
        turn = f"turn-{next(self._numbers)}"
        self.turns[turn] = protocol.RunTurn(id=turn)
        self._changed()
        return turn

    def end_turn(
        self,
        turn: str,
        outcome: TurnOutcome,
        detail: str | None = None,
        *,
        assumed: bool = False,
        retracted: bool = False,
        usage: protocol.Usage | None = None,
    ) -> None:
        """It is `assumed` if the target has not said so, as after a hang-up or a kill."""
        detail = detail and whole_characters(detail)
        self.turns[turn] = protocol.RunTurn(
            id=turn,
            outcome=outcome,
            detail=detail,
            assumed=assumed,
            retracted=retracted,
            usage=usage,
        )
        self._changed()

    def drop_turn(self, turn: str) -> None:
        """It turned out to be no Turn of the conversation."""
        self.turns.pop(turn, None)
        self._changed()

    def ask(self, shown: str, calls: int = 1, name: str | None = None) -> str:
        name = name or f"ask-{next(self._numbers)}"
        self.permissions[name] = protocol.Permission(id=name, call=self._named(shown), calls=calls)
        self._changed()
        return name

    def close_requests(self, *names: str) -> None:
        for name in names:
            self.permissions.pop(name, None)
        self._changed()

    def await_receipt(self, operation: str) -> protocol.Operation:
        self.operations[operation] = protocol.Operation(id=operation, status="pending")
        return self.operations[operation]

    def settle(self, operation: str, refusal: protocol.Refusal | None = None) -> None:
        """An operation that is not pending stays as it is."""
        if operation in self.operations and self.operations[operation].status == "pending":
            self.operations[operation] = protocol.Operation(
                id=operation, status="not-applied" if refusal else "applied", reason=refusal
            )
            self._changed()

    def show(self, text: str) -> None:
        if self._log is not None:
            self._log.see_text(text)

    def show_all(self, text: str) -> None:
        """All of the agent's words, for a protocol in which it can replace earlier ones."""
        if self._log is not None:
            self._log.see_all_text(text)

    def show_in_part(self, text: str) -> None:
        """A screenful, which has the latest of the agent's words among others."""
        if self._log is not None:
            self._log.add(Shown(text=text, is_all=True, is_a_screen=True))

    def doubt_the_keys(self) -> None:
        """A request came up while keys were pressed, so any of them may have been a yes."""
        if self._log is not None:
            self._log.add(Answered(asked=None, allow=True, assumed=True))

    def witnessed(self) -> list[Event]:
        """The conversation's events since the last call, for a client that is told too little."""
        news = self._log.recording.after(self._witnessed, self._log.number) if self._log else []
        self._witnessed = news[-1].number if news else self._witnessed
        return news

    def show_call(self, name: str, shown: str, state: CallState) -> None:
        if self._log is not None:
            call = protocol.ShownCall(id=name, call=self._named(shown), state=state)
            self._log.see_call(call, is_news=True)

    def forget(self) -> None:
        """For a client that loses all it knows when its connection ends."""
        self.turns, self.permissions, self.operations = {}, {}, {}
        self._changed()

    def state(self) -> protocol.RunState:
        return protocol.RunState(
            status="running" if self.live else "blocked",
            turns=tuple(self.turns.values()),
            permissions=tuple(self.permissions.values()),
            operations=tuple(self.operations.values()),
        )

    def _named(self, shown: str) -> str:
        return self._log.recording.own_calls.named(shown) if self._log else shown

    def _changed(self) -> None:
        if self._log is not None:
            self._log.see(self.state())
        self._news.set()


def said(role: Literal["person", "agent"], text: str) -> protocol.Said:
    """A line of a transcript. An emoji may have come in two halves."""
    shown = text if role == "person" else text[-_MOST_SHOWN:]
    return protocol.Said(role=role, text=whole_characters(shown))
