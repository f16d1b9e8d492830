"""A parsed correction as a set of facts, with the items' own words taken out."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections import values
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import NAMED_IN_FULL, WELL_COVERED, Mention
from turnproof_ref.kernel.corrections.utterance import Utterance
from turnproof_ref.kernel.corrections.words import stem

_ROLES = (
    *("denies", "removes", "keeps", "adds", "substitutes", "asks", "asks_for_it", "recalls"),
    *("is_negated", "is_question", "is_an_order", "forbids"),
)
_KINDS = (
    *("REMOVING_VERBS", "SAYING", "INVENTING", "KEEPING", "SWAPPING", "CHANGING", "RETURNING"),
    *("EARLIER", "TOTALITY", "PLAN_NOUNS", "REVISION_NOUNS", "VERDICTS", "TASK_VERBS", "WANTS"),
    *("INDEFINITES", "BANS"),
)


def features_of(said: Utterance) -> set[str]:
    items, whole = said.items, said.whole
    best = _coverage(mention for clause in said.clauses for mention in clause.mentions)
    found = {
        "always",
        f"item {best}",
        f"loosely {_coverage(items.mentions(whole.words, loosely=True))}",
        f"novel {min(len(whole.novel), 5)}",
    }
    if any(items.is_constraint(mention.item) for mention in whole.mentions[:1]):
        found.add("constraint")
    if any(
        values.with_new_value(said.text, said.clauses, items, n) for n in range(len(items.texts))
    ):
        found |= {"new value", f"new value, item {best}"}
    if any(values.with_new_name(said.text, item) for item in items.texts):
        found.add("new name")
    for clause in said.clauses:
        found.update(_of_its_role(clause, best), _of_its_words(clause, said))
    return found


def _of_its_role(clause: Clause, best: str) -> Iterator[str]:
    own, novel = _coverage(clause.mentions), min(len(clause.novel), 2)
    article = "a" if clause.has_any(lex.INDEFINITES) else "no"
    anywhere = "no" if best == "none" else "some"
    yield f"clause {own} {novel}"
    for role in (role for role in _ROLES if getattr(clause, role)):
        yield from (role, f"{role} {own}", f"{role} {own} {novel}", f"{role}, item {best}")
        yield f"{role} {article} article {novel}, {anywhere} item"
    for name in _KINDS:
        if clause.has_any(kind := getattr(lex, name)):
            yield from (name, f"{name}, {anywhere} item")
        if clause.verb in kind:
            yield f"verb {name} {own}"


def _of_its_words(clause: Clause, said: Utterance) -> Iterator[str]:
    def shape(word: str) -> str:
        return word if word in lex.GRAMMAR else "ITEM" if said.items.is_familiar(word) else "NEW"

    shapes = [shape(word) for word in clause.words]
    yield from (f"[{first} {second}]" for first, second in pairwise(["^", *shapes, "$"]))
    yield from (f"[{stem(w)}]" for w, s in zip(clause.words, shapes, strict=True) if s != "ITEM")


def _coverage(mentions: Iterable[Mention]) -> str:
    share = max((mention.share for mention in mentions), default=0)
    if share >= WELL_COVERED:
        return "full" if share >= NAMED_IN_FULL else "half"
    return "slight" if share else "none"
