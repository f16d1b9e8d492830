"""A host starts a target's program, keeps its log, notices if it dies, and ends it.

It knows nothing of what the program says, which is a client's business. `Host` itself serves a
program that speaks on its pipes, and `PortHost` one that listens.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from turnproof.hosts.pipes import Tail, Writer
from turnproof.hosts.tree import ProcessTree

_LAST_LINES, _LAST_CHARACTERS, _MOST_KEPT = 6, 500, 16 * 1024
_DYING_S = 5.0


class Host:
    noun = "agent"

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        on_crash: Callable[[str], object] = lambda _: None,
    ) -> None:
        self.tree = ProcessTree(command, folder=folder, env=env)
        self.writer = Writer(self.tree.stdin)
        self.is_let_go = False
        """We have hung up on it or ended it, so its exit is no crash."""
        self._on_crash, self._lock = on_crash, threading.RLock()
        self._log = ""
        self._last_lines: list[str] = []
        self._tails: list[Tail] = []
        self._tails.append(Tail(self.tree.stderr, on_end=self._see_to_its_end))

    @property
    def is_running(self) -> bool:
        return not self.is_let_go and self.tree.wait(0.001) is None

    def hang_up(self, grace_s: float) -> None:
        """Goes away as a client does, and waits that long for the program and its helpers to go."""
        self.is_let_go = True
        self.tree.linger()  # or we would end for it what it leaves running when it exits
        members = self.tree.members()
        self.writer.close()
        psutil.wait_procs(members, grace_s)

    def terminate(self) -> None:
        """Sends SIGTERM to the program alone, as an editor does when it quits. Not on Windows."""
        self.is_let_go = True
        self.tree.linger()
        # The keeper's later children are orphans that it has adopted.
        children = psutil.Process(self.tree.pid).children()
        min(children, key=psutil.Process.create_time).terminate()

    def end(self) -> None:
        self.is_let_go = True
        self.tree.end()
        self.writer.close()

    def how_it_ended(self, within_s: float) -> str | None:
        if (status := self.tree.wait(within_s)) is None:
            return None
        for tail in self._tails:
            tail.last_line()  # waits for the rest
        return f"The {self.noun} has ended with status {status}. {self.end_of_its_log()}"

    def note(self, line: str) -> None:
        """Adds a line of the client's to the log."""
        with self._lock:
            self._log = f"{self._log}{line}\n"[-_MOST_KEPT:]

    def take_log(self) -> str:
        with self._lock:
            self._collect()
            log, self._log = self._log, ""
        return log

    def end_of_its_log(self) -> str:
        self._collect()
        end = " | ".join(self._last_lines)
        end = end if len(end) <= _LAST_CHARACTERS else f"...{end[-_LAST_CHARACTERS:]}"
        return f"Its log ends: {end}" if end else "Its log is empty."

    def _collect(self) -> None:
        with self._lock:
            news = "".join(tail.take() for tail in self._tails)
            self._log = (self._log + news)[-_MOST_KEPT:]
            self._last_lines += filter(None, map(str.strip, news.splitlines()))
            del self._last_lines[:-_LAST_LINES]

    def _see_to_its_end(self) -> None:
        if not self.is_let_go and (words := self.how_it_ended(_DYING_S)):
            self._on_crash(words)
