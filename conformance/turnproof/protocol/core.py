"""The messages that every profile shares."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

PROTOCOL_VERSION = 1
MAX_LINE_BYTES = 16 * 1024 * 1024

Name = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_.-]*$(?!\n)", max_length=64)]
Claims = Literal["soft", "hard"]
Problem = Literal[
    "identity_conflict",
    "not_admitted",
    "lease_required",
    "lease_held",
    "out_of_order",
    "quota_spent",
    "invalid",
    "busy",
    "wrong_step",
    "unsupported",
    "agent_unavailable",
    "unapproved",
    "stale",
    "other",
]


class Message(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Answer(Message, frozen=True, kw_only=True):
    native: Annotated[Any, Meta(description="The target's own answer. Shown, never judged.")] = None


class Refusal(Answer, frozen=True, kw_only=True):
    """The target said no. Any verb after `hello` may return this in place of its result."""

    problem: Problem
    code: Annotated[str | None, Meta(description="The target's own name for the problem.")] = None
    detail: Annotated[str | None, Meta(description="The target's own explanation.")] = None


class Done(Answer, frozen=True, kw_only=True):
    """The target accepted the call."""


class Hello(Message, frozen=True, kw_only=True):
    """Asks what the target is and what it supports. Always the first call."""

    protocol: Annotated[int, Meta(description="The newest version that the harness speaks.")]


class Store(Message, frozen=True, kw_only=True):
    """One way in which the target keeps its state."""

    name: Name
    capabilities: tuple[Name, ...] = ()
    postgres: Annotated[
        bool, Meta(description="It needs a PostgreSQL server, and runs only when it is asked for.")
    ] = False


class ShellTool(Message, frozen=True, kw_only=True):
    """The tool that the witness's model calls to have a command run."""

    name: str = "shell"
    argument: Annotated[str, Meta(description="The parameter for the command line.")] = "command"
    extra: Annotated[dict[str, Any], Meta(description="Other parameters that it needs.")] = {}


_Presses = Annotated[tuple[str, ...], Meta(min_length=1, max_length=20)]
_Words = Annotated[str, Meta(pattern=r"\S", max_length=40)]


class Keys(Message, frozen=True, kw_only=True):
    """The presses that make each action, in the names that the adapter's `press` takes."""

    send: _Presses
    interrupt: _Presses
    allow: _Presses
    deny: _Presses
    end: _Presses
    cancel: _Presses
    resume: _Presses


class Screen(Message, frozen=True, kw_only=True):
    """The words by which a frame is read, and the keys."""

    working: _Words
    your_move: _Words
    sending: Annotated[_Words, Meta(description="The hint between Enter and admission.")]
    keys: Keys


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
    untestable: Annotated[
        dict[str, str],
        Meta(max_length=256, description="Rules that the adapter would keep itself, and why."),
    ] = {}


class Witness(Message, frozen=True, kw_only=True):
    """What the target must use for its Turns in this case."""

    agent: Annotated[tuple[str, ...], Meta(description="The command of an ACP agent.")]
    model: Annotated[str, Meta(description="The base URL of an OpenAI-compatible model.")]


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


class Close(Message, frozen=True, kw_only=True):
    """Shuts down: ends any live Turn, and lets go of files and servers. The state stays."""
