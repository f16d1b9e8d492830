"""What `turnproof-ref intent` and `work` do, with their answers as JSON values."""

from argparse import Namespace
from pathlib import Path

import msgspec
from msgspec.structs import asdict

from turnproof_ref.app.intent.overview import overview
from turnproof_ref.app.intent.steering import Steering
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.corrections.reading import Edit, Reading
from turnproof_ref.kernel.intent.items import from_a_model
from turnproof_ref.kernel.intent.work import Order
from turnproof_ref.records import Change, WorkKind
from turnproof_ref.surfaces.answers import Answer, BadUsage, failure
from turnproof_ref.text import whole_characters

MAX_ARTIFACT_BYTES = 64 * 1024 * 1024
MAX_ARTIFACT_FILES = 20_000

_KINDS: dict[str, WorkKind] = {
    "plan": "plan",
    "discover": "discovery",
    "packet": "packet",
    "artifact": "artifact",
    "verify": "verification",
    "commit": "git",
    "call": "call",
}
_AN_OVERRIDE = 'Give one such as {"operation": "REPLACE", "removed": [1], "item": "Write a test"}.'


class _Override(msgspec.Struct, forbid_unknown_fields=True):
    operation: Change
    removed: tuple[int, ...] = ()
    item: str | None = None


def intent_command(runtime: Runtime, args: Namespace, word: str) -> Answer:
    steering = Steering(runtime)
    if word == "show":
        return asdict(overview(runtime))
    if word == "start":
        allowed = None if args.allow is None else tuple(map(tuple, args.allow))
        checkpoint = steering.propose(args.items, args.workspace, allowed)
    elif word == "approve":
        checkpoint = steering.approve(args.checkpoint, args.hash)
    elif word == "correct":
        text = whole_characters(args.text)
        checkpoint = steering.correct(text, args.checkpoint, _override(args.override, text))
    elif word == "edit":
        checkpoint = steering.edit(_edit_in(args), args.checkpoint)
    elif word == "stop":
        checkpoint = steering.stop()
    else:
        checkpoint = (steering.reject if word == "reject" else steering.dislike)(args.checkpoint)
    return {"checkpoint": asdict(checkpoint), "goal": runtime.facts().goal.id}


def work_command(runtime: Runtime, args: Namespace, word: str) -> Answer:
    from turnproof_ref.app.intent.worker import Worker

    given = vars(args)
    order = Order(
        _KINDS[word],
        args.checkpoint,
        args.hash,
        task=given.get("task"),
        artifact=given.get("artifact"),
        command=tuple(given.get("words", ())),
        texts=tuple(given.get("texts", ())),
    )
    files = _files_in(args.files) if word == "artifact" else None
    done = Worker(runtime, order).do(files, given.get("message", ""))
    receipt = done.receipt
    answer = {"receipt": asdict(receipt), "tasks": [asdict(task) for task in done.tasks]}
    if receipt.outcome == "stopped":
        cause = f"{receipt.id} was stopped, since {receipt.checkpoint} is no longer in force."
        return answer | failure("stopped", cause, "See `turnproof-ref intent show`.")
    if receipt.outcome == "failed":
        last_words = receipt.detail.rpartition("\n")[2]
        repairs = [f"Do {task.id}, which repairs it." for task in done.tasks]
        next_step = " ".join(repairs) or "Mend the cause, and try again."
        return answer | failure("failed", f"{receipt.id} failed. {last_words}".strip(), next_step)
    return answer


def _edit_in(args: Namespace) -> Edit:
    numbers = [*args.remove, *(number for number, _ in args.reword)]
    if bad := [each for each in numbers if not (each.isdecimal() and len(each) < 9)]:
        raise BadUsage(f"'{bad[0]}' is no item's number.", "See them with `intent show`.")
    return Edit(
        tuple(int(number) - 1 for number in args.remove),
        tuple((int(number) - 1, text) for number, text in args.reword),
        tuple(args.add),
    )


def _override(given: str | None, text: str) -> Reading | None:
    if given is None:
        return None
    try:
        override = msgspec.json.decode(whole_characters(given), type=_Override)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadUsage(
            f"Cannot read --override: {error}. Nothing was stopped.", _AN_OVERRIDE
        ) from None
    return from_a_model(override.operation, override.removed, override.item or text)


def _files_in(path: Path) -> dict[str, str]:
    shape = 'Give a JSON object such as {"src/a.py": "its text"}.'
    try:
        with path.open("rb") as file:
            content = file.read(MAX_ARTIFACT_BYTES + 1)
        if len(content) > MAX_ARTIFACT_BYTES:
            raise BadUsage(f"{path} is past the limit of 64 MiB.", "Split the artifact.")
        wide = content[:2] in (b"\xff\xfe", b"\xfe\xff")
        files = msgspec.json.decode(
            content.decode("utf-16" if wide else "utf-8-sig"), type=dict[str, str]
        )
    except OSError as error:
        raise BadUsage(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadUsage(f"Cannot read {path}: {error}.", shape) from None
    if not 0 < len(files) <= MAX_ARTIFACT_FILES:
        raise BadUsage(f"An artifact has 1 to {MAX_ARTIFACT_FILES} files, not {len(files)}.", shape)
    return files
