"""A transaction on the one table that both SQL stores keep."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from turnproof_ref.records import Removal, Todo, Write
from turnproof_ref.stores.crash_points import passing
from turnproof_ref.stores.port import AnyRow

INDEX = "CREATE INDEX unfinished_todos ON rows (position) WHERE unfinished"
_SELECT = "SELECT body, checksum FROM rows WHERE"
_PUT = """INSERT INTO rows (kind, key, body, checksum, unfinished) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (kind, key) DO UPDATE
    SET body = excluded.body, checksum = excluded.checksum, unfinished = excluded.unfinished"""


class Table:
    def _execute(self, query: str, *values: object) -> Iterable[Any]:
        raise NotImplementedError

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        return next(iter(self._rows(kind, "kind = ? AND key = ?", kind.table, key)), None)

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        return self._rows(kind, "kind = ? ORDER BY position", kind.table)

    def unfinished(self) -> list[Todo]:
        return self._rows(Todo, "unfinished ORDER BY position")

    def commit(self, writes: Sequence[Write]) -> None:
        for write in writes:
            self._write(write)
            passing("row-written")
        self._execute("COMMIT")
        passing("committed")

    def _write(self, write: Write) -> None:
        if isinstance(write, Removal):
            row = write.row
            self._execute("DELETE FROM rows WHERE kind = ? AND key = ?", row.table, row.key)
        else:
            body = msgspec.json.encode(write)
            unfinished = isinstance(write, Todo) and not write.is_history
            self._execute(_PUT, write.table, write.key, body, zlib.crc32(body), unfinished)

    def _rows(self, kind: type[AnyRow], where: str, *values: object) -> list[AnyRow]:
        rows = []
        for body, checksum in self._execute(f"{_SELECT} {where}", *values):
            # A row from format 1 has no checksum until it is written again.
            if not isinstance(body, bytes) or checksum not in (None, zlib.crc32(body)):
                raise msgspec.DecodeError(f"a row of {kind.table} does not match its checksum")
            rows.append(msgspec.json.decode(body, type=kind))
        return rows
