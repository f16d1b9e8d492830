"""OpenAI's chat completions. It has no signed reasoning."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from turnproof.formats.openai import OpenAi
from turnproof.witness.model_format import Events, Finish, by_name, text_of
from turnproof.witness.request import ModelMessage, ModelRequest, Objection, Part, Role

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_REASONS = {"stop": "stop", "calls": "tool_calls", "length": "length"}
_IN_PLACE_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")


class ChatCompletions(OpenAi):
    route = "/v1/chat/completions"
    interleaves_calls = True

    def read(self, path: str, body: Any) -> ModelRequest:
        self._given = body["messages"]
        self._wants_usage = bool((body.get("stream_options") or {}).get("include_usage"))
        return ModelRequest(
            [ModelMessage(_ROLES.get(m["role"], "system"), _parts(m)) for m in self._given],
            has_tools=bool(body.get("tools")),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name((tool.get("function") for tool in body.get("tools") or ()), "parameters"),
        )

    def objections(self) -> Iterator[Objection]:
        messages, called = self.request.messages, list[str]()
        for place, message in enumerate(messages):
            if message.role == "tool":
                if (answered := message.parts[0].id) not in called:
                    yield Objection(place, f"the result for {answered} follows no such call")
                continue
            called = [call.id for call in message.of_kind("call")]
            following = takewhile(lambda each: each.role == "tool", messages[place + 1 :])
            results = [each.parts[0].id for each in following]
            for call in called:
                if call not in results:
                    yield Objection(place, f"the call {call} is not followed by its result")
            given = self._given[place]
            is_bare = given.get("content") is None and not any(map(given.get, _IN_PLACE_OF_CONTENT))
            if message.role == "assistant" and is_bare:
                yield Objection(place, "the assistant's message has neither content nor calls")

    def whole(self, finish: Finish) -> object:
        said = "".join(part.text for part in self.parts if part.kind == "text")
        calls = [_call(part) for part in self.parts if part.kind == "call"]
        message = {"role": "assistant", "content": said or None}
        choice = {
            "index": 0,
            "message": message | {"tool_calls": calls} if calls else message,
            "finish_reason": _REASONS[finish],
        }
        return self._envelope("chat.completion", [choice]) | self._usage()

    def opening(self) -> Events:
        yield self._chunk({"role": "assistant", "content": ""})

    def begun(self, part: Part) -> Events:
        if part.kind == "call":
            yield self._chunk({"tool_calls": [{"index": self._index(part), **_call(part)}]})

    def more(self, part: Part, text: str) -> Events:
        if part.kind == "call":
            piece = {"index": self._index(part), "function": {"arguments": text}}
            yield self._chunk({"tool_calls": [piece]})
        else:
            yield self._chunk({"content": text})

    def closing(self, finish: Finish) -> Events:
        yield self._chunk({}, _REASONS[finish])
        if self._wants_usage:
            yield self._envelope("chat.completion.chunk", []) | self._usage()
        yield "[DONE]"

    def _index(self, call: Part) -> int:
        return sum(part.kind == "call" for part in self.parts[: self.place_of(call)])

    def _chunk(self, delta: dict[str, Any], reason: str | None = None) -> object:
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return self._envelope("chat.completion.chunk", [choice])

    def _envelope(self, kind: str, choices: list[Any]) -> dict[str, object]:
        about = {"id": f"chatcmpl-{self.id}", "object": kind, "created": 0}
        return about | {"model": self.request.model, "choices": choices}

    def _usage(self) -> dict[str, object]:
        read, written = self.tokens
        used = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return {"usage": used}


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
