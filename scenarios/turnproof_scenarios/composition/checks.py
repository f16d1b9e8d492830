"""What must hold between a Goal's Checkpoints, its records and the Turns of its Runs."""

from collections import defaultdict
from collections.abc import Iterator

from turnproof import protocol
from turnproof.protocol import Record, RunState, RunTurn, State
from turnproof.timeline import Judgement, Timeline, broken, kept, standing_check
from turnproof.verbs.calls import Call, GoalHistory, Readback, goal_histories
from turnproof_scenarios.intent.checks import in_force, with_the_rejected

_InATurn = protocol.Guard | protocol.Poll | protocol.Writeback | protocol.Spend


@standing_check("MIX-04", "MIX-02", "INT-07", since=4)
def records_and_turns_name_their_checkpoint(timeline: Timeline) -> Iterator[Judgement]:
    """Each record and Turn names the Checkpoint that it ran under, and is tainted with it."""
    for goal in goal_histories(timeline):
        rejections = list(with_the_rejected(goal))
        for read, row, allowed in _bound_rows(goal) if rejections else ():
            name = f"the {row.kind} of {row.turn}" if isinstance(row, Record) else row.id
            if (row.checkpoint, row.intent_hash) not in allowed:
                fault = f"{name} names {row.checkpoint} with the hash {row.intent_hash}"
                yield broken(fault, read, rule="MIX-04")
                continue
            earlier = (ids for seen, ids in reversed(rejections) if seen.answered < read.asked)
            is_over = isinstance(row, Record) or row.outcome
            if is_over and not row.tainted and row.checkpoint in next(earlier, ()):
                was_stopped = isinstance(row, RunTurn) and row.outcome == "cancelled"
                fault = f"{name} is not tainted, though {row.checkpoint} is rejected"
                yield broken(fault, read, rule="MIX-02" if was_stopped else "INT-07")
            else:
                yield kept(read, rule="MIX-04")


def _bound_rows(
    goal: GoalHistory,
) -> Iterator[tuple[Readback[State | RunState], Record | RunTurn, set[tuple[str, str]]]]:
    """Each record and Turn whose Checkpoint is known, with the ids and hashes that it may name."""
    under = {e: (now.id, now.intent_hash) if now else None for e, now in in_force(goal).items()}
    during = defaultdict(list)
    calls: list[Call[_InATurn]] = goal.calls(*_InATurn.__args__)
    for call in (each for each in calls if not each.is_refused):
        during[call.request.agent, call.request.turn].append(under[call])
    for read in goal.readbacks(State):
        for record in read.state.records:
            if (pairs := during[record.agent, record.turn]) and pairs[0]:
                yield read, record, set(filter(None, pairs))
    admitted = dict[tuple[int, str], tuple[str, str] | None]()
    starts = goal.calls(protocol.Send, protocol.StartRun)
    for shown in goal.readbacks(RunState):
        began = next((c for c in reversed(starts) if shown.may_show(c)), None)
        for turn in shown.state.turns:
            is_sure = began and turn is shown.state.turns[-1] and under[began] == under[shown]
            key = shown.conversation, turn.id  # another Run may use the id again
            if pair := admitted.setdefault(key, under[shown] if is_sure else None):
                yield shown, turn, {pair}
