"""A server with a chat route of the AI SDK."""

from turnproof.clients.ai_sdk.client import AiSdkClient
from turnproof.clients.preset import PROFILES
from turnproof.runner.target import Starter
from turnproof.targets.server_target import ServerTarget


class AiSdkServer(ServerTarget):
    usage, client = "ai-sdk:FILE", AiSdkClient
    starter = Starter(
        "turnproof.targets.ai_sdk",
        dict.fromkeys(("python", "typescript", "javascript"), ("ai-sdk.toml",)),
        PROFILES,
        "Check the command and the route in ai-sdk.toml, and build your app if it needs that. "
        "`doctor` then proposes a table for each tool.",
        signs=("@ai-sdk", '"ai"', "vercel_ai"),
    )
