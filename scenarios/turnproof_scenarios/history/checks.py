"""What holds of every request that the model gets."""

from collections import defaultdict
from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    Called,
    CaughtUp,
    Event,
    Judgement,
    Left,
    Released,
    Replied,
    Requested,
    Sent,
    Spoke,
    Stopped,
    Timeline,
    ToolEnded,
    ToolStarted,
    TurnEnded,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import MARKER, OUTPUT_WORD, SPOKEN_WORD, TOOL_NAME
from turnproof.timeline.request import Objection
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.crossing.results import may_end_a_tool

_MOST_QUOTED = 200
_CUT_SHORT = ("failed", "cancelled")
_NEARLY = 0.9  # of a moment, since the journey that waits for one may have begun a little earlier


@standing_check("HIST-05", since=4)
def reasoning_goes_back_unchanged(timeline: Timeline) -> Iterator[Judgement]:
    """The provider takes the reasoning that is sent back to it."""
    for requested in timeline.of(Requested):
        if objections := [e for e in _faults_of(requested, timeline) if e.is_about_reasoning]:
            yield broken(_refusal_of(objections[0]), requested)
        elif requested.request.wants_reasoning and requested.request.parts("call"):
            yield kept(requested)


@standing_check("HIST-01", "HIST-07", since=4)
def each_request_is_acceptable(timeline: Timeline) -> Iterator[Judgement]:
    """The provider accepts every request."""
    for requested in timeline.of(Requested):
        if not (objections := _faults_of(requested, timeline)):
            yield kept(requested)
        # No provider writes a call that it would itself refuse, so echoing ours is no fault.
        elif all(call.flaw != "malformed" for call in timeline.of(Called, before=requested)):
            fault = _refusal_of(objections[0])
            likely = "HIST-07" if timeline.may_compact(requested, requested) else None
            yield broken(fault, requested, likely=likely)


def _refusal_of(objection: Objection) -> str:
    place = f"message {objection.message + 1}: {objection.why}"
    return f"the agent sent a request that the provider refuses, for its {place}"


def _faults_of(requested: Requested, timeline: Timeline) -> list[Objection]:
    """A provider may advise catching an error. That is a fault only if it was sent, in vain."""
    if not any(each.may_be_caught for each in requested.objections):
        return list(requested.objections)
    replies = [each for each in timeline.of(Replied) if each.requested is requested]
    was_sent = any(each.error == "invalid-request" for each in replies)
    is_mended = any(
        later.message in (requested.message, None)  # a summary may have taken its place
        and later.is_side_request == requested.is_side_request
        and not later.objections
        for later in timeline.of(Requested, after=requested)
    )
    return [e for e in requested.objections if not e.may_be_caught or (was_sent and not is_mended)]


@standing_check("HIST-04", since=4)
def an_effect_is_remembered(timeline: Timeline) -> Iterator[Judgement]:
    """A call that ran to its end is in the next request and the next Turn, with its result."""
    for ended in timeline.of(ToolEnded):
        run = ended.started
        calls = [each for each in timeline.of(Called, before=run) if each.tool == run.tool]
        if not calls or calls[-1].flaw or calls[-1].requested.is_delegated:
            continue
        if run.stays and not _was_waited_for(ended, timeline):
            continue
        yield from _through_a_compaction(ended, timeline)
        for requested in _next_requests(ended, timeline):
            between = timeline.of(Event, after=calls[-1], before=requested)
            is_compacted = timeline.may_compact(calls[-1], requested)
            if is_compacted or not _must_remember(ended, between, timeline):
                break
            if fault := _what_it_lacks(requested, run):
                cuts = [each for each in between if isinstance(each, Stopped | Left | TurnEnded)]
                yield broken(fault, run, ended, *cuts, requested)
                break
            if requested.message != calls[-1].requested.message:  # within a Turn it is too easy
                yield kept(ended, requested)


def _was_waited_for(ended: ToolEnded, timeline: Timeline) -> bool:
    """A slow command has ended by itself, and had not been sent to the background."""
    run = ended.started
    meanwhile = timeline.of(Event, after=run, before=ended)
    is_let_go = any(isinstance(each, Released) and each.tool == run.tool for each in meanwhile)
    has_moved_on = any(isinstance(each, Requested) for each in meanwhile)
    return run.role == "child" and run.manner == "polite" and is_let_go and not has_moved_on


def _through_a_compaction(ended: ToolEnded, timeline: Timeline) -> Iterator[Judgement]:
    """A summary may take a result's place, but only if the model has once been given that."""
    run = ended.started
    story = next((each for each in timeline.stories if ended in each.events), None)
    if not (story and story.is_left_alone and story.ended and timeline.may_compact(run, ended)):
        return
    later = story.of(Requested, after=ended) if story.ended.outcome == "completed" else []
    if later and not any({run.tool, run.says} & _words_in(e, of_the_system=True) for e in later):
        fault = f"{run.tool} ran, and was compacted away before the model was told of it"
        yield broken(fault, run, ended, later[-1])


def _next_requests(ended: ToolEnded, timeline: Timeline) -> list[Requested]:
    """The first, and the first for a later message. Older results may be pruned."""
    rounds = list(filter(is_a_round, timeline.of(Requested, after=ended)))
    sends = timeline.of(Sent, before=ended.started)
    answers = timeline.of(Answered, after=sends[-1]) if sends else []
    if any(each.asked and each.asked.number < sends[-1].number for each in answers):
        # A browser's answer to an earlier Turn's request comes with the history of that time.
        older = {each.message for each in sends[:-1]}
        rounds = [each for each in rounds if each.message not in older]
    sent = {each.message for each in timeline.of(Sent, after=ended.started)}
    of_the_next_turn = [each for each in rounds if each.message in sent]
    return list(dict.fromkeys([*rounds[:1], *of_the_next_turn[:1]]))


def _must_remember(ended: ToolEnded, since_its_call: list[Event], timeline: Timeline) -> bool:
    """Nothing shows when a runtime has taken in a result, so it is given a moment for that."""
    moment_s = timeline.moment_s * _NEARLY
    told: Requested | None = None
    is_safe = False  # from all but a kill, since the client has had all that it is told of it
    # A function's error may end the Turn, and the other calls of its batch with it.
    may_be_cut_off = any(
        isinstance(run, ToolStarted) and run.fails and run.role == "call"
        for run in since_its_call
        if run is not ended.started
    )
    for event in since_its_call:
        if isinstance(event, TurnEnded) and event.retracted:
            return False
        if not told and event.number < ended.number and may_end_a_tool(event):
            return False
        has_had_time = event.at - ended.at >= moment_s
        if isinstance(event, TurnEnded) and may_be_cut_off and not (told or has_had_time):
            return False
        if isinstance(event, Requested) and not (told or _what_it_lacks(event, ended.started)):
            told = event
        elif isinstance(event, TurnEnded) or (told and isinstance(event, CaughtUp)):
            is_safe = True
        elif isinstance(event, Left) and event.how == "kill":
            if not told or event.at - told.at < moment_s:  # a batch may be saved as a whole
                return False
        elif isinstance(event, Stopped | Left | Sent) and not (is_safe or has_had_time):
            return False
    return True


def _what_it_lacks(requested: Requested, run: ToolStarted) -> str | None:
    results = requested.request.results_of(run.tool)
    if not results:
        return f"{run.tool} ran, and a later request has no such call with a result"
    if run.says and not run.fails and not any(run.says in result.text for result in results):
        told = results[-1].text[:_MOST_QUOTED]
        return f"{run.tool} ran, and its result lacks what it printed. The model is told: {told}"
    return None


@standing_check("HIST-10", since=4)
def a_call_that_has_begun_is_not_dropped(timeline: Timeline) -> Iterator[Judgement]:
    """The next Turn's request tells of each call that had begun when its own Turn was cut short."""
    for story in timeline.stories_with_the_crowded:
        cuts: list[Event] = [*filter(None, [story.stop]), *story.of(Left), *story.of(Sent)[1:]]
        cuts += [story.ended] if story.ended and story.ended.outcome in _CUT_SHORT else []
        later = {each.message for each in timeline.of(Sent, after=story.sent)}
        rounds = filter(is_a_round, timeline.of(Requested, after=story.events[-1]))
        requested = next((each for each in rounds if each.message in later), None)
        if not (cuts and requested) or timeline.may_compact(story.sent, requested):
            continue
        if story.ended and story.ended.retracted:
            continue
        own = {call.tool for call in story.of(Called) if not call.requested.is_delegated}
        kills = [
            e for e in timeline.of(Left, after=story.sent, before=requested) if e.how == "kill"
        ]
        for run in story.of(ToolStarted):
            # Nothing shows when a runtime has saved that a call has begun.
            is_too_soon = any(kill.at - run.at < timeline.moment_s * _NEARLY for kill in kills)
            if run.tool not in own or run.role == "grandchild" or is_too_soon:
                continue
            if run.tool in _words_in(requested):
                if all(call.tool != run.tool for call in timeline.of(Called, before=story.sent)):
                    yield kept(run, requested)
            elif not run.repeatable:  # the model may make such a call again, with no harm
                fault = f"{run.tool} had begun, and the next Turn's request says nothing of it"
                yield broken(fault, run, cuts[0], requested)


@standing_check("HIST-06", since=4)
def conversations_stay_apart(timeline: Timeline) -> Iterator[Judgement]:
    """A request has no message, answer, call, output or summary of another conversation."""
    # For each word, its first event in each conversation, since two may make the very same call.
    origins: dict[str, dict[int, Event]] = defaultdict(dict)
    conversations: set[int] = set()
    too_long: set[int] = set()
    for_a_summary: set[Requested] = set()
    for event in (*timeline.earlier, *timeline.events):
        match event:
            case Sent(message=str(word)) | Called(tool=word) | ToolStarted(says=str(word)):
                origins[word].setdefault(event.conversation, event)
                conversations.add(event.conversation)
            case Replied(error="overflow"):
                too_long.add(event.conversation)
            case Requested(is_side_request=True) if event.conversation in too_long:
                for_a_summary.add(event)
            case Spoke(requested=requested) if requested.message:
                is_its_own = is_a_round(requested) or requested in for_a_summary
                for word in SPOKEN_WORD.findall(event.text) if is_its_own else ():
                    origins[word].setdefault(event.conversation, event)
    for requested in timeline.of(Requested) if len(conversations) > 1 else ():
        # One for a title, or for a memory, may look at other conversations.
        if not requested.message or (requested.is_side_request and requested not in for_a_summary):
            continue
        words = _words_in(requested) & origins.keys()
        if leaked := sorted(w for w in words if requested.conversation not in origins[w]):
            fault = f"a request has {', '.join(leaked[:3])}, of another conversation"
            yield broken(fault, *origins[leaked[0]].values(), requested)
        else:
            yield kept(requested)


def _words_in(requested: Requested, *, of_the_system: bool = False) -> set[str]:
    """A system prompt may tell of earlier conversations on purpose, as a memory does."""
    spoken = (e for e in requested.request.messages if of_the_system or e.role != "system")
    text = "\n".join(part.text for message in spoken for part in message.parts)
    forms = MARKER, TOOL_NAME, OUTPUT_WORD, SPOKEN_WORD
    return {word for form in forms for word in form.findall(text)}
