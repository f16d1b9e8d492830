"""Decides among the operations. When in doubt it makes no new work of a denial."""

from collections.abc import Sequence

from turnproof_ref.kernel.corrections import additions, changes, removals, whole_plan
from turnproof_ref.kernel.corrections.reading import Reading
from turnproof_ref.kernel.corrections.utterance import Utterance

MAX_WORDS = 200

# The first that fits is taken. Every reading that takes an item away comes before ADD.
_READINGS = (
    whole_plan.rollback,
    whole_plan.fresh_start,
    changes.new_value,
    changes.swap,
    removals.rejection,
    changes.amendment,
    removals.dismissal,
    additions.addition,
)


def read(items: Sequence[str], text: str) -> Reading:
    if len(text.split()) > MAX_WORDS:
        return Reading("UNCLEAR", is_a_denial=True)
    said = Utterance(items, text)
    if not said.clauses:
        return Reading("NONE")
    readings = (reading(said) for reading in _READINGS)
    return next(filter(None, readings), None) or removals.remainder(said)
