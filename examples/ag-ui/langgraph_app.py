"""LangGraph over AG-UI, with a tool that needs approval."""

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from turnproof_probe import probe

graph = create_agent(
    "openai:gpt-4.1",
    tools=[probe],
    middleware=[HumanInTheLoopMiddleware(interrupt_on={"probe": True})],
    checkpointer=InMemorySaver(),
)
app = FastAPI()
agent = LangGraphAgent(name="chat", graph=graph, emit_interrupt_outcome=True)
add_langgraph_fastapi_endpoint(app, agent, "/")
