"""pydantic_app.py, with what turnproof finds there mended."""

from answers import spend_answers
from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, RunContext, Tool
from pydantic_ai.exceptions import UnexpectedModelBehavior
from pydantic_ai.ui.ag_ui import AGUIAdapter
from turnproof_probe import probe

agent = Agent(
    "openai-chat:gpt-4.1",
    tools=[Tool(probe, requires_approval=True)],
    output_type=[str, DeferredToolRequests],
)
app = FastAPI()


@agent.output_validator
def is_whole(context: RunContext, output: str) -> str:
    """An answer must have ended because it was whole."""
    if context.messages[-1].finish_reason == "length":  # PROV-08
        raise UnexpectedModelBehavior("The answer has reached the model's length limit.")
    if "finish_reason" not in (context.messages[-1].provider_details or {}):  # PROV-04
        raise ModelRetry("Your answer was cut off.")
    return output


@app.post("/")
async def run(request: Request) -> Response:
    spend_answers(AGUIAdapter.build_run_input(await request.body()))  # ASK-02, ASK-04
    return await AGUIAdapter.dispatch_request(request, agent=agent)
