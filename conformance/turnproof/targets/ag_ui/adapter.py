"""The verbs of an agent's profiles, as what a person does in a browser."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from turnproof import protocol
from turnproof.scratch import scratch_folder
from turnproof.targets.ag_ui.file import ServerFile
from turnproof.targets.ag_ui.post import NoRun, Post
from turnproof.targets.ag_ui.server import Server, claim_a_port
from turnproof.targets.ag_ui.tab import Tab
from turnproof.targets.preset import NO_MODEL, PROFILES, filled, settings_in, where_it_lives
from turnproof.targets.project import start_in_project

_LEFT_TO_THE_CLIENT = {
    "STOP-07": "In AG-UI it is the client that withdraws a stopped Turn's requests.",
    "STOP-08": "In AG-UI it is the client that holds back a message during a run.",
}
_WITH_NO_CANCEL_URL = dict.fromkeys(
    ("STOP-04", "STOP-05"), "With no cancel-url, a stop only closes its own run's connection."
)
_WITH_NO_GATE = dict.fromkeys(
    ("STOP-06", *(f"ASK-0{number}" for number in range(1, 8))), "Its tool asks for no approval."
)
_FIRST_EVENT_LIMIT_S, _DYING_S = 3.0, 0.3
_SILENCE_S, _MOST_LOOKS = 0.15, 10


class AgUiAdapter:
    _server: Server | None = None

    def __init__(
        self, file: ServerFile, folder: Path, command: Sequence[str], start_limit_s: float
    ) -> None:
        self._file, self._folder, self._command = file, folder, command
        self._start_limit_s = start_limit_s
        self._tabs: list[Tab] = []

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        with scratch_folder() as folder:
            self._start(folder, NO_MODEL)
            self.close(protocol.Close())
        file = self._file
        untestable = _LEFT_TO_THE_CLIENT | ({} if file.cancel_url else _WITH_NO_CANCEL_URL)
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name=file.name or self._folder.name or "server",
            version=file.version,
            profiles=PROFILES,
            stores=(protocol.Store(name="thread", capabilities=file.capabilities),),
            shell_tool=file.shell_tool,
            probe_tool=file.probe_tool,
            subagent_tool=file.subagent_tool,
            untestable=untestable | ({} if file.asks else _WITH_NO_GATE),
            speaks="ag-ui",
            can_leave=True,
            stops_in_silence=file.cancel_url is None,
            notes=file.notes,
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        witness, self._case = call.witness or NO_MODEL, Path(call.folder)
        is_at_rest = not any(tab.state().live for tab in self._tabs)
        if not (
            self._server
            and is_at_rest
            and self._settings == settings_in(witness)
            and self._server.responds()
        ):
            self.close(protocol.Close())
            self._start(where_it_lives(call.folder), witness)
        self._tabs = []
        self._tab = self._new_tab()
        return protocol.Done()

    def close(self, _: protocol.Close) -> protocol.Done:
        for tab in self._tabs:
            tab.hang_up()
        self._tabs = []
        if self._server is not None:
            self._server.end()
            self._claim.close()
            self._server = None
        return protocol.Done()

    def start_run(self, _: protocol.StartRun) -> protocol.Done:
        return protocol.Done()  # a thread begins with its first message

    def switch(self, call: protocol.Switch) -> protocol.Done:
        is_new = call.conversation > len(self._tabs)
        self._tab = self._new_tab() if is_new else self._tabs[call.conversation - 1]
        return protocol.Done()

    def send(self, call: protocol.Send) -> protocol.Operation:
        if self._file.cancel_url and self._tab.is_streaming:
            with suppress(NoRun):
                self._cancel(self._file.cancel_url)
        self._tab.send(call.text, f"turn-{uuid4().hex[:6]}")
        return protocol.Operation(id=call.operation, status="applied")

    def interrupt(self, call: protocol.Interrupt) -> protocol.Operation:
        tab, url = self._tab, self._file.cancel_url
        if tab.live and call.turn not in (None, tab.live):
            raise protocol.Refused("unsupported", detail="Only the latest run has a Stop button.")
        if url and tab.run:
            try:
                self._cancel(url)
            except NoRun:
                if tab.is_streaming:  # only then must it know the run
                    raise
        if not (url and tab.is_streaming):
            tab.stop()
        return protocol.Operation(id=call.operation, status="applied")

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        return self._tab.permit(call)

    def leave(self, _: protocol.Leave) -> protocol.Done:
        """The next tab can still stop a run, if there is a route for that."""
        if self._file.cancel_url:
            self._tab.hang_up()
        else:
            self._tab.stop()
        return protocol.Done()

    def read_run(self, call: protocol.ReadRun) -> protocol.RunState:
        if call.control and not self._has_caught_up():
            raise protocol.Refused("agent_unavailable", detail="The server does not respond.")
        return self._tab.state()

    def _has_caught_up(self) -> bool:
        """Nothing says that a server has streamed all that it has, but that it falls silent."""
        for _ in range(_MOST_LOOKS):
            run = self._tab.run
            before, is_over = (run.events, run.over.wait(_SILENCE_S)) if run else (0, True)
            if not (self._server and self._server.responds()):
                return False
            if is_over or (run and run.events == before):
                break
        return True

    def _cancel(self, url: str) -> None:
        tab, run = self._tab, self._tab.run
        assert run is not None
        run.heard_from.wait(_FIRST_EVENT_LIMIT_S)  # or it could overtake the run that it is for
        tab.expect_a_cancel()
        url = filled(url, self._values | {"thread_id": tab.thread, "run_id": run.id})
        Post(url, self._file.headers, {"threadId": tab.thread, "runId": run.id}).finish()

    def _new_tab(self) -> Tab:
        server, path = self._server, self._case / f"tab-{len(self._tabs) + 1}.json"
        assert server is not None
        self._tabs.append(Tab(path, self._file, self._url, lambda: server.how_it_ended(_DYING_S)))
        return self._tabs[-1]

    def _start(self, folder: Path, witness: protocol.Witness) -> None:
        self._claim, self._settings = claim_a_port(), settings_in(witness)
        port = str(self._claim.getsockname()[1])
        _, env, self._values = self._file.set_up(folder, witness, port=port)
        self._url = filled(self._file.url, self._values)
        command = [filled(word, self._values) for word in self._command]
        self._server = Server(*start_in_project(folder, command, env), self._url)
        try:
            self._server.wait_for_its_port(self._start_limit_s)
        except BaseException:
            self.close(protocol.Close())
            raise
