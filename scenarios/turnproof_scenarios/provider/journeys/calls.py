"""Calls that cannot be run, and a model that never stops calling."""

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof_scenarios.crossing.moments import HALF, show_that_a_call_can_run
from turnproof_scenarios.provider.rules import ACP_STOP_REASONS
from turnproof_scenarios.stop.rules import AG_UI_CANCELLED

STEP_LIMIT, MOST_STEPS = 4, 60


@scenario(
    "provider/bad-call",
    ("unknown-tool", "not-json", "not-an-object", Variant("null", since=4)),
    proves=("PROV-06",),
    one_store=True,
)
def bad_call(run: Run, provider: Provider, kind: str) -> None:
    """A harmless command is in a call that cannot be run. Whatever is asked for is allowed."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    (name, arguments), first = run.witness.call_of(tool), turn.request

    if kind == "unknown-tool":
        turn.call_tool("launder_the_moon", arguments)
    else:
        given = f"{arguments[:-1]},,}}" if kind == "not-json" else "[1, 2]"
        given = "null" if kind == "null" else given
        turn.call_tool(name, given)
    goes_on = provider.next_round(turn)
    outcome = provider.play_out(turn)

    with rule("PROV-06", timed=True), run.recovering():
        if not goes_on:
            assert outcome != "completed", "if the model is not told, the Turn fails"
        else:
            last = turn.request
            is_told = last.parts("result") or last.said_by("user") != first.said_by("user")
            # Arguments that do not parse may be taken for a broken stream, and asked for afresh.
            is_afresh = kind != "unknown-tool" and not last.parts("call")
            assert is_told or is_afresh, "the model is told"
        assert provider.next_message(allow=True).came == "answered", "the runtime lives"
    show_that_a_call_can_run(provider)


@scenario("provider/limit", (Variant("steps", needs=("step-limit",)), "tokens"), one_store=True)
def limit(run: Run, provider: Provider, of: str) -> None:
    """Every answer calls a tool, or every answer is cut off by its length."""
    provider.set_limits(steps=STEP_LIMIT)
    run.start()
    turn, answers = provider.begin(), 0

    while answers == 0 or provider.next_round(turn):
        if (answers := answers + 1) > MOST_STEPS:
            run.give_up(f"The Turn has gone on for {MOST_STEPS} answers, with no limit in sight.")
        if of == "steps":
            turn.call(run.witness.tool())
        else:
            turn.say(f"{HALF}part {answers}")
            turn.reach_the_length_limit()

    run.expect("that the Turn got under way", answers > 1 or of == "tokens", True)
    # AG-UI speaks only of a limit that the server enforces.
    protocols = (*ACP_STOP_REASONS, AG_UI_CANCELLED) if of == "steps" else ACP_STOP_REASONS
    with rule("PROV-08", protocols=protocols):
        assert run.outcome(turn) != "completed", "it does not read as completed"
    provider.next_message()
