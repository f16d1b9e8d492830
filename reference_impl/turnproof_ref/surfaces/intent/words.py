"""The answers of `turnproof-ref intent` and `work`, in words for a person."""

import shlex
from collections.abc import Iterator
from typing import Any

import msgspec

from turnproof_ref.kernel.intent.checkpoints import awaits_approval
from turnproof_ref.records import Checkpoint
from turnproof_ref.surfaces.intent.text_gate import checkpoint_lines

_SHOWN_CHARACTERS = 120


def describe_intent(command: str, answer: dict[str, Any]) -> Iterator[str]:
    if command.startswith("work "):
        receipt = answer["receipt"]
        yield "{id}: {kind} under {checkpoint}, {outcome}".format_map(receipt)
        yield from (f"  {task['id']}  {task['text']}" for task in answer["tasks"])
        yield from (f"  {line}" for line in [*receipt["files"], *receipt["detail"].splitlines()])
        return
    checkpoint = msgspec.convert(answer["checkpoint"], Checkpoint)
    yield from checkpoint_lines(checkpoint)
    if rows := list(work_rows(answer) if command == "intent show" else ()):
        yield from ["", "Work"]
        for name, state, what, tainted in rows:
            yield f"  {name:11} {state:9} {'tainted' if tainted else '':7}  {what}"
    yield ""
    if checkpoint.status == "approved":
        yield f"Work may run with: --checkpoint {checkpoint.id} --hash {checkpoint.hash}"
    else:
        approve = f"`intent approve {checkpoint.id}`, or " if awaits_approval(checkpoint) else ""
        yield f'Nothing runs. Next: {approve}`intent correct "what is wrong"`, or `intent edit`.'


def work_rows(shown: dict[str, Any]) -> Iterator[tuple[str, str, str, bool]]:
    """Each task, receipt and Turn as its name, its state, what it was, and its taint."""
    for task in shown["tasks"]:
        yield task["id"], task["status"], task["text"], task["tainted"] and task["status"] == "done"
    for receipt in shown["receipts"]:
        files = receipt["files"]
        more = f" and {len(files) - 3} more" if len(files) > 3 else ""
        about = ", ".join(files[:3]) + more or receipt["detail"].rpartition("\n")[2]
        about = " \u2192 ".join(filter(None, [shlex.join(receipt["command"]), about]))
        what = ": ".join(filter(None, [receipt["kind"], about[:_SHOWN_CHARACTERS]]))
        yield receipt["id"], receipt["outcome"], what, receipt["tainted"]
    for turn in shown["turns"]:
        what = f"a Turn of {turn['agent']}" + (f" on {turn['bound']}" if turn["bound"] else "")
        yield turn["id"], turn["outcome"] or "admitted", what, turn["tainted"]
