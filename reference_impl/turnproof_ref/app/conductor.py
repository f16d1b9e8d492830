"""Takes a Run's requests and keeps its work in step with the store. It lives on one event loop."""

import asyncio
from contextlib import ExitStack, suppress

from turnproof_ref.app.acp.agent import AgentSlot
from turnproof_ref.app.intent.steering import made_workspace, right_of_way
from turnproof_ref.app.journal import Journal
from turnproof_ref.app.runtime import StoreError
from turnproof_ref.app.work import TICK_S, Work
from turnproof_ref.kernel.intent.lock import bar_of_lock
from turnproof_ref.kernel.problems import Problem
from turnproof_ref.kernel.runs.operations import operate, replayed
from turnproof_ref.kernel.runs.scene import is_finished, not_applied
from turnproof_ref.kernel.runs.steps import awaits_agent
from turnproof_ref.records import Operation, Request


class Conductor:
    def __init__(self, journal: Journal, agents: AgentSlot) -> None:
        self.journal = journal
        self._agents = agents
        self._work: Work | None = None
        self._closing = False
        self._ticks = asyncio.create_task(self._tick())
        self.catch_up()

    def submit(self, request: Request) -> Operation:
        with ExitStack() as precedence:
            if request.action == "correct":
                with suppress(StoreError):  # the transaction will say what is wrong
                    precedence.enter_context(right_of_way(self.journal.folder))
            return self._submit(request)

    def _submit(self, request: Request) -> Operation:
        journal = self.journal
        if earlier := journal.unstored.get(request.id):
            return replayed(earlier, journal.run.id, request)
        self.catch_up()
        try:
            if earlier := journal.stored(request.id):
                return replayed(earlier, journal.run.id, request)
            operation = journal.decide(lambda scene: operate(scene, request), request.id)
        except StoreError as error:
            operation = not_applied(journal.run.id, request, error.reason)
        journal.announce(operation)
        if (request.action, operation.status) == ("approve", "applied"):
            with suppress(StoreError):  # it is tried again when work needs it
                made_workspace(journal.facts.goal, journal.folder)
        if request.action == "send" and operation.status == "pending":
            self._begin(request)
        elif self._work is not None and self._stops_unrecorded(self._work, operation):
            self._work.stop()
        self.catch_up()
        return operation

    def catch_up(self) -> None:
        self.journal.refresh()
        if self._work is not None:
            self._work.follow()
        elif self.journal.is_ours and awaits_agent(self.journal.run) and not self._closing:
            self._begin(None)

    async def close(self) -> None:
        """Shutdown stops the Turn as an interrupt does, and waits for it to end."""
        self._closing = True
        self._ticks.cancel()
        if (work := self._work) is not None:
            work.closing = True
            work.stop()
            await work.task
        await self._agents.release(politely=True)
        self.journal.refresh()

    def _begin(self, send: Request | None) -> None:
        earlier = None
        if self._work is not None:  # its Turn was taken over, and it has not wound down yet
            self._work.stop()
            earlier = self._work.task
        self._work = Work(self.journal, self._agents, send, self.catch_up, earlier)
        self._work.task.add_done_callback(self._work_is_over)

    def _work_is_over(self, task: asyncio.Task[None]) -> None:
        if self._work is not None and self._work.task is task:
            self._work = None
        task.result()
        if self.journal.trouble is None:
            self.catch_up()

    def _stops_unrecorded(self, work: Work, operation: Operation) -> bool:
        """Work that is not admitted yet is in no store. Nor may a broken store keep work going."""
        request, reason = operation.request, operation.reason
        if request.action not in ("interrupt", "cancel"):
            return False
        if reason is not None:
            return reason.problem == Problem.STORE and request.target in (None, work.turn)
        return self.journal.preparing and operation.turns == self.journal.run.turns

    async def _tick(self) -> None:
        """Other processes speak only through the store."""
        while True:
            await asyncio.sleep(TICK_S)
            if self._work is not None:
                self._work.save()
            self.catch_up()
            journal = self.journal
            unwanted = is_finished(journal.run) or bar_of_lock(journal.facts) or not journal.is_ours
            if self._work is None and unwanted:
                await self._agents.release(politely=True)
