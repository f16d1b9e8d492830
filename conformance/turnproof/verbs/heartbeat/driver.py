"""The verbs of the `monitor` profile, as a journey uses them."""

from collections import Counter
from collections.abc import Iterable
from itertools import count
from typing import Any

import msgspec

from turnproof.catalogue.scenario import AGENT
from turnproof.session.driver import Driver
from turnproof.session.session import Session
from turnproof.verbs.calls import CallLog
from turnproof.verbs.heartbeat import messages
from turnproof.verbs.heartbeat.messages import Change, Decision, Effect, RecordKind, State, TodoKind
from turnproof.wire.messages import Done, Message

_TEXTS: dict[TodoKind, str] = {
    "advancement": "Work on part",
    "monitor": "Watch feed",
    "gate": "Approve step",
    "reminder": "Remember note",
}
_FOLLOWED = (
    messages.AddTodo, messages.ChangeTodo, messages.Guard, messages.Poll, messages.Writeback,
    messages.Spend, messages.Restore, messages.Acquire, messages.Release,
)  # fmt: skip


class Goal(Driver):
    """A Goal's Todos, heartbeat Turns and leases."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        session.driver(CallLog).follow(messages.Read(), *_FOLLOWED)
        self.forget()

    def forget(self) -> None:
        self.agent: str = AGENT
        """Who makes the calls."""
        self._state: State
        self._read_in_step = -1
        self._has_shown_a_todo = False
        self._added: set[str] = set()
        self._lease_numbers = count(1)
        self._lease_keys: dict[str, str] = {}
        self._accepted: set[Message] = set()

    def add_monitor(self, *, due: bool, owner: str = AGENT, probe: tuple[str, ...] = ()) -> str:
        """Prepares: sends `add_todo` for a Monitor, and gives its id."""
        return self._add("monitor", owner, due=due, probe=probe)

    def add_task(self, *, blocked: bool = False, owner: str = AGENT) -> str:
        """Prepares: sends `add_todo` for an advancement Todo, and gives its id."""
        return self._add("advancement", owner, blocked=blocked)

    def add_gate(self, *, on: str) -> str:
        """Prepares: sends `add_todo` for a gate that blocks the agent `on`, and gives its id."""
        return self._add("gate", on)

    def add_reminder(self) -> str:
        """Prepares: sends `add_todo` for a reminder, and gives its id."""
        return self._add("reminder", self.agent)

    def change(
        self, todo: str, change: Change, *, waits_for: str | None = None, to: str | None = None
    ) -> None:
        """Prepares: sends `change_todo`."""
        request = messages.ChangeTodo(
            agent=self.agent, todo=todo, change=change, waits_for=waits_for, to=to
        )
        self.session.prepare(request, Done)

    def bind(self, turn: str, todo: str) -> None:
        """Prepares: sends `guard` with `bind`, which must give a run on that Todo."""
        decision = self.session.prepare(
            messages.Guard(agent=self.agent, turn=turn, bind=todo), Decision
        )
        if (decision.action, decision.bound) != ("run", todo):
            raise self._recorder.unprepared("did not bind the Turn for a run")

    def acquire(self, todo: str, *, seconds: int | None = None) -> str | None:
        """Prepares: sends `acquire`, each time as a new holder, and gives the fence."""
        key = f"k{next(self._lease_numbers)}"
        request = messages.Acquire(agent=self.agent, todo=todo, key=key, seconds=seconds)
        fence = self.session.prepare(request, messages.Leased).fence
        self._lease_keys[todo] = key
        return fence

    def release(self, todo: str, *, key: str | None = None) -> None:
        """Prepares: sends `release`, by default for the Todo's latest lease."""
        key = key or self._lease_keys[todo]
        self.session.prepare(messages.Release(agent=self.agent, todo=todo, key=key), Done)

    def wait_for_leases_to_expire(self) -> None:
        """Waits until `read` shows no live lease."""

        def none_is_live() -> bool:
            state = self.session.adapter.call(messages.Read())
            return isinstance(state, State) and not state.leases

        self.session.waiter.wait_for("every lease to expire", none_is_live)

    def guard(self, turn: str, *, bind: str | None = None) -> Decision:
        """Sends `guard`."""
        return self.session.ask(messages.Guard(agent=self.agent, turn=turn, bind=bind), Decision)

    def poll(
        self,
        turn: str,
        todo: str,
        result: str,
        *,
        successor: str | None = None,
        fence: str | None = None,
    ) -> Effect:
        """Sends `poll`. With a `successor`'s text it is material."""
        poll = messages.Poll(
            agent=self.agent, turn=turn, todo=todo, result=result, successor=successor, fence=fence
        )
        return self.effect(poll)

    def writeback(self, turn: str, todo: str) -> Effect:
        """Sends `writeback`."""
        return self.effect(messages.Writeback(agent=self.agent, turn=turn, todo=todo))

    def spend(self, turn: str, todo: str) -> Effect:
        """Sends `spend`."""
        return self.effect(messages.Spend(agent=self.agent, turn=turn, todo=todo))

    def effect(self, request: Message) -> Effect:
        """Sends a poll, writeback or spend. Outside a rule, only a repeat may replay."""
        expected = "replayed" if request in self._accepted else "committed"
        effect = self.session.ask(request, Effect, expected)
        self._accepted.add(request)
        if not self._recorder.is_judging and effect.outcome != expected:
            raise self._recorder.unprepared(f"was not {expected}")
        return effect

    def retry(self, request: Message) -> Effect:
        """Sends such a request after a kill, when it may commit or replay."""
        self._accepted.add(request)
        return self.session.ask(request, Effect)

    def restore(
        self, offer: messages.RestoreOffer, reason: str | None, *, as_agent: str | None = None
    ) -> None:
        """Sends `restore` with the offered command. With no reason, its placeholder stays in."""
        command = offer.command
        if reason is not None and offer.placeholder:
            command = tuple(word.replace(offer.placeholder, reason) for word in command)
        self.session.ask(messages.Restore(command=command, as_agent=as_agent), Done)

    def read(self) -> State:
        """Sends `read`, unless nothing has happened since the last one."""
        if self._read_in_step != len(self._recorder.steps):
            self._state = self.session.prepare(messages.Read(), State)
            self._read_in_step = len(self._recorder.steps)
            self._has_shown_a_todo |= bool(self._state.todos)
        return self._state

    def records(self, *kinds: RecordKind) -> list[messages.Record]:
        """The stored records of the given kinds, or all of them, in a fixed order."""
        chosen = (r for r in self.read().records if not kinds or r.kind in kinds)
        return sorted(chosen, key=lambda record: (record.turn, record.kind, record.effect))

    def ledger(self, *kinds: RecordKind) -> list[tuple[str, str, str | None]]:
        """Those records, each as its Turn, its kind and its Todo."""
        return [(record.turn, record.kind, record.todo) for record in self.records(*kinds)]

    def todos(self, kind: TodoKind) -> list[str]:
        """The ids of the stored Todos of that kind, sorted."""
        return sorted(todo.id for todo in self.read().todos if todo.kind == kind)

    def todo(self, todo: str) -> messages.Todo:
        """The stored Todo. It breaks the rule if there is not exactly one with that id."""
        matches = [stored for stored in self.read().todos if stored.id == todo]
        if len(matches) != 1:
            name = self._recorder.wording.value(todo)
            raise self._recorder.broken(None, f"{name} once in the readback", f"{len(matches)}")
        return matches[0]

    def controls(self) -> list[Message]:
        return [messages.Read()]

    def readback(self) -> State:
        state = self.read()
        if not self._has_shown_a_todo:
            raise self._recorder.unprepared("has no Todos, so it could show no change")
        return state

    def comparable(self, readback: State) -> object:
        return {
            "todos": _keyed((todo.id, todo) for todo in readback.todos),
            "records": _keyed((f"{r.kind} in {r.turn}", r) for r in readback.records),
            "leases": _keyed((lease.todo, lease) for lease in readback.leases),
            "stored": readback.stored,
        }

    def _add(self, kind: TodoKind, agent: str, **fields: Any) -> str:
        text = f"{_TEXTS[kind]} {len(self._added) + 1}"
        request = messages.AddTodo(kind=kind, text=text, agent=agent, **fields)
        todo = self.session.prepare(request, messages.Added).todo
        if todo in self._added:
            raise self._recorder.unprepared("gave the id of an earlier Todo")
        self._added.add(todo)
        return todo


def _keyed(items: Iterable[tuple[str, Message]]) -> dict[str, Any]:
    """Order is ignored, and doubles are kept."""
    keyed, seen = {}, Counter[str]()
    for name, item in sorted(items, key=lambda pair: msgspec.json.encode(pair, order="sorted")):
        seen[name] += 1
        keyed[name if seen[name] == 1 else f"{name} #{seen[name]}"] = msgspec.to_builtins(item)
    return keyed
