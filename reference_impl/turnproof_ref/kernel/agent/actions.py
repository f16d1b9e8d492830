"""What a call asks for, and whether the person has already said yes to it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from turnproof_ref.kernel.agent.api import Json, Tool, arguments_of
from turnproof_ref.kernel.agent.entries import Answer, Call, Entry, Grant, Mode, Result, Said

MOST_IN_A_CIRCLE = 5


def _with_a_text(name: str, description: str, argument: str) -> Tool:
    schema = {"type": "object", "properties": {argument: {"type": "string"}}}
    return Tool(name, description, schema | {"required": [argument]})


SHELL = _with_a_text("shell", "Runs a command line in the project's folder.", "command")
DELEGATE = _with_a_text("delegate", "Has a helper do a task, and gives its answer.", "prompt")


class Command(NamedTuple):
    line: str


class Task(NamedTuple):
    prompt: str


class ServerCall(NamedTuple):
    tool: str
    arguments: Json


Action = Command | Task | ServerCall


class BadCall(Exception):
    """Its text is for the model."""


def action_of(call: Call, offered: Collection[str]) -> Action:
    if call.name not in offered:
        raise BadCall(f"There is no tool named {call.name!r}, and nothing ran.")
    if (arguments := arguments_of(call)) is None:
        raise BadCall("The arguments are not a JSON object, and nothing ran.")
    if call.name == SHELL.name:
        return Command(_text_in(arguments, "command"))
    if call.name == DELEGATE.name:
        return Task(_text_in(arguments, "prompt"))
    return ServerCall(call.name, arguments)


def needs_asking(action: Action, entries: Sequence[Entry]) -> bool:
    """A grant is for the very line, since any part of a line can start another program."""
    granted = [entry.line for entry in entries if isinstance(entry, Grant)]
    if isinstance(action, Command):
        return action.line not in granted
    return not isinstance(action, Task)  # a subagent's own calls are asked for


def mode_of(entries: Sequence[Entry]) -> str:
    return next((entry.name for entry in reversed(entries) if isinstance(entry, Mode)), "ask")


def is_going_in_circles(entries: Sequence[Entry]) -> bool:
    """Whether the Turn's last answers have all had the same calls, and each of those has failed."""
    answers: list[list[tuple[str, str]]] = []
    for entry in reversed(entries):
        if isinstance(entry, Said) or (isinstance(entry, Result) and not entry.is_error):
            return False
        if isinstance(entry, Answer):
            answers.append([(call.name, call.arguments) for call in entry.calls])
        if len(answers) == MOST_IN_A_CIRCLE:
            return all(each == answers[0] for each in answers)
    return False


def _text_in(arguments: Json, name: str) -> str:
    if not isinstance(text := arguments.get(name), str) or not text.strip():
        raise BadCall(f"The call has no text under `{name}`, and nothing ran.")
    return text
