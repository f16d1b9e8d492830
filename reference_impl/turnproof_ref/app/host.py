"""The real Projection Port. The Run has a thread of its own, so that no surface can hold it up."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from turnproof_ref.app.acp.agent import AgentSlot
from turnproof_ref.app.conductor import Conductor
from turnproof_ref.app.journal import Journal
from turnproof_ref.app.projection import Subscription, Update
from turnproof_ref.app.run_file import Plan
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.facts import Result
from turnproof_ref.kernel.runs import steps
from turnproof_ref.kernel.runs.view import View
from turnproof_ref.records import Operation, Request


class Host:
    """Opens a Run: a new one from a plan, one by its id, or else the Goal's latest."""

    def __init__(
        self, folder: Path, agent_command: Sequence[str] | None, run: Plan | str | None = None
    ) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._held = ExitStack()
        self._conductor: Conductor | None = None
        try:
            self._call(lambda: self._open(folder, agent_command, run)).result()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, request: Request) -> Future[Operation]:
        return self._call(lambda: self._opened.submit(request))

    def watch(self, wake: Callable[[], object]) -> Subscription:
        subscription = Subscription(wake)
        self._call(lambda: self._opened.journal.subscribe(subscription)).result()
        return subscription

    def view(self) -> View:
        return self._call(lambda: self._opened.journal.view).result()

    def read(self) -> tuple[Update, list[Operation]]:
        """Fresh from the store. Whatever it shows has been put to every subscription."""

        def fresh() -> tuple[Update, list[Operation]]:
            journal = self._opened.journal
            operations = journal.operations()
            self._opened.catch_up()
            return Update(journal.view, tuple(journal.entries), journal.trouble), operations

        return self._call(fresh).result()

    def close(self) -> None:
        if self._thread.is_alive():
            try:
                self._run(self._close()).result()
            finally:
                self._loop.call_soon_threadsafe(self._loop.stop)
                self._thread.join()
                self._loop.close()

    @property
    def _opened(self) -> Conductor:
        assert self._conductor is not None
        return self._conductor

    def _open(self, folder: Path, command: Sequence[str] | None, run: Plan | str | None) -> None:
        runtime = Runtime.open(folder)
        self._held.callback(runtime.close)
        presence = runtime.presence()
        self._held.callback(presence.close)
        if isinstance(plan := run, Plan):
            run_id = runtime.decide(
                lambda facts: steps.start(facts, plan.title, plan.steps, plan.agent, presence.token)
            )
        else:
            run_id = plan or steps.run_id(runtime.facts().goal.runs_made)
        self.run_id = run_id
        journal = Journal(runtime, presence, run_id, has_agent=command is not None)
        self._conductor = Conductor(journal, AgentSlot(command))

    async def _close(self) -> None:
        with self._held:
            if self._conductor is not None:
                await self._conductor.close()

    def _call(self, function: Callable[[], Result]) -> Future[Result]:
        async def call() -> Result:
            return function()

        return self._run(call())

    def _run(self, coroutine: Coroutine[Any, Any, Result]) -> Future[Result]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)
