"""Clauses that take something back: some items, or the whole plan."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clause import Claim, Clause
from turnproof_ref.kernel.corrections.references import Named, is_content
from turnproof_ref.kernel.corrections.rewording import class_of

OF_TAKING_BACK = lex.AGAINST | lex.ASKING | lex.BANS | {"goes"}
_AGAINST = lex.any_of(lex.AGAINST)
_TOTAL = (
    r".*\b(?:(?<!at )(?<!after )all|everything|whole|entire|(?:none|any) of|the lot"
    r"|(?:this|that|the) (?:plan|project)) .*"
)
_SHORT_NAME = r"\w+ \w+ (?:\w+ )?"
_PLAIN = (
    rf"(?:no|{_AGAINST} the|do not \w+ the|do not (?:need|want)|no need for(?: the| a)?) "
    rf"{_SHORT_NAME}"
    rf"|(?:the )?{_SHORT_NAME}(?:is |are )?(?:out of scope|not needed|unnecessary|can go) "
)


def whole_plan(clause: Clause) -> list[Claim] | None:
    content = set(filter(is_content, clause.words))
    is_earlier = clause.has(lex.EARLIER - {"first", "last"}) and clause.has(lex.REVISIONS)
    if content <= lex.GOING_BACK and (clause.has(lex.RETURNING) or is_earlier):
        return None if clause.is_like(r".*(?:last|first) one .*") else [Claim("return")]
    if clause.is_like(r"start (?:over|again|fresh) "):
        return [Claim("wipe")]
    if clause.is_like(r"(?:new|change of|from) (?:plans?|goal|task|here on|now on) "):
        return [Claim("aside")]
    rest = content.difference(OF_TAKING_BACK, lex.PLAN_NOUNS, lex.CARDINALS)
    rest -= {"far", "good", "new", "goal"}
    is_against = clause.has((lex.AGAINST | lex.SUPERSEDING) - {"out", "off"})
    is_sparing = clause.has({"except", "other"}) or clause.is_like(r"do not (?!want|need).*")
    if is_against and clause.is_like(_TOTAL) and rest <= lex.SUPERSEDING and not is_sparing:
        return [Claim("wipe")]
    return None


def taking_back(clause: Clause) -> list[Claim] | None:
    named, items = clause.named(OF_TAKING_BACK), clause.items
    if clause.asks_for_work or not _is_clear(clause, named):
        return None
    if named.items and (clause.first == "-" or clause.is_like(r".+ (?:can go|goes) ")):
        return [Claim("drop", named.items)]
    spoken = clause.all if named.by_number else clause.beyond(named)
    negations = [word for word in clause.words if word in lex.NEGATIONS - {"nor"}]
    removals = [word for word in clause.words if word in (lex.REMOVING | lex.VERDICTS) & spoken]
    own = [word for word in clause.all - spoken if is_content(word)]
    if negations and own and not removals and all(map(class_of, own)):
        return [Claim("topic", named.items)]  # "not on Friday"
    undone = [*removals, *({"stop", "quit"} & set(negations[1:]) & spoken)]
    if negations and undone and not clause.has(lex.BANS | lex.VERDICTS):
        is_kept = clause.is_like(rf"(?:do not|never) {undone[0]} .*") and named.items
        removes_too = any(items.words[index][0] in lex.REMOVING for index in named.items)
        return [Claim("keep", named.items)] if is_kept and not removes_too else None
    if removals or (negations and (named.by_number or clause.has(lex.BANS))):
        return [Claim("drop", named.items)]
    if spoken.intersection(negations) or (negations and any(map(items.forbids, named.items))):
        return [Claim("deny", named.items)]
    return None


def _is_clear(clause: Clause, named: Named) -> bool:
    """It is about whole items, or about "it", and says one thing of them."""
    items = clause.items
    # One word may be the person's own for a part of the item, as "theme" in "no dark theme",
    # or may say which other item it belongs to, as in "skip the tests of the parser".
    extra = named.leftover[0] if named.is_certain and len(named.leftover) == 1 else ""
    is_its_owner = clause.words[-3:] == ["of", "the", extra] and items.places_of(extra)
    is_close = extra and (is_its_owner or clause.is_like(_PLAIN)) and clause.words.count("no") < 2
    is_close = is_close and not (extra in lex.KNOWN or class_of(extra))
    if not (named.is_exact or named.is_empty or (is_close and not items.forbids(named.items[0]))):
        return False
    if clause.has({"both"}) and not named.items[1:]:
        return False
    says_two = clause.is_like(r"stop (?:after|before|at|once) .*") or clause.has({"ok", "yes"})
    if named.by_number:
        return not (says_two or clause.has({"all", "other", "after", "before"}))
    return not (says_two or any(items.names_a_part(index, clause.words) for index in named.items))
