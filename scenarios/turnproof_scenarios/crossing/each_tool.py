"""What each of a target's own tools is put through. The first meets the whole catalogue too."""

from turnproof.journey import Provider, Run, scenario
from turnproof_scenarios.crossing.dimensions import PLAIN, Episode
from turnproof_scenarios.crossing.episodes import Conversation
from turnproof_scenarios.crossing.moments import ask_for

STOPS = {
    "in-the-call": "interrupt.mid-tool",
    "after-the-call": "interrupt.next-request",
    "at-the-request": "interrupt.asking.and-an-answer",
}
ENDINGS = {"stop": "interrupt.mid-tool", "kill": "kill.mid-tool", "error": "refusal.next-request"}
REPEATS = {
    "while-it-runs": "repeated-answer.mid-tool",
    "after-the-turn": "repeated-answer",
    "after-a-failed-turn": "refusal.next-request.and-an-answer",
    "over-a-lost-connection": "resend.mid-tool",
}


def _play(provider: Provider, name: str) -> None:
    """A plain Turn comes first, which shows that the tool takes its arguments."""
    conversation, episode = Conversation(provider), Episode.named(name)
    if conversation.within_reach(episode).disturbance != episode.disturbance:
        provider.does_not_apply(f"The target cannot be put through '{episode.disturbance}'.")
    conversation.play(PLAIN)
    conversation.play(episode)
    conversation.finish()


@scenario("stop/each-tool", tuple(STOPS), proves=("STOP-11",), needs=("own-tools",), since=4)
def stopped(provider: Provider, when: str) -> None:
    """The person stops a Turn that has called the tool."""
    _play(provider, STOPS[when])


@scenario("stop/each-tool-ends", proves=("STOP-01",), needs=("own-tools",), since=4)
def ends(provider: Provider, run: Run) -> None:
    """The person stops the tool at work, which has not been declared as one that finishes."""
    run.witness.tool("polite")
    _play(provider, STOPS["in-the-call"])


@scenario("history/each-tool", tuple(ENDINGS), proves=("HIST-10",), needs=("own-tools",), since=4)
def remembered(provider: Provider, how: str) -> None:
    """The tool has begun, and its Turn is cut short. Then comes the next message."""
    _play(provider, ENDINGS[how])


@scenario(
    "stop/each-tool-asks", ("allowed", "denied"), proves=("STOP-06",), needs=("own-tools",), since=4
)
def gated(provider: Provider, run: Run, answer: str) -> None:
    """The model calls the tool, and the person answers. After a denial it is allowed after all."""
    run.start()
    if answer == "denied":
        asked = ask_for(provider, turn := provider.begin(), run.witness.tool())
        provider.play_out(turn, allow=False)
        if "ASK-02" not in run.identity.untestable:
            run.settled(run.permit(asked, allow=True))
            provider.answer_until("rest", lambda state: not state.live, allow=False)
    (turn := provider.begin()).call(tool := run.witness.tool())
    provider.play_out(turn)
    provider.expect_a_run_of(tool)


@scenario("consent/each-tool", tuple(REPEATS), proves=("ASK-02",), needs=("own-tools",), since=4)
def once(provider: Provider, how: str) -> None:
    """The tool is allowed, and the same answer comes again."""
    _play(provider, REPEATS[how])


@scenario(
    "loop/each-tool",
    ("the-service-fails", "the-answer-is-lost"),
    proves=("LOOP-06",),
    needs=("own-tools",),
    since=4,
)
def failing(provider: Provider, run: Run, how: str) -> None:
    """The service answers with a 500, or takes the request and drops the connection."""
    run.start()
    for tool in map(run.witness.tool, ("quick", "failing" if how.endswith("fails") else "crashes")):
        (turn := provider.begin()).call(tool)
        provider.play_out(turn)
        provider.expect_a_run_of(tool)
    provider.next_message()
