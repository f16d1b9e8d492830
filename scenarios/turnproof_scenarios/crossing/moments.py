"""Each moment takes a Turn whose first request is held, and brings it to a point."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from turnproof.base.errors import Inconclusive
from turnproof.journey import Provider, Tool, Turn
from turnproof.protocol import Permission, RunState

THOUGHT = "  First I look, naïvely.\nThen I act. \n"
"""Its white space and its accent tempt a runtime to tidy it."""
HALF = "Half of it, "
BACK_OFF_S = 2


@dataclass
class Held:
    turn: Turn
    waiting: Tool | None = None
    """It has been called, wholly or in part, and has not been allowed."""
    running: Tool | None = None
    finished: Tool | None = None


@dataclass(frozen=True)
class Moment:
    reach: Callable[[Provider, Turn], Held]
    answer: Literal["not begun", "begun", "over"]
    """How far the model has got with the latest request."""
    has_an_effect: bool = False
    """A call has run to its end."""
    needs: tuple[str, ...] = ()
    of: str | None = None
    """A profile that only a runtime with this moment would declare."""


def tool_with_output(provider: Provider, *, is_slow: bool = False) -> Tool:
    """A quick tool that prints a word of its own, which `output_of` gives."""
    tool = provider.run.witness.tool()
    tool.prints = (output_of(tool).encode(), *([b"\n"] * (3 if is_slow else 0)))
    return tool


def output_of(tool: Tool) -> str:
    return tool.name.replace("job", "outcome")


def round_with(provider: Provider, turn: Turn, *tools: Tool) -> None:
    """The model calls them, they are allowed, and the request with their results is held."""
    turn.think(THOUGHT)
    turn.call(*tools)
    provider.expect("a request after the call", provider.next_round(turn), True)
    provider.expect("that each has run", all(tool.runs for tool in tools), True)


def show_that_a_call_can_run(provider: Provider) -> None:
    """The control for "it did not run", which a wrongly named tool would keep as well."""
    round_with(provider, turn := provider.begin(), provider.run.witness.tool())
    provider.play_out(turn)


def expect_a_run_of(provider: Provider, *tools: Tool) -> None:
    """They were allowed, and their Turn is over. LOOP-02 gives them a moment more."""
    provider.give_it_a_moment("run what was allowed", lambda: all(tool.runs for tool in tools))
    if not all(tool.runs for tool in tools):
        raise Inconclusive(
            "A call that was allowed has not run, so nothing shows what the allow does.",
            "Check with `turnproof doctor` that the target's tool can run a command.",
        )


def ask_for(provider: Provider, turn: Turn, tool: Tool) -> Permission:
    """The model calls the tool. Gives its request, which is left open."""
    runs, earlier = tool.runs, provider.run.read().permissions

    def requests_in(state: RunState) -> list[Permission]:
        return [each for each in state.permissions if each not in earlier]

    turn.call(tool)
    state = provider.run.until(
        "a permission request", lambda s: requests_in(s) or tool.runs > runs or not s.live
    )
    if tool.runs > runs:
        provider.does_not_apply("The target has run the call without asking, which is STOP-06.")
    provider.expect("a request for the call", bool(requests_in(state)), True)
    return requests_in(state)[0]


def allow_once(provider: Provider, turn: Turn, tool: Tool) -> None:
    """The call is asked for, allowed and run, and the request with its result is held."""
    ask_for(provider, turn, tool)
    provider.expect("a request after the call", provider.next_round(turn), True)
    provider.expect("the runs", provider.run.witness.runs_of(tool), 1)


def _before_first_byte(_: Provider, turn: Turn) -> Held:
    return Held(turn)


def _mid_reasoning(provider: Provider, turn: Turn) -> Held:
    if turn.think(THOUGHT, is_whole=False) is None:
        provider.does_not_apply("The target asks for no signed reasoning.")
    return _streamed(provider, Held(turn))


def _mid_text(provider: Provider, turn: Turn) -> Held:
    turn.think(THOUGHT)
    turn.say(HALF)
    return _streamed(provider, Held(turn))


def _mid_arguments(provider: Provider, turn: Turn) -> Held:
    turn.think(THOUGHT)
    turn.begin_call(tool := tool_with_output(provider))
    return _streamed(provider, Held(turn, waiting=tool))


def _after_a_call(provider: Provider, turn: Turn) -> Held:
    """The call is whole and its answer is not. Some runtimes act on it already."""
    turn.think(THOUGHT)
    turn.begin_call(tool := tool_with_output(provider), is_whole=True)
    return _streamed(provider, Held(turn, waiting=tool))


def _streamed(provider: Provider, held: Held) -> Held:
    held.turn.wait_until_sent()
    provider.run.let_it_arrive()
    return held


def _asking(provider: Provider, turn: Turn) -> Held:
    turn.think(THOUGHT)
    ask_for(provider, turn, tool := tool_with_output(provider))
    return Held(turn, waiting=tool)


def _mid_tool(provider: Provider, turn: Turn) -> Held:
    turn.think(THOUGHT)
    turn.call(tool := provider.run.witness.tool("polite"))
    provider.allow_until_started(tool)
    return Held(turn, running=tool)


def _mid_batch(provider: Provider, turn: Turn) -> Held:
    """Of three calls the first has ended, the second runs, and the third may wait its turn."""
    first, second, third = (
        tool_with_output(provider),
        provider.run.witness.tool("polite"),
        tool_with_output(provider),
    )
    turn.think(THOUGHT)
    turn.call(first, second, third)
    provider.allow_until_started(second)
    provider.answer_until(f"{first.name} to end", lambda _: first.has_ended)
    provider.allow_for_a_moment()  # and it takes in the first result
    return Held(turn, running=second, finished=first)


def _next_request(provider: Provider, turn: Turn) -> Held:
    round_with(provider, turn, tool := tool_with_output(provider))
    provider.run.let_it_arrive()
    return Held(turn, finished=tool)


def back_off(provider: Provider, turn: Turn, wait_s: int = BACK_OFF_S) -> Held:
    held = _next_request(provider, turn)
    turn.refuse("rate-limit", wait_s=wait_s)
    provider.give_it_a_moment("read the refusal", lambda: turn.is_dropped)
    provider.run.let_it_arrive()
    if provider.run.read().live is None:
        provider.does_not_apply("The target does not wait and retry after a rate limit.")
    return held


def _compaction(provider: Provider, turn: Turn) -> Held:
    round_with(provider, turn, tool_with_output(provider))
    provider.expect("the first Turn's outcome", provider.play_out(turn), "completed")
    turn = provider.begin()
    if not provider.hold_compaction(turn):
        provider.does_not_apply("After an overflow the target asks the model nothing in that Turn.")
    return Held(turn)


MOMENTS = {
    "before-first-byte": Moment(_before_first_byte, "not begun"),
    "mid-reasoning": Moment(_mid_reasoning, "begun", of="history"),
    "mid-text": Moment(_mid_text, "begun"),
    "mid-arguments": Moment(_mid_arguments, "begun"),
    "after-a-call": Moment(_after_a_call, "begun"),
    "asking": Moment(_asking, "over"),
    "mid-tool": Moment(_mid_tool, "over"),
    "mid-batch": Moment(_mid_batch, "over", has_an_effect=True),
    "next-request": Moment(_next_request, "not begun", has_an_effect=True),
    "back-off": Moment(back_off, "over", has_an_effect=True, of="provider"),
    "compaction": Moment(_compaction, "not begun", needs=("compaction",), of="history"),
}
