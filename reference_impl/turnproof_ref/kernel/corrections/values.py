"""A correction that gives an item another value: a number, a day, a colour, a name."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import Items
from turnproof_ref.kernel.corrections.words import Word

_NUMBER = -1
_LONGEST_WITH_A_NAME = 300
_QUOTED = re.compile(r"\"[^\"]+\"|\u201c[^\u201d]+\u201d")
_IDENTIFIER = re.compile(
    r"(?<!\w)--\w[\w-]*|[\w/]*\w(?:[_/.@]\w+)+|\b[a-z]+[A-Z]\w*"
    r"|\b\w+(?:-\w+){2,}|(?<=\s)/\w+"
)
_NAMING = ("name", "call", "named", "called", "label", "title")


def with_new_value(text: str, clauses: Sequence[Clause], items: Items, index: int) -> str | None:
    """The item with each value swapped for another of its class that the correction asks for."""
    item, own = items.texts[index], items.spans[index]
    if all(_class_of(word.text, in_an_item=True) is None for word in own):
        return None
    held = {word.text.removesuffix("s") for word in own}
    offered = [
        word for word in _asked_for(clauses, items) if word.text.removesuffix("s") not in held
    ]
    swaps = []
    for old in own:
        kind = _class_of(old.text, in_an_item=True)
        if same := [new for new in offered if kind is not None and _class_of(new.text) == kind]:
            is_the_only_one = sum(_class_of(word.text) == kind for word in own) == 1
            swaps.append((old, same[-1 if is_the_only_one else 0]))
            offered.remove(swaps[-1][1])
    for old, new in reversed(swaps):
        item = item[: old.start] + text[new.start : new.end] + item[old.end :]
    return item if swaps else None


def with_new_name(text: str, item: str) -> str | None:
    """The item with its identifier or label swapped for the one in the correction."""
    if len(item) > _LONGEST_WITH_A_NAME:
        return None
    olds = _QUOTED.findall(item) or _IDENTIFIER.findall(item)
    news = _names_in(text)
    if item.lower().startswith(_NAMING):
        news = news or re.findall(r"\b[A-Z][a-z]+[A-Z]\w*|(?:(?<=called )|(?<=named ))\S*\w", text)
        olds = olds or re.findall(r"(?<= )(?:[A-Z][\w ]*|\S+)$", item)
        news = news or re.findall(r"\b\w+(?:-\w+)+", text)
    news = [name for name in news if name.strip('"\u201c\u201d').lower() not in item.lower()]
    return item.replace(olds[-1], news[-1]) if olds and news else None


@lru_cache(maxsize=1)
def _names_in(text: str) -> list[str]:
    return _QUOTED.findall(text) or _IDENTIFIER.findall(text)


@lru_cache(maxsize=16384)
def _class_of(word: str, *, in_an_item: bool = False) -> int | None:
    if any(map(str.isdigit, word)) or word in lex.NUMBERS or (word == "one" and in_an_item):
        return _NUMBER
    forms = {word, word.removesuffix("s")}
    return next((number for number, kind in enumerate(lex.VALUE_CLASSES) if forms & kind), None)


def _asked_for(clauses: Sequence[Clause], items: Items) -> Iterator[Word]:
    """A value is not asked for after a negation, unless the person then says what they did say."""
    for clause in clauses:
        is_denied = clause.is_question or (clause.removes and not clause.has("to"))
        for at, word in enumerate(clause.spans):
            if word.text in lex.NEGATIONS:
                is_denied = True
            elif word.text in ("said", "meant") and clause.word(at - 1) == "i":
                is_denied = False
            elif (
                not is_denied
                and _class_of(word.text) is not None
                and not items.positions(clause.words[max(at - 1, 0) : at + 2])
            ):
                yield word
