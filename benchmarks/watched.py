"""One command of a turnproof, with its time and what its processes were seen to do."""

import json
import os
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from turnproof.base.scratch import scratch_folder

_LOOK_EVERY_S = 0.5
_OF_A_WORKER = ("turnproof.runner.child", "exec(eval(sys.stdin.readline()))")


@dataclass
class Watched:
    seconds: float = 0.0
    peak_mib: float = 0.0
    """Of the command and its pytest processes together, without the target's."""
    workers: set[int] = field(default_factory=set)
    agents: set[int] = field(default_factory=set)
    report: Any = None
    turns: int = 0


def watch(
    command: Sequence[str], *, scenarios: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> Watched:
    """The scenarios go in a config, since there may be too many for a command line."""
    seen = Watched()
    with scratch_folder() as folder:
        (folder / "turnproof.toml").write_text(f"scenarios = {json.dumps(scenarios)}\n", "utf-8")
        started, nothing = time.perf_counter(), subprocess.DEVNULL
        with psutil.Popen(
            [*command, "--out=out"], cwd=folder, env={**os.environ, **(env or {})},
            stdout=nothing, stderr=nothing,
        ) as process:  # fmt: skip
            while not _has_ended(process):
                _look_at(process, seen)
        seen.seconds = time.perf_counter() - started
        [main] = [*folder.glob("out/evidence.json"), *folder.glob("out/mutants.json")]
        seen.report = json.loads(main.read_bytes())
        seen.turns = sum(map(_sends_in, folder.glob("out/cases/*.json")))
    return seen


def _has_ended(process: psutil.Popen) -> bool:
    with suppress(psutil.TimeoutExpired):
        return process.wait(_LOOK_EVERY_S) is not None
    return False


def _look_at(root: psutil.Process, seen: Watched) -> None:
    with suppress(psutil.Error):
        total = root.memory_info().rss
        for process in root.children(recursive=True):
            with suppress(psutil.Error):
                words = process.cmdline()
                if any(mark in word for word in words[:4] for mark in _OF_A_WORKER):
                    # A child that has yet to run its own program shares its parent's memory.
                    is_a_fork = words == psutil.Process(process.ppid()).cmdline()
                    total += 0 if is_a_fork else process.memory_info().rss
                    seen.workers.add(process.pid)
                elif words[1:] == ["acp"]:
                    seen.agents.add(process.pid)
        seen.peak_mib = max(seen.peak_mib, total / 2**20)


def _sends_in(trace: Path) -> int:
    return sum(step["call"].startswith("send(") for step in json.loads(trace.read_bytes())["steps"])
