"""This build beside the released one, which is installed from a wheel of its commit."""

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
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.tree import find_program
from turnproof.runner.mutants.definition import load_mutants, mutant_folders
from turnproof.runner.mutants.patch import make_patch

COMMIT = "118aef4"
AGENT = "acp:opencode==1.19.5"
ROUNDS = int(os.environ.get("TURNPROOF_BENCH_ROUNDS", "3"))

_TARGETS = {"The release's cases": 0.5, "A whole run": 1.25, "--quick": 0.15}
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


def _row(measure: str, ours: Sequence[Watched], theirs: Sequence[Watched], at_most: float) -> Row:
    """It also prints the CPU time and the starts, which other load on the machine hardly moves."""
    for name, runs in ((measure, ours), ("  beside the release's whole run", theirs)):
        for report in (ran.report for ran in runs):
            assert not report["problems"], (
                f"A run that broke off shows nothing: {report['command']}"
            )
        cases, cpu_s = len(_ids(runs[0])), median(ran.cpu_s for ran in runs)
        starts = f", {len(runs[0].agents)} starts of the agent" if runs[0].agents else ""
        print(f"{name}: {cases} cases, {cpu_s:.0f} CPU seconds{starts}")
    value, beside = (median(ran.seconds for ran in runs) for runs in (ours, theirs))
    return Row(measure, value, beside, "s", at_most)


def _beside_the_release(name: str, target: str, *rows: str) -> Iterator[Row]:
    runs: dict[str, list[Watched]] = {row: [] for row in ("theirs", *rows)}
    words = ["run", f"--target={target}"]
    for _ in range(ROUNDS):
        runs["theirs"].append(theirs := watch([_released(), *words]))
        for row in rows:
            flags = ["--quick"] if row == "--quick" else []
            scenarios = _ids(theirs) if row == "The release's cases" else []
            runs[row].append(ours := watch([TURNPROOF, *words, *flags], scenarios=scenarios))
            assert not scenarios or set(_ids(ours)) == set(scenarios)
    verdicts = {ran.report["verdict"] for each in runs.values() for ran in each}
    assert verdicts == {"passed" if target == "reference" else "failed"}, verdicts
    for row in rows:
        yield _row(f"{row}, on {name}", runs[row], runs["theirs"], _TARGETS[row])


def reference() -> Iterator[Row]:
    return _beside_the_release("the reference", "reference", "The release's cases", "A whole run")


def agent() -> Iterator[Row]:
    return _beside_the_release("OpenCode", AGENT, *_TARGETS)


def server() -> Iterator[Row]:
    example = _ROOT / "examples" / "ag-ui"
    assert (example / ".venv").is_dir(), "Install the example first, as its README says."
    return _beside_the_release("LangGraph", f"ag-ui:{example / 'langgraph.toml'}", "--quick")


def quick_kills() -> Iterator[Row]:
    """The agent's mutants are those that patch a file in one of the reference's `agent` folders."""
    catalogue, source = load_catalogue(), _ROOT / "reference_impl" / "turnproof_ref"
    names = [
        f"--mutant={mutant.name}"
        for mutant in load_mutants(mutant_folders(catalogue.folders), catalogue)
        if "/agent/" in make_patch(mutant, source).diff.partition("\n")[0]
    ]
    ran = watch([TURNPROOF, "mutants", "--target=reference-agent", "--quick", *names])
    assert len(ran.report["mutants"]) == len(names), ran.report["problems"]
    missed = [each["name"] for each in ran.report["mutants"] if each["outcome"] != "killed"]
    print(f"--quick misses {len(missed)} of {len(names)}: {', '.join(missed)}")
    yield Row(
        "The agent's mutants that --quick misses", 100 * len(missed) / len(names), None, "%", 20
    )
