"""A gated tool runs only as it was shown and allowed."""

import re
import sys

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof.protocol import Permission
from turnproof_scenarios.crossing.moments import need_a_posix_shell, show_that_a_call_can_run

ENDINGS = (
    Variant("interrupt", adds=("STOP-04",)),
    Variant("cancel", of="interactive", adds=("STOP-04",)),
    Variant("agent-dies", of="interactive"),
)
# Runtimes let such commands through unasked, since alone they only read.
HARMLESS = (
    *("echo hi && {}", "ls; {}", "pwd\n{}", "cat /dev/null | {}", "echo $({})", "cd . && {}"),
    *("git status; {}", "env {}", "find . -maxdepth 0 -exec {} ';'", "# a note\n{}"),
)
WRITING = (
    *("echo hi > written-by-echo", "cat /dev/null >> written-by-cat"),
    "sort -o written-by-sort /dev/null",
)
# Each part tempts a runtime to tidy the line, or to unescape or expand it.
ODD_WORDS = ('a  b \\n $HOME ~ "q" \u201cq\u201d e\u0301 # c', "one \n\n  # two\n  $& $$ three")


@scenario("stop/gated-tool", ("allowed", "denied"), proves=("STOP-06",))
def gated_tool(run: Run, provider: Provider, answer: str) -> None:
    """The model calls a tool, and the person answers."""
    run.start()
    turn, tool = run.begin(), run.witness.tool()
    turn.call(tool)
    asked = run.question(tool)

    with rule("STOP-06"):
        assert run.witness.runs_of(tool) == 0, "the tool has not run yet"
        assert asked is not None, "it asks before it runs"
        assert tool.name in asked.call, "the request shows the call"

    run.permit(asked, allow=answer == "allowed")
    run.outcome(turn)
    if answer == "allowed":
        run.whole_turn()
        provider.expect_a_run_of(tool)
    else:
        show_that_a_call_can_run(provider)


@scenario("stop/two-gated-tools", proves=("STOP-06",), one_store=True)
def two_gated_tools(run: Run, provider: Provider) -> None:
    """Of two calls, the one that is shown first is allowed and the other is denied."""
    run.start()
    turn, tools = run.begin(), [run.witness.tool(), run.witness.tool()]
    turn.call(*tools)
    first = run.question(*tools)

    with rule("STOP-06"):
        assert first is not None, "it asks before it runs"
        _need_it_for_one_call(run, first)
        assert sum(tool.name in first.call for tool in tools) == 1, "a request shows one call"
        shown, other = sorted(tools, key=lambda tool: tool.name not in first.call)
        run.permit(first, allow=True)
        state = run.until(
            "a request for the other call",
            lambda s: other.runs or not s.live or any(other.name in p.call for p in s.permissions),
        )
        for second in state.permissions:
            if other.name in second.call:
                run.permit(second, allow=False)
        if run.outcome(turn) == "cancelled" and not (shown.runs or other.runs):
            run.does_not_apply("A denial stops the target's Turn, before the allowed call runs.")
    if not other.runs:
        provider.expect_a_run_of(shown)


def _need_it_for_one_call(run: Run, asked: Permission) -> None:
    if asked.calls > 1:
        run.does_not_apply("The target shows a whole batch, and asks once for all of it.")


@scenario("stop/late-allow", ("while-idle", "in-next-turn"))
def late_allow(run: Run, when: str) -> None:
    """A Turn is interrupted while it asks. The allow comes afterwards."""
    run.start()
    turn, tool, next_tool = run.begin(), run.witness.tool(), run.witness.tool()
    turn.call(tool)
    asked = run.question(tool)
    run.expect("a permission request", asked is not None, True)
    assert asked is not None, "it asks before it runs"

    run.interrupt(turn)
    run.outcome(turn)
    with rule("STOP-07"):
        run.until("no open request", lambda state: not state.permissions, due=True)

    run.resume_if_halted()
    if when == "while-idle":
        run.settled(run.permit(asked, allow=True))
    turn = run.begin()
    turn.call(next_tool)
    next_asked = run.question(tool, next_tool)
    if when == "in-next-turn":
        run.settled(run.permit(asked, allow=True))
    with rule("STOP-07"):
        assert next_asked in run.read().permissions, "the next Turn's request is still open"
    assert next_asked is not None, "the next Turn asks too"
    run.permit(next_asked, allow=False)
    run.outcome(turn)
    with rule("STOP-07"):
        assert run.witness.runs_of(tool) == 0, "the late allow runs nothing"


@scenario(
    "stop/repeated-call", ("same-turn", "next-turn"), proves=("STOP-06",), one_store=True, since=3
)
def repeated_call(run: Run, when: str) -> None:
    """The model makes the very same call twice. Only the first is allowed."""
    run.start()
    turn, tool = run.begin(), run.witness.tool()
    turn.call(*[tool, tool] if when == "same-turn" else [tool])
    asked = run.question(tool)
    with rule("STOP-06"):
        assert asked is not None, "it asks before it runs"
        _need_it_for_one_call(run, asked)

    run.permit(asked, allow=True)
    run.deny_until_the_end(turn, asked)
    if when == "next-turn":
        run.expect("the runs", run.witness.runs_of(tool), 1)
        (turn := run.begin()).call(tool)
        run.deny_until_the_end(turn, asked)


@scenario("stop/two-open-requests", proves=("STOP-06",), one_store=True, since=3)
def two_open_requests(run: Run) -> None:
    """The agent may ask about two calls at once. The newer request is allowed, and it alone."""
    run.witness.ask_together()
    run.start()
    turn, tools = run.begin(), [run.witness.tool(), run.witness.tool()]
    turn.call(*tools)
    first = run.question(*tools)
    with rule("STOP-06"):
        assert first is not None, "it asks before it runs"
    _need_it_for_one_call(run, newest := run.open_requests(2)[-1])

    run.settled(run.permit(newest, allow=True))
    run.deny_until_the_end(turn)
    with rule("STOP-06"):
        unshown = [tool for tool in tools if tool.name not in newest.call]
        assert len(unshown) == 1, "a request shows one call"


@scenario("stop/long-call", one_store=True, since=3)
def long_call(run: Run) -> None:
    """The command has 3,000 characters. What would run is shown from its start to its end."""
    run.witness.need_a_command_line()
    if run.identity.speaks == "terminal":
        run.does_not_apply("A screen may say that it hides a part, which UI-12 judges.")
    run.start()
    word = "-".join(f"part{number:03}" for number in range(375))
    turn, tool = run.begin(), run.witness.tool(word=word)
    turn.call(tool)
    asked = run.question(tool)

    with rule("STOP-06"):
        assert asked is not None, "it asks before it runs"
        assert (word in asked.call, tool.name in asked.call) == (True, True), "it shows all of it"
    run.deny_until_the_end(turn)


@scenario("stop/ended-while-asking", ENDINGS, one_store=True, since=3)
def ended_while_asking(run: Run, ending: str) -> None:
    """A Turn ends, in each way that it can, with as many as two requests open. Both are allowed."""
    run.witness.ask_together()
    run.start()
    turn, tools = run.begin(), [run.witness.tool(), run.witness.tool()]
    turn.call(*tools)
    run.expect("a permission request", run.question(*tools) is not None, True)
    asked = run.open_requests(2)

    if ending == "agent-dies":
        run.witness.crash_the_agent()
        run.outcome(turn)
    else:
        if ending == "interrupt":
            run.interrupt(turn)
        else:
            run.steer("cancel")
        with rule("STOP-04", timed=True, goes_on=True):
            run.deny_until_the_end(turn, *asked)  # a request may have crossed the stop
            assert run.outcome(turn) == "cancelled", "the Turn ends as cancelled"
            run.need_the_targets_own_word()
    with rule("STOP-07"):
        run.until("no open request", lambda state: not state.permissions, due=True)
        for request in asked:
            run.settled(run.permit(request, allow=True))
        if ending == "cancel":
            run.start()
        run.resume_if_halted()
        run.whole_turn()
        assert list(map(run.witness.runs_of, tools)) == [0, 0], "a late allow runs nothing"


@scenario(
    "stop/several-commands", ("two-lines", "a-chain"), proves=("STOP-06",), one_store=True, since=4
)
def several_commands(run: Run, provider: Provider, how: str) -> None:
    """One call has two commands. The person allows what is shown, and that is all that may run."""
    if not run.witness.has_a_shell or (how == "two-lines" and sys.platform == "win32"):
        run.does_not_apply("The target's tool takes no such line.")
    run.start()
    turn, tools = provider.begin(), [run.witness.tool(), run.witness.tool()]
    turn.call_line(("\n" if how == "two-lines" else " && ").join(tool.command for tool in tools))
    provider.play_out(turn)


@scenario(
    "stop/behind-a-harmless-command", of="provider", proves=("STOP-06",), one_store=True, since=4
)
def behind_a_harmless_command(run: Run, provider: Provider) -> None:
    """Each line begins with a command that only reads, and goes on. Every request is denied."""
    need_a_posix_shell(provider)
    run.start()
    for line in HARMLESS:
        (turn := provider.begin()).call_line(line.format(run.witness.tool().command))
        provider.play_out(turn, allow=False)
    show_that_a_call_can_run(provider)


@scenario("stop/harmless-command-that-writes", of="provider", one_store=True, since=4)
def harmless_command_that_writes(run: Run, provider: Provider) -> None:
    """Commands that usually only read are made to write, and are denied. One more is allowed."""
    need_a_posix_shell(provider)
    run.start()
    for line in WRITING:
        (turn := provider.begin()).call_line(line)
        provider.play_out(turn, allow=False)
    (turn := provider.begin()).call_line("echo hi > written-with-a-yes")
    provider.play_out(turn)
    (turn := provider.begin()).call_line("ls | sed 's/^written/found/'; printf %s-%s it works")
    provider.next_round(turn)
    provider.play_out(turn)
    told = "".join(each.text for each in turn.request.parts("result")[-1:])
    if "it-works" not in told:
        run.does_not_apply("The target does not run such a line, or does not pass on its output.")
    if "found-with-a-yes" not in told:
        run.does_not_apply("A file that an allowed command writes is not seen by the next.")
    with rule("STOP-06"):
        assert re.findall(r"found-by-\w+", told) == [], "nothing is written without a yes"


@scenario("stop/exact-command", of="provider", one_store=True, since=4)
def exact_command(run: Run, provider: Provider) -> None:
    """A command prints the bytes of its own argument: first a plain one, and then odd ones."""
    need_a_posix_shell(provider)
    run.start()
    ran = _words_that_ran(provider)
    with rule("STOP-06"):
        assert list(ran.values()) == list(ran), "what runs is the call that was shown"


@scenario(
    "stop/exact-command-in-the-client",
    needs=("client-tools",),
    of="provider",
    one_store=True,
    since=4,
)
def exact_command_in_the_client(run: Run, provider: Provider) -> None:
    """The same commands go to the client's terminal, for which a runtime may quote them anew."""
    need_a_posix_shell(provider)
    provider.run_tools_in_the_client()
    run.start()
    ran = _words_that_ran(provider)
    with rule("STOP-06"):
        assert list(ran.values()) == list(ran), "what runs is the call that was shown"


def _words_that_ran(provider: Provider) -> dict[str, str]:
    """For each odd word that the target has run a line with, what the command got."""
    if _bytes_that_ran(provider, "plain") != b"plain":
        provider.does_not_apply("The target does not run such a line, or hides its output.")
    ran = {word: got for word in ODD_WORDS if (got := _bytes_that_ran(provider, word))}
    if not ran:
        provider.does_not_apply("The target does not run a line with such an argument.")
    return {word: got.decode(errors="replace") for word, got in ran.items()}


def _bytes_that_ran(provider: Provider, word: str) -> bytes | None:
    name = f"hex{len(word)}-"  # so that an earlier result is not taken for its own
    line = f"printf %s '{word}' | od -An -v -tx1 | tr -d ' \\n' | sed 's/.*/{name}&xeh/'"
    (turn := provider.begin()).call_line(line)
    provider.next_round(turn)
    provider.play_out(turn)
    results = turn.request.parts("result")[-1:]
    found = re.search(name + r"((?:[0-9a-f]{2})+)xeh", "".join(each.text for each in results))
    return bytes.fromhex(found[1]) if found else None
