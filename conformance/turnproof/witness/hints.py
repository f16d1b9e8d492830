"""What `doctor` tells the writer of a preset, from the requests that the model has had."""

import json
import re
from collections.abc import Iterator
from typing import Any

from turnproof.wire.messages import Identity
from turnproof.witness.model import ScriptedModel
from turnproof_reports.text import shorten

_SHELL = re.compile("shell|bash|command|exec|terminal|cmd", re.IGNORECASE)
_ARGUMENTS = ("command", "cmd", "commands", "command_line", "commandLine", "script")
_SAMPLES = {"boolean": False, "integer": 60_000, "number": 60_000}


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
    if tools and identity.gated_tool and identity.gated_tool.name not in tools:
        table = next(filter(None, (_table(*tool) for tool in tools.items())), None)
        yield f"The gated tool is not among them. {table or 'None of them looks like a shell.'}"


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
    return str(field.get("type")).lower() if isinstance(field, dict) else ""


def _sample(field: Any) -> object:
    choices = field.get("enum") if isinstance(field, dict) else None
    return choices[0] if choices else _SAMPLES.get(_kind_of(field), "A test")
