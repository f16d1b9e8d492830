"""The verbs of the `interactive` and `stop` profiles, as a journey uses them."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from turnproof.session.driver import Driver
from turnproof.session.recorder import CallRefused
from turnproof.session.session import Session
from turnproof.session.waiting import Miss
from turnproof.timeline.events import CallShown, Mode
from turnproof.verbs.calls import CallLog
from turnproof.verbs.runs import messages
from turnproof.verbs.runs.messages import Operation, Permission, Projection, RunState, TurnOutcome
from turnproof.verbs.runs.observer import Observer
from turnproof.verbs.runs.turn import Turn
from turnproof.wire.messages import Done, Message, Refusal
from turnproof.witness.driver import WitnessDriver, marker_of
from turnproof.witness.tools import Tool

Allow = bool | Callable[[Permission], bool]
_MOST_ANSWERS = 20
_FIND_OUT_WHY = "Start from the target's own error, or its log in the report."
_NO_MODEL = Miss(
    "and the Turn is over",
    is_shown=True,
    advice=f"{_FIND_OUT_WHY} Check that it sends its requests to turnproof's model.",
)
_NO_TOOL = _NO_MODEL._replace(
    advice=f"{_FIND_OUT_WHY} Check the name and the argument of the tool that is called."
)
_ASKS_FIRST = Miss(
    "and its Turn asks for approval before it has asked the model",
    is_shown=False,
    advice="Check whether the target asks again about a call of an earlier Turn.",
)
_FAILED = _NO_MODEL._replace(how="and the Turn has failed", advice=_FIND_OUT_WHY)


class Run(Driver):
    """A Run, whose Turns go to the witness's model."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.witness = session.driver(WitnessDriver)
        """The case's `WitnessDriver`."""
        session.driver(Observer)
        if "interactive" in self.identity.profiles:
            verbs = messages.StartRun, messages.Switch, messages.Send, messages.Interrupt
            session.driver(CallLog).follow(messages.ReadRun(), *verbs, pushed=Projection)
        session.opening = replace(session.opening, witness=self.witness.address)
        self.projections: list[Projection] = []
        """The open Projection's snapshot, and each update."""
        self.settlements: dict[str, list[str]] = defaultdict(list)
        """For each Operation, the status in each `settled` notification."""
        self.projection_at_applied: dict[str, Projection] = {}
        """How the open Projection stood when an Operation was first seen applied."""
        self.outcomes_seen: dict[str, set[TurnOutcome]] = defaultdict(set)
        """For each Turn, every outcome that a read or an update has shown."""
        self.statuses_seen: dict[str, set[str]] = defaultdict(set)
        """For each Operation, every settlement that an answer, a read or a push has shown."""
        self.passed_over: set[Permission] = set()
        self._operation_ids = (f"o{number}" for number in count(1))
        self._turns_before: dict[str, set[str]] = {}
        self._has_a_run, self._conversations = False, 0
        self._asked: dict[int, dict[Permission, None]] = defaultdict(dict)
        self._latest: list[Operation] = []

    def open(self, *, agent_support: bool = True) -> None:
        """Opens the case's folder, and gives the target the witness unless told not to."""
        self.session.open(witness=self.witness.address if agent_support else None)

    def reopen(self, *, agent_support: bool = True) -> None:
        """Shuts down and opens again, in the same process."""
        self.shut_down()
        self.open(agent_support=agent_support)

    def kill_and_reopen(self) -> None:
        """Kills the adapter with all its descendants, and opens from a new process."""
        self.kill()
        self.open()

    def restart_with(self, env: Mapping[str, str]) -> None:
        """Shuts down, and opens from a new process that has these variables."""
        self.shut_down()
        self.session.use_another_adapter(env)
        self.open()

    def start(self, *kinds: Literal["agent", "interactive"]) -> list[str]:
        """Prepares: sends `start_run` with these Steps, and gives the agent Steps' prompts."""
        kinds = kinds or ("interactive",)
        steps = tuple(
            messages.RunStep(kind=kind, prompt=self.witness.message() if kind == "agent" else None)
            for kind in kinds
        )
        self.session.prepare(messages.StartRun(steps=steps), Done)
        self._has_a_run, self._conversations = True, 1
        return [step.prompt for step in steps if step.prompt]

    def switch(self, conversation: int) -> None:
        """Prepares: sends `switch`. The first is 1, and the next number makes a new one."""
        self.session.prepare(messages.Switch(conversation=conversation), Done)
        self._conversations = max(self._conversations, conversation)

    def open_another(self) -> int:
        """Switches to a new conversation, and gives its number."""
        self.switch(self._conversations + 1)
        return self._conversations

    def send(self, text: str, *, again: Operation | None = None) -> Operation:
        """Sends `send`, under a new id or `again` under that Operation's. It does not wait."""
        self._turns_before.setdefault(text, set(self.outcomes_seen))
        return self._operate(messages.Send, again, text=text)

    def interrupt(self, turn: Turn | None = None, *, lets_it_notice: bool = True) -> Operation:
        """Sends `interrupt`, for that Turn or whichever is live. Only a hang-up is waited for."""
        stop = self._operate(messages.Interrupt, turn=turn.id if turn else None)
        self.witness.let_begun_calls_finish()
        if lets_it_notice:
            self.let_it_notice()
        return stop

    def let_it_notice(self) -> None:
        """If a stop only hangs up, waits briefly for the target to end its work."""
        if self.identity.stops_in_silence:
            self.let_it_arrive()
            self.wait_briefly_for("the target to notice", lambda: not self.witness.is_in_use)

    def set_mode(self, mode: Mode) -> Operation:
        """Sends `set_mode`, and waits until that is acknowledged or refused."""
        if mode not in self.identity.modes:
            self.does_not_apply(f"The target declares no mode that {mode} a call.")
        return self.settled(self._operate(messages.SetMode, mode=mode))

    def lose_link(self, *, resends: bool) -> None:
        """Prepares: sends `lose_link`."""
        if not self.identity.can_lose_link:
            self.does_not_apply("The target's client has no connection that could fail.")
        self.session.prepare(messages.LoseLink(resends=resends), Done)

    def repeat_an_answer(self) -> None:
        """Allows the conversation's latest request that is no longer open, if it has had one."""
        still_open = self.read().permissions
        closed = [each for each in self._asked[self._conversation] if each not in still_open]
        for asked in closed[-1:]:
            self.permit(asked, allow=True)

    def permit(
        self,
        asked: Permission,
        *,
        allow: bool,
        always: bool = False,
        again: Operation | None = None,
    ) -> Operation:
        """Sends `permit`, under a new id or `again` under that Operation's. It does not wait."""
        scope = "always" if always else "once"
        return self._operate(messages.Permit, again, permission=asked.id, allow=allow, scope=scope)

    def respond_with(self, asked: Permission, how: Literal["error", "dismissal", "never"]) -> None:
        """Has an ACP client respond with an error, with no choice, or with `reject_always`."""
        if self.identity.speaks != "acp":
            self.does_not_apply("The target's protocol has no such response to a request.")
        self.passed_over.add(asked)
        self._operate(messages.Permit, permission=asked.id, allow=False, instead=how)

    def leave(self, *, terminates: bool = False) -> None:
        """Prepares: sends `leave`."""
        if not self.identity.can_leave:
            self.does_not_apply("The adapter has no `leave`, so no client of its target can go.")
        self.session.prepare(messages.Leave(terminates=terminates), Done)
        self.witness.let_begun_calls_finish()

    def steer(self, action: messages.Steering) -> Operation:
        """Sends `steer`. It does not wait."""
        return self._operate(messages.Steer, action=action)

    def read(self, *, headless: bool = False) -> RunState:
        """Sends `read_run`."""
        state = self.session.prepare(messages.ReadRun(headless=headless), RunState)
        self.hear(state)
        return state

    def look(self) -> RunState:
        """Sends `read_run` as part of a wait, so that it is no step of its own."""
        state = self.session.adapter.call(messages.ReadRun())
        return state if isinstance(state, RunState) else self.read()

    def let_it_arrive(self) -> None:
        """Sends a `read_run` that the target itself must answer, after all earlier calls."""
        self.session.answer_to(messages.ReadRun(control=True), self.session.adapter.call)

    def until(
        self, what: str, holds: Callable[[RunState], object], *, due: bool = False
    ) -> RunState:
        """Waits, sending `read_run`, until the state `holds`. Less long if that is `due`."""
        ended = {turn for turn, outcomes in self.outcomes_seen.items() if outcomes}

        def is_over(state: RunState) -> Miss | None:
            return _FAILED if _newest_outcome(state, ended) == "failed" and not due else None

        return self._until(what, holds, is_over, due=due)

    def _until(
        self,
        what: str,
        holds: Callable[[RunState], object],
        is_over: Callable[[RunState], Miss | None],
        *,
        due: bool = False,
    ) -> RunState:
        answers: list[Any] = []
        miss = None

        def look() -> object:
            answers[:] = [answer := self.session.adapter.call(messages.ReadRun())]
            self.hear(answer)
            return not isinstance(answer, RunState) or holds(answer)

        def wait(_: Message) -> Message:
            nonlocal miss
            miss = self.session.waiter.wait(look, due=due, is_over=lambda: is_over(answers[0]))
            last: Message = answers[0]
            return last

        state = self.session.answer_to(messages.ReadRun(), wait)
        if isinstance(state, Refusal):
            raise CallRefused(state, self._recorder.steps[-1], what).outside_any_rule()
        assert isinstance(state, RunState)
        self.session.waiter.judge(what, miss)
        return state

    def settled(self, operation: Operation, *, due: bool = False) -> Operation:
        """Waits until the Operation is no longer pending, and gives it as it then is."""

        def settlement(state: RunState) -> Operation | None:
            same = (each for each in state.operations if each.id == operation.id)
            return next((each for each in same if each.status != "pending"), None)

        if operation.status != "pending":
            self._recorder.held(f"{operation.id} to settle")
            return operation
        return settlement(self.until(f"{operation.id} to settle", settlement, due=due)) or operation

    def watch(self) -> Projection:
        """Prepares: sends `watch`, and gives the snapshot."""
        self.projections = []
        self.projections.insert(0, self.session.prepare(messages.Watch(), Projection))
        return self.projections[0]

    def wait_for_update(self, what: str, holds: Callable[[Projection], object]) -> Projection:
        """Waits, sending only `sync`, until the open Projection `holds`."""

        def synced() -> object:
            if isinstance(answer := self.session.adapter.call(messages.Sync()), Refusal):
                self.session.answer_to(messages.Sync(), lambda _: answer)
                raise CallRefused(answer, self._recorder.steps[-1], what).outside_any_rule()
            return holds(self.projections[-1])

        miss = self.session.waiter.wait(synced, due=True)
        self.witness.note("sync()", self._recorder.wording.answer(self.projections[-1]))
        self.session.waiter.judge(f"the open Projection to show {what}", miss)
        return self.projections[-1]

    def times_settled(self, operation: Operation) -> list[str]:
        """Each `settled` notification for it. One that was pending must have had one."""
        if operation.status == "pending" and not self.settlements[operation.id]:
            self.give_up(f"{operation.id} has settled, and the adapter sent no `settled` for it.")
        return self.settlements[operation.id]

    def wait_until_heard(self, text: str, send: Operation | None = None) -> None:
        """Waits until the model has the message. Given its send, a refusal ends the wait."""

        def arrived_or_refused(state: RunState) -> object:
            refused = [each.id for each in state.operations if each.status == "not-applied"]
            return (send and send.id in refused) or self.witness.request_for(text)

        def is_over(state: RunState) -> Miss | None:
            # Within a rule the whole wait is needed, since only that can show a break.
            if state.permissions and state.live and state.live not in before:
                return None if self._recorder.is_judging else _ASKS_FIRST
            return _NO_MODEL if _newest_outcome(state, before) in ("failed", "cancelled") else None

        before = self._turns_before.get(text, set(self.outcomes_seen))
        if send is None or send.status != "not-applied":
            self._until(f"{marker_of(text)} at the model", arrived_or_refused, is_over)
        if send is not None and self.witness.request_for(text) is None:
            self.expect("the send", self._recorder.wording.answer(self.settled(send)), "applied")

    def turn_of(self, text: str, send: Operation | None = None) -> Turn:
        """Waits until the model has the message and a Turn is live, and gives that Turn."""
        self.wait_until_heard(text, send)
        live = self.until("a live Turn", lambda state: state.live, due=True).live
        exchange = self.witness.request_for(text)
        assert live is not None
        assert exchange is not None
        return Turn(text, live, exchange, self.witness)

    def outcome(self, turn: Turn) -> TurnOutcome | None:
        """Waits until the Turn has ended, and gives its outcome."""

        def outcome_in(state: RunState) -> TurnOutcome | None:
            return next((each.outcome for each in state.turns if each.id == turn.id), None)

        return outcome_in(self.until("the Turn to end", outcome_in))

    def need_the_targets_own_word(self) -> None:
        """A check of how a Turn has ended does not apply if only our own client says so."""
        if any(turn.assumed for turn in self.look().turns):
            self.does_not_apply("Only our own client says how the Turn has ended.")

    def question(self, *tools: Tool) -> Permission | None:
        """Waits for a permission request and gives it, or None if a tool has run unasked."""
        state = self._until(
            "a permission request",
            lambda state: state.permissions or any(tool.runs for tool in tools),
            _with_no_tool,
        )
        return state.permissions[0] if state.permissions else None

    def open_requests(self, hoped_for: int) -> tuple[Permission, ...]:
        """Waits briefly for that many, since an agent may ask one at a time, and gives them."""
        self.wait_briefly_for(
            f"{hoped_for} open requests", lambda: len(self.look().permissions) >= hoped_for
        )
        return self.read().permissions

    def begin(self, more: str = "") -> Turn:
        """Sends a new message with any `more` words, and waits for its Turn. The model holds."""
        text = f"{self.witness.message()} {more}".strip()
        return self.turn_of(text, self.send(text))

    def whole_turn(self) -> Turn:
        """Begins a Turn, has the model finish, and expects it to complete."""
        turn = self.begin()
        turn.finish()
        self.expect("the Turn's outcome", self.outcome(turn), "completed")
        return turn

    def run_tool(self, turn: Turn, tool: Tool) -> None:
        """Has the model call the tool, allows it if asked, and waits until it has started."""
        turn.call(tool)
        if asked := self.question(tool):
            self.permit(asked, allow=True)
        self.wait_until_started(tool)

    def wait_until_started(self, tool: Tool) -> None:
        """Waits until the tool's processes have reported in, or no Turn is left to start them."""
        self._until(f"{tool.name} to start", lambda _: tool.has_started, _with_no_tool)

    def was_handed(self, tool: Tool) -> bool:
        """Whether the client has been told to run it."""
        events = self.session.start.recording.after(0, self._conversation)
        shown = (each for each in events if isinstance(each, CallShown))
        return any(each.state == "handed-over" and tool.name in each.tools for each in shown)

    def answer_until(
        self,
        what: str,
        holds: Callable[[RunState], object],
        *,
        allow: Allow = True,
        due: bool = False,
    ) -> RunState:
        """Waits until the state `holds`, and meanwhile answers each new permission request."""
        for _ in range(_MOST_ANSWERS):
            state = self.until(what, lambda state: holds(state) or self.unanswered(state), due=due)
            if holds(state) or not (asked := self.unanswered(state)):
                return state
            self.passed_over.add(asked[0])
            self.permit(asked[0], allow=allow(asked[0]) if callable(allow) else allow)
        return self.give_up(f"One Turn has asked more than {_MOST_ANSWERS} times.")

    def unanswered(self, state: RunState) -> list[Permission]:
        """Its permission requests that the journey has not dealt with."""
        return [each for each in state.permissions if each not in self.passed_over]

    def deny_until_the_end(self, turn: Turn, *answered: Permission) -> None:
        """Denies every other request of the Turn as it comes, until the Turn has ended."""
        self.passed_over = set(answered)
        self.answer_until("the Turn's end", lambda state: state.has_ended(turn.id), allow=False)

    def watch_for_late_work(self) -> None:
        """Waits out the watch for late faults on an adapter, which is shut down after its case."""
        if self.session.adapter.start is None:
            until = time.monotonic() + self.session.adapter.launch.watch_s
            self.wait_briefly_for("the end of the watch", lambda: time.monotonic() > until)
            self.read()

    def resume_if_halted(self) -> None:
        """Resumes the Run if that is offered. No rule says whether a bad Turn halts a Run."""
        if "resume" in self.read().offered:
            self.expect("the resume", self.settled(self.steer("resume")).status, "applied")

    def _operate(self, kind: Any, again: Operation | None = None, **fields: Any) -> Operation:
        """Refusing the call is as good as settling it `not-applied`."""
        operation_id = again.id if again else next(self._operation_ids)
        try:
            operation = self.session.ask(kind(operation=operation_id, **fields), Operation)
        except CallRefused as refused:
            operation = Operation(id=operation_id, status="not-applied", reason=refused.refusal)
        if operation.id != operation_id:
            raise self._recorder.unprepared("named another Operation")
        self._see_operation(operation)
        self._latest[:] = [operation]
        return operation

    def hear(self, news: Message) -> None:
        if isinstance(news, Operation) and news.status != "pending":
            self.settlements[news.id].append(news.status)
            self._see_operation(news)
        if isinstance(news, RunState):
            self._asked[self._conversation].update(dict.fromkeys(news.permissions))
            for operation in news.operations:
                self._see_operation(operation)
        elif isinstance(news, Projection):
            self.projections.append(news)
        for turn in news.turns if isinstance(news, Projection) else ():
            self.outcomes_seen[turn.id].update(filter(None, [turn.outcome]))

    def forget(self) -> None:
        self._has_a_run = False

    @property
    def _conversation(self) -> int:
        return self.session.start.recording.conversation

    def _see_operation(self, operation: Operation) -> None:
        self.statuses_seen[operation.id] |= {operation.status} - {"pending"}
        if operation.status == "applied" and self.projections:
            self.projection_at_applied.setdefault(operation.id, self.projections[-1])

    def controls(self) -> Iterator[Message]:
        """An agent that reads no input during a Turn may still pass on what its model says."""
        if self._has_a_run:
            yield messages.ReadRun(control=True)
        if self.witness.say_a_word():
            yield messages.ReadRun(control=True)

    def last_words(self) -> str | None:
        """Why the newest Turn failed, or the newest Operation was not applied."""
        state = self.session.adapter.call(messages.ReadRun()) if self._has_a_run else None
        if not isinstance(state, RunState):
            return None
        now = [each for each in state.operations if each.id in [o.id for o in self._latest]]
        return next(filter(None, (each.own_words() for each in [*now, *self._latest, state])), None)

    def readback(self) -> RunState:
        return self.read()

    def comparable(self, readback: RunState) -> object:
        return msgspec.to_builtins(replace(readback, operations=(), native=None))


def _newest_outcome(state: RunState, but_for: set[str]) -> TurnOutcome | None:
    """That of the newest Turn, if nothing is on its way."""
    is_at_rest = not state.live and all(each.status != "pending" for each in state.operations)
    is_new = state.turns and state.turns[-1].id not in but_for
    return state.turns[-1].outcome if is_at_rest and is_new else None


def _with_no_tool(state: RunState) -> Miss | None:
    return None if state.live else _NO_TOOL
