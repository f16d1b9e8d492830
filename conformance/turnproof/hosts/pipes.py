"""Threads around a child's pipes, since only a thread can put a time limit on one everywhere."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO

_TAIL_BYTES = 16 * 1024
WAIT_SLICE_S = 0.2
"""Ctrl-C cannot interrupt a wait on Windows or in a thread, so none may be longer."""


def waits(
    deadline: float, stop: threading.Event | None, slice_s: float = WAIT_SLICE_S
) -> Iterator[float]:
    """A long wait as short ones."""
    while (left := deadline - time.monotonic()) > 0 and not (stop and stop.is_set()):
        yield min(left, slice_s)


class LineTooLong(Exception):
    pass


class LineReader:
    def __init__(self, pipe: IO[bytes], max_bytes: int) -> None:
        self._max_bytes = max_bytes
        # Bounded, so that a flood waits in the child and not in our memory.
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=8)
        self._wanted = True
        threading.Thread(target=self._pump, args=[pipe], daemon=True).start()

    def next_line(self, deadline: float, stop: threading.Event | None = None) -> bytes:
        """A line, or b"" at the end. Raises LineTooLong, or TimeoutError, also on `stop`."""
        for slice_s in waits(deadline, stop):
            with suppress(queue.Empty):
                line = self._lines.get(timeout=slice_s)
                if len(line) > self._max_bytes and not line.endswith(b"\n"):
                    raise LineTooLong
                return line
        raise TimeoutError

    @property
    def has_line(self) -> bool:
        return not self._lines.empty()

    def abandon(self) -> None:
        self._wanted = False
        with suppress(queue.Empty):
            while True:
                self._lines.get_nowait()

    def _pump(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while self._wanted and (line := pipe.readline(self._max_bytes + 1)):
                self._lines.put(line)
        self._lines.put(b"")


class Writer:
    """Never blocks its caller, even if the child has stopped reading."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pending: queue.Queue[bytes | None] = queue.Queue()
        threading.Thread(target=self._pump, args=[pipe], daemon=True).start()

    def write(self, data: bytes) -> None:
        self._pending.put(data)

    @property
    def is_idle(self) -> bool:
        return not self._pending.unfinished_tasks

    def close(self) -> None:
        self._pending.put(None)

    def _pump(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:
            while (data := self._pending.get()) is not None:
                pipe.write(data)
                pipe.flush()
                self._pending.task_done()


class Tail:
    """Drains a pipe and keeps the end of it."""

    def __init__(self, pipe: IO[bytes], on_end: Callable[[], object] | None = None) -> None:
        self._kept, self._on_end = b"", on_end
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._pump, args=[pipe], daemon=True)
        self._thread.start()

    def take(self) -> str:
        """What has come since the last call."""
        with self._lock:
            kept, self._kept = self._kept, b""
        return _text(kept)

    def last_line(self) -> str:
        """The last words of a process that has ended."""
        self._thread.join(2)
        return _text(self._kept).strip().rpartition("\n")[2].strip()

    def _pump(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while chunk := pipe.read1(65536):  # type: ignore[attr-defined]
                with self._lock:
                    self._kept = (self._kept + chunk)[-_TAIL_BYTES:]
        if self._on_end is not None:  # in a thread of its own, since it may wait for this one
            threading.Thread(target=self._on_end, daemon=True).start()


def _text(data: bytes) -> str:
    return data.decode("utf-8", "replace").replace("\r\n", "\n")
