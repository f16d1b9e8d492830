"""A frame as a person would read it."""

import re
from functools import cached_property

from msgspec.structs import replace

from turnproof.verbs.screen.messages import Frame, Span
from turnproof.verbs.screen.reading import A_NO, DRAWING, matches, state_of, unwrapped
from turnproof.wire.messages import Screen

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


class Picture:
    """A frame as a person would read it."""

    def __init__(self, frame: Frame, words: Screen) -> None:
        self.frame = frame
        self.size = frame.columns, frame.rows
        self._words = words

    @cached_property
    def lines(self) -> list[str]:
        """Without what is off the screen, or in the colour of its background."""
        return [
            "".join(map(_legible, line))[: self.frame.columns]
            for line in self.frame.lines[: self.frame.rows]
        ]

    @cached_property
    def text(self) -> str:
        """Those lines as one, with single spaces."""
        return " ".join(" ".join(self.lines).split())

    @property
    def working(self) -> bool:
        """Whether it has the label of a live Turn."""
        return self._says("working")

    @property
    def your_move(self) -> bool:
        """Whether it has the person's label."""
        return self._says("your_move")

    @property
    def sending(self) -> bool:
        """Whether it has the hint of a pending send."""
        return self._says("sending")

    @property
    def labels(self) -> list[str]:
        """The names of those three that it has."""
        return [name for name in ("working", "your_move", "sending") if getattr(self, name)]

    def asks_about(self, command: str) -> bool:
        """Whether it has a permission request. With no words for one, the command is its sign."""
        return self._says("asking") if self._words.asking else self.has(command)

    @property
    def is_understood(self) -> bool:
        """Whether it has any words that the target declares."""
        return bool(self.labels) or self._says("asking")

    @property
    def offers_a_no(self) -> bool:
        """Whether it has the words by which a request can be denied."""
        return matches(self._words.denying or A_NO, "\n".join(self.lines))

    @property
    def words(self) -> set[str]:
        """Words and signs, without digits, since a clock or a count tells no state."""
        return words_in(self.text)

    @property
    def controls(self) -> list[str]:
        """The control characters that would reach the terminal."""
        return _CONTROL.findall("".join(span.text for line in self.frame.lines for span in line))

    def has(self, text: str) -> bool:
        """Its words in their order, however they are wrapped and whatever is beside them."""
        position = 0
        for word in text.split():
            if (position := self.text.find(word, position)) < 0:
                return False
            position += len(word)
        return True

    def spells(self, text: str, *, or_has_scrolled_by: bool = False) -> bool:
        """All its characters in a row, also if a line or a box ends in the middle of a word."""
        above = self.frame.above if or_has_scrolled_by else ()
        return unwrapped(text) in unwrapped(*above, *self.lines)

    def words_around(self, word: str) -> set[str] | None:
        """Those of the last line that has it, and of the lines above and below."""
        rows = [row for row, line in enumerate(self.lines) if word in line]
        return words_in(" ".join(self.lines[max(rows[-1] - 1, 0) : rows[-1] + 2])) if rows else None

    def words_since(self, earlier: "Picture") -> set[str]:
        """Those of its lines that the earlier one does not have."""
        known = set(map(unwrapped, earlier.lines))
        return words_in(" ".join(line for line in self.lines if unwrapped(line) not in known))

    def marks_the_end_of(self, word: str) -> bool:
        """The terminal's cursor is after it, or that cell looks unlike both its neighbours."""
        for row, line in enumerate(self.lines):
            if (start := line.rfind(word)) >= 0:
                column = start + len(word)
                looks = [replace(s, text="") for s in self.frame.lines[row] for _ in s.text]
                before, cell, after = [*looks, Span(text=""), Span(text="")][
                    column - 1 : column + 2
                ]
                drawn = cell not in (before, after) or line[column : column + 1].strip() != ""
                if drawn or self.frame.cursor == (row, column):
                    return True
        return False

    def _says(self, name: str) -> bool:
        if self._words.are_patterns:
            return state_of(self.lines, self._words) == name
        label = getattr(self._words, name)
        return label is not None and " ".join(label.split()) in self.text


def words_in(text: str) -> set[str]:
    return set(re.findall(rf"[^\W\d]+|[^\w\s{DRAWING}]", text))


def _legible(span: Span) -> str:
    hidden = span.colour is not None and span.colour.lower() == (span.background or "").lower()
    return " " * len(span.text) if hidden else span.text
