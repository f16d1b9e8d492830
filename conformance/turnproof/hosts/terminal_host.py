"""The host of a program that wants a terminal: a pseudo-terminal, which on Windows is ConPTY."""

import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from turnproof.hosts import relay
from turnproof.hosts.host import Host
from turnproof.hosts.pipes import waits
from turnproof.hosts.tree import find_program

_RELAY = [sys.executable, "-I", "-S", relay.__file__]
_A_TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
_DYING_S = 2.0


class TerminalHost(Host):
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        on_crash: Callable[[str], object],
        size: tuple[int, int],
    ) -> None:
        if (program := find_program(command[0], folder, env)) is None:
            raise FileNotFoundError(2, "no such program, or it is not executable", command[0])
        self.last_screen: Callable[[], str] = lambda: ""
        """Such a program has no log, and says its last words on the screen."""
        self._sent = self._taken = 0
        self._receipts = threading.Condition()
        self._reader: threading.Thread | None = None
        words = [*_RELAY, *map(str, size), program, *command[1:]]
        super().__init__(words, folder, _A_TERMINAL | dict(env), on_crash)

    def listen(self, on_output: Callable[[bytes], object]) -> None:
        """Hands over all that the program sends to its terminal, on a thread of its own."""
        self._reader = threading.Thread(target=self._read, args=[on_output], daemon=True)
        self._reader.start()

    def press(self, keys: bytes, limit_s: float) -> bool:
        """Gives whether the program has read them in that time."""
        return self._order(relay.packet(relay.KEYS, keys), limit_s)

    def resize(self, columns: int, rows: int, limit_s: float) -> bool:
        return self._order(relay.packet(relay.SIZE, b"%d %d" % (columns, rows)), limit_s)

    def how_it_ended(self, within_s: float) -> str | None:
        if self._reader is not None and self.tree.wait(within_s) is not None:
            self._reader.join(_DYING_S)
        return super().how_it_ended(0.001)

    def end_of_its_log(self) -> str:
        return self.last_screen() or super().end_of_its_log()

    def _order(self, packet: bytes, limit_s: float) -> bool:
        self._sent += 1
        self.writer.write(packet)
        with self._receipts:
            for slice_s in waits(time.monotonic() + limit_s, None):
                if self._receipts.wait_for(lambda: self._taken >= self._sent, slice_s):
                    return True
                if not self.is_running:
                    break
        return False

    def _read(self, on_output: Callable[[bytes], object]) -> None:
        with self.tree.stdout as pipe, suppress(OSError):
            for kind, content in relay.packets(pipe):
                if kind == relay.OUTPUT:
                    on_output(content)
                else:
                    with self._receipts:
                        self._taken += 1
                        self._receipts.notify_all()
