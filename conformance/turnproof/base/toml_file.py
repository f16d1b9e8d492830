"""Reads the TOML files that people write, however their editor saved them."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from turnproof.base.errors import BadInput, did_you_mean

MAX_FILE_BYTES = 4 * 1024 * 1024

_Shape = TypeVar("_Shape", bound=msgspec.Struct)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > MAX_FILE_BYTES:
        raise BadInput(
            f"{path} is past the limit of {MAX_FILE_BYTES >> 20} MiB.", "Check the path."
        )
    utf_16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf_16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: this is not UTF-8.", "Save it as UTF-8.") from None
    return re.sub(r"\r+\n?", "\n", text)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        # In ASCII, so that a curly quote or a no-break space shows.
        place = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(place[1]) - 1][:100]!a}" if place else "."
        raise BadInput(
            f"{path} is not valid TOML: {error}{line}",
            "Correct that line. Text needs straight quotes, and a backslash needs single ones.",
        ) from None


def as_shape(table: object, shape: type[_Shape], path: Path | str, newest: int = 0) -> _Shape:
    """The table as a Struct. If it has a `format`, that may be up to `newest`."""
    version = table.get("format") if newest and isinstance(table, dict) else None
    if isinstance(version, int) and version > newest:
        raise BadInput(f"{path} has format {version}, which is too new.", "Upgrade turnproof.")
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        cause = f"{path}: {str(error).replace('$.', '')}."
        if unknown := re.search("unknown field `(.*?)`", str(error)):
            keys = list(dict.fromkeys(_keys(msgspec.inspect.type_info(shape))))
            advice = f"{did_you_mean(unknown[1], keys)}The keys are {', '.join(keys)}."
            raise BadInput(cause, advice) from None
        raise BadInput(cause, "Correct that value.") from None


def _keys(shape: msgspec.inspect.Type) -> list[str]:
    if isinstance(shape, msgspec.inspect.CollectionType):
        return _keys(shape.item_type)
    if isinstance(shape, msgspec.inspect.UnionType):
        return [key for option in shape.types for key in _keys(option)]
    if isinstance(shape, msgspec.inspect.StructType):
        return [key for field in shape.fields for key in (field.encode_name, *_keys(field.type))]
    return []
