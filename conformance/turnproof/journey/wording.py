"""Calls, answers and values in the few words that a failure report has room for."""

from collections.abc import Iterator, Mapping

import msgspec

from turnproof.protocol.core import Message, Refusal
from turnproof.protocol.intent import IntentState, Prompt, Work, Worked
from turnproof.protocol.monitor import Added, AddTodo, Decision, Effect, Restore, State
from turnproof.protocol.runs import Operation, Projection
from turnproof.protocol.screen import Press
from turnproof.protocol.verbs import BY_PARAMS
from turnproof_reports.text import shorten

_UNSHOWN_FIELDS = {
    "native",
    "stored",
    "folder",
    "witness",
    "workspace",
    "allowed",
    "schema",
    "file",
    "probe",
}
_MAX_CHARACTERS = 500
_SHOWN_WORDS = 6


class Wording:
    """Shows each Todo by a short name, such as m1, in place of the target's id."""

    def __init__(self, usual_agent: str) -> None:
        self._usual_agent = usual_agent
        self._names: dict[str, str] = {}

    def learn_names(self, request: Message, answer: Message) -> None:
        if isinstance(request, AddTodo) and isinstance(answer, Added):
            self._name(answer.todo, request.kind[0])
        if isinstance(answer, IntentState):
            for checkpoint in answer.checkpoints:
                self._name(checkpoint.intent_hash, "h")
        if isinstance(answer, Effect):
            for successor in answer.successors:
                self._name(successor, "s")

    def call(self, request: Message) -> str:
        fields = _fields(request)
        if fields.get("agent") == self._usual_agent:
            del fields["agent"]
        if isinstance(request, Work):
            fields |= {"command": request.command[-1]} if request.command else {}
            fields |= {"files": len(request.files)} if request.files else {}
        if isinstance(request, Restore) and len(request.command) > _SHOWN_WORDS:
            fields["command"] = ["...", *request.command[-_SHOWN_WORDS:]]
        if isinstance(request, Press) and all(len(key) == 1 for key in request.keys):
            fields["keys"] = "".join(request.keys)
        return f"{BY_PARAMS[type(request)].method}({self._pairs(fields)})"

    def answer(self, answer: Message) -> str:
        match answer:
            case Refusal(problem=problem, code=code):
                native_code = f" ({shorten(code, 200)})" if code and code != problem else ""
                return f"refused: {problem}{native_code}"
            case Added(todo=todo):
                return self.value(todo)
            case Effect(outcome=outcome, successors=successors):
                return outcome + (f", successors={self.value(successors)}" if successors else "")
            case Decision(action=action, recovery=recovery):
                fields = _fields(answer)
                del fields["action"]
                if recovery is not None:
                    fields["recovery"] = "restore offered" if recovery.restore else "offered"
                return f"{action}, {self._pairs(fields)}"
            case State(todos=todos, records=records):
                return f"Todos: {len(todos)}, records: {self.value([r.kind for r in records])}"
            case Operation(status=status, reason=reason):
                return status + (self.answer(reason).removeprefix("refused") if reason else "")
            case Projection(status=status, permissions=permissions):
                turns = [outcome or "live" for outcome in answer.outcomes]
                shown: dict[str, object] = {"turns": turns, "offers": answer.offered}
                asked = {"permissions": [each.id for each in permissions]} if permissions else {}
                return f"{status}, {self._pairs(shown | asked)}"
            case Worked(receipt=receipt, tasks=tasks):
                return self.value(receipt) + (f", tasks={self.value(tasks)}" if tasks else "")
            case IntentState(current=current, authority=authority):
                shown = {"authority": authority, "items": current.items}
                return f"{self.value(current.id)} {current.status}, {self._pairs(shown)}"
            case Prompt(text=text):
                return self.value(text)
        return "accepted"

    def value(self, value: object) -> str:
        match value:
            case str():
                plain = value and " " not in value
                text = self._names.get(value, value if plain else repr(value))
            case bool() | None:
                text = str(value).lower()
            case Message():
                text = f"{type(value).__name__}({self._pairs(_fields(value))})"
            case Mapping():
                text = "{" + self._pairs(value) + "}"
            case list() | tuple():
                text = "[" + ", ".join(map(self.value, value)) + "]"
            case set() | frozenset():
                text = "{" + ", ".join(sorted(map(self.value, value))) + "}"
            case _:
                text = str(value)
        return shorten(text, _MAX_CHARACTERS)

    def differences(self, before: object, after: object, path: str = "") -> Iterator[str]:
        """Where two JSON values differ."""
        if isinstance(before, dict) and isinstance(after, dict):
            for key in before | after:
                inner = f"{path}.{self.value(key)}".lstrip(".")
                if key not in before:
                    yield f"{inner} was added"
                elif key not in after:
                    yield f"{inner} was removed"
                else:
                    yield from self.differences(before[key], after[key], inner)
        elif before != after:
            yield f"{path} went from {self.value(before)} to {self.value(after)}"

    def _name(self, todo: str, letter: str) -> None:
        taken = sum(name[0] == letter for name in self._names.values())
        self._names.setdefault(todo, f"{letter}{taken + 1}")

    def _pairs(self, fields: Mapping[str, object]) -> str:
        return ", ".join(f"{self.value(key)}={self.value(item)}" for key, item in fields.items())


def _fields(message: Message) -> dict[str, object]:
    given = msgspec.to_builtins(message)
    return {name: getattr(message, name) for name in given if name not in _UNSHOWN_FIELDS}
