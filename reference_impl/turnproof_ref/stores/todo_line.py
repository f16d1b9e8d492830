"""One Todo as one line of a Markdown task list, with its other fields in a comment."""

import re
from typing import NamedTuple

import msgspec

from turnproof_ref.records import Todo

MARKER = re.compile(r"<!--\s*turnproof(?=\s|-->|$)", re.IGNORECASE)

_ITEM = re.compile(
    r"(?P<lead>[\s>]*(?:[-*+]|\d{1,9}[.)]))(?P<gap>\s*)\[(?P<box>[^\]]{0,3})\](?P<rest>.*)"
)
_FIELD = re.compile(r'\s*(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|[^\s"]+)(?=\s|$)')
_BARE_VALUE = re.compile(r"\w+(?:[-:.+]\w+)*")
_MARKUP = re.compile(r"[\\`*\[\]<&~]|(?<![^\W_])_|_(?![^\W_])")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_FIELDS = [name for name in Todo.__struct_fields__ if name != "text"]


class Ambiguous(Exception):
    """Its arguments are the cause and the next step."""


class Item(NamedTuple):
    """A line in the pieces that survive when its Todo changes."""

    lead: str
    box: str
    text: str
    tail: str
    fields: tuple[tuple[str, str], ...]
    id: str | None = None


def parse_item(line: str) -> Item | None:
    """None for a line of prose."""
    markers = list(MARKER.finditer(line))
    markers = [m for m in markers if not _is_quoted(line, m.start())]
    match = _ITEM.fullmatch(line)
    if match is None or (not markers and not _looks_like_a_task(match)):
        if markers:
            raise Ambiguous(
                "a Todo's comment is on a line that is no task.",
                "Keep each Todo on one line: `- [ ] text <!-- turnproof ... -->`.",
            )
        return None
    if match["box"] not in (" ", "\xa0", "x", "X"):
        raise Ambiguous(f"[{match['box']}] is neither open nor done.", "Write [ ] or [x].")
    if len(markers) > 1:
        raise Ambiguous("two Todos are on one line.", "Give each its own line.")
    text, comment, tail = match["rest"], "", ""
    if markers:
        text = line[match.start("rest") : markers[0].start()]
        comment, closed, tail = line[markers[0].end() :].partition("-->")
        if not closed:
            raise Ambiguous("the Todo's comment is not closed.", "End it with --> on this line.")
    if not text.strip():
        if markers:
            raise Ambiguous("the Todo has no text.", "Put its text before the comment.")
        return None
    lead = match["lead"] + (match["gap"] or " ")
    fields = _parse_fields(comment)
    return Item(lead, match["box"], text.strip(), tail, tuple(fields.items()), fields.get("id"))


def todo_of(item: Item, todo_id: str) -> Todo:
    fields = {**dict(item.fields), "id": todo_id, "text": _ESCAPED.sub(r"\1", item.text)}
    if item.box in "xX":
        fields["status"] = "archived" if fields.get("status") == "archived" else "done"
    elif fields.get("status") == "done":
        raise Ambiguous("the box is open, and the comment says done.", "Remove `status=done`.")
    try:
        return msgspec.convert(fields, Todo, strict=False)
    except msgspec.ValidationError as error:
        raise Ambiguous(
            f"{str(error).replace('$.', '')}.",
            "kind is advancement, monitor, gate or reminder; status is blocked, deferred or "
            "archived; due is like 2030-01-31T09:00:00Z; every is in seconds.",
        ) from None


def line_of(todo: Todo, old: Item) -> str:
    """The line for a Todo, in the style of the line that it replaces."""
    same_text = _ESCAPED.sub(r"\1", old.text) == todo.text
    text = old.text if same_text else _MARKUP.sub(r"\\\g<0>", todo.text)
    ticked = todo.status == "done" or (todo.status == "archived" and old.box in "xX")
    box = " " if not ticked else old.box if old.box in "xX" else "x"
    fields = msgspec.to_builtins(todo)
    del fields["text"]
    if todo.status == "done":
        del fields["status"]
    comment = " ".join(f"{name}={_value(value)}" for name, value in fields.items())
    return f"{old.lead}[{box}] {text} <!-- turnproof {comment} -->{old.tail}"


def _looks_like_a_task(match: re.Match[str]) -> bool:
    """Tells `- [?] text` from `- [1] a footnote` and `- [x](a link)`."""
    box, rest = match["box"].strip(), match["rest"]
    return not rest.startswith(("(", "[")) and (box.lower() == "x" or not box.isalnum())


def _is_quoted(line: str, position: int) -> bool:
    """Escaped or in a code span, as when a person writes about the comments."""
    before = line[:position]
    if (len(before) - len(before.rstrip("\\"))) % 2:
        return True
    return (
        _ESCAPED.sub("", before).count("`") % 2 == 1 and "`" in line[position:].partition("-->")[2]
    )


def _parse_fields(comment: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    position = 0
    while comment[position:].strip():
        match = _FIELD.match(comment, position)
        if match is None:
            raise Ambiguous(
                f"cannot read `{comment[position:].strip()[:40]}` in the Todo's comment.",
                'Write name=value, or name="several words".',
            )
        name, value, position = match[1].lower(), match[2], match.end()
        if name not in _FIELDS or name in fields:
            raise Ambiguous(
                f"the field `{name}` is {'there twice' if name in fields else 'unknown'}.",
                f"Use each of these at most once: {', '.join(_FIELDS)}.",
            )
        fields[name] = _unquoted(value.lower() if name in ("kind", "status") else value)
    return fields


def _unquoted(value: str) -> str:
    try:
        return msgspec.json.decode(value, type=str) if value.startswith('"') else value
    except msgspec.DecodeError:
        raise Ambiguous(f"cannot read {value[:40]}.", "Write a backslash as \\\\.") from None


def _value(value: object) -> str:
    if _BARE_VALUE.fullmatch(str(value)):
        return str(value)
    quoted = msgspec.json.encode(value).decode()
    return re.sub("[<>`]|-(?=-)", lambda match: f"\\u{ord(match[0]):04x}", quoted)
