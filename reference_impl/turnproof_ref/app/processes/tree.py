"""The one way in which the runtime starts a process tree and ends it."""

import errno
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

if sys.platform == "win32":
    from turnproof_ref.app.processes.windows import start_enclosed
else:
    from turnproof_ref.app.processes.posix import start_enclosed

_BATCH_FILES = (".bat", ".cmd")
_PROGRAMS = (".com", ".exe", *_BATCH_FILES)


class ProcessTree:
    """A command on three binary pipes. Its tree ends with it, on `end`, or with this process."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        base: Path | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """A relative program is looked for from `base`, by default our working folder."""
        words = [_program(command[0], base or Path()), *command[1:]]
        if sys.platform == "win32" and words[0].lower().endswith(_BATCH_FILES):
            _refuse_cmd_syntax(words)
        pipe = subprocess.PIPE
        options: dict[str, Any] = {"cwd": folder, "stdin": pipe, "stdout": pipe, "stderr": pipe}
        options["env"] = {**os.environ, **env} if env else None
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
    has_folder = os.sep in name or "/" in name
    if sys.platform == "win32":
        # Not `which`: some versions find the script without an extension that npm also installs.
        names = [name] if name.lower().endswith(_PROGRAMS) else [name + end for end in _PROGRAMS]
        folders = [base] if has_folder else [Path(f.strip('"')) for f in (*os.get_exec_path(), ".")]
        found = next(filter(os.path.isfile, (f / each for f in folders for each in names)), None)
    else:
        found = shutil.which(str((base / name).absolute()) if has_folder else name)
    if found is None:
        raise FileNotFoundError(2, "there is no such program, or it is not executable", name)
    return str(Path(found).absolute())


def _refuse_cmd_syntax(words: Sequence[str]) -> None:
    """cmd.exe reads a batch file's line, so an argument could start a command that none allowed."""
    if found := re.search(r'[&|<>^%!"\r\n]', "".join(words)):
        cause = f"a batch file cannot be given {found[0]!r}, which cmd.exe would act on"
        raise OSError(errno.EINVAL, f"{cause}. Name the program that it starts", words[0])
