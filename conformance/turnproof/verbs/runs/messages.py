"""What an adapter is asked, and what it answers."""

from typing import Annotated, Literal

from msgspec import Meta

from turnproof.timeline.events import CallState, Mode
from turnproof.wire.messages import NOTIFICATIONS, Answer, Done, Message, Refusal, Show, pairs, verb

RunStatus = Literal["running", "blocked", "halted", "completed", "cancelled"]
TurnOutcome = Literal["completed", "cancelled", "failed"]
Steering = Literal["end", "cancel", "resume", "take_over"]
OperationId = Annotated[str, Meta(description="The Operation's id, which the caller chooses.")]


class RunStep(Message, frozen=True, kw_only=True):
    kind: Literal["agent", "interactive"]
    prompt: Annotated[str | None, Meta(description="What an agent Step tells the agent.")] = None


@verb("start_run", Done)
class StartRun(Message, frozen=True, kw_only=True):
    """Starts a Run. Later calls address the Goal's latest, also after it is opened again."""

    steps: tuple[RunStep, ...]


@verb("switch", Done)
class Switch(Message, frozen=True, kw_only=True):
    """Under `conversations`: later calls address this one. The others go on as they were."""

    conversation: Annotated[int, Meta(description="1 is that of `start_run`. The next is new.")]


class Operation(Answer, frozen=True, kw_only=True):
    """A request as it stands. It is also the notification `settled`."""

    id: str
    status: Literal["pending", "applied", "not-applied"]
    reason: Annotated[Refusal | None, Meta(description="Why it is `not-applied`.")] = None
    text: Annotated[str | None, Meta(description="Under `workbench`: a send's text.")] = None

    def in_words(self, show: Show) -> str:
        why = self.reason.in_words(show).removeprefix("refused") if self.reason else ""
        return self.status + why

    def refusal_in_it(self) -> Refusal | None:
        return self.reason if self.status == "not-applied" else None


@verb("send", Operation)
class Send(Message, frozen=True, kw_only=True):
    """Sends the person's message. It returns at once, and never waits for the Turn."""

    operation: OperationId
    text: str
    may_be_absent = False  # here `unsupported` says that there is no agent to send to


@verb("interrupt", Operation)
class Interrupt(Message, frozen=True, kw_only=True):
    """Stops a Turn."""

    operation: OperationId
    turn: Annotated[str | None, Meta(description="Absent: whichever is live or on its way.")] = None


@verb("permit", Operation)
class Permit(Message, frozen=True, kw_only=True):
    """Answers a permission request."""

    operation: OperationId
    permission: str
    allow: bool
    scope: Annotated[
        Literal["once", "always"], Meta(description="`always` only under `command-grants`.")
    ] = "once"
    instead: Annotated[
        Literal["error", "dismissal", "never"] | None,
        Meta(description="Only if it `speaks` ACP: the client does not allow, and gives this."),
    ] = None


@verb("leave", Done)
class Leave(Message, frozen=True, kw_only=True):
    """The client goes without a word. End nothing yourself. Later calls are a new client's."""

    terminates: Annotated[
        bool,
        Meta(description="Only if it `speaks` ACP: the client first sends the agent SIGTERM."),
    ] = False


@verb("lose_link", Done)
class LoseLink(Message, frozen=True, kw_only=True):
    """The client's connection fails during a Turn, and the client carries on with what it has."""

    resends: Annotated[
        bool, Meta(description="It sends its last request again. Otherwise it misses the rest.")
    ]


@verb("set_mode", Operation)
class SetMode(Message, frozen=True, kw_only=True):
    """Under `modes`: chooses what becomes of a gated call. `applied` is the acknowledgement."""

    operation: OperationId
    mode: Mode


@verb("steer", Operation)
class Steer(Message, frozen=True, kw_only=True):
    """Ends the interactive Step, cancels or resumes the Run, or takes it from its owner."""

    operation: OperationId
    action: Steering


class Offer(Message, frozen=True, kw_only=True):
    action: Literal["send", "end", "interrupt", "cancel", "resume"]
    turn: Annotated[str | None, Meta(description="The Turn that an interrupt is for.")] = None


class Usage(Message, frozen=True, kw_only=True):
    """Tokens, as the client is told of them."""

    input: Annotated[int, Meta(description="With those that were read from a cache.")]
    output: Annotated[int, Meta(description="With those of reasoning.")]
    of: Literal["turn", "conversation"] = "turn"
    total: Annotated[int | None, Meta(description="If the client is told of a total too.")] = None


class RunTurn(Message, frozen=True, kw_only=True):
    id: str
    outcome: Annotated[TurnOutcome | None, Meta(description="Absent while it is live.")] = None
    detail: Annotated[str | None, Meta(description="The target's own words on how it ended.")] = (
        None
    )
    checkpoint: Annotated[str | None, Meta(description="Under `composition`.")] = None
    intent_hash: str | None = None
    tainted: bool = False
    retracted: Annotated[
        bool, Meta(description="The client was told that the model will not see this Turn again.")
    ] = False
    assumed: Annotated[
        bool, Meta(description="Only the client takes it for ended, which proves nothing.")
    ] = False
    usage: Annotated[Usage | None, Meta(description="Under `usage`, once it has ended.")] = None


class Permission(Message, frozen=True, kw_only=True):
    """A request that awaits the person's answer."""

    id: str
    call: Annotated[str, Meta(description="The call, as the person is shown it.")]
    calls: Annotated[int, Meta(description="More if it shows a batch, and is for all of it.")] = 1


class Projection(Answer, frozen=True, kw_only=True):
    """A Run as a client sees it. It is also the notification `projection`."""

    status: Annotated[RunStatus, Meta(description="`blocked` is on the person.")]
    offers: tuple[Offer, ...] = ()
    turns: Annotated[tuple[RunTurn, ...], Meta(description="Oldest first.")] = ()
    permissions: tuple[Permission, ...] = ()

    @property
    def live(self) -> str | None:
        return next((turn.id for turn in self.turns if turn.outcome is None), None)

    @property
    def outcomes(self) -> list[TurnOutcome | None]:
        return [turn.outcome for turn in self.turns]

    def has_ended(self, turn: str) -> bool:
        return any(each.id == turn and each.outcome for each in self.turns)

    @property
    def offered(self) -> set[str]:
        return {offer.action for offer in self.offers}

    @property
    def interruptible(self) -> str | None:
        """The Turn that the interrupt Offer names."""
        return next((offer.turn for offer in self.offers if offer.action == "interrupt"), None)

    def in_words(self, show: Show) -> str:
        shown = {"turns": [outcome or "live" for outcome in self.outcomes], "offers": self.offered}
        asked = {"permissions": [each.id for each in self.permissions]} if self.permissions else {}
        return f"{self.status}, {pairs(shown | asked, show)}"


NOTIFICATIONS.update(projection=Projection, settled=Operation)


@verb("watch", Projection)
class Watch(Message, frozen=True, kw_only=True):
    """Opens a Projection, in place of any earlier one. Its updates follow as notifications."""


@verb("sync", Done)
class Sync(Message, frozen=True, kw_only=True):
    """Returns once every notification so far has been written."""


class Said(Message, frozen=True, kw_only=True):
    role: Literal["person", "agent"]
    text: str


class ShownCall(Message, frozen=True, kw_only=True):
    """A tool call as the client shows it."""

    id: str
    call: Annotated[str, Meta(description="Its title and its input.")]
    state: Annotated[
        CallState, Meta(description="`ended` does not say how. The client runs one `handed-over`.")
    ]


class RunState(Projection, frozen=True, kw_only=True):
    transcript: tuple[Said, ...] = ()
    calls: Annotated[tuple[ShownCall, ...], Meta(description="Under `display`.")] = ()
    operations: Annotated[
        tuple[Operation, ...], Meta(description="At least those that were answered as pending.")
    ] = ()

    def own_words(self) -> str | None:
        return self.turns[-1].detail if self.outcomes[-1:] == ["failed"] else None

    def times_said(self, text: str) -> int:
        return sum(said.text.count(text) for said in self.transcript if said.role == "person")


@verb("read_run", RunState)
class ReadRun(Message, frozen=True, kw_only=True):
    """Reads the Run afresh."""

    headless: Annotated[bool, Meta(description="Under `headless`: as that client shows it.")] = (
        False
    )
    control: Annotated[
        bool, Meta(description="Answer only if the target itself responds, and refuse otherwise.")
    ] = False
