"""This build beside the released one, which is installed from a wheel of its commit."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import median

from commands import TURNPROOF
from rows import Row
from watched import Watched, watch

from turnproof.base.scratch import scratch_folder
from turnproof.hosts.sealing import sealed
from turnproof.hosts.tree import find_program
from turnproof.runner.target import target_for

COMMIT = "1263782"
AGENT = "acp:opencode==1.19.5"
ROUNDS = int(os.environ.get("TURNPROOF_BENCH_ROUNDS", "3"))

_ROOT = Path(__file__).parent.parent
installed = ExitStack()


@cache
def _released() -> str:
    folder = installed.enter_context(scratch_folder())
    source, venv = folder / "source.tar.gz", folder / "venv"
    subprocess.run(["git", "archive", "--prefix=r/", "-o", source, COMMIT], cwd=_ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    programs = {"PATH": str(venv / ("Scripts" if sys.platform == "win32" else "bin"))}
    pip = [str(find_program("python", venv, programs)), "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, "-c", _ROOT / "constraints.txt", source], check=True)
    return str(find_program("turnproof", venv, programs))


def _ids(ran: Watched) -> list[str]:
    return [result["id"] for result in ran.report["results"]]


def _seconds(runs: Sequence[Watched], verdict: str) -> float:
    """A run that went wrong may be quick, and shows nothing."""
    assert {ran.report["verdict"] for ran in runs} == {verdict}, runs[0].report["command"]
    return median(ran.seconds for ran in runs)


def catalogue() -> Iterator[Row]:
    theirs, same, whole = [], [], []
    for _ in range(ROUNDS):
        theirs.append(watch([_released(), "run"]))
        same.append(watch([TURNPROOF, "run"], scenarios=_ids(theirs[0])))
        whole.append(watch([TURNPROOF, "run"]))
    assert set(_ids(same[0])) == set(_ids(theirs[0]))
    beside = _seconds(theirs, "passed")
    yield Row(
        f"The release's {len(_ids(same[0]))} cases", _seconds(same, "passed"), beside, "s", 0.6
    )
    yield Row(f"All {len(_ids(whole[0]))} cases", _seconds(whole, "passed"), beside, "s", 1.5)
    assert all(ran.workers for ran in whole + theirs), "No worker was found, so none was counted."
    ours, before = (max(ran.peak_mib for ran in runs) for runs in (whole, theirs))
    yield Row("The harness's peak memory", ours, before, "MiB", 1)


def mutants() -> Iterator[Row]:
    theirs = watch([_released(), "mutants"])
    ours = watch([TURNPROOF, "mutants", *(f"--mutant={name}" for name in theirs.report["planned"])])
    measure = f"The release's {len(ours.report['mutants'])} mutants"
    yield Row(measure, _seconds([ours], "passed"), _seconds([theirs], "passed"), "s", 0.5)


def stop_on_an_agent() -> Iterator[Row]:
    """The release cannot install an agent, nor keep one from the network, so we do both for it."""
    launch = target_for(AGENT, (), _ROOT).prepare(print)
    assert launch.is_sealed, "This needs Linux's network namespaces."
    theirs = watch(sealed([_released(), "run", "--target=acp:opencode"]), env=launch.env)
    ours = watch([TURNPROOF, "run", f"--target={AGENT}"], scenarios=_ids(theirs))
    measure = f"The release's {len(_ids(ours))} cases on OpenCode"
    yield Row(measure, _seconds([ours], "failed"), _seconds([theirs], "failed"), "s", 0.6)


def whole_agent() -> Iterator[Row]:
    run, alone = [TURNPROOF, "run", f"--target={AGENT}"], Path(__file__).with_name("alone")
    with scratch_folder() as folder:
        env = {"TURNPROOF_BENCH_TIMES": str(file := folder / "times.json")}
        watch([*run, f"--add-catalogue={alone}"], scenarios=["stop/timed-alone"], env=env)
        each = json.loads(file.read_bytes())
    ours = watch(run)
    starts, turns = len(ours.agents), ours.turns
    print(f"{starts} starts of {each['start']:.2f} s, and {turns} Turns of {each['turn']:.3f} s")
    floor = starts * each["start"] + turns * each["turn"]
    yield Row("OpenCode, beside its starts and Turns", _seconds([ours], "failed"), floor, "s", 1.25)
