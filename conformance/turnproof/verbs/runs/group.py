"""Its entry point, with its trials for `doctor`."""

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.scenario import Variant
from turnproof.session.verb_group import HINT, LINK, StandIn, Trial, VerbGroup
from turnproof.timeline.own_calls import unnamed
from turnproof.verbs.runs.driver import Run
from turnproof.verbs.runs.provider import Provider
from turnproof.wire.messages import NO_TOOL_YET
from turnproof.witness.hints import hints
from turnproof_reports.text import shorten


def _send(run: Run) -> None:
    run.start()
    try:
        turn = run.whole_turn()
        run.witness.note(LINK, "model URL    a message has reached the model, and was answered")
        if (tool := run.identity.gated_tool) and tool.name in turn.request.tools:
            run.witness.note(LINK, f"tool         the model is offered {tool.name}")
    finally:
        whole = run.session.adapter.connection().identity
        is_wanted = run.identity.gated_tool and run.identity.speaks != "terminal"  # it has had them
        for hint in hints(run.witness.model, whole) if is_wanted else ():
            run.witness.note(HINT, hint)


def _stop(run: Run) -> None:
    run.start()
    run.interrupt(turn := run.begin())
    run.outcome(turn)


def _allow(run: Run, provider: Provider) -> None:
    if run.identity.gated_tool and run.identity.gated_tool.name == NO_TOOL_YET:
        raise Inconclusive("Its file names no tool yet.", "Add what is proposed above.")
    if run.witness.own_tool is not None:
        _run_its_own_tool(run, provider)
        return
    run.start()
    (turn := run.begin()).call(tool := run.witness.tool("polite"))
    if asked := run.question(tool):
        run.permit(asked, allow=True)
    run.wait_until_started(tool)
    run.witness.release(tool)
    if asked:
        run.witness.note(LINK, "approval     it asks, and an allow runs the tool")
    elif "STOP-06" not in run.identity.untestable:
        run.witness.note(HINT, "The tool has run with no request for approval, as STOP-06 forbids.")
    run.deny_until_the_end(turn, *filter(None, [asked]))


def _run_its_own_tool(run: Run, provider: Provider) -> None:
    run.start()
    (turn := provider.begin()).call(tool := run.witness.tool())
    assert tool.declared is not None
    assert run.witness.service is not None
    provider.play_out(turn)
    name, asked = tool.declared.name, list(run.passed_over)
    provider.expect_a_run_of(tool)
    result = provider.requests_of(turn)[-1].result_of(tool.name)
    told = f", and the model is told: {shorten(unnamed(result.text), 200)}" if result else ""
    run.witness.note(LINK, f"{name:12} it {'asks, and then ' if asked else ''}runs{told}")
    if tool.declared.asks and not asked:
        run.witness.note(
            HINT, f"{name} ran with no request for approval. If it may, set asks = false."
        )
    if asked and tool.name not in asked[0].call:
        run.witness.note(
            HINT, f"The request for {name} does not show its {{{{n}}}}, as STOP-06 asks."
        )
    if len(requests := run.witness.service.requests_of(tool)) > 1 and not tool.declared.effect:
        advice = "The first stands for its effect, unless you name another in `effect`."
        run.witness.note(HINT, f"{name} sent {' and '.join(requests)}. {advice}")


def _deny(run: Run) -> None:
    if run.identity.gated_tool and run.identity.gated_tool.name == NO_TOOL_YET:
        return
    run.start()
    (turn := run.begin()).call(tool := run.witness.tool())
    if asked := run.question(tool):
        run.permit(asked, allow=False)
        run.deny_until_the_end(turn, asked)
        if tool.runs:
            run.witness.note(HINT, "The tool has run after a denial. Is the answer's form right?")
        if why := run.read().own_words():
            run.witness.note(HINT, f"After a denial its Turn has failed: {shorten(why, 400)}")


def _watch(run: Run) -> None:
    run.start()
    run.watch()
    run.wait_for_update("the Run", lambda seen: seen.status)


def _end(run: Run) -> None:
    run.start()
    run.settled(run.steer("end"))


def _switch(run: Run) -> None:
    run.start()
    run.switch(2)
    run.whole_turn()


_OF_AN_AGENT = ("stop", "history", "provider", "consent", "loop", "display")
_STOP = ("start_run", "send", "interrupt", "permit", "read_run")
GROUP = VerbGroup(
    verbs=dict.fromkeys(_OF_AN_AGENT, _STOP) | {"interactive": (*_STOP, "steer", "watch", "sync")},
    trials=[
        *(Trial(play, (*_OF_AN_AGENT, "interactive")) for play in (_send, _stop, _allow, _deny)),
        *(Trial(play, ("interactive",)) for play in (_watch, _end)),
        Trial(_switch, ("history",), Variant(needs=("conversations",))),
    ],
    stand_in={},
    other_stand_in=StandIn(
        "turnproof.targets.reference_agent",
        is_for=_OF_AN_AGENT[:-1],
        has=_OF_AN_AGENT[:-1],
        hello=("shell_tool", "untestable"),
    ),
)
