"""Holds a target just after each of its file calls in turn, and kills it there."""

import sys
from collections.abc import Callable
from pathlib import Path

from turnproof.base.errors import Inconclusive
from turnproof.hosts.file_calls import FileCall
from turnproof.session.adapter import Adapter
from turnproof.session.crash_points import OVER, IsOver, Landing, wait_for
from turnproof.verbs.durability.file_watch import FileWatch
from turnproof.verbs.durability.gaps import FileCallLog, Gap, Kind
from turnproof.verbs.durability.sweep import MAX_POINTS

_LOOK_EVERY_S = 0.005  # nothing hangs on it, and the tracer needs the interpreter


class CannotHold(Inconclusive):
    """While the operation is learnt, the watcher takes over. Later it ends the case."""

    def __init__(self, why: str) -> None:
        super().__init__(
            f"The target cannot be held: {why}.", "Declare `crash-points` for the store."
        )
        self.why = why


class AtFileCalls:
    def __init__(self, adapter: Adapter, folder: Path) -> None:
        self._adapter = adapter
        self._folder = folder
        self._learnt: list[Gap] = []
        self._names: set[str] = set()
        self._hit: set[Gap] = set()

    def before(self, number: int | None) -> None:
        log = self._log = FileCallLog()
        aim = None if number is None else self._learnt[number - 1]

        def holds_after(call: FileCall) -> bool:
            change = log.add(call)
            if change is None or aim is None:
                return False
            # A name that is random in a way of its own is known by its place in the order.
            is_in_its_place = (len(log.changes) - 1, change.verb) == (aim.position, aim.after.verb)
            return change == aim.after or (is_in_its_place and change.path not in self._names)

        self._is_holding, self._let_go = _trace(self._adapter, self._folder, holds_after)
        if aim is None:
            self._watch = FileWatch(self._folder)

    def learn(self, is_over: IsOver) -> list[str]:
        try:
            wait_for(self._adapter, is_over, _LOOK_EVERY_S)
            self._watch.look()
        finally:
            self._let_go()
        self._names = self._log.names()
        if unseen := self._log.unexplained(self._watch.footprint()):
            raise CannotHold(f"{unseen[0]} changed with no call that could be followed")
        self._learnt = self._log.gaps()
        # Only the gaps in data count against the limit. Others that are past it are named.
        limit = max(MAX_POINTS, sum(gap.kind == Kind.DATA for gap in self._learnt))
        return [str(gap.after) for gap in self._learnt[:limit]]

    def kill(self, number: int, is_over: IsOver) -> Landing:
        wait_for(self._adapter, lambda: self._is_holding() or is_over(), _LOOK_EVERY_S)
        was_held = self._is_holding()
        self._adapter.kill()
        if not was_held:
            return Landing(OVER, is_inside=False, is_late=True)
        aim, made = self._learnt[number - 1], self._log.changes
        where = f"after {made[-1]}"
        # Threads may take their turns in another order.
        later = (g.after for g in self._learnt if g.kind == Kind.DATA and g.position > aim.position)
        if early := next((change for change in later if change in made[:-1]), None):
            return Landing(f"{where}, but also after {early}", is_inside=False, is_late=True)
        self._hit.add(aim)
        return Landing(where, aim.is_inside)

    def missed(self) -> list[str]:
        return [f"after {gap.after}" for gap in self._learnt if gap not in self._hit]


def _trace(
    adapter: Adapter, folder: Path, holds_after: Callable[[FileCall], bool]
) -> tuple[Callable[[], bool], Callable[[], None]]:
    if sys.platform == "linux":
        from turnproof.hosts.tracer import Tracer

        try:
            tracer = Tracer(adapter.connection().pid, folder, holds_after)
        except OSError as error:
            raise CannotHold(f"ptrace failed: {error.strerror}") from None
        return lambda: tracer.is_holding, tracer.let_go
    raise CannotHold("only Linux allows it")
