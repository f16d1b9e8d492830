"""The methods of an ACP agent."""

import asyncio
import os
import traceback
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec

import turnproof_ref
from turnproof_ref.app.agent.conversation import CannotOpen, Conversation
from turnproof_ref.app.agent.mcp import OnHttp, OnPipes, Server, Servers
from turnproof_ref.app.agent.model import Model
from turnproof_ref.app.agent.turn import AgentTurn, Ending
from turnproof_ref.kernel.agent.anthropic import Anthropic
from turnproof_ref.kernel.agent.api import Api, Json
from turnproof_ref.kernel.agent.chat import Chat
from turnproof_ref.kernel.agent.entries import Mode, Said
from turnproof_ref.kernel.agent.failures import Failure
from turnproof_ref.surfaces.agent.peer import (
    BAD_PARAMS,
    INTERNAL,
    NO_METHOD,
    Peer,
    RpcError,
    text_in,
)
from turnproof_ref.surfaces.agent.session import AgentSession

_APIS: dict[str, type[Api]] = {"chat": Chat, "anthropic": Anthropic}
_HELLO = {
    "protocolVersion": 1,
    "agentCapabilities": {"loadSession": True, "mcpCapabilities": {"http": True}},
    "agentInfo": {"name": "reference-agent", "version": turnproof_ref.__version__},
}


class _Pair(msgspec.Struct):
    name: str
    value: str


class _McpServer(msgspec.Struct):
    name: str
    type: Literal["stdio", "http"] = "stdio"
    command: str = ""
    args: list[str] = []
    env: list[_Pair] = []
    url: str = ""
    headers: list[_Pair] = []

    def client(self, folder: Path) -> Server:
        named = {pair.name: pair.value for pair in [*self.env, *self.headers]}
        if self.type == "http":
            return OnHttp(self.name, self.url, named)
        return OnPipes(self.name, [self.command, *self.args], named, folder)


class _Params(msgspec.Struct, rename="camel"):
    session_id: str = ""
    cwd: str = ""
    prompt: list[Json] = []
    mcp_servers: list[_McpServer] = []
    client_capabilities: Json = {}
    mode_id: Literal["ask", "auto", "read-only"] | None = None


class AgentServer:
    def __init__(self, model: Model, home: Path, step_limit: int) -> None:
        self._model, self._home, self._step_limit = model, home, step_limit
        self._peer, self._has_a_terminal = Peer(), False
        self._sessions: dict[str, AgentSession] = {}

    async def serve(self) -> None:
        """When the client goes, so does every Turn."""
        async for message in self._peer.calls():
            try:
                self._handle(message)
            except (RpcError, CannotOpen, OSError, msgspec.ValidationError) as error:
                code = BAD_PARAMS if isinstance(error, msgspec.ValidationError) else INTERNAL
                said = error if isinstance(error, RpcError) else RpcError(code, str(error))
                if "id" in message:
                    self._peer.refuse(message["id"], said)
        for session in self._sessions.values():
            session.stop()
        self._peer.give_up()
        if turns := [session.turn for session in self._sessions.values() if session.turn]:
            await asyncio.wait(turns)

    def _handle(self, message: Json) -> None:
        """It never waits, so that a cancel finds the Turn of the prompt before it."""
        request, params = message.get("id"), msgspec.convert(message.get("params") or {}, _Params)
        match message["method"]:
            case "initialize":
                self._has_a_terminal = params.client_capabilities.get("terminal") is True
                self._peer.write(id=request, result=_HELLO)
            case "session/new":
                made = self._enter(params, Conversation.new)
                about = {"sessionId": made.conversation.id, "modes": made.modes}
                self._peer.write(id=request, result=about)
            case "session/load":
                load = partial(Conversation.load, name=params.session_id)
                session = self._sessions.get(params.session_id) or self._enter(params, load)
                session.replay()
                self._peer.write(id=request, result={"modes": session.modes})
            case "session/set_mode" if params.mode_id:
                self._session(params).conversation.add(Mode(params.mode_id))
                self._peer.write(id=request, result={})
            case "session/prompt":
                self._prompt(request, self._session(params), text_in(params.prompt))
            case "session/cancel":
                self._session(params).stop()
            case _:
                raise RpcError(NO_METHOD, "Method not found")

    def _enter(self, params: _Params, opened: Callable[[Path], Conversation]) -> AgentSession:
        folder = Path(params.cwd)
        if not (folder.is_absolute() and folder.is_dir()):
            raise RpcError(BAD_PARAMS, "`cwd` must be the absolute path of a folder.")
        servers = Servers([each.client(folder) for each in params.mcp_servers])
        conversation = opened(self._home)
        self._sessions[conversation.id] = AgentSession(self._peer, conversation, folder, servers)
        return self._sessions[conversation.id]

    def _session(self, params: _Params) -> AgentSession:
        if params.session_id not in self._sessions:
            raise RpcError(BAD_PARAMS, "That session is not open. Make one, or load it.")
        return self._sessions[params.session_id]

    def _prompt(self, request: object, session: AgentSession, text: str) -> None:
        if session.turn is not None:
            raise RpcError(INTERNAL, "A Turn is live. Wait for its end, or cancel it.")
        if not text.strip():
            raise RpcError(BAD_PARAMS, "The prompt has no text.")
        session.conversation.add(Said(text))
        place = session.conversation, session.folder, session.servers
        session.has_a_terminal = self._has_a_terminal
        session.meter.read = session.meter.written = 0
        turn = AgentTurn(
            replace(self._model, meter=session.meter), *place, session, self._step_limit
        )
        session.turn = asyncio.create_task(turn.play())
        session.turn.add_done_callback(partial(self._answer, request, session))

    def _answer(self, request: object, session: AgentSession, turn: asyncio.Task[Ending]) -> None:
        session.turn = None
        session.close_calls()
        read, written = session.meter.read, session.meter.written
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        if turn.cancelled():
            self._peer.write(id=request, result={"stopReason": "cancelled", "usage": usage})
        elif error := turn.exception():
            if not isinstance(error, Failure):  # or a crash would pass for the model's failure
                traceback.print_exception(error)
            self._peer.refuse(request, RpcError(INTERNAL, str(error)))
        else:
            self._peer.write(id=request, result={"stopReason": turn.result(), "usage": usage})


def serve_agent(args: Namespace) -> None:
    api = _APIS[args.api]
    key = os.environ.pop(api.key_variable, "").strip()  # so that no command inherits it
    limits = args.thinking, args.stream_timeout, args.context_window
    model = Model(api, args.url, args.model, key, *limits)
    asyncio.run(AgentServer(model, args.conversations or _usual_home(), args.step_limit).serve())


def _usual_home() -> Path:
    from platformdirs import user_data_path

    return user_data_path("turnproof-ref", appauthor=False) / "conversations"
