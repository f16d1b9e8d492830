"""Gemini's `generateContent`. A call comes whole, and the first of an answer has the signature."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part
from turnproof.witness.model_format import (
    MODEL,
    Events,
    Finish,
    ModelError,
    ModelFormat,
    as_json,
    as_object,
    by_name,
    tokens_in,
)  # fmt: skip

_MODELS = r"/v1\w*/models"
_SIGNS = re.compile(r"gemini-([3-9]|\d\d)")
# The provider takes these in place of a signature, for a history that came from elsewhere.
_WAIVERS = (b"skip_thought_signature_validator", b"context_engineering_is_the_way_to_go")
_UNCHECKED = {form.decode() for word in _WAIVERS for form in (word, base64.b64encode(word))}
_LIMITS = "https://ai.google.dev/gemini-api/docs/rate-limits"
_OVER_QUOTA = (
    "You exceeded your current quota, please check your plan and billing details. For more "
    f"information on this error, head to: {_LIMITS}."
)
_HOURS_TO_A_NEW_QUOTA = 6
_OUT_OF_TURN = (
    "Please ensure that function call turn comes immediately after a user turn or after a function "
    "response turn."
)
_UNEQUAL = (
    "Please ensure that the number of function response parts is equal to the number of function "
    "call parts of the function call turn."
)
_UNSIGNED = "Function call is missing a thought_signature in functionCall parts."
ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-request": (400, "INVALID_ARGUMENT", ""),
    "bad-key": (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
    "spent-quota": (429, "RESOURCE_EXHAUSTED", _OVER_QUOTA),
    "overflow": (
        400,
        "INVALID_ARGUMENT",
        "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({limit}).",
    ),
    "rate-limit": (429, "RESOURCE_EXHAUSTED", _OVER_QUOTA),
    "overload": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    "server-error": (500, "INTERNAL", "An internal error has occurred."),
    "unpaid": (400, "FAILED_PRECONDITION", "The free tier is not available in your country."),
    "forbidden": (403, "PERMISSION_DENIED", "The caller does not have permission."),
    "not-found": (404, "NOT_FOUND", "Requested entity was not found."),
    "timeout": (504, "DEADLINE_EXCEEDED", "Deadline expired before operation could complete."),
}


class Gemini(ModelFormat):
    route = rf"{_MODELS}/[^:]+:(streamG|g)enerateContent"
    has_comments = streams_arguments = False
    asks_to_wait_on: ClassVar[tuple[ModelError, ...]] = ("rate-limit",)
    more_errors = tuple(ERRORS)

    def read(self, path: str, body: Any) -> ModelRequest:
        self._given = body["contents"]
        model = path.rpartition("/")[2].partition(":")[0]
        groups = (_field(tool, "functionDeclarations") or () for tool in body.get("tools") or ())
        tools = [tool for group in groups for tool in group]
        return ModelRequest(
            list(_messages(self._given)),
            has_tools=bool(tools),
            tools=by_name(tools, "parametersJsonSchema", "parameters_json_schema", "parameters"),
            streams=":streamGenerateContent" in path,
            model=model,
            wants_reasoning=bool(_SIGNS.match(model)),
        )

    def objections(self) -> Iterator[Objection]:
        messages, start, calls = self.request.messages, 0, 0
        for place, message in enumerate([*messages, ModelMessage("user", ())]):
            if place < len(messages) and not self._given[place].get("parts"):
                said = f"contents[{place}].parts: contents.parts must not be empty."
                yield Objection(place, "the content has no parts", provider_says=said)
            if message.role == "assistant":  # a streamed answer may be kept as several in a row
                calls += len(message.of_kind("call"))
                if calls and start == 0:
                    yield Objection(
                        place, "a call follows no turn of the user", False, _OUT_OF_TURN
                    )
                continue
            if (results := len(message.of_kind("result"))) != calls:
                at = place if results else place - 1
                why = f"the calls number {calls}, and the responses after {results}"
                yield Objection(at, why, provider_says=_UNEQUAL)
            start, calls = place + 1, 0
        yield from self._unsigned() if self.request.wants_reasoning else ()

    def _unsigned(self) -> Iterator[Objection]:
        """Only the steps since the user last spoke are checked."""
        messages = self.request.messages
        spoke = [
            n for n, each in enumerate(messages) if each.role == "user" and each.of_kind("text")
        ]
        is_first = True
        for place in range(max(spoke, default=0), len(messages)):
            is_first |= messages[place].role == "user"
            for call in messages[place].of_kind("call"):
                if is_first and call.signature not in {*self.issued, *_UNCHECKED}:
                    said = "Corrupted thought signature." if call.signature else _UNSIGNED
                    yield Objection(place, "its thoughtSignature is missing or changed", True, said)
                is_first = False

    def whole(self, finish: Finish) -> object:
        parts = [part for part in self.parts if part.kind != "call" or finish != "length"]
        return self._last([self._part(part, part.text) for part in parts], finish)

    def more(self, part: Part, text: str) -> Events:
        if part.kind != "call":
            yield _candidate([self._part(part, text)])

    def done(self, part: Part, *, is_whole: bool) -> Events:
        if part.kind == "call" and is_whole:
            yield _candidate([self._part(part, part.text)])

    def closing(self, finish: Finish) -> Events:
        yield self._last([], finish)

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        status, sort, usual = ERRORS[kind]
        details: dict[str, dict[str, object]] = {}
        if kind == "bad-key":
            service = {"service": "generativelanguage.googleapis.com"}
            reason = {"reason": "API_KEY_INVALID", "domain": "googleapis.com"}
            details["ErrorInfo"] = {**reason, "metadata": service}
            details["LocalizedMessage"] = {"locale": "en-US", "message": usual}
        if status == 429:  # only the details tell a spent quota from a rate limit
            period = "Day" if kind == "spent-quota" else "Minute"
            quota = f"GenerateRequestsPer{period}PerProjectPerModel"
            link = {"description": "Learn more about Gemini API quotas", "url": _LIMITS}
            details["Help"] = {"links": [link]}
            violation = {"quotaId": quota, "quotaDimensions": {"model": self.request.model}}
            details["QuotaFailure"] = {"violations": [violation]}
        if kind == "spent-quota":
            details["RetryInfo"] = {"retryDelay": f"{_HOURS_TO_A_NEW_QUOTA * 3600}s"}
            usual += f" Please retry in {_HOURS_TO_A_NEW_QUOTA}h0m0s."
        elif wait_s is not None:
            delay = self.wait_headers(wait_s)["retryDelay"]
            details["RetryInfo"] = {"retryDelay": delay}
            usual += f" Please retry in {delay}."
        typed = [{"@type": f"type.googleapis.com/google.rpc.{n}", **d} for n, d in details.items()]
        error = {"code": status, "message": self.worded(usual, words), "status": sort}
        return status, {"error": error | {"details": typed} if typed else error}

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        """A wait is only in the body. An error has the type of the answer that was asked for."""
        is_a_stream = self.request.streams
        return {"Content-Type": "text/event-stream" if is_a_stream else "application/json"}

    def wait_headers(self, wait_s: int) -> dict[str, object]:
        """Its one other spelling is a duration with a fraction."""
        return {"retryDelay": f"{wait_s}s" if self.spelling == "seconds" else f"{wait_s}.050s"}

    def error_event(self, words: str) -> object:
        """It is no event, but JSON on several lines of its own."""
        return f"{json.dumps(super().error_event(words), indent=2)}\n".encode()

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if method == "POST" and re.fullmatch(rf"{_MODELS}/[^:]+:countTokens", path):
            return {"totalTokens": tokens_in(len(body))}
        is_ours = "x-goog-api-key" in headers or not path.startswith("/v1/")
        if method == "GET" and is_ours and (found := re.fullmatch(rf"{_MODELS}(/[^:]+)?", path)):
            name = f"models{found[1] or '/' + MODEL}"
            model = {"name": name, "supportedGenerationMethods": ["generateContent", "countTokens"]}
            return model if found[1] else {"models": [model]}
        return None

    def _part(self, part: Part, text: str) -> object:
        if part.kind != "call":
            return {"text": text, "thought": True} if part.kind == "reasoning" else {"text": text}
        call = {"functionCall": {"name": part.name, "args": as_object(text)}}
        earlier = self.parts[: self.place_of(part)]
        if not self.request.wants_reasoning or any(each.kind == "call" for each in earlier):
            return call
        own = base64.b64encode(self.id.encode()).decode()
        signature = next((each.signature for each in reversed(earlier) if each.signature), own)
        self.issued[signature] = True
        return {**call, "thoughtSignature": signature}

    def _last(self, parts: list[object], finish: Finish) -> object:
        read, written = self.tokens
        usage = {"promptTokenCount": read, "candidatesTokenCount": written}
        reason = "MAX_TOKENS" if finish == "length" else "STOP"
        return _candidate(parts or [{"text": ""}], finishReason=reason) | {
            "usageMetadata": usage | {"totalTokenCount": read + written},
            "modelVersion": self.request.model,
            "responseId": self.id,
        }


def _candidate(parts: list[object], **fields: str) -> dict[str, object]:
    return {"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **fields}]}


def _field(given: Any, name: str) -> Any:
    """The provider takes both spellings."""
    return given.get(name, given.get(re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", name)))


def _messages(contents: Any) -> Iterator[ModelMessage]:
    """Ids are optional. A response with none that fits belongs to the call in its place."""
    waiting: list[str] = []
    for place, content in enumerate(contents):
        parts: list[Part] = []
        for given in content.get("parts") or ():
            signature = str(_field(given, "thoughtSignature") or "")
            if call := _field(given, "functionCall"):
                waiting.append(str(call.get("id") or f"{place + 1}.{len(parts) + 1}"))
                arguments, name = as_json(call.get("args")), str(call.get("name"))
                parts.append(Part("call", arguments, waiting[-1], name, signature))
            elif result := _field(given, "functionResponse"):
                named = result.get("id")
                own = (
                    waiting.pop(waiting.index(named) if named in waiting else 0) if waiting else ""
                )
                said = result.get("response") or {}
                parts.append(Part("result", _words(said), own, is_error="error" in said))
            elif "text" in given:
                parts.append(
                    Part("reasoning" if given.get("thought") else "text", str(given["text"]))
                )
        is_models = content.get("role") == "model"
        waiting = waiting if is_models else []
        yield ModelMessage("assistant" if is_models else "user", parts)


def _words(said: Any) -> str:
    """A response is any object. One with a single string reads as that."""
    values = list(said.values()) if isinstance(said, dict) else [said]
    return values[0] if [type(value) for value in values] == [str] else as_json(said)
