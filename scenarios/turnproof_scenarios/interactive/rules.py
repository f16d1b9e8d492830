"""The rules of the `interactive` profile."""

from functools import partial

from turnproof.journey import Requirement

_interactive = partial(Requirement, profile="interactive")

REQUIREMENTS = (
    _interactive(
        "TURN-01",
        text="A send settles applied at admission: the Run is durably running and its Turn is "
        "live, while the model has yet to answer.",
    ),
    _interactive(
        "TURN-02",
        text="The Operation settles once. The Turn's own outcome, a failure included, arrives only "
        "through the Projection.",
    ),
    _interactive(
        "TURN-03",
        text="An open Projection learns of a live Turn at its admission, through an interrupt "
        "Offer that names it; also for an agent Step's Turn. A fresh read agrees.",
    ),
    _interactive(
        "TURN-04",
        text="Send and End are offered only while the Run is blocked on the person and no Turn is "
        "live.",
    ),
    _interactive(
        "TURN-05",
        text="A send that is blank, or comes while busy, away from the interactive Step or without "
        "agent support, settles not-applied with a Problem for that cause. Nothing reaches "
        "the agent.",
    ),
    _interactive(
        "TURN-06",
        text="If the agent cannot be prepared, the send settles not-applied and the Run rests "
        "halted. It can be resumed.",
    ),
    _interactive(
        "TURN-07",
        text="A send whose Turn is never admitted settles not-applied: when the agent's "
        "conversation is unusable or, under takeover, the owner was fenced.",
    ),
    _interactive(
        "TURN-08",
        text="Cancel, interrupt and shutdown still find a Turn whose send has settled, and wait "
        "for it to end.",
    ),
    _interactive(
        "TURN-09",
        text="Admission is durable before the agent receives any of the text.",
    ),
    _interactive(
        "TURN-10",
        text="Repeating an Operation id gives one Turn, one transcript entry and one model "
        "request. Other text under that id is refused.",
    ),
    _interactive(
        "TURN-11",
        text="The headless client offers no interactive send.",
        capability="headless",
    ),
    _interactive(
        "TURN-12",
        text="A client never sees applied while its open Projection still says that it is the "
        "person's move.",
        capability="ordered-updates",
    ),
    _interactive(
        "TURN-13",
        text="A client that connects or reconnects during a Turn sees it live.",
    ),
)
