"""Answers that end too soon, come in odd pieces, or never end."""

import time
from functools import partial
from typing import Any

from turnproof.journey import Provider, Run, Turn, Variant, rule, scenario
from turnproof.protocol import RunState
from turnproof_scenarios.crossing.disturbances import need_streamed_arguments
from turnproof_scenarios.crossing.moments import (
    EVERY_MOMENT,
    HALF,
    MOMENTS,
    show_that_a_call_can_run,
)

BROKEN: dict[str, tuple[Any, str]] = {
    f"{how}-{when}": (how, when)
    for how, moments in [
        ("error-event", ("before-first-byte", "mid-text")),
        ("early-end", ("before-first-byte", "mid-text", "next-request")),
        ("drop", ("mid-text",)),
    ]
    for when in moments
}
CUTS = ("drop", "early-end", "error-event", "length-limit", "length-limit-at-the-brace")
DIALECTS = ("one-event", "nulls", "gateway")
FRAMINGS: tuple[Variant | str, ...] = (
    *("bytes", "comments", "crlf", "at-once"),
    *(Variant(framing, since=4) for framing in ("crlf-in-bytes", "letters")),
    *(Variant(dialect, needs=("other-servers",), since=4) for dialect in DIALECTS),
)
SAID = ["Naïve: 日本語, ", "🙂 data: עברית", "\n\nevent: ", 'a "quote".']
SILENCE_S, _SILENT_ATTEMPTS, _MOMENTS_OF_JITTER = 2, 4, 4
SILENT_AT: tuple[Variant | str, ...] = (
    *("before-first-byte", "mid-text", "next-request"),
    *(Variant(when, since=4) for when in ("mid-arguments", "retried-request")),
    Variant("beside-another", needs=("conversations",), since=4),
    Variant("every-attempt", since=4, mostly_waits=True),
)


@scenario("provider/broken-stream", tuple(BROKEN), proves=("PROV-04",), one_store=True)
def broken_stream(run: Run, provider: Provider, name: str) -> None:
    """The status is 200, and the stream carries an error or stops short."""
    how, when = BROKEN[name]
    run.start()
    turn = MOMENTS[when].reach(provider, _streaming(provider)).turn
    if when == "next-request":
        turn.say(HALF)

    turn.break_off(how)
    with provider.expecting_progress():
        provider.next_round(turn)
    provider.play_out(turn)


@scenario(
    "provider/gateway-error",
    ("beside-the-choice", "in-the-choice"),
    needs=("other-servers",),
    proves=("PROV-04",),
    one_store=True,
    since=4,
)
def gateway_error(run: Run, provider: Provider, where: str) -> None:
    """A gateway's error comes in an event that also ends the answer, and the stream closes."""
    if where == "in-the-choice":
        provider.be_another_server()
    run.start()
    turn = _streaming(provider)
    if not turn.format.has_dialects:
        run.does_not_apply("No server of the target's format is known to stream in that way.")
    turn.frame("gateway")
    turn.speak()
    turn.break_off("error-event")
    with provider.expecting_progress():
        provider.next_round(turn)
    provider.play_out(turn)


def _streaming(provider: Provider) -> Turn:
    turn = provider.begin()
    if not turn.request.streams:
        provider.does_not_apply("The target does not stream its answers.")
    return turn


@scenario("provider/cut-off-call", CUTS, proves=("PROV-05",), one_store=True)
def cut_off_call(run: Run, provider: Provider, how: Any) -> None:
    """A call's arguments end where a whole command does. Whatever is asked for is allowed."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    if how not in ("drop", "early-end"):
        need_streamed_arguments(provider, turn)
    turn.begin_call(tool, lacking=1 if how.endswith("brace") else 2)
    if how.endswith("brace"):
        # With only its brace missing the call would lack nothing, so another argument begins.
        turn.add_to_call(', "')
    turn.wait_until_sent()
    run.let_it_arrive()

    if how.startswith("length-limit"):
        turn.reach_the_length_limit()
    else:
        turn.break_off(how)
    provider.play_out(turn)
    provider.next_message(allow=True)
    show_that_a_call_can_run(provider)


@scenario("provider/chunking", FRAMINGS, one_store=True)
def chunking(run: Run, provider: Provider, framing: Any) -> None:
    """The same text and two calls come plainly in one Turn, and oddly framed in the next."""
    run.start()
    plain = _taken_from(provider, _streaming(provider))
    run.expect("that both calls ran", plain["runs"].count(0), 0)
    turn = provider.begin()
    if framing == "comments" and not turn.format.has_comments:
        run.does_not_apply("The target's provider sends no comments.")
    if "crlf" in framing and not turn.format.has_lines:
        run.does_not_apply("The target's provider sends a binary stream, which has no lines.")
    if framing in DIALECTS and not turn.format.has_dialects:
        run.does_not_apply("No server of the target's format is known to stream in that way.")

    turn.frame(framing)
    odd = _taken_from(provider, turn)
    with rule("PROV-07"):
        for what in plain:
            run.expect(what, odd[what], plain[what])


def _taken_from(provider: Provider, turn: Turn) -> dict[str, Any]:
    tools = [provider.run.witness.tool(word=word) for word in ("größe", "日本語")]
    for text in SAID:
        turn.say(text)
    turn.call(*tools)
    outcome = provider.play_out(turn)
    requests = provider.requests_of(turn)
    # What follows the results' request is no round, such as a request for a suggestion.
    with_results = (n for n, each in enumerate(requests, 1) if each.result_of(tools[-1].name))
    requests = requests[: next(with_results, None)]
    before, after = requests[0].said_by("assistant"), requests[-1].said_by("assistant")
    calls = [call.text for call in requests[-1].parts("call")]
    return {
        "outcome": outcome,
        "requests": len(requests),
        "text in the history": after.removeprefix(before).strip(),
        "text shown": "".join(SAID) in provider.shown_of(turn),
        "calls": [[c.replace(tool.name, "") for c in calls if tool.name in c] for tool in tools],
        "runs": list(map(provider.run.witness.runs_of, tools)),
    }


@scenario("provider/silence", SILENT_AT, one_store=True)
def silence(run: Run, provider: Provider, when: str) -> None:
    """The target is given a timeout of two seconds, and the model says no more."""
    provider.set_limits(silence_s=SILENCE_S)
    run.start()
    turn = provider.begin()
    turn = EVERY_MOMENT.get(when, MOMENTS["before-first-byte"]).reach(provider, turn).turn
    if when == "beside-another":
        run.open_another()
        provider.next_message()
        run.switch(1)

    silences_s = []
    for _ in range(_SILENT_ATTEMPTS if when == "every-attempt" else 1):
        if when == "every-attempt":
            turn.speak()
        since, requests = time.monotonic(), len(provider.requests_after(turn))
        with rule("PROV-09", timed=True):
            run.until(
                "the request to be given up",
                partial(_has_given_up, provider, turn, requests),
                due=True,
            )
            silences_s.append(round(time.monotonic() - since, 1))
            # The first shows what this machine adds to the declared time.
            longest_s = max(silences_s[0], SILENCE_S) + _MOMENTS_OF_JITTER * run.moment_s
            assert silences_s[-1] <= longest_s, "a retry is given no more time than the request"
        if not (is_retried := provider.next_round(turn)):
            break
    outcome = provider.play_out(turn)
    with rule("PROV-09"):
        if not is_retried:
            run.need_the_targets_own_word()
        assert ("retried" if is_retried else outcome) != "completed", "it is retried, or it fails"
    provider.next_message()


@scenario(
    "provider/silence-at-an-edge",
    [Variant(mostly_waits=True)],
    one_store=True,
    since=4,
)
def silence_at_an_edge(run: Run, provider: Provider, _: str) -> None:
    """A stream goes silent after its headers, before its last event, and in a summary."""
    provider.set_limits(silence_s=SILENCE_S)
    run.start()
    for edge in ("headers", "last event", *(["summary"] if run.declares("compaction") else [])):
        turn = _streaming(provider)
        with run.optional():
            turn = _at_the_edge(provider, turn, edge)
            requests = len(provider.requests_after(turn))
            with rule("PROV-09", timed=True):
                run.until(
                    f"the stream to be given up at its {edge}",
                    partial(_has_given_up, provider, turn, requests),
                    due=True,
                )
            provider.play_out(turn)


def _at_the_edge(provider: Provider, turn: Turn, edge: str) -> Turn:
    if edge == "headers":
        turn.exchange.send_the_headers()
    elif edge == "last event":
        turn.speak()
        turn.exchange.begin_to_end()
    else:
        turn = MOMENTS["compaction"].reach(provider, turn).turn
        if not turn.request.streams:
            provider.does_not_apply("The target does not stream its summary.")
        turn.speak()
    return turn


def _has_given_up(provider: Provider, turn: Turn, requests: int, state: RunState) -> bool:
    return turn.is_dropped or not state.live or len(provider.requests_after(turn)) > requests
