"""One command of a turnproof, with its time and what its processes were seen to do."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil

from turnproof.base.scratch import scratch_folder

_LOOK_EVERY_S = 0.5


@dataclass
class Watched:
    seconds: float = 0.0
    cpu_s: float = 0.0
    """Of the command and all that it started."""
    agents: set[int] = field(default_factory=set)
    report: Any = None


def watch(command: Sequence[str], *, scenarios: Sequence[str] = ()) -> Watched:
    """The scenarios go in a config, since there may be too many for a command line."""
    seen = Watched()
    with scratch_folder() as folder:
        (folder / "turnproof.toml").write_text(f"scenarios = {json.dumps(scenarios)}\n", "utf-8")
        started, nothing = time.perf_counter(), subprocess.DEVNULL
        cpu_s = _cpu_s_of_children()
        with psutil.Popen(
            [*command, "--out=out"], cwd=folder, stdout=nothing, stderr=nothing,
        ) as process:  # fmt: skip
            while not _has_ended(process):
                seen.agents.update(_agents_below(process))
        seen.seconds = time.perf_counter() - started
        seen.cpu_s = _cpu_s_of_children() - cpu_s
        [main] = [*folder.glob("out/evidence.json"), *folder.glob("out/mutants.json")]
        seen.report = json.loads(main.read_bytes())
    return seen


def _has_ended(process: psutil.Popen) -> bool:
    with suppress(psutil.TimeoutExpired):
        return process.wait(_LOOK_EVERY_S) is not None
    return False


def _agents_below(root: psutil.Process) -> Iterator[int]:
    with suppress(psutil.Error):
        for process in root.children(recursive=True):
            with suppress(psutil.Error):
                if process.cmdline()[1:] == ["acp"]:
                    yield process.pid


def _cpu_s_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
