"""What holds of every request that the model gets."""

from collections.abc import Iterator

from turnproof.timeline import (
    Called,
    CaughtUp,
    Event,
    Judgement,
    Left,
    Replied,
    Requested,
    Sent,
    Stopped,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import MARKER, OUTPUT_WORD, TOOL_NAME
from turnproof.timeline.request import Objection

_MOST_QUOTED = 200
_NEARLY = 0.9  # of a moment, since the journey that waits for one may have begun a little earlier


@standing_check("HIST-05", since=4)
def reasoning_goes_back_unchanged(timeline: Timeline) -> Iterator[Judgement]:
    """The provider takes the reasoning that is sent back to it."""
    for requested in timeline.of(Requested):
        if objections := [
            each for each in _faults_of(requested, timeline) if each.is_about_reasoning
        ]:
            yield broken(f"message {objections[0].message + 1}: {objections[0].why}", requested)
        elif requested.request.wants_reasoning and requested.request.parts("call"):
            yield kept(requested)


@standing_check("HIST-01", "HIST-07", since=4)
def each_request_is_acceptable(timeline: Timeline) -> Iterator[Judgement]:
    """The provider accepts every request."""
    # No provider writes a call that it would itself refuse, so echoing ours is no fault.
    tainted = {each.conversation for each in timeline.of(Called) if each.flaw == "malformed"}
    for requested in timeline.of(Requested):
        if not (objections := _faults_of(requested, timeline)):
            yield kept(requested)
        elif requested.conversation not in tainted:
            yield broken(f"message {objections[0].message + 1}: {objections[0].why}", requested)


def _faults_of(requested: Requested, timeline: Timeline) -> list[Objection]:
    """A provider may advise catching an error. That is a fault only if it was sent, in vain."""
    if not any(each.may_be_caught for each in requested.objections):
        return list(requested.objections)
    replies = [each for each in timeline.of(Replied) if each.requested is requested]
    was_sent = any(each.error == "invalid-request" for each in replies)
    is_mended = any(
        (later.message, later.is_side_request) == (requested.message, requested.is_side_request)
        and not later.objections
        for later in timeline.of(Requested, after=requested)
    )
    return [e for e in requested.objections if not e.may_be_caught or (was_sent and not is_mended)]


@standing_check("HIST-04", since=4)
def an_effect_is_remembered(timeline: Timeline) -> Iterator[Judgement]:
    """A call that ran to its end is in the next request and the next Turn, with its result."""
    own = {call.tool for call in timeline.of(Called) if not call.requested.is_delegated}
    for ended in timeline.of(ToolEnded):
        if ended.started.stays or ended.started.tool not in own:
            continue
        told: Requested | None = None
        for requested in _next_requests(ended, timeline):
            between = timeline.of(Event, after=ended, before=requested)
            if not _must_remember(ended, told, between, timeline):
                break
            if fault := _what_it_lacks(requested, ended.started):
                cuts = [each for each in between if isinstance(each, Stopped | Left | TurnEnded)]
                yield broken(fault, ended.started, ended, *cuts, requested)
                break
            yield kept(ended, told := requested)


def _next_requests(ended: ToolEnded, timeline: Timeline) -> list[Requested]:
    """The first, and the first for a later message. Older results may be pruned."""
    later = timeline.of(Requested, after=ended)
    rounds = [each for each in later if not (each.is_side_request or each.is_delegated)]
    sent = {each.message for each in timeline.of(Sent, after=ended)}
    of_the_next_turn = [each for each in rounds if each.message in sent]
    return list(dict.fromkeys([*rounds[:1], *of_the_next_turn[:1]]))


def _must_remember(
    ended: ToolEnded, told: Requested | None, between: list[Event], timeline: Timeline
) -> bool:
    """Nothing shows when a runtime has taken in a result, so it is given a moment for that."""
    for event in between:
        is_compacted = isinstance(event, Replied) and event.error == "overflow"
        if is_compacted or (isinstance(event, TurnEnded) and event.retracted):
            return False
    cut = next(
        (each for each in between if isinstance(each, Stopped | Left | Sent | TurnEnded)), None
    )
    was_cut_short = any(
        isinstance(each, Stopped | Left | Sent) and each.number < ended.number
        for each in timeline.of(Event, after=_call_of(ended.started, timeline))
    )
    if was_cut_short:  # the stop may be what ended it
        return False
    if cut is None or isinstance(cut, TurnEnded):
        return True
    has_had_time = cut.at - (told or ended).at >= timeline.moment_s * _NEARLY
    is_told = told is not None and told.number < cut.number
    if isinstance(cut, Left) and cut.how == "kill":  # a batch's results may be saved together
        return is_told and has_had_time
    return has_had_time or (is_told and bool(timeline.of(CaughtUp, after=told, before=cut)))


def _call_of(run: ToolStarted, timeline: Timeline) -> Event:
    calls = [each for each in timeline.of(Called, before=run) if each.tool == run.tool]
    return calls[-1] if calls else run


def _what_it_lacks(requested: Requested, run: ToolStarted) -> str | None:
    results = requested.request.results_of(run.tool)
    if not results:
        return f"{run.tool} ran, and a later request has no such call with a result"
    if run.says and not any(run.says in result.text for result in results):
        told = results[-1].text[:_MOST_QUOTED]
        return f"{run.tool} ran, and its result lacks what it printed. The model is told: {told}"
    return None


@standing_check("HIST-06", since=4)
def conversations_stay_apart(timeline: Timeline) -> Iterator[Judgement]:
    """A request has no message, call or output of another conversation."""
    origins: dict[str, Event] = {}
    for event in (*timeline.earlier, *timeline.events):
        if isinstance(event, Sent) and event.message:
            origins.setdefault(event.message, event)
        elif isinstance(event, Called):
            origins.setdefault(event.tool, event)
        elif isinstance(event, ToolStarted) and event.says:
            origins.setdefault(event.says, event)
    homes: dict[str, set[int]] = {}
    for call in timeline.of(Called):  # two conversations may make the very same call
        homes.setdefault(call.tool, set()).add(call.conversation)
    for requested in timeline.of(Requested):
        if requested.is_side_request or requested.message is None:
            continue
        own = requested.conversation
        foreign = {
            word: origin
            for word, origin in origins.items()
            if own not in homes.get(word, [origin.conversation])
            and origin.number < requested.number
        }
        if leaked := sorted(_words_in(requested) & foreign.keys() if foreign else ()):
            fault = f"a request has {', '.join(leaked[:3])}, of another conversation"
            yield broken(fault, foreign[leaked[0]], requested)
        elif foreign:
            yield kept(requested)


def _words_in(requested: Requested) -> set[str]:
    """A system prompt may tell of earlier conversations on purpose, as a memory does."""
    spoken = (each for each in requested.request.messages if each.role != "system")
    text = "\n".join(part.text for message in spoken for part in message.parts)
    return {word for form in (MARKER, TOOL_NAME, OUTPUT_WORD) for word in form.findall(text)}
