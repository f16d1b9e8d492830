"""The wire format of Gemini's `generateContent`, streamed or whole."""

from typing import Any

from turnproof.witness.wire import Answer, Calls, Prompt, whole


class GeminiAnswer(Answer):
    def __init__(self, request: dict[str, Any], *, streams: bool) -> None:
        contents = request["contents"]
        parts = [part for each in contents if each.get("role") != "model" for part in each["parts"]]
        prompt = Prompt(
            "\n".join(part.get("text", "") for part in parts),
            has_tools=any(tool.get("functionDeclarations") for tool in request.get("tools") or ()),
            follows_a_tool="functionResponse" in contents[-1]["parts"][-1],
            streams=streams,
        )
        super().__init__(prompt)

    def end(self, calls: Calls) -> bytes:
        parts: list[object] = [{"functionCall": {"name": n, "args": args}} for n, args in calls]
        if self.prompt.streams:
            return self._event(_candidate(parts or [{"text": ""}], finishReason="STOP"))
        return whole(_candidate([{"text": self._said}, *parts], finishReason="STOP"))

    def _piece(self, text: str) -> object:
        return _candidate([{"text": text}])


def _candidate(parts: list[object], **fields: str) -> object:
    return {"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **fields}]}
