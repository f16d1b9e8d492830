"""The Todos in a `TODO.md` that people edit, and everything else in the file store.

A commit stages the new list beside the old, commits its Todo writes in the file store's head,
and then moves the staged list into place. A staged list that the head names is therefore a
committed one, and the next transaction finishes the move.
"""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from turnproof_ref.records import Removal, Row, Todo, Write
from turnproof_ref.stores.crash_points import passing
from turnproof_ref.stores.disk import replace_synced, sync_folder, write_synced
from turnproof_ref.stores.file import FileStore, FileTransaction
from turnproof_ref.stores.port import AnyRow, StoreError
from turnproof_ref.stores.presence import OnOneMachine
from turnproof_ref.stores.todo_list import MAX_BYTES, TodoList

LIST_NAME = "TODO.md"
_NEW_LIST = b"# Todo\n"


class _ListEdit(Row, frozen=True, kw_only=True):
    """The latest change to the list."""

    table = "list-edit"
    key_field = "table"  # there is only one
    number: int = 0
    written: tuple[Todo, ...] = ()
    removed: tuple[str, ...] = ()


class MarkdownStore(OnOneMachine):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._rest = FileStore(path)
        self._last: TodoList | None = None

    @contextmanager
    def transaction(self) -> Iterator["MarkdownTransaction"]:
        with self._rest.transaction() as rest:
            list_path = _list_in(self._path.parent.parent)
            if not self._path.exists() and not list_path.exists():
                write_synced(list_path, _NEW_LIST)
            yield MarkdownTransaction(rest, list_path, self._parsed)

    def close(self) -> None:
        self._rest.close()

    def _parsed(self, content: bytes, path: Path) -> TodoList:
        """The list is read in every transaction, and has mostly not changed."""
        if self._last is None or self._last.content != content:
            self._last = TodoList(content, path, self._last)
        return self._last


class MarkdownTransaction:
    def __init__(
        self, rest: FileTransaction, path: Path, parsed: Callable[[bytes, Path], TodoList]
    ) -> None:
        self._rest = rest
        self._parsed = parsed
        self._path = path
        self._latest = rest.get(_ListEdit, _ListEdit.table) or _ListEdit()
        if self._staged(self._latest).exists():
            self._put_in_place(self._latest, staged_from=None)
        self._content = self._read()
        self._list = parsed(self._content, path)

    def get(self, kind: type[AnyRow], key: str) -> AnyRow | None:
        if kind is Todo:
            return cast(AnyRow | None, self._list.by_id.get(key))
        return self._rest.get(kind, key)

    def scan(self, kind: type[AnyRow]) -> list[AnyRow]:
        return cast(list[AnyRow], self._list.todos) if kind is Todo else self._rest.scan(kind)

    def unfinished(self) -> list[Todo]:
        return [todo for todo in self._list.todos if not todo.is_history]

    def commit(self, writes: Sequence[Write]) -> None:
        removals = [w for w in writes if isinstance(w, Removal) and isinstance(w.row, Todo)]
        edit = _ListEdit(
            number=self._latest.number + 1,
            written=tuple(w for w in writes if isinstance(w, Todo)),
            removed=tuple(removal.row.key for removal in removals),
        )
        others = [w for w in writes if not isinstance(w, Todo) and w not in removals]
        content = self._list.edited(edit.written, edit.removed)
        if content == self._content:
            self._rest.commit(others)
            return
        self._stage(edit, content)
        passing("list-staged")
        self._rest.commit([*others, edit])
        self._put_in_place(edit, staged_from=self._content)
        passing("list-replaced")

    def _put_in_place(self, edit: _ListEdit, staged_from: bytes | None) -> None:
        """If a person has saved the list since it was staged, the edit goes on top of theirs."""
        if (current := self._read()) != staged_from:
            theirs = self._parsed(current, self._path)
            self._stage(edit, theirs.edited(edit.written, edit.removed))
        replace_synced(self._staged(edit), self._path)

    def _stage(self, edit: _ListEdit, content: bytes) -> None:
        staged = self._staged(edit)
        write_synced(staged, content)
        staged.chmod(stat.S_IMODE(self._path.stat().st_mode) | stat.S_IWUSR)
        sync_folder(staged.parent)

    def _staged(self, edit: _ListEdit) -> Path:
        return self._path.with_name(f".{self._path.name}.staged-{edit.number}")

    def _read(self) -> bytes:
        try:
            with self._path.open("rb") as file:
                return file.read(MAX_BYTES + 1)
        except FileNotFoundError:
            raise StoreError(
                f"{self._path} is missing.", "Put it back, or make an empty one for no Todos."
            ) from None


def _list_in(folder: Path) -> Path:
    """`todo.md` will do as well, and a link is followed so that replacing it does not cut it."""
    names = [LIST_NAME] if (folder / LIST_NAME).exists() else sorted(os.listdir(folder))  # noqa: PTH208
    found = next((name for name in names if name.lower() == LIST_NAME.lower()), LIST_NAME)
    return (folder / found).resolve() if (folder / found).is_symlink() else folder / found
