"""The messages of one chat, as `useChat` keeps them and sends them back."""

from collections.abc import Callable, Iterable
from uuid import uuid4

from msgspec import UNSET

from turnproof.clients.ai_sdk.partial_input import PartialInput
from turnproof.clients.ai_sdk.reply import Reply, calls_in, last_step
from turnproof.clients.browser.frontend import Result
from turnproof.clients.posting import Json


class Chat:
    def __init__(self, messages: Iterable[Json] = ()) -> None:
        self.messages = list(map(_copy_of, messages))
        self.reply = Reply(_new("assistant"))
        self._is_resumed = self._awaits_a_replay = False
        self._replaced: int | None = None
        """The place of the message that the reply has replaced."""

    @property
    def calls(self) -> list[Json]:
        """Those of the last message."""
        return calls_in(self.messages[-1]["parts"])

    def say(self, text: str) -> None:
        self.messages.append(_new("user", {"type": "text", "text": text}))

    def begin_reply(self) -> None:
        """A response goes on with the last message, if that is the assistant's."""
        last, self._is_resumed, self._awaits_a_replay = self.messages[-1], False, False
        self.reply = Reply(_copy_of(last) if last["role"] == "assistant" else _new("assistant"))

    def resume_reply(self, *, is_a_replay: bool) -> None:
        self._is_resumed, self._awaits_a_replay = True, is_a_replay

    def apply(self, chunk: Json) -> None:
        # React's state copies a message that it replaces, and none that it adds. Only these two
        # chunks can tell a copy from the original, so the copying waits for them.
        if chunk["type"] in ("start", "start-step") and self._replaced is not None:
            self.messages[self._replaced] = _copy_of(self.messages[self._replaced])
        is_new = False
        if chunk["type"] == "start" and self._is_resumed:
            name = chunk.get("messageId", self.reply.message["id"])
            if is_new := self._awaits_a_replay or name != self.reply.message["id"]:
                self.reply, self._awaits_a_replay = Reply(_new("assistant") | {"id": name}), False
        if self.reply.apply(chunk) or is_new:
            message = self.reply.message
            for place in reversed(range(len(self.messages))):
                if self.messages[place]["id"] == message["id"]:
                    self.messages[place], self._replaced = message, place
                    return
            self.messages.append(message)
            self._replaced = None

    def answer(self, approval: str, *, allow: bool) -> None:
        def is_open(call: Json) -> bool:
            return bool(
                call["state"] == "approval-requested" and call["approval"]["id"] == approval
            )

        for call in self._first_calls(is_open):
            call.update(state="approval-responded", approval=call["approval"] | {"approved": allow})

    def add_result(self, result: Result) -> None:
        for call in self._first_calls(lambda call: call["toolCallId"] == result.call):
            is_allowed = call.get("approval", {}).get("approved")
            for name in ("output", "errorText", *([] if is_allowed else ["approval"])):
                call.pop(name, None)
            if result.has_failed:
                call.update(state="output-error", errorText=result.text)
            else:
                call.update(state="output-available", output=result.text)

    def _first_calls(self, fits: Callable[[Json], bool]) -> list[Json]:
        """`useChat` looks no further than the first message that has such a call."""
        found = (list(filter(fits, calls_in(each["parts"]))) for each in self.messages)
        return next(filter(None, found), [])

    def has_all_answers(self) -> bool:
        """As `lastAssistantMessageIsCompleteWithApprovalResponses`."""
        calls = calls_in(last_step(self.messages[-1]["parts"]))
        states = {each["state"] for each in calls if not _has_a_result(each)}
        return states - {"output-denied"} == {"approval-responded"}

    def has_all_results(self) -> bool:
        """As `lastAssistantMessageIsCompleteWithToolCalls`."""
        parts = last_step(self.messages[-1]["parts"])
        calls = [each for each in calls_in(parts) if not each.get("providerExecuted")]
        for part in reversed(parts) if calls else ():
            if part is calls[-1]:
                return all(map(_has_a_result, calls))
            if part["type"] == "text" and part["state"] != "done":
                break
        return False

    def as_sent(self) -> list[Json]:
        """A copy, which no later chunk changes."""
        return [each | {"parts": list(map(as_sent, each["parts"]))} for each in self.messages]


def as_sent(part: Json) -> Json:
    part = dict(part)
    if isinstance(partial := part.get("input"), PartialInput):
        part["input"] = partial.value()
        if part["input"] is UNSET:
            del part["input"]
    return part


def _has_a_result(call: Json) -> bool:
    is_final = call["state"] == "output-available" and not call.get("preliminary")
    return bool(is_final or call["state"] == "output-error")


def _new(role: str, *parts: Json) -> Json:
    return {"id": str(uuid4()), "role": role, "parts": list(parts)}


def _copy_of(message: Json) -> Json:
    return message | {"parts": list(map(dict, message["parts"]))}
