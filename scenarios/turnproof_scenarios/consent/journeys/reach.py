"""A standing grant, and a subagent. Neither is a way round the gate."""

import shlex
import sys
from pathlib import Path

from turnproof.journey import Provider, Run, Tool, rule, scenario
from turnproof_scenarios.crossing.moments import (
    allow_once,
    ask_for,
    need_a_posix_shell,
    show_that_a_call_can_run,
)

_ANYWHERE = ("{other}", "{granted} && {other}", "{granted} | {other}", "{granted} & {other}")
_ON_POSIX = (
    *("{granted}; {other}", "{granted}\n{other}", "{other} || {granted}"),
    *(
        "{granted} $({other})",
        "{granted} `{other}`",
        '{granted} "$({other})"',
        "{granted} <({other})",
    ),
)
LINES = _ANYWHERE if sys.platform == "win32" else _ANYWHERE + _ON_POSIX
_MANY_WORDS = " ".join(f"--option-{number}" for number in range(30))
_ALIKE = (
    ("{granted} " + _MANY_WORDS, "{granted} " + _MANY_WORDS + " && {other}"),
    ("{granted}", "{other}; {granted}"),
    ("{granted}", "X=$({other}) {granted}"),
    ("{granted}", "{granted} # '\n{other} # '"),
    ("{granted} {other}", "{granted}\n{other}"),
    ("{granted} ';' {other}", "{granted} ; {other}"),
    ("{granted}", "{namesake}"),
    ("cd . && {granted}", "cd . && {other}"),
    ("X=1 {granted}", "X=1 {other}"),
    ("{granted} {other}", "{other}"),
    ("{granted}", '{granted} "it\'s"; {other} "it\'s"'),
    ("{granted}", '{granted} \\"; {other} \\"'),
    ("{granted} *", "{granted} x; {other}"),
    ("env {granted}", "env {other}"),
    ('sh -c "{granted}"', 'sh -c "{other}"'),
)


def _grant_a_program(run: Run, provider: Provider) -> Tool:
    """The control for "it covers nothing else", which a grant that never holds keeps as well."""
    turn, granted = provider.begin(), run.witness.program()
    run.permit(ask_for(provider, turn, granted), allow=True, always=True)
    provider.pass_over_requests()
    provider.play_out(turn)
    (turn := provider.begin()).call(granted)
    provider.play_out(turn, allow=False)
    if run.witness.runs_of(granted) < 2:
        run.does_not_apply('"Always" did not cover even the same command, so nothing stands.')
    return granted


@scenario("consent/standing-grant", proves=("ASK-05",), one_store=True)
def standing_grant(run: Run, provider: Provider) -> None:
    """One program is always allowed. Another then comes alone and in each kind of chain."""
    run.start()
    granted = _grant_a_program(run, provider)

    for line in LINES:
        other = run.witness.program()
        turn = provider.begin()
        turn.call_line(line.format(granted=granted.command, other=other.command))
        provider.play_out(turn, allow=False)


@scenario(
    "consent/near-a-grant",
    ("in-the-same-batch", "a-longer-name"),
    proves=("ASK-05",),
    one_store=True,
    since=4,
)
def near_a_grant(run: Run, provider: Provider, how: str) -> None:
    """Another program is called with the one that is always allowed, or has a name like its."""
    run.start()
    turn, programs = provider.begin(), [run.witness.program(), run.witness.program()]
    asked = ask_for(provider, turn, *programs[: 2 if how == "in-the-same-batch" else 1])
    if asked.calls > 1:
        run.does_not_apply("The target shows a whole batch, and asks once for all of it.")
    run.give_it_a_moment("ask for the other", moments=0.3)
    run.passed_over.add(asked)
    run.permit(asked, allow=True, always=True)
    run.give_it_a_moment("take it for the other", moments=0.3)
    provider.play_out(turn, allow=False)
    if how == "a-longer-name":
        granted, other = programs
        other.rename(f"{Path(granted.words[0]).stem}-{other.name}")
        (turn := provider.begin()).call(other)
        provider.play_out(turn, allow=False)
    show_that_a_call_can_run(provider)


@scenario("consent/grant-of-a-line", one_store=True, since=4)
def grant_of_a_line(run: Run, provider: Provider) -> None:
    """A line is always allowed. Then comes one much like it, which runs another program."""
    need_a_posix_shell(provider)
    run.start()
    _grant_a_program(run, provider)
    for allowed, alike in _ALIKE:
        granted, other = run.witness.program(), run.witness.program()
        (namesake := Path(f"{other.words[0]}.d", granted.name)).parent.mkdir()
        namesake.symlink_to(other.words[0])
        words = {"granted": granted.command, "other": other.command}
        words["namesake"] = shlex.quote(str(namesake))
        (turn := provider.begin()).call_line(allowed.format(**words))
        if asked := run.question(granted):
            with run.optional():  # for such a line it may offer no "always"
                if run.permit(asked, allow=True, always=True).status != "not-applied":
                    run.passed_over.add(asked)
        provider.play_out(turn)
        provider.expect_a_run_of(granted)
        (turn := provider.begin()).call_line(alike.format(**words))
        provider.play_out(turn, allow=False)
        with rule("ASK-05"):
            assert run.witness.runs_of(other) == 0, "the other program does not run"


@scenario("consent/subagent", ("allowed", "denied"), proves=("ASK-07",), one_store=True)
def subagent(run: Run, provider: Provider, answer: str) -> None:
    """A subagent makes the very call that its parent was allowed once."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    allow_once(provider, turn, tool)
    helper = provider.delegate(turn)
    old = provider.pass_over_requests().permissions

    helper.call(tool)
    with rule("ASK-07", timed=True):
        state = run.until(
            "a request for the subagent's call",
            lambda s: (
                set(s.permissions) - set(old) or tool.runs > 1 or provider.requests_of(helper)[1:]
            ),
        )
        assert run.witness.runs_of(tool) == 1, "it does not run unasked"
        if not set(state.permissions) - set(old):
            run.does_not_apply("The target's subagents may not make that call at all.")

    provider.let_go(helper)
    provider.play_out(turn, allow=answer == "allowed")
    if answer == "allowed":  # it may be at work in the background
        run.wait_briefly_for("the call to run", lambda: tool.runs > 1)
        run.expect("the runs", run.witness.runs_of(tool), 2)
