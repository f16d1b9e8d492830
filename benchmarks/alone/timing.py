"""A catalogue of one scenario, which times an agent's starts and Turns on a quiet machine."""

import json
import os
import time
from pathlib import Path
from statistics import median

from turnproof.journey import Run, rule, scenario

STARTS, TURNS_AFTER_EACH = 4, 5


@scenario("stop/timed-alone", one_store=True)
def timed_alone(run: Run) -> None:
    """An agent puts off much of its start until its first Turn, so that Turn is part of it."""

    def turn_s() -> float:
        started = time.perf_counter()
        (turn := run.begin()).finish()
        with rule("STOP-04"):
            assert run.outcome(turn) == "completed", "nothing stops the Turn"
        return time.perf_counter() - started

    run.start()
    firsts, turns = [], []
    for _ in range(STARTS):
        started = time.perf_counter()
        run.reopen()
        turn_s()
        firsts.append(time.perf_counter() - started)
        turns += [turn_s() for _ in range(TURNS_AFTER_EACH)]
    times = {"start": median(firsts) - median(turns), "turn": median(turns)}
    Path(os.environ["TURNPROOF_BENCH_TIMES"]).write_text(json.dumps(times), "utf-8")
