"""Kills a target at a crash point, which is a place inside a commit that the target has named.

After `trap`, the target adds a line to a file at each such point, and waits for good at the one
that it was told to stop at. The harness watches that file, so it knows where its kill has landed.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from turnproof.base.errors import Inconclusive
from turnproof.session.adapter import Adapter
from turnproof.session.session import Session
from turnproof.wire.messages import Done, Message, Trap
from turnproof_reports.text import shorten

OVER = "after the operation was over"
_LOOK_EVERY_S = 0.0002

IsOver = Callable[[], object]


class Landing(NamedTuple):
    where: str
    is_inside: bool
    """It came after the operation had begun to write, and before it had finished."""
    is_late: bool = False
    """More was written than at the point that it was aimed at."""


class AtCrashPoints:
    def __init__(self, adapter: Adapter, file: Path, prepare: Callable[[Message], object]) -> None:
        self._adapter, self._file, self._prepare = adapter, file, prepare
        self._missed: dict[int, str] = {}

    def before(self, number: int | None) -> None:
        self._file.write_bytes(b"")
        self._prepare(Trap(file=str(self._file), stop_at=number))

    def learn(self, is_over: IsOver) -> list[str]:
        wait_for(self._adapter, is_over)
        self._missed = dict(enumerate(self._passed(), 1))
        return list(self._missed.values())

    def kill(self, number: int, is_over: IsOver) -> Landing:
        wait_for(self._adapter, lambda: len(self._passed()) >= number or is_over())
        self._adapter.kill()
        passed = self._passed()
        if len(passed) < number:
            return Landing(OVER, is_inside=False)
        if len(passed) > number:
            raise Inconclusive(
                f"The target was to wait at its crash point {number}, and passed {len(passed)}.",
                "Have all that works for the target wait for good at `stop_at`.",
            )
        self._missed.pop(number, None)
        return Landing(f"at {passed[-1]}", is_inside=True)

    def missed(self) -> list[str]:
        return [f"at {point}" for point in self._missed.values()]

    def _passed(self) -> list[str]:
        *lines, _ = self._file.read_bytes().decode("utf-8", "replace").split("\n")
        return [shorten(line.strip(), 80) for line in lines]


def crash_points_of(session: Session) -> AtCrashPoints:
    file = session.storage.root / "points.txt"
    return AtCrashPoints(session.adapter, file, lambda trap: session.prepare(trap, Done))


def wait_for(adapter: Adapter, condition: IsOver, every_s: float = _LOOK_EVERY_S) -> None:
    limit_s = adapter.launch.call_limit_s
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            adapter.kill()
            raise Inconclusive(
                f"The operation was not over within {limit_s:g} s.",
                "If the target is only slow, raise --timeout-scale.",
            )
        time.sleep(every_s)
