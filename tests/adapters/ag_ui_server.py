"""An AG-UI server on the official SDK. It keeps every rule, but for its HABITS."""

import asyncio
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import httpx
import uvicorn
from ag_ui import core
from ag_ui.encoder import EventEncoder
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, StreamingResponse
from starlette.routing import Route

HABITS = os.environ.get("HABITS", "").split()
TOOL, ARGUMENT = ("shell", "command") if "shell" in HABITS else ("probe", "url")
client = httpx.AsyncClient(timeout=None, verify=False, trust_env=False)
spent, threads, tasks = set(), set(), {}


def for_the_model(messages):
    results = {each.tool_call_id: each.content for each in messages if each.role == "tool"}
    for each in messages:
        calls = [call.model_dump() for call in getattr(each, "tool_calls", None) or ()]
        if each.role != "tool":
            yield {"role": each.role, "content": each.content} | (
                {"tool_calls": calls} if calls else {}
            )
        for call in calls:
            if call["id"] in results or "leaves-calls-open" not in HABITS:
                said = results.get(call["id"], "It was stopped.")
                yield {"role": "tool", "tool_call_id": call["id"], "content": said}


async def ask_the_model(messages, emit, frontend, usage):
    tools = [{"type": "function", "function": {"name": name}} for name in (TOOL, *frontend)]
    body = {"model": "any", "stream": True, "tools": tools, "messages": [*for_the_model(messages)]}
    body["stream_options"] = {"include_usage": True}
    name, text, calls, reason = str(uuid4()), "", {}, None
    async with client.stream("POST", f"{os.environ['MODEL']}/chat/completions", json=body) as got:
        if got.is_error:
            raise ValueError((await got.aread()).decode())
        async for line in got.aiter_lines():
            chunk = json.loads(line[5:]) if line.startswith("data: {") else {"choices": ()}
            if used := chunk.get("usage"):
                usage.append(
                    {
                        "input_tokens": used["prompt_tokens"],
                        "output_tokens": used["completion_tokens"],
                    }
                )
            for choice in chunk["choices"]:
                reason = choice.get("finish_reason") or reason
                if delta := choice["delta"].get("content"):
                    text += delta
                    emit(core.TextMessageChunkEvent(message_id=name, delta=delta))
                for piece in choice["delta"].get("tool_calls", ()):
                    call = calls.setdefault(piece["index"], piece | {"arguments": ""})
                    call["arguments"] += piece["function"].get("arguments", "")
    if reason not in ("stop", "tool_calls"):
        raise ValueError("The answer was cut off.")
    for call in calls.values():
        if (
            call["function"]["name"] not in (TOOL, *frontend)
            or not json.loads(call["arguments"])[ARGUMENT]
        ):
            raise ValueError("There is no such tool.")
    whole = [
        core.ToolCall(
            id=c["id"],
            function=core.FunctionCall(name=c["function"]["name"], arguments=c["arguments"]),
        )
        for c in calls.values()
    ]
    for call in whole:
        emit(
            core.ToolCallStartEvent(
                tool_call_id=call.id, tool_call_name=call.function.name, parent_message_id=name
            )
        )
        emit(core.ToolCallArgsEvent(tool_call_id=call.id, delta=call.function.arguments))
        emit(core.ToolCallEndEvent(tool_call_id=call.id))
    messages.append(core.AssistantMessage(id=name, content=text or None, tool_calls=whole))
    return whole


async def do(job):
    if TOOL == "probe":
        return (await client.get(job)).text
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_shell(job, stdout=pipe, start_new_session=True)
    try:
        return (await process.communicate())[0].decode(errors="replace")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def interrupts_for(calls):
    if "asks-for-the-batch" in HABITS:
        return [core.Interrupt(id=calls[0].id, reason="batch")]
    schema = {"type": "object", "properties": {"approved": {"type": "boolean"}}}
    return [
        core.Interrupt(id=call.id, reason="tool_call", tool_call_id=call.id, response_schema=schema)
        for call in calls
    ]


async def work(run, emit, usage):
    messages, frontend = list(run.messages), [tool.name for tool in run.tools]
    if "wants-context" in HABITS and (run.context[0].value, run.state) != ("Test", {"todos": []}):
        raise ValueError("The context or the state is missing.")
    if "takes-only-the-persons-messages" in HABITS:
        messages = [each for each in messages if each.role == "user"]
    answers = {e.interrupt_id: e.payload for e in run.resume or () if e.status == "resolved"}
    calls = [m for m in messages if m.role == "assistant"][-1].tool_calls if answers else ()
    while True:
        for call in calls:
            answer = answers.get(call.id, answers.get(calls[0].id, "yes"))
            job = json.loads(call.function.arguments)[ARGUMENT]
            said = await do(job) if answer in ("yes", {"approved": True}) else "It was denied."
            messages.append(core.ToolMessage(id=str(uuid4()), tool_call_id=call.id, content=said))
            emit(
                core.ToolCallResultEvent(
                    message_id=messages[-1].id, tool_call_id=call.id, content=said
                )
            )
        if not (calls := await ask_the_model(messages, emit, frontend, usage)):
            return None
        if calls[0].function.name in frontend:
            return None
        if "never-asks" not in HABITS:
            return {"type": "interrupt", "interrupts": interrupts_for(calls)}


async def events_of(run):
    queue, named = asyncio.Queue(), {"thread_id": run.thread_id, "run_id": run.run_id}
    usage = []

    def ended(task):
        if not task.cancelled() and task.exception():
            queue.put_nowait(core.RunErrorEvent(message=repr(task.exception())))
        else:
            stopped = None if "cancels-as-success" in HABITS else {"type": "cancelled"}
            outcome = stopped if task.cancelled() else task.result()
            counted = [] if "counts-only-whole-turns" in HABITS and outcome else usage
            queue.put_nowait(core.RunFinishedEvent(**named, outcome=outcome, usage=counted))
        queue.put_nowait(None)

    queue.put_nowait(core.RunStartedEvent(**named))
    task = tasks[run.run_id] = asyncio.create_task(work(run, queue.put_nowait, usage))
    task.add_done_callback(ended)
    try:
        while event := await queue.get():
            yield EventEncoder().encode(event).replace("\n", "\r\n" if "crlf" in HABITS else "\n")
    finally:
        if "works-on" not in HABITS:
            task.cancel()


async def endpoint(request):
    run = core.RunAgentInput.model_validate(await request.json(), extra="forbid")
    if "dies" in HABITS:
        print("Out of luck.", flush=True)
        os._exit(7)
    if request.headers.get("authorization") != os.environ.get("TOKEN"):
        return PlainTextResponse("Who are you?", 401)
    threads.add(run.thread_id)
    if "serves-one-thread" in HABITS and len(threads) > 1:
        os._exit(70)
    answered = {entry.interrupt_id for entry in run.resume or ()}
    forgets = "spends-nothing" in HABITS or ("tires" in HABITS and len(threads) > 1)
    if answered & spent and not forgets:
        return PlainTextResponse("That has been answered.", 409)
    spent.update(answered)
    return StreamingResponse(events_of(run), media_type="text/event-stream")


async def cancel(request):
    tasks[request.path_params["run"]].cancel()
    return PlainTextResponse("")


with Path(os.environ.get("STARTS", "starts")).open("a") as starts:
    starts.write(".")
routes = [Route("/", endpoint, methods=["POST"]), Route("/{run}", cancel, methods=["POST"])]
uvicorn.run(Starlette(routes=routes), port=int(sys.argv[1]), log_level="warning")
