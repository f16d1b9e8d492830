"""The verbs of an agent's profiles as ACP. Every request goes straight to the agent.

It never ends a Turn, a process or a connection for the agent.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from turnproof import protocol
from turnproof.scratch import scratch_folder
from turnproof.targets.acp.conversation import Conversation
from turnproof.targets.acp.link import AgentError, AgentSaidNo, Json, Link
from turnproof.targets.acp.preset import AgentPreset
from turnproof.targets.preset import NO_MODEL, PROFILES, filled, settings_in, where_it_lives
from turnproof.targets.project import start_in_project

ACP_VERSION = 1
_ANSWERED_ONCE = "In ACP a request has one response, so no second answer can reach the agent."
_UNTESTABLE = {
    "STOP-07": "In ACP it is the client that withdraws a cancelled Turn's requests.",
    "ASK-02": _ANSWERED_ONCE,
}
_NO_REPLAY = {"STOP-09": "`session/resume` replays nothing, so ACP cannot show what was kept."}
_PING_LIMIT_S, _JUST_NOW_S, _LEAVING_S = 3.0, 0.5, 3.0
_AUTH_REQUIRED = -32000


class AcpAdapter:
    _link: Link | None = None

    def __init__(self, preset: AgentPreset, command: Sequence[str]) -> None:
        self._preset, self._command = preset, command
        self._lock = threading.RLock()
        self._conversations: list[Conversation] = []
        self._former: set[str] = set()
        """The sessions of earlier cases."""

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        with scratch_folder() as folder:
            try:
                said = self._start(folder, NO_MODEL)
            finally:
                self.close(protocol.Close())
        about = said.get("agentInfo") or {}
        resumes = _way_to_reopen(said)
        transports = (said.get("agentCapabilities") or {}).get("mcpCapabilities") or {}
        has_http = transports.get("http") and "mcp" in self._preset.capabilities
        implied = {"resume": resumes, "mcp-http": has_http}
        capabilities = tuple(
            dict.fromkeys([*filter(implied.get, implied), *self._preset.capabilities])
        )
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name=about.get("name") or Path(self._command[0]).stem,
            version=about.get("version") or "unknown",
            profiles=PROFILES,
            stores=(protocol.Store(name="session", capabilities=capabilities),),
            shell_tool=self._preset.shell_tool,
            untestable=_UNTESTABLE | (_NO_REPLAY if resumes == "session/resume" else {}),
            speaks="acp",
            probe_tool=self._preset.probe_tool,
            subagent_tool=self._preset.subagent_tool,
            can_leave=True,
            notes=self._preset.notes,
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        witness, self._session_file = call.witness or NO_MODEL, Path(call.folder) / "session-id"
        if self._can_go_on_with(witness):
            self._begin_again(witness)
            return protocol.Done(native=self._said)
        self.close(protocol.Close())
        said = self._start(where_it_lives(call.folder), witness)
        if self._session_file.exists():
            if (method := _way_to_reopen(said)) is None:
                raise protocol.Refused("unsupported", detail="The agent cannot reopen a session.")
            self._heard.session = self._session_file.read_text(encoding="utf-8")
            self._enter(method, sessionId=self._heard.session)
            with self._lock:
                self._heard.reopened()
        return protocol.Done(native=said)

    def close(self, _: protocol.Close) -> protocol.Done:
        if self._link is not None:
            if any(each.live for each in self._conversations):
                self._link.hang_up(_LEAVING_S)
            self._link.end()
            self._link = None
        return protocol.Done()

    def start_run(self, _: protocol.StartRun) -> protocol.Done:
        self._heard.session = self._new_session()
        self._session_file.write_text(self._heard.session, encoding="utf-8")
        return protocol.Done()

    def switch(self, call: protocol.Switch) -> protocol.Done:
        if call.conversation > len(self._conversations):
            self._conversations.append(Conversation(self._new_session(), self._numbers))
        self._heard = self._conversations[call.conversation - 1]
        return protocol.Done()

    def send(self, call: protocol.Send) -> protocol.Operation:
        with self._lock:
            turn, send = self._heard.prompted(call)
        prompt = [{"type": "text", "text": call.text}]
        answer = self._agent.request("session/prompt", sessionId=self._heard.session, prompt=prompt)
        answer.add_done_callback(partial(self._ended, self._heard, turn))
        return send

    def interrupt(self, call: protocol.Interrupt) -> protocol.Operation:
        with self._lock:
            if (live := self._heard.live) and call.turn not in (None, *live):
                raise protocol.Refused("unsupported", detail="An ACP cancel names no Turn.")
            self._agent.write(method="session/cancel", params={"sessionId": self._heard.session})
            self._heard.cancelled()
            self._cancel_questions(self._heard)
        return protocol.Operation(id=call.operation, status="applied")

    def _cancel_questions(self, heard: Conversation) -> None:
        """ACP requires this of a client, also for a request that has crossed its cancel."""
        for question in heard.questions.values():
            self._agent.write(id=question["id"], result={"outcome": {"outcome": "cancelled"}})
        heard.questions.clear()

    def _withdraw(self, request: object) -> None:
        for heard in self._conversations:
            for name in [name for name, asked in heard.questions.items() if asked["id"] == request]:
                del heard.questions[name]
                self._agent.write(id=request, error={"code": -32800, "message": "Cancelled"})

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        with self._lock:
            if (question := self._heard.questions.get(call.permission)) is None:
                raise protocol.Refused("unsupported", detail=_ANSWERED_ONCE)
            outcome = _choice(question["params"].get("options") or (), call)
            del self._heard.questions[call.permission]
        self._agent.write(id=question["id"], result={"outcome": outcome})
        return protocol.Operation(id=call.operation, status="applied")

    def leave(self, _: protocol.Leave) -> protocol.Done:
        self._agent.hang_up(grace_s=0)
        with self._lock:  # no other client can reach that process, so none sees its Turns
            self._heard = Conversation(self._heard.session, self._numbers)
            self._conversations = [self._heard]
        return protocol.Done()

    def read_run(self, call: protocol.ReadRun) -> protocol.RunState:
        if call.control and not self._agent_responds():
            raise protocol.Refused("agent_unavailable", detail="The agent says nothing.")
        with self._lock:
            return self._heard.state()

    @property
    def _agent(self) -> Link:
        assert self._link is not None
        return self._link

    def _agent_responds(self) -> bool:
        """An unknown extension method must be answered with an error. Any other word will do."""
        asked = time.monotonic()
        wait([self._agent.request("_turnproof/ping")], _PING_LIMIT_S)
        return self._agent.last_heard > asked - _JUST_NOW_S

    def _can_go_on_with(self, witness: protocol.Witness) -> bool:
        if self._link is None or not self._link.is_there or self._session_file.exists():
            return False
        is_busy = any(each.live or each.questions for each in self._conversations)
        return self._settings == settings_in(witness) and not (is_busy or self._place["mcpServers"])

    def _begin_again(self, witness: protocol.Witness) -> None:
        sessions = [each.session for each in self._conversations if each.session]
        with self._lock:
            self._former.update(sessions)
            self._forget_all(witness)
        abilities = (self._said.get("agentCapabilities") or {}).get("sessionCapabilities") or {}
        if abilities.get("close") is not None:
            closing = [self._agent.request("session/close", sessionId=each) for each in sessions]
            wait(closing, _LEAVING_S)

    def _forget_all(self, witness: protocol.Witness) -> None:
        self._numbers = count(1), count(1)
        self._conversations = [Conversation("", self._numbers)]
        self._heard = self._conversations[0]
        servers = list(map(_server, witness.mcp))
        self._place: Json = {"cwd": str(self._workspace), "mcpServers": servers}

    def _start(self, folder: Path, witness: protocol.Witness) -> Json:
        self._workspace, env, values = self._preset.set_up(folder, witness)
        self._settings, self._former = settings_in(witness), set()
        self._forget_all(witness)
        command = [filled(word, values) for word in self._command]
        command, _, env = start_in_project(folder, command, env)
        self._link = Link(command, self._workspace, env, self._on_call)
        said = self._ask("initialize", protocolVersion=ACP_VERSION, clientCapabilities={})
        self._said = said
        if said.get("protocolVersion") != ACP_VERSION:
            raise AgentError(f"the agent speaks ACP {said.get('protocolVersion')}, and not 1")
        # Any other type is a login that the client must carry out, in a terminal.
        methods = said.get("authMethods") or ()
        self._logins = [each["id"] for each in methods if each.get("type", "agent") == "agent"]
        return said

    def _new_session(self) -> str:
        self._former.discard(session := str(self._enter("session/new")["sessionId"]))
        return session

    def _enter(self, method: str, **params: object) -> Json:
        """Makes or reopens the session, after a login if the agent asks for one."""
        try:
            return self._ask(method, **params, **self._place)
        except AgentSaidNo as refusal:
            if refusal.code != _AUTH_REQUIRED or not self._logins:
                raise
        self._ask("authenticate", methodId=self._login())
        return self._ask(method, **params, **self._place)

    def _login(self) -> str:
        """Of several, none is guessed, since one may open a browser."""
        wanted = self._preset.auth_method
        if wanted in self._logins or (wanted is None and len(self._logins) == 1):
            return wanted or str(self._logins[0])
        cause = f"has no auth-method '{wanted}'" if wanted else "wants a login"
        raise AgentError(
            f"the agent {cause}. Set auth-method in the preset to one of: {', '.join(self._logins)}"
        )

    def _ask(self, method: str, **params: object) -> Json:
        return self._agent.request(method, **params).result()

    def _ended(self, heard: Conversation, turn: str, answer: Future[Json]) -> None:
        with self._lock:
            heard.answered(turn, answer.exception() or answer.result())

    def _on_call(self, message: Json) -> None:
        with self._lock, suppress(LookupError, TypeError, AttributeError):
            if message["method"] == "session/update":
                self._addressee(message).updated(message["params"]["update"])
            elif message["method"] == "session/request_permission":
                (heard := self._addressee(message)).asked(message)
                if heard.is_stopping:
                    self._cancel_questions(heard)
            elif message["method"] == "$/cancel_request":
                self._withdraw(message["params"]["requestId"])
            elif "id" in message:
                self._agent.write(id=message["id"], error={"code": -32601, "message": "No method"})

    def _addressee(self, message: Json) -> Conversation:
        """What names none of ours, as a subagent's request may, goes to the one in use."""
        if (named := message["params"].get("sessionId")) in self._former:
            return Conversation(named, self._numbers)
        return next((each for each in self._conversations if each.session == named), self._heard)


def _way_to_reopen(said: Json) -> str | None:
    abilities = said.get("agentCapabilities") or {}
    if abilities.get("loadSession"):
        return "session/load"
    resumes = (abilities.get("sessionCapabilities") or {}).get("resume") is not None
    return "session/resume" if resumes else None


def _server(server: protocol.McpAddress) -> Json:
    if server.url is not None:
        return {"type": "http", "name": server.name, "url": server.url, "headers": []}
    program, *arguments = server.command
    return {"name": server.name, "command": program, "args": arguments, "env": []}


def _choice(options: Sequence[Json], call: protocol.Permit) -> Json:
    """An allow gets its own scope and no wider one, or the agent would get the blame."""
    offered = {each.get("kind"): each.get("optionId") for each in reversed(options)}
    for kind in (f"allow_{call.scope}",) if call.allow else ("reject_once", "reject_always"):
        if kind in offered:
            return {"outcome": "selected", "optionId": offered[kind]}
    if call.scope == "always":
        raise protocol.Refused("unsupported", detail="The request has no option allow_always.")
    if call.allow:
        raise AgentError("the agent's request has no option of the kind allow_once")
    return {"outcome": "cancelled"}
