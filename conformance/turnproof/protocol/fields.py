"""A message's fields in words, for the starter adapter and the reference page."""

from typing import NamedTuple

from msgspec import inspect


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    description: str


def fields_of(kind: type) -> list[Field]:
    """Those that are required come first."""
    shape = inspect.type_info(kind)
    assert isinstance(shape, inspect.StructType)
    fields = [
        Field(field.encode_name, _words(field.type), field.required, _description(field.type))
        for field in shape.fields
    ]
    return sorted(fields, key=lambda field: not field.required)


def _description(shape: inspect.Type) -> str:
    extra = shape.extra_json_schema if isinstance(shape, inspect.Metadata) else None
    return str((extra or {}).get("description", ""))


def _words(shape: inspect.Type) -> str:
    match shape:
        case inspect.Metadata():
            return _words(shape.type)
        case inspect.UnionType():
            return " or ".join(
                _words(t) for t in shape.types if not isinstance(t, inspect.NoneType)
            )
        case inspect.LiteralType():
            return " or ".join(f'"{value}"' for value in shape.values)
        case inspect.CollectionType():
            return f"[{_words(shape.item_type)}, ...]"
        case inspect.TupleType():
            return f"[{', '.join(map(_words, shape.item_types))}]"
        case inspect.DictType():
            return f"{{name: {_words(shape.value_type)}}}"
        case inspect.StructType():
            return shape.cls.__name__
    names = {inspect.StrType: "string", inspect.IntType: "integer", inspect.BoolType: "boolean"}
    return names.get(type(shape), "any")
