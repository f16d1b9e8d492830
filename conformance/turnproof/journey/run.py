"""The verbs of the `interactive` and `stop` profiles, as a journey uses them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import count
from typing import Literal

import msgspec
from msgspec.structs import replace

from turnproof import protocol
from turnproof.connection import Adapter
from turnproof.journey.observed import Observed
from turnproof.journey.places import Places
from turnproof.journey.recorder import CallRefused, Recorder
from turnproof.journey.witnessing import Turn, cue_of
from turnproof.protocol import Done, Operation, Permission, Projection, RunState
from turnproof.protocol.core import Message
from turnproof.protocol.runs import Steering, TurnOutcome
from turnproof.witness.tools import Tool


class Run(Observed):
    def __init__(
        self, adapter: Adapter, recorder: Recorder, opening: protocol.Open, places: Places
    ) -> None:
        super().__init__(adapter, recorder, opening, places)
        self.projections: list[Projection] = []
        """The open Projection's snapshot, and each update."""
        self.settlements: dict[str, list[str]] = defaultdict(list)
        """For each Operation, the status in each `settled` notification."""
        self.projection_at_applied: dict[str, Projection] = {}
        """How the open Projection stood when an Operation was first seen applied."""
        self.outcomes_seen: dict[str, set[TurnOutcome]] = defaultdict(set)
        self._operation_ids = (f"o{number}" for number in count(1))

    # The runtime's life.

    def open(self, *, agent_support: bool = True) -> None:
        witness = protocol.Witness(
            agent=tuple(self._witness.agents.command), model=self._witness.model.url
        )
        self._opening = replace(self._opening, witness=witness if agent_support else None)
        self._adapter.connection().listener = self._see
        super().open()

    def shut_down(self) -> None:
        self._prepare(protocol.Close(), Done)

    def reopen(self, *, agent_support: bool = True) -> None:
        self.shut_down()
        self.open(agent_support=agent_support)

    def kill_and_reopen(self) -> None:
        self.kill()
        self.open()

    def restart_with(self, env: Mapping[str, str]) -> None:
        self.shut_down()
        self._adapter = self._another_adapter(env)
        self.open()

    # Requests. Each gives its Operation as it stands.

    def start(self, *kinds: Literal["agent", "interactive"]) -> list[str]:
        """The prompts of the agent Steps."""
        kinds = kinds or ("interactive",)
        steps = tuple(
            protocol.RunStep(kind=kind, prompt=self.witness.message() if kind == "agent" else None)
            for kind in kinds
        )
        self._prepare(protocol.StartRun(steps=steps), Done)
        return [step.prompt for step in steps if step.prompt]

    def send(self, text: str, *, again: Operation | None = None) -> Operation:
        operation = again.id if again else next(self._operation_ids)
        return self._operate(protocol.Send(operation=operation, text=text), operation)

    def interrupt(self, turn: Turn | None = None) -> Operation:
        operation = next(self._operation_ids)
        request = protocol.Interrupt(operation=operation, turn=turn.id if turn else None)
        return self._operate(request, operation)

    def permit(self, asked: Permission, *, allow: bool) -> Operation:
        operation = next(self._operation_ids)
        request = protocol.Permit(operation=operation, permission=asked.id, allow=allow)
        return self._operate(request, operation)

    def steer(self, action: Steering) -> Operation:
        operation = next(self._operation_ids)
        return self._operate(protocol.Steer(operation=operation, action=action), operation)

    # Reads and waits. Within a rule a wait is a check, and outside it only prepares.

    def read(self, *, headless: bool = False) -> RunState:
        state = self._prepare(protocol.ReadRun(headless=headless), RunState)
        self._see(state)
        return state

    def until(
        self, what: str, holds: Callable[[RunState], object], *, due: bool = False
    ) -> RunState:
        answers: list[Message] = []
        came = False

        def look() -> object:
            answers[:] = [answer := self._adapter.call(protocol.ReadRun())]
            self._see(answer)
            return not isinstance(answer, RunState) or holds(answer)

        def wait(_: Message) -> Message:
            nonlocal came
            came = self._waiter.until(look, due=due)
            return answers[0]

        state = self._recorder.record(protocol.ReadRun(), wait)
        if isinstance(state, protocol.Refusal):
            raise CallRefused(state, self._recorder.steps[-1], what).outside_any_rule()
        assert isinstance(state, RunState)
        self._waiter.judge(what, came, due=due)
        return state

    def settled(self, operation: Operation, *, due: bool = False) -> Operation:
        def settlement(state: RunState) -> Operation | None:
            same = (each for each in state.operations if each.id == operation.id)
            return next((each for each in same if each.status != "pending"), None)

        if operation.status != "pending":
            self._recorder.held(f"{operation.id} to settle")
            return operation
        return settlement(self.until(f"{operation.id} to settle", settlement, due=due)) or operation

    def watch(self) -> Projection:
        self.projections = []
        self.projections.insert(0, self._prepare(protocol.Watch(), Projection))
        return self.projections[0]

    def told(self, what: str, holds: Callable[[Projection], object]) -> Projection:
        """Waits on the open Projection alone, for what a fresh read or the witness has shown."""

        def synced() -> object:
            if isinstance(answer := self._adapter.call(protocol.Sync()), protocol.Refusal):
                self._recorder.record(protocol.Sync(), lambda _: answer)
                raise CallRefused(answer, self._recorder.steps[-1], what).outside_any_rule()
            return holds(self.projections[-1])

        came = self._waiter.until(synced, due=True)
        self.witness.note("sync()", self._recorder.wording.answer(self.projections[-1]))
        self._waiter.judge(f"the open Projection to show {what}", came, due=True)
        return self.projections[-1]

    def times_settled(self, operation: Operation) -> list[str]:
        """Each `settled` notification for it. One that was pending must have had one."""
        if operation.status == "pending" and not self.settlements[operation.id]:
            self.give_up(f"{operation.id} has settled, and the adapter sent no `settled` for it.")
        return self.settlements[operation.id]

    def reaches_the_model(self, text: str, send: Operation | None = None) -> None:
        def arrived_or_refused(state: RunState) -> object:
            refused = (send and send.id, "not-applied") in [
                (o.id, o.status) for o in state.operations
            ]
            return refused or self.witness.request_for(text)

        what = f"{cue_of(text)} at the model"
        if send is None:
            self.witness.sees(what, lambda: self.witness.request_for(text))
            return
        if send.status != "not-applied":
            self.until(what, arrived_or_refused)
        if self.witness.request_for(text) is None:
            self.expect("the send", self._recorder.wording.answer(self.settled(send)), "applied")

    def turn_of(self, text: str, send: Operation | None = None) -> Turn:
        self.reaches_the_model(text, send)
        live = self.until("a live Turn", lambda state: state.live, due=True).live
        exchange = self.witness.request_for(text)
        assert live is not None
        assert exchange is not None
        return Turn(text, live, exchange, self.witness)

    def outcome(self, turn: Turn) -> TurnOutcome | None:
        def outcome_in(state: RunState) -> TurnOutcome | None:
            return next((each.outcome for each in state.turns if each.id == turn.id), None)

        return outcome_in(self.until("the Turn to end", outcome_in))

    def question(self, *tools: Tool) -> Permission | None:
        """The open permission request, or None if one of the tools has run without it."""
        state = self.until(
            "a permission request", lambda s: s.permissions or any(tool.runs for tool in tools)
        )
        return state.permissions[0] if state.permissions else None

    # The usual ways to get somewhere.

    def begin(self) -> Turn:
        text = self.witness.message()
        return self.turn_of(text, self.send(text))

    def whole_turn(self) -> Turn:
        turn = self.begin()
        turn.finish()
        self.expect("the Turn's outcome", self.outcome(turn), "completed")
        return turn

    def run_tool(self, turn: Turn, tool: Tool) -> None:
        turn.call(tool)
        if asked := self.question(tool):
            self.permit(asked, allow=True)
        self.witness.sees(f"{tool.name} to start", lambda: tool.has_started)

    def hand_back(self) -> None:
        """No rule says whether a Run halts when a Turn goes wrong, so resume it if it has."""
        if "resume" in self.read().offered:
            self.expect("the resume", self.settled(self.steer("resume")).status, "applied")

    def _operate(self, request: Message, operation_id: str) -> Operation:
        """Refusing the call is as good as settling it `not-applied`."""
        try:
            operation = self._ask(request, Operation)
        except CallRefused as refused:
            return Operation(id=operation_id, status="not-applied", reason=refused.refusal)
        if operation.id != operation_id:
            raise self._recorder.unprepared("named another Operation")
        self._see_operation(operation)
        return operation

    def _see(self, news: Message) -> None:
        if isinstance(news, Operation):
            self.settlements[news.id] += [news.status] * (news.status != "pending")
            self._see_operation(news)
        if isinstance(news, RunState):
            for operation in news.operations:
                self._see_operation(operation)
        elif isinstance(news, Projection):
            self.projections.append(news)
        for turn in news.turns if isinstance(news, Projection) else ():
            self.outcomes_seen[turn.id].update(filter(None, [turn.outcome]))

    def _see_operation(self, operation: Operation) -> None:
        if operation.status == "applied" and self.projections:
            self.projection_at_applied.setdefault(operation.id, self.projections[-1])

    def _readback(self) -> RunState:
        return self.read()

    def _comparable(self, readback: RunState) -> object:
        return msgspec.to_builtins(replace(readback, operations=(), native=None))
