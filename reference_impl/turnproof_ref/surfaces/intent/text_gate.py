"""The text gate: a Checkpoint in plain words, and the two replies that it takes."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.records import Checkpoint

HOW_TO_REPLY = "Reply APPROVE, or CORRECT: and what is wrong."
HOW_TO_CORRECT = "Reply CORRECT: and what is wrong."

_READINGS = {
    "NONE": "That asks for no change, so the items are as they were.",
    "UNCLEAR": "I cannot tell what to change. Name the item, or say what to add.",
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
    return None


def remark_on(checkpoint: Checkpoint) -> str | None:
    correction = checkpoint.correction
    if correction is None or not correction.text:
        return None
    if correction.operation == "ROLLBACK" and checkpoint.previous == "cp-1":
        return "There was no earlier Checkpoint to go back to."
    return _READINGS.get(correction.operation)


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
        yield f"Retained: {'; '.join(difference.retained) or 'nothing'}"
    if remark := remark_on(checkpoint):
        yield remark


def prompt_lines(checkpoint: Checkpoint) -> list[str]:
    return [
        *checkpoint_lines(checkpoint),
        HOW_TO_REPLY if checkpoint.status == "proposed" else HOW_TO_CORRECT,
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
