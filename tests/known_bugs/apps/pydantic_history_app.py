"""Pydantic AI over AG-UI, with each thread's history on the server and a route that stops a run."""

from collections import defaultdict

from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, CancellationToken
from pydantic_ai.ui.ag_ui import AGUIAdapter
from turnproof_probe import probe

agent = Agent("openai-chat:gpt-4.1", tools=[probe])
app = FastAPI()


class Thread:
    def __init__(self):
        self.history = []
        self.stop = CancellationToken()

    async def answer(self, prompt, stop):
        options = {"message_history": self.history, "cancellation_token": stop}
        async with agent.run_stream_events(prompt, **options) as events:
            async for event in events:
                yield event

    def remember(self, run):
        """A cancelled run has its messages as a finished one does, to be carried on from."""
        self.history = run.all_messages()


threads = defaultdict(Thread)


@app.post("/")
async def run(request: Request) -> Response:
    adapter = await AGUIAdapter.from_request(request, agent=agent)
    thread = threads[adapter.run_input.thread_id]
    thread.stop = CancellationToken()
    answer = thread.answer(adapter.run_input.messages[-1].content, thread.stop)
    events = adapter.transform_stream(
        answer, on_complete=thread.remember, on_cancel=thread.remember
    )
    return adapter.streaming_response(events)


@app.post("/stop/{thread_id}")
async def stop(thread_id: str) -> None:
    threads[thread_id].stop.cancel()
