"""The new text of an item, of which a correction changes a detail."""

import re
from collections.abc import Sequence

from turnproof_ref.kernel.corrections import lexicon
from turnproof_ref.kernel.corrections.references import Items
from turnproof_ref.kernel.corrections.words import Word

UNIT = "2"


def class_of(word: str) -> str | None:
    """Values of one class can take each other's place, as days do."""
    if (any(map(str.isdigit, word)) and word[1:].isascii()) or word in lexicon.CARDINALS[1:]:
        is_money, is_a_time = word[0] in "$\u00a3\u20ac", word.endswith(("am", "pm"))
        return "money" if is_money else "time" if is_a_time else "number"
    forms = {word, word.removesuffix("s")}
    return next((str(n) for n, kind in enumerate(lexicon.VALUE_CLASSES) if forms & kind), None)


def with_values(items: Items, index: int, text: str, offered: Sequence[Word]) -> str | None:
    """Only if each new value has one place to go."""
    item, swaps = items.texts[index], {}
    for new in offered:
        if (kind := class_of(new.text)) is not None and not items.has(index, new.text):
            olds = [old for old in items.spans[index] if class_of(old.text) == kind]
            if not olds and new.text.isdecimal():  # "make it 200" needs no sign
                olds = [old for old in items.spans[index] if class_of(old.text) == "money"]
            is_another_items = kind != "number" and items.places_of(new.text)
            if len(olds) != 1 or olds[0] in swaps or is_another_items:
                return None
            signs = re.fullmatch(r"(\W?)[\d.,]+(%?)", olds[0].text)
            before, after = signs.groups() if signs and new.text.isalnum() else ("", "")
            swaps[olds[0]] = before + text[new.start : new.end] + after
    for old in sorted(swaps, key=lambda word: -word.start):
        item = item[: old.start] + swaps[old] + item[old.end :]
    return item if swaps else None


def with_part(items: Items, index: int, old: Sequence[str], new: str) -> str | None:
    """Only if the old words stand together in it."""
    places, spans = items.covered(index, old), items.spans[index]
    between = range(min(places, default=0), max(places, default=0) + 1)
    if not places or any(at not in places and spans[at].text not in lexicon.GLUE for at in between):
        return None
    first = between[0] - (
        between[0] > 0 and spans[between[0] - 1].text in old[:1] and old[0] == "all"
    )
    item = items.texts[index]
    return item[: spans[first].start] + new + item[spans[between[-1]].end :]


def with_remark(items: Items, index: int, remark: str) -> str:
    """When it is not certain which words go, none is lost."""
    return f"{items.texts[index]} ({remark})"
