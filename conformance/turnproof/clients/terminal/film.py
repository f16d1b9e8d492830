"""The record of one case at a terminal: a picture before each press of keys, and an asciicast."""

import codecs
import json
import time
from collections import deque
from dataclasses import dataclass

import msgspec

from turnproof.clients.terminal.emulator import Snapshot
from turnproof_reports.evidence import Film, Frame, Shot
from turnproof_reports.text import shorten

_MOST_SHOTS, _MOST_CAST_BYTES, _MOST_TYPED = 14, 2 * 1024 * 1024, 120


@dataclass
class _Take:
    at_s: float
    snapshot: Snapshot
    then: str = ""
    typed: str = ""


class Camera:
    def __init__(self, size: tuple[int, int]) -> None:
        self._size, self._began = size, time.monotonic()
        self._takes: deque[_Take] = deque(maxlen=_MOST_SHOTS)
        self._events: list[tuple[float, str, bytes]] = []
        self._bytes = 0

    def record(self, kind: str, content: bytes) -> None:
        """The kinds are asciicast's: `o` for output, `i` for input and `r` for a new size."""
        if self._bytes < _MOST_CAST_BYTES:
            self._bytes += len(content)
            self._events.append((self._now, kind, content))

    def shoot(self, snapshot: Snapshot, then: str = "", typed: str = "") -> None:
        """What the person sees, and what they do next. Typing that goes on is one picture."""
        if typed and self._takes and self._takes[-1].typed:
            last = self._takes[-1]
            if self._now - last.at_s < 1:
                last.typed += typed
                return
        self._takes.append(_Take(self._now, snapshot, then, typed))

    def film(self) -> Film:
        shots = [
            Shot(
                at_s=round(take.at_s, 2),
                frame=msgspec.convert(msgspec.to_builtins(take.snapshot.frame()), Frame),
                then=f"types {shorten(take.typed, _MOST_TYPED)!r}" if take.typed else take.then,
            )
            for take in self._takes
        ]
        output = codecs.getincrementaldecoder("utf-8")("replace")
        lines: list[object] = [{"version": 2, "width": self._size[0], "height": self._size[1]}]
        for at_s, kind, content in self._events:
            lines.append([at_s, kind, output.decode(content) if kind == "o" else content.decode()])
        if self._bytes >= _MOST_CAST_BYTES:
            lines.append([self._events[-1][0], "m", "The recording ends here, at its limit."])
        return Film(shots, "".join(f"{json.dumps(line)}\n" for line in lines))

    @property
    def _now(self) -> float:
        return round(time.monotonic() - self._began, 4)
