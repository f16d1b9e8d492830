"""What a Goal stores. The kernel decides on these, and the stores keep them."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

Kind = Literal["advancement", "monitor", "gate", "reminder"]
Status = Literal["open", "blocked", "deferred", "done", "archived"]
EffectKind = Literal["observation", "poll", "writeback", "debit"]
Outcome = Literal["completed", "cancelled", "failed"]
Action = Literal[
    "send",
    "interrupt",
    "allow",
    "deny",
    "end",
    "cancel",
    "resume",
    "take_over",
    "approve",
    "correct",
]
Change = Literal["ADD", "MODIFY", "REPLACE", "RETRACT", "SUPERSEDE", "ROLLBACK", "NONE", "UNCLEAR"]
WorkKind = Literal["plan", "discovery", "packet", "artifact", "verification", "git", "call"]
EntryKind = Literal["person", "prompt", "agent", "tool", "output", "step", "notice", Outcome]
Moment = Annotated[datetime, Meta(tz=True)]

LONGEST_SPAN_S = 10 * 366 * 86_400


class Row(
    Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True, gc=False
):
    table: ClassVar[str]
    key_field: ClassVar[str] = "id"

    @property
    def is_history(self) -> bool:
        """Such rows grow in number for ever, and no decision reads them all."""
        return True

    @property
    def key(self) -> str:
        """What tells it from the other rows of its table."""
        return str(getattr(self, self.key_field))


class Goal(Row, frozen=True, kw_only=True):
    table = "goal"
    objective: str
    agents: tuple[str, ...]
    hard_leases: bool = False
    quota: int | None = None
    spent: int = 0
    todos_made: int = 0
    runs_made: int = 0
    checkpoints_made: int = 0
    tasks_made: int = 0
    receipts_made: int = 0
    epoch: int = 0
    """That of the newest lease."""
    id: str | None = None
    """It gets this and its workspace with its first Checkpoint."""
    workspace: str | None = None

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
    probe: str | None = None
    """The command line with which a scheduler observes a Monitor."""

    @property
    def is_history(self) -> bool:
        return self.status in ("done", "archived")


class Lease(Row, frozen=True, kw_only=True):
    table = "leases"
    key_field = "todo"
    todo: str
    agent: str
    token: str
    expires: Moment
    epoch: int = 0
    """Greater than that of every earlier lease, so that it fences their holders out."""


class Dispatch(Row, frozen=True, kw_only=True):
    """What the schedulers know of a Monitor, or of a successor that one of its polls made."""

    table = "dispatches"
    key_field = "todo"

    todo: str
    number: int = 0
    """How many Turns they have opened for it."""
    runner: str | None = None
    """The scheduler that has it now."""
    result: str | None = None
    """The hash of the Monitor's last output."""
    output: str = ""
    """The end of the output that made the successor."""


class Effect(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A committed effect, with as much of its request as it takes to tell a retry from a clash."""

    id: str
    kind: EffectKind
    at: Moment
    todo: str | None = None
    result: str | None = None
    successor_text: str | None = None
    successor: str | None = None
    checkpoint: str | None = None


class Turn(Row, frozen=True, kw_only=True):
    """A Turn holds its own effects, so that a decision never reads the Goal's whole history."""

    table = "turns"
    agent: str
    id: str
    bound: str | None = None
    bound_kind: Kind | None = None
    effects: tuple[Effect, ...] = ()
    run: str | None = None
    """The Run whose send or Step opened it. A heartbeat Turn has none, and no outcome."""
    outcome: Outcome | None = None
    checkpoint: str | None = None
    """The one that was in force when it was admitted."""

    @property
    def key(self) -> str:
        return f"{self.agent}/{self.id}"


class Reason(Struct, frozen=True, omit_defaults=True):
    problem: str
    detail: str | None = None


class Request(Struct, frozen=True, omit_defaults=True):
    """What a client asks of a Run, under an id of its own choice."""

    id: str
    action: Action
    text: str | None = None
    target: str | None = None
    """The Turn to interrupt, the permission request to answer, or the Checkpoint."""


class Operation(Row, frozen=True, kw_only=True):
    """It is stored when it settles, and never changes after that."""

    table = "operations"
    run: str
    request: Request
    status: Literal["pending", "applied", "not-applied"]
    reason: Reason | None = None
    turns: int = 0
    """How many Turns its Run had when it settled, by which a client knows an older Projection."""

    @property
    def key(self) -> str:
        return self.request.id


class Step(Struct, frozen=True, omit_defaults=True):
    kind: Literal["agent", "interactive"]
    title: str
    prompt: str = ""


class Permission(Struct, frozen=True, omit_defaults=True):
    id: str
    call: str
    allowed: bool | None = None


class Run(Row, frozen=True, kw_only=True):
    table = "runs"
    id: str
    agent: str
    title: str
    steps: tuple[Step, ...]
    step: int = 0
    state: Literal["active", "halted", "completed", "cancelled"] = "active"
    reason: Reason | None = None
    """Why it is halted."""
    owner: str | None = None
    """The one process that may drive it."""
    conversation: str | None = None
    """The agent's own id for what has been said."""
    live: str | None = None
    """The admitted Turn that has no outcome yet."""
    checkpoint: str | None = None
    """The one that the live Turn was admitted under."""
    permissions: tuple[Permission, ...] = ()
    waiting: tuple[Request, ...] = ()
    """Those that settle when the live Turn ends."""
    turns: int = 0
    entries: int = 0
    asked: int = 0


class Entry(Row, frozen=True, kw_only=True):
    """A piece of a Run's transcript. A streamed reply is several in a row."""

    table = "entries"
    run: str
    number: int
    kind: EntryKind
    text: str = ""
    turn: str | None = None

    @property
    def key(self) -> str:
        return f"{self.run}/{self.number}"


class Difference(Struct, frozen=True, omit_defaults=True):
    removed: tuple[str, ...]
    retained: tuple[str, ...]
    changed: tuple[tuple[str, str], ...]
    added: tuple[str, ...]
    allowed: tuple[tuple[str, ...], ...] = ()
    """Commands that may run now, and could not before."""


class Correction(Struct, frozen=True, omit_defaults=True):
    text: str
    operation: Change
    choices: tuple[str, ...] = ()
    """If it is unclear, the likely readings. Each is a correction that needs no reading."""
    passed_over: tuple[str, ...] = ()


class Checkpoint(Row, frozen=True, kw_only=True):
    """What the runtime understands the person to want. Only its status ever changes."""

    table = "checkpoints"
    id: str
    items: tuple[str, ...]
    hash: str
    status: Literal["proposed", "approved", "rejected", "superseded"] = "proposed"
    allowed: tuple[tuple[str, ...], ...] = ()
    """The policy: a command may run if it starts with one of these."""
    previous: str | None = None
    correction: Correction | None = None
    difference: Difference | None = None


class Task(Row, frozen=True, kw_only=True):
    """Unlike a Todo, it lives and dies with its Checkpoint."""

    table = "tasks"
    id: str
    text: str
    checkpoint: str
    hash: str
    status: Literal["queued", "running", "verifying", "repairing", "done"] = "queued"
    repairs: str | None = None


class WorkReceipt(Row, frozen=True, kw_only=True):
    """One piece of gated work. It is committed before the work has any effect."""

    table = "receipts"
    id: str
    kind: WorkKind
    checkpoint: str
    hash: str
    outcome: Literal["running", "done", "failed", "stopped"] = "running"
    runner: str | None = None
    task: str | None = None
    artifact: str | None = None
    command: tuple[str, ...] = ()
    detail: str = ""
    files: tuple[str, ...] = ()
    files_in_hand: tuple[str, ...] = ()
    """Those that are written next. If the runner is killed, any of them may exist."""


class Removal(Struct, frozen=True):
    row: Row


Write = Row | Removal
GOAL_KEY = "goal"
