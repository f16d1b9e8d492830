"""What one clause claims. There is no claim unless each of its words is accounted for."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.changes import amendment, exchange, request
from turnproof_ref.kernel.corrections.clause import Claim, Clause
from turnproof_ref.kernel.corrections.references import is_content
from turnproof_ref.kernel.corrections.removals import OF_TAKING_BACK, taking_back, whole_plan
from turnproof_ref.kernel.corrections.rewording import UNIT, class_of

_OF_KEEPING = lex.KEEPING | lex.CHAT | {"want", "need", "needed", "no", "not", "nothing"}
_WANTS_SOMETHING = lex.WISHING.union(
    lex.ADDING, lex.SWAPPING, lex.REMOVING, lex.VERDICTS, lex.CHALLENGES, lex.CHANGING
) - {"out", "off", "only", "set"}
_UNDOING = lex.REMOVING | lex.SWAPPING
_AUXILIARY = lex.any_of(lex.AUXILIARIES)
_QUESTION = (
    rf"{lex.any_of(lex.QUESTION_WORDS)} (?!i ).*|(?:is|are|does|will|was) (?!not ).*"
    rf"|{_AUXILIARY} (?:we|you|i|they) .*"
)
_IN_DOUBT = r"(?:what|how) about .*|.*\b(?:need|needed|necessary|should|really|worth|want|would) .*"
_STATEMENT = (
    rf"(?:because|since|too|nobody|its|not (?:worth|ready|enough)) .*"
    rf"|.*\b(?:{_AUXILIARY}|already|myself|got) .+"
    r"|(?:i|we|you|your|it|they|he|she|this|that|my|our) .+|(?:\w+ )?[a-z]{2,}(?:ed|ing) .+"
)
_LONGEST_QUESTION = 10


def claims_in(clause: Clause) -> list[Claim] | None:
    core, is_polite = clause.core, clause.has({"can", "could", "would"})
    if clause.is_like(r"(?:would|could|can|will) you "):
        return None  # it makes a request of what came before
    if not any(map(is_content, core.words)):
        return [Claim("deny" if clause.has({"nah", "nope"}) else "aside")]
    if len(orders := core.orders) < 2 and (selected := _selection(clause)):
        return selected
    if orders[1:] or _has_two_voices(core):
        return exchange(core) or amendment(core) or request(core)
    is_asked = clause.end == "?" and not is_polite
    is_plain = len(core.words) > 3 and not core.has(lex.RETURNING | lex.CHANGING)
    if core.is_like(_QUESTION) or (is_asked and is_plain):
        return _question(core)
    for role in (whole_plan, exchange, taking_back, _keeping, amendment, request, _remark):
        if claims := role(core):
            return None if is_asked and claims[0].role not in ("topic", "aside") else claims
    return None


def _has_two_voices(clause: Clause) -> bool:
    """A pause within a clause is only one of a list, as in "drop 1, 2 and 4"."""
    if (parts := clause.match(r"(?P<before>.*? )(?P<pause>,|:|-|but) (?P<after>.*)")) is None:
        return False
    before, after = parts["before"].named(OF_TAKING_BACK | _OF_KEEPING), parts["after"]
    goes_on = after.named().by_number or (after.named().is_exact and after.has({"and", "or"}))
    is_a_list = "," in clause.words and not clause.has({":", "-", "but"}) and before.is_exact
    is_a_list &= parts["before"].words[-1] not in lex.CUES | lex.APPROVAL
    return after.has(lex.CUES | lex.APPROVAL | lex.AUXILIARIES) or not (is_a_list and goes_on)


def _selection(clause: Clause) -> list[Claim] | None:
    """As in "only 1 and 2", or "all but 3"."""
    rest = clause.core.match(r"(?:do |keep )?(?:all|everything) (?:but|except) (?P<one>.+)")
    if rest and (named := rest["one"].named()).is_exact and not clause.has({"go"}):
        return [Claim("drop", named.items)]
    named = clause.named(frozenset({"only", "keep"}))
    is_narrowed = clause.has({"for", "on", "in", "to"} | lex.AUXILIARIES - {"do"})
    is_narrowed |= any(clause.items.names_a_part(n, clause.words) for n in named.items)
    is_whole = named.is_exact and not (is_narrowed or any(map(class_of, clause.words)))
    if (named.by_number or is_whole) and (clause.has({"only"}) or clause.first == "just"):
        return [Claim("keep", named.items), Claim("only")]
    is_the_rest = clause.core.is_like(r"(?:drop|skip|remove|cut|forget) the rest |nothing else ")
    return [Claim("only")] if is_the_rest else None


def _question(clause: Clause) -> list[Claim] | None:
    """It removes nothing, unless it is "who asked for that?"."""
    named = clause.named(OF_TAKING_BACK)
    if (clause.has(lex.CHALLENGES) and clause.first != "when") or clause.is_like(r"when did .*"):
        return [Claim("deny", named.items)] if named.is_exact or named.is_empty else None
    is_more = clause.beyond(named) & (lex.AGAINST | lex.ADDING | {"instead", "rather", "me"})
    if is_more or len(clause.words) > _LONGEST_QUESTION:
        return None
    if clause.is_like(_IN_DOUBT):
        return [Claim("topic", named.items)] if named.is_certain else None
    return [Claim("aside", named.items if named.is_certain else (), clause.said)]


def _keeping(clause: Clause) -> list[Claim] | None:
    named, items = clause.named(_OF_KEEPING), clause.items
    if named.leftover or clause.has(lex.AGAINST - _OF_KEEPING):
        return None
    if not named.items:
        loose = lex.CHAT - lex.APPROVAL - {"work", "change"}
        if not clause.has(lex.CHAT | lex.KEEPING) or any(map(items.places_of, loose & clause.all)):
            return None
        is_about_it = clause.has(lex.KEEPING) and clause.has({"it"}) and not clause.has({"plan"})
        return [Claim("keep" if is_about_it else "aside")]
    if clause.has(lex.NEGATIONS | {"too", "change", "changes", "slow", "long", "bad", "alone"}):
        return None
    if clause.has(lex.KEEPING | lex.APPROVAL | {"love"}) or clause.is_like(r"(?:do|get on) .*"):
        # "Keep the old files" may well be against "Delete the old files".
        verbs = {items.words[index][0] for index in named.items} - clause.all
        is_in_doubt = verbs & _UNDOING or clause.is_like(r".* as (?:\w+ )?(?:is|are) ")
        return None if is_in_doubt and not named.by_number else [Claim("keep", named.items)]
    is_an_order = clause.first in lex.VERBS and clause.end != "?"
    return [Claim("topic", named.items)] if named.is_certain and not is_an_order else None


def _remark(clause: Clause) -> list[Claim] | None:
    """A statement that wants nothing, and brings no new value for an item."""
    named = clause.named(lex.CHAT | lex.NEGATIONS | lex.ASKING)
    if subject := clause.match(r"(?P<which>(?:number |step )?\d )(?:is|was|has|[a-z]+s) .*"):
        named = subject["which"].named()._replace(leftover=())
    values = {class_of(word) for word in named.leftover} - {None, UNIT}
    has_a_value = any(class_of(own) in values for words in clause.items.words for own in words)
    is_an_order = clause.first in lex.VERBS | lex.KEEPING | {"no", "never"}
    is_a_plea = clause.is_like(r".* (?:for me|just \w+ it) .*")
    wants = is_a_plea or clause.beyond(named) & _WANTS_SOMETHING
    is_a_statement = clause.is_like(_STATEMENT) or clause.has_an_apostrophe_s
    if is_an_order or has_a_value or wants or not is_a_statement:
        return None
    is_chat = clause.is_like(r"(?:you|that|this) (?:are|were|is|was) .*")
    is_chat |= clause.has(lex.FEELINGS)
    if is_chat and not clause.has({"already", "myself", "anything"}) and not named.items:
        return [Claim("aside", text=clause.said)]
    return [Claim("reason", named.items if named.is_certain else (), clause.said)]
