"""The user's `.env*` files: what a target may have of them, and what no report may show."""

import io
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from turnproof.base.errors import BadInput

_MOST_BYTES = 1 << 20
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def is_env_file(name: str) -> bool:
    return name.lower().startswith(".env")


class EnvFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._settings = [each for each in _parsed(path) if each.key]

    @property
    def names(self) -> list[str]:
        return [str(each.key) for each in self._settings]

    def values(self) -> Iterator[tuple[str, str]]:
        """Node ends a bare value at any #, and takes backticks for quotes, so it has others."""
        for each in self._settings:
            value = each.value or ""
            for reading in (value, value.partition("#")[0], value.strip("`")):
                yield str(each.key), reading

    def with_only(self, names: Collection[str]) -> bytes:
        """The lines are as they were written, so each loader reads them as it always has."""
        lines = [each.original.string.strip() for each in self._settings if each.key in names]
        return "".join(f"{line}\n" for line in lines).encode()

    def settings(self) -> dict[str, str]:
        return {str(each.key): each.value or "" for each in self._settings}


def agreed_values(files: Iterable[EnvFile], names: Collection[str]) -> dict[str, str]:
    """Where files differ, or a value refers to another, only the target's own loader can tell."""
    settings = [each.settings() for each in files if each.path.suffix.lower() not in _TEMPLATES]
    found = {name: {each[name] for each in settings if name in each} for name in names}
    only = {name: values.pop() for name, values in found.items() if len(values) == 1}
    return {name: value for name, value in only.items() if "${" not in value}


def _parsed(path: Path) -> Iterable[Binding]:
    """One that is a pipe, as a password manager makes, or that we may not read, counts as empty."""
    try:
        if not path.is_file():
            return []
        if path.stat().st_size > _MOST_BYTES:
            raise BadInput(f"{path} is past the limit of 1 MiB.", "Give it another name.")
        return parse_stream(io.StringIO(path.read_text("utf-8-sig", "replace")))
    except PermissionError:
        return []
