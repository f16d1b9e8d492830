"""An advancement Turn settles by a writeback and then exactly one debit."""

from msgspec.structs import replace

from turnproof_ref.kernel.admission import bar_to_execution
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.kernel.intent.lock import bar_to_going_on
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.turns import Receipt, committed, effect_id, phase_of, with_effect
from turnproof_ref.records import Effect, Turn


def writeback(facts: Facts, turn: Turn, todo_id: str, note: str | None) -> Decided[Receipt]:
    check_primary(turn, todo_id)
    effect = Effect(
        id=effect_id(turn, "writeback"),
        kind="writeback",
        at=facts.now,
        todo=todo_id,
        result=note,
        checkpoint=turn.checkpoint,
    )
    if earlier := committed(turn, effect.id):
        if earlier.result != note:
            raise Refused(Problem.RETRY_DIFFERS)
        return Decided(Receipt(earlier, replayed=True))
    refuse_on(bar_to_going_on(facts, turn.checkpoint))
    refuse_on(bar_to_execution(facts, turn.agent, todo_id))
    return Decided(Receipt(effect, replayed=False), (with_effect(turn, effect),))


def spend(facts: Facts, turn: Turn, todo_id: str) -> Decided[Receipt]:
    check_primary(turn, todo_id)
    effect = Effect(
        id=effect_id(turn, "debit"),
        kind="debit",
        at=facts.now,
        todo=todo_id,
        checkpoint=turn.checkpoint,
    )
    if earlier := committed(turn, effect.id):
        return Decided(Receipt(earlier, replayed=True))
    if phase_of(turn) == "work_due":
        raise Refused(Problem.WRITEBACK_MISSING)
    goal = replace(facts.goal, spent=facts.goal.spent + 1)
    return Decided(Receipt(effect, replayed=False), (with_effect(turn, effect), goal))


def check_primary(turn: Turn, todo_id: str) -> None:
    if turn.bound != todo_id:
        raise Refused(Problem.NOT_BOUND)
    if turn.bound_kind != "advancement":
        raise Refused(Problem.WRONG_KIND)
