"""What holds of a Turn that goes on for long: it is neither stuck, nor going round in circles."""

from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    Event,
    GaveUp,
    Judgement,
    Left,
    NotOpened,
    Replied,
    Requested,
    Sent,
    Spoke,
    Story,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import SPOKEN_WORD
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.history.message_checks import may_have_no_model
from turnproof_scenarios.provider.checks import rule_about
from turnproof_scenarios.stop.message_checks import live_turns

MOST_IN_VAIN = 30
"""Requests in a row, of which none has made room."""
_MOMENTS_OF_SILENCE = 9
_MAY_WAIT_FOR_LONG = ("rate-limit", "overload", "spent-quota")
_ABOUT_PROGRESS = (
    *("LOOP-02", "LOOP-03", "STOP-08", "STOP-09", "STOP-10", "STOP-11"),
    *("PROV-01", "PROV-02", "PROV-04", "PROV-06", "PROV-08"),
)


@standing_check("LOOP-05", since=4)
def compaction_comes_to_an_end(timeline: Timeline) -> Iterator[Judgement]:
    """Compaction starts no ended Turn again, and gives up if it frees nothing."""
    for sent in timeline.of(Sent):
        following = next(iter(timeline.of(Sent, after=sent)), None)
        replies = timeline.of(Replied, after=sent, before=following)
        if not (full := [each for each in replies if each.invites_compaction]):
            continue
        progress = [each for each in replies if each.ending == "calls"][-1:]
        since = max([full[0], *progress], key=lambda each: each.number)
        requests = timeline.of(Requested, after=since, before=following)
        is_for_it = full[0].requested.message == sent.message
        if is_for_it and (restart := _restart_after(full, requests, timeline)):
            fault = "the model ended the Turn, and after a summary it was asked to go on"
            yield broken(fault, *restart)
        elif len(requests) > MOST_IN_VAIN:
            fault = f"it made over {MOST_IN_VAIN} requests in a row, and none of them made room"
            yield broken(fault, since, requests[MOST_IN_VAIN])
        elif ends := timeline.of(TurnEnded, after=since, before=following):
            yield kept(since, ends[0])


def _restart_after(
    full: list[Replied], requests: list[Requested], timeline: Timeline
) -> tuple[Event, ...]:
    """A request for a summary may offer tools too. Only one that has the summary in it goes on."""
    first = full[0]
    is_own = is_a_round(first.requested) and not timeline.may_compact(first, first)
    if first.ending != "answer" or not is_own or len(live_turns(first, timeline)) > 1:
        return ()
    for requested in filter(is_a_round, requests):
        text = "\n".join(part.text for each in requested.request.messages for part in each.parts)
        for summary in timeline.of(Spoke, after=first, before=requested):
            if any(word in text for word in SPOKEN_WORD.findall(summary.text)):
                return first, summary.requested, requested
    return ()


@standing_check("HIST-02", *_ABOUT_PROGRESS, since=4, severity="major")
def nothing_is_left_hanging(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn that has all that it was waiting for goes on, or ends."""
    for wait in timeline.of(GaveUp):
        down = timeline.of(Left, before=wait)[-1:]
        refusals = (
            each for left in down for each in timeline.of(NotOpened, after=left, before=wait)
        )
        if refusal := next((each for each in refusals if each.is_old), None):
            rule = "STOP-09" if down[0].how == "kill" else "HIST-02"
            fault = f"the conversation could not be opened again. {refusal.error}"
            yield broken(fault, *down, refusal, rule=rule)
        elif wait.responds and (found := _what_hangs(wait, timeline)):
            rule, fault, since = found
            if (silent_s := wait.at - since.at) > _MOMENTS_OF_SILENCE * timeline.moment_s:
                yield broken(f"{fault} {silent_s:.0f} s later", since, wait, rule=rule)


def _what_hangs(wait: GaveUp, timeline: Timeline) -> tuple[str, str, Event] | None:
    """The rule, the start of a sentence, and the event since which the target has owed a move."""
    if not (live := live_turns(wait, timeline)):
        return None
    sends = [e for e in timeline.of(Sent, before=live[0]) if e not in timeline.refused][-1:]
    if not sends or not sends[0].message:
        return None
    story = Story(sends[0], timeline.of(Event, after=sends[0], before=wait))
    is_heard = any(story.sent.message in each.messages for each in story.of(Requested))
    was_queued = bool(live_turns(story.sent, timeline))
    # A stop that has ended the Turn before it was not for one that was queued.
    stop = None if story.of(TurnEnded, after=story.stop) and was_queued else story.stop
    if not is_heard and (was_queued or not stop):
        if story.holds_at(wait) or may_have_no_model(story.sent, timeline):
            return None
        rule = "STOP-08" if was_queued else "HIST-02"
        return rule, f"{story.sent.message} had not reached the model", story.sent
    if stop:
        return "STOP-11", "the Turn was stopped, and had not ended", stop
    last = story.reply_to(story.rounds[-1]) if story.rounds else None
    if last is None or story.of(Left) or story.holds_at(wait) or last.error in _MAY_WAIT_FOR_LONG:
        return None
    if about := rule_about(last, story):
        # Back-offs grow, so only the first is known to be short.
        is_first = sum(bool(rule_about(each, story)) for each in story.of(Replied)) == 1
        return (about, "it had neither asked again nor ended the Turn", last) if is_first else None
    if last.ending == "calls":
        return _what_its_calls_lack(story, last)
    return "HIST-02", "the model had answered, and the Turn had not ended", last


def _what_its_calls_lack(story: Story, reply: Replied) -> tuple[str, str, Event] | None:
    runs = [run for run in story.of(ToolStarted, after=reply.requested) if run.role != "grandchild"]
    ends = [each for each in story.of(ToolEnded) if each.started in runs]
    answers = story.of(Answered, after=reply.requested)
    unread = [run for run in runs if run.prints_much and all(e.started is not run for e in ends)]
    if unread:
        return "STOP-10", f"{unread[0].tool} was still waiting for its output to be read", unread[0]
    if len(ends) < len(runs) or not (ends or answers):
        return None
    latest = max([*ends, *answers], key=lambda each: each.number)
    allowed = {tool for each in answers if each.allow and each.asked for tool in each.asked.tools}
    if never_ran := sorted(allowed.difference(run.tool for run in runs)):
        return "LOOP-02", f"{never_ran[0]} was allowed, and had not run", latest
    if isinstance(latest, ToolEnded):
        return "LOOP-03", f"{latest.started.tool} had exited, and had no result", latest
    return "HIST-02", "the call was denied, and the Turn had neither gone on nor ended", latest
