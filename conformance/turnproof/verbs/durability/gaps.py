"""The gaps between the file calls of one operation, and which of them are worth a kill."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from turnproof.hosts.file_calls import FileCall
from turnproof.verbs.durability.file_watch import FileChange, holds_data, steady_name

_SCRATCH = re.compile(r"te?mp(/|$)", re.IGNORECASE)
_EMPTY, _GONE = -1, -2


class Kind(IntEnum):
    """In the order of the sweep. It stops at the first broken rule, so the gravest comes first."""

    DATA = 0
    PASSING = 1
    """A lock, a folder, or a file that is gone again by the end, such as a draft or a journal."""
    MID_WRITE = 2


class Gap(NamedTuple):
    kind: Kind
    position: int
    after: FileChange
    is_inside: bool


class FileCallLog:
    def __init__(self) -> None:
        self.changes: list[FileChange] = []
        self._calls: list[FileCall] = []
        self._settled: set[int] = set()
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, call: FileCall) -> FileChange | None:
        """None if a kill would find everything as it was before the call."""
        if call.verb == "settled":
            self._settled.add(len(self._calls) - 1)
        if call.verb == "settled" or call.path.endswith("-shm"):
            return None
        name = steady_name(call.path)
        self._counts[call.verb, name] += 1
        self._calls.append(call)
        self.changes.append(FileChange(call.verb, name, self._counts[call.verb, name]))
        return self.changes[-1]

    def names(self) -> set[str]:
        """Those that were touched, with `*` for the parts that vary."""
        return {steady_name(path) for call in self._calls for path in call.paths}

    def unexplained(self, names: Iterable[str]) -> list[str]:
        """Those that no call touched, or moved with their folder."""
        moved = tuple(f"{steady_name(p)}/" for c in self._calls if c.source for p in c.paths)
        return sorted(name for name in set(names) - self.names() if not name.startswith(moved))

    def gaps(self) -> list[Gap]:
        """Of those that leave the same files behind, only the first."""
        states = list(self._states())
        if not states:
            return []
        # SQLite's log, for one, is removed and made again by a mere read.
        emptied = {c.path for c in self._calls if c.verb == "removed"}
        emptied &= {path for path, content in states[-1].items() if content == _EMPTY}
        lasting = set(filter(holds_data, states[-1])) - emptied
        scratch = {p for call in self._calls for p in call.paths if _SCRATCH.match(p)} - lasting
        is_data = [c.verb != "made" and not lasting.isdisjoint(c.paths) for c in self._calls]
        last_data = max((position for position, data in enumerate(is_data) if data), default=0)
        gaps, has_begun = [], False
        known: set[frozenset[tuple[str, int]]] = {frozenset()}
        for position, (call, state) in enumerate(zip(self._calls, states, strict=True)):
            left = frozenset(item for item in state.items() if item[0] not in scratch)
            if left in known:
                continue
            known.add(left)
            has_begun |= call.verb != "made" and holds_data(call.path)
            kind = Kind.DATA if is_data[position] else Kind.PASSING
            kind = Kind.MID_WRITE if self._goes_on(position) else kind
            is_inside = has_begun and position < last_data
            gaps.append(Gap(kind, position, self.changes[position], is_inside))
        return sorted(gaps)

    def _goes_on(self, position: int) -> bool:
        call, following = self._calls[position], self._calls[position + 1 : position + 2]
        return call.verb == "written" and following == [call] and position not in self._settled

    def _states(self) -> Iterator[dict[str, int]]:
        """After each call, what differs from the start. A file's content is its last write."""
        state: dict[str, int] = {}
        new: set[str] = set()
        for position, call in enumerate(self._calls):
            if call.is_new and call.path not in state:
                new.add(call.path)
            state = state | {call.path: _EMPTY if call.verb in ("created", "made") else position}
            if gone := call.path if call.verb == "removed" else call.source:
                inner = {path for path in state if path.startswith(gone + "/")}
                state |= {call.path + path.removeprefix(gone): state[path] for path in inner}
                state |= dict.fromkeys([gone, *inner], _GONE)
                state = {p: was for p, was in state.items() if was != _GONE or p not in new}
            yield state
