"""One Turn: the model answers and its calls run, until it calls nothing. A stop is a cancel."""

import asyncio
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Protocol

from turnproof_ref.app.agent.command import run_line
from turnproof_ref.app.agent.conversation import Log
from turnproof_ref.app.agent.mcp import Servers
from turnproof_ref.app.agent.model import Model, Reply
from turnproof_ref.kernel.agent.actions import (
    DELEGATE,
    SHELL,
    Action,
    BadCall,
    Command,
    Task,
    action_of,
    is_going_in_circles,
    mode_of,
    needs_asking,
)
from turnproof_ref.kernel.agent.api import Request, Tool
from turnproof_ref.kernel.agent.compaction import cut_for, request_for_summary
from turnproof_ref.kernel.agent.entries import (
    Answer,
    Begun,
    Call,
    Grant,
    Result,
    Said,
    StaleThoughts,
    Summary,
)
from turnproof_ref.kernel.agent.failures import Failure
from turnproof_ref.kernel.agent.history import DENIED, READ_ONLY, STOPPED, history_of
from turnproof_ref.kernel.agent.output import Output, result_of_run

Ending = Literal["end_turn", "max_tokens", "max_turn_requests"]
Choice = Literal["once", "always", "deny"]

_SYSTEM = "You are a coding agent. You work in the folder {folder}, through your tools."
_MOST_COMPACTIONS = 3


class Client(Protocol):
    has_a_terminal: bool

    async def run_in_terminal(self, line: str, output: Output) -> int: ...
    def say(self, text: str) -> None: ...
    def wants(self, call: Call) -> None: ...
    def begins(self, call: Call) -> None: ...
    def ends(self, call: Call, result: Result) -> None: ...
    async def ask(self, call: Call, *, may_be_standing: bool) -> Choice: ...


@dataclass
class AgentTurn:
    model: Model
    log: Log
    folder: Path
    servers: Servers
    client: Client
    step_limit: int
    parent: Log | None = None
    """For a subagent: the conversation that has the grants."""

    async def play(self) -> Ending:
        """Raises Failure if the model cannot be had."""
        self._say("".join(await self.servers.ready()))
        for _ in range(self.step_limit):
            answer, is_cut_off = await self._next_reply()
            self.log.add(answer)
            if is_cut_off:
                return "max_tokens"
            if not answer.calls:
                return "end_turn"
            for call in answer.calls:
                await self._carry_out(call)
            if is_going_in_circles(self.log.entries):
                self._say("[The same call keeps failing, so the Turn ends here.]\n")
                break
        return "max_turn_requests"

    @property
    def _tools(self) -> list[Tool]:
        return [SHELL, *([] if self.parent else [DELEGATE]), *self.servers.tools]

    async def _next_reply(self) -> Reply:
        system, thinking = _SYSTEM.format(folder=self.folder), self.model.thinking
        compactions = 0
        if self.model.is_nearly_full and (cut := cut_for(history_of(self.log.entries))):
            await self._compact(cut)
        while True:
            history = history_of(self.log.entries)
            request = Request(self.model.name, system, history, self._tools, thinking)
            try:
                return await self.model.ask(request, self._say)
            except Failure as failure:
                if failure.kind == "stale-thoughts" and self.log.entries[-1] != StaleThoughts():
                    self.log.add(StaleThoughts())
                    continue
                cut, compactions = cut_for(history), compactions + 1
                if failure.kind != "overflow" or not cut or compactions > _MOST_COMPACTIONS:
                    raise
            await self._compact(cut)

    async def _compact(self, cut: int) -> None:
        self._say("[The conversation is too long, so its start is being summarised.]\n")
        asked = request_for_summary(history_of(self.log.entries)[:cut])
        request = Request(self.model.name, _SYSTEM.format(folder=self.folder), [asked], ())
        summary, _ = await self.model.ask(request, lambda _: None)
        self.log.add(Summary(summary.text, cut))

    async def _carry_out(self, call: Call) -> None:
        self.client.wants(call)
        try:
            action = action_of(call, [tool.name for tool in self._tools])
        except BadCall as complaint:
            return self._keep(call, Result(call.id, str(complaint), is_error=True))
        if mode_of((self.parent or self.log).entries) == "read-only":
            return self._keep(call, Result(call.id, READ_ONLY, is_error=True))
        if not await self._is_allowed(call, action):
            return self._keep(call, Result(call.id, DENIED, is_error=True))
        self.log.add(Begun(call.id))
        self.client.begins(call)
        output = Output()
        try:
            return self._keep(call, await self._run(call, action, output))
        except asyncio.CancelledError:
            self._keep(call, Result(call.id, f"{output.text()}\n{STOPPED}".strip(), is_error=True))
            raise

    async def _is_allowed(self, call: Call, action: Action) -> bool:
        grants = self.parent or self.log
        if not needs_asking(action, grants.entries) or mode_of(grants.entries) == "auto":
            return True
        choice = await self.client.ask(call, may_be_standing=isinstance(action, Command))
        if choice == "always" and isinstance(action, Command):
            grants.add(Grant(action.line))
        return choice != "deny"

    async def _run(self, call: Call, action: Action, output: Output) -> Result:
        if isinstance(action, Task):
            return await self._delegate(call, action.prompt)
        if not isinstance(action, Command):
            text, is_error = await self.servers.call(*action)
            output.add(text.encode(errors="replace"))
            return Result(call.id, output.text(), is_error)
        try:
            if self.client.has_a_terminal:
                status = await self.client.run_in_terminal(action.line, output)
                return result_of_run(call, output, status)
            return result_of_run(call, output, await run_line(action.line, self.folder, output))
        except (OSError, ValueError) as error:
            return Result(call.id, f"The command could not be started: {error}", is_error=True)

    async def _delegate(self, call: Call, prompt: str) -> Result:
        """It runs within this Turn's task, so a stop reaches it."""
        helper = replace(self, log=Log([Said(prompt)]), parent=self.log)
        try:
            ending = await helper.play()
        except Failure as failure:
            return Result(call.id, f"The helper failed. {failure}", is_error=True)
        if ending != "end_turn" or not isinstance(last := helper.log.entries[-1], Answer):
            return Result(call.id, "The helper reached a limit before it was done.", is_error=True)
        return Result(call.id, last.text or "The helper said nothing.")

    def _keep(self, call: Call, result: Result) -> None:
        self.log.add(result)
        self.client.ends(call, result)

    def _say(self, text: str) -> None:
        """A subagent's words are for its parent."""
        if self.parent is None:
            self.client.say(text)
