"""Clauses that bring new words: in place of some, as a detail of an item, or as new work."""

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.clause import Claim, Clause
from turnproof_ref.kernel.corrections.references import is_content
from turnproof_ref.kernel.corrections.rewording import (
    UNIT,
    class_of,
    with_part,
    with_remark,
    with_values,
)

_VERB = lex.any_of(lex.VERBS)
_INSTEAD_OF = "(?:instead of|rather than|in place of)"
_DETAILS = (
    r"(?P<new>.+? )(?:, |- )?(?:and )?(?<!do )(?<!is )(?<!did )(?<!need )not (?!do )(?P<old>.+)",
    r"(?P<old>.+? )-> (?P<new>.+)",
)
_SWAPS = (
    rf"(?P<new>.+? )(?:, )?{_INSTEAD_OF} (?P<old>.+)",
    rf"{_INSTEAD_OF} (?P<old>.+? )(?:, |(?={_VERB} ))(?P<new>.+)",
    r"substitute (?P<new>.+? )for (?P<old>.+)",
    rf"{lex.any_of(lex.SWAPPING)} (?:out )?(?P<old>.+? )(?:with|for|by|->) (?P<new>.+)",
    r"(?P<old>.+? )out , (?P<new>.+? )in ",
)
_BARE = r"(?:(?:use|do|make it|i said|i meant|it is|it should be|go with) )?(?P<new>.+)"
_NUMBERED = (
    r"(?:(?:change|make|for|in|on) )?(?P<which>(?:\w+ ){1,3}?)(?:to|should be|=|:) (?P<new>.+)"
)
_WITH_A_DETAIL = (
    r"(?P<a>.+? )(?:as|in|on|over|with|via|by) (?!it |that |the ).+"
    r"|(?!\w+ an? )(?:\w+ ){1,2}for (?P<b>the .+)"
)
_WANTED = (
    r"(?:what i (?:want|need)(?: there)? is|(?:(?:i|we|it|users) )?(?:(?:would|will|just) )*"
    r"(?:rather have|rather|prefer|want|like|needs?|should)(?: to)?) (?P<new>.+)"
)
_ADDITION = (
    r"(?:one more(?: thing)?|on top of that|while you are at it|add(?= :)|throw in) "
    r"(?:[,:] )?(?P<a>.+)|(?P<b>(?:add|include) .+)|(?:do not forget|remember)(?: to)? (?P<c>.+)"
    r"|(?:(?:i|we|it|users) )?(?:should |will )?"
    r"(?:also|plus|additionally|missing :|\+) (?:, )?(?P<d>.+)"
    r"|(?P<e>.+ )(?:too|as well|also|while you are at it) (?:please )?"
)
_AFTERWARDS = rf"(?P<a>{_VERB} .+ )(?:after|afterwards|beforehand|at the end|when (?:\w+ )?done) "
_INSTEAD = r"instead (?!of (?!th(?:is|at) )).*|.* (?:instead|in its place) (?:please )?"
_TRIMMED = (
    r"(?:instead (?:of th(?:is|at) )?(?:, )?)?(?P<kept>.*?)"
    r"(?:(?:please|too|as well|also|instead|in its place|thanks|now|then|though|,) )*"
)
_ORDER = rf"(?!keep ){_VERB} .+|[a-z]+(?<!ing)(?<!ed)(?<!s) (?:me|(?<!got )(?<!had )an?) .+"
_MOSTLY, _PARTLY = 0.6, 0.4


def exchange(clause: Clause) -> list[Claim] | None:
    for pattern in (*_DETAILS, *_SWAPS):
        if parts := clause.match(pattern):
            says_so = clause.first in lex.SWAPPING or clause.has({"out"})
            return _exchanged(parts["old"], _trimmed(parts["new"]).core, pattern in _SWAPS, says_so)
    return None


def _exchanged(old: Clause, new: Clause, is_a_swap: bool, says_so: bool) -> list[Claim] | None:
    items, named = old.items, old.named()
    having = {n for word in old.words if is_content(word) for n in items.places_of(word)}
    if named.by_number and having and not old.has(lex.ITEM_NOUNS):  # as in "2 spaces, not 4"
        named = named._replace(items=tuple(having), by_number=False, share=0.0)
    if not named.is_exact or len(named.items) != 1 or not any(map(is_content, new.words)):
        return None
    [index], others = named.items, new.named(lex.KNOWN)
    is_two = old.has({",", "but"}) or new.has(lex.KEEPING | {",", "but"})
    is_another_item = index not in others.items and others.is_exact  # "this one, not that one"
    is_another_item &= others.share > _MOSTLY or not is_a_swap
    if is_two or is_another_item or new.beyond(named) & lex.AGAINST or items.forbids(index):
        return None
    is_a_value = not named.by_number and any(map(class_of, old.words))
    if is_a_value and (text := with_values(items, index, new.text, new.spans)):
        return [Claim("reword", (index,), text)]
    is_a_task = new.first in lex.VERBS - {"use", "make", "go"} and not items.has(index, new.first)
    place = min(items.covered(index, old.words), default=0)
    is_an_object = items.words[index][place - 1] not in ("to", "on", "in", "with", "for", "via")
    is_a_thing = is_an_object and (old.first in ("the", "a", "an") or named.share > _MOSTLY)
    is_a_thing |= says_so or (place == 0 and not named.by_number)  # or it names the item's verb
    is_a_task &= is_an_object or named.share > _MOSTLY
    if is_a_swap and not is_a_value and (is_a_task or (is_a_thing and index not in others.items)):
        return [Claim("drop", (index,)), Claim("add", text=new.as_item)]
    bare = (new.match(_BARE) or {})["new"]
    is_no_detail = bare.has(lex.SUBJECTS | lex.AUXILIARIES) or bare.first in ("a", "an")
    if named.by_number or is_a_task or is_no_detail:
        return None
    is_plain = index not in others.items and bare.first not in lex.VERBS
    text = with_part(items, index, old.words, bare.said) if is_plain else None
    text = text or with_remark(items, index, f"{new.said}, not {old.said}")
    return [Claim("reword", (index,), text)]


def amendment(clause: Clause) -> list[Claim] | None:
    """A new value for an item, or an order to change one."""
    items = clause.items
    if clause.has((lex.AGAINST - {"cut"}) | lex.ADDING | {"too", "but", "sure"}):
        return None
    if (parts := clause.match(_NUMBERED)) and (named := parts["which"].named()).by_number:
        text = with_values(items, named.items[0], clause.text, parts["new"].spans)
        new, is_said = parts["new"], clause.has({"change", "should"})
        if named.items[1:] or new.has({","}):
            return None
        if text and not new.named(lex.KNOWN).leftover[1:]:
            return [Claim("reword", named.items, text)]
        is_whole = new.is_like(rf"{_VERB} .+ .+")
        text = new.as_item if is_whole else with_remark(items, named.items[0], new.said)
        return [Claim("amend", named.items, text)] if is_said else None
    if clause.has({","}) or not all(any(map(class_of, o.words)) for o in clause.orders[1:]):
        return None
    values = [word for word in clause.spans if class_of(word.text)]
    named = items.named([w for w in clause.words if not class_of(w)], lex.CHANGING | lex.OF_AMOUNTS)
    fitting = [
        Claim("reword", (index,), text)
        for index in named.items[:1] or range(len(items.texts))
        if (text := with_values(items, index, clause.text, values))
    ]
    is_a_position = clause.named().by_number and not clause.has({"make"})
    # A few other words may say which value is meant, as in "deadline moved to Friday".
    is_terse = len(named.leftover) <= 2 and (named.is_certain or not named.items)
    is_terse &= not clause.has((lex.VERBS - lex.CHANGING - lex.VAGUE_VERBS) | {"already", "last"})
    is_terse &= any(class_of(value.text) != UNIT for value in values)
    is_the_one = named.is_exact or named.is_empty
    if len(fitting) == 1 and (is_the_one or is_terse) and not is_a_position:
        return fitting
    if not named.is_certain or named.items[1:] or not (named.leftover or values):
        return None
    [index] = named.items
    is_an_order = clause.first in lex.CHANGING or clause.has({"should", "must", "only", "max"})
    if clause.first == items.words[index][0]:  # "post it in Slack"
        is_an_order |= clause.is_like(
            r"\w+ (?:(?!an? )\w+ ){0,3}(?:as|in|on|to|with|for|by|just|only) .+"
        )
    is_a_report = clause.has({"already", "myself"}) or clause.has_an_apostrophe_s
    if (parts := clause.match(_WITH_A_DETAIL)) and not is_a_report:
        is_named = next(iter(parts.values())).named().is_exact
        is_an_order |= is_named and not clause.has(lex.AUXILIARIES - {"do"})
    is_a_remark = clause.has({"can", "may", "there", "way", "i", "from"})
    if not is_an_order or is_a_remark or items.forbids(index):
        return None
    return [Claim("amend", named.items, with_remark(items, index, _trimmed(clause).said))]


def request(clause: Clause) -> list[Claim] | None:
    """New work. It never has a word of taking back, unless that is in a feature's name."""
    is_instead = clause.is_like(_INSTEAD)
    added = None if is_instead else clause.match(_ADDITION) or clause.match(_AFTERWARDS)
    new = _trimmed(next(iter(added.values())) if added else clause).core
    new = wanted["new"] if (wanted := new.match(_WANTED)) else new
    named = new.named(lex.CHAT | lex.ASKING)
    if not named.leftover or not _is_one_task(new):
        return None
    if added:
        return [Claim("add", text=new.as_item)]
    is_an_order = new.is_like(_ORDER) and new.first not in lex.GLUE - lex.VERBS
    is_an_order &= not new.has(lex.AUXILIARIES - {"do"})
    # "I want the coupons" may be why something goes.
    is_a_wish = (
        wanted and new.first not in ("the", "my", "those", "that") and not new.has({"it", "them"})
    )
    if new.has({"i", "we", "you", "they"}) or not (is_instead or is_a_wish or is_an_order):
        return None
    is_the_same = named.share > _PARTLY and new.words[1:2] not in (["a"], ["an"])
    is_new = new.first in lex.VERBS - lex.VAGUE_VERBS and not clause.items.places_of(new.first)
    is_new = is_new and len(new.words) > 2 and not class_of(new.words[1])
    is_new |= clause.is_like(r"(?:we|i) need (?!to |more |less |it ).+") and not named.items
    is_new &= not (is_instead or is_the_same or new.has({"only", "just", "it", "them"}))
    about = named.items if is_the_same else ()
    return [Claim("order" if is_new else "propose", about, new.as_item, is_instead)]


def _is_one_task(new: Clause) -> bool:
    is_a_value = class_of(new.first) in ("number", "money", "time")
    if is_a_value or new.has({":", "but", "instead", "myself", "planned"}):
        return False
    later = new.orders[1:]
    if any(new.has({",", "out", "off"}) or order.named(lex.ASKING).is_exact for order in later):
        return False
    if new.has({","}) and not new[new.words.index(",") :].has({"and", "or"}):
        return False  # it is no list, as "add tests for a, b and c" is
    is_long = new.is_like(rf"{_VERB} \w+ \w+ .+")
    if new.has({"out", "off"}) and (new.has({"lot", "it", "them"}) or not is_long):
        return False
    against = [at for at, word in enumerate(new.words) if word in lex.AGAINST - {"out", "off"}]
    also_undoes = any(o.has(lex.AGAINST) and (o.has({"the"}) or o.named().items) for o in later)
    is_a_feature = new.first == "add" and not also_undoes
    return not against or (is_a_feature and not new[against[0] :].named(lex.AGAINST).is_exact)


def _trimmed(clause: Clause) -> Clause:
    return (clause.match(_TRIMMED) or {})["kept"]
