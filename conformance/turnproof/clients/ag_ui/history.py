"""A thread's messages and state, kept as the official client keeps them. Nothing is mended."""

import json
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cached_property
from typing import Any

import jsonpatch
import msgspec

from turnproof.clients.browser.stream import lengthen
from turnproof.clients.posting import Json, as_json

_BAD_PATCH = (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError)
_ASIDES = ("reasoning", "activity")  # these may stand between a call and its result


class History(msgspec.Struct, dict=True):
    messages: list[Json] = []
    state: Any = {}
    streaming: set[str] = set()
    """Calls that have started in this run, and have not ended."""
    restated: set[str] = set()
    """Calls that have been started again. Their next arguments take the place of the old."""

    def as_input(self) -> Json:
        """A copy for the next request, which has no activity and no null state."""
        messages = [each for each in self.messages if each["role"] != "activity"]
        state = {} if self.state is None else {"state": self.state}
        return dict(json.loads(as_json({"messages": _with_results_in_place(messages)} | state)))

    @cached_property
    def calls(self) -> dict[str, Json]:
        """The first call with each id."""
        every = [call for each in self.messages for call in each.get("toolCalls", ())]
        return {call["id"]: call for call in reversed(every)}

    @cached_property
    def _places(self) -> dict[str, int]:
        """The place of the first message with each id."""
        return {each["id"]: place for place, each in reversed(list(enumerate(self.messages)))}

    def open_calls(self) -> list[Json]:
        """Those since the person's last message that have no result."""
        users = [place for place, each in enumerate(self.messages) if each["role"] == "user"]
        recent = self.messages[max(users, default=0) :]
        answered = {each.get("toolCallId") for each in recent}
        calls = {call["id"]: call for each in recent for call in each.get("toolCalls", ())}
        return [call for name, call in calls.items() if name not in answered]

    def add(self, message: Json) -> Json:
        self._places.setdefault(message["id"], len(self.messages))
        for call in message.get("toolCalls", ()):
            self.calls.setdefault(call["id"], call)
        self.messages.append(message)
        return message

    def apply(self, event: Json) -> None:
        target: Json | None = None
        match event["type"].rpartition("_"):
            case ("TEXT_MESSAGE" | "REASONING_MESSAGE", _, _):
                target = self._go_on_with_message(event)
            case ("TOOL_CALL", _, "START"):
                target = self._begin_call(event)
            case ("TOOL_CALL", _, "ARGS" | "END"):
                target = self._go_on_with_call(event)
            case ("TOOL_CALL", _, "RESULT"):
                target = self._take_result(event)
            case ("ACTIVITY", _, "SNAPSHOT"):
                target = self._take_activity(event)
            case ("ACTIVITY", _, "DELTA"):
                target = self._patch_activity(event)
            case ("REASONING_ENCRYPTED", _, "VALUE"):
                find = self.calls.get if event["subtype"] == "tool-call" else self._find
                if (signed := find(event["entityId"])) and signed.get("role") != "activity":
                    signed["encryptedValue"] = event["encryptedValue"]
            case ("MESSAGES", _, "SNAPSHOT"):
                self._reconcile(event)
            case ("RUN", _, "STARTED"):
                self.streaming, self.restated = set(), set()
                for each in event.get("input", {}).get("messages", ()):
                    if not self._find(each["id"]):
                        self.add(each)
            case ("STATE", _, "SNAPSHOT"):
                self.state = event["snapshot"]
            case ("STATE", _, "DELTA"):
                with suppress(*_BAD_PATCH):
                    self.state = _patched(self.state, event["delta"])
        if target is not None and "metadata" in event:
            target["metadata"] = target.get("metadata", {}) | event["metadata"]

    def _find(self, name: str) -> Json | None:
        return self.messages[self._places[name]] if name in self._places else None

    def _forget_places(self) -> None:
        vars(self).clear()

    def _go_on_with_message(self, event: Json) -> Json | None:
        message, is_a_start = self._find(event["messageId"]), event["type"].endswith("START")
        if message is None and is_a_start:
            role = event.get("role", "assistant") if "TEXT" in event["type"] else "reasoning"
            new = {"id": event["messageId"], "role": role, "content": ""}
            return self.add(new | _picked(event, "name", "subagentRunId"))
        if message is None or message["role"] == "activity":
            return None
        if event["type"].endswith("CONTENT"):
            lengthen(message, "content", event["delta"])
        return message

    def _begin_call(self, event: Json) -> Json:
        name, parent = event["toolCallId"], event.get("parentMessageId")
        if name in self.calls and name not in self.streaming:
            self.restated.add(name)
        self.streaming.add(name)
        if call := self.calls.get(name):
            call["function"]["name"] = event["toolCallName"]
            return call
        owner = self._find(parent) if parent else None
        if owner is None or owner["role"] != "assistant":
            new = {"id": parent if parent and owner is None else name, "role": "assistant"}
            owner = self.add(
                new if self._find(new["id"]) else new | _picked(event, "subagentRunId")
            )
        function = {"name": event["toolCallName"], "arguments": ""}
        self.calls[name] = call = {"id": name, "type": "function", "function": function}
        owner.setdefault("toolCalls", []).append(call)
        return call

    def _go_on_with_call(self, event: Json) -> Json | None:
        if (call := self.calls.get(name := event["toolCallId"])) is None:
            return None
        if event["type"] == "TOOL_CALL_END":
            self.streaming.discard(name)
        elif name in self.restated:
            call["function"]["arguments"] = event["delta"]
        else:
            lengthen(call["function"], "arguments", event["delta"])
        self.restated.discard(name)
        return call

    def _take_result(self, event: Json) -> Json:
        names = {"id": event["messageId"], "role": "tool", "toolCallId": event["toolCallId"]}
        result = names | _picked(event, "content", "subagentRunId")
        for place in range(self._places.get(names["id"], len(self.messages)), len(self.messages)):
            if names.items() <= (known := self.messages[place]).items():
                self.messages[place] = (
                    _picked(known, "error", "encryptedValue", "metadata") | result
                )
                return self.messages[place]
        place = self._place_for_result(event["toolCallId"])
        if place == len(self.messages):
            return self.add(result)
        self.messages.insert(place, result)
        self._forget_places()
        return result

    def _place_for_result(self, name: str) -> int:
        """It is after the latest such call that has no result, or else after the latest."""
        caller, is_answered = None, False
        for place in reversed(range(len(self.messages))):
            if self.messages[place].get("toolCallId") == name:
                is_answered = True
            elif name in _calls_of(self.messages[place]):
                if not is_answered:
                    caller = place
                    break
                caller, is_answered = place if caller is None else caller, False
        place = len(self.messages) if caller is None else caller + 1
        while place < len(self.messages) and self.messages[place]["role"] in ("tool", "activity"):
            place += 1
        return place

    def _take_activity(self, event: Json) -> Json | None:
        activity = {"id": event["messageId"], "role": "activity"}
        activity |= _picked(event, "activityType", "content", "subagentRunId")
        if (known := self._find(activity["id"])) is None:
            return self.add(activity)
        is_an_activity = known["role"] == "activity"
        if not event.get("replace", True):
            return known if is_an_activity else None
        self.messages[self._places[activity["id"]]] = activity
        if is_an_activity:
            activity |= _picked(known, "metadata")
        else:
            self._forget_places()
        return activity

    def _patch_activity(self, event: Json) -> Json | None:
        if (known := self._find(event["messageId"])) is None or known["role"] != "activity":
            return None
        with suppress(*_BAD_PATCH):
            content = _patched({} if known["content"] is None else known["content"], event["patch"])
            known.update(content=content, activityType=event["activityType"])
        return known

    def _reconcile(self, event: Json) -> None:
        """What the client has keeps its place. So do asides of a kind that the server lacks."""
        snapshot = event["messages"]
        theirs, roles = {each["id"]: each for each in snapshot}, {each["role"] for each in snapshot}

        def is_the_clients(message: Json) -> bool:
            if message["role"] == "activity" and "@ag-ui/client" in event.get("metadata", ()):
                match event["metadata"]["@ag-ui/client"]:
                    case {"authoritativeActivityTypes": None}:
                        return False
                    case {"authoritativeActivityTypes": [*kinds]} if {*map(type, kinds)} <= {str}:
                        return message["activityType"] not in kinds
                    case said if not isinstance(said, dict) or "authoritativeActivityTypes" in said:
                        return True
            return message["role"] in _ASIDES and message["role"] not in roles

        kept = [
            theirs.get(each["id"], each)
            for each in self.messages
            if each["id"] in theirs or is_the_clients(each)
        ]
        known = {each["id"] for each in kept}
        self.messages = _with_results_in_place(
            [*kept, *(each for each in snapshot if each["id"] not in known)]
        )
        self._forget_places()


def _picked(source: Json, *fields: str) -> Json:
    return {field: source[field] for field in fields if field in source}


def _patched(document: Any, patch: list[Json]) -> Any:
    """A copy of the document for each patch would make a long stream slow."""
    to_null = {"op": "replace", "path": "", "value": None}  # jsonpatch cannot remove the root
    steps = [to_null if (step["op"], step["path"]) == ("remove", "") else step for step in patch]
    return jsonpatch.apply_patch(document, steps, in_place=True, atomic=True)


def _calls_of(message: Json) -> list[str]:
    return [call["id"] for call in message.get("toolCalls", ())]


def _with_results_in_place(messages: list[Json]) -> list[Json]:
    """A result that has strayed from its call goes after it, before any reasoning there."""
    callers = _callers_of_strays(messages)
    groups: dict[int, list[Json]] = {-1: (group := [])}
    for place, message in enumerate(messages):
        if message["role"] not in ("tool", *_ASIDES):
            group = groups[place] = []
        if place not in callers:
            group.append(message)
    for place, caller in sorted(callers.items()):
        roles = [each["role"] for each in groups[caller]]
        last = max(index for index, role in enumerate(roles) if role not in _ASIDES)
        groups[caller].insert([*roles, "reasoning"].index("reasoning", last), messages[place])
    return [message for group in groups.values() for message in group]


def _callers_of_strays(messages: list[Json]) -> dict[int, int]:
    """For the place of each result that must move, the place of the call that waits for it."""
    waiting: dict[str, list[int]] = defaultdict(list)
    made: Counter[str] = Counter()
    late, early, speaker = [], dict[str, int](), -1
    for place, message in enumerate(messages):
        if message["role"] == "tool":
            if not made[name := message["toolCallId"]]:
                early.setdefault(name, place)
            elif speaker in waiting[name]:
                waiting[name].remove(speaker)
            else:
                late.append((name, place))
        elif message["role"] not in _ASIDES:
            speaker = place
            for name in _calls_of(message):
                waiting[name].append(place)
                made[name] += 1
    callers = {}
    for name, place in reversed(late):
        if earlier := [caller for caller in waiting[name] if caller < place]:
            callers[place] = earlier[-1]
            waiting[name].remove(earlier[-1])
    for name, place in early.items():
        if made[name] == 1 and waiting[name]:
            callers[place] = waiting[name][0]
    return callers
