"""The moves that are worth trying, and plainer versions of a walk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, get_args

from msgspec.structs import replace

from turnproof.journey import AGENT, PEER
from turnproof_scenarios.monitor.model.world import Agent, Flaw, Move, World, other_than

WEIGHTS = {
    "guard": 60,
    "poll": 45,
    "add_monitor": 20,
    "spend": 20,
    "restore": 20,
    "writeback": 15,
    "acquire": 15,
    "due": 12,
    "add_task": 10,
    "block": 12,
    "wait": 5,
    "release": 4,
    "complete": 4,
    "unfit": 6,
    "defer": 4,
    "add_gate": 1,
    "add_reminder": 1,
    "crowd": 1,
    "restart": 1,
}
# A walk learns more from a few Todos with a long past than from many with none.
_MOST_ADDED = {"add_monitor": 4, "add_task": 3, "add_gate": 1, "add_reminder": 1}
_LETTERS = {"add_monitor": "m", "add_task": "a", "add_gate": "g", "add_reminder": "r"}


def candidates(world: World, kind: Any) -> Iterator[Move]:
    """Moves of one kind from the model's state. The expectations sort out the legal ones."""
    agents = get_args(Agent)
    if kind == "restart":
        yield Move(kind)
    elif kind == "crowd":
        if any(turn.bound in turn.polls for turn in world.turns.values()):
            yield Move(kind)
    elif kind in _MOST_ADDED:
        name = _next_name(world, _LETTERS[kind])
        for agent in agents if int(name[1:]) <= _MOST_ADDED[kind] else ():
            yield Move(kind, agent, todo=name)
            yield Move(kind, agent, todo=name, due=kind == "add_monitor")
    elif kind == "guard":
        turns = [(turn.agent, name) for name, turn in world.turns.items()]
        turns += [(agent, f"t{len(world.turns) + 1}") for agent in agents]
        for (agent, turn), todo in product(turns, ["", *world.todos]):
            yield Move(kind, agent, turn, todo)
    elif kind in ("poll", "writeback", "spend", "restore"):
        yield from _in_turns(world, kind)
    else:
        verbs: Any = ("remove", "duplicate", "archive", "hand_over") if kind == "unfit" else [kind]
        awaitable = ["", *world.todos] if kind in ("block", "defer", "wait") else [""]
        for verb, todo, other in product(verbs, world.todos, awaitable):
            agent = world.todos[todo].agent
            yield Move(verb, agent, todo=todo, waits_for=other)
            yield Move(verb, other_than(agent), todo=todo, waits_for=other)


def _in_turns(world: World, kind: Any) -> Iterator[Move]:
    monitors = [name for name, todo in world.todos.items() if todo.kind == "monitor"]
    tasks = [name for name, todo in world.todos.items() if todo.kind == "advancement"]
    successor = _next_name(world, "s")
    for name, turn in world.turns.items():
        agent = turn.agent
        if kind == "restore":
            yield from (Move(kind, agent, name, flaw=flaw) for flaw in get_args(Flaw))
        elif kind != "poll":
            yield from (Move(kind, agent, name, task) for task in tasks)
        for monitor in monitors if kind == "poll" else ():
            result, made = turn.polls.get(monitor, (f"r{name[1:]}", ""))
            poll = Move(kind, agent, name, monitor, result=result, successor=made)
            yield from (poll, replace(poll, successor="" if made else successor))
            if monitor in turn.polls:
                yield replace(poll, result=f"{result}x")
            else:
                yield from (replace(poll, lost=True), replace(poll, lost=True, successor=successor))


def _next_name(world: World, letter: str) -> str:
    return f"{letter}{sum(name[0] == letter for name in world.todos) + 1}"


def needs_peer(steps: Sequence[Move]) -> bool:
    return any(m.agent == PEER or m.do == "hand_over" or m.flaw == "other_agent" for m in steps)


def simpler(steps: Sequence[Move]) -> Iterator[Sequence[Move]]:
    for name in dict.fromkeys(name for move in steps for name in (move.turn, move.todo) if name):
        yield [move for move in steps if name not in (move.turn, move.todo)]
    yield [replace(move, agent=AGENT) for move in steps]
    if steps[-1].agent == PEER:
        yield [replace(move, agent=other_than(move.agent)) for move in steps]
    for field, plain in [("lost", False), ("successor", ""), ("waits_for", "")]:
        yield [replace(move, **{field: plain}) for move in steps]
    for index, move in enumerate(steps):
        if move.due:
            yield [*steps[:index], replace(move, due=False), *steps[index + 1 :]]
        if move.do == "due":
            born_due = [
                replace(m, due=True) if (m.do, m.todo) == ("add_monitor", move.todo) else m
                for m in steps
            ]
            yield born_due[:index] + born_due[index + 1 :]
    yield _renumbered(steps)


def _renumbered(steps: Sequence[Move]) -> list[Move]:
    fields = ("turn", "todo", "waits_for", "successor")
    names, used = {"": ""}, Counter[str]()
    for name in (getattr(move, field) for move in steps for field in fields):
        if name not in names:
            used[name[0]] += 1
            names[name] = f"{name[0]}{used[name[0]]}"
    return [replace(move, **{f: names[getattr(move, f)] for f in fields}) for move in steps]
