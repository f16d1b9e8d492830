"""Ctrl-C and its kin stop the work once, and never cut short the clean-up or the evidence."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


@contextmanager
def interruptible() -> Iterator[None]:
    """The first signal in the block raises KeyboardInterrupt. Later ones are ignored for good."""
    armed = True

    def interrupt(*_: object) -> None:
        nonlocal armed
        if armed:
            armed = False
            raise KeyboardInterrupt

    for number in _SIGNALS:
        # A hang-up that the caller chose to ignore, as nohup does, stays ignored.
        if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        armed = False
