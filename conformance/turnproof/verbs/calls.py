"""Puts a runtime's calls and readbacks on the timeline, so that checks can add them up.

Calls from several processes overlap, so the order of events does not say what a readback must
show. Each event therefore has two ticks of one counter. A readback must show what was acknowledged
before it was asked for, and may show whatever was sent before it was answered.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any, Generic, Literal, TypeVar

from msgspec.structs import replace

from turnproof.base.errors import CallFailed, Inconclusive
from turnproof.session.session import Session
from turnproof.session.wording import Wording
from turnproof.timeline import Event, Left, Timeline
from turnproof.wire.messages import Answer, Close, Done, Message, Open, verb_of
from turnproof_reports.text import shorten

_Message = TypeVar("_Message", bound=Message, covariant=True)
_Kind = TypeVar("_Kind", bound=Message)
_LINE = 160
ANOTHER_RUN = ("start_run", "switch", "dispatch")
"""After one of these verbs, a read may be of another Run."""


@dataclass(kw_only=True, eq=False)
class _Timed(Event):
    lane = "client"
    asked: float = 0
    answered: float = math.inf
    wording: Wording = field(default_factory=Wording, repr=False)


@dataclass(kw_only=True, eq=False)
class Call(_Timed, Generic[_Message]):
    """The `request` was sent. Its `answer` stays None if a kill or an error cut it short."""

    request: _Message
    answer: Any = None

    @property
    def is_refused(self) -> bool:
        return self.answer is not None and self.answer.refusal_in_it() is not None

    def __str__(self) -> str:
        answer = "no answer" if self.answer is None else self.wording.answer(self.answer)
        return f"{shorten(self.wording.call(self.request), _LINE)} gets {shorten(answer, _LINE)}"


@dataclass(kw_only=True, eq=False)
class Readback(_Timed, Generic[_Message]):
    """The target showed this `state`. A read that shows it again only moves `asked` on."""

    state: _Message
    asked_at: float = 0.0
    """The time of `asked`, to compare with what the witness saw."""

    def must_show(self, call: Call[Message]) -> bool:
        return call.answered < self.asked and call.answer is not None and not call.is_refused

    def may_show(self, call: Call[Message]) -> bool:
        return call.asked < self.answered and not call.is_refused

    def __str__(self) -> str:
        again = f", and again {s:.2f} s later" if (s := self.asked_at - self.at) > 0 else ""
        return f"reads {shorten(self.wording.answer(self.state), _LINE)}{again}"


@dataclass(kw_only=True, eq=False)
class FolderChanged(Event):
    """The harness made a new Goal, or took a copy of this one, or put that copy back."""

    lane, template = "process", "the Goal's folder is {0.how}"
    how: Literal["new", "copied", "put back"]


class CallLog:
    """Listens to the verbs as they cross the connection. Each process has a shallow copy."""

    def __init__(self, session: Session) -> None:
        self._session, self._ticks = session, count(1)
        self._reads: dict[type[Message], Message] = {}
        """For each verb that is followed, the read that shows what it did."""
        self._is_behind: dict[Message, bool] = {}
        self._latest: dict[type[Message], Readback[Message]] = {}
        self._call: Call[Message] | None = None
        self._pushed: type[Message] | None = None
        self._is_open = False

    def follow(
        self, read: Message, *verbs: type[Message], pushed: type[Message] | None = None
    ) -> None:
        """Records those verbs, the answers to `read`, and each state that is `pushed`."""
        self._reads.update(dict.fromkeys(verbs, read))
        self._pushed = pushed or self._pushed

    def on_request(self, request: Message) -> None:
        wording, now = self._session.recorder.wording, self._session.start.recording.now
        self._call = Call(request=request, asked=next(self._ticks), at=now, wording=wording)
        self._is_open &= not isinstance(request, Open | Close)
        if type(request) in self._reads:
            self._session.start.recording.add(self._call)
        if verb_of(type(request)).method in ANOTHER_RUN:
            self._latest.clear()

    def on_answer(self, request: Message, answer: Message | CallFailed) -> None:
        if (call := self._call) is None or call.request is not request:
            return
        call.answered = next(self._ticks)
        if isinstance(answer, CallFailed):
            self._is_open = False
            return
        call.answer = answer
        self._is_open |= isinstance(request, Open) and isinstance(answer, Done)
        if request in self._reads.values():
            self._is_behind[request] = False
            self._is_open &= not call.is_refused
            if not call.is_refused:
                shown = self._show(answer)
                shown.asked, shown.asked_at = call.asked, call.at
            return
        self._is_behind.update(dict.fromkeys(self._is_behind, True))
        if type(request) in self._reads and not call.is_refused:
            self._is_behind[self._reads[type(request)]] = True
        self.hear(answer)

    def hear(self, news: Message) -> None:
        """An update may be older than any call, so there is nothing that it must show."""
        if type(news) is self._pushed:
            self._show(news)

    def _show(self, state: Message) -> Readback[Message]:
        state = replace(state, native=None) if isinstance(state, Answer) else state
        latest, wording = self._latest.get(type(state)), self._session.recorder.wording
        if latest is None or latest.state != state:
            latest = Readback(state=state, answered=next(self._ticks), wording=wording)
            self._latest[type(state)] = self._session.start.recording.add(latest)
        return latest

    def on_kill(self) -> None:
        self._is_open = False
        self._latest.clear()

    def on_folder(self, how: Literal["new", "copied", "put back"]) -> None:
        self._session.start.recording.add(FolderChanged(how=how))
        self._latest.clear()

    def forget(self) -> None:
        self.on_folder("new")
        self._is_behind.clear()

    def finish(self) -> None:
        """Reads back what no read has shown yet. If that fails, there is only less to judge."""
        adapter = self._session.adapter
        for read in [read for read, is_behind in self._is_behind.items() if is_behind]:
            if self._is_open and adapter.running and not adapter.connection().is_in_a_call:
                with suppress(Inconclusive):
                    adapter.call(read)


@dataclass
class GoalHistory:
    """The events that led to one Goal's stored state."""

    events: list[Event]

    def calls(self, *kinds: type[_Kind]) -> list[Call[_Kind]]:
        return [e for e in self.events if isinstance(e, Call) and isinstance(e.request, kinds)]

    def readbacks(self, kind: type[_Kind]) -> list[Readback[_Kind]]:
        """Between a call that was cut short and its retry, a commit may be half there."""
        calls, doubts = self.calls(Message), []
        for cut in (call for call in calls if call.answer is None):
            same = (c.answered for c in calls if c.answer is not None and c.request == cut.request)
            doubts.append((cut.asked, min((t for t in same if t > cut.asked), default=math.inf)))
        reads = (e for e in self.events if isinstance(e, Readback) and isinstance(e.state, kind))
        return [e for e in reads if not any(since < e.asked < until for since, until in doubts)]

    def rule_for(self, readback: Event, rule: str, *, is_lost: bool = False) -> str:
        """A sum that is wrong after a kill or a race breaks the rule about that."""
        before = [event for event in self.events if event.number < readback.number]
        calls = [event for event in before if isinstance(event, Call)]
        if any(isinstance(event, Left) and event.how == "kill" for event in before):
            was_cut_short = any(call.answer is None for call in calls)
            return "DUR-01" if was_cut_short else "DUR-02" if is_lost else rule
        return "DUR-03" if any(b.asked < a.answered for a, b in pairwise(calls)) else rule


def goal_histories(timeline: Timeline) -> Iterator[GoalHistory]:
    """One for each Goal. A copy that is put back goes on from where it was taken."""
    events: list[Event] = []
    copied: list[Event] = []
    for event in timeline.events:
        if not isinstance(event, FolderChanged):
            events.append(event)
        elif event.how == "copied":
            copied = list(events)
        else:
            yield GoalHistory(events)
            events = list(copied) if event.how == "put back" else []
    yield GoalHistory(events)
