"""The chunks of a UI message stream, and which of them `useChat` accepts."""

from typing import Any, Literal

import msgspec

from turnproof.clients.browser.stream import BadStream, javascript_decoder
from turnproof.clients.posting import Json
from turnproof_reports.text import shorten

_TOOL = "providerExecuted? providerMetadata? toolMetadata? dynamic?"
# The fields of each type of chunk. It may have others, and those with a ? may be missing.
_CHUNKS = {
    "start": "messageId? messageMetadata?",
    "finish": "finishReason? messageMetadata?",
    "abort": "reason?",
    "error": "errorText",
    "message-metadata": "messageMetadata",
    "start-step": "",
    "reset-step": "",
    "finish-step": "runningToolResults? lateToolCallIds?",
    "text-start": "id providerMetadata?",
    "text-delta": "id delta providerMetadata?",
    "text-end": "id citations? providerMetadata?",
    "reasoning-start": "id providerMetadata?",
    "reasoning-delta": "id delta providerMetadata?",
    "reasoning-end": "id providerMetadata?",
    "tool-input-start": f"toolCallId toolName inputEncoding? title? {_TOOL}",
    "tool-input-delta": "toolCallId inputTextDelta",
    "tool-input-available": f"toolCallId toolName input title? {_TOOL}",
    "tool-input-error": f"toolCallId toolName input errorText title? {_TOOL}",
    "tool-approval-request": "approvalId toolCallId approvalDescriptor? inputSchemaInput? reason? "
    "isAutomatic? signature?",
    "tool-approval-response": "approvalId approved reason? providerExecuted? providerMetadata?",
    "tool-output-available": f"toolCallId output preliminary? {_TOOL}",
    "tool-output-error": f"toolCallId errorText {_TOOL}",
    "tool-output-denied": "toolCallId",
    "custom": "kind providerMetadata?",
    "source-url": "sourceId url title? providerMetadata?",
    "source-document": "sourceId mediaType title filename? providerMetadata?",
    "file": "url mediaType filename? providerMetadata?",
    "reasoning-file": "url mediaType providerMetadata?",
    "steering-message": "id parts",
    "data-": "id? data transient?",
}
FIELDS = {
    kind: {name.rstrip("?"): not name.endswith("?") for name in names.split()}
    for kind, names in _CHUNKS.items()
}
"""For each type of chunk, whether each of its fields is required."""
# Any other field is a string.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("input", "output", "data", "messageMetadata"), Any),
    **dict.fromkeys(("approvalDescriptor", "inputSchemaInput"), Any),
    **dict.fromkeys(("providerExecuted", "dynamic", "preliminary", "transient"), bool),
    **dict.fromkeys(("approved", "isAutomatic"), bool),
    **dict.fromkeys(("citations", "parts", "runningToolResults"), list[dict]),  # type: ignore[type-arg]
    "lateToolCallIds": list[str],
    "providerMetadata": dict[Any, dict[Any, Any]],
    "toolMetadata": dict,
    "inputEncoding": Literal["json", "text"],
    "finishReason": Literal[
        "stop", "length", "content-filter", "tool-calls", "error", "interrupted", "other"
    ],
}


def _without_a_prototype(value: Json) -> Json:
    maker = value.get("constructor")
    if "__proto__" in value or (isinstance(maker, dict) and "prototype" in maker):
        raise ValueError("an object has a key that could change its prototype")
    return value


parse = javascript_decoder(object_hook=_without_a_prototype).decode


def chunk_of(data: str) -> Json:
    """Raises BadStream for whatever the official client refuses."""
    try:
        chunk = parse(data)
        if not (isinstance(chunk, dict) and isinstance(kind := chunk.get("type"), str)):
            raise BadStream(f"a chunk is not an object with a type: {shorten(data, 100)}")
    except ValueError as error:
        raise BadStream(f"a chunk does not parse ({error}): {shorten(data, 100)}") from None
    if (fields := FIELDS.get("data-" if kind.startswith("data-") else kind)) is None:
        raise BadStream(f"no chunk has the type {shorten(kind, 100)}")
    for name, is_required in fields.items():
        if name in chunk:
            try:
                msgspec.convert(chunk[name], _TYPES.get(name, str))
            except ValueError as error:
                raise BadStream(f"the {name} of a {kind} chunk is wrong ({error})") from None
        elif is_required:
            raise BadStream(f"a {kind} chunk has no {name}")
    return chunk
