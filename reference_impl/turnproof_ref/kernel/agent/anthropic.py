"""Anthropic's Messages."""

from itertools import groupby

from turnproof_ref.kernel.agent.api import Api, Json, Request, arguments_of, lengthen
from turnproof_ref.kernel.agent.entries import Answer, Call, Message, Piece, Said, Text, Thought

_MOST_TOKENS = 8192
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "refusal")


class Anthropic(Api):
    path, key_variable = "/messages", "ANTHROPIC_API_KEY"

    def __init__(self) -> None:
        super().__init__()
        self._blocks: dict[int, Json] = {}

    @staticmethod
    def headers(key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", "x-api-key": key}

    @staticmethod
    def body(request: Request) -> Json:
        turns = groupby(request.history, lambda m: "assistant" if isinstance(m, Answer) else "user")
        messages = [
            {"role": role, "content": [block for each in turn for block in _blocks_of(each)]}
            for role, turn in turns
        ]
        tools = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.tools
        ]
        thinking = request.thinking and {"type": "enabled", "budget_tokens": request.thinking}
        body = {
            "model": request.model,
            "max_tokens": _MOST_TOKENS + request.thinking,
            "stream": True,
            "system": request.system,
            "messages": messages,
            "tools": tools,
            "thinking": thinking,
        }
        return {name: value for name, value in body.items() if value}

    def take(self, event: Json) -> str:
        self.count(event.get("message", event).get("usage"), "input_tokens", "output_tokens")
        match event.get("type"):
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                for field in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    lengthen(block, field, delta[field])
                return str(delta.get("text", ""))
            case "message_delta":
                self.is_cut_off = event["delta"].get("stop_reason") in _CUT_OFF
            case "message_stop":
                self.is_closed = True
        return ""

    def pieces(self) -> list[Piece]:
        return [piece for piece in map(_piece, self._blocks.values()) if piece is not None]


def _piece(block: Json) -> Piece | None:
    """Thinking with no signature was cut off, and would be refused."""
    kind = block.get("type")
    if kind == "tool_use":
        return Call(str(block.get("id")), str(block.get("name")), block.get("partial_json", ""))
    if kind == "redacted_thinking" or (kind == "thinking" and block.get("signature")):
        return Thought({field: str(value) for field, value in block.items()})
    return Text(str(block.get("text", ""))) if kind == "text" else None


def _blocks_of(message: Message) -> list[Json]:
    if isinstance(message, Said):
        return [{"type": "text", "text": message.text}]
    if isinstance(message, Answer):
        return list(map(_block, message.pieces))
    text = message.text or ("The call failed." if message.is_error else "")  # or it is refused
    result = {"tool_use_id": message.call, "content": text, "is_error": message.is_error}
    return [{"type": "tool_result", **result}]


def _block(piece: Piece) -> Json:
    if isinstance(piece, Call):
        given = arguments_of(piece) or {}
        return {"type": "tool_use", "id": piece.id, "name": piece.name, "input": given}
    return piece.block if isinstance(piece, Thought) else {"type": "text", "text": piece.text}
