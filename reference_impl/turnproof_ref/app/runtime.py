"""One open Goal."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from msgspec import Struct

from turnproof_ref.kernel.facts import Decided, Facts, Result, check_agent
from turnproof_ref.kernel.intent.lock import checkpoint_id
from turnproof_ref.records import GOAL_KEY, Checkpoint, Goal, Lease, Run, Todo, Turn
from turnproof_ref.stores.port import AnyRow, Store, StoreError, Transaction
from turnproof_ref.stores.registry import STATE_FILES, open_store, store_in

__all__ = ["STORES", "Runtime", "StoreError", "holds_goal"]

STORES = tuple(STATE_FILES)

Clock = Callable[[], datetime]


def holds_goal(folder: Path) -> bool:
    return store_in(folder) is not None


def system_clock() -> datetime:
    return datetime.now(UTC)


class Snapshot(Struct):
    facts: Facts
    turns: list[Turn]
    runs: list[Run]
    checkpoints: list[Checkpoint]


class Runtime:
    def __init__(self, folder: Path, store: str, clock: Clock = system_clock) -> None:
        self.folder = folder
        self.store_name = store
        self._store: Store = open_store(folder, store)
        self._clock = clock

    @classmethod
    def open(cls, folder: Path, clock: Clock = system_clock) -> Self:
        store = store_in(folder)
        if store is None:
            raise _no_goal(folder)
        return cls(folder, store, clock)

    @classmethod
    def create(cls, folder: Path, store: str, goal: Goal, clock: Clock = system_clock) -> Self:
        if store_in(folder) not in (None, store):
            raise _has_goal(folder)
        runtime = cls(folder, store, clock)
        try:
            with runtime._store.transaction() as transaction:
                if transaction.get(Goal, GOAL_KEY) is not None:
                    raise _has_goal(folder)
                transaction.commit([goal])
        except BaseException:
            runtime.close()
            raise
        return runtime

    @classmethod
    def open_or_create(cls, folder: Path, objective: str) -> Self:
        if holds_goal(folder):
            return cls.open(folder)
        return cls.create(folder, "sqlite", Goal(objective=objective, agents=("agent",)))

    def close(self) -> None:
        self._store.close()

    def decide(self, rule: Callable[[Facts], Decided[Result]]) -> Result:
        return self.transact(lambda facts, _: rule(facts))

    def decide_in_turn(
        self, agent: str, turn_id: str, rule: Callable[[Facts, Turn], Decided[Result]]
    ) -> Result:
        def in_turn(facts: Facts, transaction: Transaction) -> Decided[Result]:
            check_agent(facts, agent)
            unopened = Turn(agent=agent, id=turn_id)
            return rule(facts, transaction.get(Turn, unopened.key) or unopened)

        return self.transact(in_turn)

    def facts(self) -> Facts:
        return self.decide(Decided)

    def row(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        return self.transact(lambda _, loaded: Decided(loaded.get(kind, key)))

    def snapshot(self) -> Snapshot:
        """The facts with the Goal's whole history."""

        def read(facts: Facts, loaded: Transaction) -> Decided[Snapshot]:
            checkpoints = loaded.scan(Checkpoint) if facts.checkpoint else []
            return Decided(Snapshot(facts, loaded.scan(Turn), loaded.scan(Run), checkpoints))

        return self.transact(read)

    def transact(self, rule: Callable[[Facts, Transaction], Decided[Result]]) -> Result:
        """The one path on which anything is loaded, decided and committed."""
        with self._store.transaction() as transaction:
            goal = transaction.get(Goal, GOAL_KEY)
            if goal is None:
                raise _no_goal(self.folder)
            facts = Facts(
                now=self._clock(),
                goal=goal,
                todos={todo.id: todo for todo in transaction.scan(Todo)},
                leases={lease.todo: lease for lease in transaction.scan(Lease)},
                checkpoint=_current_checkpoint(goal, transaction),
            )
            decided = rule(facts, transaction)
            if decided.writes:
                transaction.commit(decided.writes)
        return decided.result


def _current_checkpoint(goal: Goal, loaded: Transaction) -> Checkpoint | None:
    if not goal.checkpoints_made:
        return None
    checkpoint = loaded.get(Checkpoint, checkpoint_id(goal.checkpoints_made))
    if checkpoint is None:  # to go on without it would lift the lock
        raise StoreError(
            "The Goal's current Checkpoint is missing.", "Put back a copy from before the damage."
        )
    return checkpoint


def _no_goal(folder: Path) -> StoreError:
    return StoreError(
        f"There is no Goal in {folder}.", "Make one with `turnproof-ref init`, or pass --dir."
    )


def _has_goal(folder: Path) -> StoreError:
    return StoreError(f"There is already a Goal in {folder}.", "Use it, or pass another --dir.")
