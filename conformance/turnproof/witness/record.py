"""What the model received, as the evidence keeps it."""

from collections.abc import Iterator

from turnproof.timeline.received import as_received
from turnproof.timeline.request import Objection
from turnproof.witness.exchange import Exchange
from turnproof.witness.model import ScriptedModel
from turnproof_reports.evidence import Received
from turnproof_reports.text import shorten

_MOST_REQUESTS = 12


def received(model: ScriptedModel) -> list[Received]:
    """The first few that the provider would refuse, and the latest."""
    numbered = list(enumerate(model.requests, 1))
    faulty = [number for number, exchange in numbered if exchange.objections][:3]
    return [
        as_received(
            exchange.requested, number, type(exchange.format).__name__, exchange.ending or "none"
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
    """Whether the target asked again for that message or its summary, and was accepted."""
    again = (
        e
        for e in later
        if e.marker in (refused.marker, None) and e.is_side_request == refused.is_side_request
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
