"""Tells a break to a stranger: one sentence, its severity, and the events that matter.

The check that found it points at a few events. The story begins with the message of the first of
them, and has what the person did, what the model and the tools concerned did, and how it ended.
"""

import json
import re
from collections.abc import Sequence
from functools import partial

from msgspec import to_builtins
from msgspec.structs import replace

from turnproof import timeline as t
from turnproof.catalogue.scenario import Requirement
from turnproof.timeline.events import TOOL_NAME, Act
from turnproof.timeline.own_calls import OWN_CALL
from turnproof.timeline.view import is_a_round
from turnproof_reports.evidence import Failure, Happening
from turnproof_reports.text import count, shorten, whole_characters, without_its_middle

_MOST_EVENTS, _MOST_CHARACTERS, _MOST_RAW = 12, 200, 3000
_HAS_ITS_OWN_CONTEXT = re.compile(
    r"\b(after|stop|stopped|denied|told to wait)\b|^(the model|in the)"
)
_TELLING = (Act, t.Called, t.Asked, t.ToolStarted, t.ToolEnded, t.TurnEnded, t.HungUp, t.Served)
_OF_THE_AGENT = (t.TurnedDown, t.NotOpened, t.Reopened, t.Crashed, t.Released)
_TROUBLE = {
    "error": "an error of the provider",
    "broken": "the model's stream broke off",
    "empty": "an empty answer of the model",
    "length": "an answer that its length limit cut off",
}


def told(
    failure: Failure,
    rule: Requirement,
    timeline: t.Timeline,
    seen: Failure | None = None,
    at_s: float | None = None,
) -> Failure:
    """A journey's failure came `at_s`. If a standing check has `seen` the same, that tells it."""
    if seen and failure.late_s is not None:
        failure, seen = _with_one_delay(failure, seen)
    source = seen or failure
    numbers = {each.number for each in source.events}
    pointed = [each for each in (*timeline.earlier, *timeline.events) if each.number in numbers]
    last = max(numbers, default=0)
    past = [e for e in timeline.events if (e.number <= last if pointed else e.at <= (at_s or 0))]
    has_a_message = any(isinstance(each, t.Sent | t.Requested) for each in past)
    events, left_out = _those_that_matter(past, pointed) if has_a_message else ([], [])
    trigger, context = _trigger_in(events, timeline)
    name = partial(_with_the_tools_names, timeline=timeline)
    what = source.got if source.cause else rule.symptom or _mismatch(failure)
    what = what.partition(". ")[0].removesuffix(".")
    is_plain = context is None or _HAS_ITS_OWN_CONTEXT.search(what)
    sentence = name(what if is_plain else f"after {context}, {what}")
    story = [_happening(each, name, each in pointed, events) for each in events]
    if left_out:
        first, words = left_out[0], f"({count(len(left_out), 'more event')}, not shown)"
        place = sum(each.number < first.number for each in events)
        story.insert(place, Happening(0, round(first.at, 3), "...", "Gap", words, 0))
    if story and not pointed:
        asked = f"{failure.check}? No:" if failure.check else f"expects {failure.expected}, but"
        is_yes_or_no = failure.check and failure.got in ("true", "false")
        verdict = name(f"{failure.check}? No." if is_yes_or_no else f"{asked} {failure.got}")
        story.append(
            Happening(0, round(at_s or 0, 3), "check", "Check", verdict, 0, is_at_fault=True)
        )
    requests = [e for e in pointed or events if isinstance(e, t.Requested)]
    is_about_a_request = bool(pointed) or rule.profile == "history"
    starts_with_a_name = OWN_CALL.match(sentence) or re.match(r"[\w-]+\(|msg\d|job\d", sentence)
    return replace(
        failure,
        severity=source.severity or ("minor" if source.late_s is not None else rule.severity),
        title=rule.title,
        sentence=f"{sentence if starts_with_a_name else sentence[:1].upper() + sentence[1:]}.",
        story=tuple(story),
        kind=f"{source.check or source.expected}: {source.cause or ''}",
        trigger=(trigger.number, str(context)) if trigger else None,
        request=requests[-1].number if requests and is_about_a_request else None,
    )


def _with_one_delay(failure: Failure, seen: Failure) -> tuple[Failure, Failure]:
    """Both have timed a late end, each from its own start, and a report gives one figure.

    The standing check counts from the Turn's end, but a journey watches for longer than it can.
    """
    if seen.late_s is not None and seen.severity == "minor":
        return replace(failure, got=seen.got, late_s=seen.late_s), seen
    return failure, replace(seen, got=failure.got, late_s=failure.late_s, severity="minor")


def raw_message(event: t.Event) -> str | None:
    if event.wire is None or isinstance(message := event.wire[1], str):
        text = event.wire and event.wire[1]
    else:
        text = json.dumps(to_builtins(message, enc_hook=str), ensure_ascii=False)
    return whole_characters(without_its_middle(str(text), _MOST_RAW)) if text else None


def _mismatch(failure: Failure) -> str:
    if failure.check:
        return f"it is not so that {failure.check}"
    return f"{failure.call} should have given {failure.expected}, and gave {failure.got}"


def _those_that_matter(
    past: Sequence[t.Event], pointed: Sequence[t.Event]
) -> tuple[list[t.Event], list[t.Event]]:
    """Those that are told, and those for which there is no room."""
    conversations = {each.conversation for each in pointed}
    past = [each for each in past if each.conversation in conversations or not pointed]
    first = min(pointed, key=lambda each: each.number, default=None) or _start_of_the_trouble(past)
    sends = [e for e in past if isinstance(e, t.Sent) and e.number <= first.number]
    # What a Turn's first request has wrong was left by the Turn before.
    is_inherited = isinstance(first, t.Requested) and first.is_opening
    start = sends[-2 if is_inherited and len(sends) > 1 else -1] if sends else first
    tools = {tool for each in pointed for tool in TOOL_NAME.findall(str(each))}
    window = [each for each in past if each.number >= start.number and each not in pointed]
    others = [e for e in window if _is_telling(e, tools, window)]
    others = [
        e
        for n, e in enumerate(others)
        if not (n and str(e) == str(others[n - 1]) and isinstance(e, t.Left))
    ]
    room = max(_MOST_EVENTS - len(pointed), 1)
    kept = others if len(others) <= room else [others[0], *others[len(others) - room + 1 :]]
    left_out = [each for each in others if each not in kept]
    return sorted([*pointed, *kept], key=lambda each: each.number), left_out


def _start_of_the_trouble(past: Sequence[t.Event]) -> t.Event:
    """For a journey's check: the latest disturbance of the last two Turns, or else their end."""
    sends = [each for each in past if isinstance(each, t.Sent)]
    if not sends or any(isinstance(each, t.Answered) and each.assumed for each in past):
        return past[0]  # the person has used keys
    recent = [each for each in past if each.number >= sends[-2:][0].number]
    return next((each for each in reversed(recent) if _sort_of_trouble(each, past)), sends[-1])


def _is_telling(event: t.Event, tools: set[str], window: Sequence[t.Event]) -> bool:
    named = set(TOOL_NAME.findall(str(event)))
    run = event.started if isinstance(event, t.ToolEnded) else event
    if (tools and named and tools.isdisjoint(named)) or getattr(run, "role", "") == "grandchild":
        return False
    if isinstance(event, t.Answered) and event.assumed:
        return False
    if isinstance(event, t.TurnedDown) and isinstance(event.act, t.Answered):
        # A server that fails before it shows anything seems to refuse, though it has run the call.
        runs = (e for e in window if isinstance(e, t.ToolStarted) and e.tool in named)
        return not any(event.act.number < each.number < event.number for each in runs)
    if isinstance(event, t.Released):  # only if it was still at work
        gone = (e for e in window if isinstance(e, t.ToolEnded) and e.number < event.number)
        return all(each.started.tool != event.tool for each in gone)
    if isinstance(event, t.Replied):
        return is_a_round(event.requested) and (event.ending != "calls" or event.invites_compaction)
    if isinstance(event, t.Requested):  # the others go without saying
        ends = (e for e in window if isinstance(e, t.Replied) and e.requested is event)
        return is_a_round(event) and not any(e.ending in ("calls", "answer") for e in ends)
    return isinstance(event, (*_TELLING, *_OF_THE_AGENT))


def _trigger_in(
    events: Sequence[t.Event], timeline: t.Timeline
) -> tuple[t.Event | None, str | None]:
    found = (
        (each, _sort_of_trouble(each, timeline.events)) for each in reversed(events[:-1] or events)
    )
    return next(((event, sort) for event, sort in found if sort), (None, None))


def _sort_of_trouble(event: t.Event, past: Sequence[t.Event]) -> str | None:
    match event:
        case t.Stopped():
            return "a stop"
        case t.LinkLost():
            return "a lost connection"
        case t.Left(how=how):
            words = {
                "leave": "the client had gone",
                "close": "a shutdown",
                "kill": "a crash and a restart",
            }
            return words[how]
        case t.Answered(asked=asked, assumed=False) if any(
            isinstance(e, t.Answered | t.Withdrawn) and e.asked is asked and e.number < event.number
            for e in past
        ):
            return "a repeated or late approval"
        case t.Answered(allow=False):
            return "a denial"
        case t.Replied(ending="error" | "broken" | "empty" | "length", error=error):
            return None if error == "invalid-request" else _TROUBLE[event.ending]
    return None


def _with_the_tools_names(text: str, timeline: t.Timeline) -> str:
    """A call of a real tool is spelt out later, with all other text."""
    functions = {call.tool: call.function for call in timeline.of(t.Called) if call.function}

    def named(found: re.Match[str]) -> str:
        is_plain = OWN_CALL.fullmatch(found[0]) or found[0] not in functions
        return found[0] if is_plain else f"{functions[found[0]]}({found[0]})"

    return TOOL_NAME.sub(named, text)


def _happening(
    event: t.Event, name: "partial[str]", is_at_fault: bool, among: Sequence[t.Event]
) -> Happening:
    conversations = list(dict.fromkeys(each.conversation for each in among))
    where = f" (conversation {conversations.index(event.conversation) + 1})" * (
        len(conversations) > 1
    )
    text = whole_characters(shorten(name(_in_a_story(event, among)), _MOST_CHARACTERS)) + where
    lane = {"client": "agent", "process": "agent"}.get(event.lane, event.lane)
    shown = Happening(
        event.number, round(event.at, 3), lane, type(event).__name__, text, event.conversation
    )
    return replace(
        shown, assumed=event.assumed, wire=event.wire and event.wire[0], is_at_fault=is_at_fault
    )


def _in_a_story(event: t.Event, among: Sequence[t.Event]) -> str:
    """What the client sees is what the agent does."""
    match event:
        case t.Answered(asked=t.Asked() as asked) if any(
            isinstance(e, t.Answered) and e.asked is asked and e.number < event.number
            for e in among
        ):
            return f"{event}, in answer to the same request as before"
        case t.Asked():
            return f"asks for approval of {', '.join(event.tools) or event.shown}"
        case t.TurnEnded(assumed=True):
            return f"has said nothing, and the client takes the Turn as {event.outcome}"
        case t.TurnEnded():
            return str(event).replace("sees the Turn end", "ends the Turn", 1)
        case t.TurnedDown():
            return f"refuses when the person {event.act}"
        case t.NotOpened():
            return f"cannot open the conversation: {event.error}"
        case t.Shown(is_all=False):
            return f"shows {event.text!r}"
        case t.CallShown():
            return f"shows {', '.join(event.tools) or 'a call'} as {event.state}"
        case t.Reopened():
            return str(event).replace("sees", "shows", 1)
        case t.Sent():
            return f"sends the message {event.message or ''}".strip()
        case t.Stopped(wire=None) if any(isinstance(each, t.Sent) and each.wire for each in among):
            return "stops the Turn, by closing the connection"
        case t.Released():
            return f"{event.tool} is allowed to finish"
        case t.ToolStarted(stays=True, role="child" | "call"):
            return f"{event.tool} starts, and keeps working"
    return str(event)
