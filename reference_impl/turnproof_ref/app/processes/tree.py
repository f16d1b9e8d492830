"""The one way in which the runtime starts a process tree and ends it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

if sys.platform == "win32":
    from turnproof_ref.app.processes.windows import start_enclosed
else:
    from turnproof_ref.app.processes.posix import start_enclosed


class ProcessTree:
    """A command on three binary pipes. Its tree ends with it, on `end`, or with this process."""

    def __init__(self, command: Sequence[str], folder: Path, base: Path | None = None) -> None:
        """A relative program is looked for from `base`, by default our working folder."""
        words = [_program(command[0], base or Path()), *command[1:]]
        pipe = subprocess.PIPE
        options: dict[str, Any] = {"cwd": folder, "stdin": pipe, "stdout": pipe, "stderr": pipe}
        self._process, self._end_all = start_enclosed(words, options)
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        self.stderr = cast(IO[bytes], self._process.stderr)

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def end(self, grace_s: float = 0) -> None:
        """Returns when every process of the tree is gone. Call it once."""
        self.wait(grace_s)
        self._end_all()
        self._process.wait()


def _program(name: str, base: Path) -> str:
    path = (base / name).absolute()
    # Before Python 3.12, Windows tries `.exe` and `.cmd` only on a bare name.
    has_folder = os.sep in name or "/" in name
    found = shutil.which(path.name, path=str(path.parent)) if has_folder else shutil.which(name)
    if found is None:
        raise FileNotFoundError(2, "there is no such program, or it is not executable", name)
    return str(Path(found).absolute())
