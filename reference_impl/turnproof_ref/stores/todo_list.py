"""A Markdown file's Todos. An edit touches their lines and leaves every other byte alone."""

import codecs
import itertools
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from turnproof_ref.records import Todo
from turnproof_ref.stores.port import StoreError
from turnproof_ref.stores.todo_line import Ambiguous, Item, line_of, parse_item, todo_of

MAX_BYTES = 4 * 1024 * 1024
MAX_LINE_CHARACTERS = 50_000

_LINE = re.compile(r"([^\r\n]*)(\r\n|\n|\r|\Z)")
_FENCE = re.compile(r"[\s>]*(?:[-*+]\s+|\d+[.)]\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_CONFLICT = re.compile(r"(<{7}|>{7}) ")
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}

_Settled = dict[str, tuple[Item, Todo]]
"""The lines that have their id, and so mean the same wherever they stand."""


class TodoList:
    def __init__(self, content: bytes, path: Path, earlier: "TodoList | None" = None) -> None:
        """Lines that are as in the `earlier` list are not read again."""
        self.content, self._path = content, path
        self._at = 0  # the line that an error is about
        self._bom = next(bom for bom in _ENCODINGS if content.startswith(bom))
        self._lines = [m.groups() for m in _LINE.finditer(self._decode(content)) if m[0]]
        self._items: dict[int, Item] = {}
        self._todos: dict[int, Todo] = {}
        known = earlier._settled if earlier else {}
        with self._explained():
            self._hidden = self._code_and_comments()
            for index, (text, _) in enumerate(self._lines):
                self._at = index
                if index in self._hidden:
                    continue
                if text in known:
                    self._items[index] = known[text][0]
                elif item := _item_on(text):
                    self._items[index] = item
            self._identify(known)
        self.by_id = {todo.id: todo for todo in self._todos.values()}

    @property
    def todos(self) -> list[Todo]:
        return list(self._todos.values())

    def edited(self, written: Sequence[Todo], removed: Collection[str]) -> bytes:
        """The new content. Tasks that people typed in get their ids written down."""
        newline = next((ending for _, ending in self._lines if ending), "\n")
        changes = {todo.id: todo for todo in written}
        lines = [text + ending for text, ending in self._lines]
        for index, old in self._todos.items():
            item, todo = self._items[index], changes.pop(old.id, old)
            if todo.id in removed:
                lines[index] = ""
            elif todo != old or not item.id:
                lines[index] = line_of(todo, item) + self._lines[index][1]
        if changes:
            place, blank = self._end_of_list(), Item(self._bullet(), " ", "", "", ())
            above = "".join(lines[:place])
            gap = newline if above and not above.endswith(("\n", "\r")) else ""
            gap += newline if not self._items and place and self._lines[-1][0].strip() else ""
            lines.insert(
                place, gap + "".join(line_of(t, blank) + newline for t in changes.values())
            )
        content = self._bom + "".join(lines).encode(_ENCODINGS[self._bom])
        self._check_size(content)
        return content

    def _decode(self, content: bytes) -> str:
        self._check_size(content)
        body, encoding = content[len(self._bom) :], _ENCODINGS[self._bom]
        try:
            text = body.decode(encoding)
        except UnicodeDecodeError as error:
            text = body[: error.start].decode(encoding) + "\0"
        if "\0" in text:
            self._at = text.count("\n", 0, text.index("\0"))
            with self._explained():
                raise Ambiguous("this is not UTF-8 text.", "Save the file as UTF-8.")
        return text

    def _check_size(self, content: bytes) -> None:
        if len(content) > MAX_BYTES:
            raise StoreError(
                f"{self._path} would be past the limit of {MAX_BYTES >> 20} MiB.",
                "Move finished Todos to another file, or use the sqlite store.",
            )

    def _code_and_comments(self) -> set[int]:
        """The lines of fenced code and of comments, where a task is only an example."""
        hidden: set[int] = set()
        closer: re.Pattern[str] | None = None
        opened = 0
        for index, (text, _) in enumerate(self._lines):
            if closer is not None:
                hidden.add(index)
                closer = None if closer.search(text) else closer
            elif fence := _FENCE.match(text):
                hidden.add(index)
                closer, opened = re.compile(rf"^[\s>]*{fence[1]}+\s*$"), index
            elif text.lstrip().startswith("<!--") and not re.match(r"\s*<!--\s*turnproof", text):
                hidden.add(index)
                closer, opened = None if "-->" in text else re.compile("-->"), index
        if closer is not None:
            self._at = opened
            raise Ambiguous("this code block or comment is never closed.", "Close it.")
        return hidden

    def _identify(self, known: _Settled) -> None:
        self._settled: _Settled = {}
        taken = {item.id for item in self._items.values()}
        seen: dict[str, int] = {}
        spare: dict[str, Iterator[str]] = {}
        for index, item in self._items.items():
            self._at = index
            todo_id = item.id or next(
                candidate
                for candidate in spare.setdefault(item.text, _ids_from_text(item.text))
                if candidate not in taken
            )
            taken.add(todo_id)
            if seen.setdefault(todo_id, index) != index:
                raise Ambiguous(
                    f"the id {todo_id} is on line {seen[todo_id] + 1} too.",
                    "Delete one of the lines, or the `id=` of the copy to make it a new Todo.",
                )
            text = self._lines[index][0]
            line = known.get(text) or (item, todo_of(item, todo_id))
            self._todos[index] = line[1]
            if item.id:
                self._settled[text] = line

    def _end_of_list(self) -> int:
        """After the last Todo and whatever is indented under it."""
        if not self._items:
            return len(self._lines)
        end = max(self._items) + 1
        for index in range(end, len(self._lines)):
            text = self._lines[index][0]
            in_block = index == end and {index - 1, index} <= self._hidden
            if in_block or (text.strip() and text[0].isspace()):
                end = index + 1
            elif text.strip():
                break
        return end

    def _bullet(self) -> str:
        leads = (item.lead.strip() for item in reversed(self._items.values()))
        return next((lead for lead in leads if lead in ("-", "*", "+")), "-") + " "

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Ambiguous as error:
            cause, next_step = error.args
            raise StoreError(f"{self._path}, line {self._at + 1}: {cause}", next_step) from None


def _item_on(text: str) -> Item | None:
    if _CONFLICT.match(text):
        raise Ambiguous("a merge conflict is not resolved.", "Resolve it.")
    if len(text) > MAX_LINE_CHARACTERS and ("[" in text[:100] or "<!--" in text):
        raise Ambiguous(f"it is past {MAX_LINE_CHARACTERS} characters.", "Shorten it.")
    return parse_item(text)


def _ids_from_text(text: str) -> Iterator[str]:
    """Stable from one read to the next, although nothing has been written yet."""
    return (f"todo-{zlib.crc32(f'{n} {text}'.encode()):08x}" for n in itertools.count())
