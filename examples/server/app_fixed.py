"""app.py, with what turnproof finds there mended. Each change names the rule that it keeps."""

import json
import os
import sqlite3

import httpx
from fastapi import Body, FastAPI, HTTPException
from fastapi.responses import StreamingResponse

from agents import Agent, RunContextWrapper, Runner, RunState, SQLiteSession, function_tool

DATABASE, BOOKINGS = "desk.db", os.environ["BOOKINGS_URL"]
database = sqlite3.connect(DATABASE, check_same_thread=False, isolation_level=None)
database.execute("create table if not exists waiting (chat primary key, state)")
database.execute("create table if not exists begun (chat, call)")
bookings = httpx.AsyncClient(base_url=BOOKINGS, timeout=60)
running = {}


def note_that_it_has_begun(context, call):
    """HIST-10: the SDK saves a call only with its result, so one that is cut short is lost."""
    database.execute("insert into begun values (?, ?)", (context.context["chat"], call))


@function_tool(needs_approval=True)
async def book(context: RunContextWrapper, flight: str, seats: int) -> str:
    """Book seats on a flight, and charge the customer."""
    note_that_it_has_begun(context, f"book {flight}")
    answer = await bookings.post("/bookings", json={"flight": flight, "seats": seats})
    return f"Booked as {answer.raise_for_status().json()['reference']}."


@function_tool
async def find_flight(context: RunContextWrapper, flight: str) -> str:
    """Look up a flight."""
    note_that_it_has_begun(context, f"find_flight {flight}")
    return (await bookings.get(f"/flights/{flight}")).raise_for_status().text


agent = Agent(name="Desk", model="gpt-4.1", tools=[book, find_flight])
app = FastAPI()


def event(kind, **fields):
    return f"data: {json.dumps({'type': kind, **fields})}\n\n"


def respond(chat, given, context=None):
    if chat in running:
        raise HTTPException(409, "The last message is still being answered.")
    forget_requests(chat)  # ASK-02, ASK-04: an answer is spent before anything runs
    session = SQLiteSession(chat, DATABASE)
    run = running[chat] = Runner.run_streamed(agent, given, session=session, context=context)
    return StreamingResponse(events_of(chat, run), media_type="text/event-stream")


async def events_of(chat, run):
    try:
        async for each in run.stream_events():
            if each.type == "raw_response_event" and each.data.type == "response.output_text.delta":
                yield event("text", delta=each.data.delta)
        if running.get(chat) is not run:
            yield event("stopped")
        elif run.interruptions:
            database.execute(
                "replace into waiting values (?, ?)", (chat, run.to_state().to_string())
            )
            for call in run.interruptions:
                yield event("approval", id=call.call_id, arguments=call.arguments)
        else:
            database.execute("delete from begun where chat = ?", (chat,))
            yield event("done")
    except Exception as error:
        yield event("error", message=str(error))
    finally:
        run.cancel()
        if running.get(chat) is run:
            del running[chat]


def forget_requests(chat):
    database.execute("delete from waiting where chat = ?", (chat,))


@app.post("/chats/{chat}/messages")
async def send(chat: str, text: str = Body(embed=True)):
    begun = database.execute("select call from begun where chat = ?", (chat,)).fetchall()
    notes = [
        {"role": "assistant", "content": f"I began to {call}. It may have run."}
        for (call,) in begun
    ]
    return respond(chat, [*notes, {"role": "user", "content": text}], {"chat": chat})


@app.post("/chats/{chat}/approvals")
async def answer(chat: str, call_id: str = Body(alias="id"), approve: bool = Body()):
    for (saved,) in database.execute(
        "select state from waiting where chat = ?", (chat,)
    ).fetchall():
        state = await RunState.from_string(agent, saved)
        for call in state.get_interruptions():
            if call.call_id == call_id:
                state.approve(call) if approve else state.reject(call)
                return respond(chat, state)
    raise HTTPException(404, "No such request is open.")


@app.post("/chats/{chat}/stop")
async def stop(chat: str):
    forget_requests(chat)
    if run := running.pop(chat, None):
        run.cancel()
