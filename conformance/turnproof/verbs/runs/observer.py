"""Puts the person's and the client's side of each conversation on the timeline.

It listens to the verbs as they cross the connection, so no journey can forget to tell it. What an
adapter shows is known only when it is read, and is recorded then. Our own clients pass on each
change as it comes, also after their case has ended.
"""

from typing import Literal

from turnproof.base.errors import CallFailed
from turnproof.session.session import Session
from turnproof.timeline import events
from turnproof.timeline.recording import Recording
from turnproof.verbs.runs import messages
from turnproof.verbs.runs.messages import (
    Operation,
    Permission,
    Projection,
    RunState,
    RunTurn,
    ShownCall,
)
from turnproof.wire.messages import Close, Message, Open, verb_of

_CHANGE_NOTHING = ("hello", "read", "read_run", "read_intent", "look", "sync", "watch")
_TYPING = ("press", "paste")


class ConversationLog:
    """Turns the states of one conversation into events, by what has changed."""

    def __init__(self, recording: Recording, number: int) -> None:
        self.recording, self.number = recording, number
        self.is_pushed = False
        """Its client tells of every change, so a read would only be older news."""
        self.asked: dict[str, events.Asked] = {}
        self.acts: dict[str, events.Act] = {}
        self._open: dict[Permission, events.Asked] = {}
        self._outcomes: dict[str, str | None] = {}
        self._from_before: set[str] = set()
        self._refused: set[events.Act] = set()
        self._calls: dict[str, ShownCall] = {}
        self._text: list[str] = []
        self.is_reopened = False

    def add(self, event: events.Event) -> None:
        event.conversation = self.number
        self.recording.add(event)

    def see(self, state: RunState) -> None:
        for operation in state.operations:
            self.see_settled(self.acts.get(operation.id), operation)
        listed = {turn.id for turn in state.turns}
        for name in [n for n, outcome in self._outcomes.items() if not (outcome or n in listed)]:
            del self._outcomes[name]
            self.add(events.TurnEnded(turn=name, outcome="withdrawn", assumed=True))
        has_ended = self.see_turns(state.turns)
        is_called_off = has_ended and not state.live and state.outcomes[-1] != "completed"
        for permission, asked in list(self._open.items()):
            if permission not in state.permissions:
                self.add(events.Withdrawn(asked=self._open.pop(permission)))
            elif is_called_off:
                self.add(events.Withdrawn(asked=asked, assumed=True))
        for permission in state.permissions:
            if permission not in self._open:
                asked = events.Asked(shown=permission.call, calls=permission.calls)
                self._open[permission] = self.asked[permission.id] = asked
                self.add(asked)

    def see_text(self, text: str) -> None:
        self._text.append(text)
        self.add(events.Shown(text=text))

    def see_all_text(self, text: str) -> None:
        """For a client that can take text back, or that shows only where it has got to."""
        if "".join(text.split()) != "".join("".join(self._text).split()):
            self._text = [text]
            self.add(events.Shown(text=text, is_all=True))

    def see_call(self, call: ShownCall, *, is_news: bool = False) -> None:
        """While a Turn is live only a change counts, since output may come in many updates."""
        tools = list(dict.fromkeys(events.TOOL_NAME.findall(call.call)))
        known = ShownCall(id=call.id, call=" ".join(tools), state=call.state)
        if self._calls.get(call.id) != known or (is_news and all(self._outcomes.values())):
            self._calls[call.id] = known
            self.add(events.CallShown(call=call.id, tools=tools, state=call.state))

    def see_what_is_kept(self, state: RunState) -> None:
        """The first control after a restart shows what has become of the conversation."""
        if self.is_reopened:
            self.is_reopened = False
            said = " ".join(each.text for each in state.transcript if each.role == "person")
            is_running = not state.permissions and bool(state.live or state.status == "running")
            kept = events.Reopened(messages=events.MARKER.findall(said), is_running=is_running)
            answers = " ".join(each.text for each in state.transcript if each.role == "agent")
            done = " ".join(each.call for each in state.calls if each.state == "succeeded")
            kept.words = events.SPOKEN_WORD.findall(answers)
            kept.succeeded = events.TOOL_NAME.findall(done)
            unended = (each.call for each in state.calls if each.state in ("pending", "running"))
            kept.unended = events.TOOL_NAME.findall(" ".join(unended))
            kept.assumed = any(turn.assumed for turn in state.turns)
            self.add(kept)

    def see_turns(self, turns: tuple[RunTurn, ...]) -> bool:
        """Gives whether one has ended."""
        has_ended = False
        for turn in turns:
            is_another = turn.id in self._from_before and turn.outcome != self._outcomes[turn.id]
            if turn.id not in self._outcomes or is_another:
                self._from_before.discard(turn.id)
                self._outcomes[turn.id] = None
                self.add(events.TurnBegan(turn=turn.id))
            if turn.outcome and turn.outcome != self._outcomes[turn.id]:
                self._outcomes[turn.id], has_ended = turn.outcome, True
                self.add(
                    events.TurnEnded(
                        turn=turn.id,
                        outcome=turn.outcome,
                        detail=turn.detail,
                        retracted=turn.retracted,
                        assumed=turn.assumed,
                        tokens=(turn.usage.input, turn.usage.output) if turn.usage else None,
                        total_tokens=turn.usage.total if turn.usage else None,
                        counts_the_conversation=bool(turn.usage and turn.usage.of != "turn"),
                    )
                )
        return has_ended

    def see_settled(self, act: events.Act | None, operation: Operation) -> None:
        if act and operation.status == "not-applied" and act not in self._refused:
            self._refused.add(act)
            self.add(events.TurnedDown(act=act))

    def see_a_restart(self) -> None:
        """Afterwards a target may give a new Turn the id of one that has ended."""
        self._from_before = {name for name, outcome in self._outcomes.items() if outcome}
        self.is_reopened = True


class Observer:
    def __init__(self, session: Session) -> None:
        self._recording = session.start.recording
        self._logs = [ConversationLog(self._recording, self._recording.conversation)]
        self._acts: dict[int, events.Act] = {}
        self._has_a_run = False
        self._sees_the_display = "display" in session.identity.profiles

    @property
    def log(self) -> ConversationLog:
        """That of the conversation that the journey is addressing."""
        return next(each for each in self._logs if each.number == self._recording.conversation)

    def on_request(self, request: Message) -> None:
        if isinstance(request, messages.StartRun):
            if self._has_a_run:
                self.forget()
            self._has_a_run = True
        elif isinstance(request, messages.Switch):
            if request.conversation > len(self._logs):
                self._add_a_conversation()
            self._recording.conversation = self._logs[: request.conversation][-1].number
        elif isinstance(request, Open):
            self._recording.conversation = self._logs[0].number
        elif isinstance(request, Close):
            self._end_all("close")
        elif act := self._act_in(request):
            self._acts[id(request)] = act
            self.log.acts.setdefault(act.operation or "", act)
            self.log.add(act)

    def on_answer(self, request: Message, answer: Message | CallFailed) -> None:
        log, act = self.log, self._acts.pop(id(request), None)
        if isinstance(answer, CallFailed):
            if isinstance(request, messages.StartRun | messages.Switch):
                log.add(events.NotOpened(error=answer.said))
            elif isinstance(request, Open) and self._has_a_run:
                log.add(events.NotOpened(error=answer.said, is_old=True))
                log.is_reopened = False
        elif answer.refusal_in_it() and act:
            log.see_settled(act, Operation(id="", status="not-applied"))
        elif isinstance(answer, RunState) and isinstance(request, messages.ReadRun):
            if not (request.headless or log.is_pushed):
                self._see_the_display(answer)
                log.see(answer)
            if request.control:
                log.add(events.CaughtUp())
                log.see_what_is_kept(answer)

    def _see_the_display(self, state: RunState) -> None:
        if self._sees_the_display:
            answers = (each.text for each in state.transcript if each.role == "agent")
            self.log.see_all_text("\n".join(answers))
            for call in state.calls:
                self.log.see_call(call)

    def on_kill(self) -> None:
        self._end_all("kill")

    def _end_all(self, how: Literal["close", "kill"]) -> None:
        for log in self._logs:
            log.add(events.Left(how=how))
            log.see_a_restart()

    def hear(self, news: Message) -> None:
        """An update may be older than a read, so only its endings are taken."""
        if isinstance(news, Projection):
            self.log.see_turns(tuple(turn for turn in news.turns if turn.outcome))

    def forget(self) -> None:
        self._add_a_conversation()
        del self._logs[:-1]
        self._has_a_run = False

    def _add_a_conversation(self) -> None:
        self._logs.append(ConversationLog(self._recording, self._recording.begin_conversation()))

    def _act_in(self, request: Message) -> events.Act | None:
        log, owners = self.log, self._recording.owners
        match request:
            case messages.Send(operation=operation, text=text):
                markers = events.MARKER.findall(text)
                owners.update(dict.fromkeys(markers, log.number))
                return events.Sent(operation=operation, message=markers[-1] if markers else None)
            case messages.Interrupt(operation=operation, turn=turn):
                return events.Stopped(operation=operation, turn=turn)
            case messages.Steer(operation=operation, action="cancel"):
                return events.Stopped(operation=operation)
            case messages.Permit(operation=operation, allow=allow):
                asked = log.asked.get(request.permission)
                owners.update(dict.fromkeys(asked.tools if asked and allow else (), log.number))
                always = allow and request.scope == "always"
                return events.Answered(operation=operation, asked=asked, allow=allow, always=always)
            case messages.Leave():
                return events.Left(how="leave")
            case messages.LoseLink(resends=resends):
                return events.LinkLost(resends=resends)
            case messages.SetMode(operation=operation, mode=mode):
                return events.ModeSet(operation=operation, mode=mode)
        if (method := verb_of(type(request)).method) in _TYPING:
            # Only the target knows what a key means, so any may have been a yes.
            log.add(events.Steered(action=request.as_an_act()))
            return events.Answered(asked=None, allow=True, assumed=True)
        return None if method in _CHANGE_NOTHING else events.Steered(action=request.as_an_act())
