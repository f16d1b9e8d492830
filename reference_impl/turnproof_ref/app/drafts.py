"""What the person has typed and not sent, kept from one Workbench to the next."""

from itertools import count
from pathlib import Path

from turnproof_ref.stores.disk import try_lock, write_whole
from turnproof_ref.stores.port import unusable
from turnproof_ref.stores.registry import STATE_FOLDER


class DraftFile:
    """Each open Workbench holds a file of its own, so that two never overwrite each other."""

    def __init__(self, goal_folder: Path) -> None:
        try:
            for number in count(1):
                self.path = goal_folder / STATE_FOLDER / f"draft-{number}.txt"
                self._lock = self.path.with_suffix(".lock").open("ab")
                if try_lock(self._lock.fileno()):
                    break
                self._lock.close()
            saved = self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise unusable(self.path, error) from None
        self.text = saved.decode("utf-8-sig", "replace")

    def save(self, text: str) -> None:
        if text != self.text:
            try:
                write_whole(self.path, text.encode("utf-8", "replace"))
            except OSError as error:
                raise unusable(self.path, error) from None
            self.text = text

    def close(self) -> None:
        self._lock.close()
