"""A protocol call and a committed poll, each beside the least that it could cost."""

import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from rows import Row, in_turns

from turnproof.base.scratch import scratch_folder
from turnproof.protocol import Close
from turnproof.runner.target import target_for
from turnproof.session.connection import Connection
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel import todos
from turnproof_ref.kernel.guard import guard
from turnproof_ref.kernel.poll import Poll, poll
from turnproof_ref.records import Goal, Todo

_ECHO = """
import json, sys
for line in sys.stdin.buffer:
    sys.stdout.buffer.write(json.dumps(json.loads(line)).encode() + b"\\n")
    sys.stdout.buffer.flush()
"""
_LINE = b'{"jsonrpc": "2.0", "id": 1, "method": "close", "params": {}}\n'
_CALLS_IN_A_ROW = 50


def protocol_call() -> Iterator[Row]:
    pipe, launch = subprocess.PIPE, target_for(None, (), Path.cwd()).prepare(print)
    with (
        subprocess.Popen([sys.executable, "-c", _ECHO], stdin=pipe, stdout=pipe) as child,
        Connection(launch) as connection,
    ):

        def bare() -> None:
            assert child.stdin is not None
            assert child.stdout is not None
            for _ in range(_CALLS_IN_A_ROW):
                child.stdin.write(_LINE)
                child.stdin.flush()
                child.stdout.readline()

        ours, floor = in_turns(
            60, lambda: [connection.call(Close()) for _ in range(_CALLS_IN_A_ROW)], bare
        )
    yield Row("One protocol call", ours / _CALLS_IN_A_ROW, floor / _CALLS_IN_A_ROW, "ms", 10)


def committed_poll() -> Iterator[Row]:
    with (
        scratch_folder() as folder,
        closing(
            Runtime.create(folder, "sqlite", Goal(objective="Watch", agents=("a",)))
        ) as runtime,
        closing(sqlite3.connect(folder / "bare.sqlite3", isolation_level=None)) as bare,
    ):
        bare.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (x)"
        )
        monitor = runtime.decide(
            partial(todos.add, draft=Todo(id="", text="Feed", kind="monitor"))
        ).id
        turns, turn = count(), ""

        def bind() -> None:
            nonlocal turn
            turn = f"t{next(turns)}"
            runtime.decide(lambda facts: todos.edit(facts, None, monitor, {"due": None}))
            runtime.decide_in_turn("a", turn, lambda facts, found: guard(facts, found, monitor))

        def commit() -> None:
            runtime.decide_in_turn(
                "a", turn, lambda facts, found: poll(facts, found, Poll(monitor, "r"))
            )

        works = (bind, commit, lambda: bare.execute("INSERT INTO t VALUES (1)"))
        # A log that still grows costs twice as much to sync. It is reused after 1,000 pages.
        in_turns(1100, *works)
        _, ours, floor = in_turns(1000, *works)
    yield Row("One committed poll, sqlite", ours, floor, "ms", 5)
