"""The one way in which the harness starts a process and ends it with all its descendants.

A target starts tools, and they may detach or outlive it. So each command runs below something that
holds on to all its descendants: a keeper process on POSIX, and a Job Object on Windows. Both also
end the tree if the harness is killed.
"""

import errno
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple, Self, cast

import psutil

from turnproof.hosts.forking import Forked, fork
from turnproof.hosts.marks import end_marked, new_mark
from turnproof.hosts.pipes import Tail, waits

_CREATE_SUSPENDED = 0x4
_EXIT_POLL_S = 0.007
_KEEPER = str(Path(__file__).with_name("keeper.py"))
_KEEPER_LIMIT_S = 20.0
_SAMPLE_S, _LEAST_SHARE = 1.0, 0.1
_BATCH = (".bat", ".cmd")
_STARTABLE = (".com", ".exe", *_BATCH)
_CMD_ACTS_ON = frozenset('&|<>^%!"\r\n')


def python_module(module: str, *arguments: str) -> list[str]:
    """The command for one of our own modules, which no file in the working folder can shadow."""
    return [sys.executable, "-P", "-m", module, *arguments]


def find_program(name: str, folder: Path, env: Mapping[str, str]) -> str | None:
    has_folder = os.sep in name or "/" in name
    if sys.platform == "win32":
        # By version, `which` takes npm's script for Git Bash in place of the batch file beside it.
        places = [folder] if has_folder else [*os.get_exec_path(env), "."]
        endings = [""] if name.lower().endswith(_STARTABLE) else _STARTABLE
        paths = (Path(str(place).strip('"'), name + end) for place in places for end in endings)
        found = next(filter(os.path.isfile, paths), None)
    else:
        found = shutil.which(str(folder / name) if has_folder else name, path=env.get("PATH"))
    return None if found is None else str(Path(found).absolute())


def _check_batch_line(words: Sequence[str]) -> None:
    """Windows hands a batch file's line to cmd.exe, from which no quoting is safe."""
    is_batch = sys.platform == "win32" and words[0].lower().endswith(_BATCH)
    if is_batch and (found := sorted(_CMD_ACTS_ON.intersection("".join(words)))):
        cause = f"cmd.exe would act on the {found[0]!r} in the line of a batch file"
        raise OSError(errno.EINVAL, f"{cause}, so name the program that it starts", words[0])


def _cpu_s(processes: Sequence[psutil.Process]) -> float:
    total_s = 0.0
    for process in processes:
        with suppress(psutil.Error):
            total_s += sum(process.cpu_times()[:2])
    return total_s


class ProcessTree:
    """A command on three binary pipes. The tree ends when the command exits, or on `end`."""

    def __init__(self, command: Sequence[str], *, folder: Path, env: Mapping[str, str]) -> None:
        program = find_program(command[0], folder, env)
        if program is None:
            raise FileNotFoundError(2, "no such program, or it is not executable", command[0])
        _check_batch_line([program, *command[1:]])
        self._mark = new_mark()
        self._ending = threading.Lock()
        self._ended = self._lingers = False
        self._start([program, *command[1:]], folder, {**env, self._mark: "1"})
        self.pid = self._process.pid  # on POSIX, the keeper's
        self.stdin = cast(IO[bytes], self._process.stdin)
        self.stdout = cast(IO[bytes], self._process.stdout)
        self.stderr = cast(IO[bytes], self._process.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    def wait(self, seconds: float, stop: threading.Event | None = None) -> int | None:
        """The command's exit status, or None if it is still running after that long or a stop."""
        for slice_s in waits(time.monotonic() + seconds, stop, _EXIT_POLL_S):
            with suppress(subprocess.TimeoutExpired):
                # Popen polls at ever longer intervals, so it is started over before they grow.
                return self._process.wait(slice_s)
        return None

    def members(self) -> list[psutil.Process]:
        """The command and its descendants, as they are now."""
        with suppress(psutil.NoSuchProcess):
            if self._process.poll() is None:
                top = psutil.Process(self.pid)
                return top.children(recursive=True) + ([top] if sys.platform == "win32" else [])
        return []

    def spins(self, cpu_s: float) -> bool:
        """Watches the tree. Gives whether it uses that much CPU time, with no rest."""
        members, used_s = self.members(), 0.0
        before_s = _cpu_s(members)
        while used_s < cpu_s and self.wait(_SAMPLE_S) is None:
            so_far_s, used_s = used_s, _cpu_s(members) - before_s
            if used_s - so_far_s < _SAMPLE_S * _LEAST_SHARE:
                return False
        return used_s >= cpu_s

    def linger(self) -> None:
        """From now on what the command leaves behind lives until `end`."""
        self._lingers = True
        if sys.platform != "win32":
            with suppress(OSError):
                os.write(self._lifeline, b".")

    def end(self) -> None:
        with self._ending:
            if not self._ended:
                self._ended = True
                self._end()

    if sys.platform == "win32":

        def _start(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
            from turnproof.hosts.job import Job

            # In its own group, so that Ctrl-C reaches the harness alone.
            flags = _CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe,
                creationflags=flags,
            )  # fmt: skip
            try:
                self._job = Job(self._process.pid)
                psutil.Process(self._process.pid).resume()
            except BaseException:
                self._process.kill()
                raise
            threading.Thread(target=self._end_on_exit, daemon=True).start()

        def _end_on_exit(self) -> None:
            self._process.wait()
            if not self._lingers:
                self.end()

        def _end(self) -> None:
            self._job.end()
            self._process.wait()

    else:

        def _start(self, command: list[str], folder: Path, env: dict[str, str]) -> None:
            keepers_end, self._lifeline = os.pipe()
            self._process: subprocess.Popen[bytes] | Forked
            keeper = [sys.executable, "-P", "-S", _KEEPER, str(keepers_end), self._mark]
            pipe = subprocess.PIPE
            try:
                forked = fork(command, folder, env, keepers_end, self._mark)
                # In its own session, so that Ctrl-C reaches the harness alone.
                self._process = forked or subprocess.Popen(
                    [*keeper, *command], cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=pipe,
                    pass_fds=[keepers_end], start_new_session=True,
                )  # fmt: skip
            except BaseException:
                os.close(self._lifeline)
                raise
            finally:
                os.close(keepers_end)

        def _end(self) -> None:
            os.close(self._lifeline)
            if (status := self.wait(_KEEPER_LIMIT_S)) is not None and status >= 0:
                return
            # The keeper was itself stopped or killed. A fork shows no mark in its environment.
            end_marked(self._mark, session=self.pid if isinstance(self._process, Forked) else None)
            with suppress(psutil.Error, OSError):
                self._process.kill()
            self._process.wait()


class Ran(NamedTuple):
    status: int | None
    """None if it ran into the time limit."""
    last_words: str
    answer: str = ""
    """The last line of its standard output."""


def run_to_end(
    command: Sequence[str],
    *,
    folder: Path,
    env: Mapping[str, str],
    limit_s: float,
    stop: threading.Event | None = None,
    whole_log: bool = False,
) -> Ran:
    """Runs a command that needs no input, such as an install or a build."""
    with ProcessTree(command, folder=folder, env=env) as tree:
        tree.stdin.close()
        output, errors = Tail(tree.stdout), Tail(tree.stderr)
        status = tree.wait(limit_s, stop)
    if status is None:
        return Ran(None, f"It did not end within {limit_s:g} s.")
    answer = output.last_line()
    if whole_log and errors.last_line():
        return Ran(status, " ".join(errors.take().split()), answer)
    return Ran(status, errors.last_line() or answer, answer)
