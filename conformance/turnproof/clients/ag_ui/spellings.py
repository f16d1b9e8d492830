"""Rewrites AG-UI's older and shorter spellings as the plain events that they stand for."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import uuid4

from turnproof.clients.browser.stream import BadStream
from turnproof.clients.posting import Json

_THINKING = {
    "THINKING_START": "REASONING_START",
    "THINKING_END": "REASONING_END",
    "THINKING_TEXT_MESSAGE_START": "REASONING_MESSAGE_START",
    "THINKING_TEXT_MESSAGE_CONTENT": "REASONING_MESSAGE_CONTENT",
    "THINKING_TEXT_MESSAGE_END": "REASONING_MESSAGE_END",
}
# For each kind of chunk: the field with its id, and the event that carries its delta.
_CHUNKS = {
    "TEXT_MESSAGE": ("messageId", "TEXT_MESSAGE_CONTENT"),
    "REASONING_MESSAGE": ("messageId", "REASONING_MESSAGE_CONTENT"),
    "TOOL_CALL": ("toolCallId", "TOOL_CALL_ARGS"),
}
_SET_BY_THE_FIRST_CHUNK = ("role", "name", "toolCallName", "parentMessageId", "subagentRunId")
_END_ALL_CHUNKS = ("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT")
_END_NO_CHUNKS = (
    *("RAW", "ACTIVITY_SNAPSHOT", "ACTIVITY_DELTA"),
    *("REASONING_ENCRYPTED_VALUE", "SUBAGENT_STARTED"),
)


def modernised(events: Iterable[Json]) -> Iterator[Json]:
    """Before 1.0, reasoning was called thinking and had no ids, and media were `binary` parts."""
    ids: dict[str, str] = {}
    for event in events:
        if kind := _THINKING.get(event["type"]):
            family, _, stage = kind.rpartition("_")
            if stage == "START" or family not in ids:
                ids[family] = str(uuid4())
            name = ids.pop(family) if stage == "END" else ids[family]
            event.update(type=kind, messageId=name, role="reasoning")
        match event:
            case {"type": "MESSAGES_SNAPSHOT", "messages": [*messages]} | {
                "type": "RUN_STARTED",
                "input": {"messages": [*messages]},
            }:
                for each in messages:
                    if isinstance(each, dict) and isinstance(parts := each.get("content"), list):
                        each["content"] = [_as_media(part, parts) for part in parts]
        yield event


def _as_media(part: Any, siblings: list[Any]) -> Any:
    """A binary part that stays as it is will be dropped as unknown, as a duplicate should be."""
    match part:
        case {"type": "binary", "mimeType": str(mime)}:
            given = {name for name, value in part.items() if value not in (None, "", 0)}
            if (origin := "data" if "data" in given else "url") not in given:
                return part
            kinds = [kind for kind in ("image", "audio", "video") if mime.startswith(f"{kind}/")]
            source = {"type": origin, "value": part[origin], "mimeType": mime}
            media: Json = {"type": kinds[0] if kinds else "document", "source": source}
            media |= {"metadata": {"filename": part["filename"]}} if "filename" in given else {}
            if not any(_has_all_of(each, media) for each in siblings):
                return media
    return part


def _has_all_of(value: Any, wanted: Any) -> bool:
    if isinstance(value, dict) and isinstance(wanted, dict):
        return all(_has_all_of(value.get(name), each) for name, each in wanted.items())
    return bool(value == wanted)


def expanded(events: Iterable[Json]) -> Iterator[Json]:
    """Each agent has at most one series of chunks open, which most of its other events end."""
    series: dict[str | None, Json] = {}  # the START that stands for it, by its subagent

    def end(*agents: str | None) -> Iterator[Json]:
        for start in (series.pop(agent) for agent in agents if agent in series):
            kept = {name: value for name, value in start.items() if name != "metadata"}
            yield kept | {"type": start["type"].replace("START", "END")}

    for event in events:
        kind = event["type"]
        family, _, stage = kind.rpartition("_")
        if stage != "CHUNK":
            if kind not in _END_NO_CHUNKS:
                yield from end(*series if kind in _END_ALL_CHUNKS else [event.get("subagentRunId")])
            yield event
            continue
        id_field, delta_kind = _CHUNKS[family]
        if start := _continued_by(event, series):
            for field in _SET_BY_THE_FIRST_CHUNK:
                if event.get(field, start.get(field)) != start.get(field):
                    raise BadStream(f"a {kind} changes the {field} of {start[id_field]}")
        else:
            for field in (id_field, "toolCallName") if family == "TOOL_CALL" else (id_field,):
                if field not in event:
                    raise BadStream(f"the first {kind} of a series has no {field}")
            yield from end(agent := event.get("subagentRunId"))
            role = {"role": "assistant"} if family == "TEXT_MESSAGE" else {}
            series[agent] = role | event | {"type": f"{family}_START"}
            yield series[agent]
        if "delta" in event or "rawEvent" in event or (start and "metadata" in event):
            first = start or event
            names = {name: first[name] for name in (id_field, "subagentRunId") if name in first}
            yield {"delta": ""} | event | names | {"type": delta_kind}


def _continued_by(chunk: Json, series: dict[str | None, Json]) -> Json | None:
    """A chunk with no id belongs to its own agent's series, or else to the only one of its kind."""
    family = chunk["type"].removesuffix("_CHUNK")
    id_field, _ = _CHUNKS[family]
    alike = {agent: start for agent, start in series.items() if start["type"] == f"{family}_START"}
    if id_field in chunk:
        return next((start for start in alike.values() if start[id_field] == chunk[id_field]), None)
    if "subagentRunId" in chunk or None in alike:
        return alike.get(chunk.get("subagentRunId"))
    if len(alike) > 1:
        raise BadStream(f"a {chunk['type']} has no {id_field}, and several subagents are streaming")
    return next(iter(alike.values()), None)
