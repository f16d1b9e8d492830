"""A Turn's effects, their identities, and the phase that they add up to."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.records import Effect, Turn

Phase = Literal["poll_due", "work_due", "spend_due", "settled"]


class Receipt(Struct, frozen=True):
    effect: Effect
    replayed: bool


def effect_id(turn: Turn, step: str) -> str:
    return f"{turn.key}/{step}"


def poll_id(turn: Turn, monitor_id: str | None) -> str:
    """A quiet observation is a poll of no Monitor, and must not occupy a Monitor's identity."""
    return effect_id(turn, "poll" if monitor_id is None else f"poll/{monitor_id}")


def committed(turn: Turn, wanted_id: str) -> Effect | None:
    return next((effect for effect in turn.effects if effect.id == wanted_id), None)


def with_effect(turn: Turn, effect: Effect) -> Turn:
    return replace(turn, effects=(*turn.effects, effect))


def phase_of(turn: Turn) -> Phase:
    """Only effects on the bound Todo count: a quiet or auxiliary poll settles nothing."""
    done = {effect.kind for effect in turn.effects if effect.todo == turn.bound}
    if turn.bound_kind == "monitor":
        return "settled" if "poll" in done else "poll_due"
    if "debit" in done:
        return "settled"
    return "spend_due" if "writeback" in done else "work_due"
