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


class Identity(Message, frozen=True, kw_only=True):
    protocol: Annotated[int, Meta(description="The version that the adapter speaks.")]
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    version: Annotated[str, Meta(min_length=1, max_length=200)]
    profiles: Annotated[tuple[Name, ...], Meta(max_length=64)]
    stores: Annotated[tuple[Store, ...], Meta(max_length=64)]


class Open(Message, frozen=True, kw_only=True):
    """Makes a Goal with no Todos in `folder`, or reopens the one there. Later calls address it."""

    folder: Annotated[str, Meta(description="An existing folder that belongs to this case.")]
    store: str
    agents: tuple[str, ...]
    claims: Annotated[Claims, Meta(description="`hard` only under `hard-lease`.")]
    quota: Annotated[
        int | None, Meta(description="Debits allowed. Only under `quota-limit`; absent is ample.")
    ] = None


class Close(Message, frozen=True, kw_only=True):
    """Lets go of the open Goal: its files, connections and servers. The state stays."""
