"""How many mutants or cases may run at once. Many only wait, which leaves a core idle."""

import time
from collections.abc import Callable

import psutil

_LOOK_FOR_S = 0.3
_MEMORY_TO_SPARE = 2 << 30


def _idle_seconds() -> float:
    return float(psutil.cpu_times().idle)


class Room:
    """Always for `least`. Up to `most` only while a core is idle, since a machine that is
    overloaded could miss a time limit, and that would pass for a fault."""

    def __init__(
        self,
        least: int,
        most: int,
        idle_seconds: Callable[[], float] = _idle_seconds,
        now: Callable[[], float] = time.monotonic,
        idle_cores: float = 0.5,
    ) -> None:
        self._idle_cores = idle_cores
        self._least, self._most, self._idle_seconds, self._now = least, most, idle_seconds, now
        self._looked_at, self._idle_s = now(), idle_seconds()

    def admits_another(self, running: int, look_for_s: float = 0) -> bool:
        if running < self._least:
            return True
        if (passed_s := self._now() - self._looked_at) < max(look_for_s, _LOOK_FOR_S):
            return False
        before = self._idle_s
        self._looked_at, self._idle_s = self._now(), self._idle_seconds()
        return running < self._most and self._idle_s - before >= passed_s * self._idle_cores


class Memory:
    """A container's limit does not show in what is free, so a fixed amount bounds it as well."""

    def __init__(self, free: Callable[[], int] = lambda: psutil.virtual_memory().available) -> None:
        self._free, self._at_first = free, free()

    def is_plenty(self) -> bool:
        return self._at_first - self._free() < min(_MEMORY_TO_SPARE, self._at_first / 2)
