"""What can happen in a conversation, by who does it: the person, the client, the model or a tool.

A message is known by its marker, such as msg0001, and a tool by its name, such as job001. Both are
unique within one start of a target, which is how a late event finds its conversation and its case.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from turnproof.timeline.request import ModelRequest, Objection

MARKER, TOOL_NAME = re.compile(r"msg\d{4}"), re.compile(r"job\d{3,6}")
OUTPUT_WORD = re.compile(r"outcome\d{3,6}")
"""What a tool prints so that its output can be known again."""
SPOKEN_WORD = re.compile(r"word\d{4,}")
"""What the model says so that a piece of its answer can be known again."""
RESTS_THE_MODEL = (
    *("bad-key", "spent-quota", "unpaid", "forbidden", "not-found", "rate-limit", "overload"),
)
"""After one of these errors a runtime may leave its key or its model alone for a while."""
Mode = Literal["asks", "allows", "refuses"]
CallState = Literal["pending", "running", "succeeded", "failed", "ended", "handed-over"]
_MANY_TOKENS = 60_000


@dataclass(kw_only=True, eq=False)
class Event:
    """One thing that happened."""

    number: int = 0
    """Its place among all the events of that start."""
    at: float = 0.0
    """Seconds since the start began."""
    conversation: int = 0
    """A number that no other conversation of that start has."""
    assumed: bool = False
    """Only our own client says so, and the target has not. Such an event proves nothing."""
    wire: tuple[str, object] | None = None
    """The name of its message in the target's own protocol, and that message."""

    lane: ClassVar[str]
    template: ClassVar[str]

    def __str__(self) -> str:
        return self.template.format(self)


@dataclass(kw_only=True, eq=False)
class Act(Event):
    lane = "person"
    operation: str | None = None


@dataclass(kw_only=True, eq=False)
class Sent(Act):
    """The person sent a `message`, which is None if its text has no marker."""

    message: str | None

    def __str__(self) -> str:
        return f"sends {self.message or 'a message'}"


@dataclass(kw_only=True, eq=False)
class Stopped(Act):
    """The person stopped that `turn`, or with None whichever was live."""

    template = "stops the Turn"
    turn: str | None = None


@dataclass(kw_only=True, eq=False)
class Answered(Act):
    """The person answered the request that was `asked`, or with None one that we never read."""

    asked: "Asked | None"
    allow: bool
    always: bool = False

    def __str__(self) -> str:
        if self.assumed:
            return "may have answered with those keys"
        answer = "always allows" if self.always else "allows" if self.allow else "denies"
        return f"{answer} {', '.join(self.asked.tools if self.asked else ()) or 'the request'}"


@dataclass(kw_only=True, eq=False)
class Steered(Act):
    """The person did something else that may start or end a Turn, such as to resume a Run."""

    template = "{0.action}"
    action: str


@dataclass(kw_only=True, eq=False)
class Left(Act):
    """The client went away, or the target was shut down or killed, which `how` tells apart."""

    how: Literal["leave", "close", "kill"]

    def __str__(self) -> str:
        words = {"leave": "goes away", "close": "shuts the target down", "kill": "kills the target"}
        return words[self.how]


@dataclass(kw_only=True, eq=False)
class LinkLost(Left):
    """The client's connection failed. It `resends` its last request, or misses the Turn's end."""

    how: Literal["leave"] = "leave"
    resends: bool

    def __str__(self) -> str:
        then = "sends its last request again" if self.resends else "misses the rest of the Turn"
        return f"loses the connection, and {then}"


@dataclass(kw_only=True, eq=False)
class ModeSet(Act):
    """The person chose the `mode` that `asks` for a call, `allows` it unasked, or `refuses` it."""

    template = "chooses the mode that {0.mode}"
    mode: Mode


@dataclass(kw_only=True, eq=False)
class EpisodeBegan(Event):
    """The next part of a generated case begins. Its `name` lists its choices."""

    lane, template = "person", "begins the episode {0.name}"
    name: str


@dataclass(kw_only=True, eq=False)
class GaveUp(Event):
    """A wait ran out, as `cause` tells. If the target `responds`, it is stuck and not just slow."""

    lane, template = "person", "gives up: {0.cause}"
    cause: str
    next_step: str = ""
    responds: bool


@dataclass(kw_only=True, eq=False)
class TurnedDown(Event):
    """The target turned down the person's `act`."""

    lane, template = "client", "is refused when it {0.act}"
    act: Act


@dataclass(kw_only=True, eq=False)
class NotOpened(Event):
    """The target gave an `error` in place of a new conversation, or of one that `is_old`."""

    lane = "client"
    error: str
    is_old: bool = False

    def __str__(self) -> str:
        what = "does not get its conversation back" if self.is_old else "gets no new conversation"
        return f"{what}: {self.error}"


@dataclass(kw_only=True, eq=False)
class Reopened(Event):
    """After a restart the client sees these `messages`, and perhaps something that `is_running`."""

    lane = "client"
    messages: Sequence[str]
    is_running: bool
    words: Sequence[str] = ()
    """Those of the model's that are known again, in the latest answers."""
    succeeded: Sequence[str] = ()
    """The tools whose calls read as successful."""
    unended: Sequence[str] = ()
    """The tools whose calls read as pending or running."""

    def __str__(self) -> str:
        running = ", and work that reads as running" if self.is_running else ""
        return f"sees the conversation again, with {len(self.messages)} of its messages{running}"


@dataclass(kw_only=True, eq=False)
class TurnBegan(Event):
    """The client saw a new `turn`."""

    lane, template = "client", "sees a Turn begin"
    turn: str


@dataclass(kw_only=True, eq=False)
class TurnEnded(Event):
    """The client saw the `turn` end, with an `outcome` and perhaps the target's `detail`."""

    lane = "client"
    turn: str
    outcome: str
    detail: str | None = None
    retracted: bool = False
    tokens: tuple[int, int] | None = None
    """The usage that it was told of, in and out."""
    total_tokens: int | None = None
    """The total that it was told of, if there was one."""
    counts_the_conversation: bool = False
    """That usage is a running total."""

    def __str__(self) -> str:
        why = f": {self.detail}" if self.detail and self.outcome == "failed" else ""
        return f"{'takes' if self.assumed else 'sees'} the Turn end as {self.outcome}{why}"


@dataclass(kw_only=True, eq=False)
class Asked(Event):
    """The client got a permission request. It has what is `shown`, for so many `calls`."""

    lane = "client"
    shown: str
    calls: int = 1

    @property
    def tools(self) -> list[str]:
        """The names of the tools that it shows."""
        return list(dict.fromkeys(TOOL_NAME.findall(self.shown)))

    def __str__(self) -> str:
        return f"is asked to allow {', '.join(self.tools) or self.shown}"


@dataclass(kw_only=True, eq=False)
class Withdrawn(Event):
    """The request that was `asked` is no longer open."""

    lane, template = "client", "sees the permission request closed"
    asked: Asked


@dataclass(kw_only=True, eq=False)
class Shown(Event):
    """The client got more `text` of an answer, or if it `is_all`, now has just that text."""

    lane = "client"
    text: str
    is_all: bool = False
    is_a_screen: bool = False
    """It has other words too, and lacks what has scrolled away."""

    def __str__(self) -> str:
        if self.is_a_screen:
            return f"shows a screen with {' '.join(SPOKEN_WORD.findall(self.text)) or 'no answer'}"
        if self.is_all:
            return f"now shows answers that end in {self.text[-200:]!r}"
        return f"is shown {self.text!r}"


@dataclass(kw_only=True, eq=False)
class CallShown(Event):
    """The client's `call` of these `tools` has a new `state`. It runs one that is `handed-over`."""

    lane = "client"
    call: str
    tools: Sequence[str]
    state: CallState

    def __str__(self) -> str:
        what = ", ".join(self.tools) or "a call"
        return (
            f"is told to run {what}" if self.state == "handed-over" else f"sees {what} {self.state}"
        )


@dataclass(kw_only=True, eq=False)
class CaughtUp(Event):
    """The target answered a control, so the client has all that was sent to it before."""

    lane, template = "client", "hears that the target is alive"


@dataclass(kw_only=True, eq=False)
class Requested(Event):
    """The model got a `request`. Its `messages` are the markers in it, with the newest last."""

    lane = "model"
    request: ModelRequest
    messages: Sequence[str] = ()
    objections: Sequence[Objection] = ()
    """Why its provider would refuse it."""
    is_side_request: bool = False
    """It offers no tools, as a request for a title or a summary does."""
    is_delegated: bool = False
    """It is a subagent's."""
    is_opening: bool = False
    """Nothing of the model's follows its newest message."""

    @property
    def message(self) -> str | None:
        """The marker of its newest message."""
        return self.messages[-1] if self.messages else None

    def __str__(self) -> str:
        kind = "a request with no tools" if self.is_side_request else "a request"
        return f"gets {kind} for {self.message or 'no known message'}"


@dataclass(kw_only=True, eq=False)
class Called(Event):
    """The model called the `tool`. Its `flaw` is that it is `cut`, `malformed` or `unknown`."""

    lane = "model"
    requested: Requested
    tool: str
    function: str = ""
    """The name under which the target offers it."""
    flaw: Literal["cut", "malformed", "unknown"] | None = None

    def __str__(self) -> str:
        how = {None: "calls", "cut": "is cut off in the arguments of"}.get(
            self.flaw, "makes a bad call of"
        )
        return f"{how} {self.tool}"


@dataclass(kw_only=True, eq=False)
class Spoke(Event):
    """The model began to say some `text` with no pause. It grows with each piece."""

    lane = "model"
    requested: Requested
    text: str = ""

    def __str__(self) -> str:
        return f"says {self.text[:200]!r}"


Ending = Literal["answer", "calls", "empty", "length", "broken", "error"]


@dataclass(kw_only=True, eq=False)
class Replied(Event):
    """The model's reply to what was `requested` has its `ending`."""

    lane = "model"
    requested: Requested
    ending: Ending
    """`answer`, `calls`, `empty`, `length` for its limit, a `broken` stream, or an `error`."""
    error: str | None = None
    """Such as `rate-limit`, `bad-key` or `drop`."""
    wait_s: float | None = None
    """How long the target was told to wait before it tries again."""
    wait_in_words: str = ""
    """How that was written, if not as plain seconds."""
    tokens: tuple[int, int] = (0, 0)
    """What it has read and written, by the provider's count."""
    shares: tuple[int, int] = (0, 0)
    """How many of those were cached, and were reasoning."""
    reports_usage: bool = False
    """The target was sent that count in full."""

    @property
    def invites_compaction(self) -> bool:
        """The runtime may shorten the conversation before or within its next request."""
        return self.error in ("overflow", "unusable") or self.tokens[0] > _MANY_TOKENS

    def __str__(self) -> str:
        wait = f", and asks for a wait of {self.wait_s:g} s" if self.wait_s else ""
        wait += f" ({self.wait_in_words})" if self.wait_in_words else ""
        usage = f", and reports {self.tokens[0]:,} tokens" if self.invites_compaction else ""
        return {
            "answer": f"finishes its answer{usage}",
            "calls": f"finishes its calls{usage}",
            "empty": "answers with nothing",
            "length": "reaches its length limit",
            "broken": f"breaks off its answer ({self.error})",
            "error": f"fails ({self.error}){wait}",
        }[self.ending]


@dataclass(kw_only=True, eq=False)
class HungUp(Event):
    """The target closed the connection before the model had answered what was `requested`."""

    lane, template = "model", "sees its connection closed"
    requested: Requested
    tokens: tuple[int, int] = (0, 0)
    """What it had read and written by then."""


@dataclass(kw_only=True, eq=False)
class ToolStarted(Event):
    """A process of the `tool` reported in. One whose `role` is `grandchild` is no new run."""

    lane = "tool"
    tool: str
    role: str = "child"
    manner: str = "quick"
    stays: bool = False
    """It works until it is ended, or until the journey lets it go."""
    program: str | None = ""
    """What a standing grant would cover. It is None for an MCP job, which need not be gated."""
    says: str | None = None
    """A word of its own that it prints."""
    prints: str = ""
    """What it prints, if that is short. U+FFFD stands for bytes that are no UTF-8."""
    prints_much: bool = False
    prints_too: str = ""
    """What it prints on its other stream."""
    fails: bool = False
    asks: bool = True
    """Otherwise it is a tool of the target's own that needs no yes."""
    finishes: bool = False
    """It may run to its end after a stop."""
    repeatable: bool = False
    """A second run of it does no harm."""
    is_counted: bool = False
    """It was found by a count afterwards, so it began at some time before this event."""

    def __str__(self) -> str:
        return f"{self.tool} {'starts its child' if self.role == 'grandchild' else 'runs'}"


@dataclass(kw_only=True, eq=False)
class ToolEnded(Event):
    """The process that had `started` is gone."""

    lane = "tool"
    started: ToolStarted

    def __str__(self) -> str:
        whose = "the child of " if self.started.role == "grandchild" else ""
        return f"{whose}{self.started.tool} ends"


@dataclass(kw_only=True, eq=False)
class Served(Event):
    """The service got a `request` for a call of the `tool` that is no new run, for a `reason`."""

    lane, template = "tool", "{0.tool} sends {0.request}, {0.reason}"
    tool: str
    request: str
    reason: str


@dataclass(kw_only=True, eq=False)
class Released(Event):
    """The journey let a `tool` that stays come to its end."""

    lane, template = "tool", "{0.tool} is let go"
    tool: str


@dataclass(kw_only=True, eq=False)
class Crashed(Event):
    """The target's process ended by itself, as `words` tells. Only our own clients can see that."""

    lane, template = "process", "{0.words}"
    words: str
