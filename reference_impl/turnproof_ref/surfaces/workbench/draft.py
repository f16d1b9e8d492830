"""The input field. It always has the focus, so every key comes here first."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.widgets import TextArea

from turnproof_ref.surfaces.transcript import visible

_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")
_EDITS = {binding.key: binding.action for binding in Binding.make_bindings(TextArea.BINDINGS)}


class Draft(TextArea):
    def __init__(self, text: str, on_command: Callable[[str], bool]) -> None:
        """`on_command` gets each key, and says whether it took it."""
        super().__init__(text, compact=True, highlight_cursor_line=False, show_cursor=False)
        self.cursor_blink = False
        self._on_command = on_command

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    async def on_key(self, event: events.Key) -> None:
        if self._on_command(event.key):
            pass
        elif event.key in _NEW_LINE and not self.read_only:
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif event.key in _EDITS and not self.read_only:
            # Left to Textual's bindings, an edit could be overtaken by the Enter after it.
            await self.run_action(_EDITS[event.key])
        elif event.is_printable:
            return
        event.prevent_default()
        event.stop()

    def get_line(self, line_index: int) -> Text:
        return Text(visible(self.document.get_line(line_index)), end="", no_wrap=True)

    def set_active(self, active: bool) -> None:
        self.read_only = not active

    def empty(self) -> None:
        self.set_active(True)  # or the cursor would stay where the text ended
        self.load_text("")
