"""What must add up in every readback of a Goal's Todos, records and leases."""

from collections import Counter
from collections.abc import Iterator

from turnproof import protocol
from turnproof.protocol import Acquire, Effect, Poll, Release, Spend, State, Writeback
from turnproof.timeline import Judgement, Timeline, broken, kept, standing_check
from turnproof.verbs.calls import Call, goal_histories

_KINDS = {Poll: "poll", Writeback: "writeback", Spend: "debit"}
_RULES = {"observation": "MON-01", "poll": "MON-04", "writeback": "MON-25", "debit": "MON-17"}
_AFTER_TROUBLE = ("DUR-01", "DUR-02", "DUR-03")


def _record_of(request: Poll | Writeback | Spend) -> tuple[str, str, str, str | None]:
    return _KINDS[type(request)], request.agent, request.turn, request.todo


@standing_check("MON-17", "MON-01", "MON-03", "MON-04", "MON-25", *_AFTER_TROUBLE, since=4)
def records_match_the_calls(timeline: Timeline) -> Iterator[Judgement]:
    """Each acknowledged poll, writeback and spend has one record, and nothing else has any."""
    for goal in goal_histories(timeline):
        calls: list[Call[Poll | Writeback | Spend]] = goal.calls(Poll, Writeback, Spend)
        has_a_scheduler = bool(goal.calls(protocol.Dispatch))
        for read in goal.readbacks(State):
            records = read.state.records
            stored = Counter((r.kind, r.agent, r.turn, r.todo) for r in records)
            sent = {_record_of(call.request) for call in calls if read.may_show(call)}
            for (kind, agent, turn, todo), times in stored.items():
                if times > 1:
                    fault = f"the {kind} of {turn} is on record {times} times"
                    yield broken(fault, read, rule=goal.rule_for(read, _RULES[kind]))
                elif kind == "observation" and todo:
                    yield broken(f"the observation of {turn} has a Todo", read, rule="MON-01")
                elif not (
                    kind == "observation" or has_a_scheduler or (kind, agent, turn, todo) in sent
                ):
                    fault = f"{turn} has a {kind} of {todo} that no accepted call asked for"
                    rule = "MON-17" if kind == "debit" else "MON-25"
                    yield broken(fault, read, rule=goal.rule_for(read, rule))
            for call in filter(read.must_show, calls):
                if (key := _record_of(call.request)) not in stored:
                    rule = "MON-03" if key[0] == "poll" else "MON-17"
                    fault = f"the {key[0]} of {key[2]} was acknowledged, and is not on record"
                    yield broken(fault, call, read, rule=goal.rule_for(read, rule, is_lost=True))
            polls = [r for r in records if r.kind in ("observation", "poll")]
            if len({r.effect for r in polls}) < len({(r.agent, r.turn, r.todo) for r in polls}):
                yield broken("two polls share an effect identity", read, rule="MON-03")
            if any(key[0] == "debit" for key in stored):
                yield kept(read, rule="MON-17")


@standing_check("MON-17", "MON-22", "DUR-05", "MIX-04", since=4)
def the_quota_used_is_the_debits(timeline: Timeline) -> Iterator[Judgement]:
    """The quota that is used equals the number of debits on record."""
    for goal in goal_histories(timeline):
        for read in goal.readbacks(State):
            used, debits = read.state.quota_used, sum(r.kind == "debit" for r in read.state.records)
            if used not in (None, debits):
                yield broken(f"the quota used reads {used}, and the debits come to {debits}", read)
            elif used:
                yield kept(read, rule="MON-17")


@standing_check("MON-08", "MON-04", *_AFTER_TROUBLE, since=4)
def material_polls_add_up(timeline: Timeline) -> Iterator[Judgement]:
    """Each material poll has one generation and one successor, which its replays name too."""
    for goal in goal_histories(timeline):
        polls, first = goal.calls(Poll), dict[object, Call[Poll]]()
        for poll in (each for each in polls if isinstance(each.answer, Effect)):
            earlier, named = first.get(_record_of(poll.request)), poll.answer.successors
            if poll.answer.outcome == "committed":
                first.setdefault(_record_of(poll.request), poll)
                if len(named) != bool(poll.request.successor):
                    yield broken(f"a poll names {len(named)} successors", poll, rule="MON-08")
            elif earlier and earlier.answered < poll.asked and named != earlier.answer.successors:
                yield broken("a replay names another successor", earlier, poll, rule="MON-04")
        changes = {call.request.change for call in goal.calls(protocol.ChangeTodo)}
        if goal.calls(protocol.Dispatch) or changes & {"remove", "archive", "duplicate"}:
            continue
        material = [poll for poll in polls if poll.request.successor]
        for read in goal.readbacks(State):
            least, most = (
                Counter(key[3] for key in {_record_of(p.request) for p in material if shows(p)})
                for shows in (read.must_show, read.may_show)
            )
            for todo in read.state.todos:
                if not least[todo.id] <= todo.generation <= most[todo.id]:
                    fault = f"{most[todo.id]} material polls left generation {todo.generation}"
                    yield broken(fault, read, rule=goal.rule_for(read, "MON-08"))
            tasks = {todo.id for todo in read.state.todos if todo.kind == "advancement"}
            made = [n for p in first.values() if read.must_show(p) for n in p.answer.successors]
            if len(tasks.intersection(made)) < len(made):
                fault = "a material poll has no successor Todo of its own"
                yield broken(fault, read, rule=goal.rule_for(read, "MON-08", is_lost=True))
            elif made:
                yield kept(read, rule="MON-08")


@standing_check("MON-26", since=4)
def a_lease_has_one_holder(timeline: Timeline) -> Iterator[Judgement]:
    """A Todo has one live lease at most, which is its last taker's until that one releases it."""
    for goal in goal_histories(timeline):
        calls: list[Call[Acquire | Release]] = goal.calls(Acquire, Release)
        for read in goal.readbacks(State) if not goal.calls(protocol.Dispatch) else ():
            for lease in read.state.leases:
                own = [
                    c.request for c in calls if c.request.todo == lease.todo and read.must_show(c)
                ]
                taken = next((each for each in reversed(own) if isinstance(each, Acquire)), None)
                if sum(other.todo == lease.todo for other in read.state.leases) > 1:
                    yield broken(f"{lease.todo} has several live leases", read)
                elif taken and taken.agent != lease.agent:
                    yield broken(f"{lease.agent} holds the lease that {taken.agent} took", read)
                elif taken and own[-1] == Release(
                    agent=taken.agent, todo=taken.todo, key=taken.key
                ):
                    yield broken(f"the lease on {lease.todo} is live after its release", read)
                elif taken:
                    yield kept(read)
