"""The rules of the `durability` profile."""

from functools import partial

from turnproof.journey import Requirement

_durability = partial(Requirement, profile="durability", since=2)

REQUIREMENTS = (
    _durability(
        "DUR-01",
        text="After a kill at any point in a commit, an exact retry succeeds and leaves the effect "
        "exactly once: on a new Goal and on one with history, and whether or not another agent "
        "acts before the retry. A correction that was committed may be refused as stale instead.",
    ),
    _durability("DUR-02", text="What was acknowledged is there after a kill and a restart."),
    _durability(
        "DUR-03",
        text="Of identical requests from several processes, one commits and the rest replay. Of "
        "conflicting ones, one wins and the rest are refused. A process that does not own a Run "
        "may be refused either way.",
    ),
    _durability(
        "DUR-04",
        text="After a lease expires or is transferred, its old holder is refused. What that holder "
        "had committed still replays.",
        capability="hard-lease",
        refusals=("lease_required", "lease_held", "not_admitted"),
    ),
    _durability(
        "DUR-05", text="One Turn is debited at most once, across any retries, races and kills."
    ),
    _durability(
        "DUR-06",
        text="A Run has one owner. A replaced owner can write nothing.",
        capability="takeover",
    ),
    _durability(
        "DUR-07",
        text="A due Monitor is dispatched once, also with two schedulers running and after a "
        "restart.",
        capability="scheduler",
    ),
)
