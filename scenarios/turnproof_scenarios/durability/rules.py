"""The rules of the `durability` profile."""

from functools import partial

from turnproof.journey import Requirement

_durability = partial(Requirement, profile="durability", since=2)

REQUIREMENTS = (
    _durability(
        "DUR-01",
        title="A kill in a commit is survived",
        text="After a kill at any point in a commit, an exact retry succeeds and leaves the effect "
        "exactly once: on a new Goal and on one with history, and whether or not another agent "
        "acts before the retry. An approval or a correction that was committed may be refused "
        "instead.",
        kept="Make each operation one atomic commit, and keep the key of its effect within it.",
    ),
    _durability(
        "DUR-02",
        title="What was acknowledged is kept",
        text="What was acknowledged is there after a kill and a restart.",
        kept="Answer only after the commit has been flushed.",
    ),
    _durability(
        "DUR-03",
        title="A race has one winner",
        text="Of identical requests from several processes, one commits and the rest replay. Of "
        "conflicting ones, one wins and the rest are refused. A process that does not own a Run "
        "may be refused either way, and so may a repeated approval.",
        kept="Read, decide and write under one lock, or compare and swap on a version.",
    ),
    _durability(
        "DUR-04",
        title="An old lease is refused",
        text="After a lease expires or is transferred, its old holder is refused. What that holder "
        "had committed still replays.",
        capability="hard-lease",
        refusals=("lease_required", "lease_held", "not_admitted"),
        kept="Check the lease's expiry and fence in the commit, after the look for a replay.",
    ),
    _durability(
        "DUR-05",
        title="A Turn is never debited twice",
        severity="critical",
        text="One Turn is debited at most once, across any retries, races and kills.",
        kept="Write the debit and its key in the same commit.",
    ),
    _durability(
        "DUR-06",
        title="A Run has one owner",
        text="A Run has one owner. A replaced owner can write nothing.",
        capability="takeover",
        kept="Store the owner's token with the Run, and compare it in every commit.",
    ),
    _durability(
        "DUR-07",
        title="A Monitor is dispatched once",
        severity="critical",
        text="A due Monitor is dispatched once, also with two schedulers running and after a "
        "restart.",
        capability="scheduler",
        kept="Commit a claim on the Monitor before its probe is run.",
    ),
)
