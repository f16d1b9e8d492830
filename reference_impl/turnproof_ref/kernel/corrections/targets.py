"""Which items a correction is against."""

from collections.abc import Sequence

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.mentions import Items, Mention

WELL_COVERED, NAMED_IN_FULL = 0.45, 0.75


_VERBAL = lex.AUXILIARIES.union(
    lex.KEEPING, lex.TASK_VERBS, lex.WANTS, {"just", "only", "yes", "with"}
)


def rejected(clauses: Sequence[Clause], items: Items) -> list[Mention]:
    """Those that a clause rejects, by naming them or by pointing back at them."""
    found: list[Mention] = []
    spoken_of: list[Mention] = []
    kept = {
        m.item for c in clauses if c.keeps for m in c.mentions if m is c.mentions[0] or not m.words
    }
    for clause in clauses:
        if found and clause.mentions and not clause.novel and not clause.has_any(_VERBAL):
            found += clause.mentions  # the list of what is rejected goes on
        elif not clause.rejects:
            if not clause.keeps and not clause.is_an_order and not clause.has("should"):
                spoken_of += clause.mentions if clause.has("and") else clause.mentions[:1]
        elif clause.adds and not clause.denies:
            continue
        elif clause.mentions:
            found += [mention for mention in clause.mentions if _is_meant(mention, clause, items)]
        elif clause.removes and clause.has("other|others|rest|else") and kept:
            others = (index for index in range(len(items.texts)) if index not in kept)
            found += [Mention(index, 1.0, frozenset()) for index in others]
        elif clause.removes and clause.has_any(lex.BANS) and not spoken_of:
            constraints = [index for index in range(len(items.texts)) if items.is_constraint(index)]
            found += [
                Mention(index, 1.0, frozenset()) for index in constraints if len(constraints) == 1
            ]
        elif _points_back(clause):
            found, spoken_of = found + [m for m in spoken_of if m.item not in kept], []
    firm = [m for c in clauses if c.removes or c.denies for m in c.mentions[:1] if m in found]
    asides = [m for c in clauses if c.novel and not c.removes and not c.denies for m in c.mentions]
    found = [m for m in found if not firm or m in firm or m not in asides]
    # A remark that only brushes an item does not count beside one that names another.
    best = max((mention.share for mention in found), default=0)
    return [m for m in found if m.share >= min(best, WELL_COVERED) or _is_listed(m, clauses)]


def dismissed(clause: Clause, items: Items) -> Mention | None:
    """An item that is named in words which neither build on it nor are known to reject it."""
    if not clause.mentions:
        return None
    mention = clause.mentions[0]
    lifts = items.is_constraint(mention.item) and mention.share >= WELL_COVERED
    if clause.keeps and not clause.has("alone") and not (lifts and clause.has("fine")):
        return None
    builds = clause.verb in lex.TASK_VERBS - {"give", "put", "take"} or clause.verb == "let"
    builds_on_it = (clause.is_an_order and builds and clause.novel) or len(clause.novel) > 2
    is_named = mention.share >= NAMED_IN_FULL or (clause.has("alone") and len(clause.novel) < 2)
    return mention if lifts or (is_named and not builds_on_it) else None


def _points_back(clause: Clause) -> bool:
    return not clause.novel or clause.denies or (clause.removes and clause.has("it|that|them"))


def _is_listed(mention: Mention, clauses: Sequence[Clause]) -> bool:
    return any(
        mention in c.mentions and (c.removes or c.denies or not c.novel) and c.has("and|or|nor")
        for c in clauses
    )


def _is_meant(mention: Mention, clause: Clause, items: Items) -> bool:
    if mention is not clause.mentions[0]:
        is_in_a_list = clause.has("and|or|nor|both|all") or not mention.words
        return is_in_a_list and (mention.share >= WELL_COVERED or not clause.novel)
    has_its_own_verb = clause.is_an_order and not items.is_familiar(clause.verb)
    if (
        clause.forbids
        and has_its_own_verb
        and clause.verb not in ("bother", "worry")
        and len(clause.novel) > 1
    ):
        return False
    if mention.share > 0.6 or not clause.novel or clause.removes:
        return True
    # A rule or a complaint with an object of its own is about that, whatever words it shares.
    if clause.denies:
        return len(clause.novel) < 3 or mention.share >= WELL_COVERED
    is_withdrawal = clause.has("bother|worry|need|longer|anymore|more") or items.is_constraint(
        mention.item
    )
    return is_withdrawal or not (clause.forbids or len(clause.novel) > 2)
