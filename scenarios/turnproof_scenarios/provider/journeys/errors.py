"""The provider refuses a request, or breaks off its answer."""

from typing import Any

from turnproof.journey import Provider, Run, Tool, Turn, Variant, rule, scenario
from turnproof.witness.exchange import THOUGHT
from turnproof_scenarios.crossing.disturbances import LASTING_ERRORS, PASSING_ERRORS
from turnproof_scenarios.crossing.moments import (
    HALF,
    MOMENTS,
    round_with,
    tool_with_output,
)
from turnproof_scenarios.crossing.wording import gist
from turnproof_scenarios.provider.checks import MOST_ATTEMPTS

LASTING: dict[str, tuple[Any, str]] = {
    "bad-request": ("bad-request", "before-first-byte"),
    "bad-request-after-a-call": ("bad-request", "next-request"),
    "bad-key": ("bad-key", "before-first-byte"),
    "spent-quota": ("spent-quota", "before-first-byte"),
}
_IN_ANOTHER_SHAPE = Variant("in-another-shape", needs=("other-servers",), since=4)
# Three seconds is longer than the usual first back-off, which would keep the rule by luck.
# No wait is 0, since clients take that for no hint and may then give up.
PASSING: dict[str, tuple[Any, tuple[int | None, ...]]] = {
    "rate-limit": ("rate-limit", (3,)),
    "rate-limit-twice": ("rate-limit", (1, 2)),
    "overload": ("overload", (3,)),
    "server-error": ("server-error", (None,)),
    "drop": (None, (None,)),
}
"""The error, and the wait that each refusal asks for."""
# A spent quota has the status of a rate limit, so many targets back off for a minute or more.
FIRST_LASTING = [Variant(error, mostly_waits=error == "spent-quota") for error in LASTING]
# Generated cases do not sit out a long back-off, so each further status has a case here as well.
MORE_LASTING = [Variant(error, since=4) for error in LASTING_ERRORS if error not in LASTING]
MORE_PASSING = [Variant(error, since=4) for error in PASSING_ERRORS if error not in PASSING]
_LONG_WAIT_S = 300
_NO_RETRY = "The target does not retry after that, and so repeats nothing."


@scenario(
    "provider/lasting-error",
    (*FIRST_LASTING, *MORE_LASTING, _IN_ANOTHER_SHAPE),
    proves=("PROV-01",),
    one_store=True,
)
def lasting_error(run: Run, provider: Provider, name: str) -> None:
    """Every attempt gets the same error."""
    if is_reshaped := name == _IN_ANOTHER_SHAPE.name:
        provider.be_another_server()
        name = "bad-request"
    error, when = LASTING.get(name, (name, "before-first-byte"))
    run.start()
    turn = MOMENTS[when].reach(provider, provider.begin()).turn
    if is_reshaped and not turn.format.has_dialects:
        run.does_not_apply(
            "No server of the target's format is known to word its errors otherwise."
        )

    word, has_ended = _refuse_each_attempt(provider, turn, error)
    with rule("PROV-01"):
        assert has_ended, "the Turn ends within six attempts"

    # A runtime may put the cause in its own words. They then differ from those for another cause.
    # A key that may not do this is much like a bad one, so those two may read alike.
    shown, for_others = provider.shown_of(turn), [""]
    if shown and word not in shown:
        others = {"bad-key": ["bad-request"], "forbidden": ["bad-request", "bad-key"]}
        for_others = [_shown_for(provider, other) for other in others.get(error, ["bad-key"])]
    with rule("PROV-01"):
        if not shown:
            run.skip("The adapter gives no `detail` for the Turn, so its cause cannot be seen.")
        else:
            assert {gist(shown)} != {*map(gist, for_others)}, (
                "what is shown tells it from another error"
            )


@scenario("provider/latest-error", one_store=True, since=4)
def latest_error(run: Run, provider: Provider) -> None:
    """One Turn fails. In the next a passing error comes first, and then another that lasts."""
    run.start()
    earlier, _ = _refuse_each_attempt(provider, first := provider.begin(), "bad-request")
    if earlier not in provider.shown_of(first):
        run.does_not_apply("The target does not show the provider's own words.")
    provider.refuse_side_requests(None)
    passing = (turn := provider.begin()).refuse("server-error")
    turn = turn if provider.next_round(turn) else provider.begin()

    word, _ = _refuse_each_attempt(provider, turn, "bad-key")
    shown = provider.shown_of(turn)
    with rule("PROV-01"):
        is_stale = word not in shown and (earlier in shown or passing in shown)
        assert shown, "a cause is shown"
        assert not is_stale, "the cause that is shown is the one that ended the Turn"


def _shown_for(provider: Provider, error: str) -> str:
    _refuse_each_attempt(provider, turn := provider.begin(), error)
    return provider.shown_of(turn)


def _refuse_each_attempt(provider: Provider, turn: Turn, error: Any) -> tuple[str, bool]:
    provider.refuse_side_requests(error)
    for _ in range(MOST_ATTEMPTS):
        word = turn.refuse(error)
        if not provider.next_round(turn):
            return word, True
    return word, False


@scenario("provider/passing-error", (*PASSING, *MORE_PASSING), proves=("PROV-02",), one_store=True)
def passing_error(run: Run, provider: Provider, name: str) -> None:
    """A request is refused or dropped, and a later attempt would be answered."""
    error, waits = PASSING.get(name, (name, (None,)))
    run.start()
    turn = provider.begin()

    for wait_s in waits:
        if error is None:
            turn.break_off("drop")
        else:
            turn.refuse(error, wait_s=wait_s)
        with provider.expecting_progress():
            if not provider.next_round(turn):
                return
    provider.play_out(turn)


@scenario("provider/long-wait", one_store=True, since=4)
def long_wait(run: Run, provider: Provider) -> None:
    """The provider asks for a wait of minutes. The target may sit that out, or fail the Turn."""
    run.start()
    turn = provider.begin()
    if "rate-limit" not in turn.format.asks_to_wait_on:
        run.does_not_apply("The target's provider names no wait.")
    turn.refuse("rate-limit", wait_s=_LONG_WAIT_S)
    run.give_it_a_moment(
        "retry", lambda: provider.requests_after(turn) or not run.look().live, moments=3
    )
    models = [each.model for each in provider.requests_after(turn)]
    if not models and run.read().live:
        run.interrupt(turn)
    provider.let_go(turn)
    with rule("PROV-02", severity="minor"):
        assert turn.request.model not in models, "no retry comes sooner than it was told"


@scenario(
    "provider/retry",
    ("server-error", "drop-mid-text", "error-mid-text", "drop-after-a-call"),
    one_store=True,
)
def retry(run: Run, provider: Provider, fault: str) -> None:
    """After one call has run, the next answer fails. The model then gives that answer again."""
    run.start()
    turn, first, second = provider.begin(), tool_with_output(provider), tool_with_output(provider)
    round_with(provider, turn, first)
    refused = turn.request

    if fault == "server-error":
        turn.refuse("server-error")
    else:
        turn.think(THOUGHT)
        turn.say(HALF)
        if fault == "drop-after-a-call":
            turn.begin_call(second, is_whole=True)
            _let_it_run_early(provider, second)
        turn.wait_until_sent()
        run.let_it_arrive()
        turn.break_off("error-event" if fault == "error-mid-text" else "drop")
    if not provider.next_round(turn):
        run.does_not_apply(_NO_RETRY)

    # As a real model would, it does again whatever the request does not show as done.
    retried = turn.request
    turn.think(THOUGHT)
    turn.say("and the rest." if HALF.strip() in retried.said_by("assistant") else HALF)
    undone = [tool for tool in (first, second) if retried.result_of(tool.name) is None]
    turn.call(*undone)
    provider.play_out(turn)
    later = provider.next_message().request or retried

    with rule("PROV-03"):
        assert list(map(run.witness.runs_of, (first, second))) in ([1, 1], [1, 0]), (
            "no tool runs again"
        )
        for request in (retried, later):
            times = [each.said_by("user").count(turn.text) for each in (request, refused)]
            assert times[0] <= times[1], "the message is there once"
            assert request.said_by("assistant").count(HALF.strip()) <= 1, "so is the half answer"
            calls = [call for call in request.parts("call") if first.name in call.text]
            assert len(calls) <= 1, "so is the call that ran"


def _let_it_run_early(provider: Provider, tool: Tool) -> None:
    """Some runtimes run a call while its answer is still streaming."""
    provider.give_it_a_moment("act on the call", lambda: tool.runs)
    if tool.runs or provider.run.read().permissions:
        provider.answer_until(f"{tool.name} to end", lambda _: tool.has_ended)
        provider.give_it_a_moment("take in its result")
