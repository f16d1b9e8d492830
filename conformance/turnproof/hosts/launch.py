"""How a target is started. It is plain data, since it is sent to each worker."""

import msgspec
from msgspec.structs import replace

from turnproof.wire.messages import Identity
from turnproof_reports.evidence import PATIENCE_S

WATCH_S = 5.0
CLIENT_COMMAND_WORDS = 4
"""`python -P -m turnproof.clients`, after which come the client's class and its arguments."""
LIMIT_VARIABLE = "TURNPROOF_CALL_LIMIT_S"
"""Tells such a command how long a call may take."""


class BundledAgent(msgspec.Struct, frozen=True):
    """An agent that comes with the target, and is tested through our own client on `store`."""

    command: tuple[str, ...]
    store: str
    identity: Identity | None = None


class Launch(msgspec.Struct, frozen=True):
    command: tuple[str, ...]
    """That of the adapter."""
    folder: str
    call_limit_s: float = 30.0
    env: dict[str, str] = {}
    keeps_its_path: bool = False
    """Each case gets the same folder, emptied, so that the adapter can copy a start into it."""
    strict: bool = False
    """A field that looks misspelt is a fault, although the protocol ignores unknown ones."""
    agent: BundledAgent | None = None
    is_sealed: bool = False
    """The adapter has loopback alone. So must the process that plays its witness."""
    is_our_client: bool = False
    """The adapter is one of our own clients, which can run inside the process that needs it."""
    identity: Identity | None = None
    """The answer to `hello`, if somebody has had it. Our clients start the target only to ask."""
    serves_several_cases: bool = False
    """The target is kept running after a case that has ended well."""
    starts_late: bool = False
    """The case will open it again with other settings, so the first `open` starts nothing."""
    confirms: bool = False
    """Its client may misread it, so a break must show in two of three tries."""
    waits_use_a_core: bool = False
    """It keeps a screen moving while it waits, so many long holds at once overload a machine."""
    watch_s: float = WATCH_S
    """How long a target behind our own client is watched after a case, at the least."""
    patience_s: float = PATIENCE_S
    """How long a long hold lasts."""
    secrets: tuple[str, ...] = ()
    """What the target may repeat, and no output may."""

    def of_its_agent(self) -> "Launch":
        assert self.agent is not None
        own = replace(self, command=self.agent.command, identity=self.agent.identity)
        return replace(own, agent=None, is_our_client=True, serves_several_cases=True)
