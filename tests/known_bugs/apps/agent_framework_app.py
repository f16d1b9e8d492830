"""Microsoft Agent Framework over AG-UI, with a tool that needs approval."""

from agent_framework import Agent, tool
from agent_framework.ag_ui import add_agent_framework_fastapi_endpoint
from agent_framework.openai import OpenAIChatCompletionClient
from fastapi import FastAPI
from turnproof_probe import probe

agent = Agent(
    client=OpenAIChatCompletionClient(model="gpt-4.1"),
    tools=[tool(probe, approval_mode="always_require")],
)
app = FastAPI()
add_agent_framework_fastapi_endpoint(app, agent, "/")
