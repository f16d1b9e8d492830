"""The order that AG-UI demands of a stream, and the long form of its short spellings."""

from collections.abc import Iterable, Iterator
from uuid import uuid4

from turnproof.targets.ag_ui.post import BadStream, Json

# What can be open, and the field that names it.
_SPANS = {
    "TEXT_MESSAGE": "messageId",
    "TOOL_CALL": "toolCallId",
    "REASONING_MESSAGE": "messageId",
    "REASONING": "messageId",
    "STEP": "stepName",
    "SUBAGENT": "subagentRunId",
}
_OPENS, _CLOSES = ("START", "STARTED"), ("END", "FINISHED", "ERROR")
_MAY_FOLLOW = {
    "nothing": ("RUN_STARTED", "RUN_ERROR"),
    "RUN_FINISHED": ("RUN_STARTED", "RUN_ERROR"),
    "RUN_ERROR": ("RUN_STARTED",),
}


def checked(events: Iterable[Json]) -> Iterator[Json]:
    boundary = "nothing"
    spans: list[tuple[str, object, object]] = []
    for event in events:
        kind = event["type"]
        if kind not in _MAY_FOLLOW.get(boundary, (kind,)) or kind == boundary:
            raise BadStream(f"{kind} follows {boundary}")
        if kind == "RUN_FINISHED" and spans:
            raise BadStream(f"RUN_FINISHED leaves the {spans[0][0]} {spans[0][1]} open")
        family, _, stage = kind.rpartition("_")
        if kind in ("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR"):
            boundary, spans = kind, []
        elif family in _SPANS and stage in (*_OPENS, *_CLOSES, "CONTENT", "ARGS"):
            owner = event.get("subagentRunId") if family == "STEP" else None
            span = family, event.get(_SPANS[family]), owner
            if (span in spans) == (stage in _OPENS):
                raise BadStream(f"{kind} is for {span[1]}, which is {_state_of(span in spans)}")
            if stage in _OPENS:
                spans.append(span)
            elif stage in _CLOSES:
                spans.remove(span)
        yield event


def _state_of(is_open: bool) -> str:
    return "open already" if is_open else "not open"


def expanded(events: Iterable[Json]) -> Iterator[Json]:
    """A chunk with no id goes on with the last one, as does the older spelling of reasoning."""
    latest: dict[tuple[str, object], str] = {}
    for event in events:
        family, _, stage = event["type"].rpartition("_")
        if family == "THINKING_TEXT_MESSAGE" and stage != "END":
            named = {"messageId": str(uuid4())} if stage == "START" else {}
            family, stage, event = "REASONING_MESSAGE", "CHUNK", event | named  # noqa: PLW2901
        if stage != "CHUNK" or family not in _SPANS:
            yield event
            continue
        lane = family, event.get("subagentRunId")
        if (name := event.get(_SPANS[family], latest.get(lane))) is None:
            raise BadStream(f"the first {event['type']} has no {_SPANS[family]}")
        whole = event | {_SPANS[family]: name}
        if latest.get(lane) != name:
            latest[lane] = name
            yield whole | {"type": f"{family}_START"}
        if "delta" in event:
            yield whole | {"type": f"{family}_{'ARGS' if family == 'TOOL_CALL' else 'CONTENT'}"}
