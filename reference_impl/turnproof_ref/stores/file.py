"""A store of JSON files. Replacing the head file is the one point at which a commit happens.

The head holds every row but the older history. That moves to a file for each row, so that a
commit does not grow with it. A row is moved only after it has been committed in the head.
Each such file has an empty mark in another folder, by which its loss is seen.
"""

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from turnproof_ref.records import Removal, Row, Todo, Write
from turnproof_ref.stores.disk import locked, sync_folder, write_whole
from turnproof_ref.stores.port import (
    FORMAT,
    AnyRow,
    check_format,
    damaged,
    in_order,
    missing,
    unusable,
)
from turnproof_ref.stores.presence import OnOneMachine

_HISTORY_IN_HEAD = 8
_MARKS = "filed"
"""The folder of the marks. An empty table of this name in the head says that it was made."""
_REMOVED = msgspec.Raw(b"null")
"""Stands in the head for a row whose file is still to be deleted."""

_Shape = TypeVar("_Shape")
_Tables = dict[str, dict[str, msgspec.Raw]]


class _Sealed(msgspec.Struct):
    format: int = 1
    checksum: int | None = None
    content: msgspec.Raw = _REMOVED


class _HeadInFormat1(msgspec.Struct):
    tables: _Tables


class FileStore(OnOneMachine):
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
        self._tables: _Tables = {}
        if path.exists():
            content, found = _unsealed(path)
            if found == 1:
                self._tables = _decoded(content, _HeadInFormat1, path).tables
            else:
                self._tables = _decoded(content, _Tables, path)
        self._marks = path.with_name(_MARKS)
        if _MARKS in self._tables and not self._marks.is_dir():
            raise missing(self._marks)

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        if (body := self._table(kind).get(key)) is not None:
            return None if body == _REMOVED else _decoded(body, kind, self._path)
        file = self._row_file(kind, key)
        if not file.exists():
            if self._mark_of(file).exists():
                raise missing(file)
            return None
        return self._filed(kind, str(file))

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        folder, in_head = self._path.parent / kind.table, self._table(kind)
        # Names, since there may be 100,000, and a Path for each costs more than reading it.
        names = {name for name in _names_in(folder) if name.endswith(".json")}
        marked = {f"{mark}.json" for mark in _names_in(self._marks / kind.table)}
        if lost := marked - names - set(map(_file_name, in_head)):
            raise missing(folder / min(lost))
        moved = [self._filed(kind, f"{folder}{os.sep}{name}") for name in names]
        return in_order([row for row in moved if row.key not in in_head] + self._in_head(kind))

    def unfinished(self) -> list[Todo]:
        return in_order([todo for todo in self._in_head(Todo) if not todo.is_history])

    def commit(self, writes: Sequence[Write]) -> None:
        for kind in {type(write) for write in writes if not isinstance(write, Removal)}:
            self._move_older(kind)
        for write in writes:
            if not isinstance(write, Removal):
                self._table(type(write))[write.key] = msgspec.Raw(msgspec.json.encode(write))
            elif self._row_file(type(write.row), write.row.key).exists():
                self._table(type(write.row))[write.row.key] = _REMOVED
            else:
                self._table(type(write.row)).pop(write.row.key, None)
        write_whole(self._path, _sealed(msgspec.json.encode(self._tables)), "head")

    def _table(self, kind: type[Row]) -> dict[str, msgspec.Raw]:
        return self._tables.setdefault(kind.table, {})

    def _in_head(self, kind: type[AnyRow]) -> list[AnyRow]:
        bodies = self._table(kind).values()
        return [_decoded(body, kind, self._path) for body in bodies if body != _REMOVED]

    def _filed(self, kind: type[AnyRow], file: str) -> AnyRow:
        row = _decoded(_unsealed(file)[0], kind, file)
        if not file.endswith(os.sep + _file_name(row.key)):
            raise damaged(file, "it holds the row of another file")
        return row

    def _move_older(self, kind: type[Row]) -> None:
        rows = self._table(kind)
        if len(rows) <= _HISTORY_IN_HEAD:
            return
        for key in [key for key, body in rows.items() if body == _REMOVED]:
            file = self._row_file(kind, key)
            for path in (self._mark_of(file), file):
                if path.parent.is_dir():
                    path.unlink(missing_ok=True)
                    sync_folder(path.parent)
            del rows[key]
        for row in [row for row in self._in_head(kind) if row.is_history][:-_HISTORY_IN_HEAD]:
            file = self._row_file(kind, row.key)
            if not file.parent.is_dir():
                file.parent.mkdir()
                sync_folder(self._path.parent)
            write_whole(file, _sealed(bytes(rows.pop(row.key))), "history")
            self._mark(file)

    def _mark(self, file: Path) -> None:
        """The first time it marks them all, since earlier releases made no marks."""
        is_first = _MARKS not in self._tables
        marks = [
            self._mark_of(f) for f in (self._path.parent.glob("*/*.json") if is_first else [file])
        ]
        folders = {mark.parent for mark in marks}
        if is_first or not all(map(Path.is_dir, folders)):
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
            folders |= {self._marks, self._path.parent}
        for mark in marks:
            mark.touch()
        for folder in folders:
            sync_folder(folder)
        self._tables[_MARKS] = {}

    def _mark_of(self, file: Path) -> Path:
        return self._marks / file.parent.name / file.stem

    def _row_file(self, kind: type[Row], key: str) -> Path:
        return self._path.parent.joinpath(kind.table, _file_name(key))


def _file_name(key: str) -> str:
    import hashlib

    # Hashed, since a key may differ only by case, or be no legal file name.
    return f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"


def _names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208


def _sealed(content: bytes) -> bytes:
    return msgspec.json.encode(_Sealed(FORMAT, zlib.crc32(content), msgspec.Raw(content))) + b"\n"


def _unsealed(path: Path | str) -> tuple[bytes | msgspec.Raw, int]:
    """The content and its format. In format 1 a file is its content, with no checksum."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        whole = file.read()
    sealed = _decoded(whole, _Sealed, path)
    check_format(path, sealed.format)
    if sealed.format == 1:
        return whole, 1
    if zlib.crc32(sealed.content) != sealed.checksum:
        raise damaged(path, "it does not match its checksum")
    return sealed.content, sealed.format


def _decoded(content: bytes | msgspec.Raw, shape: type[_Shape], path: Path | str) -> _Shape:
    try:
        return msgspec.json.decode(content, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(path, error) from None
