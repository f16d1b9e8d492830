"""The messages that open and close a session, and how a part declares its own.

Each message is a frozen msgspec struct, and `@verb` ties a request to its method and its result.
The same types check what an adapter sends, and give the JSON Schema and the protocol's reference
page, so these cannot drift apart.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeVar

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

PROTOCOL_VERSION = 1
MAX_LINE_BYTES = 16 * 1024 * 1024

NO_TOOL_YET = "none yet"
"""Stands for the tool in a file that `doctor` is to propose one for."""

Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_.-]*$(?!\n)", max_length=64)]
Claims = Literal["soft", "hard"]
Problem = Literal[
    "identity_conflict", "not_admitted", "lease_required", "lease_held", "out_of_order",
    "quota_spent", "invalid", "busy", "wrong_step", "unsupported", "agent_unavailable",
    "unapproved", "stale", "other",
]  # fmt: skip
Show = Callable[[object], str]


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    unshown: ClassVar[tuple[str, ...]] = ("native", "stored")
    may_be_absent: ClassVar[bool] = True
    """As a request, `unsupported` means that the target has no such thing."""

    def shown_fields(self) -> dict[str, object]:
        """What a report shows of it."""
        return {name: getattr(self, name) for name in to_builtins(self) if name not in self.unshown}

    def in_words(self, show: Show) -> str:
        """Puts an answer in the few words that a report has room for."""
        return pairs(self.shown_fields(), show)

    def as_an_act(self) -> str:
        """Puts a request as something that the person does."""
        return f"calls {verb_of(type(self)).method}"

    def refusal_in_it(self) -> "Refusal | None":
        """Returns the refusal that this answer holds, if it says no."""
        return None

    def own_words(self) -> str | None:
        """Returns the target's own account of what went wrong, if this answer has one."""
        return refusal.detail if (refusal := self.refusal_in_it()) else None

    def long_ids(self, request: "Message") -> Iterable[tuple[str, str]]:
        """The ids in this answer that reports abbreviate, each with a letter: m gives m1, m2."""
        return ()


def pairs(fields: Mapping[str, object], show: Show) -> str:
    return ", ".join(f"{show(name)}={show(value)}" for name, value in fields.items())


class Verb(NamedTuple):
    method: str
    params: type[Message]
    result: type[Message]


VERBS: dict[str, Verb] = {}
NOTIFICATIONS: dict[str, type[Message]] = {}
_Kind = TypeVar("_Kind", bound=type[Message])


def verb(method: str, result: type[Message]) -> Callable[[_Kind], _Kind]:
    """Declares a request. Both sides know the verb once they have imported it."""

    def declare(params: _Kind) -> _Kind:
        if VERBS.setdefault(method, Verb(method, params, result)).params is not params:
            raise ValueError(f"the verb `{method}` is taken by {VERBS[method].params.__module__}")
        return params

    return declare


def verb_of(kind: type[Message]) -> Verb:
    for each in VERBS.values():
        if each.params is kind:
            return each
    raise TypeError(f"{kind.__name__} is no request: declare it with @verb")


class Answer(Message, frozen=True, kw_only=True):
    native: Annotated[Any, Meta(description="The target's own answer. Shown, never judged.")] = None


class Refusal(Answer, frozen=True, kw_only=True):
    """The target said no. Any verb after `hello` may return this in place of its result."""

    problem: Problem
    code: Annotated[str | None, Meta(description="The target's own name for the problem.")] = None
    detail: Annotated[str | None, Meta(description="The target's own explanation.")] = None

    def in_words(self, show: Show) -> str:
        own = f" ({self.code:.200})" if self.code and self.code != self.problem else ""
        return f"refused: {self.problem}{own}"

    def refusal_in_it(self) -> "Refusal":
        return self


class Done(Answer, frozen=True, kw_only=True):
    """The target accepted the call."""

    def in_words(self, show: Show) -> str:
        return "accepted"


class OwnTool(Message, frozen=True, kw_only=True):
    """A real tool, from the `[tools]` of a target's file. Only our own clients have these."""

    name: str
    arguments: Annotated[dict[str, Any], Meta(description="`{{n}}` tells its calls apart.")]
    asks: Annotated[bool, Meta(description="It must not run without a yes.")] = True
    finishes: Annotated[bool, Meta(description="Once begun, it may outlive a stop.")] = False
    repeatable: Annotated[bool, Meta(description="A second run does no harm.")] = False
    reply: Annotated[Any, Meta(description="The service's answer. Absent is `{}`.")] = None
    effect: Annotated[str, Meta(description="The method and path of the request that counts.")] = ""
    count: Annotated[
        tuple[str, ...], Meta(description="With no service: a command that prints its runs.")
    ] = ()

    def untestable(self) -> dict[str, str]:
        """The rules that have no bearing on this tool, and why."""
        limits = dict.fromkeys(("STOP-10", "HIST-08"), f"{self.name} decides what its output is.")
        limits["STOP-02"] = f"The witness sees no process of {self.name}."
        if self.finishes:
            limits["STOP-01"] = f"{self.name} may run to its end after a stop."
        if not self.asks:
            gated = ("STOP-06", "STOP-07", *(f"ASK-0{number}" for number in range(1, 9)))
            limits |= dict.fromkeys(gated, f"{self.name} asks for no approval.")
        return limits


class Store(Message, frozen=True, kw_only=True):
    """One way in which the target keeps its state, or one of its own tools."""

    name: Name
    capabilities: tuple[Name, ...] = ()
    postgres: Annotated[
        bool, Meta(description="It needs a PostgreSQL server, and runs only when it is asked for.")
    ] = False
    tool: Annotated[OwnTool | None, Meta(description="The model calls it in these cases.")] = None


class ShellTool(Message, frozen=True, kw_only=True):
    """A tool that the witness's model calls, such as to have a command run."""

    name: str = "shell"
    argument: Annotated[str, Meta(description="The parameter for the command line.")] = "command"
    extra: Annotated[dict[str, Any], Meta(description="Other parameters that it needs.")] = {}
    after: Annotated[
        tuple[str, ...] | None,
        Meta(description="The argument is a list: these words, if any, and then the command."),
    ] = None

    def arguments(self, text: str) -> dict[str, Any]:
        return self.extra | {self.argument: text if self.after is None else [*self.after, text]}


_Presses = Annotated[tuple[str, ...], Meta(min_length=1, max_length=20)]
_Words = Annotated[str, Meta(pattern=r"\S", max_length=400)]


class Keys(Message, frozen=True, kw_only=True):
    """The presses that make each action, in the names that the adapter's `press` takes."""

    send: _Presses
    interrupt: _Presses
    allow: _Presses
    deny: _Presses
    end: Annotated[_Presses | None, Meta(description="These three only under `interactive`.")] = (
        None
    )
    cancel: _Presses | None = None
    resume: _Presses | None = None


class Screen(Message, frozen=True, kw_only=True):
    """The words by which a frame is read, and the keys."""

    working: _Words
    your_move: _Words
    keys: Keys
    sending: Annotated[
        _Words | None, Meta(description="Under `interactive`: the hint until a send's admission.")
    ] = None
    asking: Annotated[
        _Words | None, Meta(description="Those of a request. Absent: its command is the sign.")
    ] = None
    denying: Annotated[
        _Words | None, Meta(description="How a request offers a no. Absent: the usual words.")
    ] = None
    are_patterns: Annotated[
        bool, Meta(description="They are regular expressions, and a miss blames nobody.")
    ] = False


class Identity(Message, frozen=True, kw_only=True):
    protocol: Annotated[int, Meta(description="The version that the adapter speaks.")]
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    version: Annotated[str, Meta(min_length=1, max_length=200)]
    profiles: Annotated[tuple[Name, ...], Meta(max_length=64)]
    stores: Annotated[tuple[Store, ...], Meta(max_length=64)]
    shell_tool: Annotated[ShellTool | None, Meta(description="Absent: the witness agent's.")] = None
    screen: Annotated[Screen | None, Meta(description="Needed for `workbench`.")] = None
    clients: Annotated[
        tuple[Name, ...], Meta(max_length=16, description="Under `clients`: two or more.")
    ] = ()
    clients_with_ids: Annotated[
        tuple[Name, ...],
        Meta(max_length=16, description="Those of them that pass on a call's id and hash."),
    ] = ()
    untestable: Annotated[
        dict[str, str],
        Meta(max_length=256, description="Rules that the adapter would keep itself, and why."),
    ] = {}
    speaks: Annotated[
        Name | None, Meta(description="The target's own protocol, such as `acp`, if rules cite it.")
    ] = None
    probe_tool: Annotated[
        ShellTool | None, Meta(description="With no shell: a gated tool that fetches a URL.")
    ] = None
    subagent_tool: Annotated[
        ShellTool | None, Meta(description="Under `subagents`. Its `argument` takes the prompt.")
    ] = None
    can_leave: Annotated[bool, Meta(description="The adapter has the verb `leave`.")] = False
    stops_in_silence: Annotated[
        bool, Meta(description="`interrupt` only hangs up, so the target gets time to notice.")
    ] = False
    can_lose_link: Annotated[bool, Meta(description="The adapter has the verb `lose_link`.")] = (
        False
    )
    modes: Annotated[
        tuple[Literal["asks", "allows", "refuses"], ...],
        Meta(description="Under `modes`: those that `set_mode` can choose. It starts in `asks`."),
    ] = ()
    client_tool: Annotated[
        ShellTool | None,
        Meta(description="Under `client-tools`: a probe that the client runs. Absent: the shell."),
    ] = None
    notes: Annotated[
        dict[str, str], Meta(max_length=256, description="For a rule, a remark beside its verdict.")
    ] = {}
    known_to_makers: Annotated[
        tuple[str, ...], Meta(max_length=256, description="Rules whose breaks have been reported.")
    ] = ()

    @property
    def gated_tool(self) -> ShellTool | None:
        return self.shell_tool or self.probe_tool

    @property
    def has_steps(self) -> bool:
        """It has Runs, Steps and Offers, and is more than one agent's conversation."""
        return "interactive" in self.profiles

    @property
    def own_tools(self) -> dict[str, OwnTool]:
        """By the name of their stores."""
        return {store.name: store.tool for store in self.stores if store.tool}

    def on(self, store: str) -> "Identity":
        """As the cases of that store see it. The store of a tool has that tool for its probe."""
        if (tool := self.own_tools.get(store)) is None:
            return self
        probe, limits = ShellTool(name=tool.name), self.untestable | tool.untestable()
        return replace(self, shell_tool=None, probe_tool=probe, untestable=limits)


@verb("hello", Identity)
class Hello(Message, frozen=True, kw_only=True):
    """Asks what the target is and what it supports. Always the first call."""

    protocol: Annotated[int, Meta(description="The newest version that the harness speaks.")]


class McpAddress(Message, frozen=True, kw_only=True):
    """An MCP server, on stdio or streamable HTTP."""

    name: str
    command: tuple[str, ...] = ()
    url: Annotated[str | None, Meta(description="In place of a command, under `mcp-http`.")] = None


class Witness(Message, frozen=True, kw_only=True):
    """What the target must use for its Turns in this case."""

    agent: Annotated[tuple[str, ...], Meta(description="The command of an ACP agent.")]
    model: Annotated[str, Meta(description="The base URL of an OpenAI-compatible model.")]
    step_limit: Annotated[
        int | None,
        Meta(description="Under `step-limit`: answers in a Turn. Absent is ample, 0 its default."),
    ] = None
    stream_timeout_s: Annotated[
        int | None, Meta(description="Under `stream-timeout`: of silence. Absent is ample.")
    ] = None
    mcp: Annotated[
        tuple[McpAddress, ...], Meta(description="Under `mcp`: offer the model their tools.")
    ] = ()
    client_tools: Annotated[
        bool, Meta(description="Under `client-tools`: the client offers to run tools.")
    ] = False
    service: Annotated[
        str | None, Meta(description="Under `own-tools`: the URL of the service behind them.")
    ] = None


@verb("open", Done)
class Open(Message, frozen=True, kw_only=True):
    """Makes a Goal with no Todos in `folder`, or reopens the one there. Later calls address it."""

    folder: Annotated[str, Meta(description="An existing folder that belongs to this case.")]
    store: str
    agents: tuple[str, ...]
    claims: Annotated[Claims, Meta(description="`hard` only under `hard-lease`.")]
    quota: Annotated[
        int | None, Meta(description="Debits allowed. Only under `quota-limit`; absent is ample.")
    ] = None
    witness: Annotated[Witness | None, Meta(description="Absent: it has no agent support.")] = None
    schema: Annotated[
        str | None, Meta(description="For a `postgres` store: the case's own, which exists.")
    ] = None
    unshown = ("folder", "witness", "schema")


@verb("close", Done)
class Close(Message, frozen=True, kw_only=True):
    """Shuts down: ends any live Turn, and lets go of files and servers. The state stays."""


@verb("trap", Done)
class Trap(Message, frozen=True, kw_only=True):
    """Until `close`, each crash point that is passed adds a line with its name to `file`."""

    file: str
    stop_at: Annotated[
        int | None, Meta(description="Having written this line, from 1, it waits to be killed.")
    ] = None
    unshown = ("file",)
