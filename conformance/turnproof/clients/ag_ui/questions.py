"""The interrupts that end a run, as permission requests, and the entries that answer them."""

import json
from functools import reduce
from typing import Any, Self

from turnproof.base.errors import Inconclusive
from turnproof.clients.ag_ui.file import AnswerForm
from turnproof.clients.ag_ui.history import History
from turnproof.clients.browser.tab import Pause, Question, named
from turnproof.clients.posting import Json
from turnproof_reports.text import shorten


class Interrupts(Pause):
    """AG-UI resumes a run only with an answer to each of its interrupts."""

    run: str = ""

    @classmethod
    def of(
        cls, run: str, interrupts: list[Json], history: History, answer: AnswerForm | None
    ) -> Self:
        asked = (one for each in interrupts for one in _questions_in(each, history, answer))
        return cls(named(asked), history.as_input(), run=run)

    @property
    def abandoning(self) -> list[Json]:
        names = dict.fromkeys(each.request["id"] for each in self.questions.values())
        return [{"interruptId": name, "status": "cancelled"} for name in names]

    def entries(self, answers: dict[str, bool], shape: AnswerForm | None) -> list[Json]:
        """In the order of the answers. A question with none is denied."""
        payloads: dict[str, list[Any]] = {self.questions[n].request["id"]: [] for n in answers}
        for name, question in self.questions.items():
            payload = payload_for(question.request, shape, allow=answers.get(name, False))
            payloads.setdefault(question.request["id"], []).append(payload)
        return [
            {"interruptId": name, "status": "resolved", "payload": reduce(_joined, parts)}
            for name, parts in payloads.items()
        ]


def payload_for(interrupt: Json, shape: AnswerForm | None, *, allow: bool) -> Any:
    """It never guesses. A guess could turn a denial into a yes, and the server get the blame."""
    if shape is not None:
        return shape.allow if allow else shape.deny
    schema = interrupt.get("responseSchema") or {}
    forms = [schema, *(schema.get("oneOf") or ()), *(schema.get("anyOf") or ())]
    if any("approved" in (form.get("properties") or ()) for form in forms):
        return {"approved": allow}
    if schema.get("type") == "boolean":
        return allow
    raise Inconclusive(
        f"The interrupt does not say how to answer it: {shorten(json.dumps(interrupt), 800)}",
        "Give the file an [answer], with the payloads that your client sends as allow and deny.",
    )


def _questions_in(interrupt: Json, history: History, answer: AnswerForm | None) -> list[Question]:
    """The person also sees the calls that were streamed. If none is named, it may be for any."""
    listed: Any = interrupt
    for field in answer.calls.split(".") if answer and answer.calls else ():
        listed = listed.get(field) if isinstance(listed, dict) else None
    if listed and isinstance(listed, list):
        return [Question(interrupt, json.dumps(each)) for each in listed]
    if call := history.calls.get(interrupt.get("toolCallId") or ""):
        calls = [call["function"]]
    else:
        calls, words = [each["function"] for each in history.open_calls()], json.dumps(interrupt)
        meant = [c for c in calls if all(json.dumps(v)[1:-1] in words for v in _texts_of(c))]
        calls = meant or calls
    return [Question(interrupt, json.dumps(interrupt | {"calls": calls}), max(len(calls), 1))]


def _texts_of(function: Json) -> list[str]:
    try:
        return [
            each for each in json.loads(function["arguments"]).values() if isinstance(each, str)
        ]
    except (ValueError, AttributeError):
        return [function["arguments"]]


def _joined(first: Any, second: Any) -> Any:
    """The answers for the calls of one interrupt: their lists, end to end."""
    if isinstance(first, dict) and isinstance(second, dict):
        return second | {name: _joined(first[name], second.get(name)) for name in first}
    return first + second if isinstance(first, list) and isinstance(second, list) else first
