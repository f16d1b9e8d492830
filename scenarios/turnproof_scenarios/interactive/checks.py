"""What must add up in every read and update of a Run."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from turnproof import protocol
from turnproof.protocol import Projection, RunState, Send
from turnproof.timeline import (
    Event,
    Judgement,
    Left,
    Steered,
    Stopped,
    Timeline,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import MARKER
from turnproof.verbs.calls import ANOTHER_RUN, Call, GoalHistory, Readback, goal_histories
from turnproof.wire.messages import verb_of
from turnproof.witness.agents import Prompted


def run_histories(timeline: Timeline) -> Iterator[GoalHistory]:
    """One for each Run, since a read shows only the Goal's latest."""
    for goal in goal_histories(timeline):
        events: list[Event] = []
        for event in goal.events:
            if isinstance(event, Call) and verb_of(type(event.request)).method in ANOTHER_RUN:
                yield GoalHistory(events)
                events = []
            events.append(event)
        yield GoalHistory(events)


@standing_check("TURN-03", "TURN-04", "TURN-08", since=4)
def offers_fit_the_run(timeline: Timeline) -> Iterator[Judgement]:
    """A live Turn can be interrupted, and Send and End wait for the person's move."""
    for run in run_histories(timeline):
        may_be_stopping, judged = False, set(run.readbacks(Projection))
        reads, ended = run.readbacks(RunState), set[str]()
        for event in run.events:
            # Once something may have begun to stop a Turn, no rule asks for its Offer.
            may_be_stopping |= isinstance(event, Stopped | Steered | Left)
            if not isinstance(event, Readback) or event not in judged:
                continue
            seen: Projection = event.state
            if seen.offered & {"send", "end"} and (seen.live or seen.status != "blocked"):
                when = "a Turn is live" if seen.live else f"the Run is {seen.status}"
                yield broken(f"Send or End is offered while {when}", event, rule="TURN-04")
            named = seen.interruptible
            if named and (seen.has_ended(named) or seen.live not in (None, named)):
                fault = f"the interrupt Offer names {named}, which is not the live Turn"
                yield broken(fault, event, rule="TURN-03")
            elif seen.live and not may_be_stopping and seen.live not in ended:
                fault_if_any = None if named else "a live Turn has no interrupt Offer"
                yield Judgement((event,), fault_if_any, "TURN-03")
            if isinstance(seen, RunState):  # an update may be older than this
                ended.update(turn.id for turn in seen.turns if turn.outcome)
                may_be_stopping &= bool(seen.live or _operations(seen, "pending"))
        for stop in run.calls(protocol.Interrupt):
            since = _applied_at(stop, reads)
            for read in reads:
                if since < read.asked and read.state.live and read.state.live == stop.request.turn:
                    fault = "a Turn is live after its interrupt was applied"
                    yield broken(fault, stop, read, rule="TURN-08")


def _operations(state: RunState, status: str) -> set[str]:
    return {each.id for each in state.operations if each.status == status}


def _applied_at(call: Call[Send | protocol.Interrupt], reads: list[Readback[RunState]]) -> float:
    """The tick by which it was known to be applied, which is infinite if it never was."""
    if call.answer is None or call.is_refused:
        return float("inf")
    if call.answer.status == "applied":
        return call.answered
    name = call.request.operation
    shown = (r for r in reads if r.may_show(call) and name in _operations(r.state, "applied"))
    return next((read.answered for read in shown), float("inf"))


@standing_check("TURN-10", "TURN-01", "TURN-05", "TURN-09", since=4)
def the_transcript_matches_the_sends(timeline: Timeline) -> Iterator[Judgement]:
    """A send that was applied or reached the agent is in the transcript once, with a Turn."""
    for run in run_histories(timeline):
        reads, sends = run.readbacks(RunState), run.calls(Send)
        applied: dict[str, dict[str, float]] = defaultdict(dict)
        for send in sends:
            for message in MARKER.findall(send.request.text)[-1:]:
                name, ticks = send.request.operation, applied[message]
                ticks[name] = min(_applied_at(send, reads), ticks.get(name, float("inf")))
        prompts = [e for e in run.events if isinstance(e, Prompted) and e.message in applied]
        for prompt in prompts:
            if all(s.is_refused for s in sends if str(prompt.message) in s.request.text):
                fault = f"{prompt.message} was refused, and the agent got it"
                yield broken(fault, prompt, rule="TURN-05")
        for read in reads:
            said = " ".join(each.text for each in read.state.transcript if each.role == "person")
            entries, admitted = Counter(MARKER.findall(said)), 0
            heard = {each.message for each in prompts if each.at < read.asked_at}
            for message, ticks in applied.items():
                admitted += (least := sum(tick < read.asked for tick in ticks.values()))
                fault = f"{message} is in the transcript {entries[message]} times"
                if entries[message] > len(ticks):
                    yield broken(fault, read, rule="TURN-10")
                elif entries[message] < max(least, message in heard):
                    yield broken(fault, read, rule="TURN-09" if message in heard else "TURN-01")
            if len(read.state.turns) < admitted:
                fault = f"{admitted} sends were applied, and {len(read.state.turns)} Turns show"
                yield broken(fault, read, rule="TURN-01")
            elif admitted:
                yield kept(read, rule="TURN-01")
