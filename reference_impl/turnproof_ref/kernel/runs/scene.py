"""What a decision about a Run is given, and the writes that all of them share."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.facts import Facts
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.records import (
    Checkpoint,
    Entry,
    EntryKind,
    Operation,
    Reason,
    Request,
    Run,
    Turn,
    Write,
)

Line = tuple[EntryKind, str]


class Caller(Struct, frozen=True):
    """The process that asks."""

    token: str
    has_agent: bool
    preparing: bool
    """It is getting its agent ready for a Turn that is not admitted yet."""


class Scene(Struct, frozen=True):
    facts: Facts
    run: Run
    turn: Turn
    """The live Turn, or else the next one, unopened."""
    caller: Caller
    owner_is_alive: bool
    earlier: Operation | None = None
    """What is stored under the id of the request in hand."""
    previous: Checkpoint | None = None
    """With a request: the Checkpoint before the current one."""


def turn_in_hand(run: Run) -> Turn:
    """A heartbeat Turn's id cannot have a slash, so the two never clash."""
    return Turn(agent=run.agent, id=run.live or f"{run.id}/{run.turns + 1}", run=run.id)


def is_finished(run: Run) -> bool:
    return run.state in ("completed", "cancelled")


def is_fenced(scene: Scene) -> bool:
    return scene.owner_is_alive and scene.run.owner != scene.caller.token


def claimed(scene: Scene) -> Run:
    if is_fenced(scene):
        raise Refused(Problem.FENCED)
    return replace(scene.run, owner=scene.caller.token)


def owned(scene: Scene) -> Run:
    """For work that is under way. A replaced owner stays out, even when its successor is gone."""
    if scene.run.owner != scene.caller.token:
        raise Refused(Problem.FENCED)
    return scene.run


def carrying(scene: Scene, turn: str | None) -> Run:
    """Work on a Turn that was taken over stays out, even when its process owns the Run again."""
    if scene.run.live != turn:
        raise Refused(Problem.FENCED)
    return owned(scene)


def with_lines(run: Run, lines: Iterable[Line], turn: str | None = None) -> tuple[Write, ...]:
    entries = [
        Entry(run=run.id, number=number, kind=kind, text=text, turn=turn)
        for number, (kind, text) in enumerate(lines, run.entries)
    ]
    return (replace(run, entries=run.entries + len(entries)), *entries)


def pending(run: Run, request: Request) -> Operation:
    return Operation(run=run.id, request=request, status="pending")


def applied(run: Run, request: Request) -> Operation:
    return Operation(run=run.id, request=request, status="applied", turns=run.turns)


def not_applied(run_id: str, request: Request, reason: Reason) -> Operation:
    return Operation(run=run_id, request=request, status="not-applied", reason=reason)
