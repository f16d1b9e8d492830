"""MODIFY and REPLACE: something comes in place of an item, or of a part of one."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections import targets, values
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import WELL_COVERED, Mention
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance

_NEW_THEN_OLD = (
    "instead of",
    "instead to",
    "in place of",
    "rather than",
    "in lieu of",
    "as opposed to",
)
_OLD_THEN_NEW = ("in favour of", "in favor of", "replaced by", "replaced with", "becomes")
_GIVES_WAY = ("way for", "room for", "way to")


def new_value(said: Utterance) -> Reading | None:
    clauses, items = said.clauses, said.items
    removes = any(c.removes and c.is_an_order and c.mentions and not c.has("to") for c in clauses)
    if said.adds or removes or said.whole.has("add a|add an"):
        return None
    named = [mention.item for c in clauses if not c.keeps for mention in c.mentions]
    named += [mention.item for mention in said.whole.mentions]
    # "Make it 60" names no item, and is about the one that has a number.
    is_terse = len(said.whole.novel) <= 5 and not targets.rejected(said)
    is_terse &= not said.whole.has("i am|i have")
    for index in [*named, *(range(len(items.texts)) if is_terse else ())]:
        renamed = index in named and values.with_new_name(said.text, items.texts[index])
        if item := renamed or values.with_new_value(said.text, clauses, items, index):
            return Reading("MODIFY", (index,), item)
    return None


def swap(said: Utterance) -> Reading | None:
    for number, clause in enumerate(said.clauses):
        if (sides := _sides_of(clause)) is None:
            continue
        goes, comes = sides
        if not comes.novel:
            others = [*said.clauses[number + 1 :], *said.clauses[:number]]
            comes = next((other for other in others if other.novel), comes)
        if clause.verb in lex.SWAPPING and not goes.mentions and comes.mentions:
            goes, comes = comes, goes
        gone = goes.mentions or (said.whole.mentions if not goes.novel else [])
        if gone and comes.novel:
            several = tuple(sorted(mention.item for mention in gone))
            if len(gone) > 1 and goes.has("and"):
                return Reading("REPLACE", several, said.item_from(comes))
            return replacement(said, gone[0], comes)
    return None


def amendment(said: Utterance) -> Reading | None:
    for clause in said.clauses if not said.adds else ():
        mentions = clause.mentions or said.whole.mentions
        if not mentions or not clause.novel or clause.rejects:
            continue
        mention = mentions[0]
        if clause.substitutes and (clause.has_any(lex.INDEFINITES) or not clause.mentions):
            return replacement(said, mention, clause)
        changes = clause.verb in lex.CHANGING and not clause.has("make sure|set up|make a")
        # The item's own verb, said again with another ending.
        restates = clause.verb == said.items.words[mention.item][0] and len(clause.novel) == 1
        restates &= clause.verb not in lex.LIGHT_VERBS and not clause.has_any(lex.DETERMINERS)
        amends = clause.has("called|named|actually|better name") or said.whole.has(
            "change it|change that"
        )
        if (changes and mention.share >= 0.3) or restates or amends or clause.substitutes:
            return modification(said, mention)
    return None


def replacement(said: Utterance, gone: Mention, comes: Clause) -> Reading:
    """One new word beside the item's own, or for a small part of it, only changes it."""
    is_restated = any(mention.item == gone.item for mention in comes.mentions)
    is_a_detail = gone.share < WELL_COVERED and len(comes.words) == 1
    if (
        len(comes.novel) == 1
        and not comes.has_any(lex.INDEFINITES)
        and (is_restated or is_a_detail)
    ):
        return modification(said, gone)
    return Reading("REPLACE", (gone.item,), said.item_from(comes))


def modification(said: Utterance, of: Mention) -> Reading:
    """The words do not say which part of the item changes, so both are kept for the person."""
    item = f"{said.items.texts[of.item]} (changed: {said.item_from(said.whole)})"
    return Reading("MODIFY", (of.item,), item)


def _sides_of(clause: Clause) -> tuple[Clause, Clause] | None:
    """What goes and what comes, if the clause sets one thing against another."""
    words = clause.words
    for at, length in ((at, length) for at in range(len(words)) for length in (1, 2, 3)):
        joint = " ".join(words[at : at + length])
        if joint in _NEW_THEN_OLD and at == 0:  # "instead of X do Y"
            orders = (n for n in range(length + 1, len(words)) if clause.part(n).is_an_order)
            end = next((n for n in orders if not clause.part(n, n + 1).mentions), len(words))
            return clause.part(length, end), clause.part(end)
        if joint in _NEW_THEN_OLD and clause.word(at - 1) != "not":
            return clause.part(at + length), clause.part(0, at)
        gives_way = joint in _GIVES_WAY and clause.word(at - 1).startswith(("give", "make"))
        if joint in _OLD_THEN_NEW or gives_way:
            return clause.part(0, at), clause.part(at + length)
    if clause.has("take|takes") and clause.has_any(lex.PLACES) and clause.mentions:
        at = next(at for at, word in enumerate(words) if word in ("take", "takes"))
        return clause.part(at + 1), clause.part(0, at)
    trades = clause.removes and clause.is_an_order and clause.has("for a|for an")
    for at in (
        range(clause.verb_at + 1, len(words)) if clause.verb in lex.SWAPPING or trades else ()
    ):
        if words[at] in ("with", "for", "by", "against"):
            return clause.part(clause.verb_at + 1, at), clause.part(at + 1)
    return None
