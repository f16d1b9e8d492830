"""One conversation as its ACP client sees it."""

import asyncio
from pathlib import Path

from turnproof_ref.app.agent.conversation import Conversation
from turnproof_ref.app.agent.mcp import Servers
from turnproof_ref.app.agent.model import Meter
from turnproof_ref.app.agent.turn import Choice, Ending
from turnproof_ref.kernel.agent.actions import SHELL, mode_of
from turnproof_ref.kernel.agent.api import Json, arguments_of
from turnproof_ref.kernel.agent.entries import Answer, Call, Result, Said
from turnproof_ref.kernel.agent.history import results_for, until_the_next_answer
from turnproof_ref.kernel.agent.output import Output
from turnproof_ref.surfaces.agent.peer import Peer
from turnproof_ref.surfaces.agent.terminal import run_in_terminal

_MODES = {"ask": "Ask for each call", "auto": "Run without asking", "read-only": "Run nothing"}
_ONCE = {"optionId": "once", "name": "Allow", "kind": "allow_once"}
_ALWAYS = {"optionId": "always", "name": "Always allow this very line", "kind": "allow_always"}
_DENY = {"optionId": "deny", "name": "Deny", "kind": "reject_once"}


class AgentSession:
    def __init__(
        self, peer: Peer, conversation: Conversation, folder: Path, servers: Servers
    ) -> None:
        self.conversation, self.folder, self.servers = conversation, folder, servers
        self.turn: asyncio.Task[Ending] | None = None
        self.meter, self.has_a_terminal = Meter(), False
        self._peer = peer
        self._open_calls: set[str] = set()

    @property
    def modes(self) -> Json:
        offered = [{"id": name, "name": title} for name, title in _MODES.items()]
        return {"currentModeId": mode_of(self.conversation.entries), "availableModes": offered}

    async def run_in_terminal(self, line: str, output: Output) -> int:
        return await run_in_terminal(self._peer, self.conversation.id, line, self.folder, output)

    def close_calls(self) -> None:
        """For those that a stop has found at their permission request."""
        while self._open_calls:
            self._update("tool_call_update", toolCallId=self._open_calls.pop(), status="failed")

    def stop(self) -> None:
        """Only once, or a second stop would cut short the wait for the tool's processes."""
        if self.turn is not None and not self.turn.cancelling():
            self.turn.cancel()

    def replay(self) -> None:
        entries = self.conversation.entries
        for place, entry in enumerate(entries):
            if isinstance(entry, Said):
                content = {"type": "text", "text": entry.text}
                self._update("user_message_chunk", content=content, messageId=f"said-{place}")
            elif isinstance(entry, Answer):
                self.say(entry.text)
                results = results_for(entry, until_the_next_answer(entries, place))
                for call, result in zip(entry.calls, results, strict=True):
                    self._update("tool_call", **_about(call), **_ending(result))

    def say(self, text: str) -> None:
        if text:
            self._update("agent_message_chunk", content={"type": "text", "text": text})

    def wants(self, call: Call) -> None:
        self._open_calls.add(call.id)
        self._update("tool_call", **_about(call), status="pending")

    def begins(self, call: Call) -> None:
        self._update("tool_call_update", toolCallId=call.id, status="in_progress")

    def ends(self, call: Call, result: Result) -> None:
        self._open_calls.discard(call.id)
        self._update("tool_call_update", toolCallId=call.id, **_ending(result))

    async def ask(self, call: Call, *, may_be_standing: bool) -> Choice:
        options = [_ONCE, _ALWAYS, _DENY] if may_be_standing else [_ONCE, _DENY]
        question = {"sessionId": self.conversation.id, "toolCall": _about(call)}
        match await self._peer.ask("session/request_permission", **question, options=options):
            case {"outcome": {"outcome": "selected", "optionId": "once"}}:
                return "once"
            case {"outcome": {"outcome": "selected", "optionId": "always"}} if may_be_standing:
                return "always"
        return "deny"

    def _update(self, sort: str, **fields: object) -> None:
        params = {"sessionId": self.conversation.id, "update": {"sessionUpdate": sort, **fields}}
        self._peer.write(method="session/update", params=params)


def _about(call: Call) -> Json:
    given = arguments_of(call) or {}
    if call.name == SHELL.name:
        about = {"title": str(given.get("command") or call.name), "kind": "execute"}
    else:
        about = {"title": call.name, "kind": "other"}
    return {"toolCallId": call.id, **about, "rawInput": given}


def _ending(result: Result) -> Json:
    content = [{"type": "content", "content": {"type": "text", "text": result.text}}]
    return {"status": "failed" if result.is_error else "completed", "content": content}
