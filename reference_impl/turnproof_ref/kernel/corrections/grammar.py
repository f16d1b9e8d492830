"""The shape of a clause: where it begins, its verb, and whether it orders, forbids or asks."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.mentions import Items, is_content
from turnproof_ref.kernel.corrections.words import Word

_ALWAYS_SPLIT = {"but", "so", "because", "except", "though", "since", "which", "unless"}
_OPENERS = lex.FILLERS | lex.JOINERS
_BEFORE_THE_VERB = _OPENERS.union(lex.SUBJECTS, lex.MODALS, lex.NEGATIONS, lex.HELPERS)
_VERBS = lex.TASK_VERBS.union(lex.REMOVING_VERBS, lex.KEEPING, lex.PARTICLE_VERBS, lex.RETURNING)
_OBJECT_STARTS = (lex.DETERMINERS - {"its"}) | {"me", "it", "them", "up", "out", "us", "on"}


_AFTER_A_SUBJECT = lex.AUXILIARIES.union(lex.WANTS, lex.SAYING, {"take", "never"})
_TAKE_A_CLAUSE = _VERBS.union(
    lex.SAYING, lex.HELPERS, {"think", "reckon", "believe", "decide", "assume"}
)


class Phrase:
    def __init__(self, words: Sequence[Word], ending: str = ".") -> None:
        self.spans = words
        self.words = [word.text for word in words]
        self._ending = ending
        self._padded = f" {' '.join(self.words)} "

    def has(self, wanted: str) -> bool:
        """Any of several, parted by `|`. Each is a word, or words in a row."""
        return any(f" {phrase} " in self._padded for phrase in wanted.split("|"))

    def has_any(self, kind: frozenset[str]) -> bool:
        return not kind.isdisjoint(self.words)

    def has_near(self, firsts: frozenset[str], seconds: frozenset[str]) -> bool:
        return any(
            word in firsts and not seconds.isdisjoint(self.words[at + 1 : at + 3])
            for at, word in enumerate(self.words)
        )

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    @cached_property
    def first(self) -> str:
        return next((word for word in self.words if word not in _OPENERS), "")

    @cached_property
    def verb_at(self) -> int:
        """Where its main verb is, if the clause is an order or has `I`, `we` or `you` doing it."""
        for at, word in enumerate(self.words):
            following = self.word(at + 1)
            if word in ("do", "have") and self._has_an_object(at):
                return at
            if word == "let" and following not in ("us", "me", "it"):
                return at
            wishes_to = word in lex.WANTS and "to" in self.words[at + 1 : at + 3]
            if word not in _BEFORE_THE_VERB and not wishes_to:
                return at
        return len(self.words)

    @property
    def verb(self) -> str:
        return self.word(self.verb_at)

    @cached_property
    def is_an_order(self) -> bool:
        verb, following = self.verb, self.word(self.verb_at + 1)
        opening = set(self.words[: self.verb_at])
        if not verb or verb in lex.GRAMMAR - {"do", "have", "let"} or following in lex.AUXILIARIES:
            return False
        is_statement = opening & lex.SUBJECTS and opening.isdisjoint(
            {*lex.MODALS, "to", "whatever"}
        )
        if ((is_statement or "had" in opening) and verb != "do") or self.has(
            "i can not|i will not|you would|was|were"
        ):
            return False
        is_inflected = verb.endswith(("ed", "ing", "es")) or verb in lex.SAYING | lex.NUMBERS
        takes_an_object = following in _OBJECT_STARTS or self.forbids or verb == "let"
        return verb in _VERBS or (takes_an_object and not is_inflected)

    @cached_property
    def object(self) -> list[str]:
        """What follows the verb, up to where the clause starts to say when, where or how."""
        rest = self.words[self.verb_at + (self.first != "no") :]
        if self.word(self.verb_at + 1) == "sure" or not self.is_an_order:
            negated_at = next(
                (at for at, word in enumerate(self.words) if word in lex.NEGATIONS), 0
            )
            rest = self.words[negated_at + 1 + (self.first != "no") :]
        rest = rest[1:] if rest[:1] and rest[0] in lex.PREPOSITIONS else rest
        return list(
            takewhile(lambda word: word not in lex.PREPOSITIONS | lex.JOINERS | {"when"}, rest)
        )

    @cached_property
    def forbids(self) -> bool:
        """It has the form of a standing rule."""
        imperative = self.has("do not") and not self.has("i do not|we do not|do not have")
        modal = self.has("must not|must never|should never|no circumstances")
        nothing = self.first == "nothing" and self.has("gets|goes|should|may|must|can")
        return imperative or modal or nothing or self.first in ("never", "no")

    @cached_property
    def is_question(self) -> bool:
        asks = self.first in ("who", "why", "where", "did", "does", "how")
        asks |= self.has("do you|are you|since when|what good|what makes")
        asks |= self._ending == "?" and self.words[0] != "when"
        suggests = self.first in lex.MODALS or self.has(
            "how about|what about|could you|can you|can we|could we|would you"
        )
        return asks and not suggests

    @cached_property
    def is_negated(self) -> bool:
        return self.has_any(lex.NEGATIONS) and not self.has(
            "not forget|why not|not mind|nothing wrong"
        )

    def _has_an_object(self, at: int) -> bool:
        """`do` and `have` are main verbs before a noun, and helpers before anything else."""
        following = self.word(at + 1)
        known = _VERBS.union(lex.GRAMMAR, lex.SAYING, lex.WANTS)
        before_a_noun = following in lex.DETERMINERS | {"it"} or (
            following not in known and (self.word(at) == "do" or at == 0)
        )
        return before_a_noun and (
            self.word(at - 1) not in lex.SUBJECTS or self.has_any(lex.INDEFINITES)
        )


def split(words: Sequence[Word], items: Items) -> Iterator[tuple[Sequence[Word], str]]:
    """Each clause, with the mark or the word that ends it."""
    start = 0
    for at, word in enumerate(words):
        is_mark = not word.text[0].isalnum()
        if is_mark or (at > start and _begins_a_clause(words, at, items)):
            if at > start:
                yield words[start:at], word.text
            start = at + is_mark
    if start < len(words):
        yield words[start:], "."


def _lets(words: Sequence[Word], at: int) -> bool:
    """In "let people drop a file", the verb is the user's."""
    return any(word.text == "let" for word in words[max(at - 3, 0) : at])


def _begins_a_clause(words: Sequence[Word], at: int, items: Items) -> bool:
    word, before = words[at].text, words[at - 1].text
    ahead = [each.text for each in words[at + 1 : at + 5] if each.text not in lex.FILLERS]
    first, second = [*ahead, "", ""][:2]
    if word in _ALWAYS_SPLIT:
        return before not in lex.AUXILIARIES | {"or", "think"}
    if word in ("and", "then"):
        is_verb = first in _VERBS or (second in _OBJECT_STARTS and is_content(first or "."))
        is_new_thing = first in lex.INDEFINITES and not items.mentions(ahead[:3])
        return is_verb or is_new_thing or first in lex.SUBJECTS | {"do", "us", "please", "not"}
    if word in ("just", "when"):
        return before not in lex.GRAMMAR and first in _VERBS | lex.SUBJECTS
    # Dictation has no punctuation. There a subject or a plain order shows a new start.
    starts_anew = word in ("i", "we") and first in _AFTER_A_SUBJECT
    is_order = (
        word in lex.REMOVING_VERBS | {"add", "keep", "write", "swap", "make", "help"}
        and first in _OBJECT_STARTS
    )
    return (
        (starts_anew or is_order)
        and is_content(before)
        and before not in _TAKE_A_CLAUSE
        and not _lets(words, at)
    )
