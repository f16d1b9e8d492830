"""Turns whose text, calls, usage and ending the client is shown."""

from turnproof.journey import Provider, Run, Variant, scenario
from turnproof.witness.exchange import THOUGHT
from turnproof_scenarios.crossing.disturbances import EVERY_DISTURBANCE, answer_everything
from turnproof_scenarios.crossing.moments import EVERY_MOMENT, Details

TEXTS = (
    *("plain", "after-reasoning", "around-a-call", "after-a-call", "after-a-retry"),
    *("long", "at-once"),
)
# Its pieces differ, or a guard might take them for a model that repeats itself.
_LONG = [f"{n * 7919:x} is {n}, and {n**3} ñ{n:o} or {n * n:b}. " for n in range(1500)]
# A careless reader takes these for a part of the stream, for nothing, or for a pattern.
_LIKE_SYNTAX = ("[DONE]", " ", "error", "\n\n", "data: ", "null", " ", "0", " $& ", "1 < 2 ")


@scenario("display/answer", TEXTS, proves=("SHOW-01",), one_store=True)
def answer(run: Run, provider: Provider, kind: str) -> None:
    """In two Turns the model answers in pieces, of which one is blank and two are the same."""
    provider.speak_in_full()
    run.start()
    for is_second in (False, True):
        turn = provider.begin()
        if kind == "after-reasoning" and turn.think(THOUGHT) is None:
            run.does_not_apply("The target asks for no signed reasoning.")
        if kind == "at-once":
            turn.frame("at-once")
        turn.speak()
        if kind == "around-a-call":
            turn.call(run.witness.tool())
        elif kind == "after-a-call":
            turn.begin_call(run.witness.tool(), is_whole=True)
            turn.speak()
            turn.finish()
        elif kind == "after-a-retry":
            turn.wait_until_sent()
            run.let_it_arrive()
            turn.break_off("drop")
        else:
            pieces = _LONG if kind == "long" else _LIKE_SYNTAX
            turn.speak(["".join(pieces)] if is_second else pieces)
            turn.finish()
        provider.play_out(turn)


@scenario(
    "display/usage",
    ("undisturbed-after-the-turn", "interrupt-next-request", "server-error-next-request"),
    proves=("SHOW-02",),
    one_store=True,
)
def usage(run: Run, provider: Provider, first: str) -> None:
    """After a first Turn that completes, is stopped or is retried, one has three requests."""
    provider.speak_in_full()
    run.start()
    _disturbed_turn(provider, first)
    turn = provider.begin()
    for _ in range(2):
        EVERY_MOMENT["next-request"].reach(provider, turn, Details(has_text=True))
    provider.play_out(turn)
    provider.next_message()


@scenario(
    "display/call-states",
    ("undisturbed-mid-tool", "undisturbed-mid-batch", "denial-asking", "drop-mid-arguments"),
    proves=("SHOW-03",),
    one_store=True,
)
def call_states(run: Run, provider: Provider, name: str) -> None:
    """A call runs for a while, is denied or is cut off. Then its Turn goes on to its end."""
    run.start()
    _disturbed_turn(provider, name, hold_s=run.moment_s)


@scenario("display/after-a-restart", needs=("resume",), proves=("SHOW-03",), one_store=True)
def after_a_restart(run: Run, provider: Provider) -> None:
    """Calls run, are denied and are stopped at their request. Then the client loads them again."""
    provider.speak_in_full()
    run.start()
    for name in ("undisturbed-mid-batch", "denial-asking", "interrupt-asking"):
        _disturbed_turn(provider, name, hold_s=run.moment_s)
    run.restart()
    run.let_it_arrive()


@scenario(
    "display/last-word",
    ("undisturbed-after-the-turn", "interrupt-mid-text", "interrupt-mid-tool", "drop-mid-text"),
    proves=("SHOW-04",),
    one_store=True,
)
def last_word(run: Run, provider: Provider, name: str) -> None:
    """A Turn completes, is stopped or breaks off. The client then listens for a while."""
    provider.speak_in_full()
    run.start()
    _disturbed_turn(provider, name)
    run.give_it_a_moment("say more", moments=1.1)
    run.let_it_arrive()


@scenario(
    "display/slow-command",
    [Variant(mostly_waits=True)],
    proves=("SHOW-04",),
    one_store=True,
)
def slow_command(run: Run, provider: Provider, _: str) -> None:
    """A command keeps printing. If the runtime moves on without it, the model ends the Turn."""
    run.start()
    (turn := provider.begin()).call(tool := run.witness.tool("writer"))
    provider.allow_until_started(tool)
    moments = run.patience_s / run.moment_s + 2
    run.give_it_a_moment("move on", lambda: provider.requests_after(turn), moments=moments)
    if not provider.requests_after(turn):
        run.witness.release(tool)
    provider.play_out(turn)
    run.give_it_a_moment("say more", moments=1.1)
    run.witness.release(tool)
    run.let_it_arrive()


def _disturbed_turn(provider: Provider, name: str, hold_s: float = 0) -> None:
    when = next(each for each in EVERY_MOMENT if name.endswith(f"-{each}"))
    disturbance = EVERY_DISTURBANCE[name.removesuffix(f"-{when}")]
    held = EVERY_MOMENT[when].reach(provider, provider.begin(), Details(has_text=True))
    if held.running:
        provider.hold_for(hold_s)
    if name.startswith("undisturbed"):
        answer_everything(provider, held)
    else:
        disturbance.strike(provider, held)
