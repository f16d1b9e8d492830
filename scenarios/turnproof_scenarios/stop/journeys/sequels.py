"""The Turn that follows another closely, and may be taken for a part of it."""

from turnproof.journey import Provider, Run, Turn, rule, scenario
from turnproof_scenarios.crossing.disturbances import DISTURBANCES
from turnproof_scenarios.crossing.moments import MOMENTS, Details


@scenario(
    "stop/overlapping-turn",
    ("sent-during-a-turn", "sent-at-a-stop"),
    of="provider",
    one_store=True,
    since=4,
)
def overlapping_turn(run: Run, provider: Provider, when: str) -> None:
    """A message comes before the last Turn has ended. Its own Turn is then stopped in a tool."""
    if run.identity.speaks == "terminal":
        run.does_not_apply("A screen does not show which of two such Turns is live.")
    run.start()
    turn = _overlap(provider, when)
    provider.hold_every_round_of(turn)
    turn.call(tool := run.witness.tool("polite"))
    state = provider.answer_until("its tool to start", lambda s: tool.has_started or not s.live)
    if when == "sent-at-a-stop" and run.witness.has_a_shell and state.outcomes[0] == "completed":
        with rule("STOP-04"):
            run.expect("the outcome of the Turn that was stopped", state.outcomes[0], "cancelled")
    if not tool.has_started:
        run.does_not_apply("The target has ended the second Turn with the first.")
    run.give_it_a_moment("clear up after the first Turn")
    live = [each.id for each in run.read().turns if each.outcome is None]
    run.expect("the processes before", run.witness.survivors(tool), tool.roles)
    run.interrupt()
    with rule("STOP-11"):
        state = run.until("the Turn to end", lambda state: not state.live, due=True)
        run.need_the_targets_own_word()
    with rule("STOP-04", goes_on=True):
        outcomes = [each.outcome for each in state.turns if each.id in live]
        assert "cancelled" in outcomes, "the Turn ends as cancelled"
    with rule("STOP-01"):
        if tool.finishes:
            run.skip("The target's tool may run to its end after a stop.")
        else:
            run.witness.expect_gone("its tool is gone", tool, *tool.roles[:1])


def _overlap(provider: Provider, when: str) -> Turn:
    """Gives the second Turn, whose request the model holds."""
    run, first = provider.run, provider.begin()
    text = run.witness.message()
    if when == "sent-at-a-stop":  # a stubborn tool makes the first Turn slow to end
        shape = Details(shape="stubborn" if run.witness.has_a_shell else "polite")
        MOMENTS["mid-tool"].reach(provider, first, shape)
        run.interrupt(first, lets_it_notice=False)
    send = run.send(text)
    run.let_it_arrive()
    provider.let_go(first)
    run.wait_briefly_for("its request", lambda: run.witness.has_heard(text) or not run.look().live)
    if run.witness.request_for(text) is None or run.read().live is None:
        run.does_not_apply("The target starts no work on a message that comes so early.")
    return run.turn_of(text, send)


@scenario("stop/told-to-continue", of="provider", proves=("STOP-15",), one_store=True, since=4)
def told_to_continue(run: Run, provider: Provider) -> None:
    """After a stop in a tool the person says "continue". The model calls nothing."""
    run.start()
    held = MOMENTS["mid-tool"].reach(provider, provider.begin())
    DISTURBANCES["interrupt"].strike(provider, held)
    tool = held.running or run.give_up("No tool is running.")
    run.witness.release(tool)
    if not provider.say_only("continue") and tool.runs == 1:
        run.does_not_apply("That word did not reach the model, and started nothing.")
