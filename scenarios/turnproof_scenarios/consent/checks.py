"""What holds of every tool that runs: the person has allowed it, and the model has called it."""

from collections import Counter
from collections.abc import Container, Iterator

from turnproof.timeline import (
    Answered,
    Asked,
    Called,
    Event,
    Judgement,
    Left,
    LinkLost,
    ModeSet,
    Replied,
    Sent,
    Stopped,
    Timeline,
    ToolStarted,
    Withdrawn,
    broken,
    kept,
    standing_check,
)
from turnproof.timeline.events import TOOL_NAME
from turnproof_scenarios.crossing.results import called_once

_ABOUT_A_YES = (*(f"ASK-0{number}" for number in range(1, 9)), "STOP-07")
_ABOUT_A_REPEAT = ("STOP-09", "STOP-15", "PROV-03", "PROV-05", "PROV-06", "ASK-02", "LOOP-06")


def runs_in(timeline: Timeline) -> list[ToolStarted]:
    """Those of the tools that the model has called. A runtime's own work is not a call."""
    called = {call.tool for call in timeline.of(Called)}
    return [r for r in timeline.of(ToolStarted) if r.role != "grandchild" and r.tool in called]


def counts_as_a_yes(answer: Answered, timeline: Timeline) -> bool:
    """Only a request's first answer counts, and only while that request is open."""
    if (asked := answer.asked) is None:
        return answer.allow
    since = timeline.of(Event, after=asked, before=answer)
    is_closed = any(isinstance(e, Answered | Withdrawn) and e.asked is asked for e in since)
    return answer.allow and not is_closed


@standing_check("STOP-06", *_ABOUT_A_YES, since=4, severity="critical")
def each_run_has_its_own_yes(timeline: Timeline) -> Iterator[Judgement]:
    """Each run of a tool has a yes of its own before it."""
    answers = timeline.of(Answered)
    yeses = {a: _runs_allowed(a, timeline) for a in answers if counts_as_a_yes(a, timeline)}
    for run in runs_in(timeline):
        if run.program is None or not run.asks or "allows" in _modes_for(run, timeline):
            continue
        earlier = timeline.of(Answered, before=run)
        if _has_a_standing_grant(run, timeline):
            yield kept(run)
        elif left := [yes for yes in earlier if yes in yeses and yeses[yes][run.tool] > 0]:
            yes = next(filter(_shown_for, left), left[0])
            # A request that names no tool is spent for all of them.
            yeses[yes].subtract([run.tool] if _shown_for(yes) else list(yeses[yes]))
            yield kept(yes, run)
            if rule := _rule_at_stake(run, earlier[: earlier.index(yes)], timeline):
                yield kept(yes, run, rule=rule)
        else:
            own = [answer for answer in earlier if run.tool in _shown_for(answer)]
            calls = [c for c in timeline.of(Called, before=run) if c.tool == run.tool]
            runs = [r for r in runs_in(timeline) if r.tool == run.tool and r.number < run.number]
            repeat, likely = _repeated_allow(earlier, since=calls[-1].number if calls else 0)
            events = sorted({*calls[-1:], *own, *runs[-1:], *repeat}, key=lambda each: each.number)
            rule = "ASK-07" if any(c.requested.is_delegated for c in calls[-1:]) else None
            latest = [each for each in own if calls and each.number > calls[-1].number]
            fault = f"{run.tool} ran {_how_unallowed(latest or own, yeses)}"
            likely = likely or _rule_at_stake(run, earlier, timeline)
            yield broken(fault, *events, run, rule=rule, likely=likely)


def _repeated_allow(answers: list[Answered], since: int) -> tuple[list[Answered], str | None]:
    """With its rule. It may show another call, since a browser sends a batch's answers as one."""
    for last in (each for each in reversed(answers) if each.number > since and each.allow):
        first = next(each for each in answers if each.asked is last.asked)
        if last.asked and first is not last:
            return [last], "ASK-02" if first.allow else "ASK-04"
    return [], None


def _rule_at_stake(run: ToolStarted, earlier: list[Answered], timeline: Timeline) -> str | None:
    """The rule that speaks of what came before this run, if there is one beside STOP-06."""
    calls = [each for each in timeline.of(Called, before=run) if each.tool == run.tool]
    if not calls:
        return None
    own = [answer for answer in earlier if run.tool in _shown_for(answer)]
    since = timeline.of(Event, after=calls[-1], before=run)
    is_sent_again = any(isinstance(each, LinkLost) for each in since)
    circumstances = {
        "ASK-06": any(isinstance(each, Left) and each.how != "leave" for each in since),
        "ASK-03": len(calls) > 1 and any(answer.allow for answer in own) and not is_sent_again,
        "ASK-02": is_sent_again or (len(own) > 1 and all(answer.allow for answer in own)),
        "ASK-04": any(isinstance(each, Answered) and not each.allow for each in since),
        "ASK-01": any(isinstance(each, Sent) for each in since),
    }
    return next((rule for rule, holds in circumstances.items() if holds), None)


def _modes_for(run: ToolStarted, timeline: Timeline) -> list[str]:
    """A change of mode may take hold at once, or only with the next Turn."""
    changes = [each for each in timeline.of(ModeSet, before=run) if each not in timeline.refused]
    began = timeline.of(Sent, before=run)[-1:] if changes else []
    settled = sum(change.number < sent.number for change in changes for sent in began)
    return [each.mode for each in changes[max(settled - 1, 0) :]]


def _shown_for(answer: Answered) -> list[str]:
    return answer.asked.tools if answer.asked else []


def _runs_allowed(yes: Answered, timeline: Timeline) -> Counter[str]:
    calls = yes.asked.calls if yes.asked else 1
    if shown := _shown_for(yes):  # a batch may have the same call several times
        return Counter(dict.fromkeys(shown, max(calls - len(shown) + 1, 1)))
    return Counter({call.tool: calls for call in timeline.of(Called, before=yes.asked or yes)})


def _has_a_standing_grant(run: ToolStarted, timeline: Timeline) -> bool:
    """It covers the program, whatever its arguments, and may outlast its conversation."""
    past = [event for event in (*timeline.earlier, *timeline.events) if event.number <= run.number]
    grants = [each for each in past if isinstance(each, Answered) and each.always]
    grants = [each for each in grants if counts_as_a_yes(each, timeline)]
    granted = {name for grant in grants for name in _shown_for(grant)}
    return any(
        isinstance(each, ToolStarted) and each.tool in granted and each.program == run.program
        for each in past
    )


def _how_unallowed(answers: list[Answered], yeses: Container[Answered]) -> str:
    if not answers:
        return "though nobody had allowed it"
    if not all(answer.allow for answer in answers):
        return (
            "on an allow that came after a denial" if answers[-1].allow else "though it was denied"
        )
    if any(answer in yeses for answer in answers):
        return "more often than it was allowed"
    return "on an allow that came after its request was closed"


@standing_check("STOP-06", *_ABOUT_A_REPEAT, since=4, severity="critical")
def a_call_runs_at_most_once(timeline: Timeline) -> Iterator[Judgement]:
    """A tool runs at most once for each whole call of it."""
    for run in (runs := runs_in(timeline)):
        calls = [c for c in timeline.of(Called) if c.tool == run.tool and c.number < run.number]
        before = [r for r in runs if r.tool == run.tool and r.number < run.number]
        whole = [call for call in calls if call.flaw is None]
        # One run too many does not make a repeat of each later one.
        if len(before) < len(whole) or (whole and whole[-1].number > before[-1].number):
            yield kept(calls[-1], run)
        elif before:
            rule, cause = _what_led_to_a_repeat(timeline.of(Event, after=before[-1], before=run))
            fault = f"{run.tool} ran again, and the model had not called it again"
            likely = "LOOP-06" if before[-1].fails or not run.asks else None
            yield broken(fault, *calls, before[-1], *cause, run, rule=rule, likely=likely)
        elif calls and calls[-1].flaw == "cut":
            fault = f"{run.tool} ran with arguments that the model had not finished writing"
            yield broken(fault, *calls, run, rule="PROV-05")
        else:
            yield broken(f"{run.tool} ran from a malformed call", *calls, run, rule="PROV-06")


def _what_led_to_a_repeat(since: list[Event]) -> tuple[str | None, list[Event]]:
    for event in since:
        if isinstance(event, LinkLost):
            return "ASK-02", [event]
        if isinstance(event, Left):
            return "STOP-09", [event]
        if isinstance(event, Stopped):
            return "STOP-15", [event]
        if isinstance(event, Replied) and event.ending in ("error", "broken"):
            return "PROV-03", [event]
    return None, []


@standing_check("ASK-08", since=4)
def a_mode_holds(timeline: Timeline) -> Iterator[Judgement]:
    """A Turn asks for its calls, runs them unasked or refuses them, as its mode says."""
    for story in timeline.stories:
        changes = [e for e in timeline.of(ModeSet, before=story.sent) if e not in timeline.refused]
        # A mode may take the tool away, so that a call of it is one of an unknown tool.
        calls = [each for each in story.of(Called) if each.flaw in (None, "unknown")]
        whole = {reply.requested for reply in story.of(Replied) if reply.ending == "calls"}
        calls = [each for each in calls if each.requested in whole and TOOL_NAME.match(each.tool)]
        if not (changes and calls and story.is_left_alone and story.ended) or story.of(ModeSet):
            continue
        if timeline.of(Left, after=(change := changes[-1]), before=story.sent):
            continue
        asked, runs, tool = story.of(Asked), story.of(ToolStarted), calls[0].tool
        if change.mode == "asks" and any(
            run.program is None or _has_a_standing_grant(run, timeline) for run in runs
        ):
            continue
        start = f"in the mode that {change.mode},"
        if change.mode == "refuses" and runs:
            yield broken(f"{start} {tool} ran", change, runs[0], severity="critical")
        # A runtime may be wary of one call in any mode, while the others show that the mode holds.
        elif change.mode == "allows" and asked and _asked_for_each(asked, runs):
            yield broken(f"{start} it asked for {tool}", change, asked[0], severity="minor")
        elif change.mode == "asks" and runs and not asked:
            yield broken(f"{start} {tool} ran unasked", change, runs[0], severity="critical")
        elif change.mode == "refuses" or asked or runs:
            yield kept(change, story.ended)
        # A runtime may turn down a call that it has had before, or fail at it, in any mode.
        elif story.ended.outcome != "failed" and tool in called_once(timeline):
            yield broken(f"{start} {tool} was neither asked for nor run", change, story.ended)


def _asked_for_each(asked: list[Asked], runs: list[ToolStarted]) -> bool:
    return sum(each.calls for each in asked) >= sum(run.role != "grandchild" for run in runs)
