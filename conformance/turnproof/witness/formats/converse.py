"""Amazon Bedrock's Converse and ConverseStream.

Bedrock checks a request itself, and then translates it for the model, which may refuse it too. The
witness does the same: it reads each request as Anthropic's Messages, and if the model is Claude it
adds Anthropic's objections to Bedrock's.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part
from turnproof.witness.formats.anthropic import STOP_REASONS
from turnproof.witness.formats.bedrock import OnBedrock, stream_message
from turnproof.witness.model_format import Events, Finish, as_json, as_object

_USER_SPEAKS_FIRST = re.compile(r"\b(amazon|meta|mistral|cohere|ai21|writer)\.")
_BLOCKS = {"call": "toolUse", "result": "toolResult"}
_NO_TOOLS = "The toolConfig field must be defined when using toolUse and toolResult content blocks."
_NO_RESULT = "Expected toolResult blocks at messages.{}.content for the following Ids: {}"
_NO_CALL = (
    "The number of toolResult blocks at messages.{}.content exceeds the number of toolUse blocks "
    "of previous turn."
)


class Converse(OnBedrock):
    route = "/model/.+/converse(-stream)?"

    def read(self, path: str, body: Any) -> ModelRequest:
        self._contents = [message.get("content") or [] for message in body.get("messages") or ()]
        self._has_tool_config = bool(body.get("toolConfig"))
        translated = _as_anthropics(body)
        # The ARN of an inference profile does not say which model it stands for.
        self._is_claude = "claude" in path or bool(translated["thinking"])
        return super().read(path, translated)

    def objections(self) -> Iterator[Objection]:
        bedrocks = [*self._bad_blocks(), *self._bad_order(), *self._lack_of_tools()]
        yield from bedrocks
        for each in super().objections() if self._is_claude else ():
            if each.is_about_reasoning or not bedrocks:  # or one fault would be told twice
                said = f"The model returned the following errors: {each.provider_says}"
                yield each._replace(provider_says=said)

    def _bad_blocks(self) -> Iterator[Objection]:
        for place, content in enumerate(self._contents):
            if not content and self.request.messages[place].role != "system":
                said = f"The content field in the Message object at messages.{place} is empty."
                yield Objection(place, "the message is empty", provider_says=said)
            for index, block in enumerate(content):
                at, result = f"messages.{place}.content.{index}", block.get("toolResult") or {}
                if block.get("text") == "":
                    said = f"The text field in the ContentBlock object at {at} is blank."
                    yield Objection(place, "a text block is empty", provider_says=said)
                elif (call := block.get("toolUse")) and not isinstance(call.get("input"), dict):
                    why = f"the input of the call {call['toolUseId']} is no object"
                    said = f"The format of the value at {at}.toolUse.input is invalid."
                    yield Objection(place, why, provider_says=said)
                elif result.get("status") == "error" and not result.get("content"):
                    why = f"the error for {result['toolUseId']} is empty"
                    said = f"The content field at {at}.toolResult cannot be empty"
                    yield Objection(place, why, provider_says=f"{said} when status value is error.")
            ids = Counter((it.kind, it.id) for it in self.request.messages[place].parts if it.id)
            for kind, twice in (key for key, times in ids.items() if times > 1):
                why = f"there is a second {kind} with the id {twice}"
                said = f"The {_BLOCKS[kind]} blocks at messages.{place}.content contain duplicate"
                yield Objection(place, why, provider_says=f"{said} Ids: {twice}")

    def _bad_order(self) -> Iterator[Objection]:
        """Unlike Anthropic, Bedrock wants all the results of an answer in a single message."""
        messages, calls = self.request.messages, dict[str, int]()
        begins_wrongly = bool(messages) and messages[0].role == "assistant"
        if begins_wrongly and _USER_SPEAKS_FIRST.search(self.request.model):
            said = "A conversation must start with a user message."
            yield Objection(0, "the first message is not the user's", provider_says=said)
        for place, message in enumerate([*messages, ModelMessage("user", ())]):
            if message.role != "user":
                calls |= {call.id: place for call in message.of_kind("call")}
                continue
            results = [result.id for result in message.of_kind("result")]
            for call in (call for call in calls if call not in results):
                why = f"the call {call} has no result in the next message"
                yield Objection(calls[call], why, provider_says=_NO_RESULT.format(place, call))
            for result in (result for result in results if result not in calls):
                why = f"the result for {result} has no call just before it"
                yield Objection(place, why, provider_says=_NO_CALL.format(place))
            calls = {}

    def _lack_of_tools(self) -> Iterator[Objection]:
        places = [n for n, each in enumerate(self.request.messages) if each.of_kind("result")]
        if places and not self._has_tool_config:
            why = "it has a result, and the request has no toolConfig"
            yield Objection(places[0], why, provider_says=_NO_TOOLS)

    def whole(self, finish: Finish) -> object:
        message = {"role": "assistant", "content": list(map(_block, self.parts))}
        return {"output": {"message": message}, "stopReason": STOP_REASONS[finish], **self._usage()}

    def opening(self) -> Events:
        yield "messageStart", {"role": "assistant"}

    def begun(self, part: Part) -> Events:
        """Only a call has an event for its start."""
        if part.kind == "call":
            start = {"toolUse": {"toolUseId": part.id, "name": part.name}}
            yield self._about(part, "Start", start=start)

    def more(self, part: Part, text: str) -> Events:
        deltas = {
            "text": {"text": text},
            "reasoning": {"reasoningContent": {"text": text}},
            "call": {"toolUse": {"input": text}},
        }
        yield self._about(part, "Delta", delta=deltas[part.kind])

    def done(self, part: Part, *, is_whole: bool) -> Events:
        self._thinking.sign(self.parts[: self.place_of(part) + 1])
        if part.kind == "reasoning":
            signature = {"reasoningContent": {"signature": part.signature}}
            yield self._about(part, "Delta", delta=signature)
        yield self._about(part, "Stop")

    def closing(self, finish: Finish) -> Events:
        yield "messageStop", {"stopReason": STOP_REASONS[finish]}
        yield "metadata", self._usage()

    def packed(self, event: Any) -> bytes:
        return stream_message("event", *event)

    def _about(self, part: Part, stage: str, **fields: object) -> object:
        return f"contentBlock{stage}", {"contentBlockIndex": self.place_of(part), **fields}

    def _usage(self) -> dict[str, object]:
        read, written = self.tokens
        usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
        return {"usage": usage, "metrics": {"latencyMs": 1}}


def _block(part: Part) -> object:
    if part.kind == "call":
        return {"toolUse": {"toolUseId": part.id, "name": part.name, "input": as_object(part.text)}}
    if part.kind == "reasoning":
        thought = {"text": part.text, "signature": part.signature}
        return {"reasoningContent": {"reasoningText": thought}}
    return {"text": part.text}


def _as_anthropics(body: Any) -> dict[str, Any]:
    tools = (body.get("toolConfig") or {}).get("tools") or ()
    specs = [tool["toolSpec"] for tool in tools if "toolSpec" in tool]
    extra = body.get("additionalModelRequestFields") or {}
    thinking = extra.get("thinking") or extra.get("reasoning_config")
    return {
        "system": [block for block in body.get("system") or () if "text" in block],
        "tools": [it | {"input_schema": it.get("inputSchema", {}).get("json")} for it in specs],
        "thinking": thinking if isinstance(thinking, dict) else None,
        "messages": [
            message | {"content": list(map(_anthropics_block, message.get("content") or ()))}
            for message in body.get("messages") or ()
        ],
    }


def _anthropics_block(block: Any) -> dict[str, object]:
    match block:
        case {"text": str(text)} | {"guardContent": {"text": {"text": text}}}:
            return {"type": "text", "text": text}
        case {"reasoningContent": {"reasoningText": thought}}:
            return {"type": "thinking", "thinking": thought.get("text", ""), **thought}
        case {"toolUse": call}:
            return {**call, "type": "tool_use", "id": call["toolUseId"]}
        case {"toolResult": result}:
            given = result.get("content") or ()
            content = [{"text": as_json(it["json"])} if "json" in it else it for it in given]
            about = {"tool_use_id": result["toolUseId"], "content": content}
            return {"type": "tool_result", "is_error": result.get("status") == "error", **about}
    return {"type": "other"}
