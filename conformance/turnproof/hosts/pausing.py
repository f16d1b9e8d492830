"""Holds a tree that we started still for a moment, and sees whether it has read its input."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import psutil

CAN_PAUSE = sys.platform != "win32"


def groups_under(keeper: int) -> list[int]:
    """The keeper's children that lead a process group, as its command does."""
    if sys.platform != "win32":
        with suppress(psutil.Error, OSError):
            children = (child.pid for child in psutil.Process(keeper).children())
            return [pid for pid in children if os.getpgid(pid) == pid]
    return []


@contextmanager
def paused(groups: Sequence[int]) -> Iterator[None]:
    try:
        _signal(groups, "SIGSTOP")
        yield
    finally:
        _signal(groups, "SIGCONT")


def unread_bytes(pipe: IO[bytes]) -> int:
    """Counts the bytes that are still in a pipe that we write to. Only Linux can tell."""
    if sys.platform == "linux":
        import fcntl
        import termios

        with suppress(OSError, ValueError):
            return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
    return 0


def _signal(groups: Sequence[int], name: str) -> None:
    if sys.platform != "win32":
        for group in groups:
            with suppress(OSError):
                os.killpg(group, signal.Signals[name])
