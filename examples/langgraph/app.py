"""A chat agent with a shell tool that needs approval, as LangGraph is ordinarily used.

The graph is a model node and a ToolNode, saved by the SQLite checkpointer. Approval is an
`interrupt()` in the tool. A reply is an asyncio task, and stopping it is cancelling that task.
"""

import asyncio
import subprocess
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, Interrupt, interrupt


@tool
def shell(command: str) -> str:
    """Run a shell command."""
    if not interrupt({"command": command}):
        return "The user declined."
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


class Busy(Exception):
    pass


@dataclass
class Reply:
    """The work on one message, which pauses for each approval."""

    state: str = "running"
    error: str | None = None


class Chat:
    def __init__(self, checkpointer: AsyncSqliteSaver, model_url: str) -> None:
        model = ChatOpenAI(model="any", base_url=model_url, api_key="none").bind_tools([shell])

        async def call_model(state: MessagesState) -> dict[str, list[AnyMessage]]:
            return {"messages": [await model.ainvoke(state["messages"])]}

        graph = StateGraph(MessagesState)
        graph.add_node("model", call_model)
        graph.add_node("tools", ToolNode([shell]))
        graph.add_edge(START, "model")
        graph.add_conditional_edges("model", tools_condition)
        graph.add_edge("tools", "model")
        self.graph = graph.compile(checkpointer=checkpointer)
        self.config: RunnableConfig = {"configurable": {"thread_id": "1"}}
        self.replies: list[Reply] = []
        self._task: asyncio.Task[None] | None = None

    def send(self, text: str) -> None:
        if self.replies and self.replies[-1].state in ("running", "paused"):
            raise Busy
        self.replies.append(Reply())
        self._start({"messages": [("user", text)]})

    def answer(self, approval: str, approved: bool) -> None:
        if not self.replies or self.replies[-1].state == "running":
            raise Busy
        self._start(Command(resume={approval: approved}))

    def stop(self) -> None:
        if self._task is not None and not self._task.done():
            self._task.cancel()
        elif self.replies and self.replies[-1].state == "paused":
            self.replies[-1].state = "cancelled"

    async def saved(self) -> tuple[list[AnyMessage], list[Interrupt]]:
        """The messages, and the approvals that the graph waits for."""
        state = await self.graph.aget_state(self.config)
        waiting = [each for task in state.tasks if not task.result for each in task.interrupts]
        return state.values.get("messages", []), waiting

    def _start(self, given: Any) -> None:
        reply = self.replies[-1]
        reply.state = "running"

        async def stream() -> None:
            async for _ in self.graph.astream(given, self.config, stream_mode="messages"):
                pass  # a real client would show each token
            reply.state = "paused" if (await self.saved())[1] else "completed"

        def ended(task: asyncio.Task[None]) -> None:
            if task.cancelled():
                reply.state = "cancelled"
            elif task.exception():
                reply.state, reply.error = "failed", repr(task.exception())

        self._task = asyncio.create_task(stream())
        self._task.add_done_callback(ended)
