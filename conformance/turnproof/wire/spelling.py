"""Finds the fields of a message that look like misspellings of the protocol's own."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from msgspec import inspect

from turnproof.wire.messages import Message


def misspelt_fields(value: object, kind: type[Message]) -> dict[str, str]:
    """Lists each misspelt field with what was meant. Any other unknown field is ignored."""
    return dict(_within(value, inspect.type_info(kind)))


def _within(value: object, shape: inspect.Type) -> Iterator[tuple[str, str]]:
    if isinstance(shape, inspect.Metadata):
        yield from _within(value, shape.type)
    elif isinstance(shape, inspect.UnionType):
        for option in shape.types:
            yield from _within(value, option)
    elif isinstance(shape, inspect.CollectionType) and isinstance(value, list):
        for item in value[:100]:
            yield from _within(item, shape.item_type)
    elif isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in shape.fields}
        absent = {_letters(name): name for name in fields if name not in value}
        for name, inner in value.items():
            if name in fields:
                yield from _within(inner, fields[name])
            elif nearest := get_close_matches(_letters(name[:80]), absent, n=1, cutoff=0.8):
                yield name[:80], absent[nearest[0]]


def _letters(name: str) -> str:
    return re.sub("[^a-z]", "", name.lower())
