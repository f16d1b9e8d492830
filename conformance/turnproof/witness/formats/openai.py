"""What OpenAI's two formats share: the errors, and the list of models."""

import re
from collections.abc import Mapping
from typing import ClassVar

from turnproof.timeline.request import Objection
from turnproof.witness.model_format import MODEL, ModelError, ModelFormat

_ERRORS: dict[ModelError, tuple[int, str, str | None, str]] = {
    "bad-request": (400, "invalid_request_error", None, ""),
    "bad-key": (
        401,
        "invalid_request_error",
        "invalid_api_key",
        "Incorrect API key provided: ****. You can find your API key at "
        "https://platform.openai.com/account/api-keys.",
    ),
    "spent-quota": (
        429,
        "insufficient_quota",
        "insufficient_quota",
        "You exceeded your current quota, please check your plan and billing details.",
    ),
    "overflow": (
        400,
        "invalid_request_error",
        "context_length_exceeded",
        "This model's maximum context length is {limit} tokens. However, your messages resulted "
        "in {tokens} tokens. Please reduce the length of the messages.",
    ),
    "rate-limit": (
        429,
        "requests",
        "rate_limit_exceeded",
        "Rate limit reached for organization org-witness on requests per min (RPM): Limit 50, "
        "Used 50, Requested 1.",
    ),
    "overload": (
        503,
        "service_unavailable_error",
        "server_is_overloaded",
        "Our servers are currently overloaded. Please try again later.",
    ),
    "server-error": (
        500,
        "server_error",
        None,
        "The server had an error while processing your request.",
    ),
    "forbidden": (
        403,
        "request_forbidden",
        "unsupported_country_region_territory",
        "Country, region, or territory not supported",
    ),
    "not-found": (
        404,
        "invalid_request_error",
        "model_not_found",
        "The model does not exist or you do not have access to it.",
    ),
    "timeout": (408, "server_error", None, "Request timed out."),
    "conflict": (409, "server_error", None, "The resource was updated by another request."),
    "unusable": (422, "invalid_request_error", None, "Unable to process the request."),
}


class OpenAi(ModelFormat):
    root: ClassVar[str] = "/v1"
    """A regular expression for the start of its other routes."""
    more_errors = tuple(_ERRORS)

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        if kind == "rate-limit" and wait_s is not None:
            words = f"Please try again in {wait_s}s. {words}"
        return _ERRORS[kind][0], {"error": self.error_fields(kind, words)}

    def error_fields(self, kind: ModelError, words: str) -> dict[str, object]:
        _, sort, code, usual = _ERRORS[kind]
        param = "messages" if kind == "overflow" else None
        return {"message": self.worded(usual, words), "type": sort, "param": param, "code": code}

    def refusal(self, objection: Objection) -> tuple[int, object]:
        error = self.error_fields("bad-request", objection.in_full) | {"code": objection.code}
        return objection.status, {"error": error}

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        headers = super().headers(status, wait_s) | {"X-Request-Id": f"req_{self.id}"}
        if status == 429 and wait_s is not None:
            limits = {"Limit": 50, "Remaining": 0, "Reset": f"{wait_s}s"}
            headers |= {f"X-RateLimit-{name}-Requests": it for name, it in limits.items()}
        return headers

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if method != "GET" or "anthropic-version" in headers or "x-goog-api-key" in headers:
            return None
        if not (found := re.fullmatch(f"{cls.root}/models(?:/(.+))?", path)):
            return None
        model = {"id": MODEL, "object": "model", "created": 0, "owned_by": "turnproof"}
        return model | {"id": found[1]} if found[1] else {"object": "list", "data": [model]}
