"""What holds of every message that follows another."""

from collections.abc import Iterator

from turnproof.timeline import (
    Called,
    CaughtUp,
    Event,
    Judgement,
    Left,
    LinkLost,
    Replied,
    Requested,
    Sent,
    Stopped,
    Story,
    Timeline,
    ToolStarted,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import RESTS_THE_MODEL
from turnproof.timeline.view import is_a_round

_FEW_STEPS = 3


@standing_check("HIST-02", "HIST-07", since=4)
def the_next_message_is_answered(timeline: Timeline) -> Iterator[Judgement]:
    """A later message reaches the model, and its Turn does not fail once it has its answer."""
    for story in timeline.stories:
        sent, ended = story.sent, story.ended
        if not (sent.message and ended and story.is_left_alone and timeline.of(Sent, before=sent)):
            continue
        trouble = _trouble_before(sent, timeline)
        errors = {each.error for each in trouble if isinstance(each, Replied)}
        rule = "HIST-07" if "overflow" in errors else "HIST-02"
        having = [e for e in timeline.of(Requested, after=sent) if sent.message in e.messages]
        # A later Turn may send it along, which is no answer to a Turn that has failed.
        if not any(each.message == sent.message or ended.outcome == "completed" for each in having):
            is_excused = ended.assumed or any(
                _may_turn_it_down(e, ended, timeline) for e in trouble
            )
            is_excused = is_excused or (not trouble and may_have_no_model(sent, timeline))
            if not is_excused and timeline.until - ended.at > timeline.moment_s:
                fault = f"{sent.message} never reached the model. The client {ended}"
                yield broken(fault, *trouble[-1:], sent, ended, likely=rule)
        elif ended.outcome == "completed" and trouble and story.rounds:
            yield kept(trouble[-1], sent, ended, rule=rule)
        elif ended.outcome == "failed" and not ended.assumed and _was_answered(story, timeline):
            fault = f"the model answered {sent.message}, and the Turn failed. {ended.detail or ''}"
            yield broken(fault.strip(), sent, *story.of(Replied)[-1:], ended, likely=rule)


def may_have_no_model(sent: Sent, timeline: Timeline) -> bool:
    """It has never reached its model, or may rest it after an error in any conversation."""
    past = [each for each in (*timeline.earlier, *timeline.events) if each.number < sent.number]
    replies = [each for each in past if isinstance(each, Replied) and is_a_round(each.requested)]
    is_resting = bool(replies) and replies[-1].error in RESTS_THE_MODEL
    return is_resting or not any(isinstance(each, Requested) for each in past)


def _trouble_before(sent: Sent, timeline: Timeline) -> list[Event]:
    """What has disturbed the conversation since the last message whose request came."""
    rounds = [e for e in timeline.of(Requested, before=sent) if is_a_round(e) and e.message]
    last = [e for e in timeline.of(Sent, before=sent) if rounds and e.message == rounds[-1].message]
    return [
        event
        for event in timeline.of(Event, after=next(iter(last), None), before=sent)
        if isinstance(event, Stopped | Left)
        or (isinstance(event, Replied) and (event.error or event.invites_compaction))
        or (isinstance(event, Replied) and event.ending in ("empty", "length"))
    ]


def _may_turn_it_down(trouble: Event, ended: TurnEnded, timeline: Timeline) -> bool:
    if isinstance(trouble, Replied):  # a window that is only reported as full cannot be freed
        return trouble.error in RESTS_THE_MODEL or (
            not trouble.error and trouble.invites_compaction
        )
    if isinstance(trouble, Stopped) and ended.outcome == "cancelled":
        return True  # STOP-05 judges that
    # After a hang-up a server may still be busy with the run before.
    hang_ups = [
        each for each in timeline.of(TurnEnded, after=trouble, before=ended) if each.assumed
    ]
    if isinstance(trouble, LinkLost) and hang_ups and _ran_to_its_end(hang_ups[-1], timeline):
        return False
    return bool(hang_ups) and not timeline.of(CaughtUp, after=hang_ups[-1], before=ended)


def _ran_to_its_end(ended: TurnEnded, timeline: Timeline) -> bool:
    """The client only missed the last answer, so the server is not busy and awaits no approval."""
    story = next((each for each in timeline.stories if each.ended is ended), None)
    if story is None or story.stop or not story.rounds:
        return False
    reply = story.reply_to(story.rounds[-1])
    is_deaf = all(isinstance(each, LinkLost) and not each.resends for each in story.of(Left))
    return is_deaf and reply is not None and reply.ending == "answer"


def _was_answered(story: Story, timeline: Timeline) -> bool:
    """And no limit or guard of the runtime's can have been the reason to fail."""
    endings = [reply.ending for each in story.rounds if (reply := story.reply_to(each))]
    is_plain = not (
        any(call.flaw for call in story.of(Called))
        or any(run.fails for run in story.of(ToolStarted))
        or timeline.may_compact(story.sent, story.ended)
    )
    is_short = endings.count("calls") < _FEW_STEPS and {"empty", "length"}.isdisjoint(endings)
    return is_plain and is_short and endings[-1:] == ["answer"]
