"""What a Goal stores. The kernel decides on these, and the stores keep them."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

Kind = Literal["advancement", "monitor", "gate", "reminder"]
Status = Literal["open", "blocked", "deferred", "done", "archived"]
EffectKind = Literal["observation", "poll", "writeback", "debit"]
Moment = Annotated[datetime, Meta(tz=True)]

LONGEST_SPAN_S = 10 * 366 * 86_400


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    table: ClassVar[str]

    @property
    def key(self) -> str:
        raise NotImplementedError


class Goal(Row, frozen=True, kw_only=True):
    table = "goal"
    objective: str
    agents: tuple[str, ...]
    hard_leases: bool = False
    quota: int | None = None
    spent: int = 0
    todos_made: int = 0

    @property
    def key(self) -> str:
        return GOAL_KEY


class Todo(Row, frozen=True, kw_only=True):
    table = "todos"
    id: str
    text: str
    kind: Kind = "advancement"
    agent: str | None = None
    """Its owner, or the agent that a gate blocks. With none, it is anyone's or blocks everyone."""
    status: Status = "open"
    reason: str | None = None
    waits_for: str | None = None
    due: Moment | None = None
    """With none, a Monitor is due now."""
    every: Annotated[int, Meta(gt=0, le=LONGEST_SPAN_S)] = 3600
    generation: Annotated[int, Meta(ge=0)] = 0

    @property
    def key(self) -> str:
        return self.id


class Lease(Row, frozen=True, kw_only=True):
    table = "leases"
    todo: str
    agent: str
    token: str
    expires: Moment

    @property
    def key(self) -> str:
        return self.todo


class Effect(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A committed effect, with as much of its request as it takes to tell a retry from a clash."""

    id: str
    kind: EffectKind
    at: Moment
    todo: str | None = None
    result: str | None = None
    successor_text: str | None = None
    successor: str | None = None


class Turn(Row, frozen=True, kw_only=True):
    """A Turn holds its own effects, so that a decision never reads the Goal's whole history."""

    table = "turns"
    agent: str
    id: str
    bound: str | None = None
    bound_kind: Kind | None = None
    effects: tuple[Effect, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.agent}/{self.id}"


class Removal(Struct, frozen=True):
    row: Row


Write = Row | Removal
GOAL_KEY = "goal"
