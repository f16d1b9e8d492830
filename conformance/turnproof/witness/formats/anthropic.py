"""Anthropic's Messages."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import dropwhile, groupby
from typing import Any

from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part, Role
from turnproof.witness.formats.anthropic_thinking import Placed, Thinking
from turnproof.witness.model_format import (
    MODEL,
    Events,
    Finish,
    ModelError,
    ModelFormat,
    as_json,
    as_object,
    by_name,
    text_of,
    tokens_in,
)  # fmt: skip

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
STOP_REASONS = {"stop": "end_turn", "calls": "tool_use", "length": "max_tokens"}
_DELTAS = {
    "text": ("text_delta", "text"),
    "reasoning": ("thinking_delta", "thinking"),
    "call": ("input_json_delta", "partial_json"),
}
_ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-request": (400, "invalid_request_error", ""),
    "bad-key": (401, "authentication_error", "invalid x-api-key"),
    "spent-quota": (
        400,
        "invalid_request_error",
        "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing "
        "to upgrade or purchase credits.",
    ),
    "overflow": (
        400,
        "invalid_request_error",
        "prompt is too long: {tokens} tokens > {limit} maximum",
    ),
    "rate-limit": (
        429,
        "rate_limit_error",
        "This request would exceed your organization's rate limit of 50 requests per minute.",
    ),
    "overload": (529, "overloaded_error", "Overloaded"),
    "server-error": (500, "api_error", "Internal server error"),
    "unpaid": (402, "billing_error", "There is an issue with your payment information."),
    "forbidden": (403, "permission_error", "Your API key does not have permission to use this."),
    "not-found": (404, "not_found_error", "The requested resource could not be found."),
    "conflict": (409, "conflict_error", "The resource was modified concurrently."),
    "unusable": (413, "request_too_large", "Request exceeds the maximum size."),
    "timeout": (504, "timeout_error", "Request timeout"),
}
_TWICE = {
    "call": "`tool_use` ids must be unique",
    "result": "each tool_use must have a single result. Found multiple `tool_result` blocks",
}
_NO_RESULT = (
    "`tool_use` ids were found without `tool_result` blocks immediately after: {}. Each `tool_use` "
    "block must have a corresponding `tool_result` block in the next message."
)
_NO_CALL = (
    "unexpected `tool_use_id` found in `tool_result` blocks: {}. Each `tool_result` block must "
    "have a corresponding `tool_use` block in the previous message."
)


class Anthropic(ModelFormat):
    route = "/v1/messages"
    names_events = True
    more_errors = tuple(_ERRORS)

    def read(self, path: str, body: Any) -> ModelRequest:
        self._given = body["messages"]
        messages = [ModelMessage(_ROLES.get(m["role"], "system"), _parts(m)) for m in self._given]
        self._thinking = Thinking(body, messages, self.issued)
        return ModelRequest(
            messages,
            has_tools=bool(body.get("tools")),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name(body.get("tools") or (), "input_schema"),
            wants_reasoning=self._thinking.mode != "disabled",
        )

    def objections(self) -> Iterator[Objection]:
        # The provider takes the messages of one role in a row as one turn.
        spoken = [pair for pair in enumerate(self.request.messages) if pair[1].role != "system"]
        turns = [
            [(place, part) for place, message in group for part in message.parts]
            for _, group in groupby(spoken, lambda pair: pair[1].role)
        ]
        yield from self.half_characters("The request body is not valid JSON: no low surrogate")
        yield from self._empty()
        yield from self._malformed()
        yield from _repeated(turns)
        for before, turn in zip([[], *turns], [*turns, []], strict=True):
            yield from _unpaired(before, turn)
        yield from self._thinking.objections(turns)

    def _empty(self) -> Iterator[Objection]:
        for place, (message, given) in enumerate(
            zip(self.request.messages, self._given, strict=True)
        ):
            is_prefill = message.role == "assistant" and place == len(self._given) - 1
            sets_effort = message.role == "system" and given.get("output_config")
            if not (given.get("content") or is_prefill or sets_effort):
                said = "all messages must have non-empty content except for the optional final"
                yield _fault(place, "the message is empty", f"{said} assistant message")
            elif any(not part.text.strip() for part in message.of_kind("text")):
                said = "text content blocks must contain non-whitespace text"
                yield _fault(place, "a text block is empty, or only white space", said)

    def _malformed(self) -> Iterator[Objection]:
        for place, message in enumerate(self._given):
            blocks = message["content"] if isinstance(message.get("content"), list) else []
            for index, block in enumerate(blocks):
                at = f".content.{index}.{block['type']}"
                if block["type"] == "tool_use" and not isinstance(block.get("input"), dict):
                    why = f"the input of the call {block['id']} is no object"
                    yield _fault(place, why, "Input should be an object", f"{at}.input")
                elif block.get("is_error") and not block.get("content"):
                    why = f"the error for {block.get('tool_use_id')} is empty"
                    yield _fault(place, why, "content cannot be empty if `is_error` is true", at)
            goes_on = [each["role"] for each in self._given[place + 1 : place + 2]] == ["assistant"]
            if blocks and blocks[-1]["type"] == "thinking" and not goes_on:
                said = "The final block in an assistant message cannot be `thinking`."
                yield _fault(place, "the answer ends in thinking", said)

    def whole(self, finish: Finish) -> object:
        return self._message(list(map(_block, self.parts)), STOP_REASONS[finish])

    def opening(self) -> Events:
        yield {"type": "message_start", "message": self._message([], None)}
        yield {"type": "ping"}

    def begun(self, part: Part) -> Events:
        block = _block(part) | ({"signature": ""} if part.kind == "reasoning" else {})
        yield {"type": "content_block_start", "index": self.place_of(part), "content_block": block}

    def more(self, part: Part, text: str) -> Events:
        yield self._delta(part, *_DELTAS[part.kind], text)

    def done(self, part: Part, *, is_whole: bool) -> Events:
        self._thinking.sign(self.parts[: self.place_of(part) + 1])
        if part.kind == "reasoning":
            yield self._delta(part, "signature_delta", "signature", part.signature)
        yield {"type": "content_block_stop", "index": self.place_of(part)}

    def closing(self, finish: Finish) -> Events:
        delta = {"stop_reason": STOP_REASONS[finish], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": self.tokens[1]}}
        yield {"type": "message_stop"}

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        status, sort, usual = _ERRORS[kind]
        message = self.worded(usual, words)
        error = {"type": sort, "message": message}
        return status, {"type": "error", "error": error, "request_id": f"req_{self.id}"}

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        headers = super().headers(status, wait_s) | {"Request-Id": f"req_{self.id}"}
        if status != 200:  # the provider's SDKs go by this before they look at the status
            headers["X-Should-Retry"] = "true" if status in (409, 429) or status >= 500 else "false"
        if status == 429:
            reset = datetime.now(UTC) + timedelta(seconds=(wait_s or 0) + 1)
            limits = {"Limit": 50, "Remaining": 0, "Reset": f"{reset:%Y-%m-%dT%H:%M:%SZ}"}
            headers |= {f"Anthropic-Ratelimit-Requests-{name}": it for name, it in limits.items()}
        return headers

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if (method, path) == ("POST", "/v1/messages/count_tokens"):
            return {"input_tokens": tokens_in(len(body))}
        if method != "GET" or "anthropic-version" not in headers:
            return None
        made = {"created_at": "2026-01-01T00:00:00Z", "display_name": MODEL}
        model, name = {"id": MODEL, "type": "model", **made}, path.removeprefix("/v1/models/")
        if path == "/v1/models":
            return {"data": [model], "has_more": False, "first_id": MODEL, "last_id": MODEL}
        return model | {"id": name} if name != path else None

    def _delta(self, part: Part, kind: str, field: str, text: str) -> object:
        delta = {"type": kind, field: text}
        return {"type": "content_block_delta", "index": self.place_of(part), "delta": delta}

    def _message(self, content: list[dict[str, object]], reason: str | None) -> object:
        about = {"id": f"msg_{self.id}", "type": "message", "role": "assistant"}
        usage = dict(zip(("input_tokens", "output_tokens"), self.tokens, strict=True))
        end = {"stop_reason": reason, "stop_sequence": None, "usage": usage}
        return {**about, "model": self.request.model, "content": content, **end}


def _fault(place: int, why: str, provider_says: str, field: str = "") -> Objection:
    return Objection(place, why, provider_says=f"messages.{place}{field}: {provider_says}")


def _repeated(turns: list[Placed]) -> Iterator[Objection]:
    seen: Counter[tuple[str, str]] = Counter()
    for place, part in (pair for turn in turns for pair in turn if pair[1].id):
        seen[part.kind, part.id] += 1
        if seen[part.kind, part.id] == 2:
            why = f"there is a second {part.kind} with the id {part.id}"
            yield _fault(place, why, _TWICE[part.kind])


def _unpaired(before: Placed, turn: Placed) -> Iterator[Objection]:
    calls = {part.id: place for place, part in before if part.kind == "call"}
    results = {part.id: place for place, part in turn if part.kind == "result"}
    for call in (call for call in calls if call not in results):
        why = f"the call {call} has no result in the next message"
        yield _fault(calls[call], why, _NO_RESULT.format(call))
    for result in (result for result in results if result not in calls):
        why = f"the result for {result} has no call just before it"
        yield _fault(results[result], why, _NO_CALL.format(result), ".content.0")
    for place, part in dropwhile(lambda pair: pair[1].kind == "result", turn):
        if part.kind == "result":
            why = f"the result for {part.id} comes after text"
            yield _fault(place, why, _NO_RESULT.format(part.id))


def _parts(message: Any) -> list[Part]:
    if isinstance(content := message.get("content") or "", str):
        return [Part("text", content)] if content else []
    return [part for part in map(_part, content) if part]


def _part(block: Any) -> Part | None:
    match block["type"]:
        case "text":
            return Part("text", str(block["text"]))
        case "thinking":
            signature = str(block.get("signature") or "")
            return Part("reasoning", str(block.get("thinking")), signature=signature)
        case "tool_use":
            return Part("call", as_json(block.get("input")), str(block["id"]), str(block["name"]))
        case "tool_result":
            text, failed = text_of(block.get("content")), bool(block.get("is_error"))
            return Part("result", text, str(block["tool_use_id"]), is_error=failed)
    return None


def _block(part: Part) -> dict[str, object]:
    if part.kind == "call":
        return {"type": "tool_use", "id": part.id, "name": part.name, "input": as_object(part.text)}
    if part.kind == "reasoning":
        return {"type": "thinking", "thinking": part.text, "signature": part.signature}
    return {"type": "text", "text": part.text}
