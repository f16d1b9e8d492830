"""The readback in a form in which two can be compared."""

from collections.abc import Iterable
from typing import Any

import msgspec

from turnproof.protocol.monitor import State


def stored_form(state: State) -> dict[str, Any]:
    """Everything that "changes nothing" covers. Order is ignored, and doubles are kept."""
    return {
        "todos": _keyed((todo.id, todo) for todo in state.todos),
        "records": _keyed((f"{r.kind} in {r.turn}", r) for r in state.records),
        "leases": _keyed((lease.todo, lease) for lease in state.leases),
        "stored": state.stored,
    }


def _keyed(items: Iterable[tuple[str, msgspec.Struct]]) -> dict[str, Any]:
    keyed: dict[str, Any] = {}
    for name, item in sorted(items, key=lambda pair: msgspec.json.encode(pair, order="sorted")):
        key, count = name, 1
        while key in keyed:
            count += 1
            key = f"{name} #{count}"
        keyed[key] = msgspec.to_builtins(item)
    return keyed
