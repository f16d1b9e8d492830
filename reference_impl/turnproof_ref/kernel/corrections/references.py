"""Which items some words name, and whether that is certain."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, groupby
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
    """The words that those items do not explain."""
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
        """Each entry of a list names one item. Words `beside` need none, but may help to tell."""
        if numbered := self._numbered(words, beside):
            return numbered
        content = set(filter(is_content, words))
        specific = content - beside - lexicon.LIGHT_VERBS
        if not specific and words and words[-1] in ("it", "them"):  # as in "do not send it"
            specific = set(filter(self.places_of, content & lexicon.LIGHT_VERBS))
        found, leftover, is_certain = list[int](), list[str](), bool(specific)
        for _, entry in groupby(words, _JOINERS.__contains__):
            own = [word for word in dict.fromkeys(entry) if word in specific]
            votes = {
                index: [sum(self.has(index, word) for word in some) for some in (own, content)]
                for index in chain.from_iterable(map(self.places_of, own))
            }
            best = [index for index in votes if votes[index] == max(votes.values())]
            used = [word for word in own if best and self.has(best[0], word)]
            best = [index for index in best if any(self.has(index, word) for word in used)]
            found += [index for index in best if index not in found]
            leftover += [word for word in own if word not in used]
            is_certain &= len(best) == 1 or not own
        share = self._share(found[0], words) if found else 0.0
        is_certain &= share >= _IN_FULL or not any(map(self.places_of, leftover))
        return Named(tuple(found), share, tuple(leftover), is_certain)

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
