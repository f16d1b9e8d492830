"""The default store: one SQLite database in WAL mode, synced on every commit."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from turnproof_ref.records import Removal, Write
from turnproof_ref.stores.port import FORMAT, LOCK_LIMIT_S, AnyRow, check_format, damaged, unusable

_CREATE = """CREATE TABLE rows (
    position INTEGER PRIMARY KEY, kind TEXT NOT NULL, key TEXT NOT NULL, body BLOB NOT NULL,
    UNIQUE (kind, key))"""
_PUT = """INSERT INTO rows (kind, key, body) VALUES (?, ?, ?)
    ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body"""


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(path, timeout=LOCK_LIMIT_S, isolation_level=None)

    @contextmanager
    def transaction(self) -> Iterator["SqliteStore"]:
        with self._explained():
            self._begin()
            try:
                yield self
            finally:
                self._db.rollback()

    def close(self) -> None:
        self._db.close()

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        query = "SELECT body FROM rows WHERE kind = ? AND key = ?"
        row = self._db.execute(query, (kind.table, key)).fetchone()
        return None if row is None else msgspec.json.decode(row[0], type=kind)

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        query = "SELECT body FROM rows WHERE kind = ? ORDER BY position"
        decode = msgspec.json.Decoder(kind).decode
        return [decode(body) for (body,) in self._db.execute(query, (kind.table,))]

    def commit(self, writes: Sequence[Write]) -> None:
        for write in writes:
            if isinstance(write, Removal):
                row = write.row
                self._db.execute(
                    "DELETE FROM rows WHERE kind = ? AND key = ?", (row.table, row.key)
                )
            else:
                self._db.execute(_PUT, (write.table, write.key, msgspec.json.encode(write)))
        self._db.commit()

    def _begin(self) -> None:
        found = self._format()
        check_format(self._path, found)
        if not found:
            self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute("BEGIN IMMEDIATE")
        if not found and not self._format():
            self._db.execute(_CREATE)
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _format(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchone()[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            raise unusable(self._path, error) from None
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise damaged(self._path, error) from None
