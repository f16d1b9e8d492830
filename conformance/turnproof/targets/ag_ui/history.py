"""A thread's messages and state, kept as the official client keeps them. Nothing is mended."""

from contextlib import suppress
from copy import deepcopy
from typing import Any

import jsonpatch
import msgspec

from turnproof.targets.ag_ui.post import Json

_FIELDS = (
    *("id", "role", "content", "name", "toolCalls", "toolCallId", "error"),
    *("encryptedValue", "metadata", "subagentRunId"),
)


class History(msgspec.Struct):
    messages: list[Json] = []
    state: Any = {}
    restated: set[str] = set()
    """Calls that have been started again. Their next arguments take the place of the old."""

    def as_input(self) -> Json:
        return deepcopy({"messages": _with_results_in_place(self.messages), "state": self.state})

    def calls(self) -> dict[str, Json]:
        return {call["id"]: call for each in self.messages for call in each.get("toolCalls", ())}

    def open_calls(self) -> list[Json]:
        """Those since the person's last message that have no result."""
        users = [place for place, each in enumerate(self.messages) if each["role"] == "user"]
        recent = History(self.messages[max(users, default=0) :])
        answered = {each.get("toolCallId") for each in recent.messages}
        return [call for name, call in recent.calls().items() if name not in answered]

    def apply(self, event: Json) -> bool:
        """Gives whether it is one that can change anything."""
        target: Json | None = None
        match event["type"]:
            case "TEXT_MESSAGE_START":
                target = self._message(event["messageId"], event.get("role", "assistant"), event)
            case "REASONING_MESSAGE_START":
                target = self._message(event["messageId"], "reasoning", event)
            case "TEXT_MESSAGE_CONTENT" | "REASONING_MESSAGE_CONTENT":
                if target := self._find(event["messageId"]):
                    said = target.get("content")
                    target["content"] = (said if isinstance(said, str) else "") + event["delta"]
            case "TEXT_MESSAGE_END" | "REASONING_MESSAGE_END":
                target = self._find(event["messageId"])
            case "TOOL_CALL_START":
                target = self._begin_call(event)
            case "TOOL_CALL_ARGS" | "TOOL_CALL_END":
                target = self._go_on_with_call(event["toolCallId"], event.get("delta"))
            case "TOOL_CALL_RESULT":
                target = self._take_result(event)
            case "REASONING_ENCRYPTED_VALUE":
                find = self.calls().get if event["subtype"] == "tool-call" else self._find
                (find(event["entityId"]) or {})["encryptedValue"] = event["encryptedValue"]
            case "MESSAGES_SNAPSHOT":
                self._reconcile(_plain(event["messages"]))
            case "RUN_STARTED":
                echoed = _plain(event.get("input", {}).get("messages") or [])
                self.messages += [each for each in echoed if not self._find(each["id"])]
            case "STATE_SNAPSHOT":
                self.state = event.get("snapshot")
            case "STATE_DELTA":
                with suppress(jsonpatch.JsonPatchException, jsonpatch.JsonPointerException):
                    self.state = jsonpatch.apply_patch(self.state, event["delta"])
            case _:
                return False
        if target is not None and "metadata" in event:
            target["metadata"] = target.get("metadata", {}) | event["metadata"]
        return True

    def _find(self, name: str | None) -> Json | None:
        return next((each for each in self.messages if each["id"] == name), None)

    def _message(self, name: str, role: str, event: Json) -> Json:
        if (message := self._find(name)) is None:
            more = {field: event[field] for field in ("name", "subagentRunId") if field in event}
            self.messages.append(message := {"id": name, "role": role, "content": ""} | more)
        return message

    def _begin_call(self, event: Json) -> Json:
        name, parent = event["toolCallId"], event.get("parentMessageId")
        if call := self.calls().get(name):
            self.restated.add(name)
            call["function"]["name"] = event["toolCallName"]
            return call
        if (owner := self._find(parent)) is None or owner["role"] != "assistant":
            owner = {"id": parent if parent and owner is None else name, "role": "assistant"}
            owner |= {field: event[field] for field in ("subagentRunId",) if field in event}
            self.messages.append(owner)
        function = {"name": event["toolCallName"], "arguments": ""}
        call = {"id": name, "type": "function", "function": function}
        owner.setdefault("toolCalls", []).append(call)
        return call

    def _go_on_with_call(self, name: str, delta: str | None) -> Json | None:
        if (call := self.calls().get(name)) and delta is not None:
            so_far = "" if name in self.restated else call["function"]["arguments"]
            call["function"]["arguments"] = so_far + delta
        self.restated.discard(name)
        return call

    def _take_result(self, event: Json) -> Json:
        result = {"id": event["messageId"], "role": "tool", "toolCallId": event["toolCallId"]}
        known = next((each for each in self.messages if result.items() <= each.items()), None)
        if known is None:
            place = next(
                (
                    place + 1
                    for place, each in reversed(list(enumerate(self.messages)))
                    if event["toolCallId"] in _calls_of(each)
                ),
                len(self.messages),
            )
            while place < len(self.messages) and self.messages[place]["role"] == "tool":
                place += 1
            self.messages.insert(place, known := result)
        known["content"] = event["content"]
        known |= {field: event[field] for field in ("subagentRunId",) if field in event}
        return known

    def _reconcile(self, snapshot: list[Json]) -> None:
        """What the client has keeps its place. So does its reasoning, if the server sends none."""
        theirs = {each["id"]: each for each in snapshot}
        keeps_reasoning = all(each["role"] != "reasoning" for each in snapshot)
        kept = [
            theirs.get(each["id"], each)
            for each in self.messages
            if each["id"] in theirs or (keeps_reasoning and each["role"] == "reasoning")
        ]
        known = {each["id"] for each in kept}
        self.messages = _with_results_in_place(
            [*kept, *(each for each in snapshot if each["id"] not in known)]
        )


def _plain(messages: list[Json]) -> list[Json]:
    """Neither an activity nor a field that AG-UI lacks ever goes back to the server."""
    return [
        {"id": each["id"]} | {name: each[name] for name in _FIELDS if each.get(name) is not None}
        for each in messages
        if each["role"] != "activity"
    ]


def _calls_of(message: Json) -> list[str]:
    return [call["id"] for call in message.get("toolCalls", ())]


def _with_results_in_place(messages: list[Json]) -> list[Json]:
    """A result that has strayed from its call goes after it, unless that call has one."""
    groups: list[list[Json]] = [[]]
    for message in messages:
        if message["role"] in ("tool", "reasoning"):
            groups[-1].append(message)
        else:
            groups.append([message])
    for group in groups:
        for result in [each for each in group if each["role"] == "tool"]:
            name = result.get("toolCallId")
            owners = [each for each in groups if each and name in _calls_of(each[0])]
            waiting = [own for own in owners if all(m.get("toolCallId") != name for m in own)]
            if waiting and group not in owners:
                group.remove(result)
                end = max(place for place, m in enumerate(waiting[-1]) if m["role"] != "reasoning")
                waiting[-1].insert(end + 1, result)
    return [message for group in groups for message in group]
