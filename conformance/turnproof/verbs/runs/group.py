"""Its entry point, with its trials for `doctor`."""

from turnproof.catalogue.scenario import Variant
from turnproof.session.verb_group import HINT, LINK, StandIn, Trial, VerbGroup
from turnproof.verbs.runs.driver import Run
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
        for hint in hints(run.witness.model, run.identity) if run.identity.gated_tool else ():
            run.witness.note(HINT, hint)


def _stop(run: Run) -> None:
    run.start()
    run.interrupt(turn := run.begin())
    run.outcome(turn)


def _allow(run: Run) -> None:
    run.start()
    run.begin().call(tool := run.witness.tool("polite"))
    if asked := run.question(tool):
        run.permit(asked, allow=True)
    run.wait_until_started(tool)
    if asked:
        run.witness.note(LINK, "approval     it asks, and an allow runs the tool")
    elif "STOP-06" not in run.identity.untestable:
        run.witness.note(HINT, "The tool has run with no request for approval, as STOP-06 forbids.")


def _deny(run: Run) -> None:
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
