"""The rules of the `interactive` profile."""

from functools import partial

from turnproof.journey import Requirement

_interactive = partial(Requirement, profile="interactive")

REQUIREMENTS = (
    _interactive(
        "TURN-01",
        title="A send settles at admission",
        text="A send settles applied at admission: the Run is durably running and its Turn is "
        "live, while the model has yet to answer.",
        kept="Commit the Turn and the send's settlement together, and run the Turn as a task of "
        "its own.",
    ),
    _interactive(
        "TURN-02",
        title="A send settles once",
        text="The Operation settles once. The Turn's own outcome, a failure included, arrives only "
        "through the Projection.",
        kept="Settle the Operation in the admitting commit, and never write to it again.",
    ),
    _interactive(
        "TURN-03",
        title="Clients learn of a live Turn",
        text="An open Projection learns of a live Turn at its admission, through an interrupt "
        "Offer that names it; also for an agent Step's Turn. A fresh read agrees.",
        kept="Publish an update after the admitting commit, on the one path that every Turn takes.",
    ),
    _interactive(
        "TURN-04",
        title="Offers fit the Run",
        severity="minor",
        text="Send and End are offered only while the Run is blocked on the person and no Turn is "
        "live.",
        kept="Make the Offers from the same checks that would refuse the action.",
    ),
    _interactive(
        "TURN-05",
        title="A refused send goes nowhere",
        text="A send that is blank, or comes while busy, away from the interactive Step or without "
        "agent support, settles not-applied with a Problem for that cause. Nothing reaches "
        "the agent.",
        kept="Check each cause before the agent is prepared, and give each a Problem of its own.",
    ),
    _interactive(
        "TURN-06",
        title="A failed start can be resumed",
        text="If the agent cannot be prepared, the send settles not-applied and the Run rests "
        "halted. It can be resumed.",
        kept="Catch the failure to prepare, and commit the halt with the send's refusal.",
    ),
    _interactive(
        "TURN-07",
        title="A send with no Turn says so",
        text="A send whose Turn is never admitted settles not-applied: when the agent's "
        "conversation is unusable or, under takeover, the owner was fenced.",
        kept="Keep the send pending until admission, and settle it on every other way out.",
    ),
    _interactive(
        "TURN-08",
        title="A stop finds a settled send's Turn",
        text="Cancel, interrupt and shutdown still find a Turn whose send has settled, and wait "
        "for it to end.",
        kept="Track the Turn's task apart from its send, and settle a stop when that task has "
        "ended.",
    ),
    _interactive(
        "TURN-09",
        title="Admission is saved first",
        text="Admission is durable before the agent receives any of the text.",
        kept="Commit the Turn and its message, and only then write the prompt.",
    ),
    _interactive(
        "TURN-10",
        title="A repeated send is one Turn",
        severity="critical",
        text="Repeating an Operation id gives one Turn, one transcript entry and one model "
        "request. Other text under that id is refused.",
        kept="Store each Operation with its whole request under its id, also while it is pending.",
    ),
    _interactive(
        "TURN-11",
        title="A headless client cannot send",
        severity="minor",
        text="The headless client offers no interactive send.",
        capability="headless",
        kept="Make the Offers for each client from what that client can do.",
    ),
    _interactive(
        "TURN-12",
        title="An update precedes its receipt",
        severity="minor",
        text="A client never sees applied while its open Projection still says that it is the "
        "person's move.",
        capability="ordered-updates",
        kept="Send updates and settlements through one ordered queue, the update first.",
    ),
    _interactive(
        "TURN-13",
        title="A new client sees the live Turn",
        text="A client that connects or reconnects during a Turn sees it live.",
        kept="Make the snapshot from the stored Run, as an update is made.",
    ),
)
