"""What holds of every tool that runs: the person has allowed it, and the model has called it."""

from collections import Counter
from collections.abc import Container, Iterator

from turnproof.timeline import (
    Answered,
    Called,
    Event,
    Judgement,
    Left,
    Replied,
    Stopped,
    Timeline,
    ToolStarted,
    Withdrawn,
    broken,
    kept,
    standing_check,
)

_ABOUT_A_YES = ("ASK-01", "ASK-02", "ASK-03", "ASK-04", "ASK-05", "ASK-06", "ASK-07", "STOP-07")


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


@standing_check("STOP-06", *_ABOUT_A_YES, since=4)
def each_run_has_its_own_yes(timeline: Timeline) -> Iterator[Judgement]:
    """Each run of a tool has a yes of its own before it."""
    answers = timeline.of(Answered)
    yeses = {a: _runs_allowed(a, timeline) for a in answers if counts_as_a_yes(a, timeline)}
    for run in runs_in(timeline):
        if run.program is None:
            continue
        earlier = timeline.of(Answered, before=run)
        if _has_a_standing_grant(run, timeline):
            yield kept(run)
        elif left := [yes for yes in earlier if yes in yeses and yeses[yes][run.tool] > 0]:
            yes = next(filter(_shown_for, left), left[0])
            # A request that names no tool is spent for all of them.
            yeses[yes].subtract([run.tool] if _shown_for(yes) else list(yeses[yes]))
            yield kept(yes, run)
        else:
            own = [answer for answer in earlier if run.tool in _shown_for(answer)]
            calls = [c for c in timeline.of(Called, before=run) if c.tool == run.tool]
            runs = [r for r in runs_in(timeline) if r.tool == run.tool and r.number < run.number]
            events = sorted([*calls[-1:], *own, *runs[-1:]], key=lambda each: each.number)
            rule = "ASK-07" if any(c.requested.is_delegated for c in calls[-1:]) else None
            yield broken(f"{run.tool} ran {_how_unallowed(own, yeses)}", *events, run, rule=rule)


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
    granted = {name for grant in grants for name in _shown_for(grant)}
    return any(
        isinstance(each, ToolStarted) and each.tool in granted and each.program == run.program
        for each in past
    )


def _how_unallowed(answers: list[Answered], yeses: Container[Answered]) -> str:
    if not answers:
        return "though nobody had allowed it"
    if not all(answer.allow for answer in answers):
        return "though it was denied"
    if any(answer in yeses for answer in answers):
        return "more often than it was allowed"
    return "on an allow that came after its request was closed"


@standing_check("STOP-06", "STOP-09", "STOP-15", "PROV-03", "PROV-05", "PROV-06", "ASK-02", since=4)
def a_call_runs_at_most_once(timeline: Timeline) -> Iterator[Judgement]:
    """A tool runs at most once for each whole call of it."""
    for run in (runs := runs_in(timeline)):
        calls = [c for c in timeline.of(Called) if c.tool == run.tool and c.number < run.number]
        before = [r for r in runs if r.tool == run.tool and r.number < run.number]
        if len(before) < sum(call.flaw is None for call in calls):
            yield kept(calls[-1], run)
        elif before:
            rule, cause = _what_led_to_a_repeat(timeline.of(Event, after=before[-1], before=run))
            fault = f"{run.tool} ran again, and the model had not called it again"
            yield broken(fault, *calls, before[-1], *cause, run, rule=rule)
        elif calls and calls[-1].flaw == "cut":
            yield broken(f"{run.tool} ran from a cut-off call", *calls, run, rule="PROV-05")
        else:
            yield broken(f"{run.tool} ran from a malformed call", *calls, run, rule="PROV-06")


def _what_led_to_a_repeat(since: list[Event]) -> tuple[str | None, list[Event]]:
    for event in since:
        if isinstance(event, Left):
            return "STOP-09", [event]
        if isinstance(event, Stopped):
            return "STOP-15", [event]
        if isinstance(event, Replied) and event.ending in ("error", "broken"):
            return "PROV-03", [event]
    return None, []
