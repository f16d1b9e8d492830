"""What a sweep of kills over one operation must do, and the sweep that only watches files."""

from itertools import chain
from pathlib import Path
from typing import Protocol

from turnproof.session.adapter import Adapter
from turnproof.session.crash_points import OVER, IsOver, Landing, wait_for
from turnproof.verbs.durability.file_watch import FileChange, FileWatch

MAX_POINTS = 200
_NEARLY_ALL = 0.8  # ids and times differ in length


class Sweep(Protocol):
    """`learn` watches one whole operation. Each `kill` then watches a repeat, and ends it."""

    def before(self, number: int | None) -> None: ...

    def learn(self, is_over: IsOver) -> list[str]: ...

    def kill(self, number: int, is_over: IsOver) -> Landing: ...

    def missed(self) -> list[str]:
        """The gaps that it knows of, and that no kill has landed in."""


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
