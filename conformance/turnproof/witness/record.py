"""What the model received, as the evidence keeps it."""

from collections.abc import Iterator

from turnproof.timeline.request import Objection, Part
from turnproof.witness.exchange import Exchange
from turnproof.witness.model import ScriptedModel
from turnproof_reports.evidence import Line, Received
from turnproof_reports.text import count, shorten

_MOST_REQUESTS, _MOST_MESSAGES, _MOST_CHARACTERS = 12, 40, 400


def received(model: ScriptedModel) -> list[Received]:
    """The first few that the provider would refuse, and the latest."""
    numbered = list(enumerate(model.requests, 1))
    faulty = [number for number, exchange in numbered if exchange.objections][:3]
    return [
        Received(
            number=number,
            format=type(exchange.format).__name__,
            answer=exchange.ending or "none",
            is_aside=exchange.is_side_request,
            lines=list(_lines(exchange)),
        )
        for number, exchange in numbered
        if number in faulty or number > len(numbered) - _MOST_REQUESTS
    ]


def objection_lines(model: ScriptedModel, about_reasoning: bool | None = None) -> list[str]:
    """Lists the objections that are the target's fault, once each however often they recur."""
    lines: dict[str, str] = {}
    for line, objection, is_a_fault in _objections(model):
        if is_a_fault and about_reasoning in (None, objection.is_about_reasoning):
            lines.setdefault(objection.why, line)
    return list(lines.values())


def _objections(model: ScriptedModel) -> Iterator[tuple[str, Objection, bool]]:
    """Each in words, and whether it is a fault. An error that was not sent could not be caught."""
    for number, exchange in enumerate(model.requests, 1):
        for each in exchange.objections:
            is_excused = each.may_be_caught and (
                not exchange.was_refused_as_invalid or _is_mended(exchange, model.requests[number:])
            )
            yield f"request {number}, message {each.message + 1}: {each.why}", each, not is_excused


def _is_mended(refused: Exchange, later: list[Exchange]) -> bool:
    """Whether the target asked again for the same message, in a way that the provider accepts."""
    again = (
        e
        for e in later
        if (e.marker, e.is_side_request) == (refused.marker, refused.is_side_request)
    )
    return any(not each.objections for each in again)


def remarks(model: ScriptedModel) -> Iterator[str]:
    for line, _, is_a_fault in _objections(model):
        if not model.is_strict:
            yield f"The provider would have refused {shorten(line, 300)}."
            break
        if not is_a_fault:
            yield f"The provider refused {shorten(line, 300)}. The target recovered from that."
            break
    if unserved := list(dict.fromkeys(model.unserved)):
        yield f"The witness could not serve {shorten(', '.join(unserved), 400)}."


def _lines(exchange: Exchange) -> Iterator[Line]:
    messages = exchange.request.messages
    for place, message in enumerate(messages):
        faults = [each.why for each in exchange.objections if each.message == place]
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
