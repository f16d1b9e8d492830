"""Each moment takes a Turn whose first request is held, and brings it to a point."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from turnproof.journey import Manner, Provider, Tool, Turn
from turnproof.protocol import Operation, Permission, RunState
from turnproof.witness.exchange import THOUGHT

HALF = "Half of it, "
BACK_OFF_S = 2


@dataclass
class Held:
    turn: Turn
    waiting: Tool | None = None
    """It has been called, wholly or in part, and has not been allowed."""
    running: Tool | None = None
    finished: Tool | None = None
    sends: list[tuple[str, Operation]] = field(default_factory=list)
    """The messages that the person has sent during the Turn."""


@dataclass
class Details:
    """What a moment leaves open. The defaults are the plainest."""

    calls: int = 1
    shape: Manner = "polite"
    """That of the call which is running at the moment."""
    manner: Manner = "quick"
    """That of a call which has ended before it."""
    output: Callable[[str], tuple[bytes, ...]] | None = None
    """What that call prints, given its own word."""
    extras: tuple[Any, ...] = ()
    """What else that call does. See `Tool.extras`."""
    again: Tool | None = None
    """The first call is the very same as this earlier one."""
    has_text: bool = False
    """The model says something before its calls."""
    back_off_s: int = BACK_OFF_S
    made: list[Tool] = field(default_factory=list)

    def batch(self, provider: Provider, *stays: int, least: int = 1) -> list[Tool]:
        """The calls of one answer, of which those at the places `stays` go on running."""
        witness, size = provider.run.witness, max(self.calls, least)
        manners: list[Manner] = ["quick"] * size
        manners[odd := 0 if stays else (size - 1) // 2] = self.manner
        for place in stays:
            manners[place] = self.shape
        tools = [witness.same_call_as(self.again, manners.pop(0))] if self.again else []
        tools += map(witness.tool, manners)
        for tool in tools:
            tool.prints = (output_of(tool).encode(),)
        if self.output is not None:
            tools[odd].prints = self.output(output_of(tools[odd]))
        tools[odd].extras = self.extras
        self.made += tools
        return tools

    def begin_answer(self, turn: Turn) -> None:
        turn.think(THOUGHT)
        if self.has_text:
            turn.speak()


@dataclass(frozen=True)
class Moment:
    script: Callable[[Provider, Turn, Details], Held]
    answer: Literal["not begun", "begun", "over"]
    """How far the model has got with the latest request."""
    has_an_effect: bool = False
    """A call has run to its end."""
    needs: tuple[str, ...] = ()
    of: str | None = None
    """A profile that only a runtime with this moment would declare."""

    def reach(self, provider: Provider, turn: Turn, details: Details | None = None) -> Held:
        return self.script(provider, turn, details or Details())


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
    _run_them(provider, turn, *tools)


def _run_them(provider: Provider, turn: Turn, *tools: Tool) -> None:
    turn.call(*tools)
    provider.expect("a request after the call", provider.next_round(turn), True)
    if not (has_run := all(tool.runs for tool in tools)):  # LOOP-02 judges an ended Turn
        provider.play_out(turn)
        provider.give_it_a_moment("run it after all", moments=1.1)
    provider.expect("that each has run", has_run, True)


def show_that_a_call_can_run(provider: Provider) -> None:
    """The control for "it did not run", which a wrongly named tool would keep as well."""
    round_with(provider, turn := provider.begin(), provider.run.witness.tool())
    provider.play_out(turn)


def need_a_posix_shell(provider: Provider) -> None:
    if sys.platform == "win32" or not provider.run.witness.has_a_shell:
        provider.does_not_apply("The target has no POSIX shell.")


def in_place_of_the_shell(provider: Provider, *manners: Manner) -> list[Tool]:
    """Some shells outlive their command, and the runtime then sees a status of the shell's own."""
    need_a_posix_shell(provider)
    (turn := provider.begin()).call_line("exec printf %s-%s it works")
    has_worked = provider.next_round(turn) and "it-works" in str(turn.request.parts("result"))
    provider.play_out(turn)
    if not has_worked:
        provider.does_not_apply("The target's tool runs no line that begins with `exec`.")
    tools = [tool_with_output(provider) for _ in manners]
    for tool, manner in zip(tools, manners, strict=True):
        tool.manner, tool.words = manner, ("exec", *tool.words)
    return tools


def ask_for(provider: Provider, turn: Turn, tool: Tool, *others: Tool) -> Permission:
    """The model calls the tools. Gives the first request, which is left open."""
    runs, earlier = tool.runs, provider.run.read().permissions

    def requests_in(state: RunState) -> list[Permission]:
        return [each for each in state.permissions if each not in earlier]

    turn.call(tool, *others)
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


def _before_first_byte(_: Provider, turn: Turn, __: Details) -> Held:
    return Held(turn)


def _mid_reasoning(provider: Provider, turn: Turn, _: Details) -> Held:
    if turn.think(THOUGHT, is_whole=False) is None:
        provider.does_not_apply("The target asks for no signed reasoning.")
    return _streamed(provider, Held(turn))


def _mid_text(provider: Provider, turn: Turn, _: Details) -> Held:
    turn.think(THOUGHT)
    turn.speak()
    return _streamed(provider, Held(turn))


def _mid_arguments(provider: Provider, turn: Turn, details: Details) -> Held:
    return _in_the_calls(provider, turn, details, is_whole=False)


def _after_a_call(provider: Provider, turn: Turn, details: Details) -> Held:
    """The call is whole and its answer is not. Some runtimes act on it already."""
    return _in_the_calls(provider, turn, details, is_whole=True)


def _in_the_calls(provider: Provider, turn: Turn, details: Details, *, is_whole: bool) -> Held:
    details.begin_answer(turn)
    *earlier, last = details.batch(provider)
    for tool in earlier:
        turn.begin_call(tool, is_whole=True)
    turn.begin_call(last, is_whole=is_whole)
    return _streamed(provider, Held(turn, waiting=last))


def _streamed(provider: Provider, held: Held) -> Held:
    held.turn.wait_until_sent()
    provider.run.let_it_arrive()
    return held


def _asking(provider: Provider, turn: Turn, details: Details) -> Held:
    """In a batch, one request has been allowed and another is open."""
    details.begin_answer(turn)
    asked = ask_for(provider, turn, *(tools := details.batch(provider)))
    if len(tools) > asked.calls:
        provider.run.passed_over.add(asked)
        provider.run.permit(asked, allow=True)
        provider.run.until("another request", lambda s: provider.run.unanswered(s) or not s.live)
    return Held(turn, waiting=tools[-1])


def _just_allowed(provider: Provider, turn: Turn, details: Details) -> Held:
    """The allow is on its way, and the tool may or may not have started."""
    details.begin_answer(turn)
    [tool] = details.batch(provider, 0)
    provider.run.passed_over.add(asked := ask_for(provider, turn, tool))
    provider.run.permit(asked, allow=True)
    return Held(turn, running=tool)


def _mid_tool(provider: Provider, turn: Turn, details: Details) -> Held:
    """Where a batch runs side by side, its last call is at work too."""
    details.begin_answer(turn)
    turn.call(*(tools := details.batch(provider, 0, -1)))
    provider.allow_until_started(tools[0])
    if len(tools) > 1:
        provider.allow_for_a_moment(lambda: tools[-1].has_started)
    return Held(turn, running=tools[0])


def _mid_batch(provider: Provider, turn: Turn, details: Details) -> Held:
    """The first call has ended, the last but one runs, and the last may wait its turn."""
    details.begin_answer(turn)
    turn.call(*(tools := details.batch(provider, -2, least=3)))
    provider.allow_until_started(tools[-2])
    provider.answer_until(f"{tools[0].name} to end", lambda _: tools[0].has_ended)
    provider.allow_for_a_moment()  # and it takes in the first result
    return Held(turn, running=tools[-2], finished=tools[0])


def _next_request(provider: Provider, turn: Turn, details: Details) -> Held:
    details.begin_answer(turn)
    _run_them(provider, turn, *(tools := details.batch(provider)))
    provider.run.let_it_arrive()
    return Held(turn, finished=tools[0])


def _later_text(provider: Provider, turn: Turn, details: Details) -> Held:
    held = _next_request(provider, turn, details)
    _mid_text(provider, turn, details)
    return held


def _back_off(provider: Provider, turn: Turn, details: Details) -> Held:
    if "rate-limit" not in turn.format.asks_to_wait_on:
        provider.does_not_apply("The target's provider names no wait, so a retry may come at once.")
    held = _next_request(provider, turn, details)
    turn.refuse("rate-limit", wait_s=details.back_off_s)
    provider.give_it_a_moment("read the refusal", lambda: turn.is_dropped)
    provider.run.let_it_arrive()
    if provider.run.read().live is None:
        provider.does_not_apply("The target does not wait and retry after a rate limit.")
    return held


def _retried_request(provider: Provider, turn: Turn, details: Details) -> Held:
    held = _next_request(provider, turn, details)
    turn.refuse("rate-limit", wait_s=1)
    if not provider.next_round(turn):
        provider.does_not_apply("The target does not retry after a rate limit.")
    return held


def _compaction(provider: Provider, turn: Turn, details: Details) -> Held:
    _after_the_turn(provider, turn, details)
    provider.expect("the first Turn's outcome", provider.run.outcome(turn), "completed")
    turn = provider.begin()
    if not provider.hold_compaction(turn):
        provider.does_not_apply("After an overflow the target asks the model nothing in that Turn.")
    return Held(turn)


def _after_the_turn(provider: Provider, turn: Turn, details: Details) -> Held:
    held = _next_request(provider, turn, details)
    provider.play_out(turn)
    return held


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
    "back-off": Moment(_back_off, "over", has_an_effect=True, of="provider"),
    "compaction": Moment(_compaction, "not begun", needs=("compaction",), of="history"),
}
"""Journeys have a case for each of these."""
EVERY_MOMENT = {
    "after-the-turn": Moment(_after_the_turn, "over", has_an_effect=True),
    **MOMENTS,
    "just-allowed": Moment(_just_allowed, "over"),
    "later-text": Moment(_later_text, "begun", has_an_effect=True),
    "retried-request": Moment(_retried_request, "not begun", has_an_effect=True, of="provider"),
}
"""With those that only generated cases and the explorer have."""
