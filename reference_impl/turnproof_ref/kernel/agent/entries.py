"""What a conversation is made of. Entries are only ever added, and are saved as they are."""

from typing import Literal

from msgspec import Struct


class _Tagged(Struct, frozen=True, omit_defaults=True, tag_field="is", tag=str.lower):
    pass


class Text(_Tagged, frozen=True):
    text: str


class Thought(_Tagged, frozen=True):
    """The provider's own block, which it wants back unchanged."""

    block: dict[str, str]


class Call(_Tagged, frozen=True):
    id: str
    name: str
    arguments: str


Piece = Text | Thought | Call


class Said(_Tagged, frozen=True):
    """The person's message."""

    text: str


class Answer(_Tagged, frozen=True):
    pieces: tuple[Piece, ...]

    @property
    def calls(self) -> list[Call]:
        return [piece for piece in self.pieces if isinstance(piece, Call)]

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces if isinstance(piece, Text))


class Begun(_Tagged, frozen=True):
    """Saved before the call runs, so that after a kill it is known that it may have acted."""

    call: str


class Result(_Tagged, frozen=True):
    call: str
    text: str
    is_error: bool = False


class Summary(_Tagged, frozen=True):
    """For the model, it takes the place of that many messages at the start."""

    text: str
    replaces: int


class StaleThoughts(_Tagged, frozen=True):
    """The provider has refused the thinking so far, since the prompt or the tools have changed."""


class Grant(_Tagged, frozen=True):
    """The person has allowed that command line for the rest of the conversation."""

    line: str


class Mode(_Tagged, frozen=True):
    """From here on a gated call is asked for, runs unasked, or is refused."""

    name: Literal["ask", "auto", "read-only"]


Entry = Said | Answer | Begun | Result | Summary | StaleThoughts | Grant | Mode
Message = Said | Answer | Result
