"""A Monitor's poll: bound or auxiliary, committed once and replayed after that."""

from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_admission, bar_to_execution, bar_to_work
from turnproof_ref.kernel.facts import Decided, Facts, known_todo
from turnproof_ref.kernel.intent.lock import bar_to_going_on
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.todos import numbered
from turnproof_ref.kernel.turns import Receipt, committed, phase_of, poll_id, with_effect
from turnproof_ref.records import Effect, Todo, Turn, Write


class Poll(Struct, frozen=True):
    todo: str
    result: str
    successor: str | None = None
    """The text of the follow-up Todo, which makes the poll material."""


def poll(facts: Facts, turn: Turn, command: Poll) -> Decided[Receipt]:
    # A retry comes before every check: what was committed replays, whatever has changed since.
    if earlier := committed(turn, poll_id(turn, command.todo)):
        if (earlier.result, earlier.successor_text) != (command.result, command.successor):
            raise Refused(Problem.RETRY_DIFFERS)
        return Decided(Receipt(earlier, replayed=True))

    monitor = known_todo(facts, command.todo)
    if monitor.kind != "monitor":
        raise Refused(Problem.WRONG_KIND)
    if turn.bound == monitor.id:
        refuse_on(bar_to_work(facts, turn.agent, monitor))
    else:
        refuse_on(bar_to_auxiliary(facts, turn))
        refuse_on(bar_to_admission(facts, turn.agent, monitor))
    refuse_on(bar_to_going_on(facts, turn.checkpoint))
    refuse_on(bar_to_execution(facts, turn.agent, monitor.id))
    return commit_poll(facts, turn, monitor, command)


def bar_to_auxiliary(facts: Facts, turn: Turn) -> Problem | None:
    if turn.bound is None:
        return Problem.NOT_BOUND
    if turn.bound_kind != "advancement":
        return Problem.ALREADY_BOUND
    primary = known_todo(facts, turn.bound)
    if primary.status in ("open", "done"):
        return None
    if primary.status == "blocked" and phase_of(turn) == "settled":
        return None
    return Problem.PRIMARY_HELD


def commit_poll(facts: Facts, turn: Turn, monitor: Todo, command: Poll) -> Decided[Receipt]:
    effect = Effect(
        id=poll_id(turn, monitor.id),
        kind="poll",
        at=facts.now,
        todo=monitor.id,
        result=command.result,
        successor_text=command.successor,
        checkpoint=turn.checkpoint,
    )
    polled = replace(monitor, due=facts.now + timedelta(seconds=monitor.every))
    made: tuple[Write, ...] = ()
    if command.successor is not None:
        goal, successor_id = numbered(facts)
        made = (goal, Todo(id=successor_id, text=command.successor, agent=turn.agent))
        effect = replace(effect, successor=successor_id)
        polled = replace(polled, generation=monitor.generation + 1)
    return Decided(Receipt(effect, replayed=False), (with_effect(turn, effect), polled, *made))
