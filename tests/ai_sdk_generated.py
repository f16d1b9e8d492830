"""Seeded answers of a chat route. Most are in order, and some have a chunk that is not."""

import json
from random import Random

from ai_sdk_streams import FINISH, START, STEP, Answer, answer, asking, text, tool

VALUES = [None, True, 0, -1.5, "", "naïve 🙂", [1, {"a": None}], {"a": {"b": 1}}, {"a": {"c": [2]}}]
INPUTS = [
    {"to": ['A "b"\n', "é🙂"], "sum": -12.5e-7, "all": [True, False, None, {}, []], 'k"': 10},
    [[1, -2], {"a": {"b": "c"}}],
    "text",
]
_NOTES = {"providerMetadata": {"maker": {"id": 1}}}
_OF_A_CALL = _NOTES | {"providerExecuted": False, "toolMetadata": {"a": 1}, "dynamic": False}
_RUNNING = {"type": "tool-result", "toolCallId": "c", "toolName": "pay"}
_SOURCE = {"type": "source", "sourceType": "url", "id": "s", "url": "u"}
# One of each type, with every field. They are in an order in which each is accepted.
EVERY_CHUNK = [
    START | {"messageId": "m", "messageMetadata": {"a": {"z": 1}}},
    STEP,
    text("start", **_NOTES),
    text("delta", delta="Hi", **_NOTES),
    text("end", citations=[{"source": _SOURCE, "startIndex": 0}], **_NOTES),
    {"type": "reasoning-start", "id": "t"} | _NOTES,
    {"type": "reasoning-delta", "id": "t", "delta": "Hm"} | _NOTES,
    {"type": "reasoning-end", "id": "t"} | _NOTES,
    tool("input-start", inputEncoding="json", title="Pay", **_OF_A_CALL),
    tool("input-delta", inputTextDelta='{"a": "b'),
    tool("input-available", input={}, title="Paid", **_OF_A_CALL),
    tool("approval-request", approvalId="of-c", approvalDescriptor=1, inputSchemaInput=2)
    | {"reason": "Why", "isAutomatic": True, "signature": "s"},
    {"type": "tool-approval-response", "approvalId": "of-c", "approved": True, "reason": "So"}
    | {"providerExecuted": True}
    | _NOTES,
    tool("output-available", output=1, preliminary=True, **_OF_A_CALL),
    tool("output-error", errorText="No", **_OF_A_CALL),
    tool("output-denied"),
    tool("input-error", input="{", errorText="Bad", title="Bad", **_OF_A_CALL),
    {"type": "custom", "kind": "a.b"} | _NOTES,
    {"type": "source-url", "sourceId": "s", "url": "u", "title": "T"} | _NOTES,
    {"type": "source-document", "sourceId": "s", "mediaType": "m", "title": "T", "filename": "f"},
    {"type": "file", "url": "u", "mediaType": "m", "filename": "f"} | _NOTES,
    {"type": "reasoning-file", "url": "u", "mediaType": "m"} | _NOTES,
    {"type": "steering-message", "id": "s", "parts": [{"type": "text", "text": "Go"}]},
    {"type": "data-news", "id": "d", "data": 1, "transient": False},
    {"type": "message-metadata", "messageMetadata": {"a": {"y": 2}, "prototype": 1}},
    {"type": "finish-step", "lateToolCallIds": ["c"]}
    | {"runningToolResults": [_RUNNING | {"output": {"type": "text", "value": "v"}}]},
    {"type": "reset-step"},
    FINISH | {"finishReason": "stop", "messageMetadata": {"b": 1}},
    {"type": "abort", "reason": "Time"},
    {"type": "error", "errorText": "No."},
]


def with_each_field_wrong():
    """The stream up to each chunk, in which one field is missing or has another value."""
    for place, chunk in enumerate(EVERY_CHUNK):
        before = EVERY_CHUNK[:place]
        for name in [*chunk, "unknown"]:
            yield answer([*before, {key: it for key, it in chunk.items() if key != name}])
            for value in (None, True, 1, "x", [], ["x"], {}, {"a": 1}):
                yield answer([*before, chunk | {name: value}])


def with_each_cut_of_an_input():
    for value in INPUTS:
        for whole in (json.dumps(value), json.dumps(value, indent=1, ensure_ascii=False)):
            for end in range(len(whole) + 1):
                yield answer([tool("input-start"), tool("input-delta", inputTextDelta=whole[:end])])


class Generator(Random):
    def __init__(self, seed, job_url):
        super().__init__(seed)
        self._job_url, self._calls, self._asked = job_url, 0, []

    def answer(self):
        if self.random() < 0.06:
            return Answer(*self.choice([("", 204), ("Busy", 409)]))
        start = self.choice([[], [START], [START], [START | {"messageId": f"m{self._calls}"}]])
        chunks = [*start, *(c for call in self._asked for c in self._outcome_of(call))]
        self._asked = []
        for _ in range(self.randint(0, 2)):
            chunks += [STEP, *(c for _ in range(self.randint(0, 3)) for c in self._part())]
        reason = self.choice(["stop", "stop", "tool-calls", "length", "interrupted"])
        chunks.append(FINISH | {"finishReason": reason})
        if self.random() < 0.4:
            for _ in range(self.randint(1, 3)):
                chunks.insert(self.randint(0, len(chunks)), self._any_chunk())
        end = self.choice(["whole"] * 5 + ["cut", "held", "held"])
        return answer(chunks if end == "whole" else chunks[: self.randint(1, len(chunks))], end)

    def _part(self):
        self._calls += 1
        call, kind = self.choice([f"c{self._calls}"] * 3 + ["c"]), self.randrange(6)
        if kind == 0:
            self._asked.append(call)
            return asking(call, signature="s")
        if kind == 1:
            return [
                tool(
                    "input-available",
                    f"b{self._calls}",
                    toolName="browse",
                    input={"url": self._job_url},
                )
            ]
        if kind == 2:
            value, more = self.choice(INPUTS), {"dynamic": self.random() < 0.3}
            whole, cut = json.dumps(value), self.randint(0, 30)
            deltas = (
                tool("input-delta", call, inputTextDelta=it) for it in (whole[:cut], whole[cut:])
            )
            available = tool("input-available", call, input=value, **more)
            return [tool("input-start", call, **more), *deltas, available, *self._outcome_of(call)]
        if kind == 3:
            self._asked.append(f"a{self._calls}")
            return asking(f"a{self._calls}")
        return [text("start"), text("delta", delta=self.choice(["Hi", "🙂", ""])), text("end")]

    def _outcome_of(self, call):
        result = tool("output-available", call, output=self.choice(VALUES))
        others = [tool("output-error", call, errorText="No")], [tool("output-denied", call)], []
        return self.choice([[result], [result], [result | {"preliminary": True}], *others])

    def _any_chunk(self):
        chunk = dict(self.choice(EVERY_CHUNK))
        for name in sorted(set(chunk) & {"dynamic", "providerExecuted", "transient", "approved"}):
            chunk[name] = self.random() < 0.5
        for name in sorted(set(chunk) & {"messageMetadata", "data", "approvalDescriptor"}):
            chunk[name] = self.choice(VALUES[:5] + VALUES[6:])
        if "inputEncoding" in chunk:
            chunk["inputEncoding"] = self.choice(["json", "text"])
        return chunk
