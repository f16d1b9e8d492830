"""What a terminal makes of a program's output. The emulator is bittty's, and answers no query."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from turnproof import protocol

_MOST_ABOVE, _MOST_OBEYED = 300, 200
_Row = Sequence[tuple[Any, str]]


class Snapshot(NamedTuple):
    """A copy of the cells, which is quick to take. Few of them are ever made into a frame."""

    rows: Sequence[_Row]
    cursor: tuple[int, int] | None
    above: tuple[str, ...]
    obeyed: tuple[str, ...]
    rgb_of: Callable[[Any], tuple[int, int, int] | None]

    def frame(self) -> protocol.Frame:
        return protocol.Frame(
            columns=len(self.rows[0]),
            rows=len(self.rows),
            lines=tuple(map(self._spans, self.rows)),
            cursor=self.cursor,
            above=self.above,
            obeyed=self.obeyed,
        )

    def _spans(self, row: _Row) -> tuple[protocol.Span, ...]:
        return tuple(
            protocol.Span(
                text=_text_of(list(cells)),
                colour=self._colour(style.fg),
                background=self._colour(style.bg),
                **{name: bool(getattr(style, name)) for name in _LOOKS},
            )
            for style, cells in groupby(row, itemgetter(0))
        )

    def _colour(self, colour: Any) -> str | None:
        rgb = colour and colour.mode != "default" and self.rgb_of(colour)
        return "#{:02x}{:02x}{:02x}".format(*rgb) if rgb else None


_LOOKS = ("bold", "dim", "reverse", "underline")


def _text_of(row: _Row) -> str:
    return "".join([" " if style.conceal else text for style, text in row])


class Emulator:
    keeps_scrollback = True

    def __init__(self, columns: int, rows: int) -> None:
        from bittty import Board  # it is slow to import, and `--help` loads every kind of target

        self.above: deque[str] = deque(maxlen=_MOST_ABOVE)
        """The lines that have scrolled off the top."""
        self._obeyed: deque[str] = deque(maxlen=_MOST_OBEYED)
        self._board = Board(width=columns, height=rows)
        self._board.attach_display(self)
        self._board.modes.set_grapheme_capability("permanently-set")  # or an accent takes a cell

    def feed(self, output: bytes) -> None:
        self._board.feed_host_data(output)

    def resize(self, columns: int, rows: int) -> None:
        self._board.resize(columns, rows)

    @property
    def size(self) -> tuple[int, int]:
        return self._board.width, self._board.height

    @property
    def is_torn(self) -> bool:
        """The program has said that it is in the middle of a frame."""
        return bool(self._board.modes.synchronized_output)

    @property
    def brackets_pastes(self) -> bool:
        return bool(self._board.modes.bracketed_paste)

    def lines(self) -> list[str]:
        page = self._board.display.page
        return [page.get_line_text(row).rstrip() for row in range(page.height)]

    def snapshot(self) -> Snapshot:
        display = self._board.display
        return Snapshot(
            [list(row) for row in display.page.grid],
            display.cursor and (display.cursor[1], display.cursor[0]),
            tuple(self.above),
            tuple(self._obeyed),
            self._board.palette.resolve,
        )

    def repaint(self) -> str:
        """Output that would bring an empty terminal to this screen."""
        board = self._board
        rows = board.capture_pane().replace("\n", "\r\n")
        return f"{rows}\x1b[{board.cursor.y + 1};{board.cursor.x + 1}H"

    def present(self, event: Any) -> None:
        """The emulator calls it with whatever does not stay on the screen."""
        match type(event).__name__:
            case "RowsScrolledOff":
                self.above.extend(_text_of(line.cells).rstrip() for line in event.lines)
            case "ScrollbackCleared":
                self.above.clear()
            case "TitleChanged":
                self._obey(f"title: {event.title}")
            case "ClipboardChanged":
                self._obey(f"clipboard: {event.text}")

    def _obey(self, order: str) -> None:
        if order not in self._obeyed:
            self._obeyed.append(order)
