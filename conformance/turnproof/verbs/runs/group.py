"""Its entry point, with its trials for `doctor`."""

from turnproof.catalogue.scenario import Variant
from turnproof.verb_group import HINT, StandIn, Trial, VerbGroup
from turnproof.verbs.runs.driver import Run
from turnproof.witness.hints import hints


def _send(run: Run) -> None:
    run.start()
    try:
        run.whole_turn()
    finally:
        for hint in hints(run.witness.model, run.identity) if run.identity.gated_tool else ():
            run.witness.note(HINT, hint)


def _stop(run: Run) -> None:
    run.start()
    run.interrupt(turn := run.begin())
    run.outcome(turn)


def _allow(run: Run) -> None:
    run.start()
    run.run_tool(run.begin(), run.witness.tool("polite"))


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


_OF_AN_AGENT = ("stop", "history", "provider", "consent")
_STOP = ("start_run", "send", "interrupt", "permit", "read_run")
GROUP = VerbGroup(
    verbs=dict.fromkeys(_OF_AN_AGENT, _STOP) | {"interactive": (*_STOP, "steer", "watch", "sync")},
    trials=[
        *(Trial(play, (*_OF_AN_AGENT, "interactive")) for play in (_send, _stop, _allow)),
        *(Trial(play, ("interactive",)) for play in (_watch, _end)),
        Trial(_switch, ("history",), Variant(needs=("conversations",))),
    ],
    stand_in={},
    other_stand_in=StandIn(
        "turnproof.targets.reference_agent",
        is_for=("history", "provider"),
        has=_OF_AN_AGENT,
        hello=("shell_tool", "untestable"),
    ),
)
