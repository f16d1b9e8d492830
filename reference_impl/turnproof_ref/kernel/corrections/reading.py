"""What a correction means, and the exact form of one that needs no reading."""

import re
from collections.abc import Sequence

from msgspec import Struct

from turnproof_ref.records import Change

_NEXT_ORDER = re.compile(r";\s*(?=REMOVE +\d|REWORD +\d+ *:|ADD *:)")
_ORDER = re.compile(
    r"REMOVE +(?P<numbers>\d{1,9}(?:[ ,]+\d{1,9})*)"
    r"|(?:REWORD +(?P<number>\d{1,9})|ADD) *:(?P<text>.*)",
    re.DOTALL,
)


class Edit(Struct, frozen=True):
    """Its indexes count from 0, and its words from 1."""

    remove: tuple[int, ...] = ()
    reword: tuple[tuple[int, str], ...] = ()
    add: tuple[str, ...] = ()

    @property
    def touched(self) -> tuple[int, ...]:
        return tuple(sorted([*self.remove, *(index for index, _ in self.reword)]))

    @property
    def operation(self) -> Change:
        if self.remove:
            return "REPLACE" if self.add or self.reword else "RETRACT"
        return "MODIFY" if self.reword else "ADD" if self.add else "NONE"

    def in_words(self) -> str:
        numbers = ", ".join(str(index + 1) for index in self.remove)
        orders = [f"REMOVE {numbers}"] if numbers else []
        orders += [f"REWORD {index + 1}: {text}" for index, text in self.reword]
        return "; ".join([*orders, *(f"ADD: {text}" for text in self.add)])

    def applied_to(self, items: Sequence[str]) -> tuple[str, ...]:
        """What is added takes the place of the first item that goes."""
        texts = dict(enumerate(items)) | {at: " ".join(text.split()) for at, text in self.reword}
        kept = [text for index, text in texts.items() if index not in self.remove]
        place = min(self.remove, default=len(kept))
        return (*kept[:place], *(" ".join(text.split()) for text in self.add), *kept[place:])


def edit_in(text: str) -> Edit | None:
    """As in `REMOVE 1, 3; REWORD 2: new words; ADD: an item`."""
    orders = list(map(_ORDER.fullmatch, _NEXT_ORDER.split(text.strip())))
    if not all(orders):
        return None
    found = list(filter(None, orders))
    return Edit(
        tuple(int(n) - 1 for each in found for n in re.findall(r"\d+", each["numbers"] or "")),
        tuple((int(each["number"]) - 1, each["text"].strip()) for each in found if each["number"]),
        tuple(each["text"].strip() for each in found if not (each["numbers"] or each["number"])),
    )


class Reading(Struct, frozen=True):
    operation: Change
    edit: Edit = Edit()
    is_a_denial: bool = False
    """The words take something back, though it may be unclear what."""
    choices: tuple[Edit, ...] = ()
    """If it is unclear, the likely readings."""
    passed_over: tuple[str, ...] = ()
    """The clauses that were taken for remarks, and so changed nothing."""

    @property
    def takes_back(self) -> bool:
        return self.operation == "RETRACT" or self.is_a_denial
