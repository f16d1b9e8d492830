"""Two conversations side by side, and one that has grown too long."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from turnproof.base.errors import Inconclusive
from turnproof.journey import Provider, Run, Turn, Variant, rule, scenario
from turnproof_scenarios.crossing.moments import MOMENTS, round_with, tool_with_output

_PAGE = b"".join(b"line %03d of a long listing, as a search of a project would print it\n" % n
                 for n in range(350))  # fmt: skip
# Twelve pages are some 70,000 tokens, which is more than a runtime would keep word for word.
TURNS = {
    "at-a-message": [[1], [3], [2, 2], [1, 3], []],
    "after-a-call": [[2], [3, 1], [1, 3, 2]],
    "in-one-long-turn": [[3, 2, 3, 1, 3]],
}
"""For each Turn, how many calls each of its rounds has. The last request overflows."""


@scenario("history/two-conversations", proves=("HIST-06",), one_store=True)
def two_conversations(run: Run, provider: Provider) -> None:
    """Each has a tool's output, and both then ask for the very same call. One is allowed."""
    run.start()
    turns, tools, same = (
        [],
        [tool_with_output(provider), tool_with_output(provider)],
        run.witness.tool(),
    )
    for number, tool in enumerate(tools, 1):
        run.switch(number)
        turns.append(turn := provider.begin())
        round_with(provider, turn, tool)
        turn.call(same)
        if run.question(same) is None:
            run.does_not_apply("The target has run the call without asking, which is STOP-06.")

    with rule("HIST-06"):
        assert len(run.read().permissions) == 1, "each shows its own request alone"
    provider.play_out(turns[1])
    provider.next_message()
    run.switch(1)
    with rule("HIST-06"):
        assert run.witness.runs_of(same) == 1, (
            "an allow runs the call in its own conversation alone"
        )
        assert len(run.read().permissions) == 1, "the other's request is still open"
    provider.play_out(turns[0], allow=False)
    provider.next_message()


@scenario("history/stop-in-another", ("mid-text", "asking", "mid-tool"), one_store=True)
def stop_in_another(run: Run, provider: Provider, when: str) -> None:
    """Two conversations are at the same moment of a Turn. The older is stopped."""
    run.start()
    stopped = MOMENTS[when].reach(provider, provider.begin())
    run.switch(2)
    spared = MOMENTS[when].reach(provider, provider.begin())

    run.switch(1)
    run.interrupt(stopped.turn)
    provider.give_it_a_moment("stop", lambda: stopped.turn.is_dropped and when == "mid-text")
    run.switch(2)
    with rule("HIST-06"):
        assert run.read().live == spared.turn.id, "the other's Turn is still live"
    run.switch(1)
    run.outcome(stopped.turn)
    run.switch(2)

    with rule("HIST-06"):
        if tool := spared.running:
            assert run.witness.survivors(tool) == tool.roles, "the other's tool runs on"
            run.witness.let_it_succeed(tool)
        if when == "mid-text":
            assert not spared.turn.is_dropped, "the other's request stays open"
            spared.turn.finish()
        assert provider.play_out(spared.turn) == "completed", "the other's Turn completes"
        if when == "asking" and spared.waiting:
            assert run.witness.runs_of(spared.waiting) == 1, "its call can run"


@scenario(
    "history/overflow",
    (
        *TURNS,
        *(Variant(where, since=4) for where in ("twice", "in-one-batch", "of-the-summary-too")),
        Variant("inside-a-stream", needs=("other-servers",), since=4),
    ),
    proves=("HIST-07",),
    one_store=True,
)
def overflow(run: Run, provider: Provider, where: str) -> None:
    """The provider refuses a request as too long, and so every later one that is as long."""
    run.witness.need_a_command_line()  # whose output makes the conversation long
    run.start()
    *earlier, last = [[12]] if where == "in-one-batch" else TURNS.get(where, TURNS["after-a-call"])
    with _after_an_overflow(provider) if where == "twice" else nullcontext():
        for rounds in earlier:
            run.expect("the outcome", provider.play_out(_turn_of(provider, rounds)), "completed")
        turn = _turn_of(provider, last)
    provider.be_strict()
    if where == "inside-a-stream":
        if not (turn.format.has_dialects and turn.request.streams):
            run.does_not_apply("No server of the target's format is known to refuse in that way.")
        turn.frame("gateway")

    provider.overflow(turn, of_every_kind=where == "of-the-summary-too")
    provider.play_out(turn)
    came, _ = provider.next_message()

    with rule("HIST-07"):
        # A longer one has more in it, such as the order to write a summary.
        sizes = [each.size for each in provider.requests_after(turn)]
        sizes = [size for size in sizes if size <= turn.request.size] or sizes
        assert min(sizes[:1], default=turn.request.size) < turn.request.size, "the next is smaller"
        assert came == "answered", "the conversation goes on"


@scenario(
    "history/two-summaries", needs=("conversations",), proves=("HIST-06",), one_store=True, since=4
)
def two_summaries(run: Run, provider: Provider) -> None:
    """One conversation is refused as too long, and then another."""
    run.witness.need_a_command_line()
    provider.speak_in_full()  # so that each summary has a word of its own
    run.start()
    for number in (1, 2):
        run.switch(number)
        provider.next_message()
        with _after_an_overflow(provider):
            provider.next_message()


@contextmanager
def _after_an_overflow(provider: Provider) -> Iterator[None]:
    """A runtime that has learnt the window may ask for a summary where a round is expected."""
    provider.overflow(turn := _turn_of(provider, TURNS["in-one-long-turn"][0]))
    provider.play_out(turn)
    provider.take_any_size()
    known = len(provider.requests_after(turn))
    try:
        yield
    except Inconclusive:
        sizes = [each.size for each in provider.requests_after(turn)[known:]]
        if sizes and 2 * sizes[-1] < max(sizes):
            provider.does_not_apply("After one overflow, the target makes room before the next.")
        raise


def _turn_of(provider: Provider, rounds: list[int]) -> Turn:
    turn = provider.begin()
    for calls in rounds:
        round_with(
            provider, turn, *(provider.run.witness.tool(prints=[_PAGE]) for _ in range(calls))
        )
    return turn


@scenario("history/unusual-message", one_store=True, since=4)
def unusual_message(run: Run, provider: Provider) -> None:
    """A message has many lines, scripts and separators. Another follows, after any restart."""
    if run.identity.speaks == "terminal":
        run.does_not_apply("A terminal cannot be given such a message as it stands.")
    run.start()
    # For a coding agent it is more than a pipe holds. An application may rightly refuse as much.
    lines = 2000 if run.witness.has_a_shell else 20
    more = "".join(f'\n{n}: "naïve" \\ 日本語\u2028🙂\r' for n in range(lines)) + "\nThe end."
    provider.play_out(provider.begin(more))
    with rule("HIST-02", timed=True), run.recovering():
        if run.declares("resume"):
            run.restart()
        assert provider.next_message().came == "answered", "the next message is answered"
