"""Starts an ACP agent, shakes hands with it, and hands what it says to the right session."""

import json
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from turnproof import protocol
from turnproof.base.errors import AdapterSilent
from turnproof.clients.acp.conversation import AcpSession
from turnproof.clients.acp.link import AgentError, AgentSaidNo, Json, Link
from turnproof.clients.acp.preset import AgentPreset, load_preset
from turnproof.clients.acp.terminals import Terminals
from turnproof.clients.client import Client, Conversation, Facts, Setting
from turnproof.clients.ledger import Ledger
from turnproof.clients.project import start_in_project
from turnproof.hosts.host import Host
from turnproof.timeline.events import Mode

ACP_VERSION = 1
_LEAVING_S = 3.0
_AUTH_REQUIRED = -32000
# These are the defaults, but some agents refuse a client that leaves them out.
_NO_FILES = {"fs": {"readTextFile": False, "writeTextFile": False}}


class AcpClient(Client):
    speaks, store = "acp", "session"
    preset: AgentPreset

    def __init__(self, file: Path, command: Sequence[str]) -> None:
        super().__init__(file, command)
        self.preset = load_preset(file, is_a_draft=True)
        self._sessions: dict[object, AcpSession] = {}
        self._latest: AcpSession | None = None
        self._terminals: Terminals | None = None
        self._new_session: Json = {}

    def start(self, setting: Setting) -> Facts:
        workspace, env, values = self.preset.set_up(setting.folder, setting.witness, setting.env)
        command = self.preset.command_for(self.command, setting.witness, values)
        command, project, env = start_in_project(setting.folder, command, env, setting.env)
        self.values, self.place = values, (project, env)
        self.host, self._limit_s = Host(command, workspace, env, setting.on_crash), setting.limit_s
        self.link = Link(self.host, self._on_call)
        self._place = {"cwd": str(workspace), "mcpServers": [*map(_server, setting.witness.mcp)]}
        self._terminals = Terminals(workspace, env) if setting.witness.client_tools else None
        offered = _NO_FILES | ({"terminal": True} if self._terminals else {})
        said = self._ask("initialize", protocolVersion=ACP_VERSION, clientCapabilities=offered)
        if said.get("protocolVersion") != ACP_VERSION:
            raise AgentError(f"the agent speaks ACP {said.get('protocolVersion')}, and not 1")
        # Any other type is a login that the client must carry out, in a terminal.
        methods = said.get("authMethods") or ()
        self._logins = [each["id"] for each in methods if each.get("type", "agent") == "agent"]
        abilities, about = said.get("agentCapabilities") or {}, said.get("agentInfo") or {}
        self._with_sessions = abilities.get("sessionCapabilities") or {}
        resume = "session/resume" if self._with_sessions.get("resume") is not None else None
        self._way_to_reopen = "session/load" if abilities.get("loadSession") else resume
        has_http = (abilities.get("mcpCapabilities") or {}).get("http")
        implied = {
            "resume": self._way_to_reopen,
            "mcp-http": has_http and "mcp" in self.preset.capabilities,
        }
        return Facts(
            name=str(about.get("name") or Path(self.command[0]).stem)[:200],
            version=str(about.get("version") or "unknown")[:200],
            capabilities=[name for name, is_there in implied.items() if is_there],
            answers_can_be_repeated=False,
            modes=list(self.preset.mode_ids),
            shows_what_it_kept=self._way_to_reopen != "session/resume",
        )

    def conversation(self, ledger: Ledger, name: str | None = None) -> Conversation:
        if name is None:
            self._new_session = self._enter("session/new")
            name = str(self._new_session["sessionId"])
        self._latest = self._sessions[name] = AcpSession(ledger, name, self)
        return self._latest

    def reopen(self, session: str) -> None:
        if self._way_to_reopen is None:
            raise protocol.Refused("unsupported", detail="The agent cannot reopen a session.")
        self._enter(self._way_to_reopen, sessionId=session)

    def set_mode(self, session: str, mode: Mode) -> Future[Json]:
        """An agent has its modes as such, or as one of a session's options."""
        own, options = self.preset.mode_ids[mode], self._new_session.get("configOptions") or ()
        option = next((each["id"] for each in options if each.get("category") == "mode"), None)
        if option is None or self._new_session.get("modes"):
            return self.link.request("session/set_mode", sessionId=session, modeId=own)
        chosen = {"configId": option, "value": own}
        return self.link.request("session/set_config_option", sessionId=session, **chosen)

    def close(self, session: str) -> None:
        if self._with_sessions.get("close") is not None:
            self.link.request("session/close", sessionId=session)

    def hang_up(self, grace_s: float = 0) -> None:
        assert self.host is not None
        self.host.hang_up(grace_s)
        self.end_its_tools()

    def end_its_tools(self) -> None:
        if self._terminals is not None:
            self._terminals.close()

    def shut_down(self, conversations: Sequence[Conversation]) -> None:
        is_leaving = self.host is not None and self.host.is_let_go
        if is_leaving or any(each.ledger.live for each in conversations):
            self.hang_up(_LEAVING_S)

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
        wanted = self.preset.auth_method
        if wanted in self._logins or (wanted is None and len(self._logins) == 1):
            return wanted or str(self._logins[0])
        cause = f"has no auth-method '{wanted}'" if wanted else "wants a login"
        raise AgentError(
            f"the agent {cause}. Set auth-method in the preset to one of: {', '.join(self._logins)}"
        )

    def _ask(self, method: str, **params: object) -> Json:
        try:
            return self.link.request(method, **params).result(self._limit_s)
        except TimeoutError:
            log = self.host.end_of_its_log() if self.host else ""
            raise AdapterSilent(
                f"The agent did not answer `{method}` within {self._limit_s:g} s. {log}",
                "Find what it is waiting for. If it is only slow, raise --timeout-scale.",
            ) from None

    def _on_call(self, message: Json) -> None:
        with suppress(LookupError, TypeError, AttributeError):
            method, params = message["method"], message.get("params")
            if method == "$/cancel_request":
                for each in list(self._sessions.values()):
                    with each.ledger.lock:
                        each.on_withdrawal(message["params"]["requestId"])
            elif self._terminals is not None and method.startswith("terminal/"):
                self._serve_terminal(self._terminals, message)
            elif method not in ("session/update", "session/request_permission"):
                if "id" in message:
                    self.link.write(
                        id=message["id"], error={"code": -32601, "message": "No method"}
                    )
            # What names no session of ours, as a subagent's request may, goes to the latest.
            elif params and (session := self._sessions.get(params.get("sessionId"), self._latest)):
                with session.ledger.lock:
                    if method == "session/update":
                        session.on_update(params["update"])
                    else:
                        session.on_question(message)

    def _serve_terminal(self, terminals: Terminals, message: Json) -> None:
        link, number = self.link, message["id"]
        method, params = message["method"], message["params"]
        session = self._sessions.get(params.get("sessionId"), self._latest)
        if session and method == "terminal/create":
            with session.ledger.lock:
                session.ledger.show_call(f"terminal {number}", json.dumps(params), "handed-over")

        def serve() -> None:
            try:
                terminals.serve(method, params, lambda it: link.write(id=number, result=it))
            except (LookupError, TypeError, ValueError, OSError) as error:
                link.write(id=number, error={"code": -32602, "message": repr(error)})

        if delay_s := terminals.delay_of(method):
            threading.Timer(delay_s, serve).start()
        else:
            serve()


def _server(server: protocol.McpAddress) -> Json:
    if server.url is not None:
        return {"type": "http", "name": server.name, "url": server.url, "headers": []}
    program, *arguments = server.command
    return {"name": server.name, "command": program, "args": arguments, "env": []}
