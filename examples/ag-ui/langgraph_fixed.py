"""langgraph_app.py, with what turnproof finds there mended."""

import asyncio

from ag_ui.core import RunAgentInput
from ag_ui.encoder import EventEncoder
from ag_ui_langgraph import LangGraphAgent
from answers import spend_answers
from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, wrap_model_call, wrap_tool_call
from langchain.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END
from turnproof_probe import probe

NO_RESULT = "The call was stopped. Whether it took effect is not known."


def with_every_result(messages):
    """HIST-01, HIST-02: a provider refuses a call that no result follows."""
    results = {each.tool_call_id: each for each in messages if each.type == "tool"}
    for message in (each for each in messages if each.type != "tool"):
        yield message
        if message.type == "ai":
            for call in [*message.tool_calls, *message.invalid_tool_calls]:
                yield results.get(call["id"]) or ToolMessage(NO_RESULT, tool_call_id=call["id"])


@wrap_model_call
async def whole_answers(request, handler):
    response = await handler(request.override(messages=list(with_every_result(request.messages))))
    answer = response.result[-1]
    if answer.response_metadata.get("finish_reason") not in ("stop", "tool_calls"):
        raise ValueError("The answer was cut off.")  # PROV-04, PROV-05
    if answer.invalid_tool_calls:
        raise ValueError("The arguments of a call are no JSON object.")  # PROV-06
    return response


@wrap_tool_call
async def errors_as_results(request, handler):
    """SHOW-03: a tool that raises would end the run, and leave its call open."""
    try:
        return await handler(request)
    except OSError as error:
        return ToolMessage(str(error), tool_call_id=request.tool_call["id"], status="error")


graph = create_agent(
    "openai:gpt-4.1",
    tools=[probe],
    middleware=[
        whole_answers,
        errors_as_results,
        HumanInTheLoopMiddleware(interrupt_on={"probe": True}),
    ],
    checkpointer=InMemorySaver(),
)
agent = LangGraphAgent(name="chat", graph=graph, emit_interrupt_outcome=True)
app = FastAPI()


async def events_of(run):
    """STOP-01, STOP-03, STOP-11, STOP-14: in a task of its own, the graph can be cancelled."""
    queue = asyncio.Queue()

    async def work():
        async for event in agent.clone().run(run):
            queue.put_nowait(EventEncoder().encode(event))

    task = asyncio.create_task(work())
    task.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while event := await queue.get():
            yield event
    finally:
        task.cancel()


@app.post("/")
async def endpoint(run: RunAgentInput) -> StreamingResponse:
    thread = {"configurable": {"thread_id": run.thread_id}}
    state = await graph.aget_state(thread)
    answered = {entry.interrupt_id for entry in run.resume or () if entry.status == "resolved"}
    if answered - {each.id for each in state.interrupts}:
        raise HTTPException(409, "Nothing waits for that answer.")  # STOP-09, ASK-02
    if answered:
        spend_answers(run)  # ASK-02
    else:  # HIST-02, HIST-04: a new message ends what was stopped, and keeps its results
        run.resume = None
        if state.tasks:
            await graph.aupdate_state(thread, None, as_node=END)
    for message in run.messages:  # PROV-06: the client sends a bad call back, for ever
        for call in getattr(message, "tool_calls", None) or ():
            if not call.function.arguments.startswith("{"):
                call.function.arguments = "{}"
    return StreamingResponse(events_of(run), media_type="text/event-stream")
