"""Proposing, approving and correcting. Every client ends up in one of these transactions."""

from collections.abc import Sequence

from msgspec.structs import replace

from turnproof_ref.kernel.corrections.reading import Edit, Reading
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.kernel.intent import items as intent_items
from turnproof_ref.kernel.intent.lock import checkpoint_id
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import Checkpoint, Correction, Difference, Goal, Write

MAX_CORRECTION = 10_000
ANY_COMMAND = ("*",)

Policy = tuple[tuple[str, ...], ...]


def propose(
    facts: Facts, goal: Goal, items: Sequence[str], allowed: Policy | None
) -> Decided[Checkpoint]:
    """The runtime's own reading, first or later. `goal` has its id and workspace."""
    if not 0 < len(items) <= intent_items.MAX_ITEMS:
        raise Refused(Problem.BAD_ITEMS)
    old = facts.checkpoint
    goal, new = _successor(goal, old, tuple(items))
    new = new if allowed is None else replace(new, allowed=allowed)
    new = replace(new, difference=difference_over([old, new])) if old else new
    ended = [replace(old, status="superseded")] if old and old.status != "rejected" else []
    return Decided(new, (*ended, new, goal))


def is_allowed(checkpoint: Checkpoint, command: tuple[str, ...]) -> bool:
    return any(start in (ANY_COMMAND, command[: len(start)]) for start in checkpoint.allowed)


def difference_over(run: Sequence[Checkpoint]) -> Difference:
    """What changed from the first of some consecutive Checkpoints to the last."""
    first, last = run[0], run[-1]
    wordings = dict(enumerate(first.items))
    for each in run[1:]:
        changed = dict(each.difference.changed if each.difference else ())
        wordings = {index: changed.get(text, text) for index, text in wordings.items()}
    new = set(last.items) - set(first.items)
    reworded = [(index, text) for index, text in wordings.items() if text in new]
    wider = tuple(words for words in last.allowed if not is_allowed(first, words))
    return replace(intent_items.difference(first.items, last.items, reworded), allowed=wider)


def awaits_approval(checkpoint: Checkpoint) -> bool:
    return checkpoint.status == "proposed" and bool(checkpoint.items)


def approve(facts: Facts, wanted: str, intent_hash: str | None) -> Decided[Checkpoint]:
    checkpoint = current(facts, wanted)
    if intent_hash is not None and intent_hash != checkpoint.hash:
        raise Refused(Problem.STALE_HASH)
    if checkpoint.status == "rejected":
        raise Refused(Problem.REJECTED)
    if not checkpoint.items:
        raise Refused(Problem.BAD_ITEMS)
    approved = replace(checkpoint, status="approved")
    return Decided(approved, (approved,))


def reject(facts: Facts, wanted: str) -> Decided[Checkpoint]:
    rejected = replace(current(facts, wanted), status="rejected")
    return Decided(rejected, (rejected,))


def dislike(facts: Facts, wanted: str) -> Decided[Checkpoint]:
    old = current(facts, wanted)
    if old.status == "rejected":
        raise Refused(Problem.REJECTED)
    return _interrupt(facts, old, Correction("", "NONE"), old.items)


def correct(
    facts: Facts,
    previous: Checkpoint | None,
    text: str,
    wanted: str | None = None,
    override: Reading | None = None,
) -> Decided[Checkpoint]:
    from turnproof_ref.kernel.corrections.reader import read  # its word lists are slow to import

    if not text.strip():
        raise Refused(Problem.BLANK)
    if len(text) > MAX_CORRECTION:
        raise Refused(Problem.TOO_LONG)
    old = current(facts, wanted)
    reading = intent_items.settled(read(old.items, text), override, len(old.items))
    return _corrected(facts, old, text, reading, previous or old)


def edit(facts: Facts, wanted: str | None, change: Edit) -> Decided[Checkpoint]:
    """A correction that needs no reading."""
    old, reading = current(facts, wanted), Reading(change.operation, change)
    if change == Edit() or not intent_items.is_whole(reading, len(old.items)):
        raise Refused(Problem.BAD_EDIT)
    if len(text := change.in_words()) > MAX_CORRECTION:
        raise Refused(Problem.TOO_LONG)
    return _corrected(facts, old, text, reading, old)


def stop(facts: Facts) -> Decided[Checkpoint]:
    """It names no Checkpoint, so that a client that is behind can still stop the work."""
    old = current(facts, None)
    return dislike(facts, old.id) if old.status == "approved" else Decided(old)


def _corrected(
    facts: Facts, old: Checkpoint, text: str, reading: Reading, previous: Checkpoint
) -> Decided[Checkpoint]:
    items = intent_items.after(old.items, reading, previous.items)
    choices = tuple(choice.in_words() for choice in reading.choices)
    correction = Correction(text, reading.operation, choices, reading.passed_over)
    return _interrupt(facts, old, correction, items, reading.edit.reword)


def current(facts: Facts, wanted: str | None) -> Checkpoint:
    if facts.checkpoint is None:
        raise Refused(Problem.NO_CHECKPOINT)
    if wanted not in (None, facts.checkpoint.id):
        raise Refused(Problem.STALE_CHECKPOINT)
    return facts.checkpoint


def _interrupt(
    facts: Facts,
    old: Checkpoint,
    correction: Correction,
    items: tuple[str, ...],
    reworded: Sequence[tuple[int, str]] = (),
) -> Decided[Checkpoint]:
    goal, new = _successor(facts.goal, old, items)
    difference = intent_items.difference(old.items, items, reworded)
    new = replace(new, correction=correction, difference=difference)
    writes: tuple[Write, ...] = (replace(old, status="rejected"), new, goal)
    return Decided(new, writes)


def _successor(
    goal: Goal, old: Checkpoint | None, items: tuple[str, ...]
) -> tuple[Goal, Checkpoint]:
    goal = replace(goal, checkpoints_made=goal.checkpoints_made + 1)
    new = Checkpoint(
        id=checkpoint_id(goal.checkpoints_made), items=items, hash=intent_items.hash_of(items)
    )
    return goal, replace(new, previous=old.id, allowed=old.allowed) if old else new
