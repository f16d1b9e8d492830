"""Pydantic AI over AG-UI, with the history that the client sends."""

from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent
from pydantic_ai.ui.ag_ui import AGUIAdapter
from turnproof_probe import probe

agent = Agent("openai-chat:gpt-4.1", tools=[probe])
app = FastAPI()


@app.post("/")
async def run(request: Request) -> Response:
    return await AGUIAdapter.dispatch_request(request, agent=agent)
