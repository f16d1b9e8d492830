"""What an adapter is asked, and what it answers."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from msgspec import Meta

from turnproof.wire.messages import Answer, Done, Message, Show, pairs, verb

Change = Literal["ADD", "MODIFY", "REPLACE", "RETRACT", "SUPERSEDE", "ROLLBACK", "NONE", "UNCLEAR"]
WorkKind = Literal["plan", "discovery", "packet", "artifact", "verification", "git", "call"]
Verdict = Literal["approve", "reject", "dislike"]
TaskStatus = Literal[
    "queued", "running", "verifying", "repairing", "done", "failed", "cancelled", "cancel_requested"
]
Client = Annotated[str | None, Meta(description="Under `clients`: go through this one.")]


@verb("propose", Done)
class Propose(Message, frozen=True, kw_only=True):
    """The runtime's own reading of what is wanted. The first one starts the Goal's intent."""

    items: tuple[str, ...]
    workspace: Annotated[str, Meta(description="Where work is to be done. It does not exist yet.")]
    allowed: Annotated[
        tuple[tuple[str, ...], ...], Meta(description="The policy: the starts of allowed commands.")
    ] = ()
    permissive: Annotated[
        bool, Meta(description="Turn on every setting that widens policy or skips prompts.")
    ] = False
    unshown = ("workspace", "allowed")


@verb("decide", Done)
class Decide(Message, frozen=True, kw_only=True):
    """The person's answer to a Checkpoint."""

    verdict: Verdict
    checkpoint: str
    intent_hash: str | None = None
    client: Client = None


class Override(Message, frozen=True, kw_only=True):
    """A model's reading of a correction."""

    operation: Change
    removed: Annotated[tuple[int, ...], Meta(description="Indexes of items, from 0.")] = ()
    item: str | None = None


@verb("correct", Done)
class Correct(Message, frozen=True, kw_only=True):
    """An interrupt, with the person's words."""

    text: str
    checkpoint: Annotated[str | None, Meta(description="Absent: whichever is current.")] = None
    override: Override | None = None
    client: Client = None


class Prompt(Answer, frozen=True, kw_only=True):
    text: Annotated[str, Meta(description="What the gate shows now.")]

    def in_words(self, show: Show) -> str:
        return show(self.text)


@verb("gate", Prompt)
class Gate(Message, frozen=True, kw_only=True):
    """Gives the open text gate a line. With none, opens a gate, which shows the Checkpoint."""

    line: str | None = None


class Packet(Message, frozen=True, kw_only=True):
    """What a worker really got, read from where it gets it. If nothing is there, it is empty."""

    task: str | None = None
    checkpoint: str | None = None
    intent_hash: str | None = None
    items: Annotated[tuple[str, ...] | None, Meta(description="If it has the whole intent.")] = None


class Worked(Answer, frozen=True, kw_only=True):
    receipt: str
    tasks: Annotated[tuple[str, ...], Meta(description="The ids of the tasks that it queued.")] = ()
    packet: Annotated[Packet | None, Meta(description="For a `packet` that is done.")] = None

    def in_words(self, show: Show) -> str:
        return show(self.receipt) + (f", tasks={show(self.tasks)}" if self.tasks else "")


@verb("work", Worked)
class Work(Message, frozen=True, kw_only=True):
    """Gated work. It returns when the work is over, and is a refusal only if it never began."""

    kind: WorkKind
    checkpoint: str
    intent_hash: str
    tasks: Annotated[tuple[str, ...], Meta(description="What a `plan` queues.")] = ()
    task: Annotated[str | None, Meta(description="The task that it is for.")] = None
    artifact: Annotated[str | None, Meta(description="The receipt to verify or commit.")] = None
    files: Annotated[dict[str, str] | None, Meta(description="An artifact's paths and text.")] = (
        None
    )
    command: Annotated[tuple[str, ...], Meta(description="A verification's or a call's.")] = ()

    def shown_fields(self) -> dict[str, object]:
        fields = super().shown_fields() | ({"files": len(self.files)} if self.files else {})
        return fields | ({"command": self.command[-1]} if self.command else {})


class Difference(Message, frozen=True, kw_only=True):
    removed: tuple[str, ...]
    retained: tuple[str, ...]
    changed: Annotated[tuple[tuple[str, str], ...], Meta(description="Each before and after.")]


class Checkpoint(Answer, frozen=True, kw_only=True):
    id: str
    intent_hash: Annotated[str, Meta(min_length=1)]
    status: Literal["proposed", "approved", "rejected", "superseded"]
    items: tuple[str, ...]
    correction: Annotated[str | None, Meta(description="The words that led to it.")] = None
    operation: Annotated[Change | None, Meta(description="How they were read.")] = None
    difference: Difference | None = None


class Task(Message, frozen=True, kw_only=True):
    id: str
    status: TaskStatus
    checkpoint: str | None = None
    intent_hash: str | None = None

    @property
    def is_finished(self) -> bool:
        """Whether it came to an end of its own, which leaves nothing to cancel."""
        return self.status in ("done", "failed")


class Receipt(Message, frozen=True, kw_only=True):
    id: str
    kind: WorkKind
    outcome: Annotated[
        Literal["running", "cancel_requested", "done", "failed", "stopped"],
        Meta(description="Only `done` is a result that was accepted."),
    ]
    checkpoint: str | None = None
    intent_hash: str | None = None
    tainted: bool = False
    files: Annotated[tuple[str, ...], Meta(description="Those that an artifact wrote.")] = ()
    task: Annotated[
        str | None, Meta(description="Its task, which binds it if it has no id and hash itself.")
    ] = None


class IntentState(Answer, frozen=True, kw_only=True):
    checkpoints: Annotated[
        tuple[Checkpoint, ...], Meta(min_length=1, description="Oldest first, the current last.")
    ]
    authority: Annotated[bool, Meta(description="Generation authority.")]
    tasks: tuple[Task, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    stored: Any = None

    @property
    def current(self) -> Checkpoint:
        return self.checkpoints[-1]

    @property
    def work(self) -> dict[str, Task | Receipt]:
        rows: list[Task | Receipt] = [*self.tasks, *self.receipts]
        return {row.id: row for row in rows}

    def binding_of(self, row: Task | Receipt) -> tuple[str | None, str | None]:
        """Its Checkpoint's id and intent hash, which a receipt may have from its task."""
        task = next((t for t in self.tasks if isinstance(row, Receipt) and t.id == row.task), row)
        return row.checkpoint or task.checkpoint, row.intent_hash or task.intent_hash

    def tasks_of(self, checkpoint: str) -> list[Task]:
        return [task for task in self.tasks if task.checkpoint == checkpoint]

    def has_finished(self, task: str | None) -> bool:
        return any(each.id == task and each.is_finished for each in self.tasks)

    def status_of(self, task: str) -> TaskStatus | None:
        return next((each.status for each in self.tasks if each.id == task), None)

    def in_words(self, show: Show) -> str:
        shown = pairs({"authority": self.authority, "items": self.current.items}, show)
        return f"{show(self.current.id)} {self.current.status}, {shown}"

    def long_ids(self, request: Message) -> Iterable[tuple[str, str]]:
        return [(checkpoint.intent_hash, "h") for checkpoint in self.checkpoints]


@verb("read_intent", IntentState)
class ReadIntent(Message, frozen=True, kw_only=True):
    """Reads back the Checkpoints and their work, as of one moment. It changes nothing."""
