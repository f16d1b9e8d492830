"""A pytest child that none of the user's own pytest set-up can reach.

Journeys are written with plain asserts, which pytest rewrites so that their values can be shown. A
user's plugins, settings or PYTHONOPTIMIZE could silence those, so the cases run in a child process
that gets none of them. The worker sends it one case at a time, and reads back the results.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import msgspec

from turnproof.base.errors import Inconclusive
from turnproof.base.scratch import scratch_folder
from turnproof.hosts.launch import Launch
from turnproof.hosts.pipes import LineReader, Tail, Writer
from turnproof.hosts.sealing import sealed
from turnproof.hosts.tree import ProcessTree, python_module
from turnproof.runner.case import Finished
from turnproof.runner.events import ON_REQUEST, Cause, Orders, Update
from turnproof.runner.fleet import Fleet
from turnproof.runner.plan import Case
from turnproof_reports.text import shorten

AGAIN = "Run again. If it recurs, look for what ends the process, such as a lack of memory."
_WITHHELD = ("PYTEST_", "ALLURE_", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTHONINSPECT")
# With the rest it would start half as fast.
_UNUSED_PLUGINS = (
    *("cacheprovider", "tmpdir", "doctest", "junitxml", "unittest", "legacypath", "debugging"),
    *("pastebin", "logging", "stepwise", "setuponly", "setupplan", "recwarn", "monkeypatch"),
    "unraisableexception",
)
_MAX_EVENT_BYTES = 1 << 30
# Every call has its own limit, so only a stopped worker can be silent for this many of them.
_CALL_LIMITS_IN_A_STALL = 60
_SHORTEST_STALL_S = 120.0
_HOLDS_IN_A_CASE = 6
_EXIT_LIMIT_S = 10.0
_TIMEOUTS_IN_A_ROW = 2


class Silence:
    """Ends the run when an adapter hangs, since each further case would cost a time limit."""

    def __init__(self) -> None:
        self._in_a_row = 0

    def count(self, finished: Finished) -> None:
        self._in_a_row = self._in_a_row + 1 if finished.timed_out else 0

    def check(self) -> None:
        if self._in_a_row >= _TIMEOUTS_IN_A_ROW:
            raise Inconclusive(
                f"The target fell silent in {_TIMEOUTS_IN_A_ROW} cases in a row, so the rest "
                "were not run.",
                "Find what it is waiting for, or raise --timeout-scale.",
            )


class Worker:
    """Runs one case at a time, in any order. The child and its adapter stay up in between."""

    def __init__(
        self,
        launch: Launch,
        cases: Sequence[Case],
        catalogues: Sequence[Path],
        stop: threading.Event | None = None,
        shows_alone: dict[Cause, bool] | None = None,
    ) -> None:
        """Workers that share `shows_alone` confirm each kind of break only once between them."""
        self._shows_alone = shows_alone
        self._start = partial(Child, cases=cases, catalogues=catalogues, arguments=[ON_REQUEST])
        self._launch, self._stop = launch, stop
        self._child: Child | None = None
        self.watched: list[str] = []

    def run(self, case: Case) -> list[Finished]:
        """As `Starts.run`. Raises Inconclusive if the child is lost, and starts another later."""
        return self._ask(case.id).finished

    def settle(self, *, keeps_running: bool = False) -> list[Finished]:
        """As `Starts.settle`."""
        return self._ask(keeps_running).finished if self._child else []

    @contextmanager
    def switched_to(self, launch: Launch) -> Iterator[None]:
        """After the block nothing of that adapter is left, so its folder can go."""
        usual = self._launch
        self._switch(launch)
        try:
            yield
        finally:
            self._switch(usual)

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            with closing(child):
                child.requests.close()
                child.tree.wait(_EXIT_LIMIT_S, self._stop)

    def _switch(self, launch: Launch) -> None:
        self._launch = launch
        if self._child is not None:
            with suppress(Inconclusive):  # the next child is started with it
                self._ask(_with_users_environment(launch))

    def _ask(self, request: str | bool | Launch) -> Update:
        child = self._child = self._child or self._start(self._launch)
        try:
            if self._shows_alone:
                known = list(self._shows_alone.copy().items())  # other threads add to it
                child.requests.write(msgspec.json.encode(known) + b"\n")
            child.requests.write(msgspec.json.encode(request) + b"\n")
            event = child.next_event(self._stop)
            answered = [each.result.id for each in event.finished[-1:]] if event else []
            if event is None or (isinstance(request, str) and answered != [request]):
                raise child.ended_early()
        except BaseException:  # Ctrl-C too, or a caller's time limit: a late answer is of no use
            self._child, self.watched = None, []
            child.close()
            raise
        self.watched = event.watched
        if self._shows_alone is not None:
            self._shows_alone.update(event.causes)
        return event


class Child:
    def __init__(
        self,
        launch: Launch,
        cases: Sequence[Case],
        catalogues: Sequence[Path],
        arguments: Sequence[str],
        fleet: Fleet | None = None,
    ) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith(_WITHHELD)}
        env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        launch = _with_users_environment(launch)
        self._stall_s = max(launch.call_limit_s * _CALL_LIMITS_IN_A_STALL, _SHORTEST_STALL_S)
        self._stall_s += _HOLDS_IN_A_CASE * launch.patience_s
        with ExitStack() as held:
            scratch = held.enter_context(scratch_folder())
            (root := scratch / "pytest").mkdir()
            # pytest-xdist needs the network to reach its workers, so each of them seals itself.
            is_sealed = launch.is_sealed and fleet is None
            command = sealed(_command(arguments)) if is_sealed else _command(arguments)
            self.tree = held.enter_context(ProcessTree(command, folder=root, env=env))
            self.requests, self._log = Writer(self.tree.stdin), Tail(self.tree.stderr)
            self._lines = LineReader(self.tree.stdout, _MAX_EVENT_BYTES)
            held.callback(self.requests.close)
            held.callback(self._lines.abandon)
            orders = Orders(launch, str(scratch), list(cases), list(map(str, catalogues)), fleet)
            self.requests.write(msgspec.json.encode(orders) + b"\n")
            self.close = held.pop_all().close

    def next_event(self, stop: threading.Event | None = None) -> Update | None:
        """None once the child has ended."""
        try:
            line = self._lines.next_line(time.monotonic() + self._stall_s, stop)
            return msgspec.json.decode(line, type=Update) if line else None
        except TimeoutError:
            raise Inconclusive(f"No case ended for {self._stall_s:g} s.", AGAIN) from None
        except msgspec.DecodeError:
            self.tree.end()  # a line cut short, or not ours: the cases still waiting say the rest
            return None

    def ended_early(self) -> Inconclusive:
        return Inconclusive(
            f"A worker died: pytest ended with status {self.tree.wait(5)} before every case had "
            f"run. Its log ends: {shorten(self._log.last_line(), 300) or 'nothing'}",
            AGAIN,
        )


def _with_users_environment(launch: Launch) -> Launch:
    """The adapter is the user's, and gets back what pytest may not see, but for the case's name."""
    withheld = {name: value for name, value in os.environ.items() if name.startswith(_WITHHELD)}
    withheld.pop("PYTEST_CURRENT_TEST", None)
    return msgspec.structs.replace(launch, env=withheld | launch.env)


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
