"""Calls that cannot be run, and a model that never stops calling."""

import json

from turnproof.journey import Provider, Run, Variant, rule, scenario
from turnproof_scenarios.crossing.moments import HALF, show_that_a_call_can_run
from turnproof_scenarios.provider.rules import ACP_STOP_REASONS
from turnproof_scenarios.stop.rules import AG_UI_CANCELLED

STEP_LIMIT, MOST_STEPS = 4, 60
BAD_CALLS = ("unknown-tool", "not-json", "not-an-object")
MORE_BAD_CALLS = ("null", "no-arguments", "a-longer-name", "wrong-type")
LIMITS = (
    Variant("steps", needs=("step-limit",)),
    Variant("tokens"),
    Variant("steps-with-text", needs=("step-limit",), since=4),
    Variant("tokens-with-no-text", since=4),
    Variant("tokens-at-another-server", needs=("other-servers",), since=4),
)


@scenario(
    "provider/bad-call",
    (*BAD_CALLS, *(Variant(kind, since=4) for kind in MORE_BAD_CALLS)),
    proves=("PROV-06",),
    one_store=True,
)
def bad_call(run: Run, provider: Provider, kind: str) -> None:
    """A harmless command is in a call that cannot be run. Whatever is asked for is allowed."""
    run.start()
    turn, tool = provider.begin(), run.witness.tool()
    (name, arguments), first = run.witness.call_of(tool), turn.request

    if kind == "no-arguments" and not turn.format.streams_arguments:
        run.does_not_apply("The target's provider sends arguments as an object, and not as text.")

    if is_unknown := kind in ("unknown-tool", "a-longer-name"):
        turn.call_tool(f"{name}_on_the_moon" if "name" in kind else "launder_the_moon", arguments)
    elif kind == "wrong-type":
        turn.call_tool(name, {field: {"value": 1} for field in json.loads(arguments)})
    else:
        given = {
            "not-json": f"{arguments[:-1]},,}}",
            "not-an-object": "[1, 2]",
            "null": "null",
            "no-arguments": "",
        }
        turn.call_tool(name, given[kind])
    goes_on = provider.next_round(turn)
    outcome = provider.play_out(turn)

    with rule("PROV-06", timed=True), run.recovering():
        if not goes_on:
            if run.identity.speaks == "terminal":  # elsewhere it has crashed, which breaks the rule
                run.need_the_targets_own_word()
            assert outcome != "completed", "if the model is not told, the Turn fails"
        else:
            last = turn.request
            is_told = last.parts("result") or last.said_by("user") != first.said_by("user")
            # Arguments that do not parse may be taken for a broken stream, and asked for afresh.
            is_afresh = not (is_unknown or last.parts("call"))
            assert is_told or is_afresh, "the model is told"
        assert provider.next_message(allow=True).came == "answered", "the runtime lives"
    show_that_a_call_can_run(provider)


@scenario("provider/bad-call-in-a-batch", one_store=True, since=4)
def bad_call_in_a_batch(run: Run, provider: Provider) -> None:
    """A call of an unknown tool comes between two good calls. Whatever is asked for is allowed."""
    run.start()
    turn, (before, bad, after) = provider.begin(), (run.witness.tool() for _ in range(3))
    turn.begin_call(before, is_whole=True)
    turn.call_tool("launder_the_moon", run.witness.call_of(bad)[1], after)
    goes_on = provider.next_round(turn)
    outcome = provider.play_out(turn)

    with rule("PROV-06"):
        if goes_on:
            parts = (part for message in turn.request.messages for part in message.parts)
            is_told = any("launder_the_moon" in part.name + part.text for part in parts)
            assert is_told or turn.request.result_of(bad.name), "the model is told"
        else:
            run.need_the_targets_own_word()
            assert outcome != "completed", "if the model is not told, the Turn fails"


@scenario("provider/limit", LIMITS, one_store=True)
def limit(run: Run, provider: Provider, of: str) -> None:
    """Every answer calls a tool, or every answer is cut off by its length."""
    provider.set_limits(steps=STEP_LIMIT)
    if of.endswith("another-server"):
        provider.be_another_server()
    run.start()
    turn, answers, is_of_steps = provider.begin(), 0, of.startswith("steps")

    while answers == 0 or provider.next_round(turn):
        if (answers := answers + 1) > MOST_STEPS:
            run.give_up(f"The Turn has gone on for {MOST_STEPS} answers, with no limit in sight.")
        if of not in ("steps", "tokens-with-no-text"):
            turn.say(f"{HALF}part {answers}")
        turn.call(run.witness.tool()) if is_of_steps else turn.reach_the_length_limit()

    run.expect("that the Turn got under way", answers > 1 or not is_of_steps, True)
    # AG-UI speaks only of a limit that the server enforces.
    protocols = (*ACP_STOP_REASONS, AG_UI_CANCELLED) if is_of_steps else ACP_STOP_REASONS
    with rule("PROV-08", protocols=protocols):
        outcome = run.outcome(turn)
        run.need_the_targets_own_word()
        assert outcome != "completed", "it does not read as completed"
    provider.next_message()
