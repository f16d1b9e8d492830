"""RETRACT, and REPLACE where new work follows the rejection of an item."""

from collections.abc import Sequence

from turnproof_ref.kernel.corrections import changes, targets
from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import NAMED_IN_FULL, WELL_COVERED
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance


def rejection(said: Utterance) -> Reading | None:
    rejected = targets.rejected(said)
    if not rejected:
        return None
    indexes = tuple(sorted({mention.item for mention in rejected}))
    share = max(mention.share for mention in rejected)
    if said.asks_after_all and share < NAMED_IN_FULL:
        return None
    first = next((n for n, clause in enumerate(said.clauses) if clause.rejects), 0)
    is_a_lifting = all(map(said.items.is_constraint, indexes))  # then comes what is now allowed
    successors = [
        clause
        for number, clause in enumerate(said.clauses)
        if _succeeds(clause, indexes) and (clause.substitutes or not is_a_lifting)
        if number > first or clause.has_any(lex.INDEFINITES | lex.WANTS) or clause.substitutes
    ]
    if not successors:
        return Reading("RETRACT", indexes)
    is_firm = any(c.removes or c.substitutes or c.recalls for c in said.clauses)
    if not is_firm and (said.adds or share < WELL_COVERED):
        return None
    return Reading("REPLACE", indexes, said.item_from(successors[-1]))


def dismissal(said: Utterance) -> Reading | None:
    if said.adds or said.whole.denies_a_removal:
        return None
    for number, clause in enumerate(said.clauses):
        if (mention := targets.dismissed(clause, said.items)) is None:
            continue
        later = [c for c in said.clauses[number + 1 :] if _succeeds(c, [mention.item])]
        new = [c for c in later if c.has_any(lex.INDEFINITES)]
        if not new or said.items.is_constraint(mention.item):
            return Reading("RETRACT", (mention.item,))
        if clause.is_an_order:
            return changes.replacement(said, mention, new[-1])
    return None


def remainder(said: Utterance) -> Reading:
    """Nothing new is asked for. An item that is talked about is one that is not wanted."""
    clauses = said.clauses
    if not any(clause.denies_a_removal for clause in clauses):
        spoken_of = [mention for c in clauses if not c.keeps for mention in c.mentions]
        if well := {mention.item for mention in spoken_of if mention.share >= WELL_COVERED}:
            return Reading("RETRACT", tuple(sorted(well)))
        if doubted := targets.doubted(said):
            return Reading("RETRACT", (doubted.item,))
        if others := targets.all_but_the_kept(said):
            return Reading("RETRACT", others)
    orders = any(c.removes and c.is_an_order and not c.has("nothing|love") for c in clauses)
    if orders or said.whole.has_any(lex.INVENTING):
        return Reading("UNCLEAR", is_a_denial=True)
    return Reading("NONE", is_a_denial=any(clause.denies for clause in clauses))


def _succeeds(clause: Clause, rejected: Sequence[int]) -> bool:
    """Whether it asks for new work, and not for the rest of the plan to go on."""
    if clause.rejects or not clause.novel:
        return False
    comes_in = clause.words[-1] == "in" and len(clause.words) < 6 and not clause.has_any(lex.BE)
    if clause.substitutes or (comes_in and not clause.is_an_order):
        return True
    share = max((m.share for m in clause.mentions if m.item not in rejected), default=0)
    if clause.has_any(lex.INDEFINITES) and not clause.has("only|a bit"):
        return (clause.asks or clause.recalls) and share <= 0.6
    # With a definite object it is more likely an aside, such as "read the ticket".
    is_slight = len(clause.novel) < 2
    is_an_aside = clause.keeps or (is_slight and clause.has_any(lex.DETERMINERS))
    is_the_rest = share > 0.5 or (share >= WELL_COVERED and is_slight and not clause.has("me"))
    asks = clause.asks or (clause.recalls and not is_slight)
    return asks and not is_an_aside and not is_the_rest
