"""One program in one terminal: the keys that go in, and what its screen reads as.

A screen is read only between two of the program's writes, so that a torn frame is seldom seen. A
program may still flash a state that it is not in, so whoever reads one also asks for how long.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence

from turnproof.base.errors import Unreadable
from turnproof.clients.terminal.emulator import Emulator, Snapshot
from turnproof.clients.terminal.film import Camera
from turnproof.hosts.terminal_host import TerminalHost
from turnproof.verbs.screen.messages import key_name
from turnproof.verbs.screen.reading import State, matches, state_of, unwrapped
from turnproof.wire.messages import Screen

SIZE = 120, 40
MOMENTS_FOR_A_DIALOG = 0.75
_TICK_S, _BETWEEN_WRITES_S, _LONGEST_FRAME_S = 0.025, 0.004, 0.25
# A program tells typing from a paste, and Esc from the start of a sequence, by such a pause.
_PAUSE_S = 0.15
_ECHO, _MOMENTS_TO_ECHO = 12, 5
_MOST_QUOTED_LINES, _MOST_QUOTED = 8, 600
_CHECK_THE_PRESET = (
    "The report has the screen. Check the preset's [screen] and [keys] against it, for which "
    "`turnproof doctor` makes proposals. If the agent is only slow, raise --timeout-scale."
)


class Terminal:
    def __init__(self, host: TerminalHost, words: Screen, limit_s: float, camera: Camera) -> None:
        self.host, self.camera, self.words = host, camera, words
        self.moment_s = limit_s / 60
        self.settle_s = self.moment_s / 4
        """A state counts once it has stood for this long."""
        self.lock = threading.RLock()
        self.on_tick: Callable[[], bool] = lambda: False
        """It gives whether it wants to be called again even if the screen stays as it is."""
        self.lines: list[str] = []
        self.state: State | None = None
        now = time.monotonic()
        self._state_since = self._changed_at = self._read_at = self._pressed_at = now
        self._output_at = self._resized_at = -math.inf
        self._dialog_since = math.inf
        self._as_resized: list[str] = []
        self._last_key = ""
        self._has_echoed: Callable[[], bool] | None = None
        self._emulator, self._output_came = Emulator(*SIZE), threading.Event()
        host.last_screen = self.last_lines
        host.listen(self._take)
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def state_for_s(self) -> float:
        return time.monotonic() - self._state_since

    @property
    def still_for_s(self) -> float:
        """For how long the text has not changed."""
        return time.monotonic() - self._changed_at

    @property
    def pressed_for_s(self) -> float:
        """How long ago the last key was taken."""
        return time.monotonic() - self._pressed_at

    @property
    def is_repainted(self) -> bool:
        """Since the last resize it has drawn and come to rest, or has had long enough for that."""
        since_s = time.monotonic() - self._resized_at
        is_at_rest = self.lines != self._as_resized and self.still_for_s > self.settle_s
        has_drawn = self._output_at > self._resized_at
        return is_at_rest or since_s > self.moment_s * (1 if has_drawn else 3)

    @property
    def size(self) -> tuple[int, int]:
        return self._emulator.size

    def is_asking(self) -> bool:
        return self.state == "asking"

    def reads_as(self, *states: State) -> bool:
        return self.state in states and self.state_for_s >= self.settle_s

    def all_lines(self) -> list[str]:
        """With those that have scrolled off the top."""
        with self.lock:
            return [*self._emulator.above, *self.lines]

    def snapshot(self) -> Snapshot | None:
        """There is none in the middle of a frame."""
        with self.lock:
            return self._emulator.snapshot() if self._read() else None

    def type(self, text: str) -> None:
        with self.lock:
            self.camera.shoot(self._emulator.snapshot(), typed=text)
        end = unwrapped(text)[-_ECHO:]
        times = unwrapped(*self.lines).count(end)
        self._send(text)
        self._has_echoed = lambda: not end or unwrapped(*self.lines).count(end) > times

    def paste(self, text: str) -> None:
        self.shoot(f"pastes {len(text):,} characters")
        text, before = text.replace("\r\n", "\r").replace("\n", "\r"), self.lines
        self._send(f"\x1b[200~{text}\x1b[201~" if self._emulator.brackets_pastes else text)
        self._has_echoed = lambda: self.lines != before
        self.wait_for_the_echo()

    def wait_for_the_echo(self, *, patience: float = 1) -> bool:
        """A request takes keys with no echo."""
        has_echoed, self._has_echoed = self._has_echoed, None
        if has_echoed is None or self.is_asking():
            return True
        came = self.wait(lambda: has_echoed() or self.is_asking(), patience * _MOMENTS_TO_ECHO)
        if not self.is_asking():
            self._pressed_at = time.monotonic()  # it has only now dealt with them
        return came

    def press(self, keys: Sequence[str]) -> None:
        for key in keys:
            if key.isprintable():
                self.type(key)
                continue
            self.wait_for_the_echo()
            if self._last_key == "\r":  # nobody presses again before a program could draw
                self.wait(lambda: self._changed_at > self._pressed_at, 1)
            else:
                time.sleep(max(_PAUSE_S - self.pressed_for_s, 0))
            self.shoot(f"presses {key_name(key)}")
            self._send(key)

    def leave_a_dialog(self, pattern: str | None) -> bool:
        """Presses Enter once one has stood for a while. Gives whether one is on the screen."""
        is_there = matches(pattern, "\n".join(self.lines))
        now = time.monotonic()
        self._dialog_since = min(self._dialog_since, now) if is_there else math.inf
        if min(now - self._dialog_since, self.pressed_for_s) > self.moment_s * MOMENTS_FOR_A_DIALOG:
            self.press(["\r"])
        return is_there

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != self.size:
            with self.lock:
                self.shoot(f"resizes the terminal to {columns} by {rows}")
                self.camera.record("r", b"%dx%d" % (columns, rows))
                self._emulator.resize(columns, rows)
                self._resized_at, self._as_resized = time.monotonic(), self._emulator.lines()
                self.lines, self._changed_at = self._as_resized, self._resized_at
            self.host.resize(columns, rows, 15 * self.moment_s)

    def shoot(self, then: str = "") -> None:
        with self.lock:
            self.camera.shoot(self._emulator.snapshot(), then)

    def change_camera(self, camera: Camera) -> None:
        with self.lock:
            self.camera = camera
            camera.record("o", self._emulator.repaint().encode())

    def wait(self, holds: Callable[[], object], moments: float) -> bool:
        deadline = time.monotonic() + moments * self.moment_s
        while not holds():
            if time.monotonic() > deadline or not self.host.is_running:
                return bool(holds())
            time.sleep(_TICK_S)
        return True

    def expect(self, what: str, holds: Callable[[], object], moments: float = 30) -> None:
        if not self.wait(holds, moments):
            raise self.unreadable(f"turnproof waited for {what}, and could not read that.")

    def unreadable(self, cause: str) -> Unreadable:
        ending = None if self.host.is_running else self.host.how_it_ended(self.moment_s)
        return Unreadable(f"{cause} {ending or self.last_lines()}", _CHECK_THE_PRESET)

    def last_lines(self) -> str:
        with self.lock:
            lines = [" ".join(line.split()) for line in self._emulator.lines()]
        lines = [line for line in lines if any(map(str.isalnum, line))][-_MOST_QUOTED_LINES:]
        return f"Its screen ends: {' | '.join(lines)[-_MOST_QUOTED:]}" if lines else ""

    def _send(self, keys: str) -> None:
        if self._last_key == "\x1b":
            time.sleep(max(_PAUSE_S - self.pressed_for_s, 0))
        self.camera.record("i", keys.encode())
        if keys.isprintable():  # a person types on, however far the program lags
            self.host.press(keys.encode(), 0)
        elif not self.host.press(keys.encode(), 30 * self.moment_s) and self.host.is_running:
            raise self.unreadable("The agent does not read its keys.")
        self._last_key, self._pressed_at = keys, time.monotonic()
        self._output_came.set()

    def _take(self, output: bytes) -> None:
        with self.lock:
            self.camera.record("o", output)
            self._emulator.feed(output)
            self._output_at = time.monotonic()
        self._output_came.set()

    def _watch(self) -> None:
        while not self.host.is_let_go:
            self._output_came.clear()
            with self.lock:
                is_read = self._read()
            if not self.on_tick() and is_read:
                self._output_came.wait(self.moment_s)
            time.sleep(_TICK_S)

    def _read(self) -> bool:
        """Gives whether `lines` and `state` are now those of the screen."""
        now, changed_at = time.monotonic(), max(self._output_at, self._resized_at)
        if changed_at >= self._read_at:
            if self._emulator.is_torn:
                is_torn = now - changed_at < self.moment_s
            else:
                is_torn = now - changed_at < _BETWEEN_WRITES_S
                is_torn &= now - self._read_at < _LONGEST_FRAME_S
            if is_torn:
                return False
            if (lines := self._emulator.lines()) != self.lines:
                self.lines, self._changed_at = lines, now
            if (state := state_of(lines, self.words)) != self.state:
                self.state, self._state_since = state, now
        self._read_at = now
        return True
