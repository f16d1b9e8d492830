"""Which items some words name, and whether that is certain."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from turnproof_ref.kernel.corrections import lexicon
from turnproof_ref.kernel.corrections.words import stem, words_of

_READ_CHARACTERS = 300  # of each item, since an interrupt waits for this
_JOINERS = ("and", "or", "nor", ",", "+")
_IN_FULL = 0.75


class Named(NamedTuple):
    items: tuple[int, ...] = ()
    share: float = 0.0
    """How much of the first item the words cover. A number covers all of it."""
    leftover: tuple[str, ...] = ()
    """The words that no item explains."""
    is_certain: bool = False
    by_number: bool = False

    @property
    def is_exact(self) -> bool:
        return self.is_certain and not self.leftover

    @property
    def is_empty(self) -> bool:
        return not (self.items or self.leftover)


def is_content(word: str) -> bool:
    return any(map(str.isalnum, word)) and word not in lexicon.GLUE


class Items:
    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts
        self.spans = [words_of(text[:_READ_CHARACTERS]) for text in texts]
        self.words = [[word.text for word in spans] for spans in self.spans]
        self.familiar = list(dict.fromkeys(w for own in self.words for w in own if is_content(w)))
        self.places_of = cache(self._places_of)

    def forbids(self, index: int) -> bool:
        return not {"not", "no", "never", "avoid"}.isdisjoint(self.words[index][:2])

    def has(self, index: int, word: str) -> bool:
        return index in self.places_of(word)

    def named(self, words: Sequence[str], beside: frozenset[str] = frozenset()) -> Named:
        """The words `beside` need no item, but may help to tell one."""
        if numbered := self._numbered(words, beside):
            return numbered
        content = [word for word in dict.fromkeys(words) if is_content(word)]
        specific = [word for word in content if word not in beside | lexicon.LIGHT_VERBS]
        leftover = tuple(word for word in specific if not self.places_of(word))
        left = [word for word in specific if word not in leftover]
        if not specific and words and words[-1] in ("it", "them"):  # as in "do not send it"
            left = [
                word for word in content if word in lexicon.LIGHT_VERBS and self.places_of(word)
            ]
        found: list[int] = []
        is_certain = bool(left)
        while left:
            votes = {
                index: (
                    sum(self.has(index, w) for w in left),
                    sum(self.has(index, w) for w in content),
                )
                for word in left
                for index in self.places_of(word)
            }
            found.append(best := max(votes, key=votes.__getitem__))
            rivals = [index for index in votes if index != best and votes[index] == votes[best]]
            is_certain &= not any(
                self.has(n, w) and self.has(best, w) for n in rivals for w in left
            )
            left = [word for word in left if not self.has(best, word)]
        share = self._share(found[0], words) if found else 0.0
        if found[1:] and not any(word in _JOINERS for word in words):
            found, is_certain = found[:1], is_certain and share >= _IN_FULL
        return Named(tuple(found), share, leftover, is_certain)

    def names_a_part(self, index: int, words: Sequence[str]) -> bool:
        """As "French" does of "Translate it into French and German"."""
        own, hit = self.words[index], self.covered(index, words)
        joins = [at for at, word in enumerate(own) if word in (*_JOINERS, "with")]
        return bool(hit) and any(
            min(hit) > at or (max(hit) < at and own[at] != "with") for at in joins
        )

    def covered(self, index: int, words: Sequence[str]) -> set[int]:
        return {at for w in words if is_content(w) for at in self.places_of(w).get(index, ())}

    def _share(self, index: int, words: Sequence[str]) -> float:
        own = self.words[index]
        specific = {at for at, word in enumerate(own) if at and is_content(word)} or {0}
        return len(specific & self.covered(index, words)) / len(specific)

    def _numbered(self, words: Sequence[str], beside: frozenset[str]) -> Named | None:
        """A number names an item only where it cannot be an amount."""
        count, places = len(self.texts), list[int]()
        for at, word in enumerate(words):
            before = words[at - 1] if at else ""
            if word.isdecimal() and len(word) < 4:
                places += range(
                    places[-1] + 1 if places and before in ("to", "through") else int(word) - 1,
                    int(word),
                )
            elif word in lexicon.CARDINALS and before in lexicon.ORDINALS and word != "one":
                more = range(1, lexicon.CARDINALS.index(word) + 1)
                places += [places[-1] + (-n if before == "last" else n) for n in more]
            elif word in lexicon.CARDINALS and (before in lexicon.ITEM_NOUNS or word != "one"):
                places.append(lexicon.CARDINALS.index(word))
            elif word in lexicon.ORDINALS:
                places.append(lexicon.ORDINALS[word] + (count if word == "last" else 0))
            elif is_content(word) and word not in beside | lexicon.ITEM_NOUNS | {"do", "through"}:
                return None
        if not places or not all(0 <= place < count for place in places):
            return None
        return Named(tuple(dict.fromkeys(places)), 1.0, (), is_certain=True, by_number=True)

    def _places_of(self, word: str) -> dict[int, list[int]]:
        """For each item, where it has that word: in any form, shortened, or as initials."""
        kin = {stem(word)}.union(*(map(stem, g) for g in lexicon.SYNONYMS if {word, word[:-1]} & g))
        is_open = word.isalpha() and word not in lexicon.KNOWN
        same = {
            index: [at for at, mine in enumerate(own) if stem(mine) in kin]
            for index, own in enumerate(self.words)
        }
        if is_open and not any(same.values()):
            same = {index: _shortened_in(own, word) for index, own in enumerate(self.words)}
        return {index: places for index, places in same.items() if places}


def _shortened_in(own: Sequence[str], word: str) -> list[int]:
    short = word.removesuffix("s")
    for at in range(len(own)):
        run = own[at : at + len(short)]
        if len(short) > 1 and "".join(each[0] for each in run if is_content(each)) == short:
            return list(range(at, at + len(run)))
        if "".join(own[at : at + 2]) in (word, short):
            return [at, at + 1][: len(own) - at]
    return [at for at, mine in enumerate(own) if len(short) > 3 and mine.startswith(short)]
