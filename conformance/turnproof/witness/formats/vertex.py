"""Google's Vertex AI: three formats, with Vertex's routes and errors.

Each class keeps the name of its format, which is how the evidence and the rules know it.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar
from urllib.parse import unquote

from turnproof.timeline.request import ModelRequest, Objection
from turnproof.witness.formats import anthropic, chat_completions, gemini
from turnproof.witness.model_format import ModelError, ModelFormat, tokens_in

# With an API key, in express mode, a path names no project.
_ROOT = r"(/v1\w*)?(/projects/[^/]+/locations/[^/]+)?"
_GEMINI = f"{_ROOT}/(publishers/google/models|endpoints)/[^:]+"
_CLAUDE = f"{_ROOT}/publishers/anthropic/models"
_NO_BILLING = (403, "PERMISSION_DENIED", "This API method requires billing to be enabled.")
_GATEWAY_ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-key": (401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
    # Its quotas are by the minute, so only the lack of billing lasts.
    "spent-quota": _NO_BILLING,
    "unpaid": _NO_BILLING,
    "forbidden": (403, "PERMISSION_DENIED", "Permission 'aiplatform.endpoints.predict' denied."),
    "not-found": (404, "NOT_FOUND", "Publisher Model was not found."),
    "rate-limit": (429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."),
}


class OnVertex(ModelFormat):
    asks_to_wait_on: ClassVar[tuple[ModelError, ...]] = ()
    googles_errors: ClassVar = gemini.ERRORS | _GATEWAY_ERRORS

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        if kind not in self.googles_errors:
            return super().error(kind, words, wait_s)
        status, sort, usual = self.googles_errors[kind]
        error = {"code": status, "message": self.worded(usual, words), "status": sort}
        return status, {"error": error}

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        return {}


class Gemini(OnVertex, gemini.Gemini):
    route = f"{_GEMINI}:(streamG|g)enerateContent"

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if path == "/google/token":  # Google's libraries sign in here with the file in the docs
            return {"access_token": "none", "token_type": "Bearer", "expires_in": 86_400}
        if re.fullmatch(f"{_GEMINI}:countTokens", path):
            return {"totalTokens": tokens_in(len(body))}
        return None


class Anthropic(OnVertex, anthropic.Anthropic):
    route = f"{_CLAUDE}/(?!count-tokens:)[^:]+:(streamR|r)awPredict"
    googles_errors: ClassVar = _GATEWAY_ERRORS

    def read(self, path: str, body: Any) -> ModelRequest:
        model = unquote(path.rpartition("/")[2].partition(":")[0])
        return super().read(path, body | {"model": model})

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        is_a_count = re.fullmatch(f"{_CLAUDE}/count-tokens:rawPredict", path)
        return {"input_tokens": tokens_in(len(body))} if is_a_count else None


class ChatCompletions(OnVertex, chat_completions.ChatCompletions):
    route = f"{_ROOT}/endpoints/[^/]+/chat/completions"
    more_errors = gemini.Gemini.more_errors
    has_comments = interleaves_calls = False
    refusal = ModelFormat.refusal

    def objections(self) -> Iterator[Objection]:
        """That it shares OpenAI's other objections is not known."""
        return self.unpaired()
