"""The execution lock. Authority and taint follow from a Checkpoint's status, so that the one write
which rejects it also freezes, cancels and taints everything that is bound to it."""

from turnproof_ref.kernel.facts import Facts
from turnproof_ref.kernel.problems import Problem
from turnproof_ref.records import Checkpoint


def checkpoint_id(number: int) -> str:
    return f"cp-{number}"


def has_authority(facts: Facts) -> bool:
    return facts.checkpoint is not None and facts.checkpoint.status == "approved"


def bar_of_lock(facts: Facts) -> Problem | None:
    return None if facts.checkpoint is None or has_authority(facts) else Problem.UNAPPROVED


def stamp(facts: Facts) -> str | None:
    return facts.checkpoint.id if facts.checkpoint else None


def bar_to_going_on(facts: Facts, begun_under: str | None) -> Problem | None:
    """What was begun under one Checkpoint never goes on under the next."""
    return bar_of_lock(facts) or (None if begun_under == stamp(facts) else Problem.STALE_WORK)


def taints(checkpoint: Checkpoint) -> bool:
    return checkpoint.status == "rejected"
