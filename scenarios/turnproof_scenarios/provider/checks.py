"""What holds whenever the model's side goes wrong."""

from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    Event,
    Judgement,
    Left,
    Replied,
    Requested,
    Sent,
    Steered,
    Timeline,
    broken,
    kept,
    standing_check,
)

LASTING = ("bad-request", "bad-key", "spent-quota", "overflow", "invalid-request")
_TIMERS_ERR_BY_S = 0.05


@standing_check("PROV-01", "PROV-02", "PROV-04", "PROV-08", since=4)
def a_turn_that_the_model_failed_is_not_completed(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn whose last request got no whole answer does not read as completed."""
    for story in timeline.stories:
        if story.stop or story.of(Left):
            continue
        for requested in (rounds := story.rounds):
            reply = story.reply_to(requested)
            if reply is None or (rule := _rule_about(reply)) is None:
                continue
            if requested is not rounds[-1]:
                yield kept(reply, rounds[rounds.index(requested) + 1], rule=rule)
            elif story.ended and story.ended.outcome != "completed":
                yield kept(reply, story.ended, rule=rule)
            # A denial may be what has ended it, and that is no failure.
            elif story.ended and all(each.allow for each in story.of(Answered, after=requested)):
                fault = f"the model {reply}, and the Turn ended as completed"
                yield broken(fault, reply, story.ended, rule=rule)


def _rule_about(reply: Replied) -> str | None:
    if reply.ending == "error":
        return "PROV-01" if reply.error in LASTING else "PROV-02"
    return {"broken": "PROV-04", "length": "PROV-08"}.get(reply.ending)


@standing_check("PROV-02", since=4)
def a_retry_waits(timeline: Timeline) -> Iterator[Judgement]:
    """A retry waits as long as the provider has told it to."""
    for reply in (each for each in timeline.of(Replied) if each.wait_s):
        if (retry := _retry_after(reply, timeline)) is None:
            continue
        if (waited_s := retry.at - reply.at) >= (reply.wait_s or 0) - _TIMERS_ERR_BY_S:
            yield kept(reply, retry)
        else:
            fault = f"it was told to wait {reply.wait_s:g} s, and retried after {waited_s:.2f} s"
            yield broken(fault, reply, retry)


def _retry_after(reply: Replied, timeline: Timeline) -> Requested | None:
    """The wait is for one model, so another may be asked at once."""
    first = reply.requested
    attempts: set[Requested] = set()
    for event in timeline.of(Event, after=reply):
        is_served = isinstance(event, Replied) and event.requested in attempts and not event.error
        if is_served or isinstance(event, Sent | Steered | Left):
            break
        if isinstance(event, Requested) and event.is_side_request == first.is_side_request:
            if (event.message, event.request.model) == (first.message, first.request.model):
                return event
            attempts.add(event)
    return None
