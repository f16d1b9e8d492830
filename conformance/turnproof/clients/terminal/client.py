"""Starts an agent's terminal program for each conversation, and again to resume one."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from turnproof import protocol
from turnproof.base.errors import Inconclusive
from turnproof.base.placeholders import filled
from turnproof.clients.client import Client, Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.preset import NO_MODEL
from turnproof.clients.project import start_in_project
from turnproof.clients.terminal.conversation import ScreenConversation
from turnproof.clients.terminal.film import Camera
from turnproof.clients.terminal.input_box import InputBox
from turnproof.clients.terminal.preset import (
    NOTHING,
    PROFILES,
    SHIPPED,
    TerminalPreset,
    load_preset,
)
from turnproof.clients.terminal.terminal import MOMENTS_FOR_A_DIALOG, SIZE, Terminal
from turnproof.hosts.terminal_host import TerminalHost
from turnproof.hosts.tree import run_to_end
from turnproof.timeline.events import MARKER, SPOKEN_WORD, TOOL_NAME
from turnproof.verbs.screen.reading import unwrapped
from turnproof_reports.evidence import Film

_VERSION = re.compile(r"\d+\.\d+[\w.+-]{0,40}")
_LEAVING_S = 3.0
_MOMENTS_TO_START, _MOMENTS_TO_RESUME, _MOMENTS_UNTIL_IT_IS_ALL = 60, 15, 10
_NOT_ON_A_SCREEN = {
    "STOP-04": "A screen does not say how a Turn has ended.",
    "STOP-05": "With no Turn to stop, the key means something else.",
    "STOP-07": "A request that has left the screen cannot be answered.",
    "ASK-02": "A request that has left the screen cannot be answered.",
    "SHOW-03": "Each screen has its own signs for a call's state.",
    "SHOW-04": "A screen does not tell late news from a repaint.",
}


@dataclass(frozen=True, kw_only=True)
class _ScreenFacts(Facts):
    def untestable(self) -> dict[str, str]:
        unasked = () if self.asks else ("UI-11", "UI-12", "UI-14")
        return _NOT_ON_A_SCREEN | dict.fromkeys(unasked, "Its tool asks for no approval.")


class TerminalClient(Client):
    speaks, store, profiles = "terminal", "screen", PROFILES
    preset: TerminalPreset
    terminal: Terminal
    input: InputBox

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        super().__init__(file, command)
        self.preset = load_preset(file, is_a_draft=True)
        self._camera = Camera(SIZE)

    def start(self, setting: Setting) -> Facts:
        """Its command depends on whether a conversation is resumed, so it is only made ready."""
        preset, python = self.preset, Path(sys.executable).as_posix()
        self._workspace, env, values = preset.set_up(
            setting.folder, setting.witness, setting.env, python=python
        )
        command = preset.command_for(self.command, setting.witness, values)
        self._command, project, env = start_in_project(setting.folder, command, env, setting.env)
        self.values, self.place, self._setting = values, (project, env), setting
        has_a_name = self.file.parent != SHIPPED and self.command[0] != sys.executable
        return _ScreenFacts(
            name=Path(self.command[0]).stem if has_a_name else self.file.stem,
            version=self._version() if setting.witness == NO_MODEL else "unknown",
            asks=preset.screen.asking is not None,
            screen=preset.words,
        )

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        conversation = ScreenConversation(ledger, self)
        if name is not None:
            return conversation
        if self.host is not None and self.preset.keys.new:
            self.terminal.on_tick = lambda: False
            self.terminal.resize(*SIZE)
            self.terminal.press([*self.preset.keys.clear, *self.preset.keys.new])
            self.input = InputBox(self.terminal, self.preset.keys.clear)
            self._wait_for_its_prompt()
        else:
            self._launch([])
        self.terminal.on_tick = conversation.see
        return conversation

    def resume(self, *, has_a_message: bool) -> None:
        if has_a_message and not self.preset.resume:
            raise protocol.Refused("unsupported", detail="Its preset has no `resume`.")
        self._launch([filled(word, self.values) for word in self.preset.resume if has_a_message])
        if has_a_message:
            self._wait_for_its_history()

    def hang_up(self, grace_s: float = 0) -> None:
        self.terminal.shoot("closes the terminal")
        self.terminal.host.hang_up(grace_s)

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        terminal = self.terminal
        is_busy = any(each.is_busy for each in conversations)
        if terminal.host.is_running and self.preset.keys.quit and not is_busy:
            terminal.host.is_let_go = True
            terminal.press(self.preset.keys.quit)
            terminal.host.tree.wait(_LEAVING_S)
        self.hang_up(_LEAVING_S)

    def end_its_tools(self) -> None:
        self.terminal.shoot("ends the program")

    def take_film(self) -> Callable[[], Film]:
        camera, self._camera = self._camera, Camera(SIZE)
        if self.host is not None:
            self.terminal.shoot()
            self.terminal.change_camera(self._camera)
        return camera.film

    def _launch(self, more: Sequence[str]) -> None:
        if self.host is not None:
            self.host.end()
        setting, has_started = self._setting, False

        def on_crash(words: str) -> None:
            if has_started:
                setting.on_crash(words)

        self._camera.record("r", b"%dx%d" % SIZE)
        self._camera.record("o", b"\x1bc")
        command, env = [*self._command, *more], self.place[1]
        self.host = host = TerminalHost(command, self._workspace, env, on_crash, SIZE)
        self.terminal = Terminal(host, self.preset.words, setting.limit_s, self._camera)
        self.input = InputBox(self.terminal, self.preset.keys.clear)
        self._wait_for_its_prompt()
        has_started = True

    def _wait_for_its_prompt(self) -> None:
        """A screen that stays as it is and matches nothing is left for the next step to show."""
        terminal, is_a_draft = self.terminal, self.preset.screen.ready == NOTHING
        enough_s = terminal.moment_s * (3 if is_a_draft else _MOMENTS_UNTIL_IT_IS_ALL)
        shown_s = terminal.moment_s * MOMENTS_FOR_A_DIALOG

        def is_there() -> bool:
            if terminal.leave_a_dialog(self.preset.screen.dialog):
                return False
            if terminal.state is None:
                return any(terminal.lines) and terminal.still_for_s > enough_s
            is_new = terminal.pressed_for_s < shown_s
            return terminal.state != "working" and terminal.state_for_s > shown_s and not is_new

        has_come = terminal.wait(is_there, _MOMENTS_TO_START)
        if ending := terminal.host.how_it_ended(0.001):
            raise Inconclusive(ending, "Check the preset's command, its `resume` and its files.")
        if not (has_come or is_a_draft):
            raise terminal.unreadable("The agent has not shown its prompt.")

    def _wait_for_its_history(self) -> None:
        """A program may show its prompt first. One that never shows a history is judged anyway."""
        terminal = self.terminal

        def is_there() -> bool:
            text = unwrapped(*terminal.all_lines())
            return any(ours.search(text) for ours in (MARKER, TOOL_NAME, SPOKEN_WORD))

        if not is_there():
            terminal.wait(is_there, _MOMENTS_TO_RESUME)
            terminal.wait(lambda: terminal.still_for_s > terminal.moment_s, _MOMENTS_TO_RESUME / 3)
            self._wait_for_its_prompt()

    def _version(self) -> str:
        env, limit_s = self.place[1], self._setting.limit_s / 4
        ran = run_to_end(
            [*self._command, "--version"], folder=self._workspace, env=env, limit_s=limit_s
        )
        found = _VERSION.search(ran.answer) if ran.status == 0 else None
        return found[0] if found else "unknown"
