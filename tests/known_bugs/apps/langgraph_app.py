"""LangGraph over AG-UI, with its checkpoints in memory."""

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langchain.agents import create_agent
from langgraph.checkpoint.memory import InMemorySaver
from turnproof_probe import probe

graph = create_agent("openai:gpt-4.1", tools=[probe], checkpointer=InMemorySaver())
app = FastAPI()
add_langgraph_fastapi_endpoint(app, LangGraphAgent(name="chat", graph=graph), "/")
