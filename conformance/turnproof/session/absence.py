"""Tells "we have no such thing" from a refusal of something that the target does have."""

from functools import cache

import msgspec
from msgspec import inspect as shapes

from turnproof.base.errors import NoSuchThing
from turnproof.wire.messages import Message, Refusal
from turnproof_reports.text import shorten


def sort_of(request: Message) -> object:
    """Returns a request's verb, which fields it has, and its choices from any fixed list."""
    chosen = _choices(type(request))
    given = msgspec.to_builtins(request).items()
    return type(request), *((name, value if name in chosen else None) for name, value in given)


def no_such_thing(call: str, refusal: Refusal) -> NoSuchThing:
    why = f" It says: {shorten(refusal.detail, 200)}" if refusal.detail else ""
    return NoSuchThing(f"The target has no such thing as {shorten(call, 120)}.{why}")


@cache
def _choices(kind: type[Message]) -> set[str]:
    info = shapes.type_info(kind)
    assert isinstance(info, shapes.StructType)
    return {field.name for field in info.fields if isinstance(field.type, shapes.LiteralType)}
