"""Runs LoopX for one Goal, with a home of its own and its usage ping off."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from turnproof.hosts.marks import clean_environment, end_marked, new_mark
from turnproof.targets.loopx.answers import refusal_of
from turnproof_reports.text import shell_command

GOAL = "g"


class CommandLine:
    def __init__(self, program: Sequence[str], node_folder: str, folder: Path) -> None:
        self.project = folder / "project"
        self.registry = self.project / ".loopx" / "registry.json"
        self._program = list(program)
        self._places = ["--registry", str(self.registry), "--runtime-root", str(folder / "runtime")]
        self._mark = new_mark()
        for name in ("project", "runtime", "home", "tmp"):
            (folder / name).mkdir(exist_ok=True)
        self._env = {
            **clean_environment(folder / "home", folder / "tmp"),
            self._mark: "1",
            "PATH": os.pathsep.join([node_folder, os.environ.get("PATH", os.defpath)]),
            "PYTHONUTF8": "1",
            "LOOPX_USAGE_PING": "0",
        }

    def __call__(self, words: str, *more: str, **options: object) -> dict[str, Any]:
        """`loopx WORDS MORE... --goal-id g --OPTION VALUE...`. An option of True is a bare flag."""
        return self.machine(words, *more, goal_id=GOAL, **options)

    def machine(self, words: str, *more: str, **options: object) -> dict[str, Any]:
        """The same, for a command that is about no Goal."""
        flags: list[str] = []
        for name, value in options.items():
            if value is not None and value is not False:
                flags += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return self.as_given([*self._places, *words.split(), *more, *flags])

    def as_given(self, arguments: Sequence[str]) -> dict[str, Any]:
        ran = self._run(["--format", "json", *arguments])
        try:
            answer = msgspec.json.decode(ran.stdout, type=dict[str, Any])
        except msgspec.DecodeError:
            raise _crash(ran) from None
        if ran.returncode != 0 or answer.get("ok") is False:
            raise refusal_of(answer)
        return answer

    def text(self, *arguments: str) -> str:
        ran = self._run(arguments)
        if ran.returncode != 0:
            raise _crash(ran)
        return ran.stdout.decode("utf-8", "replace")

    def stop_server(self) -> None:
        """LoopX's first call leaves a detached Node server, which has this Goal's mark."""
        end_marked(self._mark)

    def _run(self, arguments: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
        started = time.perf_counter()
        ran = subprocess.run(
            [*self._program, *arguments],
            cwd=self.project,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        said = shell_command(word for word in arguments if word not in self._places)
        print(f"{time.perf_counter() - started:.3f} s  loopx {said}", file=sys.stderr, flush=True)
        return ran


def _crash(ran: subprocess.CompletedProcess[bytes]) -> RuntimeError:
    said = (ran.stderr.strip() or ran.stdout.strip()).decode("utf-8", "replace")
    return RuntimeError(f"LoopX exited with status {ran.returncode} and no JSON: {said[-400:]}")
