"""How the calls of a target's own tools are known again, and how they are shown.

The checks know a call by a name such as job001 in its text. A real tool takes only its own
arguments, so such a call has six digits in them instead, and its name is job481516. Text that
comes from the target gets that name written in, behind a mark, and loses it again for the reports.
"""

import json
import random
import re
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from turnproof.timeline.request import ModelMessage, ModelRequest, Part

_DIGITS = re.compile(r"(?<!\d)(?<!\d\.)\d{6,}")  # but not the microseconds of a time
_WRITTEN_IN = re.compile(r"~(?:job|outcome)(?=\d{6})")
OWN_CALL = re.compile(r"job\d{6}")
_MOST_SHOWN = 80


class OwnCalls:
    def __init__(self) -> None:
        self._labels: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        """For each run of digits that has a call's number in it, that number."""

    def new_number(self) -> str:
        """It is random, so that a store which outlasts the target does not meet it twice."""
        while (number := str(random.randrange(100_000, 1_000_000))) in self._numbers:
            pass
        self._numbers[number] = number
        return number

    def add(self, number: str, tool: str, arguments: Mapping[str, Any]) -> str:
        """Gives the call's name."""
        runs = _DIGITS.findall(json.dumps(arguments))
        self._numbers |= {run: number for run in runs if number in run}
        shown = (f"{name}={json.dumps(it, ensure_ascii=False)}" for name, it in arguments.items())
        pairs = [each for each in shown if number in each or len(each) <= _MOST_SHOWN]
        self._labels[name := f"job{number}"] = f"{tool}({', '.join(pairs)})"
        return name

    def names_in(self, text: str) -> list[str]:
        return list(dict.fromkeys(OWN_CALL.findall(self.named(text))))

    def named(self, text: str, prefix: str = "job") -> str:
        """With the name of each call written in."""

        def with_its_name(run: re.Match[str]) -> str:
            number = self._numbers.get(run[0])
            return run[0].replace(number, f"~{prefix}{number}", 1) if number else run[0]

        return _DIGITS.sub(with_its_name, text) if self._numbers else text

    def named_request(self, request: ModelRequest) -> ModelRequest:
        """A number in a result is that call's output."""

        def named(part: Part) -> Part:
            prefix = "outcome" if part.kind == "result" else "job"
            return replace(part, text=self.named(part.text, prefix))

        if not self._numbers:
            return request
        messages = [ModelMessage(m.role, list(map(named, m.parts))) for m in request.messages]
        return replace(request, messages=messages)

    def in_plain_words(self, text: str) -> str:
        """As the target wrote it, and with each call that we name spelt out."""
        return OWN_CALL.sub(lambda name: self._labels.get(name[0], name[0]), unnamed(text))

    def __bool__(self) -> bool:
        return bool(self._labels)


def unnamed(text: str) -> str:
    return _WRITTEN_IN.sub("", text)
