"""A store of JSON files. Replacing the head file is the one point at which a commit happens.

The head holds every row but the older Turns. Those move to a file each, so that a commit does
not grow with the Goal's history. A Turn is moved only after it has been committed in the head.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from turnproof_ref.records import Removal, Turn, Write
from turnproof_ref.stores.disk import locked, write_whole
from turnproof_ref.stores.port import FORMAT, AnyRow, check_format, damaged, unusable

_TURNS_IN_HEAD = 8

_Shape = TypeVar("_Shape")


class _Versioned(msgspec.Struct):
    format: int


class _Head(_Versioned):
    tables: dict[str, dict[str, msgspec.Raw]]


class FileStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._older_turns = path.parent / Turn.table

    @contextmanager
    def transaction(self) -> Iterator["FileTransaction"]:
        try:
            if not self._older_turns.is_dir():
                self._older_turns.mkdir(parents=True, exist_ok=True)
            with locked(self._path.with_name("lock")):
                yield FileTransaction(self._path, self._older_turns)
        except OSError as error:
            raise unusable(Path(error.filename2 or error.filename or self._path), error) from None

    def close(self) -> None:
        """Nothing stays open between transactions."""


class FileTransaction:
    def __init__(self, path: Path, older_turns: Path) -> None:
        self._path = path
        self._older_turns = older_turns
        self._head = _Head(FORMAT, {})
        if path.exists():
            content = path.read_bytes()
            check_format(path, _decoded(content, _Versioned, path).format)
            self._head = _decoded(content, _Head, path)

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        if (body := self._table(kind.table).get(key)) is not None:
            return _decoded(body, kind, self._path)
        if kind is Turn and (file := self._turn_file(key)).exists():
            return _decoded(file.read_bytes(), kind, file)
        return None

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        files = self._older_turns.glob("*.json") if kind is Turn else ()
        rows = [_decoded(file.read_bytes(), kind, file) for file in files]
        rows += [_decoded(body, kind, self._path) for body in self._table(kind.table).values()]
        return list({row.key: row for row in rows}.values())

    def commit(self, writes: Sequence[Write]) -> None:
        turns = self._table(Turn.table)
        for key in list(turns)[:-_TURNS_IN_HEAD]:
            write_whole(self._turn_file(key), bytes(turns.pop(key)))
        for write in writes:
            if isinstance(write, Removal):
                self._table(write.row.table).pop(write.row.key, None)
            else:
                self._table(write.table)[write.key] = msgspec.Raw(msgspec.json.encode(write))
        write_whole(self._path, msgspec.json.encode(self._head) + b"\n")

    def _table(self, name: str) -> dict[str, msgspec.Raw]:
        return self._head.tables.setdefault(name, {})

    def _turn_file(self, key: str) -> Path:
        import hashlib

        # Hashed, since a Turn's id may differ only by case, or be no legal file name.
        return self._older_turns / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _decoded(content: bytes | msgspec.Raw, shape: type[_Shape], path: Path) -> _Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(path, error) from None
