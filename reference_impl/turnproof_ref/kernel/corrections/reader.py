"""Decides among the operations. When in doubt it makes no new work of a denial."""

import re
from collections.abc import Sequence

from turnproof_ref.kernel.corrections import additions, changes, removals, targets, whole_plan
from turnproof_ref.kernel.corrections.features import features_of
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance
from turnproof_ref.kernel.corrections.weighing import chance_of, scores
from turnproof_ref.records import Change

MAX_WORDS = 200

_WORD = re.compile(r"\w+")
_NO_WORD = re.compile(r"\S{300}")

# The first that fits is taken. Every pattern that takes an item away comes before ADD.
_PATTERNS = (
    whole_plan.rollback,
    whole_plan.fresh_start,
    changes.new_value,
    changes.swap,
    removals.rejection,
    changes.amendment,
    removals.dismissal,
    additions.addition,
)
_PATTERNS_VOTE, _LEANING_TO_RETRACT = 1.5, 1.0
_DOUBT = 0.05


def read(items: Sequence[str], text: str) -> Reading:
    if len(_WORD.findall(text)) > MAX_WORDS or _NO_WORD.search(text):
        return Reading("UNCLEAR", is_a_denial=True)
    said = Utterance(items, text)
    if not said.clauses:
        return Reading("NONE")
    matched = next(filter(None, (pattern(said) for pattern in _PATTERNS)), None)
    matched = matched or removals.remainder(said)

    scored = scores(features_of(said))
    votes: dict[Change, float] = {matched.operation: _PATTERNS_VOTE}
    votes["RETRACT"] = votes.get("RETRACT", 0) + _LEANING_TO_RETRACT
    operation = max(scored, key=lambda name: scored[name] + votes.get(name, 0))
    if operation in ("ADD", "MODIFY") and matched.operation == "RETRACT":
        return matched
    reading = matched if operation == matched.operation else _as(operation, said) or matched
    makes_work = reading.operation in ("ADD", "MODIFY")
    if makes_work and chance_of("RETRACT", scored) > _DOUBT and not _is_outright(said, reading):
        return Reading("UNCLEAR", is_a_denial=True)
    return reading


def _is_outright(said: Utterance, reading: Reading) -> bool:
    """An order to add, or a new value in place of the old one, with no word of taking back."""
    if any(clause.denies or clause.removes or clause.is_question for clause in said.clauses):
        return False
    only_a_value = len(said.whole.novel) == 1 and reading == changes.new_value(said)
    return only_a_value or (len(said.clauses) == 1 and said.whole.words[0] == "add")


def _as(operation: Change, said: Utterance) -> Reading | None:
    """The reading for an operation that no pattern matched, if the words have what it needs."""
    about = targets.likeliest(said)
    named = tuple(sorted({mention.item for mention in about}))
    new = [clause for clause in said.clauses if clause.novel and not clause.removes]
    comes = max(reversed(new), key=lambda c: (not c.rejects, c.asks, not c.mentions), default=None)
    match operation:
        case "NONE":
            return Reading("NONE", is_a_denial=any(c.denies or c.removes for c in said.clauses))
        case "ROLLBACK":
            return Reading("ROLLBACK")
        case "ADD" if said.whole.novel:
            return Reading("ADD", item=said.item_from(said.whole))
        case "RETRACT" if named:
            return Reading("RETRACT", named)
        case "MODIFY" if about:
            return changes.modification(said, about[0])
        case "REPLACE" if named and comes:
            return Reading("REPLACE", named, said.item_from(comes))
        case "SUPERSEDE" if comes:
            return Reading("SUPERSEDE", tuple(range(len(said.items.texts))), said.item_from(comes))
    return None
