"""Whole commands, as a user runs them."""

import json
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from rows import Row, in_turns

from turnproof.base.scratch import scratch_folder

TURNPROOF = str(Path(sysconfig.get_path("scripts"), "turnproof"))
_TIME_IN_THE_LOG = re.compile(r"^([\d.]+) s  loopx ", re.MULTILINE)


def run(folder: Path, *command: str) -> None:
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)


def start_up() -> Iterator[Row]:
    with scratch_folder() as folder:
        commands = [(sys.executable, "-c", "pass"), (TURNPROOF, "--help"), (TURNPROOF, "list")]
        floor, *ours = in_turns(30, *(partial(run, folder, *command) for command in commands))
    for word, taken in zip(("--help", "list"), ours, strict=True):
        yield Row(f"turnproof {word}, beside python -c pass", taken, floor, "ms", 8)


def beside_loopx() -> Iterator[Row]:
    """The second of two cases, so that no target pays for its start or for making a Goal."""

    def case_on(target: str) -> tuple[float, str]:
        cases = "--scenario=monitor/quiet-to-due[sqlite-*-alone]"
        with scratch_folder() as out:
            run(out, TURNPROOF, "run", "-n1", f"--target={target}", cases, "--out=.")
            result: Any = json.loads((out / "evidence.json").read_bytes())["results"][-1]
            return result["duration_s"], json.loads((out / result["trace"]).read_bytes())["log"]

    theirs, log = case_on("loopx==2.1.1")
    for target, times in [("reference", 200), ("reference-cli", 8)]:
        yield Row(
            f"quiet-to-due on {target}, beside LoopX", case_on(target)[0], theirs, "s", 1 / times
        )
    inside = sum(map(float, _TIME_IN_THE_LOG.findall(log)))
    yield Row("The harness's share, beside LoopX's processes", theirs - inside, inside, "s", 0.03)
