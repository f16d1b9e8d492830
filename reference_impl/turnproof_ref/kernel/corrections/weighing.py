"""How likely each operation is, by a table of weights. `tox -e corrections` makes the table."""

import math
import pkgutil
from collections.abc import Collection
from typing import cast

from turnproof_ref.records import Change

# The table is as constant as the code beside it.
_HEAD, *_ROWS = (
    line.split("\t")
    for line in (pkgutil.get_data(__package__, "weights.tsv") or b"").decode().splitlines()
)
_OPERATIONS = cast(list[Change], _HEAD[1:])
_HUNDREDTHS = {row[0]: [int(weight) for weight in row[1:]] for row in _ROWS}


def scores(features: Collection[str]) -> dict[Change, float]:
    """Log-odds. The sums are of integers, so their order cannot change a reading."""
    rows = [_HUNDREDTHS[feature] for feature in features if feature in _HUNDREDTHS]
    return {name: sum(row[n] for row in rows) / 100 for n, name in enumerate(_OPERATIONS)}


def chance_of(operation: Change, scored: dict[Change, float]) -> float:
    top = max(scored.values())
    return math.exp(scored[operation] - top) / sum(math.exp(s - top) for s in scored.values())
