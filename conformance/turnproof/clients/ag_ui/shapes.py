"""The shape of each AG-UI 1.0 event, and the check that the official client makes against it.

A field, an event or a variant that the client does not know is dropped. A known field with a wrong
value rejects the stream.

A shape is a `_Value`, a list of one shape, a `_Variants`, or a dict of fields. A field that ends in
`?` may be absent. One that ends in `??` may also be null, which then counts as absent.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from turnproof.clients.browser.stream import BadStream
from turnproof.clients.posting import Json
from turnproof_reports.text import shorten


class _Value(NamedTuple):
    expected: str
    fits: Callable[[Any], object]
    items: object = None
    """The shape of its items, if it is a list."""


class _Variants(NamedTuple):
    tag: str
    shapes: dict[str, Json]


def _one_of(*words: str) -> _Value:
    return _Value(" or ".join(map(json.dumps, words)), lambda value: value in words)


def _integer(expected: str, least: int) -> _Value:
    return _Value(expected, lambda value: type(value) is int and least <= value < 2**53)


def _content(media_metadata: str) -> _Value:
    sources = {
        "data": {"value": _TEXT, "mimeType": _TEXT},
        "url": {"value": _TEXT, "mimeType?": _TEXT},
        "file": {"value": _TEXT, "mimeType?": _TEXT, "provider?": _TEXT},
    }
    # The source is first, since a part with an unknown source is dropped whatever else it has.
    media = {"source": _Variants("type", sources), "id?": _TEXT, media_metadata: _NOT_NULL}
    parts = dict.fromkeys(("image", "audio", "video", "document"), media)
    parts["text"] = {"text": _TEXT, "id?": _TEXT, "metadata?": _NOT_NULL}
    return _Value(
        "a string or a list of content parts",
        lambda value: isinstance(value, str | list),
        _Variants("type", parts),
    )


_UNKNOWN = object()
_ANY = _Value("any value", lambda _: True)
_NOT_NULL = _Value("a value", lambda value: value is not None)
_TEXT = _Value("a string", lambda value: isinstance(value, str))
_OBJECT = _Value("an object", lambda value: isinstance(value, dict))
_FLAG = _Value("true or false", lambda value: isinstance(value, bool))
_COUNT = _integer("an integer that is not negative", 0)
_POINTER = _Value(
    'a JSON Pointer such as "/items/0"',
    lambda value: isinstance(value, str) and re.fullmatch("(/([^/~]|~[01])*)*", value),
)
_PATCH_STEP = _Variants(
    "op",
    {"remove": {"path": _POINTER}}
    | {op: {"path": _POINTER, "value": _ANY} for op in ("add", "replace", "test")}
    | {op: {"path": _POINTER, "from": _POINTER} for op in ("move", "copy")},
)

_SIGNED = {"encryptedValue?": _TEXT, "metadata?": _OBJECT}
_CALL = {"id": _TEXT, "type": _one_of("function"), "function": {"name": _TEXT, "arguments": _TEXT}}
_ROLES: dict[str, Json] = {
    "developer": {"content": _TEXT, "name?": _TEXT, **_SIGNED},
    "system": {"content": _TEXT, "name?": _TEXT, **_SIGNED},
    "assistant": {"content?": _TEXT, "name?": _TEXT, "toolCalls?": [_CALL | _SIGNED], **_SIGNED},
    "user": {"content": _content("metadata??"), "name?": _TEXT, **_SIGNED},
    "tool": {"content": _content("metadata??"), "toolCallId": _TEXT, "error?": _TEXT, **_SIGNED},
    "reasoning": {"content": _TEXT, **_SIGNED},
    "activity": {"content": _OBJECT, "activityType": _TEXT, "metadata?": _OBJECT},
}
_MESSAGE = _Variants(
    "role", {role: {"id": _TEXT, "subagentRunId?": _TEXT} | own for role, own in _ROLES.items()}
)

_RUN = {"threadId": _TEXT, "runId": _TEXT}
_TOOL = {"name": _TEXT, "description": _TEXT, "parameters??": _ANY, "metadata?": _OBJECT}
_ANSWER = {"interruptId": _TEXT, "status": _one_of("resolved", "cancelled"), "metadata?": _OBJECT}
_INPUT = _RUN | {
    "protocolVersion?": _TEXT,
    "parentRunId?": _TEXT,
    "messages": [_MESSAGE],
    "tools?": [_TOOL],
    "context?": [{"description": _TEXT, "value": _TEXT}],
    "resume?": [_ANSWER],
}
_INTERRUPT = {
    "id": _TEXT,
    "reason": _TEXT,
    "responseSchema?": _OBJECT,
    "metadata?": _OBJECT,
    **dict.fromkeys(("message?", "toolCallId?", "expiresAt?", "subagentRunId?"), _TEXT),
}
_INTERRUPTS = _Value("a list that is not empty", lambda v: isinstance(v, list) and v, _INTERRUPT)
_OUTCOMES: dict[str, Json] = {
    "success": {"pendingToolCallIds??": [_TEXT]},
    "interrupt": {"interrupts": _INTERRUPTS},
    "cancelled": {},
}
_USAGE = dict.fromkeys(("model?", "provider??"), _TEXT) | {
    **dict.fromkeys(("inputTokens?", "outputTokens?", "totalTokens?"), _COUNT),
    **dict.fromkeys(
        ("reasoningTokens??", "cachedInputTokens??", "cacheWriteInputTokens??"), _COUNT
    ),
}
_USAGE_WITH_NO_NULLS = {field.replace("??", "?"): shape for field, shape in _USAGE.items()}
_SPEAKER = {"role?": _one_of("developer", "system", "assistant", "user"), "name?": _TEXT}

_OF_THE_RUN: dict[str, Json] = {
    "RUN_STARTED": _RUN | {"protocolVersion?": _TEXT, "parentRunId??": _TEXT, "input??": _INPUT},
    "RUN_FINISHED": _RUN | {"outcome??": _Variants("type", _OUTCOMES), "usage?": [_USAGE]},
    "RUN_ERROR": {"message": _TEXT, "code?": _TEXT, "usage??": [_USAGE_WITH_NO_NULLS]},
    "MESSAGES_SNAPSHOT": {"messages": [_MESSAGE]},
    "SUBAGENT_STARTED": {
        "subagentRunId": _TEXT,
        "name": _TEXT,
        "description?": _TEXT,
        **dict.fromkeys(("parentSubagentRunId?", "parentToolCallId?", "parentMessageId?"), _TEXT),
    },
    "SUBAGENT_FINISHED": {
        "subagentRunId": _TEXT,
        "outcome?": _Variants("type", {"success": {}, "suspended": {"interruptIds?": [_TEXT]}}),
    },
    "SUBAGENT_ERROR": {"subagentRunId": _TEXT, "message": _TEXT, "code?": _TEXT},
}
_OF_ANY_AGENT: dict[str, Json] = {
    "TEXT_MESSAGE_START": {"messageId": _TEXT, **_SPEAKER},
    "TEXT_MESSAGE_CONTENT": {"messageId": _TEXT, "delta": _TEXT},
    "TEXT_MESSAGE_END": {"messageId": _TEXT},
    "TEXT_MESSAGE_CHUNK": {"messageId?": _TEXT, "delta?": _TEXT, **_SPEAKER},
    "TOOL_CALL_START": {"toolCallId": _TEXT, "toolCallName": _TEXT, "parentMessageId??": _TEXT},
    "TOOL_CALL_ARGS": {"toolCallId": _TEXT, "delta": _TEXT},
    "TOOL_CALL_END": {"toolCallId": _TEXT},
    "TOOL_CALL_CHUNK": dict.fromkeys(
        ("toolCallId?", "toolCallName?", "parentMessageId??", "delta?"), _TEXT
    ),
    "TOOL_CALL_RESULT": {
        "messageId": _TEXT,
        "toolCallId": _TEXT,
        "content": _content("metadata?"),
        "role??": _one_of("tool"),
    },
    "REASONING_START": {"messageId": _TEXT},
    "REASONING_END": {"messageId": _TEXT},
    "REASONING_MESSAGE_START": {"messageId": _TEXT, "role": _one_of("reasoning")},
    "REASONING_MESSAGE_CONTENT": {"messageId": _TEXT, "delta": _TEXT},
    "REASONING_MESSAGE_END": {"messageId": _TEXT},
    "REASONING_MESSAGE_CHUNK": {"messageId?": _TEXT, "delta?": _TEXT},
    "REASONING_ENCRYPTED_VALUE": {
        "subtype": _one_of("tool-call", "message"),
        "entityId": _TEXT,
        "encryptedValue": _TEXT,
    },
    "STATE_SNAPSHOT": {"snapshot": _ANY},
    "STATE_DELTA": {"delta": [_PATCH_STEP]},
    "ACTIVITY_SNAPSHOT": {
        "messageId": _TEXT,
        "activityType": _TEXT,
        "content": _OBJECT,
        "replace?": _FLAG,
    },
    "ACTIVITY_DELTA": {"messageId": _TEXT, "activityType": _TEXT, "patch": [_PATCH_STEP]},
    "STEP_STARTED": {"stepName": _TEXT},
    "STEP_FINISHED": {"stepName": _TEXT},
    "RAW": {"event": _ANY, "source?": _TEXT},
    "CUSTOM": {"name": _TEXT, "value": _ANY},
}
_COMMON = {
    "timestamp?": _integer("an integer", 1 - 2**53),
    "rawEvent??": _ANY,
    "metadata?": _OBJECT,
}
_EVENT = _Variants(
    "type",
    {kind: own | _COMMON for kind, own in _OF_THE_RUN.items()}
    | {kind: own | _COMMON | {"subagentRunId??": _TEXT} for kind, own in _OF_ANY_AGENT.items()},
)


def well_formed(events: Iterable[Json]) -> Iterator[Json]:
    for event in events:
        if (known := _known_part(event, _EVENT, event["type"])) is not _UNKNOWN:
            yield known


def _known_part(value: Any, shape: Any, path: str) -> Any:
    if isinstance(shape, list):
        shape = _Value("a list", lambda value: isinstance(value, list), shape[0])
    if isinstance(shape, _Value):
        if not shape.fits(value):
            shown = shorten(json.dumps(value), 60)
            hint = ". Leave out a field that has no value" if value is None else ""
            raise BadStream(f"{path} is {shown}, and must be {shape.expected}{hint}")
        if shape.items is None or not isinstance(value, list):
            return value
        items = (_known_part(each, shape.items, f"{path}[{n}]") for n, each in enumerate(value))
        return [each for each in items if each is not _UNKNOWN]
    _known_part(value, _OBJECT, path)
    if not isinstance(shape, _Variants):
        return _known_fields(value, shape, path)
    tag = _known_fields(value, {shape.tag: _TEXT}, path)[shape.tag]
    if tag not in shape.shapes:
        return _UNKNOWN
    return _known_fields(value, {shape.tag: _TEXT} | shape.shapes[tag], path)


def _known_fields(value: Json, fields: Json, path: str) -> Any:
    known = {}
    for field, shape in fields.items():
        name = field.rstrip("?")
        if name not in value or (value[name] is None and field.endswith("??")):
            if name == field:
                snake = re.sub("[A-Z]", r"_\g<0>", name).lower()
                hint = f". It has {snake}, but AG-UI's names are in camelCase" * (snake in value)
                raise BadStream(f"{path} has no {name}{hint}")
        elif (part := _known_part(value[name], shape, f"{path}.{name}")) is not _UNKNOWN:
            known[name] = part
        elif name == field:
            return _UNKNOWN
    return known
