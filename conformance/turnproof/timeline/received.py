"""A request to the model, as the evidence keeps it."""

from collections.abc import Iterator

from turnproof.timeline.events import Requested
from turnproof.timeline.request import Part
from turnproof_reports.evidence import Line, Received
from turnproof_reports.text import count

_MOST_MESSAGES, _MOST_CHARACTERS = 40, 400


def as_received(requested: Requested, number: int, form: str = "", answer: str = "") -> Received:
    return Received(
        number=number,
        format=form,
        answer=answer,
        is_aside=requested.is_side_request,
        lines=list(_lines(requested)),
        event=requested.number,
    )


def _lines(requested: Requested) -> Iterator[Line]:
    messages = requested.request.messages
    for place, message in enumerate(messages):
        faults = [each.why for each in requested.objections if each.message == place]
        if faults or place >= len(messages) - _MOST_MESSAGES:
            text = "\n".join(map(_in_words, message.parts[:_MOST_MESSAGES]))
            yield Line(place + 1, message.role, text, "; ".join(faults[:3]) or None)


def _in_words(part: Part) -> str:
    text, half = part.text, _MOST_CHARACTERS // 2
    if (left_out := len(text) - _MOST_CHARACTERS) > half:
        text = f"{text[:half]} [{count(left_out, 'more character')}] {text[-half:]}"
    text = text.encode(errors="backslashreplace").decode()
    labels = {
        "call": f"call {part.id:.80} of {part.name:.80}: ",
        "result": f"{'failed ' if part.is_error else ''}result of {part.id:.80}: ",
        "reasoning": f"{'signed' if part.signature else 'unsigned'} reasoning: ",
    }
    return labels.get(part.kind, "") + text
