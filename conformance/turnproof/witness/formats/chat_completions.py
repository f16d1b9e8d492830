"""OpenAI's chat completions. It has no signed reasoning."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part, Role
from turnproof.witness.formats.openai import OpenAi
from turnproof.witness.model_format import Events, Finish, ModelError, by_name, text_of

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_REASONS = {"stop": "stop", "calls": "tool_calls", "length": "length"}
_IN_PLACE_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")
_NO_CALL = (
    "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with "
    "'tool_calls'."
)
_NO_RESULT = (
    "An assistant message with 'tool_calls' must be followed by tool messages responding to each "
    "'tool_call_id'. The following tool_call_ids did not have response messages: {}"
)
_NO_CONTENT = "Invalid value for 'content': expected a string, got null."
_NO_CALLS = (
    "Invalid 'messages[{}].tool_calls': empty array. Expected an array with minimum length 1, but "
    "got an empty array instead."
)


class ChatCompletions(OpenAi):
    route = "/v1/chat/completions"
    interleaves_calls = takes_repeated_ids = has_dialects = has_shares = True

    def read(self, path: str, body: Any) -> ModelRequest:
        self._given = body["messages"]
        options = body.get("stream_options") or {}
        self.reports_usage = bool(options.get("include_usage") or not body.get("stream"))
        return ModelRequest(
            [ModelMessage(_ROLES.get(m["role"], "system"), _parts(m)) for m in self._given],
            has_tools=bool(body.get("tools")),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name((tool.get("function") for tool in body.get("tools") or ()), "parameters"),
        )

    def objections(self) -> Iterator[Objection]:
        yield from self.half_characters("Invalid JSON: lone leading surrogate in hex escape")
        yield from self.unpaired()
        for place, given in enumerate(self._given):
            lacks_content = given.get("content") is None
            if given["role"] == "tool" and lacks_content:
                why = f"the result for {given.get('tool_call_id')} has no content"
                yield Objection(place, why, provider_says=_NO_CONTENT)
            if given["role"] != "assistant":
                continue
            if given.get("tool_calls") == []:
                why, said = "its list of calls is empty", _NO_CALLS.format(place)
                yield Objection(place, why, provider_says=said, code="empty_array")
            elif lacks_content and not any(map(given.get, _IN_PLACE_OF_CONTENT)):
                why = "the assistant's message has neither content nor calls"
                yield Objection(place, why, provider_says=_NO_CONTENT)

    def unpaired(self) -> Iterator[Objection]:
        messages, called = self.request.messages, list[str]()
        for place, message in enumerate(messages):
            if message.role == "tool":
                if (answered := message.parts[0].id) not in called:
                    why = f"the result for {answered} follows no such call"
                    yield Objection(place, why, provider_says=_NO_CALL)
                continue
            called = [call.id for call in message.of_kind("call")]
            following = takewhile(lambda each: each.role == "tool", messages[place + 1 :])
            results = [each.parts[0].id for each in following]
            for call in called:
                if call not in results:
                    why = f"the call {call} is not followed by its result"
                    yield Objection(place, why, provider_says=_NO_RESULT.format(call))

    def whole(self, finish: Finish) -> dict[str, object]:
        choice = {"index": 0, "message": self._message(), "finish_reason": _REASONS[finish]}
        return self.envelope("chat.completion", [choice]) | self._usage()

    def _message(self) -> dict[str, Any]:
        said = "".join(part.text for part in self.parts if part.kind == "text")
        calls = [_call(part) for part in self.parts if part.kind == "call"]
        message = {"role": "assistant", "content": said or None}
        return message | {"tool_calls": calls} if calls else message

    def opening(self) -> Events:
        if self.dialect == "nulls":  # as Azure begins, with the verdict of its filter
            yield self.envelope("chat.completion.chunk", [])
        if self.dialect != "one-event":
            yield self._chunk({"role": "assistant", "content": ""})

    def begun(self, part: Part) -> Events:
        if part.kind == "call" and self.dialect != "one-event":
            yield self._chunk({"tool_calls": [{"index": self._index(part), **_call(part)}]})

    def more(self, part: Part, text: str) -> Events:
        if self.dialect == "one-event":
            return
        if part.kind == "call":
            piece = {"index": self._index(part), "function": {"arguments": text}}
            if self.dialect == "nulls":
                piece |= {"id": None, "function": {"name": None, "arguments": text}}
            if self.dialect == "gateway":
                piece |= {"id": "", "type": "function", "function": {"name": "", "arguments": text}}
            yield self._chunk({"tool_calls": [piece]})
        else:
            yield self._chunk({"content": text})

    def closing(self, finish: Finish) -> Events:
        usage = self._usage() if self.reports_usage else {}
        if self.dialect == "one-event":
            for index, call in enumerate((message := self._message()).get("tool_calls", ())):
                call["index"] = index
            yield self._chunk(message, _REASONS[finish]) | usage
        else:
            yield self._chunk({}, _REASONS[finish])
            counts = self.envelope("chat.completion.chunk", [])
            yield from [(self._chunk({}) if self.is_talkative else counts) | usage] if usage else ()
        yield "[DONE]"

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        status, body = super().error(kind, words, wait_s)
        if self.is_talkative and kind in ("bad-request", "bad-key"):  # as FastAPI words them
            return status, {"detail": self.error_fields(kind, words)["message"]}
        return status, body

    def failing(self, kind: ModelError, words: str) -> Events:
        error = {"error": self.error_fields(kind, words)}
        # OpenRouter has it beside a choice that ends, or in that choice.
        choice = {"index": 0, "delta": {"content": ""}, "finish_reason": "error"}
        if self.dialect == "gateway" and self.is_talkative:
            yield self.envelope("chat.completion.chunk", [choice | error])
        elif self.dialect == "gateway":
            yield self.envelope("chat.completion.chunk", [choice]) | error
        else:
            yield from super().failing(kind, words)
        if self.is_talkative or self.dialect == "gateway":
            yield "[DONE]"

    def _index(self, call: Part) -> int:
        return sum(part.kind == "call" for part in self.parts[: self.place_of(call)])

    def _chunk(self, delta: dict[str, Any], reason: str | None = None) -> dict[str, object]:
        if self.dialect == "nulls":
            delta = {"content": None, "tool_calls": None} | delta
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        so_far = self._usage() if self.is_talkative and self.reports_usage else {}
        return self.envelope("chat.completion.chunk", [choice]) | so_far

    def envelope(self, kind: str, choices: list[Any]) -> dict[str, object]:
        about = {"id": f"chatcmpl-{self.id}", "object": kind, "created": 0}
        return about | {"model": self.request.model, "choices": choices}

    def _usage(self) -> dict[str, object]:
        read, written = self.tokens
        used = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        cached, reasoning = self.shares
        details = {
            "prompt_tokens_details": {"cached_tokens": cached},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }
        return {"usage": used | details}


def _parts(message: Any) -> list[Part]:
    text = text_of(message.get("content"))
    if message["role"] == "tool":
        return [Part("result", text, str(message.get("tool_call_id")))]
    calls = [
        Part("call", str(function.get("arguments")), str(call.get("id")), str(function.get("name")))
        for call in message.get("tool_calls") or ()
        for function in [call.get("function") or {}]
    ]
    return [Part("text", text), *calls] if text else calls


def _call(part: Part) -> dict[str, object]:
    function = {"name": part.name, "arguments": part.text}
    return {"id": part.id, "type": "function", "function": function}
