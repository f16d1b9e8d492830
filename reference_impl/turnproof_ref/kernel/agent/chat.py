"""OpenAI's chat completions, which most other servers speak too."""

import json
from collections import defaultdict

from msgspec import to_builtins

from turnproof_ref.kernel.agent.api import Api, Json, Request, arguments_of, lengthen
from turnproof_ref.kernel.agent.entries import Call, Message, Piece, Result, Said, Text
from turnproof_ref.kernel.agent.failures import error_in_a_stream


class Chat(Api):
    path, key_variable = "/chat/completions", "OPENAI_API_KEY"

    def __init__(self) -> None:
        super().__init__()
        self._said: list[str] = []
        self._calls: dict[int, dict[str, str]] = defaultdict(lambda: defaultdict(str))

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    @staticmethod
    def body(request: Request) -> Json:
        messages = [{"role": "system", "content": request.system}, *map(_message, request.history)]
        tools = [{"type": "function", "function": to_builtins(tool)} for tool in request.tools]
        streaming = {"stream": True, "stream_options": {"include_usage": True}}
        body = {"model": request.model, **streaming, "messages": messages}
        return body | {"tools": tools} if tools else body

    def take(self, event: Json) -> str:
        self.count(event.get("usage"), "prompt_tokens", "completion_tokens")
        [choice, *_] = event.get("choices") or [{}]
        if choice.get("finish_reason") == "error":
            raise error_in_a_stream(json.dumps(choice))
        delta = choice.get("delta") or {}
        for piece in delta.get("tool_calls") or ():
            call, function = self._calls[piece.get("index", 0)], piece.get("function") or {}
            call["id"] = call["id"] or piece.get("id") or ""
            call["name"] = call["name"] or function.get("name") or ""
            lengthen(call, "arguments", function.get("arguments") or "")
        if reason := choice.get("finish_reason"):
            self.is_closed, self.is_cut_off = True, reason in ("length", "content_filter")
        said: str = delta.get("content") or ""
        self._said.append("" + said)  # raises if it is no text
        return said

    def pieces(self) -> list[Piece]:
        calls = (Call(c["id"], c["name"], c["arguments"]) for c in self._calls.values())
        return [Text("".join(self._said)), *calls]


def _message(message: Message) -> Json:
    if isinstance(message, Said):
        return {"role": "user", "content": message.text}
    if isinstance(message, Result):
        return {"role": "tool", "tool_call_id": message.call, "content": message.text}
    calls = {"tool_calls": list(map(_call, message.calls))} if message.calls else {}
    return {"role": "assistant", "content": message.text or None, **calls}


def _call(call: Call) -> Json:
    """Some servers parse the arguments of every call in the history."""
    arguments = call.arguments if arguments_of(call) else "{}"
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}
