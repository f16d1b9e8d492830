"""The rules of the `composition` profile."""

from functools import partial

from turnproof.journey import Requirement

_composition = partial(Requirement, profile="composition")

REQUIREMENTS = (
    _composition(
        "MIX-01",
        title="No Turn works before approval",
        severity="critical",
        text="While the Checkpoint is unapproved, a guard gives no delivery authority and a send "
        "settles not-applied.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Put the lock into the one admission check that guards and sends share.",
    ),
    _composition(
        "MIX-02",
        title="A correction stops the live Turn",
        text="A correction during a live Turn stops it, as the witness sees it, and taints what it "
        "had done.",
        kept="Have the Turn's owner watch the Checkpoint, and stop as it does for an interrupt.",
    ),
    _composition(
        "MIX-03",
        title="Polls outlive a correction",
        text="A poll that was committed before a correction still replays after it. Todos outlive "
        "a Checkpoint, unlike tasks: the poll's successor waits for the new Checkpoint's "
        "approval, and then runs under that one.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Look for a replay before the lock, and bind a Todo to a Checkpoint only through its "
        "Turn.",
    ),
    _composition(
        "MIX-04",
        title="A whole Goal adds up",
        text="One Goal goes from start through approval, a quiet Turn, a material poll, its "
        "successor's Turn, a send, a correction and another approval to its end, with one "
        "debit for each advancement Turn and every record bound to its Checkpoint.",
        kept="Stamp each Turn with the Checkpoint in force, and each record from its Turn.",
    ),
    _composition(
        "MIX-05",
        title="A corrected Turn commits nothing new",
        text="A heartbeat Turn that was bound before a correction keeps its binding, and commits "
        "no new poll or writeback, also after the next approval.",
        refusals=("unapproved", "stale", "not_admitted"),
        kept="Compare the Turn's Checkpoint with the current one before any new effect.",
    ),
)
