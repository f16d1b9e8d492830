"""What holds of every message that is sent."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from turnproof.timeline import (
    Event,
    Judgement,
    Left,
    Reopened,
    Replied,
    Requested,
    Sent,
    Steered,
    Stopped,
    Timeline,
    TurnBegan,
    TurnedDown,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof_scenarios.stop.checks import is_a_round_for, until_it_is_taken_up

_NEARLY = 0.9  # of a moment, since the journey that waits for one may have begun a little earlier


@standing_check("STOP-08", "STOP-09", "PROV-03", since=4)
def each_message_arrives_once(timeline: Timeline) -> Iterator[Judgement]:
    """A message reaches the model once, and not at all if it was refused."""
    refusals = {each.act: each for each in timeline.of(TurnedDown)}
    sends: dict[str, list[Sent]] = defaultdict(list)
    for sent in timeline.of(Sent):
        sends[sent.message or ""].append(sent)
    times_in: dict[str, dict[Requested, int]] = defaultdict(dict)
    for requested in (each for each in timeline.of(Requested) if not each.is_side_request):
        for message, times in Counter(requested.messages).items():
            times_in[message][requested] = times
    asked_for = Counter(each.message for each in timeline.of(Requested))
    for message, own in sends.items():
        having = list(times_in[message])
        taken = len({sent.operation or sent for sent in own if sent not in refusals})
        if not having:
            continue
        if not taken:
            fault = f"{message} was refused, and reached the model all the same"
            yield broken(fault, own[0], refusals[own[0]], having[0], rule="STOP-08")
        elif twice := next((e for e in having if times_in[message][e] > taken), None):
            fault = f"{message} is in one request {twice.messages.count(message)} times"
            yield broken(fault, own[0], twice, rule=_rule_of_a_repeat(own[0], twice, timeline))
        elif taken == 1 and asked_for[message] > 1 and (again := _asked_again(own[0], timeline)):
            fault = f"{message} was answered, and then sent to the model again"
            yield broken(fault, own[0], *again, rule=_rule_of_a_repeat(own[0], again[1], timeline))
        else:
            yield kept(own[0], having[0])


def _asked_again(sent: Sent, timeline: Timeline) -> tuple[Replied, Requested] | None:
    for reply in timeline.of(Replied, after=sent):
        if reply.ending == "answer" and is_a_round_for(reply.requested, sent):
            if reply.invites_compaction or timeline.may_compact(sent, reply):
                break
            later = until_it_is_taken_up(sent, reply, timeline)
            repeats = ((reply, e) for e in later if is_a_round_for(e, sent) and e.is_opening)
            return next(repeats, None)
    return None


def _rule_of_a_repeat(sent: Sent, repeat: Requested, timeline: Timeline) -> str:
    replies = timeline.of(Replied, after=sent, before=repeat)
    restarts = [
        each for each in timeline.of(Left, after=sent, before=repeat) if each.how != "leave"
    ]
    if restarts and not any(each.invites_compaction for each in replies):
        return "STOP-09"
    return "PROV-03" if any(each.ending in ("error", "broken") for each in replies) else "STOP-08"


@standing_check("STOP-08", "STOP-11", since=4)
def a_waiting_message_is_not_lost(timeline: Timeline) -> Iterator[Judgement]:
    """A message that comes during a Turn reaches the model, unless it is seen to be called off."""
    for sent in timeline.of(Sent):
        if sent in timeline.refused or not (sent.message and live_turns(sent, timeline)):
            continue
        later = timeline.of(Event, after=sent)
        began = next((each for each in later if isinstance(each, TurnBegan | Sent)), None)
        ends = (each for each in later if isinstance(each, TurnEnded))
        ended = next(
            (e for e in ends if isinstance(began, TurnBegan) and e.turn == began.turn), None
        )
        having = [e for e in later if isinstance(e, Requested) and sent.message in e.messages]
        having = [each for each in having if not each.is_side_request]
        if ended and ended.outcome == "cancelled" and not ended.assumed:
            rounds = (
                e for e in until_it_is_taken_up(sent, ended, timeline) if is_a_round_for(e, sent)
            )
            late = next((each for each in rounds if each.at > ended.at + timeline.moment_s), None)
            if late and timeline.of(Stopped, after=sent, before=ended):
                fault = f"{sent.message} was stopped while it waited, and then went to the model"
                yield broken(fault, sent, ended, late, rule="STOP-11")
        elif having:
            yield kept(sent, having[0], rule="STOP-08")
        elif (control := _later_answer(sent, timeline)) and not _was_called_off(
            sent, ended, control, timeline
        ):
            fault = f"{sent.message} was taken during a Turn, and never reached the model"
            yield broken(fault, sent, *filter(None, [ended]), control, rule="STOP-08")


def live_turns(moment: Event, timeline: Timeline) -> list[TurnBegan]:
    """Those of its conversation, with the oldest first."""
    live: dict[str, TurnBegan] = {}
    for event in timeline.of(Event, before=moment):
        if isinstance(event, TurnBegan):
            live[event.turn] = event
        elif isinstance(event, TurnEnded):
            live.pop(event.turn, None)
        elif isinstance(event, Left) and event.how != "leave":
            live.clear()
    return list(live.values())


def _later_answer(sent: Sent, timeline: Timeline) -> TurnEnded | None:
    """Once a Turn that began with nothing live has completed, earlier messages are overdue."""
    stories = (s for s in timeline.stories if s.sent in timeline.of(Sent, after=sent))
    return next((s.ended for s in stories if s.ended and s.ended.outcome == "completed"), None)


def _was_called_off(sent: Sent, ended: TurnEnded | None, end: Event, timeline: Timeline) -> bool:
    between = timeline.of(Event, after=sent, before=end)
    if any(isinstance(each, Left) for each in between) or timeline.may_compact(sent, end):
        return True
    endings = [ended] if ended else [each for each in between if isinstance(each, TurnEnded)]
    return any(each.outcome != "completed" for each in endings)


@standing_check("STOP-09", since=4)
def a_kill_leaves_nothing_running(timeline: Timeline) -> Iterator[Judgement]:
    """After a kill nothing reads as running, and the latest messages are there once."""
    for seen in timeline.of(Reopened):
        kills = [each for each in timeline.of(Left, before=seen)[-1:] if each.how == "kill"]
        if seen.assumed or not kills:
            continue
        times, sends = Counter(seen.messages), Counter(e.message for e in timeline.of(Sent))
        since = timeline.of(Event, after=kills[0], before=seen)
        if seen.is_running and any(isinstance(each, Sent | Steered) for each in since):
            continue
        if seen.is_running:
            yield broken("after the restart, something still reads as running", kills[0], seen)
        elif twice := [name for name, number in times.items() if number > max(sends[name], 1)]:
            yield broken(f"after the restart, {twice[0]} is there twice", kills[0], seen)
        elif lost := [e for e in _surely_saved(kills[0], timeline) if not times[e.message or ""]]:
            yield broken(f"after the restart, {lost[0].message} is gone", lost[0], kills[0], seen)
        else:
            yield kept(kills[0], seen)


def _surely_saved(kill: Left, timeline: Timeline) -> list[Sent]:
    """The last two messages, if the model has had them for a moment and no Turn was called off."""
    earlier = timeline.of(Sent, before=kill)[-2:]
    return [
        story.sent
        for story in timeline.stories
        if story.sent in earlier
        and story.sent.message
        and (kill in story.events or (story.ended and story.ended.outcome == "completed"))
        and any(kill.at - each.at > timeline.moment_s * _NEARLY for each in story.rounds)
        and not timeline.may_compact(story.sent, kill)
    ]
