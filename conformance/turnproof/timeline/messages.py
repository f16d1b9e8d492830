"""Ties each event to the message, in the target's own protocol, that it stands for.

A client only says what it sends and what it hears. A worker plays one journey at a time, so what
is sent next belongs to the person's latest act. Each stream is read on a thread of its own, so what
a thread adds to the timeline follows from what it has last heard.
"""

import threading

from turnproof.timeline.events import Answered, Event, ModeSet, Sent, Stopped

_heard = threading.local()
_awaiting: list[Event] = []


def sent(name: str, message: object) -> None:
    """The client has sent the target that message."""
    for act in _awaiting:
        act.wire = act.wire or (name, message)


def heard(name: str, message: object) -> None:
    """The client has got that message, and is about to act on it."""
    _heard.latest = name, message


def tie(event: Event) -> None:
    if event.lane == "person":
        _awaiting[:] = [event] if isinstance(event, Sent | Stopped | Answered | ModeSet) else []
    elif event.lane == "client" and not event.assumed:
        event.wire = event.wire or getattr(_heard, "latest", None)
