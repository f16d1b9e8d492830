"""A store of JSON files. Replacing the head file is the one point at which a commit happens.

The head holds every row but the older history. That moves to a file for each row, so that a
commit does not grow with it. A row is moved only after it has been committed in the head.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from turnproof_ref.records import Removal, Write
from turnproof_ref.stores.disk import locked, sync_folder, write_whole
from turnproof_ref.stores.port import FORMAT, AnyRow, check_format, damaged, unusable

_HISTORY_IN_HEAD = 8

_Shape = TypeVar("_Shape")


class _Versioned(msgspec.Struct):
    format: int


class _Head(_Versioned):
    tables: dict[str, dict[str, msgspec.Raw]]


class FileStore:
    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def transaction(self) -> Iterator["FileTransaction"]:
        try:
            if not self._path.parent.is_dir():
                self._path.parent.mkdir(parents=True, exist_ok=True)
            with locked(self._path.with_name("lock")):
                yield FileTransaction(self._path)
        except OSError as error:
            raise unusable(Path(error.filename2 or error.filename or self._path), error) from None

    def close(self) -> None:
        """Nothing stays open between transactions."""


class FileTransaction:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._head = _Head(FORMAT, {})
        if path.exists():
            content = path.read_bytes()
            check_format(path, _decoded(content, _Versioned, path).format)
            self._head = _decoded(content, _Head, path)

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        if (body := self._table(kind.table).get(key)) is not None:
            return _decoded(body, kind, self._path)
        if kind.is_history and (file := self._row_file(kind.table, key)).exists():
            return _decoded(file.read_bytes(), kind, file)
        return None

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        files = (self._path.parent / kind.table).glob("*.json") if kind.is_history else ()
        rows = [_decoded(file.read_bytes(), kind, file) for file in files]
        rows += [_decoded(body, kind, self._path) for body in self._table(kind.table).values()]
        return list({row.key: row for row in rows}.values())

    def commit(self, writes: Sequence[Write]) -> None:
        for table in {w.table for w in writes if not isinstance(w, Removal) and w.is_history}:
            self._move_older(table)
        for write in writes:
            if isinstance(write, Removal):
                self._table(write.row.table).pop(write.row.key, None)
            else:
                self._table(write.table)[write.key] = msgspec.Raw(msgspec.json.encode(write))
        write_whole(self._path, msgspec.json.encode(self._head) + b"\n")

    def _table(self, name: str) -> dict[str, msgspec.Raw]:
        return self._head.tables.setdefault(name, {})

    def _move_older(self, table: str) -> None:
        rows = self._table(table)
        for key in list(rows)[:-_HISTORY_IN_HEAD]:
            file = self._row_file(table, key)
            if not file.parent.is_dir():
                file.parent.mkdir()
                sync_folder(self._path.parent)
            write_whole(file, bytes(rows.pop(key)))

    def _row_file(self, table: str, key: str) -> Path:
        import hashlib

        # Hashed, since a key may differ only by case, or be no legal file name.
        return self._path.parent / table / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _decoded(content: bytes | msgspec.Raw, shape: type[_Shape], path: Path) -> _Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(path, error) from None
