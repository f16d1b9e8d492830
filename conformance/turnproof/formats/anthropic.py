"""Anthropic's Messages."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import dropwhile, groupby
from typing import Any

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
from turnproof.witness.request import ModelMessage, ModelRequest, Objection, Part, Role

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_REASONS = {"stop": "end_turn", "calls": "tool_use", "length": "max_tokens"}
_DELTAS = {
    "text": ("text_delta", "text"),
    "reasoning": ("thinking_delta", "thinking"),
    "call": ("input_json_delta", "partial_json"),
}
_ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-request": (400, "invalid_request_error", ""),
    "bad-key": (401, "authentication_error", "invalid x-api-key"),
    "spent-quota": (400, "invalid_request_error", "Your credit balance is too low."),
    "overflow": (
        400,
        "invalid_request_error",
        "prompt is too long: {tokens} tokens > {limit} maximum",
    ),
    "rate-limit": (429, "rate_limit_error", "This request would exceed your rate limit."),
    "overload": (529, "overloaded_error", "Overloaded"),
    "server-error": (500, "api_error", "Internal server error"),
}
_Placed = list[tuple[int, Part]]


class Anthropic(ModelFormat):
    route = "/v1/messages"
    names_events = True

    def read(self, path: str, body: Any) -> ModelRequest:
        self._given = body["messages"]
        return ModelRequest(
            [ModelMessage(_ROLES.get(m["role"], "system"), _parts(m)) for m in self._given],
            has_tools=bool(body.get("tools")),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name(body.get("tools") or (), "input_schema"),
            wants_reasoning=(body.get("thinking") or {}).get("type", "disabled") != "disabled",
        )

    def objections(self) -> Iterator[Objection]:
        # The provider takes the messages of one role in a row as one turn.
        spoken = [pair for pair in enumerate(self.request.messages) if pair[1].role != "system"]
        turns = [
            [(place, part) for place, message in group for part in message.parts]
            for _, group in groupby(spoken, lambda pair: pair[1].role)
        ]
        yield from self._empty()
        yield from _repeated(turns)
        for before, turn in zip([[], *turns], [*turns, []], strict=True):
            yield from _unpaired(before, turn)
        yield from self._changed_thinking(turns)

    def _empty(self) -> Iterator[Objection]:
        for place, message in enumerate(self.request.messages):
            if not self._given[place]["content"]:
                if message.role != "assistant" or place < len(self._given) - 1:
                    yield Objection(place, "the message is empty")
            elif any(not part.text.strip() for part in message.of_kind("text")):
                yield Objection(place, "a text block is empty, or only white space")

    def _changed_thinking(self, turns: list[_Placed]) -> Iterator[Objection]:
        for place, part in (pair for turn in turns for pair in turn):
            if part.kind == "reasoning" and self.issued.get(part.signature) != part.text:
                yield Objection(place, "the thinking or its signature is not what was sent", True)
        # It is demanded back only while its calls are being answered.
        is_in_a_loop = len(turns) > 1 and {part.kind for _, part in turns[-1]} == {"result"}
        if is_in_a_loop and self.request.wants_reasoning:
            kept = [part.signature for _, part in turns[-2] if part.kind == "reasoning"]
            calls = [(place, part) for place, part in turns[-2] if part.kind == "call"]
            for place, call in calls[:1]:
                sent = self.issued.get(call.id)
                if sent and (kept[-len(sent) :] != sent or turns[-2][0][1].kind != "reasoning"):
                    yield Objection(place, "its thinking is missing, or out of order", True)

    def whole(self, finish: Finish) -> object:
        return self._message(list(map(_block, self.parts)), _REASONS[finish])

    def opening(self) -> Events:
        yield {"type": "message_start", "message": self._message([], None)}
        yield {"type": "ping"}

    def begun(self, part: Part) -> Events:
        block = _block(part) | ({"signature": ""} if part.kind == "reasoning" else {})
        yield {"type": "content_block_start", "index": self.place_of(part), "content_block": block}

    def more(self, part: Part, text: str) -> Events:
        yield self._delta(part, *_DELTAS[part.kind], text)

    def done(self, part: Part, *, is_whole: bool) -> Events:
        if part.kind == "reasoning":
            self.issued[part.signature] = part.text
            yield self._delta(part, "signature_delta", "signature", part.signature)
        elif part.kind == "call":
            self.issued[part.id] = [each.signature for each in self.parts if each.signature]
        yield {"type": "content_block_stop", "index": self.place_of(part)}

    def closing(self, finish: Finish) -> Events:
        delta = {"stop_reason": _REASONS[finish], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": self.tokens[1]}}
        yield {"type": "message_stop"}

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        status, sort, usual = _ERRORS[kind]
        message = self.worded(usual, words)
        error = {"type": sort, "message": message}
        return status, {"type": "error", "error": error, "request_id": f"req_{self.id}"}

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


def _repeated(turns: list[_Placed]) -> Iterator[Objection]:
    seen: Counter[tuple[str, str]] = Counter()
    for place, part in (pair for turn in turns for pair in turn if pair[1].id):
        seen[part.kind, part.id] += 1
        if seen[part.kind, part.id] == 2:
            yield Objection(place, f"there is a second {part.kind} with the id {part.id}")


def _unpaired(before: _Placed, turn: _Placed) -> Iterator[Objection]:
    calls = {part.id: place for place, part in before if part.kind == "call"}
    results = {part.id: place for place, part in turn if part.kind == "result"}
    for call in (call for call in calls if call not in results):
        yield Objection(calls[call], f"the call {call} has no result in the next message")
    for result in (result for result in results if result not in calls):
        yield Objection(results[result], f"the result for {result} has no call just before it")
    for place, part in dropwhile(lambda pair: pair[1].kind == "result", turn):
        if part.kind == "result":
            yield Objection(place, f"the result for {part.id} comes after text")


def _parts(message: Any) -> list[Part]:
    if isinstance(content := message["content"], str):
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
