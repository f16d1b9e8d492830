"""The Projection Port, through which every surface sees and steers a Run."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol

from msgspec import Struct

from turnproof_ref.kernel.runs.view import View
from turnproof_ref.records import Entry, Operation, Request


class Update(Struct, frozen=True):
    view: View
    entries: tuple[Entry, ...] = ()
    """Those since the last Update. The first Update has them all."""
    trouble: str | None = None
    """Why the store cannot be used just now."""


Event = Update | Operation


class Subscription:
    """A mailbox that the Run never waits for. Updates that differ only in text are merged."""

    def __init__(self, wake: Callable[[], object]) -> None:
        """`wake` is called on the Run's thread when there is news, and must not block."""
        self.closed = False
        self._wake = wake
        self._events: deque[Event] = deque()
        self._lock = threading.Lock()

    def put(self, event: Event) -> None:
        with self._lock:
            last = self._events[-1] if self._events else None
            if isinstance(last, Update) and isinstance(event, Update) and last.view == event.view:
                self._events[-1] = Update(event.view, last.entries + event.entries, event.trouble)
            else:
                self._events.append(event)
        if last is None:
            self._wake()

    def take(self) -> list[Event]:
        with self._lock:
            events = list(self._events)
            self._events.clear()
        return events

    def close(self) -> None:
        self.closed = True


class Port(Protocol):
    def submit(self, request: Request) -> Future[Operation]:
        """The Operation as it stands. One that is pending settles through the subscriptions."""

    def watch(self, wake: Callable[[], object]) -> Subscription:
        """A snapshot, then every Update, and the settlement of each request made here."""
