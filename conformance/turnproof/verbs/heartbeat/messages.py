"""What an adapter is asked, and what it answers."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta

from turnproof.wire.messages import Answer, Done, Message, Show, pairs, verb

TodoKind = Literal["advancement", "monitor", "gate", "reminder"]
TodoStatus = Literal["open", "blocked", "deferred", "done", "archived"]
Change = Literal[
    "due", "block", "defer", "complete", "wait", "hand_over", "archive", "remove", "duplicate"
]
Action = Literal["quiet", "select", "run", "recover", "settled", "replan", "hold"]
RecordKind = Literal["observation", "poll", "writeback", "debit"]
Stored = Annotated[
    Any,
    Meta(description="The rest of what is stored, without values derived from the clock."),
]


class Added(Answer, frozen=True, kw_only=True):
    todo: Annotated[str, Meta(min_length=1, description="The target's id for the new Todo.")]

    def in_words(self, show: Show) -> str:
        return show(self.todo)

    def long_ids(self, request: Message) -> Iterable[tuple[str, str]]:
        return [(self.todo, request.kind[0])] if isinstance(request, AddTodo) else []


@verb("add_todo", Added)
class AddTodo(Message, frozen=True, kw_only=True):
    """Adds a Todo."""

    kind: TodoKind
    text: str
    agent: Annotated[str, Meta(description="Its owner, or the agent that a gate blocks.")]
    due: Annotated[bool, Meta(description="A Monitor is due now, or else not within a day.")] = (
        False
    )
    blocked: bool = False
    probe: Annotated[
        tuple[str, ...], Meta(description="Under `scheduler`: the command that observes it.")
    ] = ()
    unshown = ("probe",)


@verb("change_todo", Done)
class ChangeTodo(Message, frozen=True, kw_only=True):
    """Changes a Todo, as `agent`."""

    agent: str
    todo: str
    change: Change
    waits_for: Annotated[
        str | None,
        Meta(description="With `block`, `defer` and `wait`: resume once this Todo is done."),
    ] = None
    to: Annotated[str | None, Meta(description="With `hand_over`: the new owner.")] = None


class RestoreOffer(Message, frozen=True, kw_only=True):
    """The command that the target offers for restoring a blocked Todo."""

    command: Annotated[tuple[str, ...], Meta(description="Word by word, as the target gave it.")]
    placeholder: Annotated[
        str | None, Meta(description="The text in it that the caller replaces with the reason.")
    ] = None


class Recovery(Message, frozen=True, kw_only=True):
    todo: Annotated[str, Meta(description="The Todo that the recovery is about.")]
    restore: RestoreOffer | None = None


class Decision(Answer, frozen=True, kw_only=True):
    """What may happen in the Turn."""

    action: Action
    may_work: Annotated[bool, Meta(description="Whether it grants delivery authority.")]
    bound: Annotated[str | None, Meta(description="The Todo that the Turn is bound to.")] = None
    selected: Annotated[str | None, Meta(description="The Todo that it recommends.")] = None
    poll_due: Annotated[bool, Meta(description="The bound Monitor awaits its poll.")] = False
    recovery: Recovery | None = None
    summary_complete: Annotated[
        bool | None,
        Meta(description="Under `bounded-summary`: whether its summary covers every Todo."),
    ] = None

    @property
    def restore(self) -> RestoreOffer | None:
        return self.recovery.restore if self.recovery else None

    def in_words(self, show: Show) -> str:
        fields = self.shown_fields()
        if self.recovery is not None:
            fields["recovery"] = "restore offered" if self.restore else "offered"
        return f"{fields.pop('action')}, {pairs(fields, show)}"


@verb("guard", Decision)
class Guard(Message, frozen=True, kw_only=True):
    """Opens or re-enters a heartbeat Turn."""

    agent: str
    turn: str
    bind: Annotated[str | None, Meta(description="The Todo to bind the Turn to.")] = None


class Effect(Answer, frozen=True, kw_only=True):
    """The target committed the request, or found that it already had."""

    outcome: Literal["committed", "replayed"]
    successors: Annotated[tuple[str, ...], Meta(description="The Todos that a poll made.")] = ()

    def in_words(self, show: Show) -> str:
        return self.outcome + (f", successors={show(self.successors)}" if self.successors else "")

    def long_ids(self, request: Message) -> Iterable[tuple[str, str]]:
        return [(successor, "s") for successor in self.successors]


@verb("poll", Effect)
class Poll(Message, frozen=True, kw_only=True):
    """Reports what a Monitor observed. A Monitor that was polled is not due for an hour."""

    agent: str
    turn: str
    todo: str
    result: Annotated[str, Meta(description="A hash of what was observed.")]
    successor: Annotated[
        str | None,
        Meta(description="Makes the poll material: the text of the advancement Todo to follow."),
    ] = None
    fence: Annotated[str | None, Meta(description="Under `fencing`: from `acquire`.")] = None


@verb("writeback", Effect)
class Writeback(Message, frozen=True, kw_only=True):
    """Records an advancement Turn's progress. The Todo stays open."""

    agent: str
    turn: str
    todo: str


@verb("spend", Effect)
class Spend(Message, frozen=True, kw_only=True):
    """Debits the quota for an advancement Turn."""

    agent: str
    turn: str
    todo: str


@verb("restore", Done)
class Restore(Message, frozen=True, kw_only=True):
    """Runs an offered restore command, whose placeholder the harness has replaced."""

    command: tuple[str, ...]
    as_agent: Annotated[
        str | None, Meta(description="Under `strict-restore`: run it as this other agent.")
    ] = None

    def shown_fields(self) -> dict[str, object]:
        words = ["...", *self.command[-6:]] if len(self.command) > 6 else self.command
        return super().shown_fields() | {"command": words}


class Leased(Done, frozen=True, kw_only=True):
    fence: Annotated[
        str | None, Meta(description="Under `fencing`: what tells this holder from any other.")
    ] = None


@verb("acquire", Leased)
class Acquire(Message, frozen=True, kw_only=True):
    """Takes a hard lease on a Todo, for at least ten minutes."""

    agent: str
    todo: str
    key: Annotated[str, Meta(description="An idempotency key, new for each lease.")]
    seconds: Annotated[
        int | None, Meta(description="Under `durability`: for only this long, or the least.")
    ] = None


@verb("release", Done)
class Release(Message, frozen=True, kw_only=True):
    """Gives up the lease that was taken with `key`."""

    agent: str
    todo: str
    key: str


class Todo(Message, frozen=True, kw_only=True):
    id: str
    kind: TodoKind
    status: TodoStatus
    generation: Annotated[int, Meta(description="How many material polls it has had.")] = 0
    waits_for: Annotated[str | None, Meta(description="Its resume condition.")] = None
    stored: Stored = None


class Record(Message, frozen=True, kw_only=True):
    """One committed effect. An `observation` is what a quiet guard commits."""

    kind: RecordKind
    effect: Annotated[str, Meta(description="The target's identity for this effect.")]
    agent: str
    turn: str
    todo: str | None = None
    checkpoint: Annotated[str | None, Meta(description="Under `composition`.")] = None
    intent_hash: str | None = None
    tainted: bool = False
    stored: Stored = None


class Lease(Message, frozen=True, kw_only=True):
    """A live hard lease."""

    todo: str
    agent: str
    stored: Stored = None


class State(Answer, frozen=True, kw_only=True):
    """The stored Goal. The order of each list does not matter."""

    todos: tuple[Todo, ...]
    records: tuple[Record, ...]
    leases: tuple[Lease, ...] = ()
    quota_used: Annotated[
        int | None, Meta(description="In debits, if the target keeps a total beside its records.")
    ] = None
    stored: Stored = None

    def in_words(self, show: Show) -> str:
        return f"Todos: {len(self.todos)}, records: {show([r.kind for r in self.records])}"


@verb("read", State)
class Read(Message, frozen=True, kw_only=True):
    """Reads back what the target has stored. It changes nothing."""
