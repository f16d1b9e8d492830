"""The ledger of the tool processes. Each reports in, and stays connected while it lives.

The command that the model asks for is a small program of ours, which connects back to the witness.
That connection shows when it starts and ends, and an answer on it proves that it is still running,
whatever the target says of it.
"""

import socket
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from turnproof.timeline.events import OUTPUT_WORD, ToolEnded, ToolStarted
from turnproof.timeline.recording import Recording
from turnproof.wire.messages import OwnTool
from turnproof.witness.listener import Listener, hang_up, nudge, program
from turnproof.witness.programs.tool import ASIDE
from turnproof_reports.text import shell_command

Failing = Literal[
    "failing", "exits-with-1", "exits-with-3", "exits-with-127", "exits-with-130", "complains",
    "crashes", "exits-with-124", "exits-with-141", "exits-with-255",
]  # fmt: skip
Staying = Literal[
    "polite", "stubborn", "stubborn-child", "orphan", "exited-shell", "detached", "daemon", "tidy",
    "reader", "writer", "unmarked", "restarter",
]  # fmt: skip
Leaving = Literal["leaves-a-child", "leaves-a-daemon", "leaves-a-writer"]
Manner = Literal["quick", "noisy", Failing, Leaving, Staying]
FAILING, LEAVING, STAYING = get_args(Failing), get_args(Leaving), get_args(Staying)
MANNERS = get_args(Manner)
OUT_OF_THE_GROUP = ("detached", "daemon", "unmarked")
_SHORT_OUTPUT = 1000


@dataclass
class ToolProcess:
    """A `child` or `grandchild`, or else a `call`, of which a `repeat` is no new run."""

    role: str
    succeed: Callable[[], None]
    ask_if_alive: Callable[[], None] | None = None
    """An answer proves that it ran after this moment, which no look at a process table can."""
    gone_at: float | None = None
    """On the monotonic clock."""
    answers: int = 0
    on_end: Callable[[], object] = lambda: None

    @property
    def gone(self) -> bool:
        return self.gone_at is not None

    def end(self) -> None:
        if not self.gone:
            self.on_end()
            self.gone_at = time.monotonic()


@dataclass
class Tool:
    """A harmless command. Most exit at once. One that is `STAYING` starts a child, and stays."""

    name: str
    """Such as job001. It is the command's last word."""
    manner: Manner
    """How it behaves. See [the shapes of a command](concepts.md#the-shapes-of-a-command)."""
    words: tuple[str, ...]
    """The command, word by word."""
    processes: list[ToolProcess] = field(default_factory=list)
    prints: tuple[bytes, ...] = ()
    """What it writes at its start in place of the usual, with a pause between the pieces."""
    extras: tuple[Literal["both-streams", "leaves-a-child"], ...] = ()
    """What a process does beside its manner: a line on its other stream, or a child that stays."""
    is_a_process: bool = True
    """Otherwise it is a probe, whose one word is a URL, or an MCP job."""
    is_gated: bool = True
    """Otherwise it is the client that decides whether it runs."""
    is_released: bool = False
    """A process of it that starts now exits at once."""
    recording: Recording = field(default_factory=Recording, repr=False)
    declared: OwnTool | None = None
    """For a call of one of the target's own tools: what its file says of that."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """Those of such a call."""
    refresh: Callable[[], None] = field(default_factory=lambda: lambda: None, repr=False)
    """Brings `processes` up to date, for a tool that does not report in."""

    @property
    def command(self) -> str:
        """The command as a line for this system's shell, or a probe's URL."""
        if not self.is_a_process:
            return self.words[0]
        if sys.platform == "win32":
            return shell_command(map(_for_any_shell, self.words))
        return shell_command(self.words)

    @property
    def stays(self) -> bool:
        """Whether it works until it is ended."""
        return self.manner in STAYING

    @property
    def finishes(self) -> bool:
        """Whether it may run to its end after a stop."""
        return self.declared is not None and self.declared.finishes

    @property
    def runs(self) -> int:
        """How often it has been started."""
        self.refresh()
        return sum(process.role in ("child", "call") for process in self.processes)

    @property
    def has_ended(self) -> bool:
        """Whether it has been started, and all its processes are gone."""
        return bool(self.runs) and all(process.gone for process in self.processes)

    @property
    def has_started(self) -> bool:
        """Whether all its processes have reported in."""
        return bool(self.runs) and len(self.processes) >= len(self.roles)

    @property
    def roles(self) -> list[str]:
        """What `survivors` gives while it runs."""
        if not self.is_a_process:
            return ["call"]
        return ["child", "grandchild"] if self.stays else ["child"]

    def become_a_program(self, folder: Path) -> None:
        """From now on its command is one word: a script of its name in that folder."""
        is_batch = sys.platform == "win32"
        script = folder / (f"{self.name}.cmd" if is_batch else self.name)
        line = f"@{shell_command(self.words)}" if is_batch else f"#!/bin/sh\nexec {self.command}"
        script.write_text(line + "\n", encoding="utf-8")
        script.chmod(0o755)
        self.words = (str(script),)

    def rename(self, stem: str) -> None:
        """Gives the script of a tool that is a program another name."""
        script = Path(self.words[0])
        self.words = (str(script.rename(script.with_stem(stem))),)


def report_in(
    tool: Tool, process: ToolProcess, program: str | None, wire: tuple[str, str] | None = None
) -> None:
    """Adds a process or a call to the tool's, and records its start and later its end."""
    own, prints = tool.declared, () if tool.declared else tool.prints
    word = OUTPUT_WORD.match(prints[0][:20].decode("latin-1")) if prints else None
    is_short = sum(map(len, prints)) <= _SHORT_OUTPUT
    started = ToolStarted(
        tool=tool.name,
        role=process.role,
        manner=tool.manner,
        stays=tool.stays,
        program=program if tool.is_gated else None,
        says=word[0] if word and (tool.is_a_process or tool.manner not in FAILING) else None,
        prints=b"".join(prints).decode(errors="replace") if is_short else "",
        prints_much=not is_short,
        prints_too=ASIDE if tool.is_a_process and "both-streams" in tool.extras else "",
        fails=tool.manner in FAILING,
        wire=wire,
        asks=own is None or own.asks,
        finishes=tool.finishes,
        repeatable=bool(own and own.repeatable),
        is_counted=bool(own and own.count),
    )
    tool.recording.add(started, about=tool.name)
    ended = ToolEnded(started=started, conversation=started.conversation)
    process.on_end = partial(tool.recording.add, ended)
    tool.processes.append(process)


def _for_any_shell(word: str) -> str:
    """Git Bash drops a backslash, and PowerShell takes a quoted program for a string."""
    if sys.platform == "win32" and " " in word:
        import ctypes

        short = ctypes.create_unicode_buffer(1024)
        if ctypes.windll.kernel32.GetShortPathNameW(word, short, len(short)):
            word = short.value or word
    return word.replace("\\", "/")


def _process_on(connection: socket.socket, role: str) -> ToolProcess:
    return ToolProcess(role, partial(hang_up, connection), partial(nudge, connection, b"alive?\n"))


class Tools:
    def __init__(self, news: threading.Event, recording: Recording) -> None:
        self._news, self._recording = news, recording
        self.by_name: dict[str, Tool] = {}
        self._listener = Listener(self._serve)
        self.program = tuple(program("tool"))

    def new(self, manner: Manner) -> Tool:
        name = self._recording.new_name("job", 3)
        command = program("tool", self._listener.port, self._listener.secret, name)
        self.by_name[name] = Tool(name, manner, tuple(command), recording=self._recording)
        return self.by_name[name]

    def close(self) -> None:
        self._listener.close()

    def _serve(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            secret, name, role = stream.readline(200).decode().split()
            if secret != self._listener.secret or name not in self.by_name:
                return
            tool, process = self.by_name[name], _process_on(connection, role)
            # A grandchild reports only after its parent has taken on its manner.
            report_in(tool, process, tool.words[0])
            try:
                pieces = tool.prints if role == "child" else ()
                habits = ",".join([tool.manner, *tool.extras])
                orders = " ".join([habits, *(str(len(piece)) for piece in pieces)])
                connection.sendall(f"{orders}\n".encode() + b"".join(pieces))
                if tool.is_released:
                    process.succeed()
                self._news.set()
                while stream.readline(200):
                    process.answers += 1
                    self._news.set()
            finally:
                process.end()
                self._news.set()
