"""What the kernel is given, and what it gives back."""

from collections.abc import Mapping
from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Struct

from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import Checkpoint, Goal, Lease, Todo, Write

Result = TypeVar("Result")


class Facts(Struct, frozen=True):
    now: datetime
    goal: Goal
    todos: Mapping[str, Todo]
    """Any Todo is found by its id, and the unfinished ones are listed."""
    leases: Mapping[str, Lease]
    checkpoint: Checkpoint | None = None
    """The current one. A Goal that has never had one is ready for Turns."""


class Decided(Struct, Generic[Result], frozen=True):
    result: Result
    writes: tuple[Write, ...] = ()


def known_todo(facts: Facts, todo_id: str) -> Todo:
    if todo_id not in facts.todos:
        raise Refused(Problem.UNKNOWN_TODO)
    return facts.todos[todo_id]


def check_agent(facts: Facts, agent: str | None) -> None:
    if agent is not None and agent not in facts.goal.agents:
        raise Refused(Problem.UNKNOWN_AGENT)


def live_lease(facts: Facts, todo_id: str) -> Lease | None:
    lease = facts.leases.get(todo_id)
    return lease if lease and facts.now < lease.expires else None
