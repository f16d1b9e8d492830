"""Runs cases in a pytest that none of the user's own pytest set-up can reach."""

import os
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import msgspec

from turnproof.catalogue.loading import added_folders
from turnproof.connection import Launch
from turnproof.errors import Inconclusive
from turnproof.process.pipes import LineReader, Tail, Writer
from turnproof.process.sealing import sealed
from turnproof.process.tree import ProcessTree, python_module
from turnproof.runner.case import Finished
from turnproof.runner.events import ON_REQUEST, Event, Orders
from turnproof.runner.fleet import Fleet
from turnproof.runner.plan import Case
from turnproof.scratch import scratch_folder
from turnproof_reports.evidence import Problem
from turnproof_reports.text import shorten

_WITHHELD = ("PYTEST_", "ALLURE_", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONINSPECT")
_UNUSED_PLUGINS = ("cacheprovider", "tmpdir", "doctest", "junitxml", "unittest", "legacypath")
_MAX_EVENT_BYTES = 1 << 30
# Every call has its own limit, so only a stopped worker can be silent for this many of them.
_CALL_LIMITS_IN_A_STALL = 60
_SHORTEST_STALL_S = 120.0
_EXIT_LIMIT_S = 10.0
_TIMEOUTS_IN_A_ROW = 2
_AGAIN = "Run again. If it recurs, look for what ends the process, such as a lack of memory."
_LOST_WORKER = Problem("A pytest worker died, and the case that it was running is lost.", _AGAIN)
_FELL_SILENT = (
    f"The adapter fell silent in {_TIMEOUTS_IN_A_ROW} cases in a row, so the rest were not run.",
    "Find what it is waiting for, or raise --timeout-scale.",
)


def run_isolated(
    launch: Launch,
    cases: Sequence[Case],
    workers: int,
    stop: threading.Event | None = None,
    fleet: Fleet | None = None,
) -> Generator[Finished, None, None]:
    """Yields each case as it ends. Raises Inconclusive if the run breaks off or loses a worker."""
    if not cases:
        return
    workers = min(workers, len(cases))
    spread = fleet.arguments if fleet else [f"-n{workers}"] if workers > 1 else []
    arguments = ["-pxdist.plugin", "--maxschedchunk=1", *spread] if spread else []
    waiting, timeouts, lost_worker = {case.id: case for case in cases}, 0, False
    with closing(_Child(launch, cases, added_folders, arguments, fleet)) as child:
        child.requests.close()
        while event := child.next_event(stop):
            lost_worker |= event.lost_worker
            if event.lost_case in waiting:
                yield Finished(waiting.pop(event.lost_case).not_run(_LOST_WORKER))
            elif event.finished and waiting.pop(event.finished.result.id, None):
                yield event.finished
                timeouts = timeouts + 1 if event.finished.timed_out else 0
                if timeouts == _TIMEOUTS_IN_A_ROW and waiting:
                    raise Inconclusive(*_FELL_SILENT)
        if lost_worker:
            raise Inconclusive(_LOST_WORKER.cause, _LOST_WORKER.next_step)
        if waiting:
            raise child.ended_early()


class CaseServer:
    """Runs one case at a time, in any order. The child and its adapter stay up in between."""

    def __init__(self, launch: Launch, cases: Sequence[Case], catalogues: Sequence[Path]) -> None:
        self._start = partial(_Child, launch, cases, catalogues, [ON_REQUEST])
        self._child: _Child | None = None
        self._timeouts = 0

    def run(self, case: Case) -> Finished:
        """Raises Inconclusive if the child is lost. The next case then gets a new one."""
        if self._timeouts == _TIMEOUTS_IN_A_ROW:
            raise Inconclusive(*_FELL_SILENT)
        child = self._child = self._child or self._start()
        try:
            child.requests.write(msgspec.json.encode(case.id) + b"\n")
            event = child.next_event()
            if not (event and event.finished and event.finished.result.id == case.id):
                raise child.ended_early()
        except BaseException:  # Ctrl-C too, or a caller's time limit: a late answer is of no use
            self._child = None
            child.close()
            raise
        self._timeouts = self._timeouts + 1 if event.finished.timed_out else 0
        return event.finished

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with closing(child):
                child.requests.close()
                child.tree.wait(_EXIT_LIMIT_S)


class _Child:
    def __init__(
        self,
        launch: Launch,
        cases: Sequence[Case],
        catalogues: Sequence[Path],
        arguments: Sequence[str],
        fleet: Fleet | None = None,
    ) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        # The adapter is the user's, and gets their environment back, but for the case's name.
        withheld = {name: value for name, value in os.environ.items() if name not in env}
        withheld.pop("PYTEST_CURRENT_TEST", None)
        launch = msgspec.structs.replace(launch, env=withheld | launch.env)
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        self._stall_s = max(launch.call_limit_s * _CALL_LIMITS_IN_A_STALL, _SHORTEST_STALL_S)
        with ExitStack() as held:
            scratch = held.enter_context(scratch_folder())
            (root := scratch / "pytest").mkdir()
            command = sealed(_command(arguments)) if launch.is_sealed else _command(arguments)
            self.tree = held.enter_context(ProcessTree(command, folder=root, env=env))
            self.requests, self._log = Writer(self.tree.stdin), Tail(self.tree.stderr)
            self._lines = LineReader(self.tree.stdout, _MAX_EVENT_BYTES)
            held.callback(self.requests.close)
            held.callback(self._lines.abandon)
            orders = Orders(launch, str(scratch), list(cases), list(map(str, catalogues)), fleet)
            self.requests.write(msgspec.json.encode(orders) + b"\n")
            self.close = held.pop_all().close

    def next_event(self, stop: threading.Event | None = None) -> Event | None:
        """None once the child has ended."""
        try:
            line = self._lines.next_line(time.monotonic() + self._stall_s, stop)
            return msgspec.json.decode(line, type=Event) if line else None
        except TimeoutError:
            raise Inconclusive(f"No case ended for {self._stall_s:g} s.", _AGAIN) from None
        except msgspec.DecodeError:
            self.tree.end()  # a line cut short, or not ours: the cases still waiting say the rest
            return None

    def ended_early(self) -> Inconclusive:
        return Inconclusive(
            f"pytest ended with status {self.tree.wait(5)} before every case had run. Its log "
            f"ends: {shorten(self._log.last_line(), 300) or 'nothing'}",
            _AGAIN,
        )


def _command(arguments: Sequence[str]) -> list[str]:
    """It names no file, since a worker on another machine gets the same arguments."""
    return python_module(
        "turnproof.runner.child",
        *(f"--config-file={os.devnull}", "--rootdir=.", "--noconftest"),
        *("-o", "enable_assertion_pass_hook=true", "-pturnproof.runner.plugin"),
        *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
        *("--quiet", "--capture=no", "--tb=line"),
        *arguments,
    )
