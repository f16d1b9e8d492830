"""Guard, poll and send on a Goal of 10,000 records and on one of 100,000: their time and memory."""

import argparse
import json
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from unittest import mock

import psutil
from msgspec.structs import replace

from turnproof.base.scratch import scratch_folder
from turnproof.hosts.postgres import schemas
from turnproof.hosts.postgres.server import server_for
from turnproof.protocol import Identity, Store
from turnproof.witness.stand_ins import StandIns
from turnproof_ref import records
from turnproof_ref.app.host import Host
from turnproof_ref.app.run_file import CONVERSATION
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.surfaces.arguments import parse
from turnproof_ref.surfaces.commands import Commands

SIZES = (10_000, 100_000)
MOST_GROWTH = 1.5
ROUNDS, CALLS_IN_A_ROUND = 3, 60
_RECORDS_IN_A_CYCLE, _CYCLES_IN_A_COMMIT = 10, 100


def cycle(number: int) -> Iterator[records.Row]:
    """A material poll, its finished successor with its Turn, and a short Run with one send."""
    now, todo, run = datetime.now(UTC), f"todo-{number + 1}", f"run-{number}"

    def turn(name: str, bound: str, *kinds: records.EffectKind) -> records.Turn:
        effects = [records.Effect(id=f"a/{name}/{k}", kind=k, at=now, todo=bound) for k in kinds]
        return records.Turn(agent="a", id=name, bound=bound, effects=tuple(effects))

    yield turn(f"p{number}", "todo-1", "poll")
    yield turn(f"w{number}", todo, "writeback", "debit")
    yield records.Todo(id=todo, text=f"Follow up {number}", agent="a", status="done")
    yield records.Dispatch(todo=todo, number=1)
    yield records.Run(
        id=run, agent="a", title="Talk", steps=CONVERSATION.steps, state="completed", entries=3
    )
    yield records.Turn(agent="a", id=f"{run}/1", run=run, outcome="completed")
    yield records.Operation(run=run, request=records.Request(run, "send", "Hi"), status="applied")
    kinds: tuple[records.EntryKind, ...] = ("person", "agent", "completed")
    for place, kind in enumerate(kinds):
        yield records.Entry(run=run, number=place, kind=kind, text="Some words", turn=f"{run}/1")


def seed(folder: Path, store: str, size: int) -> None:
    """Many cycles in a commit and no syncing, which is not what is measured."""

    def add(rows: list[records.Row], made: int) -> Callable[[Facts], Decided[None]]:
        return lambda f: Decided(
            None, (*rows, replace(f.goal, todos_made=made + 1, runs_made=made))
        )

    goal = records.Goal(objective="Grow", agents=("a",))
    schema = schemas.create("turnproof_scale") if store == "postgres" else None
    with (
        closing(Runtime.create(folder, store, goal, schema=schema)) as runtime,
        mock.patch("os.fsync"),
    ):
        runtime.decide(add([records.Todo(id="todo-1", text="Watch", kind="monitor")], 0))
        for done in range(0, size // _RECORDS_IN_A_CYCLE, _CYCLES_IN_A_COMMIT):
            numbers = range(done + 1, done + _CYCLES_IN_A_COMMIT + 1)
            runtime.decide(add([row for n in numbers for row in cycle(n)], numbers[-1]))
        # One more, after which the file store has moved the last batch out of its head.
        runtime.decide(add(list(cycle(numbers[-1])), numbers[-1]))


def measure(folder: Path) -> dict[str, float]:
    """The median of each in milliseconds, and the memory of this process afterwards in MiB."""
    times: dict[str, list[float]] = defaultdict(list)
    prefix = f"m{time.time_ns()}"
    with closing(Commands(list)) as commands:
        for turn in (f"--turn={prefix}-{number}" for number in range(CALLS_IN_A_ROUND)):
            for words in (
                ["todo", "due", "todo-1"],
                ["guard", turn],
                ["poll", "todo-1", turn, "--result=r"],
            ):
                args, started = parse([*words, f"--dir={folder}"]), time.perf_counter()
                assert commands.run(args)["ok"]
                times[words[0]].append(time.perf_counter() - started)
    with closing(StandIns()) as witness, Host(folder, witness.agents.command, CONVERSATION) as host:
        news = threading.Event()
        updates = host.watch(news.set)
        for number in range(CALLS_IN_A_ROUND):
            request, started = (
                records.Request(f"{prefix}-{number}", "send", "Hi"),
                time.perf_counter(),
            )
            host.submit(request)
            while not (settled := [e for e in updates.take() if isinstance(e, records.Operation)]):
                news.wait()
                news.clear()
            times["send"].append(time.perf_counter() - started)
            assert settled[0].status == "applied"
            while host.view().status != "blocked":
                news.wait(0.01)
    figures = {name: median(times[name]) * 1000 for name in ("guard", "poll", "send")}
    return figures | {"memory": psutil.Process().memory_info().rss / 2**20}


def compare(store: str) -> bool:
    rounds: dict[int, list[dict[str, float]]] = defaultdict(list)
    with scratch_folder() as scratch:
        for size in SIZES:
            seed(scratch / str(size), store, size)
        for size in SIZES * ROUNDS:
            command = [sys.executable, __file__, "--measure", str(scratch / str(size))]
            rounds[size].append(json.loads(subprocess.check_output(command)))
    growths = []
    for name in rounds[SIZES[0]][0]:
        small, large = (median(each[name] for each in rounds[size]) for size in SIZES)
        growths.append(large / small)
        unit = "MiB" if name == "memory" else "ms"
        print(
            f"{store:9}{name:7}{small:8.2f} {large:8.2f} {unit:4}{large / small:6.2f}", flush=True
        )
    return max(growths) <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", action="append", help="default: file, sqlite and postgres")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        print(json.dumps(measure(args.measure)))
        return 0
    stores = args.store or ["file", "sqlite", "postgres"]
    declared = (Store(name="postgres", postgres=True),)
    identity = Identity(protocol=1, name="scale", version="1", profiles=(), stores=declared)
    with server_for(identity, stores, print):
        print(f"{'':16}{SIZES[0]:8,} {SIZES[1]:8,}      ratio")
        held = [compare(store) for store in stores]
        if "postgres" in stores:
            schemas.drop("turnproof_scale")
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main())
