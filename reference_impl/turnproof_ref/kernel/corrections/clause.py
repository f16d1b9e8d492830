"""Some words of a correction that belong together, and what they claim."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.references import Items, Named, is_content
from turnproof_ref.kernel.corrections.words import Word

Role = Literal[
    "aside", "reason", "topic", "keep", "only", "drop", "deny",
    "reword", "amend", "add", "order", "propose", "wipe", "return",
]  # fmt: skip

_VERBS, _OF_VERDICTS = lex.VERBS | lex.REMOVING, lex.CUES | lex.ASKING
_COURTESY = re.compile(
    rf"(?:(?:{lex.any_of(lex.LEADS)}|no no|hang on|you know what|i think|let us"
    r"|(?:can|could|would) (?:you|we|i)|you (?:can|may)|we (?:can|could)) )*"
)


class Claim(NamedTuple):
    role: Role
    items: tuple[int, ...] = ()
    """With none, a `drop`, `deny` or `keep` is about what was named before it."""
    text: str = ""
    """The item that comes: if it is proposed, only in another's place, and if amended, alone."""
    is_instead: bool = False


class Clause:
    def __init__(self, text: str, spans: Sequence[Word], items: Items, end: str = "") -> None:
        self.text, self.spans, self.items, self.end = text, spans, items, end
        self.words = [word.text for word in spans]
        self.all = frozenset(self.words)
        self.line = "".join(f"{word} " for word in self.words)
        """Its words, each with a space after it, for patterns."""

    def __getitem__(self, part: slice) -> "Clause":
        return Clause(self.text, self.spans[part], self.items, self.end)

    def is_like(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.line) is not None

    def match(self, pattern: str) -> dict[str, "Clause"] | None:
        """Each named group, as a clause."""
        if (found := re.fullmatch(pattern, self.line)) is None:
            return None
        spans = {name: found.span(name) for name, it in found.groupdict().items() if it is not None}
        count = self.line.count
        return {name: self[count(" ", 0, a) : count(" ", 0, b)] for name, (a, b) in spans.items()}

    @property
    def core(self) -> "Clause":
        """Without the courtesy before it."""
        lead = _COURTESY.match(self.line)
        return self[lead[0].count(" ") if lead else 0 :]

    @property
    def first(self) -> str:
        return self.words[0] if self.words else ""

    @property
    def said(self) -> str:
        """As it was typed, with any quote or bracket that belongs to it."""
        start, end = self.spans[0].start, self.spans[-1].end
        while start and self.text[start - 1] in "\"\u201c<'/":
            start -= 1
        while end < len(self.text) and self.text[end] in "\"\u201d>')/":
            end += 1
        return self.text[start:end]

    @property
    def as_item(self) -> str:
        return self.said[0].upper() + self.said[1:]

    @property
    def has_an_apostrophe_s(self) -> bool:
        """After a noun it is most often an "is", which the words leave out."""
        return re.search(r"\w['\u2019]s \w", self.said) is not None

    @property
    def asks_for_work(self) -> bool:
        """Whatever its other words are, as in "add a cancel button"."""
        return self.first == "add" or (self.first in lex.VERBS and self[1:2].has({"a", "an"}))

    @property
    def orders(self) -> list["Clause"]:
        """Its parts, cut where the person starts to say something else. A list stays whole."""
        parts, start, end = list[Clause](), 0, 0
        for at, word in enumerate(self.words):
            if at and self._starts_an_order(start, at):
                parts, start = [*parts, self[start:end].core], at
            end = end if word in lex.JOINTS else at + 1
        return [part for part in (*parts, self[start:end].core) if part.words]

    def _starts_an_order(self, start: int, at: int) -> bool:
        before, word, after = [*self.words[at - 1 : at + 2], ""][:3]
        has_an_object = after in ("a", "an", "the") and word not in ("out", "off")
        is_a_noun = any(map(min, self.items.places_of(word).values()))  # later in some item
        is_a_verb = word in _VERBS if has_an_object else word in lex.VERBS and not is_a_noun
        if before in lex.JOINTS:
            return is_a_verb or word in lex.SPEAKING
        is_plain = is_a_verb and (has_an_object or word in lex.LIGHT_VERBS - {"do"})
        if before in lex.UNFINISHED or not (is_plain or (word in ("also", "plus") and after)):
            return False
        so_far = self[start:at]  # with no pause, only a verdict or an item's name can have ended
        is_a_verdict = so_far.has(lex.CUES) and any(map(is_content, so_far.all - _OF_VERDICTS))
        return is_a_verdict or (self.end != "?" and so_far.named().is_exact)

    def has(self, words: Iterable[str]) -> bool:
        return not self.all.isdisjoint(words)

    def named(self, beside: frozenset[str] = frozenset()) -> Named:
        return self.items.named(self.words, beside)

    def beyond(self, named: Named) -> frozenset[str]:
        """Its words that those items do not have."""
        return frozenset(w for w in self.all if not any(self.items.has(n, w) for n in named.items))
