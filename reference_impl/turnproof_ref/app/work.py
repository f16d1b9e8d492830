"""The tracked work. A send settles at admission; this spans the whole Turn."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from turnproof_ref.app.acp.agent import Agent, AgentSlot, ConversationLost
from turnproof_ref.app.acp.link import AgentTrouble
from turnproof_ref.app.intent.steering import made_workspace
from turnproof_ref.app.journal import Journal
from turnproof_ref.app.runtime import StoreError
from turnproof_ref.kernel.intent.lock import bar_of_lock
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.kernel.runs import turns
from turnproof_ref.kernel.runs.scene import Line, not_applied
from turnproof_ref.records import EntryKind, Outcome, Reason, Request

TICK_S = 0.1
STOP_GRACE_S = 2.0
MAX_REPLY = 16 * 1024 * 1024


class Work:
    def __init__(
        self,
        journal: Journal,
        agents: AgentSlot,
        send: Request | None,
        on_change: Callable[[], None],
        earlier: asyncio.Task[None] | None,
    ) -> None:
        """With no send, it is an agent Step's Turn. `earlier` work may still hold the agent."""
        self.turn: str | None = None
        self.closing = False
        self._journal = journal
        self._agents = agents
        self._send = send
        self._on_change = on_change
        self._stop: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._unsaved: list[Line] = []
        self._heard = 0
        self._questions: dict[str, Callable[[bool | None], None]] = {}
        journal.preparing = True
        self.task = asyncio.create_task(self._carry(earlier))

    def stop(self) -> None:
        if not self._stop.done():
            self._stop.set_result(None)

    def follow(self) -> None:
        """Acts on what clients have committed, in this process or another."""
        run = self._journal.run
        stop_asked = any(request.action in ("interrupt", "cancel") for request in run.waiting)
        replaced = not self._journal.is_ours and not self._journal.preparing
        if stop_asked or replaced or self._journal.has_lost_authority or run.state != "active":
            self.stop()
            return
        for permission in run.permissions:
            if permission.allowed is not None and permission.id in self._questions:
                self._questions.pop(permission.id)(permission.allowed)

    def save(self) -> None:
        """A reply is saved on each tick, and kept for the next if the store is in trouble."""
        with suppress(StoreError, Refused):
            self._record_unsaved()

    def hear(self, kind: EntryKind, text: str) -> None:
        first, self._heard = not self._heard, self._heard + len(text)
        if self._heard > MAX_REPLY:
            raise AgentTrouble(f"The agent's reply is past the limit of {MAX_REPLY >> 20} MiB.")
        if kind == "agent" and self._unsaved and self._unsaved[-1][0] == "agent":
            text = self._unsaved.pop()[1] + text
        self._unsaved.append((kind, text))
        if first:
            self.save()
            self._on_change()

    def ask(self, call: str, answer: Callable[[bool | None], None]) -> None:
        self.save()
        self._on_change()
        try:
            if self._stop.done():
                raise Refused(Problem.STOPPED)
            asked = self._journal.decide(lambda scene: turns.ask(scene, self.turn, call))
            self._questions[asked] = answer
        except (StoreError, Refused):
            answer(None)
        self._on_change()

    def _record_unsaved(self) -> None:
        if self._unsaved:
            self._journal.decide(lambda scene: turns.record(scene, self.turn, self._unsaved))
            self._unsaved = []

    async def _carry(self, earlier: asyncio.Task[None] | None) -> None:
        if earlier is not None:
            await asyncio.wait([earlier])
        try:
            agent = await self._prepared()
            text = self._admit(agent)
        except (AgentTrouble, Refused, StoreError) as error:
            await self._agents.release(politely=not self._stop.done())
            self._turn_away(_reason_for(error))
            return
        outcome, detail = await self._converse(agent, text)
        await self._end(outcome, detail)

    async def _until_stopped(self, awaited: asyncio.Future[Any]) -> None:
        await asyncio.wait([awaited, self._stop], return_when=asyncio.FIRST_COMPLETED)

    async def _prepared(self) -> Agent:
        journal = self._journal
        refuse_on(bar_of_lock(journal.facts))  # an agent may act as soon as it is started
        workspace = made_workspace(journal.facts.goal, journal.folder)
        preparing = asyncio.create_task(self._agents.prepare(journal.run.conversation, workspace))
        await self._until_stopped(preparing)
        if self._stop.done():
            preparing.cancel()
            await asyncio.gather(preparing, return_exceptions=True)
            raise Refused(Problem.STOPPED)
        return preparing.result()

    def _admit(self, agent: Agent) -> str:
        self.turn, text = self._journal.decide(
            lambda scene: turns.admit(scene, self._send, agent.conversation)
        )
        self._journal.preparing = False
        self._unsaved = [("notice", notice) for notice in agent.take_notices()]
        self._on_change()
        return text

    def _turn_away(self, reason: Reason) -> None:
        self._journal.preparing = False
        try:
            self._journal.decide(lambda scene: turns.turn_away(scene, self._send, reason))
        except (StoreError, Refused):
            if self._send is not None:
                self._journal.announce(not_applied(self._journal.run.id, self._send, reason))

    async def _converse(self, agent: Agent, text: str) -> tuple[Outcome, str]:
        reply = asyncio.ensure_future(agent.prompt(text, self))
        await self._until_stopped(reply)
        if self._stop.done():
            await self._stop_agent(agent, reply)
            return "cancelled", ""
        try:
            return reply.result()
        except AgentTrouble as trouble:
            await self._agents.release()
            return "failed", str(trouble)

    async def _stop_agent(self, agent: Agent, reply: asyncio.Future[tuple[Outcome, str]]) -> None:
        """The agent gets a moment to save its conversation. Its word that all has stopped is not
        taken: its whole tree is ended, and the next Turn starts it again."""
        agent.cancel()
        for answer in self._questions.values():
            answer(None)
        self._questions = {}
        await asyncio.wait([reply], timeout=STOP_GRACE_S)
        await self._agents.release()
        await asyncio.gather(reply, return_exceptions=True)

    async def _end(self, outcome: Outcome, detail: str) -> None:
        while True:
            try:
                self._record_unsaved()
                self._journal.decide(lambda scene: turns.end(scene, self.turn, outcome, detail))
            except Refused:
                pass  # the new owner has ended the Turn
            except StoreError:
                if not self.closing:
                    await asyncio.sleep(TICK_S)
                    continue
            return


def _reason_for(error: AgentTrouble | Refused | StoreError) -> Reason:
    if isinstance(error, Refused):
        return Reason(error.problem)
    if isinstance(error, StoreError):
        return error.reason
    lost = isinstance(error, ConversationLost)
    return Reason(Problem.CONVERSATION_LOST if lost else Problem.AGENT_UNAVAILABLE, str(error))
