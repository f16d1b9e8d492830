"""pydantic_app.py, with what turnproof finds there mended."""

from answers import spend_answers
from fastapi import FastAPI, Request, Response
from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, RunContext, Tool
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
    """PROV-04: a stream that ends with no reason of the provider's was cut short."""
    if "finish_reason" not in (context.messages[-1].provider_details or {}):
        raise ModelRetry("Your answer was cut off.")
    return output


@app.post("/")
async def run(request: Request) -> Response:
    spend_answers(AGUIAdapter.build_run_input(await request.body()))  # ASK-02, ASK-04
    return await AGUIAdapter.dispatch_request(request, agent=agent)
