"""Commits to a reading only if every clause is accounted for and its item is certain."""

import re
from collections.abc import Iterable, Iterator, Sequence

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections.changes import request
from turnproof_ref.kernel.corrections.clause import Claim, Clause
from turnproof_ref.kernel.corrections.dividing import accounted_for, sentences_of
from turnproof_ref.kernel.corrections.reading import Edit, Reading, edit_in
from turnproof_ref.kernel.corrections.references import Items
from turnproof_ref.kernel.corrections.rewording import with_remark
from turnproof_ref.kernel.corrections.words import words_of

MAX_WORDS, _MOST_CHOICES = 200, 5

_NO_WORD = re.compile(r"\S{300}")
_DENIAL = rf"(?:(?:.* )?{lex.any_of(lex.AUXILIARIES)} )?not .*"


def read(items: Sequence[str], text: str) -> Reading:
    if (edit := edit_in(text)) is not None:
        return Reading(edit.operation, edit)
    if len(re.findall(r"\w+", text)) > MAX_WORDS or _NO_WORD.search(text):
        return Reading("UNCLEAR", is_a_denial=True)
    known = Items(items)
    said = Clause(text, words_of(text, known.familiar), known)
    if len(said.words) > 2 * MAX_WORDS:
        return Reading("UNCLEAR", is_a_denial=True)
    sentences = list(map(accounted_for, sentences_of(said)))
    reading = _combined(list(_resolved(c for each in sentences for c in each or ())), known)
    if reading is not None and None not in sentences:
        return reading
    is_a_denial = said.has(lex.AGAINST - {"not"}) or said.is_like(_DENIAL)
    choices = tuple(dict.fromkeys(_likely(said, reading)))[:_MOST_CHOICES]
    return Reading("UNCLEAR", Edit(), is_a_denial, choices)


def _resolved(claims: Iterable[Claim]) -> Iterator[Claim]:
    """The "it" of "drop it" is what was named before."""
    about: tuple[int, ...] = ()
    for claim in claims:
        is_about_it = claim.role in ("drop", "deny", "keep") and not claim.items
        yield claim._replace(items=about) if is_about_it else claim
        about = () if claim.role == "keep" else claim.items or about


def _combined(claims: Sequence[Claim], items: Items) -> Reading | None:
    def those(*roles: str) -> list[Claim]:
        return [claim for claim in claims if claim.role in roles]

    def items_of(*roles: str) -> set[int]:
        return {index for claim in those(*roles) for index in claim.items}

    everything, new = range(len(items.texts)), those("add", "order", "propose")
    reworded = tuple((claim.items[0], claim.text) for claim in those("reword", "amend"))
    kept, changed = items_of("keep"), items_of("reword", "amend")
    # To be against what an item forbids is to agree with it.
    gone = items_of("drop") | {index for index in items_of("deny") if not items.forbids(index)}
    doubted = items_of("topic") - items_of("drop", "deny") - kept - changed
    if those("only") and kept:
        gone |= set(everything) - kept
    if any(claim.is_instead for claim in new) and not gone:
        gone, doubted = doubted | items_of("reason"), set()
    edit = Edit(tuple(sorted(gone - changed)), reworded, tuple(claim.text for claim in new))
    remarks = tuple(claim.text for claim in those("aside", "reason") if claim.text)
    if those("return"):
        is_alone = edit == Edit() and not (kept or doubted)
        return Reading("ROLLBACK", passed_over=remarks) if is_alone else None
    if those("wipe"):
        afresh = Reading("SUPERSEDE", Edit(tuple(everything), add=edit.add), passed_over=remarks)
        return afresh if new and not (kept or changed) else None
    doubts = [
        doubted or kept & gone or len(changed) < len(reworded),
        any(not claim.items for claim in those("drop")) or (those("only") and not kept),
        those("propose") and (not edit.remove or items_of("propose")),
        # What comes before a removal is more often its reason than its replacement.
        new and edit.remove and claims[0].role in ("order", "propose") and not claims[0].is_instead,
        reworded and those("reason") and not (edit.remove or items_of("reason") & changed),
        those("order") and not edit.remove and those("reason", "deny", "keep", "reword"),
        those("amend") and (edit.remove or new or reworded[1:] or those("drop", "deny", "reason")),
        edit == Edit() and those("reason", "deny") and not items_of("keep", "deny"),
    ]
    if any(doubts):
        return None
    if edit == Edit():
        return Reading("NONE", is_a_denial=bool(those("deny")))
    return Reading(edit.operation, edit, passed_over=remarks)


def _likely(said: Clause, partial: Reading | None) -> Iterator[Edit]:
    """What was understood, and then each thing that the words could do to the items they touch."""
    if partial is not None and partial.edit != Edit():
        yield partial.edit
    if said.is_like(r"(?:(?:stop|halt|wait|no|\W+) )*"):
        return
    items, orders = said.items, said.orders
    new = tuple(order.as_item for order in orders if _adds(order))
    rest = [order for order in orders if not _adds(order)]
    words = ", ".join(order.said for order in rest)
    if not (new and any(order.has(lex.AGAINST) for order in rest)):
        new, rest, words = (), [said], " ".join(said.text.split())
    named = items.named([w for order in rest for w in (*order.words, ",")], lex.CUES | lex.ASKING)
    is_against = said.has(lex.AGAINST) or bool(named.items and said.has(lex.ASKING | {"?"}))
    if not is_against or (said.has(lex.ADDING) and not new):
        yield Edit(add=(words[0].upper() + words[1:],))
    if new and named.is_exact:
        yield Edit(remove=tuple(sorted(named.items)), add=new)
    for index in named.items or range(len(items.texts)):
        if is_against or not named.items:
            yield Edit(remove=(index,), add=new)
        if named.items:
            yield Edit(reword=((index, with_remark(items, index, words)),), add=new)


def _adds(order: Clause) -> bool:
    is_a_request = order.first in lex.VERBS | lex.ADDING or request(order) is not None
    return order.asks_for_work or (is_a_request and not order.has(lex.AGAINST | lex.KEEPING))
