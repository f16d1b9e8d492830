"""Strands over AG-UI. It also offers the model the tools that a client sends."""

import strands
from ag_ui_strands import StrandsAgent, create_strands_app
from strands.models.openai import OpenAIModel
from turnproof_probe import probe

model = OpenAIModel(model_id="gpt-4.1")
template = strands.Agent(model=model, tools=[strands.tool(probe)])
app = create_strands_app(StrandsAgent(agent=template, name="assistant"), path="/")
