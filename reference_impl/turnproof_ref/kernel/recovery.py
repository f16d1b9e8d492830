"""The way back for a Turn whose Todo was blocked, or began to wait, before the Turn settled."""

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.admission import is_waiting, owns
from turnproof_ref.kernel.facts import Decided, Facts, check_agent, known_todo, live_lease
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import Todo

REASON_PLACEHOLDER = "<verified-reason>"


class Restore(Struct, frozen=True):
    agent: str
    todo: str
    reason: str


def is_recoverable(facts: Facts, agent: str, todo: Todo) -> bool:
    """One test, and so one offer, for a blocked Todo and for a causal wait."""
    held = todo.status == "blocked" or (todo.status == "open" and is_waiting(facts, todo))
    return held and owns(agent, todo) and not is_duplicated(facts, todo)


def is_duplicated(facts: Facts, todo: Todo) -> bool:
    """Restoring one of two like Monitors would have the same thing watched twice."""
    alike = [
        other
        for other in facts.todos.values()
        if (other.kind, other.text) == ("monitor", todo.text)
        and other.status not in ("done", "archived")
    ]
    return todo.kind == "monitor" and len(alike) > 1


def restore(facts: Facts, command: Restore) -> Decided[Todo]:
    check_agent(facts, command.agent)
    todo = known_todo(facts, command.todo)
    if not command.reason.strip() or REASON_PLACEHOLDER in command.reason:
        raise Refused(Problem.REASON_MISSING)
    if not owns(command.agent, todo):
        raise Refused(Problem.NOT_OWNER)
    if todo.status not in ("blocked", "deferred") and not (
        todo.status == "open" and todo.waits_for
    ):
        raise Refused(Problem.NOT_HELD)
    if live_lease(facts, todo.id):
        raise Refused(Problem.LEASE_HELD)
    restored = replace(todo, status="open", waits_for=None, reason=command.reason)
    return Decided(restored, (restored,))
