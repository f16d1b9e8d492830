"""The verbs of the `monitor` profile, as a journey uses them."""

import time
from typing import Any, Final

from turnproof import protocol
from turnproof.connection import Adapter
from turnproof.journey.places import Places
from turnproof.journey.readback import stored_form
from turnproof.journey.recorder import Recorder
from turnproof.journey.session import Session
from turnproof.journey.waiting import Waiter
from turnproof.protocol import Added, AddTodo, ChangeTodo, Decision, Done, Effect, Record, Todo
from turnproof.protocol.core import Message
from turnproof.protocol.monitor import Change, Read, RecordKind, State, TodoKind

AGENT: Final = "alice"
PEER: Final = "bob"

_TEXTS: dict[TodoKind, str] = {
    "advancement": "Work on part",
    "monitor": "Watch feed",
    "gate": "Approve step",
    "reminder": "Remember note",
}


class Goal(Session):
    """Calls are made as `agent`."""

    def __init__(
        self, adapter: Adapter, recorder: Recorder, opening: protocol.Open, places: Places
    ) -> None:
        super().__init__(adapter, recorder, opening, places)
        self.agent: str = AGENT
        self._state: State
        self._read_in_step = -1
        self._has_shown_a_todo = False
        self._added: set[str] = set()
        self._leases_taken = 0
        self._lease_keys: dict[str, str] = {}
        self._accepted: set[Message] = set()

    # Preparation. A refusal here makes the case inconclusive.

    def add_monitor(self, *, due: bool, owner: str = AGENT, probe: tuple[str, ...] = ()) -> str:
        return self._add("monitor", owner, due=due, probe=probe)

    def add_task(self, *, blocked: bool = False, owner: str = AGENT) -> str:
        return self._add("advancement", owner, blocked=blocked)

    def add_gate(self, *, on: str) -> str:
        return self._add("gate", on)

    def add_reminder(self) -> str:
        return self._add("reminder", self.agent)

    def change(
        self, todo: str, change: Change, *, waits_for: str | None = None, to: str | None = None
    ) -> None:
        request = ChangeTodo(agent=self.agent, todo=todo, change=change, waits_for=waits_for, to=to)
        self._prepare(request, Done)

    def bind(self, turn: str, todo: str) -> None:
        decision = self._prepare(protocol.Guard(agent=self.agent, turn=turn, bind=todo), Decision)
        if (decision.action, decision.bound) != ("run", todo):
            raise self._recorder.unprepared("did not bind the Turn for a run")

    def acquire(self, todo: str, *, seconds: int | None = None) -> str | None:
        """Each time as a new holder. It gives the fence."""
        self._leases_taken += 1
        key = f"k{self._leases_taken}"
        request = protocol.Acquire(agent=self.agent, todo=todo, key=key, seconds=seconds)
        fence = self._prepare(request, protocol.Leased).fence
        self._lease_keys[todo] = key
        return fence

    def release(self, todo: str, *, key: str | None = None) -> None:
        key = key or self._lease_keys[todo]
        self._prepare(protocol.Release(agent=self.agent, todo=todo, key=key), Done)

    def outlasts_its_leases(self) -> None:
        def none_is_live() -> bool:
            state = self._adapter.call(Read())
            return isinstance(state, State) and not state.leases

        waiter = Waiter(self._recorder, self._adapter.launch.call_limit_s, time.sleep)
        came = waiter.until(none_is_live)
        self._recorder.note("wait for every lease to expire", "seen" if came else "not seen")
        waiter.judge("every lease to expire", came)

    # Calls that a rule judges.

    def guard(self, turn: str, *, bind: str | None = None) -> Decision:
        return self._ask(protocol.Guard(agent=self.agent, turn=turn, bind=bind), Decision)

    def poll(
        self,
        turn: str,
        todo: str,
        result: str,
        *,
        successor: str | None = None,
        fence: str | None = None,
    ) -> Effect:
        return self.effect(
            protocol.Poll(
                agent=self.agent,
                turn=turn,
                todo=todo,
                result=result,
                successor=successor,
                fence=fence,
            )
        )

    def writeback(self, turn: str, todo: str) -> Effect:
        return self.effect(protocol.Writeback(agent=self.agent, turn=turn, todo=todo))

    def spend(self, turn: str, todo: str) -> Effect:
        return self.effect(protocol.Spend(agent=self.agent, turn=turn, todo=todo))

    def effect(self, request: Message) -> Effect:
        expected = "replayed" if request in self._accepted else "committed"
        effect = self._ask(request, Effect, expected)
        self._accepted.add(request)
        if not self._recorder.is_judging and effect.outcome != expected:
            raise self._recorder.unprepared(f"was not {expected}")
        return effect

    def retry(self, request: Message) -> Effect:
        """After a kill, when it may commit or replay."""
        self._accepted.add(request)
        return self._ask(request, Effect)

    def restore(
        self, offer: protocol.RestoreOffer, reason: str | None, *, as_agent: str | None = None
    ) -> None:
        """Runs the offered command. With no reason, its placeholder is left in."""
        command = offer.command
        if reason is not None and offer.placeholder:
            command = tuple(word.replace(offer.placeholder, reason) for word in command)
        self._ask(protocol.Restore(command=command, as_agent=as_agent), Done)

    # The readback.

    def read(self) -> State:
        """It is fetched again only after another call, since it can be slow."""
        if self._read_in_step != len(self._recorder.steps):
            self._state = self._prepare(Read(), State)
            self._read_in_step = len(self._recorder.steps)
            self._has_shown_a_todo |= bool(self._state.todos)
        return self._state

    def records(self, *kinds: RecordKind) -> list[Record]:
        """Those of the given kinds, or all of them, in a fixed order."""
        chosen = (r for r in self.read().records if not kinds or r.kind in kinds)
        return sorted(chosen, key=lambda record: (record.turn, record.kind, record.effect))

    def ledger(self, *kinds: RecordKind) -> list[tuple[str, str, str | None]]:
        """Each record as its Turn, its kind and its Todo."""
        return [(record.turn, record.kind, record.todo) for record in self.records(*kinds)]

    def todos(self, kind: TodoKind) -> list[str]:
        return sorted(todo.id for todo in self.read().todos if todo.kind == kind)

    def todo(self, todo: str) -> Todo:
        matches = [stored for stored in self.read().todos if stored.id == todo]
        if len(matches) != 1:
            name = self._recorder.wording.value(todo)
            raise self._recorder.broken(None, f"{name} once in the readback", f"{len(matches)}")
        return matches[0]

    def _readback(self) -> State:
        state = self.read()
        if not self._has_shown_a_todo:
            raise self._recorder.unprepared("has no Todos, so it could show no change")
        return state

    def _comparable(self, readback: State) -> object:
        return stored_form(readback)

    def _add(self, kind: TodoKind, agent: str, **fields: Any) -> str:
        text = f"{_TEXTS[kind]} {len(self._added) + 1}"
        request = AddTodo(kind=kind, text=text, agent=agent, **fields)
        todo = self._prepare(request, Added).todo
        if todo in self._added:
            raise self._recorder.unprepared("gave the id of an earlier Todo")
        self._added.add(todo)
        return todo
