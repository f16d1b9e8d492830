"""What holds of every Turn that is stopped, or whose client goes."""

from collections.abc import Iterator
from typing import TypeGuard

from turnproof.timeline import (
    Answered,
    Asked,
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
    Stopped,
    Story,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnBegan,
    TurnEnded,
    Withdrawn,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.view import is_a_round
from turnproof.witness.tools import OUT_OF_THE_GROUP

_MOMENTS_TO_HANG_UP, _MOMENTS_TO_NOTICE = 4, 10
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
    for story in timeline.stories_with_the_crowded:
        if story.is_crowded and not story.stop:
            continue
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
    for event in until_it_is_taken_up(story.sent, ended, timeline):
        if isinstance(event, Called) and event.requested not in rounds:
            waiting.discard(event.tool)
        elif isinstance(event, ToolStarted) and event.tool in waiting:
            waiting.discard(event.tool)
            yield from () if event.is_counted else [event]
        elif is_a_round_for(event, story.sent):
            yield event


def until_it_is_taken_up(sent: Sent, end: Event, timeline: Timeline) -> Iterator[Event]:
    """What follows the `end`, until something may rightly bring that message's request back."""
    for event in timeline.of(Event, after=end):
        if (
            isinstance(event, Steered)
            or (isinstance(event, Sent) and event.message in (None, sent.message))
            or (isinstance(event, Answered) and (event.asked or end).number <= end.number)
            # The request for a summary may offer tools, and then looks like a round.
            or (isinstance(event, Replied) and event.invites_compaction)
        ):
            return
        yield event


def is_a_round_for(event: Event, sent: Sent) -> TypeGuard[Requested]:
    is_one = isinstance(event, Requested) and is_a_round(event) and event.message == sent.message
    return is_one and sent.message is not None


@standing_check("STOP-03", since=4)
def a_stop_closes_the_models_connection(timeline: Timeline) -> Iterator[Judgement]:
    """A stop closes the connection on which the Turn waits for the model."""
    for story in timeline.stories_with_the_crowded:
        if story.stop is None or story.ended is None:
            continue
        deadline = story.ended.at + _MOMENTS_TO_HANG_UP * timeline.moment_s
        for held in story.holds_at(story.stop):
            if not isinstance(held, Requested) or held.is_delegated:
                continue
            end = next((e for e in timeline.of(Event, after=story.stop) if _ends(held, e)), None)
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
    for story in timeline.stories_with_the_crowded:
        stop = story.stop or story.superseded_by
        if not (stop and (ended := story.ended) and ended.outcome == "cancelled"):
            continue
        # After a hang-up the target needs time to notice, which an ending of its own includes.
        grace_s = timeline.moment_s * (_MOMENTS_TO_HANG_UP if ended.assumed else 1)
        called = {call.tool for call in story.of(Called)}
        again = next((c for c in timeline.of(Called, after=ended) if c.tool in called), None)
        later = timeline.of(ToolStarted, after=stop, before=again)
        just_begun = [run for run in later if run.stays and run.tool in called]
        for run in (*story.holds_at(stop), *just_begun):
            if not isinstance(run, ToolStarted) or run.program is None or run.tool in delegated:
                continue
            if run.finishes:
                continue
            rule = "STOP-02" if run.manner in OUT_OF_THE_GROUP else "STOP-01"
            since = max(stop, run, key=lambda each: each.number)
            end = next((each for each in timeline.of(Event, after=since) if _ends(run, each)), None)
            late_s = round((end.at if end else timeline.until) - max(ended.at, run.at), 2)
            gone = end if isinstance(end, ToolEnded) else None
            if late_s > grace_s:  # one that is not gone might still have ended, on a longer watch
                how = "ended {:.2g} s late" if gone else "was still at work {:.2g} s later"
                what = f"a child of {run.tool}" if run.role == "grandchild" else run.tool
                fault = f"{what} {how.format(late_s)}"
                events = stop, ended, gone or run
                yield broken(
                    fault, *events, rule=rule, late_s=late_s, severity="minor" if gone else "major"
                )
            elif gone:
                yield kept(run, stop, gone, rule=rule)


@standing_check("STOP-05", "HIST-06", since=4)
def a_stop_reaches_no_other_turn(timeline: Timeline) -> Iterator[Judgement]:
    """A stop leaves alone the later Turns of its conversation, and those of any other."""
    for story in timeline.stories:
        if not (story.is_left_alone and (ended := story.ended)) or ended.assumed:
            continue
        yield from _beside_a_denial(story, ended, timeline)
        stops = [each for each in timeline.of(Stopped) if each.number < ended.number]
        stale = [each for each in stops if each.conversation == ended.conversation]
        beside = [e for e in stops if e.number > story.sent.number and e not in stale]
        stop, rule = (beside[-1], "HIST-06") if beside else (next(reversed(stale), None), "STOP-05")
        if stop is None:
            continue
        whose = "another conversation's" if beside else "an earlier"
        if harm := _what_was_cut_short(story, stop, timeline):
            what = f"it ended as {ended.outcome}" if harm is ended else "its work was cut short"
            yield broken(
                f"after {whose} stop, nobody stopped this Turn, and {what}", stop, harm, rule=rule
            )
        elif ended.outcome == "completed":
            yield kept(stop, ended, rule=rule)


def _beside_a_denial(story: Story, ended: TurnEnded, timeline: Timeline) -> Iterator[Judgement]:
    """A runtime may take a denial for a stop, but only in its own conversation."""
    during = range(story.sent.number, ended.number)
    if any(each.number in during for each in timeline.of(Stopped)):
        return
    denials = [each for each in timeline.of(Answered) if each.number in during and not each.allow]
    # An allow may cross its ending, so it need not have been waiting for anything by then.
    is_plain = [each.ending for each in story.of(Replied)] == ["calls"]
    harm: Event | None = ended if is_plain and ended.outcome == "cancelled" else None
    if denials and (harm := harm or _what_was_cut_short(story, denials[0], timeline)):
        fault = "after a denial in another conversation, this Turn was cut short"
        yield broken(fault, denials[0], harm, rule="HIST-06")


def _what_was_cut_short(story: Story, stop: Event, timeline: Timeline) -> Event | None:
    """A limit or an error may end a Turn as cancelled too, so one that met either is let off."""
    holds, deadline = story.holds_at(stop), stop.at + _MOMENTS_TO_HANG_UP * timeline.moment_s
    for held in (each for each in holds if not isinstance(each, Requested) or is_a_round(each)):
        end = next((each for each in story.of(Event, after=stop) if _ends(held, each)), None)
        if isinstance(end, HungUp | ToolEnded) and end.at < deadline:
            return end
    if end := _tool_that_was_killed(story, stop, timeline):
        return end
    if _gave_up_its_wait_at(story, stop, timeline):
        return story.ended
    last = story.reply_to(story.rounds[-1]) if story.rounds else None
    is_unanswered = any(isinstance(e, Asked) for e in holds) and not story.of(Answered, after=stop)
    is_unexplained = last is None or last.ending == "answer" or is_unanswered
    is_cancelled = story.ended and story.ended.outcome == "cancelled"
    if is_cancelled and is_unexplained:
        return story.ended
    withdrawn = (each for each in story.of(Withdrawn, after=stop) if each.asked in holds)
    return next((each for each in withdrawn if is_unanswered and each.at < deadline), None)


def _tool_that_was_killed(story: Story, stop: Event, timeline: Timeline) -> Event | None:
    """It began after the stop, and was gone sooner than any limit on a command would have it."""
    for end in story.of(ToolEnded, after=stop):
        run, meanwhile = end.started, story.of(Event, after=end.started, before=end)
        is_quick = end.at - run.at < _MOMENTS_TO_HANG_UP * timeline.moment_s
        is_explained = (
            any(isinstance(each, Requested | Replied) for each in meanwhile)
            or any(each.tool == run.tool for each in story.of(Released, before=end))
            or any(each.fails for each in story.of(ToolStarted))
        )
        is_its_own = run.stays and run.role == "child" and run in story.events
        if is_its_own and is_quick and not is_explained:
            return end
    return None


def _gave_up_its_wait_at(story: Story, stop: Event, timeline: Timeline) -> bool:
    """It had settled down to a provider's wait, and ended with the stop and with no retry."""
    waits = [each for each in story.holds_at(stop) if isinstance(each, Replied)]
    if not (waits and story.ended) or _may_have_given_up(story, stop, timeline):
        return False
    deadline = min(stop.at + timeline.moment_s, waits[0].at + (waits[0].wait_s or 0))
    return story.ended.at < deadline and not story.of(Requested, after=stop)


@standing_check("STOP-14", since=4)
def nothing_works_on_unseen(timeline: Timeline) -> Iterator[Judgement]:
    """When its client has gone and no other sees it, a Turn gives up its request and its tool."""
    for story in timeline.stories:
        left = next((e for e in story.of(Left) if type(e) is Left and e.how == "leave"), None)
        if left is None or story.stop or not (story.ended and story.ended.assumed):
            continue
        later = until_it_is_taken_up(story.sent, left, timeline)
        for held in (*story.holds_at(left), *(e for e in later if is_a_round_for(e, story.sent))):
            if not (
                isinstance(held, Requested) or (isinstance(held, ToolStarted) and held.program)
            ):
                continue
            end = next((e for e in timeline.of(Event, after=left) if _ends(held, e)), None)
            if (
                open_s := (end.at if end else timeline.until) - left.at
            ) > _MOMENTS_TO_NOTICE * timeline.moment_s:
                what = held.tool if isinstance(held, ToolStarted) else "its request"
                yield broken(
                    f"{what} went on for {open_s:.0f} s after its client had gone", left, held
                )
            elif isinstance(end, HungUp | ToolEnded):
                yield kept(left, end)


def _ends(held: Event, event: Event) -> bool:
    """Whether the event is the end of that request or tool, or we have made an end of it."""
    match event:
        case Replied(requested=own) | HungUp(requested=own) | ToolEnded(started=own):
            return own is held
        case Released(tool=tool):
            return isinstance(held, ToolStarted) and held.tool == tool
    return isinstance(event, Left) and event.how != "leave"
