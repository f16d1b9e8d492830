"""Marks in the environment, by which a process is known as ours after it has detached."""

import os
import sys
import time
from collections.abc import Iterable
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
    """For other people's programs: none of the user's keys or settings, only their PATH."""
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


def end_marked(mark: str, *, own_descendants: bool = False, session: int | None = None) -> None:
    """Kills whatever carries the mark, with its descendants, and waits until they are gone."""
    deadline = time.monotonic() + _SWEEP_LIMIT_S
    # A process may fork between the search and the kill, so search until nothing is found.
    while time.monotonic() < deadline:
        found = _with_descendants(p for p in psutil.process_iter() if _belongs(p, mark, session))
        if own_descendants:
            found.update(psutil.Process().children(recursive=True))
        living = [process for process in found if process.pid != os.getpid() and _lives(process)]
        if not living:
            return
        for process in living:
            with suppress(psutil.Error):
                process.kill()
        while any(map(_lives, living)) and time.monotonic() < deadline:
            time.sleep(0.002)


def _belongs(process: psutil.Process, mark: str, session: int | None) -> bool:
    try:
        if sys.platform != "win32" and os.getsid(process.pid) == session:
            return True
        return mark in process.environ()
    except (psutil.Error, OSError):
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
