"""What a client for a new protocol has to provide."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from turnproof import protocol
from turnproof.base.errors import Inconclusive
from turnproof.base.placeholders import filled
from turnproof.clients.ledger import Ledger
from turnproof.clients.preset import PROFILES, Preset
from turnproof.hosts.host import Host
from turnproof.hosts.tree import run_to_end
from turnproof.runner.target import PYTHON
from turnproof.timeline.events import Mode
from turnproof_reports.evidence import Film

_COMMAND_LIMIT_S = 20.0
ANSWERED_ONCE = "A request has one response, so no second answer can reach the target."


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is so for a target and its protocol. What cannot be tested follows from these."""

    name: str
    version: str
    capabilities: Sequence[str] = ()
    """Besides those of its preset."""
    stop_is_a_message: bool = True
    """Otherwise a stop only hangs up."""
    stop_is_confirmed: bool = True
    """Otherwise the client hangs up with its stop, and never hears how the Turn has ended."""
    target_withdraws_requests: bool = False
    target_sees_overlapping_messages: bool = True
    answers_can_be_repeated: bool = True
    shows_what_it_kept: bool = True
    """When a conversation is opened again."""
    hears_after_the_end: bool = True
    """Otherwise a Turn ends with its connection."""
    link_can_fail: bool = False
    """Without ending the target."""
    asks: bool = True
    modes: Sequence[Mode] = ()
    client_tool: protocol.ShellTool | None = None
    screen: protocol.Screen | None = None

    def untestable(self) -> dict[str, str]:
        """The rules that the client would keep by itself, or that it cannot see, and why."""
        limits = {}
        if not self.target_withdraws_requests:
            limits["STOP-07"] = "It is the client that withdraws a stopped Turn's requests."
        if not self.target_sees_overlapping_messages:
            limits["STOP-08"] = "It is the client that holds back a message during a Turn."
        if not self.stop_is_a_message:
            limits["STOP-04"] = limits["STOP-05"] = "A stop only closes its Turn's connection."
        elif not self.stop_is_confirmed:
            limits["STOP-04"] = "The client hangs up when it stops, and hears no ending."
        if not self.answers_can_be_repeated:
            limits["ASK-02"] = ANSWERED_ONCE
        if not self.shows_what_it_kept:
            limits["STOP-09"] = "It replays nothing, so nothing shows what it has kept."
        if not self.hears_after_the_end:
            limits["SHOW-04"] = "A Turn ends with its connection, so nothing can follow its end."
        return limits

    @property
    def with_no_gate(self) -> dict[str, str]:
        """The same for its shell or its probe. Each of its own tools speaks for itself."""
        gated = [] if self.asks else ["STOP-06", *(f"ASK-0{number}" for number in range(1, 8))]
        return dict.fromkeys(gated, "Its tool asks for no approval.")


class Setting(NamedTuple):
    """Where and how one start of the target runs."""

    folder: Path
    witness: protocol.Witness
    env: Mapping[str, str]
    """Ours, of which the target gets next to nothing."""
    limit_s: float
    on_crash: Callable[[str], object]


class Conversation:
    """One conversation. No method waits for a Turn, or ends one for the target."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self.name = ledger, name

    def send(self, call: protocol.Send) -> protocol.Operation | None:
        """None stands for applied."""
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def answer(self, call: protocol.Permit) -> protocol.Operation | None:
        raise NotImplementedError

    def hang_up(self) -> None:
        """The person goes without a word."""
        raise NotImplementedError

    def lose_link(self, *, resends: bool) -> None:
        """Only if its `Facts` say that this can happen."""
        raise NotImplementedError

    def set_mode(self, call: protocol.SetMode) -> protocol.Operation:
        """Only for the modes in its `Facts`."""
        raise NotImplementedError

    def use_screen(self, call: protocol.Message) -> protocol.Message:
        """The verbs of `workbench`, if its `Facts` have a screen."""
        raise NotImplementedError

    def reopen(self) -> None:
        """After the target has been started again."""
        raise NotImplementedError

    def has_caught_up(self) -> bool:
        """Whether the target responds. If so, the ledger has all that it sent before."""
        raise NotImplementedError

    def state(self) -> protocol.RunState:
        """The ledger's, with the transcript."""
        raise NotImplementedError

    @property
    def is_busy(self) -> bool:
        with self.ledger.lock:
            state = self.state()
        return bool(state.live or state.permissions)

    def put_away(self) -> None:
        """Its case is over and has been watched, so the target may free it."""


class Client:
    speaks: ClassVar[str]
    store: ClassVar[str]
    profiles: ClassVar[tuple[str, ...]] = PROFILES
    preset: Preset
    host: Host | None = None
    values: dict[str, str]
    """What stands for each placeholder in this start."""
    place: tuple[Path, Mapping[str, str]]
    """The working folder and the environment that the project's own programs have in it."""

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        self.file, self.command = file, command

    def start(self, setting: Setting) -> Facts:
        """Starts the target in a host, and waits until it can be spoken to."""
        raise NotImplementedError

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        """A new one, or with its name one that an earlier process of ours has made."""
        raise NotImplementedError

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        """What a client does when it is closed. Afterwards the target is ended in any case."""

    def run_beside_it(self, command: Sequence[str]) -> str:
        """Runs a command of the user's as the target is run, and gives its last line."""
        words = [sys.executable if w == PYTHON else filled(w, self.values) for w in command]
        folder, env = self.place
        try:
            ran = run_to_end(words, folder=folder, env=env, limit_s=_COMMAND_LIMIT_S)
        except OSError as error:
            raise Inconclusive(f"{words[0]} cannot be started: {error.strerror}.", "") from None
        if ran.status != 0:
            raise Inconclusive(f"It has failed: {ran.last_words}", "")
        return ran.answer

    def end_its_tools(self) -> None:
        """Ends whatever the client itself is running for the target."""

    def take_film(self) -> Callable[[], Film] | None:
        """What makes the film of its terminal since the last call, if it has one."""
        return None
