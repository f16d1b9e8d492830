"""One Turn: the model answers and its calls run, until it calls nothing. A stop is a cancel."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from turnproof_ref.app.agent.command import run_line
from turnproof_ref.app.agent.conversation import Conversation
from turnproof_ref.app.agent.model import Model, Reply
from turnproof_ref.kernel.agent.api import Request
from turnproof_ref.kernel.agent.compaction import cut_for, request_for_summary
from turnproof_ref.kernel.agent.entries import Begun, Call, Result, Summary
from turnproof_ref.kernel.agent.failures import Failure
from turnproof_ref.kernel.agent.history import DENIED, STOPPED, history_of
from turnproof_ref.kernel.agent.shell import SHELL, BadCall, Output, command_in, result_of_run

Ending = Literal["end_turn", "max_tokens", "max_turn_requests"]

_SYSTEM = "You are a coding agent. You work in the folder {folder}, through your tools."
_MOST_COMPACTIONS = 3


class Client(Protocol):
    def say(self, text: str) -> None: ...
    def wants(self, call: Call) -> None: ...
    def begins(self, call: Call) -> None: ...
    def ends(self, call: Call, result: Result) -> None: ...
    async def allows(self, call: Call) -> bool: ...


@dataclass
class AgentTurn:
    model: Model
    conversation: Conversation
    folder: Path
    client: Client
    step_limit: int

    async def play(self) -> Ending:
        """Raises Failure if the model cannot be had."""
        for _ in range(self.step_limit):
            answer, is_cut_off = await self._next_reply()
            self.conversation.add(answer)
            if is_cut_off:
                return "max_tokens"
            if not answer.calls:
                return "end_turn"
            for call in answer.calls:
                self.client.wants(call)
                self._keep(call, await self._result_of(call))
        return "max_turn_requests"

    async def _next_reply(self) -> Reply:
        system, thinking = _SYSTEM.format(folder=self.folder), self.model.thinking
        compactions = 0
        while True:
            history = history_of(self.conversation.entries)
            request = Request(self.model.name, system, history, [SHELL], thinking)
            try:
                return await self.model.ask(request, self.client.say)
            except Failure as failure:
                cut, compactions = cut_for(history), compactions + 1
                if failure.kind != "overflow" or not cut or compactions > _MOST_COMPACTIONS:
                    raise
            self.client.say("[The conversation is too long, so its start is being summarised.]\n")
            request = Request(self.model.name, system, [request_for_summary(history[:cut])], ())
            summary, _ = await self.model.ask(request, lambda _: None)
            self.conversation.add(Summary(summary.text, cut))

    async def _result_of(self, call: Call) -> Result:
        try:
            line = command_in(call)
        except BadCall as complaint:
            return Result(call.id, str(complaint), is_error=True)
        if not await self.client.allows(call):
            return Result(call.id, DENIED, is_error=True)
        self.conversation.add(Begun(call.id))
        self.client.begins(call)
        output = Output()
        try:
            return result_of_run(call, output, await run_line(line, self.folder, output))
        except (OSError, ValueError) as error:
            return Result(call.id, f"The command could not be started: {error}", is_error=True)
        except asyncio.CancelledError:
            self._keep(call, Result(call.id, f"{output.text()}\n{STOPPED}".strip(), is_error=True))
            raise

    def _keep(self, call: Call, result: Result) -> None:
        self.conversation.add(result)
        self.client.ends(call, result)
