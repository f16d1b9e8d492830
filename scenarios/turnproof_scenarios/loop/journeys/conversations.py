"""A runtime goes on working, whatever its last conversation came to."""

from turnproof.journey import Provider, Run, rule, scenario
from turnproof_scenarios.crossing.disturbances import PAIRS
from turnproof_scenarios.crossing.moments import tool_with_output
from turnproof_scenarios.loop.progress_checks import MOST_IN_VAIN

BATCHES = {"one": 1, "a-batch": 3, "a-dozen": 12}
AFTER = ("a-turn", "interrupt-before-first-byte", "interrupt-mid-tool", "drop-mid-text")


@scenario("loop/new-conversation", AFTER, needs=("conversations",), one_store=True)
def new_conversation(run: Run, provider: Provider, after: str) -> None:
    """A Turn completes or is disturbed. Then the person opens another conversation."""
    run.start()
    turn = provider.begin()
    if pair := PAIRS.get(after):
        pair.disturbance.strike(provider, pair.moment.reach(provider, turn))
    else:
        provider.play_out(turn)

    with rule("LOOP-01", timed=True), run.recovering():
        run.switch(2)
        assert provider.next_message().came == "answered", "the new conversation gets its answer"


@scenario("loop/lives-on", proves=("LOOP-01",), one_store=True)
def lives_on(run: Run, provider: Provider) -> None:
    """The person stops a Turn at a permission request, and sends another message."""
    run.start()
    pair = PAIRS["interrupt-asking"]
    pair.disturbance.strike(provider, pair.moment.reach(provider, provider.begin()))
    provider.next_message()


@scenario("loop/allowed-calls", tuple(BATCHES), proves=("LOOP-02",), one_store=True)
def allowed_calls(run: Run, provider: Provider, calls: str) -> None:
    """The model calls one tool, or several at once, and the person allows whatever is asked."""
    run.start()
    turn, tools = provider.begin(), [run.witness.tool() for _ in range(BATCHES[calls])]
    turn.call(*tools)
    provider.play_out(turn)
    provider.expect_a_run_of(*tools)


@scenario(
    "loop/full-window",
    ("at-the-last-answer", "at-every-answer", "refused-every-time", "summaries-too"),
    proves=("LOOP-05",),
    one_store=True,
)
def full_window(run: Run, provider: Provider, how: str) -> None:
    """The provider says that the window is nearly full, or that every request is too long."""
    provider.speak_in_full()
    run.start()
    for _ in range(2):
        (turn := provider.begin()).call(tool_with_output(provider))
        provider.play_out(turn)
    turn, before = provider.begin(), provider.requests_so_far

    refuses = how in ("refused-every-time", "summaries-too")
    if how != "at-the-last-answer":
        provider.never_make_room(refuses=refuses)
    provider.refuse_side_requests("overflow" if how == "summaries-too" else None)
    if refuses:
        turn.refuse("overflow")
    else:
        turn.fill_the_window()
    provider.let_go(turn)
    run.until(
        "the Turn to end",
        lambda state: not state.live or provider.requests_so_far > before + MOST_IN_VAIN,
    )
    run.give_it_a_moment("start it again", lambda: provider.requests_so_far > before + 1)
    provider.take_any_size()
    provider.refuse_side_requests(None)
    provider.play_out(turn)
