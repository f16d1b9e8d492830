"""What must read everything, at 1,000 and at 10,000. In one process, so no start hides it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from unittest import mock

from msgspec.structs import replace
from rows import Row, in_turns

from turnproof.base.scratch import scratch_folder
from turnproof_ref import records
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.surfaces.arguments import parse
from turnproof_ref.surfaces.commands import Commands

SIZES, MOST_GROWTH, ROUNDS = (1_000, 10_000), 11, 15


def turns(size: int) -> list[records.Row]:
    def turn(name: str) -> records.Turn:
        seen = records.Effect(id=f"a/{name}", kind="observation", at=datetime.now(UTC))
        return records.Turn(agent="a", id=name, effects=(seen,))

    return [turn(f"t{number}") for number in range(size)]


def open_todos(size: int) -> list[records.Row]:
    return [records.Todo(id=f"todo-{n}", text=f"Do step {n}") for n in range(1, size + 1)]


def seed(folder: Path, store: str, rows: list[records.Row]) -> None:
    def add(rows: list[records.Row], facts: Facts) -> Decided[None]:
        return Decided(None, (*rows, replace(facts.goal, todos_made=max(SIZES))))

    goal = records.Goal(objective="Grow", agents=("a",))
    folder.mkdir()
    with closing(Runtime.create(folder, store, goal)) as runtime, mock.patch("os.fsync"):
        # After the second commit the file store has moved the first out of its head.
        for batch in (rows[:-1], rows[-1:]):
            runtime.decide(partial(add, batch))


def growth() -> Iterator[Row]:
    numbers = count()
    measures: dict[str, tuple[Callable[[int], list[records.Row]], Callable[[], list[str]]]] = {
        "show, 10 times the Turns": (turns, lambda: ["show"]),
        "guard, 10 times the open Todos": (
            open_todos,
            # Each binds a Todo that nobody has, so it rewrites a markdown list.
            lambda: ["guard", f"--turn=g{(n := next(numbers))}", f"--bind=todo-{n % 1000 + 1}"],
        ),
    }

    def run(commands: Commands, folder: Path, words: Callable[[], list[str]]) -> None:
        assert commands.run(parse([*words(), f"--dir={folder}"]))["ok"]

    for name, (rows, words) in measures.items():
        for store in ("file", "markdown", "sqlite"):
            with scratch_folder() as scratch, ExitStack() as held:
                works = []
                for size in SIZES:
                    seed(folder := scratch / str(size), store, rows(size))
                    commands = held.enter_context(closing(Commands(list)))
                    works.append(partial(run, commands, folder, words))
                small, large = in_turns(ROUNDS, *works)
            yield Row(f"{name}, {store}", large, small, "ms", MOST_GROWTH)
