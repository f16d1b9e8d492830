"""Pydantic AI over AG-UI, with a tool that needs approval."""

from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.ui.ag_ui import AGUIAdapter
from turnproof_probe import probe

agent = Agent(
    "openai-chat:gpt-4.1",
    tools=[Tool(probe, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
)
app = FastAPI()


@app.post("/")
async def run(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=agent)
