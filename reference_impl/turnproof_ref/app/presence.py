"""Whether the process that owns a Run, or does a piece of work, is still alive."""

import os
from contextlib import suppress
from pathlib import Path

from turnproof_ref.stores.disk import try_lock
from turnproof_ref.stores.port import unusable
from turnproof_ref.stores.registry import STATE_FOLDER

_OWNERS = "owners"


class Presence:
    """A lock on a file of our own, which the system lets go of however the process ends."""

    def __init__(self, goal_folder: Path) -> None:
        self.token = os.urandom(8).hex()
        self._folder = goal_folder / STATE_FOLDER / _OWNERS
        try:
            self._folder.mkdir(exist_ok=True)
            self._file = (self._folder / self.token).open("ab")
            try_lock(self._file.fileno())
        except OSError as error:
            raise unusable(self._folder, error) from None

    def close(self) -> None:
        self._file.close()
        _remove(self._folder / self.token)


def is_alive(goal_folder: Path, token: str | None) -> bool:
    """Ask only within a transaction, or one asker's lock would look like the owner's."""
    if token is not None:
        path = goal_folder / STATE_FOLDER / _OWNERS / token
        with suppress(FileNotFoundError), path.open("rb+") as file:
            if not try_lock(file.fileno()):
                return True
        _remove(path)
    return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
