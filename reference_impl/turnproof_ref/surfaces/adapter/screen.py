"""The verbs of the `workbench` profile."""

from typing import TYPE_CHECKING

from turnproof import protocol
from turnproof_ref.surfaces.adapter.runs import RunVerbs

if TYPE_CHECKING:
    from turnproof_ref.surfaces.adapter.terminal import Terminal

SCREEN = protocol.Screen(
    working="Agent is working",
    your_move="Your move",
    sending="Sending",
    keys=protocol.Keys(
        send=("enter",),
        interrupt=("escape",),
        allow=("ctrl+y",),
        deny=("ctrl+n",),
        end=("ctrl+o", "ctrl+o"),
        cancel=("ctrl+g", "ctrl+g"),
        resume=("ctrl+r",),
    ),
)


class ScreenVerbs(RunVerbs):
    _terminal: "Terminal | None" = None

    def leave_run(self) -> None:
        self._close_screen()
        super().leave_run()

    def open_screen(self, call: protocol.OpenScreen) -> protocol.Done:
        from turnproof_ref.surfaces.adapter.terminal import Terminal

        self._close_screen()
        self._terminal = Terminal(self._port(), self._goal_folder, call)
        return protocol.Done()

    def press(self, call: protocol.Press) -> protocol.Done:
        self._screen.press(call.keys)
        return protocol.Done()

    def paste(self, call: protocol.Paste) -> protocol.Done:
        self._screen.paste(call.text)
        return protocol.Done()

    def resize(self, call: protocol.Resize) -> protocol.Done:
        self._screen.resize(call.columns, call.rows)
        return protocol.Done()

    def look(self, _: protocol.Look) -> protocol.Frames:
        return protocol.Frames(frames=self._screen.frames())

    @property
    def _screen(self) -> "Terminal":
        if self._terminal is None:
            raise protocol.Refused("out_of_order", detail="No screen is open.")
        return self._terminal

    def _close_screen(self) -> None:
        terminal, self._terminal = self._terminal, None
        if terminal is not None:
            terminal.close()
