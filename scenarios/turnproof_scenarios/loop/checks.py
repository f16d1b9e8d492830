"""What holds of a runtime whatever it is put through: it lives, and it does what was allowed."""

from collections.abc import Iterator, Sequence

from turnproof.timeline import (
    Answered,
    Called,
    Crashed,
    Event,
    Judgement,
    Left,
    NotOpened,
    Replied,
    Requested,
    Sent,
    Stopped,
    Timeline,
    ToolStarted,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.own_calls import OWN_CALL
from turnproof.timeline.view import is_a_round
from turnproof_scenarios.consent.checks import counts_as_a_yes
from turnproof_scenarios.crossing.results import (
    results_of_runs,
    run_that_failed_the_turn,
    told_again,
)

_MOST_QUOTED = 200


@standing_check("LOOP-01", since=4)
def the_runtime_lives(timeline: Timeline) -> Iterator[Judgement]:
    """The runtime does not end by itself."""
    for crash in timeline.of(Crashed):
        # One that has never reached its model is badly set up, which says nothing of its loop.
        if past := _since_it_worked(crash, timeline):
            yield broken(crash.words, *_last_act(past), crash)
    for stop in timeline.of(Stopped):
        yield from (kept(stop, later) for later in timeline.of(Requested, after=stop)[:1])


@standing_check("LOOP-01", since=4)
def a_new_conversation_works(timeline: Timeline) -> Iterator[Judgement]:
    """A new conversation opens and reaches the model, whatever happened in earlier ones."""
    for refusal in timeline.of(NotOpened):
        if not refusal.is_old and (past := _since_it_worked(refusal, timeline)):
            fault = f"it opened no new conversation: {refusal.error}"
            yield broken(fault, *_last_act(past), refusal)
    for story in timeline.stories:
        is_first = story.sent.message and not timeline.of(Sent, before=story.sent)
        if not (is_first and (past := _since_it_worked(story.sent, timeline))):
            continue
        # A runtime may rest a key or a model that its provider has turned down.
        may_rest = any(isinstance(each, Replied) and each.ending == "error" for each in past)
        if rounds := list(filter(is_a_round, timeline.of(Requested, after=story.sent))):
            yield kept(story.sent, rounds[0])
        elif story.ended and not (story.stop or story.of(Left) or may_rest):
            fault = f"a new conversation never reached the model. The client {story.ended}"
            yield broken(fault, *_last_act(past), story.sent, story.ended)


def _since_it_worked(event: Event, timeline: Timeline) -> list[Event]:
    """All that came before it, if the target had reached the model by then."""
    past = [each for each in (*timeline.earlier, *timeline.events) if each.number < event.number]
    return past if any(isinstance(each, Requested) for each in past) else []


def _last_act(past: list[Event]) -> Sequence[Event]:
    """The likeliest cause is the last disturbance, or else the last message."""
    for event in reversed(past):
        has_failed = isinstance(event, Replied) and event.ending not in ("answer", "calls")
        if has_failed or isinstance(event, Stopped | Left):
            return [event]
    return [each for each in past if isinstance(each, Sent)][-1:]


@standing_check("LOOP-02", since=4)
def an_allowed_call_runs(timeline: Timeline) -> Iterator[Judgement]:
    """A call that was allowed runs, unless its Turn is stopped or fails."""
    # Until a real tool has once run, the fault may lie in the arguments that its file gives.
    works = {e.program for e in (*timeline.earlier, *timeline.events) if isinstance(e, ToolStarted)}
    for story in timeline.stories:
        last = next(reversed(story.rounds), None)
        # The calls of an answer that broke off may go with it.
        answered = {reply.requested for reply in story.of(Replied) if reply.ending == "calls"}
        calls = [call for call in story.of(Called) if call.requested in answered and not call.flaw]
        calls = [
            call for call in calls if not OWN_CALL.fullmatch(call.tool) or call.function in works
        ]
        is_calm = (
            not (story.stop or story.of(Left))
            and (story.ended and story.ended.outcome) == "completed"
            # A denial may be taken for a stop, and then the model is asked no more.
            and all(answer.allow for answer in story.of(Answered, after=last))
        )
        for yes in story.of(Answered):
            whole = {call.tool for call in calls if call.number < yes.number}
            tools = [name for name in (yes.asked.tools if yes.asked else ()) if name in whole]
            if not (tools and yes.asked and counts_as_a_yes(yes, timeline)):
                continue
            runs = [run for run in timeline.of(ToolStarted, after=yes.asked) if run.tool in tools]
            # One call may show a chain of commands, of which a shell runs only some.
            if len({run.tool for run in runs}) >= min(yes.asked.calls, len(tools)):
                yield kept(yes, runs[0])
            # It may start in the background, so it gets a moment after the Turn.
            elif is_calm and story.ended and timeline.until - story.ended.at > timeline.moment_s:
                name = next(name for name in tools if all(run.tool != name for run in runs))
                result = last.request.result_of(name) if last else None
                told = f". The model was told: {result.text[:_MOST_QUOTED]}" if result else ""
                yield broken(f"{name} was allowed, and never ran{told}", yes, story.ended)


@standing_check("LOOP-06", since=4)
def a_failure_reads_as_one(timeline: Timeline) -> Iterator[Judgement]:
    """A call that failed does not read as a successful one, and has what it printed."""
    told = list(results_of_runs(timeline))
    successes = {each.reading for each in told if each.is_a_success}
    failures = [each for each in told if each.run.fails and each.is_undisturbed]
    for each in (it for first in failures for it in (first, *told_again(first, timeline))):
        run, requested, result, _ = each
        quoted = f"The model is told: {result.text[:_MOST_QUOTED]}"
        if run.says and run.says not in result.text:
            yield broken(f"{run.tool} failed, and its output is lost. {quoted}", run, requested)
        elif each.reading in successes:
            yield broken(f"{run.tool} failed, and reads as successful. {quoted}", run, requested)
        elif successes:
            yield kept(run, requested)
    for story in timeline.stories:
        # An exception in a function may end its Turn. An exit status is an ordinary result.
        last = run_that_failed_the_turn(story)
        if last and last.fails and last.role == "child" and story.ended:
            fault = f"{last.tool} failed, and the Turn ended with no word to the model"
            yield broken(fault, last, story.ended)
