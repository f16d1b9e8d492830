"""The transactions that the command line, the text gate, HTTP and the Workbench all share."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.corrections.reading import Edit, Reading
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.kernel.intent import checkpoints
from turnproof_ref.records import Checkpoint, Goal
from turnproof_ref.stores.disk import locked
from turnproof_ref.stores.port import StoreError, Transaction, unusable
from turnproof_ref.stores.registry import STATE_FOLDER


class Steering:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def propose(
        self, items: Sequence[str], workspace: Path | None, allowed: checkpoints.Policy | None
    ) -> Checkpoint:
        def rule(facts: Facts, _: Transaction) -> Decided[Checkpoint]:
            goal = facts.goal
            if goal.id is None:
                place = _place_of(workspace, self._runtime.folder)
                goal = replace(goal, id=f"goal-{os.urandom(6).hex()}", workspace=place)
            elif workspace and _place_of(workspace, self._runtime.folder) != goal.workspace:
                raise StoreError(
                    f"The Goal's workspace is {goal.workspace}.",
                    "Omit --workspace.",
                    argument="workspace",
                )
            return checkpoints.propose(facts, goal, items, allowed)

        return self._stop_work(rule)

    def approve(self, wanted: str, intent_hash: str | None) -> Checkpoint:
        def rule(facts: Facts) -> Decided[Checkpoint]:
            decided = checkpoints.approve(facts, wanted, intent_hash)
            made_workspace(facts.goal, self._runtime.folder)
            return decided

        return self._runtime.decide(rule)

    def reject(self, wanted: str) -> Checkpoint:
        return self._stop_work(lambda facts, _: checkpoints.reject(facts, wanted))

    def dislike(self, wanted: str) -> Checkpoint:
        return self._stop_work(lambda facts, _: checkpoints.dislike(facts, wanted))

    def correct(self, text: str, wanted: str | None, override: Reading | None = None) -> Checkpoint:
        def rule(facts: Facts, loaded: Transaction) -> Decided[Checkpoint]:
            previous = previous_checkpoint(facts, loaded)
            return checkpoints.correct(facts, previous, text, wanted, override)

        return self._stop_work(rule)

    def edit(self, change: Edit, wanted: str | None) -> Checkpoint:
        return self._stop_work(lambda facts, _: checkpoints.edit(facts, wanted, change))

    def stop(self) -> Checkpoint:
        return self._stop_work(lambda facts, _: checkpoints.stop(facts))

    def current(self) -> Checkpoint:
        return checkpoints.current(self._runtime.facts(), None)

    def _stop_work(self, rule: Callable[[Facts, Transaction], Decided[Checkpoint]]) -> Checkpoint:
        with right_of_way(self._runtime.folder):
            return self._runtime.transact(rule)


@contextmanager
def right_of_way(goal_folder: Path) -> Iterator[None]:
    """Held while an interrupt waits for the store. Work passes through it between its steps, since
    it would otherwise take the store again before a waiting process could."""
    path = goal_folder / STATE_FOLDER / "right-of-way"
    try:
        with locked(path):
            yield
    except OSError as error:
        raise unusable(path, error) from None


def previous_checkpoint(facts: Facts, loaded: Transaction) -> Checkpoint | None:
    wanted = facts.checkpoint.previous if facts.checkpoint else None
    return None if wanted is None else loaded.get(Checkpoint, wanted)


def made_workspace(goal: Goal, goal_folder: Path) -> Path:
    """Call it only under an approved Checkpoint. With none, work is done in the Goal's folder."""
    workspace = goal_folder / (goal.workspace or "")
    try:
        workspace.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unusable(workspace, error) from None
    return workspace


def _place_of(workspace: Path | None, goal_folder: Path) -> str:
    """Relative if it can be, so that the Goal's folder can be moved."""
    home = goal_folder.resolve()
    place = (workspace or home / "workspace").resolve()
    if home.is_relative_to(place) or place.is_relative_to(home / STATE_FOLDER):
        raise StoreError(
            f"Work in {place} could overwrite the Goal's own records.",
            "Choose a workspace beside or below the Goal's folder.",
            argument="workspace",
        )
    return (place.relative_to(home) if place.is_relative_to(home) else place).as_posix()
