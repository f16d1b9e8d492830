"""Evidence of 10,000 cases beside 1,000. The cases are those of a real run, repeated."""

import os
import shutil
import time
import tracemalloc
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from commands import TURNPROOF, run
from msgspec.structs import replace
from rows import Row, in_turns

from turnproof.base.scratch import scratch_folder
from turnproof_reports import folder
from turnproof_reports.evidence import Evidence
from turnproof_reports.publish import evidence_files, trace_file
from turnproof_reports.saved import Saved, load_evidence

SMALL, LARGE = 1000, 10_000
_OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


def large_evidence() -> Iterator[Row]:
    with scratch_folder() as scratch:
        run(scratch, TURNPROOF, "run", "--profile=monitor", "--profile=intent", "--out=real")
        real = load_evidence(scratch / "real")
        writes = [partial(_write, real, size, scratch / str(size)) for size in (SMALL, LARGE)]
        peaks = []
        for write in writes:
            tracemalloc.start()
            write()
            peaks.append(tracemalloc.get_traced_memory()[1] / 2**20)
            tracemalloc.stop()
        small, large = in_turns(3, *writes)
        yield Row("Writing 10,000 cases, beside 1,000", large / 1000, small / 1000, "s", 12)
        yield Row("Its memory", peaks[1], peaks[0], "MiB", 12)
        opened = median(_seconds_to_open(scratch / str(LARGE) / "index.html") for _ in range(5))
        yield Row("Opening its page", opened, None, "s", 2)


def _write(real: Saved[Evidence], size: int, out: Path) -> None:
    results, traces = [], {}
    for number, result in enumerate(islice(cycle(real.report.results), size), 1):
        name = f"{result.id}-{number}"
        results.append(replace(result, id=name, trace=trace_file(number, name)))
        traces[name] = real.traces[result.id]
    folder.write(out, evidence_files(replace(real.report, results=results), traces))


def _seconds_to_open(page: Path) -> float:
    """Until its script has run and a frame has been drawn."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        tab = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE).new_page()
        started = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        taken = time.perf_counter() - started
        assert tab.inner_text(".filter output") == f"{LARGE} of {LARGE}"
    return taken
