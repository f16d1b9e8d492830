"""What `doctor` tells the writer of a preset, from the requests that the model has had."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from turnproof.wire.messages import NO_TOOL_YET, Identity
from turnproof.witness.model import ScriptedModel
from turnproof_reports.text import shorten

_SHELL = re.compile("shell|bash|command|exec|terminal|cmd", re.IGNORECASE)
_ARGUMENTS = ("command", "cmd", "commands", "command_line", "commandLine", "script")
_SAMPLES = {"boolean": False, "integer": 60_000, "number": 60_000}
_PROPOSAL = "These are not declared, and so stay untested. To test them, add to its file:"
_NUMBERS, _MOST_PROPOSED, _DEEPEST = ("integer", "number"), 60, 4
_AN_ID = re.compile(r"(^|_)id$|[a-z]Id$|url|number|email", re.IGNORECASE)
_ONLY_READS = re.compile(r"get|list|look|search|find|read|fetch|check|show|query", re.IGNORECASE)
_PLAIN_START = re.compile(r"\^?((?:[\w#@-]|\\[-_.#])*?)(?:\\d|\[0-9\]|\[[\w-]*0-9)")
_FORMS = {
    "uuid": "00000000-0000-4000-8000-abcdef{}",
    "date-time": "2030-01-01T00:00:00Z",
    "date": "2030-01-01",
    "email": "user{}@example.com",
    "url": "{{service_url}}/{}",
    "uri": "{{service_url}}/{}",
}


def hints(model: ScriptedModel, identity: Identity) -> Iterator[str]:
    if not model.routes:
        yield "It has not called the model. Point it to the URL that `open` or the preset names."
        return
    yield f"It called {shorten(', '.join(model.routes), 400)}"
    if unserved := ", ".join(dict.fromkeys(model.unserved)):
        yield f"The witness could not serve {shorten(unserved, 400)}"
    tools = {name: it for each in model.requests for name, it in each.request.tools.items()}
    yield (
        f"It offered the tools {shorten(', '.join(tools), 800)}" if tools else "It offered no tool."
    )
    stand_in, own = identity.gated_tool, [tool.name for tool in identity.own_tools.values()]
    shell = next(filter(None, (_table(*tool) for tool in tools.items())), None)
    if tools and stand_in and stand_in.name not in (*tools, NO_TOOL_YET):
        yield f"The gated tool, {stand_in.name}, is not among them."
    if stand_in and stand_in.name not in tools and shell:
        yield shell
    declared = [*own, *(each.name for each in (stand_in, identity.client_tool) if each)]
    if not (others := {name: it for name, it in tools.items() if name not in declared}):
        return
    if identity.speaks in ("acp", "terminal") and not own:  # a coding agent has dozens
        return
    lines = [line for tool in list(others.items())[:_MOST_PROPOSED] for line in own_table(*tool)]
    yield "\n".join([_PROPOSAL, *lines])


def own_table(name: str, schema: Any) -> list[str]:
    """Arguments that fit the schema, as far as that can be guessed."""
    schema = schema if isinstance(schema, dict) else {}
    fields = _resolved(schema, schema).get("properties") or {}
    # Only one need have the number, and an id is the likeliest to be passed on to the service.
    texts = [n for n, it in fields.items() if _kind_of(_resolved(it, schema)) == "string"]
    free = [n for n in texts if not {"enum", "const"} & _resolved(fields[n], schema).keys()]
    numbers = [n for n, it in fields.items() if _kind_of(_resolved(it, schema)) in _NUMBERS]
    marked = min([*free, *numbers], key=lambda n: not _AN_ID.search(n), default=None)
    wanted = [n for n in fields if n == marked or n in (schema.get("required") or ())]
    arguments = {n: _example(n, fields[n], schema, "{{n}}" if n == marked else "") for n in wanted}
    lines = ["", f"[tools.{_key(name)}]", f"arguments = {_toml(arguments)}"]
    if marked is None:
        lines[-1] += "  # put {{n}} in a value that reaches its service"
    if _ONLY_READS.match(name):
        return [*lines, "asks = false  # a guess from its name", "repeatable = true"]
    return [*lines, "asks = true  # false if it may run with no yes"]


def _resolved(field: Any, root: Any) -> dict[str, Any]:
    """Follows a reference, and takes the first choice that is not null."""
    field = field if isinstance(field, dict) else {}
    if (name := str(field.get("$ref", "")).rpartition("/")[2]) in root.get("$defs", ()):
        field = root["$defs"][name]
    choices = [
        it for it in field.get("anyOf") or field.get("oneOf") or () if _kind_of(it) != "null"
    ]
    return (
        _resolved(choices[0], root) if choices and "anyOf" not in choices[0] and not name else field
    )


def _example(name: str, field: Any, root: Any, mark: str, depth: int = 0) -> Any:
    field, inner = _resolved(field, root), partial(_example, root=root, mark="", depth=depth + 1)
    kind = _kind_of(field)
    if choices := field.get("enum") or ([field["const"]] if "const" in field else None):
        return choices[0]
    if kind in _NUMBERS:
        return mark or max(field.get("minimum", 1), field.get("exclusiveMinimum", 0) + 1)
    if kind == "array":
        return [inner(name, field.get("items"))] if depth < _DEEPEST else []
    if kind == "object":
        fields, required = field.get("properties") or {}, field.get("required") or ()
        return {n: inner(n, it) for n, it in fields.items() if n in required and depth < _DEEPEST}
    if kind == "boolean":
        return False
    number = mark or "100000"
    if start := _PLAIN_START.match(str(field.get("pattern", ""))):
        return start[1].replace("\\", "") + number
    about = f"{field.get('format', '')} {name}".lower()
    words = re.split(r"[ _]", about)
    form = next((form for word, form in _FORMS.items() if word in words), "test-{}")
    return form.replace("{}", number)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(name)} = {_toml(each)}" for name, each in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps("" if value is None else value, ensure_ascii=False)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def _table(name: str, schema: Any) -> str | None:
    fields = schema.get("properties") if isinstance(schema, dict) else None
    if not (_SHELL.search(name) and isinstance(fields, dict)):
        return None
    if (argument := next((each for each in _ARGUMENTS if each in fields), None)) is None:
        return None
    lines = ["This one looks like a shell:", "[shell-tool]", f"name = {json.dumps(name)}"]
    lines.append(f'argument = "{argument}"')
    if _kind_of(fields[argument]) == "array":  # of whole commands, or of one command's words
        lines.append("after = []" if argument == "commands" else 'after = ["sh", "-c"]')
    others = [each for each in schema.get("required") or () if each != argument]
    pairs = (f"{json.dumps(each)} = {json.dumps(_sample(fields.get(each)))}" for each in others)
    return "\n".join([*lines, f"extra = {{ {', '.join(pairs)} }}"] if others else lines)


def _kind_of(field: Any) -> str:
    kind = field.get("type") if isinstance(field, dict) else ""
    return str(kind[0] if isinstance(kind, list) and kind else kind).lower()


def _sample(field: Any) -> object:
    choices = field.get("enum") if isinstance(field, dict) else None
    return choices[0] if choices else _SAMPLES.get(_kind_of(field), "A test")
