"""What the two providers' formats have in common."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec import Struct

from turnproof_ref.kernel.agent.entries import Answer, Call, Message, Piece
from turnproof_ref.kernel.agent.failures import Failure, error_in_a_stream

Json = dict[str, Any]


class Tool(Struct, frozen=True):
    name: str
    description: str
    parameters: Json


class Request(Struct, frozen=True):
    model: str
    system: str
    history: Sequence[Message]
    tools: Sequence[Tool]
    thinking: int = 0
    """Tokens that the model may spend on reasoning."""


class Api:
    """A provider's format. An instance puts one answer together from its events."""

    path: ClassVar[str]
    key_variable: ClassVar[str]

    def __init__(self) -> None:
        self.is_closed = self.is_cut_off = False
        self.usage: dict[str, int] = {}
        """The provider's latest count of the tokens that were `read` and `written`."""

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        raise NotImplementedError

    @staticmethod
    def body(request: Request) -> Json:
        raise NotImplementedError

    def take(self, event: Json) -> str:
        """Gives the text that it adds."""
        raise NotImplementedError

    def pieces(self) -> list[Piece]:
        raise NotImplementedError

    def count(self, reported: Json | None, read: str, written: str) -> None:
        """Takes the two fields of those names, as far as the event has them."""
        for name, field in [("read", read), ("written", written)]:
            if reported and reported.get(field) is not None:
                self.usage[name] = int(reported[field])

    def hear(self, data: str) -> str:
        try:
            event = {} if data == "[DONE]" else json.loads(data)
            if event.get("error"):
                raise error_in_a_stream(data)
            return self.take(event)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Failure("lasting", f"The provider's event cannot be read: {data:.200}") from None

    def answer(self) -> Answer:
        """An answer that was cut off keeps no call, since even one that parses may lack its end."""
        if not self.is_closed:
            raise Failure("passing", "The provider's stream ended before its answer did.")
        pieces = self.pieces()
        return Answer(tuple(p for p in pieces if not (self.is_cut_off and isinstance(p, Call))))


def lengthen(holder: Json, field: str, more: str) -> None:
    """Python grows a string without copying it only while nothing else refers to it."""
    text, holder[field] = holder.get(field, ""), ""
    text += more
    holder[field] = text


def arguments_of(call: Call) -> Json | None:
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None
