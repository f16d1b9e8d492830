"""A command that is run as gated work."""

import hashlib
import shlex
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from turnproof_ref.app.processes.tree import ProcessTree

KEPT_OUTPUT = 4000


def words_of(line: str) -> list[str]:
    """The inverse of `shlex.join` on every system. Raises ValueError."""
    reader = shlex.shlex(line, posix=True)
    reader.whitespace_split, reader.commenters = True, ""
    if sys.platform == "win32":
        reader.escape = ""  # a backslash is part of a path
    try:
        words = list(reader)
    except ValueError:
        raise ValueError("a quote in it is not closed") from None
    if not words:
        raise ValueError("it is blank")
    return words


class Command:
    def __init__(self, words: Sequence[str], folder: Path, given: bytes = b"") -> None:
        self._tree = ProcessTree(words, folder, base=folder)
        self._output = b""
        self._hash = hashlib.sha256()
        self._readers = [
            threading.Thread(target=self._keep_the_end, args=[pipe], daemon=True)
            for pipe in (self._tree.stdout, self._tree.stderr)
        ]
        for reader in self._readers:
            reader.start()
        with suppress(OSError), self._tree.stdin as stdin:
            stdin.write(given)

    @property
    def digest(self) -> str:
        """Of all that it printed on stdout, once it has been ended."""
        return self._hash.hexdigest()

    def wait(self, seconds: float) -> int | None:
        return self._tree.wait(seconds)

    def end(self) -> str:
        """Ends its whole tree, and gives the end of what it printed."""
        self._tree.end()
        for reader in self._readers:
            reader.join(2)
        return self._output.decode("utf-8", "replace").strip()

    def _keep_the_end(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while chunk := pipe.readline(KEPT_OUTPUT):
                if pipe is self._tree.stdout:
                    self._hash.update(chunk)
                self._output = (self._output + chunk)[-KEPT_OUTPUT:]
