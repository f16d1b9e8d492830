"""Azure OpenAI: OpenAI's two formats, with Azure's routes, content filter and errors.

Each class keeps the name of its format, which is how the evidence and the rules know it.
"""

import re
from typing import Any
from urllib.parse import unquote

from turnproof.timeline.request import ModelRequest
from turnproof.witness.formats import chat_completions, responses
from turnproof.witness.formats.openai import OpenAi
from turnproof.witness.model_format import Events, Finish, ModelError

_ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-key": (401, "401", "Access denied due to invalid subscription key or wrong API endpoint."),
    "forbidden": (403, "403", "Access denied due to Virtual Network/Firewall rules."),
    "not-found": (
        404,
        "DeploymentNotFound",
        "The API deployment for this resource does not exist.",
    ),
    "rate-limit": (
        429,
        "429",
        "Requests have exceeded token rate limit of your current OpenAI S0 pricing tier.",
    ),
}
_HARMS = ("hate", "self_harm", "sexual", "violence")
_SAFE = {"content_filter_results": {h: {"filtered": False, "severity": "safe"} for h in _HARMS}}
_SAFE_PROMPT = {"prompt_filter_results": [{"prompt_index": 0, **_SAFE}]}


class OnAzure(OpenAi):
    root = "/openai(?:/v1)?"

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        """Azure's gateway writes some errors itself, and passes the others on."""
        if kind not in _ERRORS:
            return super().error(kind, words, wait_s)
        status, code, usual = _ERRORS[kind]
        if wait_s is not None:
            usual += f" Please retry after {wait_s} seconds."
        return status, {"error": {"code": code, "message": self.worded(usual, words)}}


class ChatCompletions(OnAzure, chat_completions.ChatCompletions):
    route = "/openai/(v1|deployments/[^/]+)/chat/completions"

    def read(self, path: str, body: Any) -> ModelRequest:
        deployment = re.match("/openai/deployments/([^/]+)", path)
        return super().read(path, body | {"model": unquote(deployment[1])} if deployment else body)

    def whole(self, finish: Finish) -> dict[str, object]:
        return super().whole(finish) | _SAFE_PROMPT

    def opening(self) -> Events:
        """The filter's verdict on the prompt comes first, in a chunk that has no choice."""
        yield {"id": "", "object": "", "created": 0, "model": "", "choices": [], **_SAFE_PROMPT}
        yield from super().opening()

    def envelope(self, kind: str, choices: list[Any]) -> dict[str, object]:
        return super().envelope(kind, [choice | _SAFE for choice in choices])


class Responses(OnAzure, responses.Responses):
    route = f"{OnAzure.root}/responses"
