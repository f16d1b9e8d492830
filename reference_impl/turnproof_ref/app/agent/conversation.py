"""A conversation and its file, which has one entry on each line."""

import os
import re
from pathlib import Path
from typing import Self

import msgspec

from turnproof_ref.kernel.agent.entries import Entry
from turnproof_ref.stores.disk import try_lock

_FORMAT = b'{"is":"turnproof-ref conversation","format":1}\n'
_ENTRY = msgspec.json.Decoder(Entry)
_ID = re.compile("[0-9a-f]{16}")


class CannotOpen(Exception):
    pass


class Log:
    """Entries in memory alone, as a subagent's are."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)


class Conversation(Log):
    def __init__(self, home: Path, name: str) -> None:
        super().__init__([])
        self.id = name
        self._path = home / f"{name}.jsonl"
        self._lock = self._path.with_suffix(".lock").open("ab")
        if not try_lock(self._lock.fileno()):
            self._lock.close()
            raise CannotOpen(f"Another agent has the conversation {name} open. End that one.")

    @classmethod
    def new(cls, home: Path) -> Self:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        made = cls(home, os.urandom(8).hex())
        made._path.write_bytes(_FORMAT)
        return made

    @classmethod
    def load(cls, home: Path, name: str) -> Self:
        if not (_ID.fullmatch(name) and (home / f"{name}.jsonl").is_file()):
            raise CannotOpen(f"There is no conversation {name:.40} in {home}. Start a new one.")
        loaded = cls(home, name)
        try:
            loaded._read()
        except BaseException:
            loaded.close()
            raise
        return loaded

    def add(self, entry: Entry) -> None:
        with self._path.open("ab") as file:
            file.write(msgspec.json.encode(entry) + b"\n")
        super().add(entry)

    def close(self) -> None:
        self._lock.close()

    def _read(self) -> None:
        """A last line with no end was being written at a kill, and was never acted on."""
        content = self._path.read_bytes()
        whole = content[: content.rfind(b"\n") + 1]
        if not whole.startswith(_FORMAT):
            raise CannotOpen(f"{self._path} is no conversation of this version. Start a new one.")
        for number, line in enumerate(whole.splitlines()[1:], 2):
            try:
                self.entries.append(_ENTRY.decode(line))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                cause = f"Line {number} of {self._path} is damaged: {error}."
                raise CannotOpen(f"{cause} Mend it, or start a new conversation.") from None
        os.truncate(self._path, len(whole))
