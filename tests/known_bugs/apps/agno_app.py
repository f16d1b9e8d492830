"""Agno over AG-UI. Its older releases know a browser's tool only if the server declares it."""

from agno.agent import Agent
from agno.db.in_memory import InMemoryDb
from agno.models.openai import OpenAIChat
from agno.os.interfaces.agui import AGUI
from agno.tools import tool
from fastapi import FastAPI
from turnproof_probe import probe


@tool(external_execution=True)
def confirm(question: str) -> str:
    """Show this question in the browser, and return the reply."""
    raise NotImplementedError("The browser runs this tool.")


agent = Agent(
    model=OpenAIChat(id="gpt-4.1"),
    tools=[probe, confirm],
    db=InMemoryDb(),
    add_history_to_context=True,
    telemetry=False,
)
interface = AGUI(agent=agent)
app = FastAPI()
app.include_router(interface.get_router())
