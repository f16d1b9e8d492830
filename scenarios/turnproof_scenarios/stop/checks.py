"""What holds of every Turn that is stopped, and of every message that is sent."""

from collections import defaultdict
from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    Called,
    Event,
    HungUp,
    Judgement,
    Left,
    Refused,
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
    TurnEnded,
    broken,
    kept,
    standing_check,
)

_MOMENTS_TO_HANG_UP = 4


@standing_check("STOP-04", since=4)
def a_stopped_turn_ends_once_as_cancelled(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn ends once, and as cancelled if it was stopped."""
    endings: dict[tuple[int, str], TurnEnded] = {}
    for event in timeline.events:
        if isinstance(event, TurnBegan):  # after a restart, a target may use an id again
            endings.pop((event.conversation, event.turn), None)
        elif isinstance(event, TurnEnded):
            first = endings.setdefault((event.conversation, event.turn), event)
            if first.outcome != event.outcome and not first.assumed:
                fault = f"a Turn ended as {first.outcome}, and then as {event.outcome}"
                yield broken(fault, first, event)
    for story in timeline.stories:
        if story.stop and story.ended and _could_only_be_stopped(story):
            if story.ended.outcome == "cancelled":
                yield kept(story.stop, story.ended)
            elif not story.ended.assumed:
                fault = f"a Turn that was stopped ended as {story.ended.outcome}"
                yield broken(fault, *story.holds_at(story.stop)[-1:], story.stop, story.ended)


def _could_only_be_stopped(story: Story) -> bool:
    """It was waiting for us, and got nothing more. So nothing of it raced with the stop."""
    assert story.stop is not None
    since = story.of(Event, after=story.stop)
    was_helped_on = any(isinstance(e, Replied | Answered | Released | Left) for e in since)
    return bool(story.holds_at(story.stop)) and not was_helped_on


@standing_check("STOP-11", "PROV-02", since=4)
def nothing_of_an_ended_turn_happens_later(timeline: Timeline) -> Iterator[Judgement]:
    """No model request or tool of a Turn starts after that Turn was stopped or has failed."""
    for story in timeline.stories:
        ended = story.ended
        if ended is None or ended.outcome == "completed" or story.of(Left):
            continue
        rule = None if story.stop else "PROV-02"
        if not (story.stop or (ended.outcome == "failed" and not ended.assumed)):
            continue
        # What was already on its way at the stop may arrive a moment after the end.
        is_exact = story.stop and not ended.assumed and _could_only_be_stopped(story)
        deadline = ended.at + (0 if is_exact else timeline.moment_s)
        cause = [*filter(None, [story.stop]), ended]
        late = [event for event in _later_work_of(story, timeline) if event.at > deadline]
        for event in late:
            what = f"{event.tool} started" if isinstance(event, ToolStarted) else "a request came"
            how = "was stopped" if story.stop else "had failed"
            fault = f"{what} {event.at - ended.at:.1f} s after its Turn {how}"
            yield broken(fault, *cause, event, rule=rule)
        if story.stop and not late and timeline.until > deadline:
            yield kept(story.stop, rule="STOP-11")


def _later_work_of(story: Story, timeline: Timeline) -> Iterator[Requested | ToolStarted]:
    """Up to the point at which the person takes that Turn up again."""
    rounds = story.rounds
    own_tools = {call.tool for call in timeline.of(Called) if call.requested in rounds}
    own_tools -= {run.tool for run in story.of(ToolStarted)}
    for event in timeline.of(Event, after=story.ended):
        is_an_old_answer = isinstance(event, Answered) and event.asked in story.events
        is_ambiguous = isinstance(event, Sent) and event.message in (None, story.sent.message)
        if is_an_old_answer or is_ambiguous or isinstance(event, Steered):
            return
        if isinstance(event, Called) and event.requested not in rounds:
            own_tools.discard(event.tool)
        elif isinstance(event, ToolStarted) and event.tool in own_tools:
            own_tools.discard(event.tool)
            yield event
        elif (
            isinstance(event, Requested)
            and not (event.is_side_request or event.is_delegated)
            and event.message == (story.sent.message or "")
        ):
            yield event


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
                yield broken(fault, story.stop, held)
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
        for run in story.holds_at(story.stop):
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
            if late_s <= grace_s:
                if isinstance(end, ToolEnded):
                    yield kept(run, story.stop, end, rule=rule)
            elif isinstance(end, ToolEnded):
                fault = f"{run.tool} ended {late_s:.2g} s late"
                yield broken(fault, story.stop, ended, end, rule=rule, late_s=late_s)
            else:  # it might still have ended, had it been watched for longer
                fault = f"{run.tool} was still at work {late_s:.2g} s later"
                yield broken(fault, story.stop, ended, run, rule=rule, late_s=late_s)


@standing_check("STOP-08", "STOP-09", "PROV-03", since=4)
def each_message_arrives_once(timeline: Timeline) -> Iterator[Judgement]:
    """A message reaches the model once, and not at all if it was refused."""
    refusals = {each.act: each for each in timeline.of(Refused)}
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
        elif len(taken) == 1 and (again := _asked_again(message, having, timeline)):
            fault = f"{message} was answered, and then sent to the model again"
            yield broken(fault, own[0], *again, rule=_rule_of_a_repeat(own[0], again[1], timeline))
        else:
            yield kept(own[0], having[0])


def _asked_again(
    message: str, having: list[Requested], timeline: Timeline
) -> tuple[Replied, Requested] | None:
    """A repeated answer to an old permission request may bring that Turn's request back."""
    own = [each for each in having if each.message == message]
    for reply in timeline.of(Replied):
        if reply.requested in own and reply.ending == "answer":
            for event in timeline.of(Event, after=reply):
                if isinstance(event, Answered | Steered) or event in own:
                    is_a_repeat = isinstance(event, Requested) and event.is_opening
                    return (reply, event) if isinstance(event, Requested) and is_a_repeat else None
                if isinstance(event, Sent) and event.message is None:
                    return None
    return None


def _rule_of_a_repeat(sent: Sent, repeat: Requested, timeline: Timeline) -> str:
    if timeline.of(Left, after=sent, before=repeat):
        return "STOP-09"
    replies = timeline.of(Replied, after=sent, before=repeat)
    return "PROV-03" if any(each.ending in ("error", "broken") for each in replies) else "STOP-08"
