"""Whether the process that owns a Run is still alive."""

import os
from contextlib import suppress
from pathlib import Path

from turnproof_ref.stores.disk import try_lock
from turnproof_ref.stores.port import unusable
from turnproof_ref.stores.registry import STATE_FOLDER


class Presence:
    """A lock on a file of our own, which the system lets go of however the process ends."""

    def __init__(self, goal_folder: Path) -> None:
        self.token = os.urandom(8).hex()
        self._folder = goal_folder / STATE_FOLDER / "owners"
        try:
            self._folder.mkdir(exist_ok=True)
            self._file = (self._folder / self.token).open("ab")
            try_lock(self._file.fileno())
        except OSError as error:
            raise unusable(self._folder, error) from None

    def is_alive(self, token: str | None) -> bool:
        """Ask only within a transaction, or one asker's lock would look like the owner's."""
        if token is None or token == self.token:
            return token is not None
        with suppress(FileNotFoundError):
            with (self._folder / token).open("rb+") as file:
                if not try_lock(file.fileno()):
                    return True
            self._remove(token)
        return False

    def close(self) -> None:
        self._file.close()
        self._remove(self.token)

    def _remove(self, token: str) -> None:
        with suppress(OSError):
            (self._folder / token).unlink()
