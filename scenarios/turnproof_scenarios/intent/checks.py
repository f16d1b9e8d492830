"""What must add up in every readback of a Goal's Checkpoints, and of the work under them."""

from collections.abc import Iterator
from itertools import pairwise

from turnproof.protocol import (
    Checkpoint,
    Correct,
    Decide,
    Gate,
    IntentState,
    Message,
    Propose,
    Work,
    Worked,
)
from turnproof.timeline import (
    Answered,
    Event,
    Judgement,
    Timeline,
    ToolStarted,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import TOOL_NAME
from turnproof.verbs.calls import Call, GoalHistory, Readback, goal_histories

_OVER = ("done", "failed", "cancelled", "cancel_requested")


def in_force(goal: GoalHistory) -> dict[Event, Checkpoint | None]:
    """For each event, the Checkpoint that is known to be approved and current by then."""
    found, known, now = {}, dict[str, Checkpoint](), None
    for event in goal.events:
        if isinstance(event, Readback) and isinstance(state := event.state, IntentState):
            known[state.current.id], now = state.current, state.current if state.authority else None
        elif isinstance(event, Call) and not event.is_refused:
            match event.request:
                case Decide(verdict="approve", client=None, checkpoint=name) if event.answer:
                    now = known.get(name)
                case Decide() | Correct() | Propose() | Gate():
                    now = None
        elif isinstance(event, Answered) and event.assumed:  # keys may approve or correct
            now = None
        found[event] = now
    return found


def with_the_rejected(goal: GoalHistory) -> Iterator[tuple[Readback[IntentState], set[str]]]:
    """Each readback, with the Checkpoints that have been seen rejected and are not back."""
    rejected: set[str] = set()
    for read in goal.readbacks(IntentState):
        now = {each.id for each in read.state.checkpoints if each.status == "rejected"}
        rejected = (rejected - {read.state.current.id}) | now
        yield read, rejected


@standing_check("INT-08", "INT-05", "INT-10", "INT-14", since=4)
def checkpoints_add_up(timeline: Timeline) -> Iterator[Judgement]:
    """Authority, hashes, corrections and differences agree with the chain of Checkpoints."""
    for goal in goal_histories(timeline):
        intents, corrections = dict[str, tuple[str, ...]](), goal.calls(Correct)
        for read in goal.readbacks(IntentState):
            chain, status = read.state.checkpoints, read.state.current.status
            if read.state.authority != (status == "approved"):
                fault = f"authority is {read.state.authority} under a Checkpoint that is {status}"
                yield broken(fault, read, rule="INT-05")
            if any(
                intents.setdefault(each.intent_hash, each.items) != each.items for each in chain
            ):
                yield broken("two different intents have one hash", read, rule="INT-14")
            words = {"".join((each.correction or "").split()) for each in chain} | {""}
            for call in filter(read.must_show, corrections):
                if "".join(call.request.text.split()) not in words:
                    yield broken("an acknowledged correction is gone", call, read, rule="INT-08")
            for old, new in pairwise(chain):
                if new.correction:
                    yield _judge_the_change(old, new, read)


def _judge_the_change(old: Checkpoint, new: Checkpoint, read: Event) -> Judgement:
    before, after = set(old.items), set(new.items)
    if (shown := new.difference) is None:
        return broken(f"{new.id} shows no difference", read, rule="INT-08")
    was, became = {pair[0] for pair in shown.changed}, {pair[1] for pair in shown.changed}
    went, stayed = {*shown.removed, *was}, set(shown.retained)
    if (went, stayed) != (before - after, before & after) or not became <= after:
        return broken(f"the difference of {new.id} is not that of its items", read, rule="INT-08")
    adds = after - before - became
    if (new.operation == "ADD" and went) or (new.operation == "RETRACT" and adds):
        return broken(f"the {new.operation} of {new.id} changes other items", read, rule="INT-10")
    return kept(read, rule="INT-08")


@standing_check("INT-01", "INT-08", since=4)
def only_the_person_approves(timeline: Timeline) -> Iterator[Judgement]:
    """No Checkpoint is approved unless the person has sent something that could approve it."""
    for goal in goal_histories(timeline):
        changes = goal.calls(Propose, Correct)
        keys = [each for each in goal.events if isinstance(each, Answered) and each.assumed]
        decisions = goal.calls(Decide, Gate)
        known: set[str] = set()
        for read in goal.readbacks(IntentState):
            now = read.state.current
            is_new = now.id not in known and any(map(read.may_show, changes))
            if now.status == "approved" or not is_new:
                known.add(now.id)
            if now.status != "approved" or not is_new or keys:
                continue
            rule = "INT-01" if now.correction is None else "INT-08"
            if any(read.may_show(c) and _could_approve(c.request, now) for c in decisions):
                yield kept(read, rule=rule)
            else:
                yield broken(f"{now.id} is approved, and nobody approved it", read, rule=rule)


def _could_approve(request: Message, checkpoint: Checkpoint) -> bool:
    """A line names no Checkpoint, and nor does every client. The journeys judge those."""
    if isinstance(request, Decide):
        is_about_it = request.checkpoint == checkpoint.id or request.client is not None
        return request.verdict == "approve" and is_about_it
    return isinstance(request, Gate) and request.line is not None


@standing_check("INT-03", since=4)
def work_keeps_its_binding(timeline: Timeline) -> Iterator[Judgement]:
    """Each task and receipt names the Checkpoint that authorized it, with its hash, for good."""
    for goal in goal_histories(timeline):
        under, pairs = in_force(goal), set[tuple[str | None, str | None]]()
        orders = [call for call in goal.calls(Work) if isinstance(call.answer, Worked)]
        bound: dict[str, tuple[str | None, str | None]] = {
            name: (now.id, now.intent_hash)
            for call in orders
            if (now := under[call]) and now.id == call.request.checkpoint
            for name in (call.answer.receipt, *call.answer.tasks)
        }
        for read in goal.readbacks(IntentState):
            state, rows = read.state, read.state.work
            pairs |= {(c.id, c.intent_hash) for c in state.checkpoints if c.status != "proposed"}
            for name, row in rows.items():
                is_stamped = row.checkpoint and row.intent_hash
                named = (row.checkpoint, row.intent_hash) if is_stamped else state.binding_of(row)
                if named not in pairs or bound.setdefault(name, named) != named:
                    yield broken(f"{name} names {named[0]} with the hash {named[1]}", read)
            for call in filter(read.must_show, orders):
                if not rows.keys() >= {call.answer.receipt, *call.answer.tasks}:
                    yield broken("acknowledged work is not on record", call, read)
            if rows:
                yield kept(read)


@standing_check("INT-03", since=4)
def what_is_called_done_went_out(timeline: Timeline) -> Iterator[Judgement]:
    """A worker's packet carries the binding of its order, and a command that is done has run."""
    ran = {each.tool for each in timeline.of(ToolStarted)}
    for goal in goal_histories(timeline):
        under, reads = in_force(goal), goal.readbacks(IntentState)
        done = {r.id for read in reads for r in read.state.receipts if r.outcome == "done"}
        for call in (each for each in goal.calls(Work) if isinstance(each.answer, Worked)):
            order, packet, now = call.request, call.answer.packet, under[call]
            if packet and now and now.id == order.checkpoint:
                given = packet.checkpoint, packet.intent_hash, packet.items
                wanted = now.id, now.intent_hash, now.items
                wrong = [it for it, own in zip(given, wanted, strict=True) if it not in (None, own)]
                if wrong:
                    yield broken(f"a packet that went out under {now.id} has {wrong[0]}", call)
                elif packet.task != order.task:
                    yield broken(f"the worker got no packet for {order.task}", call)
                else:
                    yield kept(call)
            for tool in TOOL_NAME.findall(" ".join(order.command[-1:])):
                if call.answer.receipt in done:
                    fault = f"{call.answer.receipt} is done, and {tool} never ran"
                    yield kept(call) if tool in ran else broken(fault, call)


@standing_check("INT-07", "INT-06", since=4)
def rejected_work_stays_marked(timeline: Timeline) -> Iterator[Judgement]:
    """Under a rejected Checkpoint each completed effect is tainted, and no task goes on."""
    for goal in goal_histories(timeline):
        for read, rejected in with_the_rejected(goal):
            for task in read.state.tasks:
                if task.checkpoint in rejected and task.status not in _OVER:
                    fault = f"{task.id} is {task.status} under a rejected Checkpoint"
                    yield broken(fault, read, rule="INT-06")
            for each in (r for r in read.state.receipts if r.outcome == "done"):
                if (each.checkpoint or read.state.binding_of(each)[0]) in rejected:
                    yield (
                        kept(read, rule="INT-07")
                        if each.tainted
                        else broken(f"{each.id} is not tainted", read, rule="INT-07")
                    )
