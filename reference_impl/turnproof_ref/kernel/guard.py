"""The guard: opens or re-enters a heartbeat Turn, and says what may happen in it."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_admission, bar_to_turn, bar_to_work, owns
from turnproof_ref.kernel.facts import Decided, Facts, known_todo
from turnproof_ref.kernel.intent.lock import bar_to_going_on, stamp
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.recovery import is_recoverable
from turnproof_ref.kernel.turns import Phase, committed, phase_of, poll_id, with_effect
from turnproof_ref.records import Effect, Todo, Turn

SUMMARY_LIMIT = 12


class Summary(Struct, frozen=True):
    """The agent's unfinished Todos, for showing. It may be cut short, so nothing rests on it."""

    todos: list[Todo]
    omitted: int


class Guidance(Struct, frozen=True):
    action: Literal["quiet", "run", "recover", "settled", "hold"]
    summary: Summary
    bound: str | None = None
    phase: Phase | None = None
    held_by: Problem | None = None


def guard(facts: Facts, turn: Turn, bind: str | None) -> Decided[Guidance]:
    if turn.bound is not None:
        if bind not in (None, turn.bound):
            raise Refused(Problem.ALREADY_BOUND)
        return Decided(guide_bound(facts, turn, turn.bound))

    todo = next_todo(facts, turn.agent) if bind is None else known_todo(facts, bind)
    if todo is None:
        return guide_idle(facts, turn)
    refuse_on(bar_to_admission(facts, turn.agent, todo))
    bound = replace(turn, bound=todo.id, bound_kind=todo.kind, checkpoint=stamp(facts))
    claimed = replace(todo, agent=turn.agent)
    return Decided(guide_bound(facts, bound, todo.id), (bound, claimed))


def next_todo(facts: Facts, agent: str) -> Todo | None:
    """A due Monitor goes first, since a poll is cheap and a task may last for many Turns."""
    ready = [todo for todo in facts.todos.values() if not bar_to_admission(facts, agent, todo)]
    return min(ready, key=lambda todo: todo.kind != "monitor", default=None)


def guide_bound(facts: Facts, turn: Turn, bound: str) -> Guidance:
    summary = summarise(facts, turn.agent)
    phase = phase_of(turn)
    if phase == "settled":
        return Guidance("settled", summary, bound, phase)
    if lock := bar_to_going_on(facts, turn.checkpoint):
        return Guidance("hold", summary, bound, phase, lock)
    todo = facts.todos.get(bound)
    if todo is not None and is_recoverable(facts, turn.agent, todo):
        return Guidance("recover", summary, bound, phase)
    bar = Problem.UNKNOWN_TODO if todo is None else bar_to_work(facts, turn.agent, todo)
    return Guidance("hold" if bar else "run", summary, bound, phase, bar)


def guide_idle(facts: Facts, turn: Turn) -> Decided[Guidance]:
    summary = summarise(facts, turn.agent)
    if bar := bar_to_turn(facts, turn.agent):
        return Decided(Guidance("hold", summary, held_by=bar))
    bars = {bar_to_admission(facts, turn.agent, todo) for todo in facts.todos.values()}
    if Problem.QUOTA_SPENT in bars:
        return Decided(Guidance("hold", summary, held_by=Problem.QUOTA_SPENT))
    quiet = Guidance("quiet", summary)
    observation = Effect(
        id=poll_id(turn, None), kind="observation", at=facts.now, checkpoint=stamp(facts)
    )
    if committed(turn, observation.id):
        return Decided(quiet)
    return Decided(quiet, (with_effect(turn, observation),))


def summarise(facts: Facts, agent: str) -> Summary:
    unfinished = [
        todo
        for todo in facts.todos.values()
        if owns(agent, todo) and todo.status not in ("done", "archived")
    ]
    return Summary(unfinished[:SUMMARY_LIMIT], len(unfinished[SUMMARY_LIMIT:]))
