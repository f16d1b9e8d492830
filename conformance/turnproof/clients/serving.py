"""Answers the verbs of an agent's profiles with any client.

It decides when the target is started, kept and ended, and which conversation a verb is for. A new
case goes on with the running target if that is at rest and has the same settings.
"""

import os
import pkgutil
import sys
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from turnproof import protocol
from turnproof.base.scratch import scratch_folder
from turnproof.clients.client import Client, Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.preset import NO_MODEL
from turnproof.hosts.launch import LIMIT_VARIABLE, Launch
from turnproof.session.session import Session
from turnproof.timeline import Crashed
from turnproof.verbs.runs.observer import Observer
from turnproof.witness.service import Service
from turnproof_reports.evidence import Film


def serve_client(words: Sequence[str]) -> None:
    """As an adapter process, for a caller that cannot have it inside its own."""
    adapter = ClientAdapter(words)
    adapter.launch = Launch((), "", float(os.environ.get(LIMIT_VARIABLE, "30")))
    try:
        protocol.serve(adapter)
    finally:
        print(adapter.take_log(), end="", file=sys.stderr, flush=True)


class ClientAdapter:
    launch: Launch
    home: Path | None = None
    """Where the target lives, if it outlasts a case's folder."""
    watcher: Session | None = None

    def __init__(self, words: Sequence[str]) -> None:
        kind, file, *command = words
        self._client: Client = pkgutil.resolve_name(kind)(Path(file), command)
        self._case: Path | None = None
        self._started_with: tuple[protocol.Witness, dict[str, str]] | None = None
        self._conversations: list[Conversation] = []
        self._not_reopened: list[Conversation] = []
        self._current: Conversation | None = None
        self._of_earlier_cases: list[tuple[float, Conversation]] = []
        self._log = ""
        self._put_off: tuple[Path, protocol.Witness] | None = None

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        client, preset = self._client, self._client.preset
        with scratch_folder() as folder:
            try:
                facts = self._start(folder, NO_MODEL)
            finally:
                self.kill()
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name=facts.name,
            version=facts.version,
            profiles=client.profiles,
            screen=facts.screen,
            stores=tuple(preset.stores(client.store, facts.capabilities, asks=facts.asks)),
            shell_tool=preset.shell_tool,
            probe_tool=preset.probe_tool,
            subagent_tool=preset.subagent_tool,
            untestable=facts.untestable()
            | (facts.with_no_gate if preset.shell_tool or preset.probe_tool else {}),
            speaks=client.speaks,
            can_leave=True,
            can_lose_link=facts.link_can_fail,
            modes=tuple(facts.modes),
            client_tool=facts.client_tool,
            stops_in_silence=not (facts.stop_is_a_message and facts.stop_is_confirmed),
            notes=preset.notes,
            known_to_makers=tuple(rule.strip().upper() for rule in preset.known_to_makers),
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        witness, case = call.witness or NO_MODEL, Path(call.folder)
        if witness.step_limit == 0 and not self._client.preset.can_use_its_own_step_limit:
            detail = "Its preset sets a step limit in place of the default."
            raise protocol.Refused("unsupported", detail=detail)
        may_wait = self.launch.starts_late and self._case is None
        is_new, self._case, self._put_off = case != self._case, case, None
        is_the_same = self._started_with == (_without_agent(witness), self.launch.env)
        if is_new and is_the_same and self._is_at_rest:
            self._put_away_the_watched()
        elif may_wait:
            self._put_off = self.home or case, witness
        else:
            self.close(protocol.Close())
            self._start(self.home or case, witness)
        if is_new:
            self._numbers = count(1)
            saved = self._name_file.read_text("utf-8") if self._name_file.exists() else None
            self._conversations = (
                [self._client.conversation(self._ledger(), saved)] if saved else []
            )
        self._current, self._not_reopened = None, list(self._conversations)
        return (
            self.switch(protocol.Switch(conversation=1)) if self._conversations else protocol.Done()
        )

    def close(self, _: protocol.Close) -> protocol.Done:
        if self._client.host is not None:
            self._client.shut_down(self._conversations)
        self.kill()
        return protocol.Done()

    def start_run(self, _: protocol.StartRun) -> protocol.Done:
        if put_off := self._put_off:
            self._put_off = None
            self._start(*put_off)
        self._current = self._client.conversation(self._ledger())
        self._conversations = [self._current]
        self._name_file.write_text(self._current.name, encoding="utf-8")
        return protocol.Done()

    def switch(self, call: protocol.Switch) -> protocol.Done:
        if call.conversation > len(self._conversations):
            self._conversations.append(self._client.conversation(self._ledger()))
        self._current = self._conversations[call.conversation - 1]
        if self._current in self._not_reopened:
            self._not_reopened.remove(self._current)
            self._current.reopen()
        return protocol.Done()

    def send(self, call: protocol.Send) -> protocol.Operation:
        return self._conversation.send(call) or _applied(call.operation)

    def interrupt(self, call: protocol.Interrupt) -> protocol.Operation:
        live = self._conversation.ledger.live
        if live and call.turn not in (None, *live):
            raise protocol.Refused("unsupported", detail="A stop cannot name a Turn that is over.")
        self._conversation.stop()
        return _applied(call.operation)

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        if call.instead == "never":  # that may cover the whole tool, so no later case can follow
            self._started_with = None
        return self._conversation.answer(call) or _applied(call.operation)

    def leave(self, call: protocol.Leave) -> protocol.Done:
        if call.terminates and (host := self._client.host):
            host.terminate()
        self._conversation.hang_up()
        return protocol.Done()

    def lose_link(self, call: protocol.LoseLink) -> protocol.Done:
        self._conversation.lose_link(resends=call.resends)
        return protocol.Done()

    def set_mode(self, call: protocol.SetMode) -> protocol.Operation:
        return self._conversation.set_mode(call)

    def look(self, call: protocol.Message) -> protocol.Message:
        return self._conversation.use_screen(call)

    open_screen = press = paste = resize = look

    def read_run(self, call: protocol.ReadRun) -> protocol.RunState:
        if self._current is None:
            return protocol.RunState(status="blocked")
        if call.control and not self._current.has_caught_up():
            raise protocol.Refused("agent_unavailable", detail="The target does not respond.")
        with self._current.ledger.lock:
            return self._current.state()

    @property
    def can_serve_another_case(self) -> bool:
        if self._started_with is None or not self._is_at_rest:
            return False
        witness = self._started_with[0]
        return witness == protocol.Witness(agent=(), model=witness.model, service=witness.service)

    def take_log(self) -> str:
        log, self._log = self._log, ""
        return log + (self._client.host.take_log() if self._client.host else "")

    def take_film(self) -> Callable[[], Film] | None:
        return self._client.take_film()

    def spins(self, cpu_s: float) -> bool:
        """A terminal program may use the CPU only to draw that it is waiting."""
        host = self._client.host
        return host is not None and self._client.speaks != "terminal" and host.tree.spins(cpu_s)

    def kill(self) -> None:
        if (host := self._client.host) is not None:
            host.end()
            self._client.end_its_tools()
            self._log, self._client.host, self._of_earlier_cases = self.take_log(), None, []

    @property
    def _conversation(self) -> Conversation:
        if self._current is None:
            raise protocol.Refused("wrong_step", detail="No conversation has been started.")
        return self._current

    @property
    def _name_file(self) -> Path:
        """It lets another process of ours open the case's conversation."""
        assert self._case is not None
        return self._case / "conversation"

    @property
    def _is_at_rest(self) -> bool:
        is_busy = any(c.is_busy for c in self._conversations)
        return self._client.host is not None and self._client.host.is_running and not is_busy

    def _start(self, folder: Path, witness: protocol.Witness) -> Facts:
        recording = self.watcher.start.recording if self.watcher else None
        self._started_with = _without_agent(witness), self.launch.env

        def on_crash(words: str) -> None:
            # With its step limit left out, it may lack a setting that it cannot do without.
            if recording is not None and witness.step_limit != 0:
                recording.add(Crashed(words=words))

        if self.watcher is not None and witness.service:
            self.watcher.start.shared(Service).run_beside_the_target = self._client.run_beside_it
        env = os.environ | self.launch.env
        try:
            return self._client.start(
                Setting(folder, witness, env, self.launch.call_limit_s, on_crash)
            )
        except BaseException:
            self.kill()
            raise

    def _ledger(self) -> Ledger:
        if self.watcher is None:
            return Ledger(self._numbers)
        return Ledger(self._numbers, self.watcher.driver(Observer).log, self.watcher.news)

    def _put_away_the_watched(self) -> None:
        """An agent may keep a process for each conversation. One that is watched must stay open."""
        now = time.monotonic()
        self._of_earlier_cases += [(now, each) for each in self._conversations]
        while self._of_earlier_cases and now - self._of_earlier_cases[0][0] > self.launch.watch_s:
            self._of_earlier_cases.pop(0)[1].put_away()


def _applied(operation: str) -> protocol.Operation:
    return protocol.Operation(id=operation, status="applied")


def _without_agent(witness: protocol.Witness) -> protocol.Witness:
    """The witness's own agent is new for each case, and no client of ours uses it."""
    return replace(witness, agent=())
