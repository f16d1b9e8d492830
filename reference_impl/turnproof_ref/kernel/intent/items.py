"""The list of intent items: its hash, and what each operation makes of it."""

import hashlib

import msgspec

from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.records import Difference

MAX_ITEMS = 100

Items = tuple[str, ...]


def hash_of(items: Items) -> str:
    """Of the list as JSON, so that no two lists run together into the same text."""
    return hashlib.sha256(msgspec.json.encode(items)).hexdigest()


def settled(from_text: Reading, override: Reading | None, count: int) -> Reading:
    """A model may say what the words mean, unless they take something back."""
    if override is not None and not from_text.takes_back and is_whole(override, count):
        return override
    return from_text if is_whole(from_text, count) else Reading("UNCLEAR")


def is_whole(reading: Reading, count: int) -> bool:
    """Whether it has what its operation needs, and keeps the list within its limit."""
    operation, removed = reading.operation, reading.removed
    needs_text = operation in ("ADD", "MODIFY", "REPLACE", "SUPERSEDE")
    return (
        all(0 <= index < count for index in removed)
        and (bool(reading.item and reading.item.strip()) or not needs_text)
        and (bool(removed) or operation not in ("MODIFY", "REPLACE", "RETRACT"))
        and (len(removed) == 1 or operation != "MODIFY")
        and (count < MAX_ITEMS or operation != "ADD")
    )


def after(items: Items, reading: Reading, previous: Items) -> Items:
    new = (" ".join((reading.item or "").split()),)
    kept = tuple(item for index, item in enumerate(items) if index not in reading.removed)
    match reading.operation:
        case "ADD":
            return items + new
        case "MODIFY" | "REPLACE":
            place = min(reading.removed)
            return kept[:place] + new + kept[place:]
        case "RETRACT":
            return kept
        case "SUPERSEDE":
            return new
        case "ROLLBACK":
            return previous
    return items


def difference(old: Items, new: Items, changed: int | None = None) -> Difference:
    pairs = () if changed is None or old == new else ((old[changed], new[changed]),)
    paired = {item for pair in pairs for item in pair}
    return Difference(
        removed=tuple(item for item in old if item not in new and item not in paired),
        retained=tuple(item for item in old if item in new),
        changed=pairs,
        added=tuple(item for item in new if item not in old and item not in paired),
    )
