"""Generated HTTP answers for an AG-UI client. They are written without our client's shapes."""

import json
from copy import deepcopy
from random import Random

from ag_ui_streams import FINISH, START, USER, Answer, call, framed, made, text

# So few that they collide, which is where two clients part ways.
IDS, CALLS, AGENTS = ["a", "b", "c", "d", "u", ""], ["c", "k", "l"], ["s1", "s2"]
DELTAS = ["", "Hi ", "é😀", "\ud83d", "\ude00", '{"url":', '"x"}', "\r\n", "\u2028", "\0"]
ABSENT = object()
WRONG = [ABSENT, None, "other", "", 7, -1, 1.5, 2.0, 2**53, True, [], ["x"], {}, {"type": "new"}]
SIGNED = {"encryptedValue": "e", "metadata": {"m": None}}
NAMED = {"name": "n", "subagentRunId": "s1", **SIGNED}
PARTS = [
    {"type": "text", "id": "p", "text": "t", "metadata": 1},
    {"type": "image", "id": "p", "source": {"type": "data", "value": "v", "mimeType": "image/x"}},
    {"type": "audio", "source": {"type": "url", "value": "v", "mimeType": "m"}, "metadata": 1},
    {"type": "video", "source": {"type": "file", "value": "v", "provider": "p", "mimeType": "m"}},
    {"type": "binary", "mimeType": "image/x", "data": "v", "filename": "f"},
    {"type": "binary", "mimeType": "text/x", "url": "v"},
]
MESSAGES = [
    {"id": "m1", "role": "developer", "content": "x", **NAMED},
    {"id": "m2", "role": "system", "content": "x", **NAMED},
    {"id": "m3", "role": "user", "content": PARTS, **NAMED},
    {"id": "m4", "role": "assistant", "content": "x", "toolCalls": [made("c", "") | SIGNED]}
    | NAMED,
    {"id": "m5", "role": "tool", "content": PARTS[2:3], "toolCallId": "c", "error": "e", **NAMED},
    {"id": "m6", "role": "reasoning", "content": "x", **NAMED},
    {"id": "m7", "role": "activity", "activityType": "plan", "content": {"n": 1}, **NAMED},
]
PATCH = [
    {"op": "add", "path": "/n", "value": [1]},
    {"op": "test", "path": "/n/0", "value": 1},
    {"op": "copy", "from": "/n", "path": "/o"},
    {"op": "move", "from": "/o", "path": "/p~1"},
    {"op": "replace", "path": "/n/0", "value": 2},
    {"op": "remove", "path": "/p~1/0"},
]
TOKENS = ("input", "output", "total", "reasoning", "cachedInput", "cacheWriteInput")
USAGE = [{"provider": "p", "model": "m"} | {f"{kind}Tokens": 1 for kind in TOKENS}]
INTERRUPT = {"id": "i", "reason": "r", "message": "m", "toolCallId": "c", "subagentRunId": "s1"}
INTERRUPT |= {"responseSchema": {"type": "boolean"}, "expiresAt": "2999-01-01", "metadata": {}}
INPUT = {"threadId": "t", "runId": "r", "protocolVersion": "1.0", "parentRunId": "p", "state": 1}
INPUT |= {
    "messages": [{"id": "m", "role": "user", "content": PARTS[2:5]}],
    "tools": [{"name": "n", "description": "d", "parameters": {}, "metadata": {}}],
    "context": [{"description": "d", "value": "v"}],
    "forwardedProps": {},
    "resume": [{"interruptId": "i", "status": "resolved", "payload": 1, "metadata": {}}],
}


def event(kind, **fields):
    return {"type": kind, **fields}


def within_a_run(*events):
    return [START, *events, FINISH]


# Between them, these have every field of every event.
WHOLE_STREAMS = [
    [START | {"protocolVersion": "1.0", "parentRunId": "p", "input": INPUT}, FINISH],
    [START, FINISH | {"result": 1, "usage": USAGE}],
    [START, FINISH | {"outcome": {"type": "success", "pendingToolCallIds": ["c"]}}],
    [START, FINISH | {"outcome": {"type": "interrupt", "interrupts": [INTERRUPT]}}],
    [event("RUN_ERROR", message="No", code="c", usage=USAGE)],
    within_a_run(text("START", role="user", name="n"), text("CONTENT", delta="x"), text("END")),
    within_a_run(text("CHUNK", role="user", name="n", delta="x")),
    within_a_run(call("START", parentMessageId="a"), call("ARGS", delta="x"), call("END")),
    within_a_run(call("CHUNK", toolCallName="probe", parentMessageId="a", delta="x")),
    within_a_run(call("RESULT", messageId="r", content=PARTS, role="tool")),
    within_a_run(
        event("REASONING_START", messageId="a"),
        event("REASONING_MESSAGE_START", messageId="a", role="reasoning"),
        event("REASONING_MESSAGE_CONTENT", messageId="a", delta="x"),
        event("REASONING_MESSAGE_END", messageId="a"),
        event("REASONING_MESSAGE_CHUNK", messageId="b", delta="x"),
        event("REASONING_ENCRYPTED_VALUE", subtype="message", entityId="a", encryptedValue="e"),
        event("REASONING_END", messageId="a"),
    ),
    within_a_run(
        event("THINKING_START", title="t"),
        event("THINKING_TEXT_MESSAGE_START"),
        event("THINKING_TEXT_MESSAGE_CONTENT", delta="x"),
        event("THINKING_TEXT_MESSAGE_END"),
        event("THINKING_END"),
    ),
    within_a_run(event("STATE_SNAPSHOT", snapshot={"n": None})),
    within_a_run(event("STATE_DELTA", delta=PATCH)),
    within_a_run(event("MESSAGES_SNAPSHOT", messages=MESSAGES)),
    within_a_run(
        event("ACTIVITY_SNAPSHOT", messageId="a", activityType="x", content={}, replace=True),
        event("ACTIVITY_DELTA", messageId="a", activityType="y", patch=PATCH[:1]),
    ),
    within_a_run(event("STEP_STARTED", stepName="s"), event("STEP_FINISHED", stepName="s")),
    within_a_run(event("RAW", event=1, source="s"), event("CUSTOM", name="n", value=1)),
    within_a_run(
        event("SUBAGENT_STARTED", subagentRunId="s1", name="n", description="d"),
        event("SUBAGENT_STARTED", subagentRunId="s2", name="n", parentSubagentRunId="s1")
        | {"parentToolCallId": "c", "parentMessageId": "a"},
        event("SUBAGENT_ERROR", subagentRunId="s2", message="m", code="c"),
        event("SUBAGENT_FINISHED", subagentRunId="s1", result=1)
        | {"outcome": {"type": "suspended", "interruptIds": ["i"]}},
    ),
]


def paths_in(value, path=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*path, key)
        yield from paths_in(value[key], (*path, key))


def changed(events, path, value):
    holder = events = json.loads(json.dumps(events))
    for key in path[:-1]:
        holder = holder[key]
    if value is not ABSENT:
        holder[path[-1]] = deepcopy(value)
    elif isinstance(holder, list) or path[-1] in holder:
        del holder[path[-1]]
    return events


def with_each_field_wrong():
    common = "timestamp", "rawEvent", "metadata", "subagentRunId", "unknown"
    for events in WHOLE_STREAMS:
        own = [place for place, each in enumerate(events) if each not in (START, FINISH)]
        paths = [path for path in paths_in(events) if path[0] in own]
        for path in paths + [(place, field) for place in own for field in common]:
            yield from (Answer(framed(changed(events, path, value))) for value in WRONG)


class Generator(Random):
    def answer(self):
        events = [each for _ in range(self.choice([1, 1, 1, 2, 3])) for each in self.run()]
        for _ in range(self.choice([0, 0, 0, 1, 1, 2])):
            events = self.damaged(events) if events else events
        body = b"".join(map(self.frame, events))
        if self.random() < 0.25:
            body = self.damaged_bytes(body)
        return Answer(
            body,
            status=self.rarely(200, 201, 204, 205, 300, 400, 404, 500),
            kind=self.rarely("text/event-stream", "Text/Event-Stream; x=y", "text/plain", None),
            redirect=self.rarely(None, 301, 302, 303, 307, 308),
            piece=self.choice([None, 2**20, self.randint(20, 200)]),
        )

    def rarely(self, usual, *others):
        return self.choice(others) if self.random() < 0.08 else usual

    def perhaps(self, chance, **fields):
        return {name: value for name, value in fields.items() if self.random() < chance}

    def frame(self, each):
        indent, escapes = self.rarely(None, 1), self.random() < 0.5
        lines = json.dumps(each, indent=indent, ensure_ascii=escapes).split("\n")
        before = self.rarely("", ": ping\n\n", ": ping\r\n\r\n", "event: x\n", "id: 1\n", "\n")
        field, end = self.rarely("data: ", "data:", "data:\t "), self.rarely("\n", "\r\n")
        data = "".join(field + line + end for line in lines)
        return f"{before}{data}\n".encode(errors="backslashreplace")

    def damaged_bytes(self, body):
        place, blocks = self.randint(0, len(body)), body.split(b"\n\n")
        odd = [b"data:", b"data", b"data: [DONE]", b"data: null", b" data: 1", b"DATA: 1", b"<p>"]
        blocks.insert(self.randint(0, len(blocks)), self.choice(odd))
        numbers = [b"NaN", b"-Infinity", b"1e999", b"1e3", b"01", b"-0", b"12345678901234567890"]
        return self.choice(
            [
                *(body.replace(b"\n", b"\r\n"), body.replace(b"\n", b"\r")),
                *(body.replace(b"\n\n", b"\n"), body.replace(b"data: ", b"")),
                *(body[:-1], body[:-2], body[:place], b"", b"\xef\xbb\xbf" + body),
                body[:place] + self.choice([b"\xff", b"\xf0\x9f", b"\n", b"\t"]) + body[place:],
                body.replace(b"Hi", self.choice([b"\xed\xa0\xbd", b"\xf0\x9f", b"\x0c", b"\x7f"])),
                body.replace(b"41", self.choice(numbers)),
                b"\n\n".join(blocks),
            ]
        )

    def damaged(self, events):
        place, other = self.randrange(len(events)), self.randint(0, len(events))
        match self.randrange(7):
            case 0:
                return events[:place] + events[place + 1 :]
            case 1:
                return [*events[:other], events[place], *events[other:]]
            case 2:
                return [*events[:other], event("NEWS"), *events[other:]]
            case 3:
                return events[:place]
            case 4 if isinstance(events[place], dict):
                return changed(events, (place, "subagentRunId"), self.choice([*AGENTS, ABSENT]))
        # A patch whose pointers are changed at random may be one that RFC 6902 forbids.
        paths = [path for path in paths_in(events) if path[-1] not in ("path", "from")]
        return changed(events, self.choice(paths), self.choice(WRONG))

    def run(self):
        self.agents = [None, *AGENTS] if self.random() < 0.25 else [None]
        events = []
        for _ in range(self.randint(0, 9)):
            span, place = self.span(), self.rarely(len(events), self.randint(0, len(events)))
            events[place:place] = span
        echo = {"threadId": "t", "runId": "r", "messages": self.messages()}
        outcomes = [{"type": kind} for kind in ("success", "cancelled", "new")]
        outcomes.append({"type": "interrupt", "interrupts": [INTERRUPT]})
        finish = FINISH | self.perhaps(0.6, outcome=self.choice(outcomes))
        error = event("RUN_ERROR", message=self.choice(DELTAS))
        ending = self.rarely([finish], [error], [error], [finish, error])
        return [START | self.perhaps(0.15, input=echo), *events, *ending]

    def span(self):
        agent, name, job = self.choice(self.agents), self.choice(IDS), self.choice(CALLS)
        deltas = [{"delta": self.choice(DELTAS)} for _ in range(self.randint(0, 3))]
        message, tool = {"messageId": name}, {"toolCallId": job}
        speaker = self.perhaps(0.2, role=self.choice(["user", "system", "assistant"]), name="n")
        head = {"toolCallName": self.rarely("probe", "other")}
        head |= self.perhaps(0.6, parentMessageId=name)
        activity = message | {"activityType": self.choice(["plan", "search"])}

        def long(family, middle, names, first):
            body = [event(f"{family}_{middle}", **names, **each) for each in deltas]
            return [
                event(f"{family}_START", **names, **first),
                *body,
                event(f"{family}_END", **names),
            ]

        def short(family, names, first):
            rest = [self.perhaps(0.4, **names, **first) | self.perhaps(0.8, **d) for d in deltas]
            start = names | first | self.perhaps(0.5, delta="Hi")
            return [event(f"{family}_CHUNK", **each) for each in (start, *rest)]

        owned = self.choice([None, ["plan"], [], [1], "plan"])
        scope = self.rarely(self.perhaps(0.8, authoritativeActivityTypes=owned), None, [])
        snapshot = event("MESSAGES_SNAPSHOT", messages=self.messages())
        result = call("RESULT", job, messageId=self.choice([name, f"of-{job}"]), content="ok")
        signature = event("REASONING_ENCRYPTED_VALUE", entityId=name, encryptedValue=job)
        step, child = {"stepName": name}, {"subagentRunId": self.choice([*AGENTS, "s3", "s4"])}
        events = self.choice(
            [
                long("TEXT_MESSAGE", "CONTENT", message, speaker),
                long("REASONING_MESSAGE", "CONTENT", message, {"role": "reasoning"}),
                long("THINKING_TEXT_MESSAGE", "CONTENT", {}, {}),
                *[long("TOOL_CALL", "ARGS", tool, head)] * 2,
                short("TEXT_MESSAGE", message, speaker),
                short("REASONING_MESSAGE", message, {}),
                short("TOOL_CALL", tool, head),
                *[[result | self.perhaps(0.2, content=PARTS)]] * 2,
                [signature | {"subtype": self.choice(["message", "tool-call"])}],
                [snapshot | self.perhaps(0.4, metadata={"@ag-ui/client": scope})],
                [event("STATE_SNAPSHOT", snapshot=self.rarely({"n": [41, 1]}, None, [], 0, "x"))],
                [event("STATE_DELTA", delta=self.patch())],
                [
                    event("ACTIVITY_SNAPSHOT", content={"n": [1]}, **activity)
                    | self.perhaps(0.4, replace=self.random() < 0.3)
                ],
                [event("ACTIVITY_DELTA", patch=self.patch(), **activity)],
                [event("STEP_STARTED", **step), event("STEP_FINISHED", **step)],
                [event("REASONING_START", **message), event("REASONING_END", **message)],
                [self.choice([event("RAW", event=None), event("CUSTOM", name="n", value=None)])],
                [
                    event("SUBAGENT_STARTED", name="n", **child)
                    | self.perhaps(0.1, parentSubagentRunId="s1"),
                    event("SUBAGENT_FINISHED", **child),
                ],
            ]
        )
        extras = {"metadata": {self.choice("xy"): self.choice([41, None])}, "rawEvent": 1}
        tag = {"subagentRunId": agent} if agent else {}
        return [
            self.perhaps(0.8, **tag) | self.perhaps(0.15, timestamp=41, **extras) | each
            for each in events
        ]

    def patch(self):
        more = [
            {"op": "add", "path": "/n/-", "value": 41},
            {"op": "replace", "path": "", "value": {}},
        ]
        more += [{"op": "test", "path": "/n/0", "value": True}, {"op": "append", "path": "/n"}]
        return PATCH[: self.randint(0, 6)] + self.sample(PATCH + more, self.randint(0, 2))

    def messages(self):
        def one():
            calls = [made(each, "{}") for each in self.sample(CALLS, self.randint(0, 2))]
            result = {"role": "tool", "toolCallId": self.choice(CALLS), "content": "ok"}
            caller = {"role": "assistant", "toolCalls": calls}
            message = self.choice([USER, caller, caller, result, result, *MESSAGES[-2:]])
            name = self.choice([*IDS, "of-c", "of-k", "e", "f", "g"])
            return message | {"id": name, "subagentRunId": self.choice(self.agents)}

        chosen = [one() for _ in range(self.randint(0, 7))]
        return [{field: value for field, value in m.items() if value is not None} for m in chosen]
