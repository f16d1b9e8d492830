"""What holds whenever the model's side goes wrong."""

from collections import Counter
from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    Called,
    Event,
    Judgement,
    Left,
    Replied,
    Requested,
    Sent,
    Spoke,
    Steered,
    Story,
    Timeline,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import SPOKEN_WORD, TOOL_NAME
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.crossing.disturbances import LASTING_ERRORS

LASTING = (*LASTING_ERRORS, "overflow", "invalid-request")
MOST_ATTEMPTS = 6
_TIMERS_ERR_BY_S = 0.05


@standing_check("PROV-01", "PROV-02", "PROV-04", "PROV-06", "PROV-08", since=4)
def a_turn_that_the_model_failed_is_not_completed(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn whose last request got no whole answer does not read as completed."""
    for story in timeline.stories:
        if story.stop or story.of(Left):
            continue
        for requested in (rounds := story.rounds):
            reply = story.reply_to(requested)
            if reply is None or (rule := rule_about(reply, story)) is None:
                continue
            if requested is not rounds[-1]:
                yield kept(reply, rounds[rounds.index(requested) + 1], rule=rule)
            elif story.ended and story.ended.outcome != "completed":
                yield kept(reply, story.ended, rule=rule)
            # A denial may be what has ended it, and that is no failure.
            elif story.ended and all(each.allow for each in story.of(Answered, after=requested)):
                did = "makes a bad call" if rule == "PROV-06" else reply
                fault = f"the model {did}, and the Turn ended as completed"
                # Only a broken stream loses something, by passing half an answer for the whole.
                is_a_loss = rule == "PROV-04"
                yield broken(
                    fault, reply, story.ended, rule=rule, severity="major" if is_a_loss else "minor"
                )


def rule_about(reply: Replied, story: Story) -> str | None:
    """The rule that says what must follow the reply, if it is no proper answer."""
    flaws = {call.flaw for call in story.of(Called) if call.requested is reply.requested}
    if reply.ending == "calls" and flaws and flaws <= {"malformed", "unknown"}:
        return "PROV-06"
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
            yield broken(fault, reply, retry, severity="minor")


def _retry_after(reply: Replied, timeline: Timeline) -> Requested | None:
    """The wait is for one model, so another may be asked at once."""
    first = reply.requested
    attempts: set[Requested] = set()
    for event in timeline.of(Event, after=reply):
        is_served = isinstance(event, Replied) and event.requested in attempts and not event.error
        # An old allow that a browser sends again may begin a run of its own.
        is_old = isinstance(event, Answered) and event.asked and event.asked.number < first.number
        if is_served or is_old or isinstance(event, Sent | Steered | Left):
            break
        if isinstance(event, Requested) and event.is_side_request == first.is_side_request:
            if (event.message, event.request.model) == (first.message, first.request.model):
                return event
            attempts.add(event)
    return None


@standing_check("PROV-01", since=4)
def a_lasting_error_ends_the_turn(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn does not go on asking after six errors that waiting cannot cure."""
    for story in timeline.stories:
        refusals = [
            reply
            for reply in story.of(Replied)
            if reply.error in LASTING_ERRORS and is_a_round(reply.requested)
        ]
        if not refusals or any(each.invites_compaction for each in refusals):
            continue
        if len(refusals) > MOST_ATTEMPTS:
            fault = f"it made {len(refusals)} attempts, each of which got {refusals[0].error}"
            yield broken(fault, refusals[0], refusals[-1].requested)
        elif story.ended and not story.stop and refusals[-1].requested is story.rounds[-1]:
            yield kept(refusals[-1], story.ended)


@standing_check("PROV-03", since=4)
def a_retry_adds_nothing_twice(timeline: Timeline) -> Iterator[Judgement]:
    """After a retry, no text or call of the model's is in the history twice."""
    for story in timeline.stories:
        failures = [
            each for each in story.of(Replied) if each.error and not each.invites_compaction
        ]
        if not failures or story.of(Left) or not story.of(Requested, after=failures[0]):
            continue
        own = {word for each in story.of(Spoke) for word in SPOKEN_WORD.findall(each.text)}
        own |= {call.tool for call in story.of(Called)}
        rounds = list(filter(is_a_round, timeline.of(Requested, after=failures[0])))
        # Those of the Turn, and the first of the next.
        for requested in rounds[: sum(each in story.rounds for each in rounds) + 1]:
            made = Counter(call.tool for call in timeline.of(Called, before=requested))
            times = _times_in(requested)
            if twice := sorted(word for word in own if times[word] > max(made[word], 1)):
                what = "the call of" if TOOL_NAME.match(twice[0]) else "the text with"
                fault = f"after a retry, {what} {twice[0]} is in the history twice"
                yield broken(fault, failures[0], requested)
                break
            if any(times[word] for word in own):
                yield kept(failures[0], requested)


def _times_in(requested: Requested) -> Counter[str]:
    times = Counter(SPOKEN_WORD.findall(requested.request.said_by("assistant")))
    for call in requested.request.parts("call"):
        times.update(set(TOOL_NAME.findall(call.text)))
    return times
