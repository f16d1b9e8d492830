"""Decides among the operations. When in doubt it makes no new work of a denial."""

import re
from collections.abc import Sequence

from turnproof_ref.kernel.corrections import lexicon as lex
from turnproof_ref.kernel.corrections import targets, values, whole_plan
from turnproof_ref.kernel.corrections.clauses import Clause
from turnproof_ref.kernel.corrections.grammar import split
from turnproof_ref.kernel.corrections.mentions import Items, Mention
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.targets import NAMED_IN_FULL, WELL_COVERED
from turnproof_ref.kernel.corrections.words import words_of

MAX_WORDS = 200

_NEW_THEN_OLD = ("instead of", "instead to", "in place of", "rather than", "in lieu of")
_OLD_THEN_NEW = (
    "in favour of",
    "in favor of",
    "replaced by",
    "replaced with",
    "way for",
    "room for",
    "becomes",
    "way to",
)
_AFTER_ALL = "add one|add it|add them|add that|put one|put some|include one|go in|go on|for it now|asking now"
_DELETING_AS_WORK = ("delete", "remove", "get", "erase", "wipe")
_LEADS_IN = re.compile(r"(?i)^([\s,;:]|(and|but|so|also|just|please|then|now|oh|ok|plus)\b)+")
_TRAILS_OFF = re.compile(r"(?i)[\s,]*\b(too|as well|instead|please)$")


def read(items: Sequence[str], text: str) -> Reading:
    known = Items(items)
    words = words_of(text, known.familiar)
    clauses = [Clause(part, ending, known) for part, ending in split(words, known)]
    if not clauses or len(words) > MAX_WORDS:
        return Reading("UNCLEAR" if clauses else "NONE", is_a_denial=bool(clauses))
    return _Reader(known, text, clauses).reading()


class _Reader:
    def __init__(self, items: Items, text: str, clauses: list[Clause]) -> None:
        self._items = items
        self._text = text
        self._clauses = clauses
        self._whole = Clause([word for clause in clauses for word in clause.spans], ".", items)
        self._rejected = targets.rejected(clauses, items)
        self._adds = any(clause.adds for clause in clauses)
        self._is_asked_after_all = any(
            c.has(_AFTER_ALL) and not c.rejects and c.asks for c in clauses
        )

    def reading(self) -> Reading:
        """The first that fits. Every reading that takes an item away comes before ADD."""
        return (
            self._of_the_whole_plan()
            or self._change_of_value()
            or self._swap()
            or self._rejection()
            or self._other_change()
            or self._dismissal()
            or self._addition()
            or self._remainder()
        )

    def _of_the_whole_plan(self) -> Reading | None:
        whole, clauses, count = self._whole, self._clauses, len(self._items.texts)
        named = {m.item for c in clauses for m in c.mentions if m.share >= WELL_COVERED and m.words}
        if not named and whole_plan.goes_back(whole, clauses) and not self._rejected_firmly:
            return Reading("ROLLBACK")
        singled_out = {m.item for m in self._rejected if m.share > 0.5}
        singled_out |= {
            m.item for c in clauses if (c.keeps or c.substitutes) for m in c.mentions[:1]
        }
        if 0 < len(singled_out) < count or not whole_plan.starts_over(whole, clauses):
            return None
        goals = [
            c
            for c in clauses
            if c.novel and not c.is_question and not c.removes and not c.is_negated
        ]
        if not goals or (
            named and self._rejected and not any(goal.asks for goal in goals) and len(clauses) < 3
        ):
            return None
        goal = next((clause for clause in reversed(goals) if clause.asks), goals[-1])
        return Reading("SUPERSEDE", tuple(range(count)), self._item_from(goal))

    @property
    def _rejected_firmly(self) -> bool:
        return any(mention.share >= WELL_COVERED and mention.words for mention in self._rejected)

    def _change_of_value(self) -> Reading | None:
        brings_more = self._whole.has("add a|add an")
        removes = any(
            c.removes and c.is_an_order and c.mentions and not c.has("to") for c in self._clauses
        )
        if self._adds or brings_more or removes:
            return None
        named = [m.item for c in self._clauses if not c.keeps for m in c.mentions]
        named += [mention.item for mention in self._whole.mentions]
        is_terse = len(self._whole.novel) <= 5 and not self._rejected
        for index in [*named, *(range(len(self._items.texts)) if is_terse else ())]:
            renamed = index in named and values.with_new_name(self._text, self._items.texts[index])
            if item := renamed or values.with_new_value(
                self._text, self._clauses, self._items, index
            ):
                return Reading("MODIFY", (index,), item)
        return None

    def _swap(self) -> Reading | None:
        for number, clause in enumerate(self._clauses):
            if (sides := _sides_of(clause)) is None:
                continue
            goes, comes = sides
            if not comes.novel:
                others = [*self._clauses[number + 1 :], *self._clauses[:number]]
                comes = next((other for other in others if other.novel), comes)
            if clause.verb in lex.SWAPPING and not goes.mentions and comes.mentions:
                goes, comes = comes, goes
            gone = goes.mentions or (self._whole.mentions if not goes.novel else [])
            if gone and comes.novel:
                is_restated = (
                    any(m.item == gone[0].item for m in comes.mentions) and len(comes.novel) == 1
                )
                if is_restated and not comes.has_any(lex.INDEFINITES):
                    return self._modification(gone[0])
                return self._replacement(gone[0], comes)
        return None

    def _rejection(self) -> Reading | None:
        if not self._rejected:
            return None
        indexes = tuple(sorted({mention.item for mention in self._rejected}))
        if self._is_asked_after_all and max(m.share for m in self._rejected) < NAMED_IN_FULL:
            return None
        successors = [clause for clause in self._clauses if self._succeeds(clause, indexes)]
        if all(map(self._items.is_constraint, indexes)):  # what follows is what is now allowed
            successors = [clause for clause in successors if clause.substitutes]
        if not successors:
            return Reading("RETRACT", indexes)
        is_firm = any(c.removes or c.substitutes or c.recalls for c in self._clauses)
        if not is_firm and (self._adds or max(m.share for m in self._rejected) < WELL_COVERED):
            return None
        return Reading("REPLACE", indexes, self._item_from(successors[-1]))

    def _succeeds(self, clause: Clause, rejected: Sequence[int]) -> bool:
        """Whether it asks for new work, and not for the rest of the plan to go on."""
        if clause.rejects or not clause.novel:
            return False
        if clause.substitutes or (
            clause.words[-1] == "in" and len(clause.words) < 6 and not clause.is_an_order
        ):
            return True
        names_a_new_thing = clause.has_any(lex.INDEFINITES) and not clause.has("only|a bit")
        others = [m for m in clause.mentions if m.item not in rejected]
        if names_a_new_thing:
            return (clause.asks or clause.recalls) and not any(m.share > 0.6 for m in others)
        asks = clause.asks or (clause.recalls and len(clause.novel) > 1)
        return (
            asks
            and not clause.keeps
            and not any(
                m.share > 0.5
                or (m.share >= WELL_COVERED and len(clause.novel) < 2 and not clause.has("me"))
                for m in others
            )
        )

    def _other_change(self) -> Reading | None:
        for clause in self._clauses if not self._adds else ():
            mentions = clause.mentions or self._whole.mentions
            if not mentions or not clause.novel or clause.rejects:
                continue
            if clause.substitutes and (clause.has_any(lex.INDEFINITES) or not clause.mentions):
                return self._replacement(mentions[0], clause)
            changes = clause.verb in lex.CHANGING and not clause.has("make sure|set up|make a")
            # The item's own verb, said again with another ending.
            restates = (
                clause.verb == self._items.words[mentions[0].item][0] and len(clause.novel) == 1
            )
            restates &= clause.verb not in lex.LIGHT_VERBS and not clause.has_any(lex.DETERMINERS)
            amends = clause.has("called|named|actually") or self._whole.has("change it|change that")
            if (changes and mentions[0].share >= 0.3) or restates or amends or clause.substitutes:
                return self._modification(mentions[0])
        return None

    def _dismissal(self) -> Reading | None:
        for clause in self._clauses if not self._adds else ():
            if (
                mention := targets.dismissed(clause, self._items)
            ) is None or self._whole.denies_a_removal:
                continue
            later = self._clauses[self._clauses.index(clause) + 1 :]
            new = [
                c for c in later if c.has_any(lex.INDEFINITES) and self._succeeds(c, [mention.item])
            ]
            if not new or self._items.is_constraint(mention.item):
                return Reading("RETRACT", (mention.item,))
            if clause.is_an_order:
                return self._replacement(mention, new[-1])
        return None

    def _addition(self) -> Reading | None:
        clauses = self._clauses
        wanted = [c for c in clauses if c.novel and (c.adds or _is_a_request(c))]
        # "I never asked for X, but add it now" names the work in one clause and asks in another.
        if not wanted and (self._adds or self._is_asked_after_all):
            wanted = [clause for clause in clauses if clause.novel]
        opening = next((clause for clause in clauses if clause.first), clauses[0])
        if not wanted and opening.words[0] == "and" and opening.novel:
            wanted = [opening]
        if not wanted or (self._doubted() and not self._plainly_asks_for_more):
            return None
        return Reading("ADD", item=self._item_from(wanted[0], wanted[-1]))

    @property
    def _plainly_asks_for_more(self) -> bool:
        return (
            self._adds
            or self._is_asked_after_all
            or any(
                c.is_an_order
                and c.verb in lex.TASK_VERBS
                and c.has_any(lex.INDEFINITES)
                and c.novel
                and not c.rejects
                for c in self._clauses
            )
        )

    def _remainder(self) -> Reading:
        """Nothing new is asked for. An item that is talked about is one that is not wanted."""
        clauses = self._clauses
        stays = any(clause.denies_a_removal for clause in clauses)
        spoken_of = [m for c in clauses if not c.keeps and not stays for m in c.mentions]
        if well := {m.item for m in spoken_of if m.share >= WELL_COVERED}:
            return Reading("RETRACT", tuple(sorted(well)))
        if not stays and (loose := self._doubted()):
            return Reading("RETRACT", (loose.item,))
        orders = any(c.removes and c.is_an_order and not c.has("nothing") for c in clauses)
        if orders or self._whole.has_any(lex.INVENTING):
            return Reading("UNCLEAR", is_a_denial=True)
        return Reading("NONE", is_a_denial=any(clause.denies for clause in clauses))

    def _doubted(self) -> Mention | None:
        """An item that any negative clause touches, if only by a short form or a synonym."""
        for clause in self._clauses:
            is_a_rule = (
                clause.forbids
                and clause.novel
                and not clause.denies
                and not clause.has("worry|bother")
            )
            if not clause.rejects or (is_a_rule and not clause.removes):
                continue
            points_back = clause.removes and len(clause.novel) < 2
            for about in (clause, *[self._whole] * points_back):
                words = [
                    w
                    for w in about.words
                    if w not in lex.SAYING and (w != clause.verb or not clause.removes)
                ]
                for mention in self._items.mentions(words, loosely=True)[:1]:
                    is_a_tangent = len(clause.novel) > 3 and mention.share < WELL_COVERED
                    if not clause.upholds(mention.item) and not is_a_tangent:
                        return mention
        return None

    def _replacement(self, gone: Mention, comes: Clause) -> Reading:
        is_a_detail = gone.share < WELL_COVERED and len(comes.words) == 1
        if is_a_detail and not comes.has_any(lex.INDEFINITES) and not comes.is_an_order:
            return self._modification(gone)
        return Reading("REPLACE", (gone.item,), self._item_from(comes, comes))

    def _modification(self, of: Mention) -> Reading:
        """The words do not say which part of the item changes, so both are kept for the person."""
        change = self._item_from(self._whole, self._whole)
        return Reading("MODIFY", (of.item,), f"{self._items.texts[of.item]} (changed: {change})")

    def _item_from(self, first: Clause, last: Clause | None = None) -> str:
        said = self._text[first.spans[0].start : (last or first).spans[-1].end]
        said = _TRAILS_OFF.sub("", _LEADS_IN.sub("", said)) or said
        closing = '"' * (said.count('"') % 2)
        return said[0].upper() + said[1:] + closing


def _is_a_request(clause: Clause) -> bool:
    if clause.is_question or clause.denies:
        return clause.has("i do not want") and len(clause.novel) > 2 and not clause.mentions
    if clause.removes:
        is_about_the_plan = clause.has_any(lex.ITEM_NOUNS | lex.PLAN_NOUNS | {"that", "it"})
        is_work = clause.verb in _DELETING_AS_WORK and len(clause.novel) > 1
        return (is_work and not is_about_the_plan) or clause.first == "hands"
    is_a_rule = (
        clause.forbids
        and len(clause.words) > 2
        and not clause.has_any(lex.BE | {"i", "problem", "worries"})
    )
    return (
        clause.asks
        or is_a_rule
        or clause.has("stay out|stay away|hands off|avoid|forbidden|off limits|not allowed|alone")
    )


def _sides_of(clause: Clause) -> tuple[Clause, Clause] | None:
    """What goes and what comes, if the clause sets one thing against another."""
    words = clause.words
    for at in range(len(words)):
        for length in (1, 2, 3):
            joint = " ".join(words[at : at + length])
            if joint in _NEW_THEN_OLD and at == 0:  # "instead of X do Y"
                verbs = (n for n in range(length + 1, len(words)) if clause.part(n).is_an_order)
                end = next((n for n in verbs if not clause.part(n, n + 1).mentions), len(words))
                return clause.part(length, end), clause.part(end)
            if joint in _NEW_THEN_OLD and clause.word(at - 1) != "not":
                return clause.part(at + length), clause.part(0, at)
            if joint in _OLD_THEN_NEW:
                return clause.part(0, at), clause.part(at + length)
    if clause.has("take|takes") and clause.has_any(lex.PLACES) and clause.mentions:
        at = next(at for at, word in enumerate(words) if word in ("take", "takes"))
        return clause.part(at + 1), clause.part(0, at)
    trades = clause.removes and clause.is_an_order and clause.has("for a|for an")
    if clause.verb in lex.SWAPPING or trades:
        for at in range(clause.verb_at + 1, len(words)):
            if words[at] in ("with", "for", "by", "against"):
                return clause.part(clause.verb_at + 1, at), clause.part(at + 1)
    return None
