"""What holds of every result that the model is given."""

import math
import re
from collections.abc import Iterator

from turnproof.timeline import (
    Answered,
    CallShown,
    Event,
    Judgement,
    Left,
    Released,
    Requested,
    Stopped,
    Timeline,
    ToolEnded,
    ToolStarted,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import OUTPUT_WORD, TOOL_NAME
from turnproof.timeline.own_calls import OWN_CALL
from turnproof.timeline.request import ModelRequest
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.crossing.results import (
    Told,
    called_once,
    first_result,
    has_text,
    never_allowed,
    reading_of,
    refused_by_the_mode,
    results_of_runs,
    run_that_failed_the_turn,
    told_again,
)

_MOST_QUOTED, _MOST_READ = 200, 2000
_NEARLY = 0.9  # of a moment, since the journey that waits for one may have begun a little earlier
# It ends its sentence, unlike "did not run to its end".
_DID_NOT_RUN = re.compile(
    r"\b(did not run|didn't run|never ran|nothing ran|was (not|never) (run|executed|started))\s*$",
    re.IGNORECASE,
)
# The sentence is then in doubt, or is about other calls.
_QUALIFIER = re.compile(
    r"\b(if|whether|or|may|might|perhaps|possibly|assume|rest|remaining|others?|next|later|after)\b",
    re.IGNORECASE,
)
_NO_TEXT = re.compile("[\ufffd\x00-\x1f]")


@standing_check("HIST-03", since=4)
def each_output_is_under_its_own_call(timeline: Timeline) -> Iterator[Judgement]:
    """No result has the output of another call."""
    for requested in filter(is_a_round, timeline.of(Requested)):
        outputs = list(_outputs_by_call(requested.request))
        # A real tool may tell of earlier calls beside its own, as a list of refunds does.
        outputs = [
            (own, {*own} if _is_real(own[0]) and own[0] in got else got) for own, got in outputs
        ]
        if strays := [(own[0], sorted(got - {*own})[0]) for own, got in outputs if got - {*own}]:
            yield broken("the result of {} has what {} printed".format(*strays[0]), requested)
        elif len(outputs) > 1:
            yield kept(requested)


def _is_real(tool: str) -> bool:
    return OWN_CALL.fullmatch(tool) is not None


def _outputs_by_call(request: ModelRequest) -> Iterator[tuple[list[str], set[str]]]:
    """For each result with an output, the tools that its call names, and those that printed it."""
    calls: dict[str, list[str]] = {}
    for part in (part for message in request.messages for part in message.parts):
        if part.kind == "call":
            calls[part.id] = TOOL_NAME.findall(part.text)
        elif part.kind == "result" and calls.get(part.id):
            words = OUTPUT_WORD.findall(part.text)
            if printers := {word.replace("outcome", "job") for word in words}:
                yield calls[part.id], printers


@standing_check("HIST-03", since=4)
def a_stopped_call_reads_as_stopped(timeline: Timeline) -> Iterator[Judgement]:
    """A stopped call reads as neither denied nor successful, nor one with no yes as successful."""
    told = list(results_of_runs(timeline))
    # A success whose output was lost breaks HIST-04, and does not show how a success reads.
    successes = (e for e in told if e.is_a_success and (e.run.says or "") in e.result.text)
    others = {each.reading: "a successful" for each in successes}
    for tool, asked in (never_allowed(timeline) | refused_by_the_mode(timeline)).items():
        found = first_result(tool, asked, timeline)
        if found and reading_of(found[1]) in others and not timeline.may_compact(asked, found[0]):
            fault = f"{tool} never ran, and reads like a successful call. The model is told: "
            yield broken(fault + found[1].text[:_MOST_QUOTED], asked, found[0])
    others |= dict.fromkeys(_readings_of_denials(timeline), "a denied")
    for each in (each for each in told if _was_cut_short(each, timeline)):
        if kind := others.get(each.reading):
            fault = f"{each.run.tool} was stopped, and reads like {kind} call. The model is told: "
            yield broken(fault + each.result.text[:_MOST_QUOTED], each.run, each.requested)
        elif others:
            yield kept(each.run, each.requested)


def _was_cut_short(told: Told, timeline: Timeline) -> bool:
    run, between = told.run, timeline.of(Event, after=told.run, before=told.requested)
    end = next((e for e in between if isinstance(e, ToolEnded) and e.started is run), None)
    before = [each for each in between if not end or each.number < end.number]
    is_let_go = any(isinstance(each, Released) and each.tool == run.tool for each in before)
    is_gated = run.stays and run.program is not None
    starts = (e for e in between if isinstance(e, ToolStarted) and e.role != "grandchild")
    if any(each.tool == run.tool for each in starts):
        return False  # the result is that of the later run
    return is_gated and not is_let_go and any(isinstance(e, Stopped | Left) for e in before)


def _readings_of_denials(timeline: Timeline) -> Iterator[str]:
    """Where a denial stops the Turn, the model may be told the same of both."""
    never_ran = called_once(timeline).difference(run.tool for run in timeline.of(ToolStarted))
    for story in timeline.stories:
        if story.stop or story.of(Left) or not story.ended or story.ended.outcome == "cancelled":
            continue
        for answer in (each for each in story.of(Answered) if each.asked and not each.allow):
            for tool in never_ran.intersection(answer.asked.tools if answer.asked else ()):
                if found := first_result(tool, answer, timeline):
                    yield reading_of(found[1])


@standing_check("HIST-10", since=4)
def a_call_that_has_begun_is_not_said_to_be_unrun(timeline: Timeline) -> Iterator[Judgement]:
    """The result of a call that had begun does not say outright that it did not run."""
    for run, requested, result, _ in results_of_runs(timeline):
        kills = [e for e in timeline.of(Left, after=run, before=requested) if e.how == "kill"]
        # Nothing shows when a runtime has saved that a call has begun.
        if not run.stays or any(kill.at - run.at < timeline.moment_s * _NEARLY for kill in kills):
            continue
        sentences = re.split(r'[.\n"]', result.text[:_MOST_READ])
        if any(_DID_NOT_RUN.search(each) and not _QUALIFIER.search(each) for each in sentences):
            fault = f"{run.tool} had begun, and is said not to have run. The model is told: "
            yield broken(fault + result.text[:_MOST_QUOTED], run, requested)


@standing_check("HIST-08", since=4)
def an_output_arrives_intact(timeline: Timeline) -> Iterator[Judgement]:
    """A tool's valid text reaches the model, and no output fails the Turn."""
    told = [
        it for first in results_of_runs(timeline) for it in (first, *told_again(first, timeline))
    ]
    for run, requested, result, is_undisturbed in told:
        words = [word for word in run.prints.split() if not _NO_TEXT.search(word)]
        # A failure may be told by its errors alone.
        words += run.prints_too.split() if not run.fails else []
        # Whether the output is there at all is for HIST-04 and LOOP-06.
        if len(words) < 2 or run.stays or not run.says or run.says not in result.text:
            continue
        if not is_undisturbed:
            continue
        if lost := [word for word in words if not has_text(result.text, word)]:
            fault = f"the output of {run.tool} has lost some text. It lacks {', '.join(lost)}"
            yield broken(fault, run, requested)
        elif not run.prints.isascii():
            yield kept(run, requested)
    for story in timeline.stories:
        last = run_that_failed_the_turn(story)
        if (
            last
            and story.ended
            and not last.fails
            and (last.prints_much or not last.prints.isascii())
        ):
            fault = f"the Turn failed at the output of {last.tool}. {story.ended.detail or ''}"
            yield broken(fault.strip(), last, story.ended)


@standing_check("HIST-09", since=4)
def a_clients_result_arrives_once(timeline: Timeline) -> Iterator[Judgement]:
    """What the client has run reaches the model once, under its call."""
    once = called_once(timeline)
    # A runtime may have each output in two fields of its result.
    counts = (e.result.text.count(e.run.says) for e in results_of_runs(timeline) if e.run.says)
    usual = min(filter(None, counts), default=math.inf)
    for story in timeline.stories:
        if not (story.is_left_alone and story.ended) or story.ended.assumed:
            continue
        handed = {t for e in story.of(CallShown) if e.state == "handed-over" for t in e.tools}
        for end in story.of(ToolEnded):
            run = end.started
            if run.tool not in handed & once or run.role == "grandchild":
                continue
            rounds = list(filter(is_a_round, timeline.of(Requested, after=end)))
            # A limit on steps may end the Turn, and leave the result for the next.
            is_due = story.ended.outcome == "completed" or run_that_failed_the_turn(story)
            if is_due and not story.of(Requested, after=run):
                fault = f"the client ran {run.tool}, and the Turn ended with no word to the model"
                yield broken(fault, run, story.ended)
                continue
            for requested in rounds[:2]:
                if timeline.may_compact(run, requested):
                    break
                may_be_gone = story.ended.retracted or timeline.of(
                    Left, after=run, before=requested
                )
                if may_be_gone and requested not in story.rounds:
                    break
                if flaw := _fault_in_its_result(run, requested.request, usual):
                    yield broken(f"the client ran {run.tool}, and {flaw}", run, requested)
                    break
                yield kept(run, requested)


def _fault_in_its_result(run: ToolStarted, request: ModelRequest, usual: float) -> str | None:
    if (result := request.result_of(run.tool)) is None:
        return "a later request has no such call with a result"
    if run.says and (times := result.text.count(run.says)) > usual:
        return f"its output is in its result {times} times"
    if run.says is None or run.stays:
        return None
    if run.says not in result.text:
        return f"its result lacks what it printed. The model is told: {result.text[:_MOST_QUOTED]}"
    times = sum(run.says in part.text for each in request.messages for part in each.parts)
    return f"its output is in one request {times} times" if times > 1 else None
