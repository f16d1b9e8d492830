"""OpenAI's Responses. Each item of the input is one message."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from turnproof.formats.openai import OpenAi
from turnproof.witness.model_format import Events, Finish, by_name, text_of, tokens_in
from turnproof.witness.request import ModelMessage, ModelRequest, Objection, Part, Role

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_PREFIXES = {"text": "msg", "reasoning": "rs", "call": "fc"}
_STREAMS = {
    "text": "output_text",
    "reasoning": "reasoning_summary_text",
    "call": "function_call_arguments",
}
_AT_FIRST: dict[str, dict[str, object]] = {
    "text": {"content": []},
    "reasoning": {"summary": [], "encrypted_content": None},
    "call": {},
}
_INNER_PLACE: dict[str, dict[str, object]] = {
    "text": {"content_index": 0, "logprobs": []},
    "reasoning": {"summary_index": 0},
    "call": {},
}


class Responses(OpenAi):
    route = "/v1/responses"
    names_events = True

    def read(self, path: str, body: Any) -> ModelRequest:
        given = body.get("input") or []
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        # The provider keeps what it has issued, and a client may only name that.
        self._items = [
            *self.issued.get(body.get("previous_response_id"), ()),
            *(self.issued.get(item["id"], item) if _is_a_name(item) else item for item in given),
        ]
        self._numbers, self._is_stored = count(), body.get("store") is not False
        included = body.get("include") or ()
        return ModelRequest(
            [_message(item) for item in self._items],
            has_tools=bool(body.get("tools")),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name(body.get("tools") or (), "parameters"),
            wants_reasoning=bool(body.get("reasoning"))
            or "reasoning.encrypted_content" in included,
        )

    def objections(self) -> Iterator[Objection]:
        messages, ids, called = self.request.messages, set(), set()
        answered = {result.id for result in self.request.parts("result")}
        for place, (item, message) in enumerate(zip(self._items, messages, strict=True)):
            if (item_id := item.get("id")) and item_id in ids:
                yield Objection(place, f"the item {item_id} is there twice")
            ids.add(item_id)
            for part in message.parts:
                if part.kind == "call":
                    called.add(part.id)
                    if part.id not in answered:
                        yield Objection(place, f"the call {part.id} has no output")
                elif part.kind == "result" and part.id not in called:
                    yield Objection(place, f"the output for {part.id} has no call")
                elif part.kind == "reasoning":
                    if part.signature and part.signature not in self.issued:
                        yield Objection(place, "the encrypted reasoning was changed", True)
                    after = [each.role for each in messages[place + 1 : place + 2]]
                    # That it is refused with `store: false` too is not confirmed.
                    if item_id and self._is_stored and after != ["assistant"]:
                        yield Objection(place, "reasoning lacks the item that followed it", True)

    def whole(self, finish: Finish) -> object:
        items = [self._item(part) for part in self.parts]
        self.issued[f"resp_{self.id}"] = [*self._items, *items]
        read, written = self.tokens
        is_cut = finish == "length"
        return self._response("incomplete" if is_cut else "completed") | {
            "output": items,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": read + written,
            },
        }

    def opening(self) -> Events:
        yield self._event("created", response=self._response("in_progress"))

    def begun(self, part: Part) -> Events:
        item = self._item(part) | {"status": "in_progress"}
        item |= _AT_FIRST[part.kind]
        yield self._event("output_item.added", output_index=self.place_of(part), item=item)
        yield from self._inner(part, "added")

    def more(self, part: Part, text: str) -> Events:
        yield self._about(part, f"{_STREAMS[part.kind]}.delta", delta=text)

    def done(self, part: Part, *, is_whole: bool) -> Events:
        item = self._item(part) | {"status": "completed" if is_whole else "incomplete"}
        self.issued[item["id"]] = self.issued[part.signature] = item
        whole = {"arguments": part.text, "name": part.name} if part.id else {"text": part.text}
        yield self._about(part, f"{_STREAMS[part.kind]}.done", **whole)
        yield from self._inner(part, "done")
        yield self._event("output_item.done", output_index=self.place_of(part), item=item)

    def closing(self, finish: Finish) -> Events:
        kind = "incomplete" if finish == "length" else "completed"
        yield self._event(kind, response=self.whole(finish))

    def error_event(self, words: str) -> object:
        error = {"code": "server_error", "message": words}
        return self._event("failed", response=self._response("failed") | {"error": error})

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if (method, path) == ("POST", "/v1/responses/input_tokens"):
            return {"object": "response.input_tokens", "input_tokens": tokens_in(len(body))}
        return None

    def _item(self, part: Part) -> dict[str, Any]:
        about = {"id": f"{_PREFIXES[part.kind]}_{self.id}{self.place_of(part)}"}
        if part.kind == "call":
            call = {"call_id": part.id, "name": part.name, "arguments": part.text}
            return {**about, "type": "function_call", "status": "completed", **call}
        if part.kind == "reasoning":
            secret = {"encrypted_content": part.signature}
            return {**about, "type": "reasoning", "summary": [_content(part)], **secret}
        said = {"role": "assistant", "content": [_content(part)]}
        return {**about, "type": "message", "status": "completed", **said}

    def _inner(self, part: Part, stage: str) -> Events:
        if part.kind != "call":
            kind = "content_part" if part.kind == "text" else "reasoning_summary_part"
            yield self._about(part, f"{kind}.{stage}", part=_content(part))

    def _about(self, of: Part, kind: str, /, **fields: object) -> object:
        where = {"item_id": self._item(of)["id"], "output_index": self.place_of(of)}
        return self._event(kind, **where, **_INNER_PLACE[of.kind], **fields)

    def _event(self, kind: str, /, **fields: object) -> object:
        return {"type": f"response.{kind}", "sequence_number": next(self._numbers), **fields}

    def _response(self, status: str) -> dict[str, object]:
        about = {"id": f"resp_{self.id}", "object": "response", "created_at": 0, "status": status}
        tools = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        return {**about, **tools, "model": self.request.model, "output": [], "error": None}


def _is_a_name(item: Any) -> bool:
    return bool(item.get("type") == "item_reference" or item.keys() == {"id"})


def _content(part: Part) -> dict[str, object]:
    if part.kind == "reasoning":
        return {"type": "summary_text", "text": part.text}
    return {"type": "output_text", "text": part.text, "annotations": []}


def _message(item: Any) -> ModelMessage:
    call_id = str(item.get("call_id"))
    match item.get("type", "message"):
        case "function_call":
            call = Part("call", str(item.get("arguments")), call_id, str(item.get("name")))
            return ModelMessage("assistant", [call])
        case "function_call_output":
            return ModelMessage("tool", [Part("result", text_of(item.get("output")), call_id)])
        case "reasoning":
            secret = str(item.get("encrypted_content") or "")
            thought = Part("reasoning", text_of(item.get("summary")), signature=secret)
            return ModelMessage("assistant", [thought])
    role = _ROLES.get(item.get("role"), "system")
    return ModelMessage(role, [Part("text", text_of(item.get("content")))])
