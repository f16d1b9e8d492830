"""Kills a target at each point of one operation: its crash points, or its changes to files."""

import time
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from turnproof.base.errors import Inconclusive
from turnproof.session.adapter import Adapter
from turnproof.verbs.durability.file_watch import FileChange, FileWatch
from turnproof.verbs.durability.messages import Trap
from turnproof.wire.messages import Message
from turnproof_reports.text import shorten

MAX_POINTS = 200
OVER = "after the operation was over"
_LOOK_EVERY_S = 0.0002
_NEARLY_ALL = 0.8  # ids and times differ in length

IsOver = Callable[[], object]


class Landing(NamedTuple):
    where: str
    is_inside: bool
    """It came after the operation had begun to write, and before it had finished."""
    is_late: bool = False
    """More was written than at the point that it was aimed at."""


class Sweep(Protocol):
    """`learn` watches one whole operation. Each `kill` then watches a repeat, and ends it."""

    def before(self, number: int | None) -> None: ...

    def learn(self, is_over: IsOver) -> list[str]: ...

    def kill(self, number: int, is_over: IsOver) -> Landing: ...

    def missed(self) -> list[str]:
        """The gaps that it knows of, and that no kill has landed in."""


class AtCrashPoints:
    def __init__(self, adapter: Adapter, file: Path, prepare: Callable[[Message], object]) -> None:
        self._adapter = adapter
        self._file = file
        self._prepare = prepare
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


class AtFileChanges:
    def __init__(self, adapter: Adapter, folder: Path) -> None:
        self._adapter = adapter
        self._folder = folder
        self._learnt: list[list[FileChange]] = []
        self._hit: set[FileChange] = set()

    def before(self, number: int | None) -> None:
        self._watch = FileWatch(self._folder)

    def learn(self, is_over: IsOver) -> list[str]:
        wait_for(self._adapter, lambda: (self._watch.look(), is_over())[1])
        self._watch.look()
        self._footprint = self._watch.footprint()
        self._learnt = self._watch.moments(self._footprint)
        return [", ".join(map(str, moment)) for moment in self._learnt]

    def kill(self, number: int, is_over: IsOver) -> Landing:
        """A look may miss a change, so any later one will do as well."""
        watch, due = self._watch, set(chain.from_iterable(self._learnt[number - 1 :]))
        wait_for(self._adapter, lambda: due.intersection(watch.look()) or is_over())
        was_over = is_over()
        self._adapter.kill()
        watch.look()
        later = set(chain.from_iterable(self._learnt[number:]))
        made = set(chain.from_iterable(watch.looks))
        if not was_over:
            self._hit.update([c for c in chain.from_iterable(self._learnt) if c in made][-1:])
        is_late = bool(was_over) or not later.isdisjoint(made)
        return Landing(*self._landing(was_over=bool(was_over)), is_late=is_late)

    def missed(self) -> list[str]:
        return [f"after {c}" for c in chain.from_iterable(self._learnt) if c not in self._hit]

    def _landing(self, *, was_over: bool) -> tuple[str, bool]:
        if was_over:
            return OVER, False
        if not (written := self._watch.footprint()):
            return "before any data was written", False
        last = f"after {(self._watch.moments(self._footprint) or self._watch.looks)[-1][-1]}"
        # What is still missing shows that it was cut short, however the looks fell.
        unwritten = [
            path
            for path, gain in self._footprint.items()
            if path not in written or (gain > 0 and written[path] < gain * _NEARLY_ALL)
        ]
        if not unwritten:
            return f"{last}, with everything written", False
        return f"{last}, with {', '.join(sorted(unwritten)[:3])} still to be written", True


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
