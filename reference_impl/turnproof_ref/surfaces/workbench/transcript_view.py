"""The scrolling transcript. Only the rows in sight are drawn, so its length does not matter."""

from collections.abc import Iterable
from typing import Literal

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from turnproof_ref.records import Entry, EntryKind
from turnproof_ref.surfaces.transcript import MARKS, wording
from turnproof_ref.surfaces.workbench.wrapping import wrapped

_Kind = EntryKind | Literal["checkpoint"]
_Line = tuple[_Kind, str]

_STYLES: dict[_Kind, Style] = {
    "checkpoint": Style(color="green"),
    "person": Style(color="cyan", bold=True),
    "prompt": Style(color="cyan"),
    "tool": Style(color="magenta"),
    "output": Style(dim=True),
    "step": Style(bold=True),
    "notice": Style(dim=True),
    "cancelled": Style(color="yellow"),
    "failed": Style(color="red"),
}
_SET_APART = ("person", "prompt", "step", "checkpoint")


class TranscriptView(ScrollView, can_focus=False):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[_Line] = []
        self._rows: list[_Line] = []
        self._rows_of_last_line = 0
        self._width = 80
        self._following = True

    def add(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            if entry.kind != "completed":
                self.note(entry.kind, wording(entry))

    def note(self, kind: _Kind, text: str) -> None:
        last_kind = self._lines[-1][0] if self._lines else None
        if kind == last_kind == "agent":
            text = self._lines.pop()[1] + text
            del self._rows[-self._rows_of_last_line :]
        elif last_kind and (kind in _SET_APART or last_kind in _SET_APART):
            self._append(("completed", ""))
        for line in text.split("\n"):
            self._append((kind, line))
        self._fit()

    def page(self, pages: int) -> None:
        rows = pages * max(self.size.height - 1, 1)
        self.scroll_to(y=self.scroll_y + rows, animate=False, immediate=True)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._following = new_value >= self.max_scroll_y

    def follow(self) -> None:
        self._following = True
        self._fit()

    def on_resize(self) -> None:
        width = self.scrollable_content_region.width
        if width and width != self._width:
            lines, self._lines, self._rows, self._width = self._lines, [], [], width
            for line in lines:
                self._append(line)
        self._fit()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y
        kind, text = self._rows[index] if index < len(self._rows) else ("agent", "")
        style = self.rich_style + _STYLES.get(kind)
        return Strip([Segment(text, style)]).adjust_cell_length(self.size.width, self.rich_style)

    def _append(self, line: _Line) -> None:
        kind, mark = line[0], "" if line[0] == "checkpoint" else MARKS[line[0]]
        rows = wrapped(line[1], self._width - len(mark))
        self._lines.append(line)
        self._rows.append((kind, mark + rows[0]))
        self._rows += [(kind, " " * len(mark) + row) for row in rows[1:]]
        self._rows_of_last_line = len(rows)

    def _fit(self) -> None:
        following = self._following
        self.virtual_size = Size(self._width, len(self._rows))
        if following:
            self.scroll_to(y=self.max_scroll_y, animate=False, immediate=True, force=True)
        self._following = following
        self.refresh()
