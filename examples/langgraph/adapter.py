"""The verbs of an agent's profiles, as calls of app.py on its event loop."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"

import aiosqlite
from app import Busy, Chat
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from turnproof import protocol

Result = TypeVar("Result")
GRACE_S = 3


class Adapter:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        return protocol.Identity(
            protocol=1,
            name="langgraph",
            version=version("langgraph"),
            profiles=("stop", "history", "provider", "consent"),
            stores=(protocol.Store(name="sqlite", capabilities=("resume",)),),
            shell_tool=protocol.ShellTool(name="shell", argument="command"),
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        async def connect(model_url: str) -> None:
            database = await aiosqlite.connect(Path(call.folder) / "checkpoints.sqlite")
            self._saver = AsyncSqliteSaver(database)
            self._chat = Chat(self._saver, model_url)

        assert call.witness is not None
        self._wait(connect(call.witness.model))
        return protocol.Done()

    def close(self, _: protocol.Close) -> protocol.Done:
        async def shut_down() -> None:
            self._chat.stop()
            # A cancelled graph goes on saving in a task of its own. Closing under it leaves a lock.
            with suppress(TimeoutError):  # it may also leave a batch's tools running
                async with asyncio.timeout(GRACE_S):
                    while others := asyncio.all_tasks() - {asyncio.current_task()}:
                        await asyncio.wait(others)
            async with self._saver.lock:
                await self._saver.conn.close()

        self._wait(shut_down())
        return protocol.Done()

    def start_run(self, _: protocol.StartRun) -> protocol.Done:
        return protocol.Done()  # a thread begins with its first message

    def send(self, call: protocol.Send) -> protocol.Operation:
        return self._do(call.operation, lambda: self._chat.send(call.text))

    def interrupt(self, call: protocol.Interrupt) -> protocol.Operation:
        replies = self._chat.replies
        if call.turn not in (None, str(len(replies))):
            raise protocol.Refused("unsupported", detail="Only the latest reply can be stopped.")
        return self._do(call.operation, self._chat.stop)

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        return self._do(call.operation, lambda: self._chat.answer(call.permission, call.allow))

    def read_run(self, _: protocol.ReadRun) -> protocol.RunState:
        # The replies are read first, so that the saved state is never the older of the two.
        replies = [(reply.state, reply.error) for reply in self._chat.replies]
        messages, approvals = self._wait(self._chat.saved())
        states = [state for state, _ in replies]
        outcomes: dict[str, Any] = {state: state for state in ("completed", "cancelled", "failed")}
        return protocol.RunState(
            status="running" if {"running", "paused"}.intersection(states) else "blocked",
            turns=tuple(
                protocol.RunTurn(id=str(number), outcome=outcomes.get(state), detail=error)
                for number, (state, error) in enumerate(replies, 1)
            ),
            permissions=tuple(
                protocol.Permission(id=approval.id, call=approval.value["command"])
                for approval in ([] if "running" in states else approvals)
            ),
            transcript=tuple(
                protocol.Said(
                    role="person" if each.type == "human" else "agent", text=str(each.text)
                )
                for each in messages
            ),
        )

    def _do(self, operation: str, action: Callable[[], None]) -> protocol.Operation:
        async def on_the_loop() -> None:
            action()

        try:
            self._wait(on_the_loop())
        except Busy:
            raise protocol.Refused("busy") from None
        return protocol.Operation(id=operation, status="applied")

    def _wait(self, work: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


protocol.serve(Adapter())
