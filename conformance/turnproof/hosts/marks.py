"""Marks in the environment, by which a process is known as ours after it has detached."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

_PREFIX = "TURNPROOF_TREE_"
_SWEEP_LIMIT_S = 10.0
_NEEDED_FROM_OUTSIDE = ("PATH", "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT")


def new_mark() -> str:
    """A variable name. Each tree has its own, so that nested trees carry them all."""
    return _PREFIX + os.urandom(12).hex().upper()


def clean_environment(home: Path, temporary: Path) -> dict[str, str]:
    """Makes an environment with the user's PATH, and none of their keys or settings."""
    return {
        **{name: os.environ[name] for name in _NEEDED_FROM_OUTSIDE if name in os.environ},
        **dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home)),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary)),
        **_inherited_marks(),
        "DO_NOT_TRACK": "1",
    }


def _inherited_marks() -> dict[str, str]:
    """What a clean environment must keep, to stay within the trees around it."""
    return {name: value for name, value in os.environ.items() if name.startswith(_PREFIX)}


def end_marked(mark: str, *, session: int | None = None) -> None:
    """Kills whatever carries the mark, with its descendants, and waits until they are gone.

    What has come from the session goes first. That search is the quick one, and the only one that
    finds macOS's own programs, such as /bin/sh, which hide their environment.
    """
    if session is not None:
        sessions: set[int | None] = {session}
        _end_all(lambda: _in_sessions(sessions))
    _end_all(lambda: _with_descendants(p for p in psutil.process_iter() if _carries(p, mark)))


def _end_all(search: Callable[[], Iterable[psutil.Process]]) -> None:
    deadline = time.monotonic() + _SWEEP_LIMIT_S
    # A process may fork between the search and the kill, so search until nothing is found.
    while time.monotonic() < deadline:
        living = [process for process in search() if process.pid != os.getpid() and _lives(process)]
        if not living:
            return
        for process in living:
            with suppress(psutil.Error):
                process.kill()
        while any(map(_lives, living)) and time.monotonic() < deadline:
            time.sleep(0.002)


def _in_sessions(sessions: set[int | None]) -> list[psutil.Process]:
    """It adds the sessions that their descendants have made, where an orphan stays."""

    def members() -> list[psutil.Process]:
        return [process for process in psutil.process_iter() if _session_of(process) in sessions]

    sessions.update(filter(None, map(_session_of, _with_descendants(members()))))
    return members()


def _session_of(process: psutil.Process) -> int | None:
    if sys.platform != "win32":
        with suppress(OSError):
            return os.getsid(process.pid)
    return None


def _carries(process: psutil.Process, mark: str) -> bool:
    try:
        return mark in process.environ()
    except (psutil.Error, OSError, SystemError):  # the last is psutil 7.2.2's, on macOS
        return False


def _with_descendants(roots: Iterable[psutil.Process]) -> set[psutil.Process]:
    found: set[psutil.Process] = set()
    for root in roots:
        if root not in found:
            with suppress(psutil.Error):
                found.update([root, *root.children(recursive=True)])
    return found


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
