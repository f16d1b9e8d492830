"""The assistant's message that a stream builds, chunk by chunk, as it does in `useChat`."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from turnproof.clients.ai_sdk.chunks import FIELDS
from turnproof.clients.ai_sdk.partial_input import PartialInput
from turnproof.clients.browser.stream import BadStream, lengthen
from turnproof.clients.posting import Json

_STATES = {
    "tool-input-start": "input-streaming",
    "tool-input-delta": "input-streaming",
    "tool-input-available": "input-available",
    "tool-input-error": "output-error",
    "tool-output-available": "output-available",
    "tool-output-error": "output-error",
}
# Each update of a call replaces these fields. It keeps any other that it does not name.
_REPLACED = ("input", "output", "errorText", "rawInput", "inputEncoding", "preliminary")
_OF_A_STREAMING_CALL = ("toolName", "dynamic", "inputEncoding", "title", "toolMetadata")
_OF_AN_APPROVAL = {
    "approvalId": "id",
    "approvalDescriptor": "descriptor",
    "reason": "requestReason",
    "signature": "signature",
}
_NEVER_MERGED = ("constructor", "prototype")


def calls_in(parts: Iterable[Json]) -> list[Json]:
    return [p for p in parts if p["type"].startswith("tool-") or p["type"] == "dynamic-tool"]


def tool_of(call: Json) -> str:
    return str(call["toolName"] if _is_dynamic(call) else call["type"].removeprefix("tool-"))


def last_step(parts: list[Json]) -> list[Json]:
    return [*takewhile(lambda part: part["type"] != "step-start", reversed(parts))][::-1]


class Reply:
    def __init__(self, message: Json) -> None:
        self.message, self.parts = message, message["parts"]
        self.finish_reason: str | None = None
        self._texts: dict[tuple[str, str], Json] = {}
        """The open parts of text and of reasoning."""
        self._streaming = {
            call["toolCallId"]: _only(call, "rawInput", *_OF_A_STREAMING_CALL)
            | {"toolName": tool_of(call), "dynamic": _is_dynamic(call)}
            for call in calls_in(last_step(self.parts))
            if call["state"] == "input-streaming"
        }

    def apply(self, chunk: Json) -> bool:
        """Gives whether the page is updated. Until it is, a change is in no request either."""
        kind = chunk["type"]
        if kind.startswith("data-"):
            return self._add_data(chunk)
        fields = _only(chunk, *FIELDS[kind])
        if kind in ("start", "finish", "message-metadata"):
            return self._describe(fields)
        if kind.endswith("-step"):
            return self._mark_step(kind, fields)
        if kind.startswith("tool-"):
            self._apply_to_call(kind, fields)
        elif kind.endswith(("-start", "-delta", "-end")):
            self._apply_to_text(kind, fields)
        elif kind in ("error", "abort"):
            return False
        else:
            self.parts.append({"type": kind} | fields)
        return True

    def call(self, name: str) -> Json:
        """The first of that id in this step, or else the latest of an earlier one."""
        for call in calls_in([*last_step(self.parts), *reversed(self.parts)]):
            if call["toolCallId"] == name:
                return call
        raise BadStream(f"a chunk is for the call {name}, which this message does not have")

    def _describe(self, fields: Json) -> bool:
        self.message["id"] = fields.get("messageId", self.message["id"])
        self.finish_reason = fields.get("finishReason", self.finish_reason)
        if (news := fields.get("messageMetadata")) is not None:
            old = self.message.get("metadata")
            self.message["metadata"] = news if old is None else _merged(old, news)
        return news is not None or "messageId" in fields

    def _mark_step(self, kind: str, fields: Json) -> bool:
        if kind == "start-step":
            self.parts.append({"type": "step-start"})
            return False
        if kind == "reset-step":
            self._texts, self._streaming, dropped = {}, {}, len(last_step(self.parts))
            del self.parts[len(self.parts) - dropped :]
            return dropped > 0
        for result in fields.get("runningToolResults", ()):
            own = (p for p in calls_in(self.parts) if p["toolCallId"] == result.get("toolCallId"))
            self._note_on_step("runningToolResults", [result], before=[None, *own][-1])
        if "lateToolCallIds" in fields:
            self._note_on_step("lateToolCallIds", fields["lateToolCallIds"], before=self)
        return bool(fields)

    def _note_on_step(self, field: str, values: list[Any], before: object) -> None:
        step = None
        for part in self.parts if before is not None else ():
            if part is before:
                break
            step = part if part["type"] == "step-start" else step
        if step is not None:
            step[field] = [*step.get(field, ()), *values]

    def _add_data(self, chunk: Json) -> bool:
        if chunk.get("transient"):
            return False
        for part in self.parts if "id" in chunk else ():
            if (part["type"], part.get("id")) == (chunk["type"], chunk["id"]):
                part["data"] = chunk["data"]
                return True
        self.parts.append(chunk)
        return True

    def _apply_to_text(self, kind: str, fields: Json) -> None:
        sort, stage = kind.split("-")
        if stage == "start":
            new = {"type": sort, "text": "", "state": "streaming"}
            self.parts.append(new | (_only(fields, "id") if sort == "reasoning" else {}))
            self._texts[sort, fields["id"]] = self.parts[-1]
        if (part := self._texts.get((sort, fields["id"]))) is None:
            raise BadStream(
                f"a {kind} chunk is for {fields['id']}, which no {sort}-start has begun"
            )
        part |= _only(fields, "providerMetadata", "citations")
        lengthen(part, "text", fields.get("delta", ""))
        if stage == "end":
            self._texts.pop((sort, fields["id"]))["state"] = "done"

    def _apply_to_call(self, kind: str, fields: Json) -> None:
        if kind == "tool-approval-response":
            self._respond(fields)
        elif kind == "tool-approval-request":
            given = {new: fields.get(old) for old, new in _OF_AN_APPROVAL.items()}
            given["isAutomatic"] = fields.get("isAutomatic") or None
            approval = {name: value for name, value in given.items() if value is not None}
            approval |= _only(fields, "inputSchemaInput")
            self.call(fields["toolCallId"]).update(state="approval-requested", approval=approval)
        elif kind == "tool-output-denied":
            self.call(fields["toolCallId"])["state"] = "output-denied"
        elif kind.startswith("tool-output"):
            call = self.call(fields["toolCallId"])
            keeps_its_text = kind == "tool-output-error" and not _is_dynamic(call)
            kept = _only(call, "input", *(["rawInput"] if keeps_its_text else []))
            _update(call, _STATES[kind], kept | fields)
        else:
            self._take_input(kind, fields)

    def _take_input(self, kind: str, fields: Json) -> None:
        name, delta = fields["toolCallId"], fields.get("inputTextDelta")
        if kind == "tool-input-start":
            self._streaming[name] = _only(fields, *_OF_A_STREAMING_CALL)
        elif kind == "tool-input-delta":
            if (begun := self._streaming.get(name)) is None:
                raise BadStream(
                    f"a {kind} chunk is for {name}, which no tool-input-start has begun"
                )
            fields = begun
        same = [each for each in calls_in(last_step(self.parts)) if each["toolCallId"] == name]
        is_dynamic = fields.get("dynamic", False)
        if kind == "tool-input-error":
            is_dynamic = _is_dynamic(same[0]) if same else is_dynamic
            fields.pop("title", None)
        if (call := next((e for e in same if _is_dynamic(e) == is_dynamic), None)) is None:
            self.parts.append(call := {"toolCallId": name})
        tool = fields["toolName"]
        call |= (
            {"type": "dynamic-tool", "toolName": tool} if is_dynamic else {"type": f"tool-{tool}"}
        )
        if delta is not None:
            _update(call, _STATES[kind], {})  # it lets go of the text, which can then grow in place
            lengthen(fields, "rawInput", delta)
            text, is_json = fields["rawInput"], fields.get("inputEncoding") != "text"
            fields = fields | {"input": PartialInput(text) if is_json else text}
        _update(call, _STATES[kind], fields)

    def _respond(self, fields: Json) -> None:
        name = fields["approvalId"]
        asked = (
            each for each in calls_in(self.parts) if each.get("approval", {}).get("id") == name
        )
        if (call := next(asked, None)) is None:
            raise BadStream(
                f"a chunk answers the approval {name}, which this message does not have"
            )
        approval = call["approval"] | _only(fields, "approved", "reason")
        call.update(
            _only(fields, "providerExecuted"), state="approval-responded", approval=approval
        )
        if "providerMetadata" in fields:
            call["callProviderMetadata"] = fields["providerMetadata"]


def _update(call: Json, state: str, fields: Json) -> None:
    for name in _REPLACED:
        call.pop(name, None)
    call.update(_only(fields, *_REPLACED, "title", "toolMetadata", "providerExecuted"), state=state)
    if "providerMetadata" in fields:
        whose = "result" if state.startswith("output") else "call"
        call[f"{whose}ProviderMetadata"] = fields["providerMetadata"]


def _is_dynamic(call: Json) -> bool:
    return bool(call["type"] == "dynamic-tool")


def _only(fields: Json, *names: str) -> Json:
    return {name: fields[name] for name in names if name in fields}


def _merged(old: Any, new: Any) -> Json:
    """JavaScript takes a list or a string for an object whose keys are its places."""
    merged, news = (
        {str(n): item for n, item in enumerate(it)} if isinstance(it, list | str) else it
        for it in (old, new)
    )
    merged = dict(merged) if isinstance(merged, dict) else {}
    for name, value in news.items() if isinstance(news, dict) else ():
        if name not in _NEVER_MERGED:
            if not isinstance(old, dict | list):
                raise BadStream("a chunk adds to a message's metadata, which is no object")
            are_objects = isinstance(value, dict) and isinstance(merged.get(name), dict)
            merged[name] = _merged(merged[name], value) if are_objects else value
    return merged
