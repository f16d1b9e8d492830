"""Whether a process is still alive, for the stores that live on one machine."""

import os
from contextlib import suppress
from pathlib import Path

from turnproof_ref.stores.disk import try_lock
from turnproof_ref.stores.port import unusable

_OWNERS = "owners"


class FilePresence:
    """A lock on a file of our own, which the system lets go of however the process ends."""

    def __init__(self, folder: Path) -> None:
        self.token = os.urandom(8).hex()
        self._path = folder / self.token
        try:
            folder.mkdir(exist_ok=True)
            self._file = self._path.open("ab")
            try_lock(self._file.fileno())
        except OSError as error:
            raise unusable(folder, error) from None

    def close(self) -> None:
        self._file.close()
        _remove(self._path)


class OnOneMachine:
    _path: Path

    def presence(self) -> FilePresence:
        return FilePresence(self._path.with_name(_OWNERS))

    def is_alive(self, token: str) -> bool:
        path = self._path.with_name(_OWNERS) / token
        with suppress(FileNotFoundError), path.open("rb+") as file:
            if not try_lock(file.fileno()):
                return True
        _remove(path)
        return False


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
