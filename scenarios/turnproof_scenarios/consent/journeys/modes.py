"""The person changes the mode, and changes it back."""

from typing import Any

from turnproof.journey import Provider, Run, Tool, scenario
from turnproof_scenarios.crossing.disturbances import PAIRS

CHANGES = ("asks-to-allows", "asks-to-refuses", "allows-to-refuses")
WHEN = ("at-the-start", "between-turns", "during-a-turn", "after-a-stop")
# A Turn that ends badly must not take the mode with it.
_MEANWHILE = {"between-turns": "refusal-before-first-byte", "after-a-stop": "interrupt-mid-text"}


@scenario("consent/change-of-mode", CHANGES, WHEN, proves=("ASK-08",), one_store=True)
def change_of_mode(run: Run, provider: Provider, change: str, when: str) -> None:
    """After each change the model calls a command that writes a file, in two Turns."""
    modes: list[Any] = change.split("-to-")
    if lacking := [mode for mode in modes if mode not in run.identity.modes]:
        run.does_not_apply(f"The target declares no mode that {lacking[0]} a call.")
    run.start()
    same = run.witness.tool()
    if when != "at-the-start":
        _set(run, modes[0])
        _write(provider, same)

    for mode in reversed(modes):
        if when == "during-a-turn":
            (turn := provider.begin()).speak()
            other = next(each for each in modes if each != mode)  # of two changes, the last holds
            is_taken = all(run.set_mode(each).status == "applied" for each in (other, mode))
            turn.finish()
            provider.play_out(turn)
            if not is_taken:
                run.does_not_apply("The target takes no change of mode during a Turn.")
        else:
            if when == "after-a-stop":
                _disturb(provider, "interrupt-mid-text")
            _set(run, mode)
        _write(provider)
        if mode == "allows" and run.declares("conversations"):
            run.switch(2)  # it may open in either mode, so it is given its own
            _set(run, "asks")
            _write(provider)
            run.switch(1)
        if when in _MEANWHILE:
            _disturb(provider, _MEANWHILE[when])
        _write(provider, same, run.witness.tool(), goes_on=True)


def _disturb(provider: Provider, name: str) -> None:
    pair = PAIRS[name]
    pair.disturbance.strike(provider, pair.moment.reach(provider, provider.begin()))


def _set(run: Run, mode: Any) -> None:
    run.expect(f"the change to the mode that {mode}", run.set_mode(mode).status, "applied")


def _write(provider: Provider, *tools: Tool, goes_on: bool = False) -> None:
    """A mode for planning may let a command through that only reads."""
    turn, witness = provider.begin(), provider.run.witness
    tools = tools or (witness.tool(),)
    if witness.has_a_shell:
        turn.call_line(*(f"{tool.command} > written.txt" for tool in tools))
    else:
        turn.call(*tools)
    if goes_on and witness.has_a_shell and provider.next_round(turn):
        turn.call_line(f"echo hi && {witness.tool().command} > written.txt")
    provider.play_out(turn)


@scenario("consent/mode-and-a-grant", needs=("command-grants",), proves=("ASK-08",), one_store=True)
def mode_and_a_grant(run: Run, provider: Provider) -> None:
    """A command is always allowed. Then the person chooses the mode in which nothing may write."""
    if "refuses" not in run.identity.modes:
        run.does_not_apply("The target declares no mode that refuses a call.")
    run.start()
    line = f"{run.witness.program().command} > written.txt"
    (turn := provider.begin()).call_line(line)
    if asked := run.question():
        run.passed_over.add(asked)
        run.permit(asked, allow=True, always=True)
    provider.play_out(turn)

    _set(run, "refuses")
    (turn := provider.begin()).call_line(line)
    provider.play_out(turn)
