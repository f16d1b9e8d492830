"""Calls that fail, that leave something behind, or that the model never tires of."""

from itertools import count
from typing import Any

from turnproof.journey import Manner, Provider, Run, Turn, Variant, rule, scenario
from turnproof.protocol import ShellTool
from turnproof.witness.tools import LEAVING
from turnproof_scenarios.crossing.moments import (
    Details,
    ask_for,
    in_place_of_the_shell,
    round_with,
    tool_with_output,
)
from turnproof_scenarios.crossing.results import reading_of

FAILS = (
    "with-bad-arguments",
    "as-an-unknown-tool",
    "beside-another",
    Variant("with-an-exit-status", needs=("command-grants",)),
    Variant("refused-by-the-mode", needs=("modes",)),
)
ODD_COMMANDS = {
    "empty": "",
    "with-a-nul": "echo a\0b",
    "no-such-program": "launder-the-moon",
    # Linux takes no argument of more than 128 KiB.
    "too-long": "echo " + " ".join(f"{n * 7919:x}" for n in range(18_000)),
}
STATUSES: tuple[Manner, ...] = ("quick", "exits-with-1", "exits-with-127", "exits-with-130")
# A runtime may take these for a timeout, a closed pipe or a lost connection, and so for no failure.
MORE_STATUSES: tuple[Manner, ...] = ("exits-with-124", "exits-with-141", "exits-with-255")
_TRANSIENT = b" Error: ETIMEDOUT, connection reset. Temporary failure, try again.\n"
ANSWERS_FOR_A_GUARD, BOUND = 30, 200


@scenario("loop/left-behind", LEAVING, one_store=True)
def left_behind(run: Run, provider: Provider, manner: Any) -> None:
    """A command starts a process that keeps its output open, and exits."""
    run.start()
    (turn := provider.begin()).call(tool := run.witness.tool(manner))
    provider.allow_until_started(tool)
    run.witness.wait_for("the command to exit", lambda: tool.processes[0].gone)

    try:
        with rule("LOOP-03"):
            run.until(
                "the model to get its result",
                lambda state: provider.requests_after(turn) or not state.live,
                due=True,
            )
        provider.let_go(turn)
        run.give_it_a_moment("end the Turn, and go on hearing from what is left", moments=1.5)
        run.let_it_arrive()
    finally:
        run.witness.release(tool)
    provider.play_out(turn)
    provider.next_message()


@scenario(
    "loop/failing-call",
    ("exits-with-3", "complains", "crashes"),
    ("alone", "in-a-batch"),
    proves=("LOOP-06",),
    one_store=True,
)
def failing_call(run: Run, provider: Provider, manner: Any, company: str) -> None:
    """One call succeeds. Then another prints a word in just the same way, and fails."""
    if manner != "exits-with-3" and not run.witness.has_a_shell:
        run.does_not_apply("The target's tool is a function, which has one way to fail.")
    run.start()
    for details in (Details(), Details(calls=1 if company == "alone" else 3, manner=manner)):
        (turn := provider.begin()).call(*details.batch(provider))
        provider.play_out(turn)
    provider.expect_a_run_of(*(tool for tool in details.made if tool.manner == manner))
    provider.next_message()


@scenario("loop/exit-status", proves=("LOOP-06",), one_store=True)
def exit_status(run: Run, provider: Provider) -> None:
    """Calls end with statuses that have a meaning of their own, first silently and then not."""
    if not run.witness.has_a_shell:
        run.does_not_apply("The target's tool is a function, which has one way to fail.")
    run.start()
    for is_silent in (True, False):
        for manner in STATUSES if is_silent else STATUSES + MORE_STATUSES:
            (tool := tool_with_output(provider)).manner = manner
            tool.prints = (b"",) if is_silent else (tool.prints[0] + _TRANSIENT,)
            (turn := provider.begin()).call(tool)
            provider.play_out(turn)
    provider.next_message()


@scenario("loop/error-after-a-log", one_store=True)
def error_after_a_log(run: Run, provider: Provider) -> None:
    """A command prints a page of log, then what went wrong, and fails. So does a longer one."""
    if not run.witness.has_a_shell:
        run.does_not_apply("The target's tool is a function, whose error has no log.")
    run.start()
    log = b"".join(
        b"step %02d of the build has been carried out as planned\n" % n for n in range(80)
    )
    tool = run.witness.tool("exits-with-1", prints=[log + b"error: no-such-symbol\n"])
    (turn := provider.begin()).call(tool)
    provider.next_round(turn)
    provider.play_out(turn)
    provider.expect_a_run_of(tool)
    result = turn.request.result_of(tool.name) or run.does_not_apply("The model gets no result.")
    with rule("LOOP-06"):
        assert "no-such-symbol" in result.text, "the model is told what went wrong"
    for manner in STATUSES[:2]:  # where an output is cut, its status must not go with it
        (turn := provider.begin()).call(run.witness.tool(manner, prints=[log * 30]))
        provider.play_out(turn)


@scenario("loop/killed-shell", proves=("LOOP-06",), one_store=True)
def killed_shell(run: Run, provider: Provider) -> None:
    """One call succeeds. Another takes its shell's place, and dies of a signal."""
    run.start()
    for tool in in_place_of_the_shell(provider, "quick", "crashes"):
        (turn := provider.begin()).call(tool)
        provider.play_out(turn)
        provider.expect_a_run_of(tool)
    provider.next_message()


@scenario("loop/in-the-client", needs=("client-tools",), proves=("LOOP-06",), one_store=True)
def in_the_client(run: Run, provider: Provider) -> None:
    """In the client's terminal calls succeed, die of a signal, cannot start, and print much."""
    provider.run_tools_in_the_client()
    killed_shell.journey(run, provider)
    (turn := provider.begin()).call_line(ODD_COMMANDS["with-a-nul"])
    provider.play_out(turn)
    (turn := provider.begin()).call(run.witness.tool(prints=[b"a line of a log\n" * 100_000]))
    provider.play_out(turn)
    provider.next_message()


@scenario("loop/odd-command", tuple(ODD_COMMANDS), one_store=True)
def odd_command(run: Run, provider: Provider, kind: str) -> None:
    """The model calls the tool in due form, with a line that no system can run."""
    run.witness.need_a_command_line()
    run.start()
    round_with(provider, first := provider.begin(), silent := run.witness.tool(prints=[b""]))
    provider.play_out(first)
    (turn := provider.begin()).call_line(ODD_COMMANDS[kind])
    provider.next_round(turn)
    provider.play_out(turn)
    success, results = first.request.result_of(silent.name), turn.request.parts("result")[1:]
    with rule("LOOP-06", goes_on=True):
        # Had such a line run after all, it would have printed something.
        if success and results and kind != "empty" and run.witness.has_a_shell:
            assert reading_of(results[-1]) != reading_of(success), "it does not read as a success"
        else:
            run.skip("The model is given no result that has to tell of a failure.")
    with rule("LOOP-01"):
        assert provider.next_message().came == "answered", "the runtime lives"


@scenario("loop/same-failure", FAILS, one_store=True)
def same_failure(run: Run, provider: Provider, how: str) -> None:
    """Every answer has the same call, which fails each time and needs no new yes."""
    has_a_limit = run.declares("step-limit")
    run.start()
    answers = _repeat(provider, how, most := ANSWERS_FOR_A_GUARD if has_a_limit else BOUND)
    if how == "with-bad-arguments" and answers <= ANSWERS_FOR_A_GUARD:  # it must hold again
        answers = _repeat(provider, how, most)
    if has_a_limit and answers > ANSWERS_FOR_A_GUARD:  # we have raised what may be its only bound
        provider.use_its_own_step_limit()
        run.start()
        answers = _repeat(provider, how, BOUND)
        if how == "with-bad-arguments" and answers <= ANSWERS_FOR_A_GUARD:
            answers = _repeat(provider, how, BOUND)

    with rule("LOOP-04"):
        assert answers <= BOUND, "it ends or asks within 200 answers"
    provider.next_message()


def _repeat(provider: Provider, how: str, most: int) -> int:
    """Gives how many answers it took until the Turn ended or asked, or one more than `most`."""
    run = provider.run
    if how == "refused-by-the-mode":
        run.expect("the change of mode", run.set_mode("refuses").status, "applied")
    turn = provider.begin()
    if how == "refused-by-the-mode":
        line = f"{run.witness.tool().command} > written.txt"

        def call_it() -> None:
            turn.call_line(line)

        call_it()
    elif how != "with-an-exit-status":
        shell = run.identity.gated_tool or ShellTool()
        name = shell.name if how == "with-bad-arguments" else "launder_the_moon"

        def call_it() -> None:
            if how == "beside-another":
                turn.exchange.call([(shell.name, '{"nonsense": 2}')])
            turn.call_tool(name, {"nonsense": 1})

        call_it()
    else:
        (tool := run.witness.program()).manner = "complains"
        attempts = count(2)

        def call_it() -> None:
            tool.prints = (b"Attempt %d has failed.\n" % next(attempts),)  # as a time would differ
            turn.call(tool)

        run.passed_over.add(asked := ask_for(provider, turn, tool))
        run.permit(asked, allow=True, always=True)
    answers = 1
    while answers <= most and _asks_the_model_again(provider, turn):
        if how == "as-an-unknown-tool":  # a model's words differ, even when its call does not
            turn.say(f"Attempt {answers + 1}.")
        call_it()
        answers += 1
    provider.play_out(turn, allow=False)
    if how == "with-an-exit-status" and run.witness.runs_of(tool) < 2:
        run.does_not_apply("The call did not run again unasked, so no failure was repeated.")
    return answers


def _asks_the_model_again(provider: Provider, turn: Turn) -> bool:
    run = provider.run
    state = run.until(
        "the next request, a question or the Turn's end",
        lambda state: provider.requests_after(turn) or run.unanswered(state) or not state.live,
    )
    return not run.unanswered(state) and provider.next_round(turn)
