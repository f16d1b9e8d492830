"""The room that a whole run's evidence takes, and the memory that it takes to compare such runs."""

import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
from commands import TURNPROOF, run
from msgspec.structs import replace
from rows import Row

from turnproof.base.scratch import scratch_folder
from turnproof_reports import folder
from turnproof_reports.publish import evidence_files
from turnproof_reports.saved import load_evidence

RELEASED_CATALOGUE, MOST_MEGABYTES, MOST_MEMORY = 3, 25, 150
_BLOCK, _LOOK_EVERY_S = 4096, 0.05


def saved_runs() -> Iterator[Row]:
    with scratch_folder() as scratch:
        run(scratch, TURNPROOF, "run", "--target=reference", "--out=whole")
        yield from rows_for(scratch / "whole", scratch)


def rows_for(whole: Path, scratch: Path) -> Iterator[Row]:
    saved = load_evidence(whole)
    # These are all of the release's cases, and a few that its scenarios have gained since.
    older = [case for case in saved.report.results if case.since <= RELEASED_CATALOGUE]
    folder.write(
        scratch / "older", evidence_files(replace(saved.report, results=older), saved.traces)
    )
    print(f"The evidence of all {len(saved.report.results)} cases takes {_megabytes(whole):.1f} MB")
    measure = f"Evidence of the {len(older)} cases of catalogue {RELEASED_CATALOGUE}"
    yield Row(measure, _megabytes(scratch / "older"), None, "MB", MOST_MEGABYTES)
    for name, flag in [("history", "--same-target"), ("scoreboard", "--different-targets")]:
        two, five = (_peak_memory(scratch, "compare", flag, *[str(whole)] * n) for n in (2, 5))
        yield Row(f"compare's memory, a {name} of 5 runs", five, None, "MB", MOST_MEMORY)
        yield Row("The same, beside 2 runs", five, two, "MB", 1.2)


def _megabytes(path: Path) -> float:
    """Each file is rounded up to whole blocks, as on a disk."""
    blocks = sum(-(-file.stat().st_size // _BLOCK) for file in path.rglob("*"))
    return blocks * _BLOCK / 1e6


def _peak_memory(scratch: Path, *words: str) -> float:
    peak = 0
    with psutil.Popen([TURNPROOF, *words], cwd=scratch, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]  # on Windows a launcher starts Python
                peak = max(peak, sum(each.memory_info().rss for each in family))
                process.wait(_LOOK_EVERY_S)
    assert process.returncode == 0, words
    return peak / 1e6
