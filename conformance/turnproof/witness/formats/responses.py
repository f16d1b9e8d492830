"""OpenAI's Responses. Each item of the input is one message."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from turnproof.timeline.request import ModelMessage, ModelRequest, Objection, Part, Role
from turnproof.witness.formats.openai import OpenAi
from turnproof.witness.model_format import Events, Finish, ModelError, by_name, text_of, tokens_in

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
_TOO_LONG = (
    "Your input exceeds the context window of this model. Please adjust your input and try again."
)
_NOT_STORED = (
    "Item with id '{}' not found. Items are not persisted when `store` is set to false. Try again "
    "with `store` set to true, or remove this item from your input."
)
_LACKS = "Item '{id}' of type '{type}' was provided without its required"


class Responses(OpenAi):
    route = "/v1/responses"
    names_events = has_shares = True
    errors_in_stream = ("overflow", "spent-quota")

    def read(self, path: str, body: Any) -> ModelRequest:
        given = body.get("input") or []
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        # The provider keeps responses, conversations and items, which a client then need only name.
        self._previous, conversation = body.get("previous_response_id"), body.get("conversation")
        self._conversation = conversation["id"] if isinstance(conversation, dict) else conversation
        given = [self.issued.get(it["id"], it) if _is_a_name(it) else it for it in given]
        self._items = [*self.issued.get(self._previous or self._conversation, ()), *given]
        self._numbers, self._is_stored = count(), body.get("store") is not False
        added = (item["tools"] for item in self._items if item.get("type") == "additional_tools")
        tools = [*(body.get("tools") or ()), *(tool for each in added for tool in each)]
        # The namespace `functions` is the default one, whose tools are called by their own names.
        tools += [
            it for each in tools if each.get("name") == "functions" for it in each.get("tools", ())
        ]
        answer_format = (body.get("text") or {}).get("format") or {}
        included = body.get("include") or ()
        return ModelRequest(
            [_message(item) for item in self._items],
            has_tools=bool(tools),
            streams=bool(body.get("stream")),
            model=str(body.get("model", "")),
            tools=by_name(tools, "parameters"),
            wants_json=answer_format.get("type") == "json_schema",
            wants_reasoning=bool(body.get("reasoning"))
            or "reasoning.encrypted_content" in included,
        )

    def objections(self) -> Iterator[Objection]:
        if self._previous and self._previous not in self.issued:
            why = f"the response {self._previous} is not stored"
            said = f"Previous response with id '{self._previous}' not found."
            yield Objection(0, why, provider_says=said, code="previous_response_not_found")
        yield from self._unknown_or_repeated()
        yield from self._unpaired()
        yield from self._broken_reasoning()

    def _unknown_or_repeated(self) -> Iterator[Objection]:
        ids = set()
        for place, item in enumerate(self._items):
            if not (item_id := item.get("id")):
                continue
            # Reasoning with no encrypted content has to be looked up, just as a reference has.
            is_bare = item.get("type") == "reasoning" and not item.get("encrypted_content")
            if item_id in ids:
                said = f"Duplicate item found with id {item_id}."
                yield Objection(place, f"the item {item_id} is there twice", provider_says=said)
            elif (is_bare or _is_a_name(item)) and item_id not in self.issued:
                why, said = f"the item {item_id} is not stored", _NOT_STORED.format(item_id)
                yield Objection(place, why, item_id.startswith("rs_"), said, status=404)
            ids.add(item_id)

    def _unpaired(self) -> Iterator[Objection]:
        called, answered = set(), {result.id for result in self.request.parts("result")}
        for place, message in enumerate(self.request.messages):
            for part in message.parts:
                if part.kind == "call":
                    called.add(part.id)
                    if part.id not in answered:
                        said = f"No tool output found for function call {part.id}."
                        yield Objection(place, f"the call {part.id} has no output", False, said)
                elif part.kind == "result" and part.id not in called:
                    said = f"No tool call found for function call output with call_id {part.id}."
                    yield Objection(place, f"the output for {part.id} has no call", False, said)

    def _broken_reasoning(self) -> Iterator[Objection]:
        messages, ids = self.request.messages, {item.get("id") for item in self._items}
        for place, item in enumerate(self._items):
            is_reasoning, secret = item.get("type") == "reasoning", item.get("encrypted_content")
            if is_reasoning and secret and secret not in self.issued:
                why = "the encrypted reasoning was changed"
                said = f"The encrypted content for item {item.get('id')} could not be verified."
                yield Objection(place, why, True, said, "invalid_encrypted_content")
            # That an item without its partner is refused with `store: false` too is not confirmed.
            if not (item.get("id") and self._is_stored):
                continue
            lacks = _LACKS.format(id=item["id"], type=item.get("type", "message"))
            if is_reasoning:
                if [each.role for each in messages[place + 1 : place + 2]] != ["assistant"]:
                    why = "reasoning lacks the item that followed it"
                    yield Objection(place, why, True, f"{lacks} following item.")
            elif (before := self.issued.get(f"before {item['id']}")) and before not in ids:
                why = f"the item {item['id']} lacks the reasoning that came before it"
                yield Objection(place, why, True, f"{lacks} 'reasoning' item: '{before}'.")

    def whole(self, finish: Finish) -> object:
        items = [self._item(part) for part in self.parts]
        self._keep(f"resp_{self.id}", [*self._items, *items])
        read, written = self.tokens
        cached, reasoning = self.shares
        is_cut = finish == "length"
        return self._response("incomplete" if is_cut else "completed") | {
            "output": items,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "usage": {
                "input_tokens": read,
                "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
                "output_tokens": written,
                "output_tokens_details": {"reasoning_tokens": reasoning},
                "total_tokens": read + written,
            },
        }

    def opening(self) -> Events:
        # Whether a response that breaks off can be continued is not confirmed, so it is allowed.
        self._keep(f"resp_{self.id}", self._items)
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
        self.issued[part.signature] = item
        self._keep(item["id"], item)
        before = self.parts[: self.place_of(part)]
        if before and before[-1].kind == "reasoning":
            self._keep(f"before {item['id']}", self._item(before[-1])["id"])
        whole = {"arguments": part.text, "name": part.name} if part.id else {"text": part.text}
        yield self._about(part, f"{_STREAMS[part.kind]}.done", **whole)
        yield from self._inner(part, "done")
        yield self._event("output_item.done", output_index=self.place_of(part), item=item)

    def closing(self, finish: Finish) -> Events:
        if self._conversation:
            self.issued[self._conversation] = [*self._items, *map(self._item, self.parts)]
        kind = "incomplete" if finish == "length" else "completed"
        yield self._event(kind, response=self.whole(finish))

    def error_fields(self, kind: ModelError, words: str) -> dict[str, object]:
        own = {"message": self.worded(_TOO_LONG, words), "param": "input"}
        return super().error_fields(kind, words) | (own if kind == "overflow" else {})

    def failing(self, kind: ModelError, words: str) -> Events:
        error = self.error_fields(kind, words)
        error["code"] = error["code"] or error["type"]
        yield {"type": "error", "sequence_number": next(self._numbers), "error": error}
        in_short = {"code": error["code"], "message": error["message"]}
        yield self._event("failed", response=self._response("failed") | {"error": in_short})

    @classmethod
    def store(cls, path: str, body: bytes, issued: dict[str, Any]) -> object:
        if not (found := re.fullmatch(f"{cls.root}/conversations(?:/([^/]+)/items)?", path)):
            return None
        name, given = found[1] or f"conv_{os.urandom(6).hex()}", json.loads(body or b"{}")
        items = [{"id": f"item_{os.urandom(6).hex()}", **it} for it in given.get("items") or ()]
        issued.setdefault(name, []).extend(items)
        if found[1]:
            return {"object": "list", "data": items, "has_more": False}
        return {"id": name, "object": "conversation", "created_at": 0, "metadata": {}}

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        if method == "POST" and re.fullmatch(f"{cls.root}/responses/input_tokens", path):
            return {"object": "response.input_tokens", "input_tokens": tokens_in(len(body))}
        return None

    def _keep(self, name: str, value: object) -> None:
        if self._is_stored:
            self.issued[name] = value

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
