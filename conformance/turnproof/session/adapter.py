"""What a session calls its target through, across restarts.

An adapter of the user's is a process, reached by a `Connection`. One of our own clients answers
the same verbs inside this process, so that it outlives a kill of its target, as a browser does,
and can put what it hears on the timeline at once.
"""

import pkgutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, cast

from msgspec.structs import replace

from turnproof.base.errors import AdapterFault, CallFailed, Inconclusive, NoSuchThing, Unreadable
from turnproof.base.redaction import keep_secret
from turnproof.hosts.launch import CLIENT_COMMAND_WORDS, Launch
from turnproof.hosts.sealing import is_sealed
from turnproof.hosts.start import Start
from turnproof.session.connection import Connection, Watcher, watched
from turnproof.wire.messages import PROTOCOL_VERSION, Hello, Identity, Message, verb_of
from turnproof.wire.server import Refused
from turnproof_reports.evidence import Film
from turnproof_reports.text import shorten

_LOG_CHARACTERS = 16 * 1024


class OurClient(Protocol):
    """It also has a method for each verb."""

    launch: Launch
    home: Path | None
    watcher: Any

    @property
    def can_serve_another_case(self) -> bool: ...
    def take_log(self) -> str: ...
    def take_film(self) -> Callable[[], Film] | None: ...
    def spins(self, cpu_s: float) -> bool: ...
    def kill(self) -> None: ...


class _WithinThisProcess:
    """The part of a `Connection` that a session uses. Each call is over when it returns."""

    is_in_a_call = False

    def __init__(self, client: OurClient, known: Identity | None) -> None:
        self._client, self.closed = client, False
        self.watcher: Watcher | None = None
        self.identity = known or cast(Identity, self.call(Hello(protocol=PROTOCOL_VERSION)))

    def call(self, request: Message) -> Message:
        return watched(self.watcher, request, lambda: self._answer_to(request))()

    def begin(self, request: Message) -> Callable[[], Message]:
        answer = self.call(request)
        return lambda: answer

    def _answer_to(self, request: Message) -> Message:
        method = verb_of(type(request)).method
        if (answer := getattr(self._client, method, None)) is None:
            raise Inconclusive(f"This kind of target has no `{method}`.", "Leave that call out.")
        self._client.watcher = self.watcher
        try:
            return cast(Message, answer(request))
        except Refused as refused:
            return refused.refusal
        except AdapterFault:
            self.kill()
            raise
        except (NoSuchThing, Unreadable):
            raise
        except Inconclusive as error:
            raise CallFailed(method, shorten(error.cause, 1000), error.next_step) from None
        except Exception as error:
            said = shorten(f"{type(error).__name__}: {error}", 600)
            raise CallFailed(
                method, said, "Start from that error, or the log in the report."
            ) from None

    def has_answered(self) -> bool:
        return True

    def listen(self) -> None:
        pass

    def take_log(self) -> str:
        return self._client.take_log()

    def kill(self) -> None:
        self.closed = True
        self._client.kill()

    close = kill


class Adapter:
    """A connection that is made when it is needed, and made again after a fault or a kill."""

    def __init__(self, launch: Launch, start: Start | None = None) -> None:
        self.launch, self.start = launch, start
        """With a start, the target is not shut down at the end of a case."""
        self.starts = 0
        self._connection: Connection | None = None
        self._client: OurClient | None = None
        self._watcher: Watcher | None = None
        self._earlier_log = ""

    def connection(self) -> Connection:
        if self._connection is None or self._connection.closed:
            self.starts += 1
            self._earlier_log = self.take_log()
            known = self._connection.identity if self._connection else self.launch.identity
            self._connection = self._connect(known if self.launch.is_our_client else None)
            self._connection.watcher = self._watcher
        return self._connection

    def _connect(self, known: Identity | None) -> Connection:
        launch = self.launch
        if not launch.is_our_client or (launch.is_sealed and not is_sealed()):
            return Connection(launch, known)  # which can have a network of its own
        keep_secret(launch.secrets)
        serving = pkgutil.resolve_name("turnproof.clients.serving:ClientAdapter")
        client = self._client = self._client or serving(launch.command[CLIENT_COMMAND_WORDS:])
        client.launch, client.home = launch, self.start.home if self.start else None
        return cast(Connection, _WithinThisProcess(client, known))

    def watch(self, watcher: Watcher | None) -> None:
        self._watcher = watcher
        if self._connection is not None:
            self._connection.watcher = watcher

    def another(self, env: Mapping[str, str]) -> "Adapter":
        """A second process for the same target, with these variables as well."""
        other = Adapter(replace(self.launch, env={**self.launch.env, **env}), self.start)
        if env:  # it takes this one's place, and so keeps the conversations of our client
            other._client = self._client
        return other

    def call(self, request: Message) -> Message:
        return self.connection().call(request)

    @property
    def running(self) -> bool:
        return self._connection is not None and not self._connection.closed

    @property
    def can_serve_another_case(self) -> bool:
        """Whether it needs no restart, which would cut short the watch on its earlier cases."""
        return self.running and self._client is not None and self._client.can_serve_another_case

    def take_log(self) -> str:
        """The end of what has been logged since the last call, across restarts."""
        earlier, self._earlier_log = self._earlier_log, ""
        latest = self._connection.take_log() if self._connection else ""
        return (earlier + latest)[-_LOG_CHARACTERS:]

    def take_film(self) -> Callable[[], Film] | None:
        """What makes the film of a terminal since the last call. Few cases need theirs."""
        return self._client.take_film() if self._client else None

    def spins(self, cpu_s: float) -> bool:
        """Whether a target of our own client's goes on to use that much CPU time."""
        return self._client is not None and self._client.spins(cpu_s)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()

    def kill(self) -> None:
        if self._connection is not None:
            if self._watcher is not None:
                self._watcher.tell("on_kill")
            self._connection.kill()
