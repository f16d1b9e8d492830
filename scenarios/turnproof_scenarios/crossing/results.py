"""Finds what the model was told of a call, for the checks that judge that."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from turnproof.timeline import (
    Answered,
    Asked,
    Called,
    Event,
    Left,
    ModeSet,
    Replied,
    Requested,
    Sent,
    Stopped,
    Story,
    Timeline,
    ToolStarted,
    TurnEnded,
)
from turnproof.timeline.own_calls import unnamed
from turnproof.timeline.request import Part
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.crossing.wording import gist

_FEWEST_IN_A_STEP_LIMIT = 4


class Told(NamedTuple):
    run: ToolStarted
    requested: Requested
    result: Part
    is_undisturbed: bool
    """The person did nothing between its start and that request which may have cut it short."""

    @property
    def is_a_success(self) -> bool:
        return self.is_undisturbed and not (self.run.stays or self.run.fails)

    @property
    def reading(self) -> str:
        return reading_of(self.result, self.run.prints)


def reading_of(result: Part, printed: str = "") -> str:
    """How a result reads, without the tool's own output."""
    words = gist(unnamed(result.text).replace(printed.strip(), ""))
    return f"{'an error' if result.is_error else 'a result'}: {words}"


def has_text(text: str, word: str) -> bool:
    """A result may be JSON."""
    escaped = json.dumps(word, ensure_ascii=False)[1:-1]
    return word in text or escaped in text or json.dumps(word)[1:-1].lower() in text.lower()


def first_result(tool: str, after: Event, timeline: Timeline) -> tuple[Requested, Part] | None:
    for requested in list(filter(is_a_round, timeline.of(Requested, after=after)))[:2]:
        if result := requested.request.result_of(tool):
            return requested, result
    return None


def called_once(timeline: Timeline) -> set[str]:
    """Of the others, nothing says which call a result is for."""
    calls = Counter(each.tool for each in timeline.of(Called))
    return {tool for tool, times in calls.items() if times == 1}


def never_allowed(timeline: Timeline) -> dict[str, Asked]:
    """The tools that were asked for, got no yes and never ran, each with its request."""
    yeses = [each for each in timeline.of(Answered) if each.allow]
    if any(each.asked is None for each in yeses):  # that may have been a yes for any of them
        return {}
    ruled_out = {tool for each in yeses if each.asked for tool in each.asked.tools}
    ruled_out |= {run.tool for run in timeline.of(ToolStarted)}
    return {t: asked for asked in timeline.of(Asked) for t in asked.tools if t not in ruled_out}


def refused_by_the_mode(timeline: Timeline) -> dict[str, Called]:
    """The tools that were called in the mode that refuses, and neither asked for nor run."""
    ruled_out = {tool for each in timeline.of(Asked) for tool in each.tools}
    ruled_out |= {run.tool for run in timeline.of(ToolStarted)}
    refused: dict[str, Called] = {}
    for story in timeline.stories:
        changes = [e for e in timeline.of(ModeSet, before=story.sent) if e not in timeline.refused]
        if [each.mode for each in changes[-1:]] == ["refuses"] and not story.of(ModeSet):
            refused |= {call.tool: call for call in story.of(Called) if call.tool not in ruled_out}
    return refused


def results_of_runs(timeline: Timeline) -> Iterator[Told]:
    once = called_once(timeline)
    for run in timeline.of(ToolStarted):
        is_plain = run.role != "grandchild" and run.tool in once
        if is_plain and (found := first_result(run.tool, run, timeline)):
            if timeline.may_compact(run, found[0]):
                continue
            between = timeline.of(Event, after=run, before=found[0])
            yield Told(run, *found, not any(map(may_end_a_tool, between)))


def told_again(told: Told, timeline: Timeline) -> Iterator[Told]:
    """The result as the next Turn has it, which may have been saved and loaded in between."""
    rounds = filter(is_a_round, timeline.of(Requested, after=told.requested))
    later = next((each for each in rounds if each.message != told.requested.message), None)
    result = later.request.result_of(told.run.tool) if later else None
    # One that lacks the output may have been pruned.
    is_kept = result and told.run.says and told.run.says in result.text
    if later and result and is_kept and not timeline.may_compact(told.run, later):
        yield told._replace(requested=later, result=result)


def may_end_a_tool(event: Event) -> bool:
    """A denial may be taken for a stop, and a broken answer may take its early calls with it."""
    return (
        isinstance(event, Stopped | Left | Sent | TurnEnded)
        or (isinstance(event, Answered) and not event.allow)
        or (isinstance(event, Replied) and event.ending in ("broken", "error", "length"))
    )


def run_that_failed_the_turn(story: Story) -> ToolStarted | None:
    """The one call of the last answer, if the Turn failed after it and nothing else went wrong."""
    ended, rounds = story.ended, story.rounds
    if not (ended and ended.outcome == "failed" and not ended.assumed and story.is_left_alone):
        return None
    if not 0 < len(rounds) < _FEWEST_IN_A_STEP_LIMIT:
        return None
    runs, calls = story.of(ToolStarted, after=rounds[-1]), story.of(Called, after=rounds[-1])
    reply = story.reply_to(rounds[-1])
    is_plain = reply and reply.ending == "calls" and not reply.invites_compaction
    return runs[0] if is_plain and len(runs) == len(calls) == 1 else None
