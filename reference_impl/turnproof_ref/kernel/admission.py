"""Whether an agent may have a Turn, take up a Todo, and go on with one."""

from turnproof_ref.kernel.facts import Facts, live_lease
from turnproof_ref.kernel.intent.lock import bar_of_lock
from turnproof_ref.kernel.problems import Problem
from turnproof_ref.records import Todo


def owns(agent: str, todo: Todo) -> bool:
    return todo.agent in (None, agent)


def is_waiting(facts: Facts, todo: Todo) -> bool:
    if todo.waits_for is None:
        return False
    dependency = facts.todos.get(todo.waits_for)
    return dependency is None or dependency.status != "done"


def is_gated(facts: Facts, agent: str) -> bool:
    return any(
        todo.kind == "gate" and todo.status == "open" and owns(agent, todo)
        for todo in facts.todos.values()
    )


def bar_to_turn(facts: Facts, agent: str) -> Problem | None:
    """Every Turn passes here, whether a heartbeat, a send or an agent Step opens it."""
    return bar_of_lock(facts) or (Problem.GATED if is_gated(facts, agent) else None)


def bar_to_work(facts: Facts, agent: str, todo: Todo) -> Problem | None:
    if not owns(agent, todo):
        return Problem.NOT_OWNER
    if todo.status != "open":
        return Problem.NOT_OPEN
    if is_waiting(facts, todo):
        return Problem.WAITING
    return bar_to_turn(facts, agent)


def bar_to_admission(facts: Facts, agent: str, todo: Todo) -> Problem | None:
    if todo.kind not in ("advancement", "monitor"):
        return Problem.WRONG_KIND
    if todo.kind == "monitor" and todo.due is not None and facts.now < todo.due:
        return Problem.NOT_DUE
    if bar := bar_to_work(facts, agent, todo):
        return bar
    quota = facts.goal.quota
    if todo.kind == "advancement" and quota is not None and facts.goal.spent >= quota:
        return Problem.QUOTA_SPENT
    return None


def bar_to_execution(facts: Facts, agent: str, todo_id: str) -> Problem | None:
    lease = live_lease(facts, todo_id)
    if facts.goal.hard_leases and (lease is None or lease.agent != agent):
        return Problem.LEASE_REQUIRED
    return None
