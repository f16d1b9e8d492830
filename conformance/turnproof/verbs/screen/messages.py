"""What an adapter is asked, and what it answers."""

from typing import Annotated

from msgspec import Meta

from turnproof.wire.messages import Answer, Done, Message, verb

Colour = Annotated[str, Meta(pattern=r"^#[0-9a-fA-F]{6}$(?!\n)")]
Extent = Annotated[int, Meta(ge=0, le=1000)]
_KEY_NAMES = {"\r": "Enter", "\x1b": "Esc", "\t": "Tab", "\x7f": "Backspace"}
_KEY_NAMES |= {"\x1b[A": "Up", "\x1b[B": "Down", "\x1b[C": "Right", "\x1b[D": "Left"}


def key_name(key: str) -> str:
    """For an adapter's own name of a key, or for what a terminal sends."""
    if key in _KEY_NAMES or key.isprintable():
        return _KEY_NAMES.get(key, key)
    return f"Ctrl-{chr(ord(key) + 64)}" if len(key) == 1 and key < " " else ascii(key)


@verb("open_screen", Done)
class OpenScreen(Message, frozen=True, kw_only=True):
    """Opens the target's screen on the Run, in place of any earlier one."""

    columns: int
    rows: int
    colour: bool

    def as_an_act(self) -> str:
        return f"opens a screen of {self.columns} by {self.rows}"


@verb("press", Done)
class Press(Message, frozen=True, kw_only=True):
    """Presses keys with no gap between them. It returns once the screen has taken them."""

    keys: Annotated[tuple[str, ...], Meta(description="Single characters, or declared keys.")]

    def shown_fields(self) -> dict[str, object]:
        return {"keys": "".join(self.keys) if self._is_text else tuple(map(key_name, self.keys))}

    def as_an_act(self) -> str:
        if self._is_text:
            return f"types {''.join(self.keys)!r:.100}"
        return f"presses {', '.join(map(key_name, self.keys))}"

    @property
    def _is_text(self) -> bool:
        return all(len(key) == 1 and key.isprintable() for key in self.keys)


@verb("paste", Done)
class Paste(Message, frozen=True, kw_only=True):
    """Pastes, as a terminal does in bracketed-paste mode."""

    text: str

    def as_an_act(self) -> str:
        return f"pastes {self.text!r:.100}"


@verb("resize", Done)
class Resize(Message, frozen=True, kw_only=True):
    columns: int
    rows: int

    def as_an_act(self) -> str:
        return f"resizes the screen to {self.columns} by {self.rows}"


class Span(Message, frozen=True, kw_only=True):
    """Cells of one style. An absent colour is the terminal's own."""

    text: str
    colour: Colour | None = None
    background: Colour | None = None
    bold: bool = False
    dim: bool = False
    reverse: bool = False
    underline: bool = False


class Frame(Message, frozen=True, kw_only=True):
    columns: Extent
    rows: Extent
    lines: tuple[tuple[Span, ...], ...]
    cursor: Annotated[
        tuple[Extent, Extent] | None,
        Meta(description="The row and column of the terminal's cursor, from 0, if it is shown."),
    ] = None
    above: Annotated[
        tuple[str, ...], Meta(description="The last lines that have scrolled off its top.")
    ] = ()
    obeyed: Annotated[
        tuple[str, ...], Meta(description="Each `title: TEXT` and `clipboard: TEXT` set so far.")
    ] = ()


class Frames(Answer, frozen=True, kw_only=True):
    frames: Annotated[tuple[Frame, ...], Meta(description="Oldest first. It may be empty.")] = ()


@verb("look", Frames)
class Look(Message, frozen=True, kw_only=True):
    """Asks for every frame that has been painted since the last look."""
