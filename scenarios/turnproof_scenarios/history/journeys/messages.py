"""Messages and answers of a kind that is easily mishandled."""

from turnproof.journey import Provider, Run, rule, scenario
from turnproof_scenarios.crossing.disturbances import DISTURBANCES, come_to_rest
from turnproof_scenarios.crossing.moments import MOMENTS, Held

_LOG = "".join(f"\nline {n} of a log that the person has pasted" for n in range(3000))


@scenario("history/blank-text", proves=("HIST-01",), one_store=True, since=4)
def blank_text(run: Run, provider: Provider) -> None:
    """The model says only white space: before a call, as its whole answer, and before a stop."""
    run.start()
    (turn := provider.begin()).say("\n\n")
    turn.call(tool := run.witness.tool())
    if provider.next_round(turn):
        turn.say("\n")
        turn.answer_nothing()
    provider.play_out(turn)
    provider.expect_a_run_of(tool)
    (turn := provider.begin()).say("\n\n")
    turn.wait_until_sent()
    run.let_it_arrive()
    DISTURBANCES["interrupt"].strike(provider, Held(turn))
    run.expect("a request after the stop", provider.next_message().request is not None, True)


@scenario("history/same-message-again", ("interrupt", "refusal"), one_store=True, since=4)
def same_message_again(run: Run, provider: Provider, how: str) -> None:
    """A Turn is stopped or refused before any answer. The person sends the very same text again."""
    run.start()
    turn = provider.begin()
    DISTURBANCES[how].strike(provider, Held(turn))
    run.resume_if_halted()
    requests, turns = len(provider.requests_of(turn)), len(run.read().turns)
    with rule("HIST-02", timed=True):
        assert run.settled(run.send(turn.text)).status == "applied", "the message is taken"
        state = run.until("its Turn to end", lambda s: len(s.turns) > turns and not s.live)
        assert len(provider.requests_of(turn)) > requests, "it reaches the model"
        assert state.outcomes[-1] == "completed", "it is answered"


@scenario("history/missed-ending", proves=("HIST-02",), one_store=True, since=4)
def missed_ending(run: Run, provider: Provider) -> None:
    """The client hears nothing after a call has begun, so the server has more messages than it."""
    if not run.identity.can_lose_link:
        run.does_not_apply("The target's client has no connection that could fail.")
    run.start()
    held = MOMENTS["mid-tool"].reach(provider, provider.begin())
    run.lose_link(resends=False)
    come_to_rest(provider, held)
    provider.next_message()
    run.give_it_a_moment("take it from a queue", moments=1.1)


@scenario("history/too-long-a-message", one_store=True, since=4)
def too_long_a_message(run: Run, provider: Provider) -> None:
    """One message is by itself too long for the model. Its Turn may fail. A short one follows."""
    if run.identity.speaks == "terminal" or not run.witness.has_a_shell:
        run.does_not_apply("The target may not take a message of that length.")
    run.start()
    provider.next_message()
    turn = provider.begin(_LOG)
    if turn.request.size < len(_LOG):
        run.does_not_apply("The target shortens such a message before the model gets it.")
    provider.overflow(turn)
    provider.play_out(turn)
    # The first may only show the runtime that the long message is still in the way.
    came = [provider.next_message().came for _ in range(2)]
    with rule("HIST-07"):
        assert came[-1] == "answered", "the conversation goes on"
