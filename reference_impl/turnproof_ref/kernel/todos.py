"""Adding, changing and removing Todos."""

from collections.abc import Mapping

from msgspec.structs import replace

from turnproof_ref.kernel.admission import owns
from turnproof_ref.kernel.facts import Decided, Facts, check_agent, known_todo
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import Goal, Removal, Todo


def numbered(facts: Facts) -> tuple[Goal, str]:
    """The next Todo's id, and the Goal that has used it up. An id is never given out twice."""
    number = facts.goal.todos_made + 1
    while f"todo-{number}" in facts.todos:
        number += 1
    return replace(facts.goal, todos_made=number), f"todo-{number}"


def add(facts: Facts, draft: Todo) -> Decided[Todo]:
    check_agent(facts, draft.agent)
    goal, todo_id = numbered(facts)
    todo = replace(draft, id=todo_id)
    return Decided(todo, (goal, todo))


def edit(
    facts: Facts, agent: str | None, todo_id: str, changes: Mapping[str, object]
) -> Decided[Todo]:
    todo = replace(editable(facts, agent, todo_id), **changes)
    if "agent" in changes:
        check_agent(facts, todo.agent)
    if changes.keys() & {"due", "probe"} and todo.kind != "monitor":
        raise Refused(Problem.WRONG_KIND)
    if "waits_for" in changes:
        check_wait(facts, todo)
    return Decided(todo, (todo,))


def remove(facts: Facts, agent: str | None, todo_id: str) -> Decided[Todo]:
    todo = editable(facts, agent, todo_id)
    return Decided(todo, (Removal(todo),))


def editable(facts: Facts, agent: str | None, todo_id: str) -> Todo:
    """The person, who is no agent, may change any Todo. An agent may not lift its own gate."""
    check_agent(facts, agent)
    todo = known_todo(facts, todo_id)
    if agent is not None and (todo.kind == "gate" or not owns(agent, todo)):
        raise Refused(Problem.NOT_OWNER)
    return todo


def check_wait(facts: Facts, todo: Todo) -> None:
    chain = {todo.id}
    while todo.waits_for is not None:
        if todo.waits_for in chain:
            raise Refused(Problem.WAIT_CYCLE)
        todo = known_todo(facts, todo.waits_for)
        chain.add(todo.id)
