"""What holds of every Turn that is stopped, and of every message that is sent."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeGuard

from turnproof.timeline import (
    Answered,
    Called,
    Event,
    HungUp,
    Judgement,
    Left,
    Released,
    Replied,
    Requested,
    Sent,
    Steered,
    Story,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnBegan,
    TurnedDown,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.view import is_a_round

_MOMENTS_TO_HANG_UP = 4
_MOMENTS_TO_RECORD = 0.2  # since the client's news and the witness's come on different threads


@standing_check("STOP-04", since=4)
def a_stopped_turn_ends_once_as_cancelled(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn ends once, and as cancelled if it was stopped."""
    endings: dict[tuple[int, str], TurnEnded] = {}
    for event in timeline.events:
        if isinstance(event, TurnBegan):  # after a restart, a target may use an id again
            endings.pop((event.conversation, event.turn), None)
        elif isinstance(event, TurnEnded) and not event.assumed:
            first = endings.setdefault((event.conversation, event.turn), event)
            if first.outcome != event.outcome:
                fault = f"a Turn ended as {first.outcome}, and then as {event.outcome}"
                yield broken(fault, first, event)
    for story in timeline.stories:
        if story.stop and story.ended and _could_only_be_stopped(story):
            if story.ended.outcome == "cancelled":
                yield kept(story.stop, story.ended)
            elif story.ended.outcome == "failed" and _may_have_given_up(
                story, story.stop, timeline
            ):
                continue
            elif not story.ended.assumed:
                fault = f"a Turn that was stopped ended as {story.ended.outcome}"
                yield broken(fault, *story.holds_at(story.stop)[-1:], story.stop, story.ended)


def _may_have_given_up(story: Story, stop: Event, timeline: Timeline) -> bool:
    """A runtime need not sit out the wait that a provider names, and may be about to fail."""
    waits = [each for each in story.holds_at(stop) if isinstance(each, Replied)]
    return any(stop.at - each.at < timeline.moment_s for each in waits)


def _could_only_be_stopped(story: Story) -> bool:
    """It was waiting for something that we never gave it. So nothing of it raced with the stop."""
    holds = story.holds_at(story.stop) if story.stop else []
    return bool(holds) and not any(
        isinstance(each, Released | Left)
        or (isinstance(each, Replied) and each.requested in holds)
        or (isinstance(each, Answered) and each.asked in (None, *holds))
        for each in story.of(Event, after=story.stop)
    )


@standing_check("STOP-11", "PROV-02", since=4)
def nothing_of_an_ended_turn_happens_later(timeline: Timeline) -> Iterator[Judgement]:
    """No model request or tool of a Turn starts after that Turn was stopped or has failed."""
    for story in timeline.stories:
        if (ended := story.ended) is None or ended.outcome == "completed" or story.of(Left):
            continue
        if not (story.stop or (ended.outcome == "failed" and not ended.assumed)):
            continue
        # What was already on its way at the stop may arrive a moment after the end.
        is_exact = not ended.assumed and _could_only_be_stopped(story)
        deadline = ended.at + timeline.moment_s * (_MOMENTS_TO_RECORD if is_exact else 1)
        rule, how = ("STOP-11", "was stopped") if story.stop else ("PROV-02", "had failed")
        late = [event for event in _later_work_of(story, ended, timeline) if event.at > deadline]
        for event in late:
            what = f"{event.tool} started" if isinstance(event, ToolStarted) else "a request came"
            fault = f"{what} {event.at - ended.at:.1f} s after its Turn {how}"
            yield broken(fault, *filter(None, [story.stop]), ended, event, rule=rule)
        if story.stop and not late and timeline.until > deadline:
            yield kept(story.stop, rule=rule)


def _later_work_of(story: Story, ended: TurnEnded, timeline: Timeline) -> Iterator[Event]:
    """Its requests, and its calls that had not begun. A second run is another check's."""
    rounds = set(story.rounds)
    waiting = {call.tool for call in timeline.of(Called) if call.requested in rounds}
    waiting -= {run.tool for run in story.of(ToolStarted)}
    for event in _until_it_is_taken_up(story.sent, ended, timeline):
        if isinstance(event, Called) and event.requested not in rounds:
            waiting.discard(event.tool)
        elif isinstance(event, ToolStarted) and event.tool in waiting:
            waiting.discard(event.tool)
            yield event
        elif _is_a_round_for(event, story.sent):
            yield event


def _until_it_is_taken_up(sent: Sent, end: Event, timeline: Timeline) -> Iterator[Event]:
    """What follows the `end`, until something may rightly bring that message's request back."""
    for event in timeline.of(Event, after=end):
        if (
            isinstance(event, Steered)
            or (isinstance(event, Sent) and event.message in (None, sent.message))
            or (isinstance(event, Answered) and (event.asked or end).number <= end.number)
            or _is_an_overflow(event)
        ):
            return
        yield event


def _is_a_round_for(event: Event, sent: Sent) -> TypeGuard[Requested]:
    is_one = isinstance(event, Requested) and is_a_round(event) and event.message == sent.message
    return is_one and sent.message is not None


def _is_an_overflow(event: Event) -> bool:
    """The request for a summary that follows one may offer tools, and then looks like a round."""
    return isinstance(event, Replied) and event.error == "overflow"


@standing_check("STOP-03", since=4)
def a_stop_closes_the_models_connection(timeline: Timeline) -> Iterator[Judgement]:
    """A stop closes the connection on which the Turn waits for the model."""
    for story in timeline.stories:
        if story.stop is None or story.ended is None:
            continue
        deadline = story.ended.at + _MOMENTS_TO_HANG_UP * timeline.moment_s
        for held in story.holds_at(story.stop):
            if not isinstance(held, Requested) or held.is_delegated:
                continue
            ends = (
                event
                for event in timeline.of(Event, after=story.stop)
                if isinstance(event, Left)
                or (isinstance(event, Replied | HungUp) and event.requested is held)
            )
            end = next(ends, None)
            if (open_until := end.at if end else timeline.until) > deadline:
                fault = f"the request was still open {open_until - story.stop.at:.1f} s later"
                late_s = round(open_until - story.ended.at, 2) if isinstance(end, HungUp) else None
                yield broken(fault, story.stop, held, late_s=late_s)
            elif isinstance(end, HungUp):
                yield kept(held, story.stop, end)


@standing_check("STOP-01", "STOP-02", since=4)
def a_stop_ends_the_running_tool(timeline: Timeline) -> Iterator[Judgement]:
    """Once a Turn reads as stopped, the tool that it was running is gone."""
    delegated = {call.tool for call in timeline.of(Called) if call.requested.is_delegated}
    for story in timeline.stories:
        if not (story.stop and (ended := story.ended) and ended.outcome == "cancelled"):
            continue
        # After a hang-up the target needs time to notice, which an ending of its own includes.
        grace_s = timeline.moment_s * (_MOMENTS_TO_HANG_UP if ended.assumed else 1)
        just_begun = [run for run in story.of(ToolStarted, after=story.stop) if run.stays]
        for run in (*story.holds_at(story.stop), *just_begun):
            if not isinstance(run, ToolStarted) or run.program is None or run.tool in delegated:
                continue
            rule = "STOP-02" if run.manner in ("detached", "daemon") else "STOP-01"
            ends = (
                event
                for event in timeline.of(Event, after=story.stop)
                if isinstance(event, Left)
                or (isinstance(event, Released) and event.tool == run.tool)
                or (isinstance(event, ToolEnded) and event.started is run)
            )
            end = next(ends, None)
            late_s = round((end.at if end else timeline.until) - ended.at, 2)
            gone = end if isinstance(end, ToolEnded) else None
            if late_s > grace_s:  # one that is not gone might still have ended, on a longer watch
                how = "ended {:.2g} s late" if gone else "was still at work {:.2g} s later"
                fault = f"{run.tool} {how.format(late_s)}"
                yield broken(fault, story.stop, ended, gone or run, rule=rule, late_s=late_s)
            elif gone:
                yield kept(run, story.stop, gone, rule=rule)


@standing_check("STOP-08", "STOP-09", "PROV-03", since=4)
def each_message_arrives_once(timeline: Timeline) -> Iterator[Judgement]:
    """A message reaches the model once, and not at all if it was refused."""
    refusals = {each.act: each for each in timeline.of(TurnedDown)}
    sends: dict[str, list[Sent]] = defaultdict(list)
    for sent in timeline.of(Sent):
        sends[sent.message or ""].append(sent)
    rounds = [each for each in timeline.of(Requested) if not each.is_side_request]
    for message, own in sends.items():
        having = [each for each in rounds if message in each.messages]
        taken = {sent.operation or sent for sent in own if sent not in refusals}
        if not having:
            continue
        if not taken:
            fault = f"{message} was refused, and reached the model all the same"
            yield broken(fault, own[0], refusals[own[0]], having[0], rule="STOP-08")
        elif twice := next((e for e in having if e.messages.count(message) > len(taken)), None):
            fault = f"{message} is in one request {twice.messages.count(message)} times"
            yield broken(fault, own[0], twice, rule=_rule_of_a_repeat(own[0], twice, timeline))
        elif len(taken) == 1 and (again := _asked_again(own[0], timeline)):
            fault = f"{message} was answered, and then sent to the model again"
            yield broken(fault, own[0], *again, rule=_rule_of_a_repeat(own[0], again[1], timeline))
        else:
            yield kept(own[0], having[0])


def _asked_again(sent: Sent, timeline: Timeline) -> tuple[Replied, Requested] | None:
    for reply in timeline.of(Replied, after=sent):
        if _is_an_overflow(reply):
            break
        if reply.ending == "answer" and _is_a_round_for(reply.requested, sent):
            later = _until_it_is_taken_up(sent, reply, timeline)
            repeats = ((reply, e) for e in later if _is_a_round_for(e, sent) and e.is_opening)
            return next(repeats, None)
    return None


def _rule_of_a_repeat(sent: Sent, repeat: Requested, timeline: Timeline) -> str:
    replies = timeline.of(Replied, after=sent, before=repeat)
    if timeline.of(Left, after=sent, before=repeat) and not any(map(_is_an_overflow, replies)):
        return "STOP-09"
    return "PROV-03" if any(each.ending in ("error", "broken") for each in replies) else "STOP-08"
