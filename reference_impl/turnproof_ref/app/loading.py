"""The facts of one transaction. What grows with the Goal's age is loaded only by its key."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from turnproof_ref.kernel.facts import Facts
from turnproof_ref.kernel.intent.lock import checkpoint_id
from turnproof_ref.records import Checkpoint, Goal, Lease, Todo
from turnproof_ref.stores.port import AnyRow, StoreError, Transaction


class _ByKey(Mapping[str, AnyRow]):
    """It lists only the rows that it was given, and finds any other by its key."""

    def __init__(self, loaded: Transaction, kind: type[AnyRow], listed: Iterable[AnyRow]) -> None:
        self._loaded = loaded
        self._kind: type[AnyRow] = kind
        self._listed: dict[str, AnyRow] = {row.key: row for row in listed}

    def __getitem__(self, key: str) -> AnyRow:
        row = self._listed.get(key) or self._loaded.get(self._kind, key)
        if row is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)


def load_facts(loaded: Transaction, goal: Goal, now: datetime) -> Facts:
    return Facts(
        now=now,
        goal=goal,
        todos=_ByKey(loaded, Todo, loaded.unfinished()),
        leases=_ByKey(loaded, Lease, ()),
        checkpoint=_current_checkpoint(goal, loaded),
    )


def _current_checkpoint(goal: Goal, loaded: Transaction) -> Checkpoint | None:
    if not goal.checkpoints_made:
        return None
    checkpoint = loaded.get(Checkpoint, checkpoint_id(goal.checkpoints_made))
    if checkpoint is None:  # to go on without it would lift the lock
        raise StoreError(
            "The Goal's current Checkpoint is missing.", "Put back a copy from before the damage."
        )
    return checkpoint
