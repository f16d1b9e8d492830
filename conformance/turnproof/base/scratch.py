"""Temporary folders, and copies of them."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

_PREFIX, _LOCK = "turnproof-", ".scratch-lock"
_LOCKING_LIMIT_S = 600


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Resolved, since some targets refuse a path with a link in it, which macOS's has."""
    _remove_abandoned()
    with _owned_folder() as folder:
        yield folder


@contextmanager
def _owned_folder() -> Iterator[Path]:
    """A lock beside it says that it is in use. The system lets go of that if we are killed."""
    from filelock import FileLock

    made = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
    folder = Path(made.name).resolve()
    try:
        with FileLock(folder.with_suffix(_LOCK)), made:
            yield folder
    finally:
        _drop_lock_of(folder)


@cache
def _remove_abandoned() -> None:
    from filelock import FileLock

    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*{_LOCK}"):
        folder = lock.with_suffix("")
        with suppress(OSError):  # which a lock that is held raises too
            if _may_be_abandoned(folder, lock):
                with FileLock(lock, blocking=False), _owned_folder() as rubbish:
                    folder.rename(rubbish / folder.name)
                _drop_lock_of(folder)


def _may_be_abandoned(folder: Path, lock: Path) -> bool:
    """The owner of a new and empty folder may be about to take its lock."""
    status = lock.lstat()
    if sys.platform != "win32" and status.st_uid != os.getuid():
        return False
    return any(folder.iterdir()) or time.time() - folder.stat().st_mtime > _LOCKING_LIMIT_S


def _drop_lock_of(folder: Path) -> None:
    """If Windows kept us from removing the folder, the lock stays to show the next run the way."""
    if not folder.exists():
        with suppress(OSError):
            folder.with_suffix(_LOCK).unlink()


def copy_folder(source: Path, target: Path) -> Path:
    shutil.copytree(source, target, symlinks=True, copy_function=copy_file, dirs_exist_ok=True)
    return target


def copy_file(source: str | Path, target: str | Path) -> None:
    """As copy2 does, without its call that Wine lacks. Sockets and pipes are left out."""
    if Path(source).is_file():
        shutil.copy(source, target)
        shutil.copystat(source, target)
