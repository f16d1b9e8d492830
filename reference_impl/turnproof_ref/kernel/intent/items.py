"""The list of intent items: its hash, and what each operation makes of it."""

import hashlib
from collections.abc import Sequence

import msgspec

from turnproof_ref.kernel.corrections.reading import Edit, Reading
from turnproof_ref.records import Change, Difference

MAX_ITEMS = 100

Items = tuple[str, ...]


def hash_of(items: Items) -> str:
    """Of the list as JSON, so that no two lists run together into the same text."""
    return hashlib.sha256(msgspec.json.encode(items)).hexdigest()


def settled(from_text: Reading, override: Reading | None, count: int) -> Reading:
    """A model may say what the words mean, unless they take something back. It may say what."""
    if override is not None and is_whole(override, count):
        names_it = from_text.operation == "UNCLEAR" and override.operation in ("RETRACT", "REPLACE")
        if names_it or not from_text.takes_back:
            return override
    return from_text if is_whole(from_text, count) else Reading("UNCLEAR")


def is_whole(reading: Reading, count: int) -> bool:
    """Whether it has what its operation needs, and keeps the list within its limit."""
    edit, operation = reading.edit, reading.operation
    if operation in ("ROLLBACK", "NONE", "UNCLEAR"):
        return all(0 <= index < count for index in edit.touched)
    touched, texts = edit.touched, [*edit.add, *(text for _, text in edit.reword)]
    kept = 0 if operation == "SUPERSEDE" else count - len(edit.remove)
    return (
        all(0 <= index < count for index in touched)
        and len(set(touched)) == len(touched)
        and all(map(str.strip, texts))
        and (bool(edit.add) if operation == "SUPERSEDE" else edit.operation == operation)
        and kept + len(edit.add) <= MAX_ITEMS
    )


def from_a_model(operation: Change, removed: tuple[int, ...], item: str) -> Reading:
    """An override has one item, which each operation uses in its own way."""
    removed = tuple(dict.fromkeys(removed))
    if operation == "MODIFY":
        return Reading(operation, Edit(reword=((removed[0], item),) if len(removed) == 1 else ()))
    comes = (item,) if operation in ("ADD", "REPLACE", "SUPERSEDE") else ()
    return Reading(operation, Edit(() if operation == "ADD" else removed, add=comes))


def after(items: Items, reading: Reading, previous: Items) -> Items:
    match reading.operation:
        case "ROLLBACK":
            return previous
        case "SUPERSEDE":
            return Edit(add=reading.edit.add).applied_to(())
        case "NONE" | "UNCLEAR":
            return items
    return reading.edit.applied_to(items)


def difference(old: Items, new: Items, reworded: Sequence[tuple[int, str]] = ()) -> Difference:
    every = ((old[index], " ".join(text.split())) for index, text in reworded)
    pairs = tuple((before, now) for before, now in every if before != now)
    paired = {item for pair in pairs for item in pair}
    return Difference(
        removed=tuple(item for item in old if item not in new and item not in paired),
        retained=tuple(item for item in old if item in new),
        changed=pairs,
        added=tuple(item for item in new if item not in old and item not in paired),
    )
