"""The text gate: a Checkpoint in plain words, and the replies that it takes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.kernel.corrections.reading import Edit, edit_in
from turnproof_ref.kernel.intent.checkpoints import awaits_approval
from turnproof_ref.records import Checkpoint

HOW_TO_REPLY = "Reply APPROVE, or CORRECT: and what is wrong."
HOW_TO_CORRECT = "Reply CORRECT: and what is wrong."
HOW_TO_EDIT = "Or edit it, as in REMOVE 2; REWORD 1: new words; ADD: an item"

_READINGS = {
    "NONE": "That asks for no change, so the items are as they were.",
    "UNCLEAR": "I am not sure what to change, so the items are as they were.",
}


class Reply(NamedTuple):
    action: Literal["approve", "correct"]
    text: str = ""


def reply_in(line: str) -> Reply | None:
    """Only the exact word approves. Stopping is safe, so CORRECT may be in any case."""
    word, colon, text = line.strip().removeprefix("\ufeff").partition(":")
    if word == "APPROVE" and not colon:
        return Reply("approve")
    if word.strip().upper() == "CORRECT" and colon:
        return Reply("correct", text.strip())
    order = line.strip().removeprefix("\ufeff")
    return None if edit_in(order) is None else Reply("correct", order)


def remark_on(checkpoint: Checkpoint) -> str | None:
    correction = checkpoint.correction
    if correction is None or not correction.text:
        return None
    if correction.operation == "ROLLBACK" and checkpoint.previous == "cp-1":
        return "There was no earlier Checkpoint to go back to."
    if correction.passed_over:
        return (
            f"I took this for a remark, and not for a change: {'; '.join(correction.passed_over)}"
        )
    return _READINGS.get(correction.operation)


def choices_of(checkpoint: Checkpoint) -> list[tuple[str, str]]:
    """Each as the reply that picks it, and what that does."""
    replies = checkpoint.correction.choices if checkpoint.correction else ()
    edits = [(reply, edit) for reply in replies if (edit := edit_in(reply))]
    return [(reply, "; ".join(_effects(edit, checkpoint.items))) for reply, edit in edits]


def _effects(edit: Edit, items: tuple[str, ...]) -> Iterator[str]:
    named = dict(enumerate(items))
    yield from (f"Remove \u201c{named.get(index)}\u201d" for index in edit.remove)
    yield from (f"Reword {index + 1} as \u201c{text}\u201d" for index, text in edit.reword)
    yield from (f"Add \u201c{text}\u201d" for text in edit.add)


def checkpoint_lines(checkpoint: Checkpoint) -> Iterator[str]:
    yield f"What I understand you want ({checkpoint.id}, {checkpoint.status}):"
    yield from (f"  {number}. {item}" for number, item in enumerate(checkpoint.items, 1))
    if checkpoint.allowed:
        yield f"Commands allowed: {'; '.join(' '.join(words) for words in checkpoint.allowed)}"
    if (difference := checkpoint.difference) is not None:
        changed = [f"{before} -> {after}" for before, after in difference.changed]
        yield f"Removed: {'; '.join(difference.removed) or 'nothing'}"
        yield f"Changed: {'; '.join(changed) or 'nothing'}"
        yield f"Added: {'; '.join(difference.added) or 'nothing'}"
        if difference.allowed:
            yield f"Newly allowed: {'; '.join(' '.join(words) for words in difference.allowed)}"
        yield f"Retained: {'; '.join(difference.retained) or 'nothing'}"
    if remark := remark_on(checkpoint):
        yield remark
    if checkpoint.status == "proposed" and (choices := choices_of(checkpoint)):
        yield "Did you mean one of these?"
        yield from (f"  {reply}" for reply, _ in choices)


def prompt_lines(checkpoint: Checkpoint) -> list[str]:
    return [
        *checkpoint_lines(checkpoint),
        HOW_TO_REPLY if awaits_approval(checkpoint) else HOW_TO_CORRECT,
        HOW_TO_EDIT,
    ]


class TextGate:
    """A reply is about what was last shown, whatever has happened since."""

    def __init__(self, steering: Steering) -> None:
        self._steering = steering
        self.shown = steering.current()

    def show(self) -> list[str]:
        self.shown = self._steering.current()
        return prompt_lines(self.shown)

    def take(self, line: str) -> Reply | None:
        reply = reply_in(line)
        if reply is not None and reply.action == "approve":
            self._steering.approve(self.shown.id, self.shown.hash)
        elif reply is not None:
            self._steering.correct(reply.text, self.shown.id)
        return reply
