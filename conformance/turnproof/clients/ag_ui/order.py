"""The order that AG-UI demands of a stream, and which agent may speak of what."""

from collections.abc import Iterable, Iterator

from turnproof.clients.browser.stream import BadStream
from turnproof.clients.posting import Json

# What can be open, the field that names it, and the kind of thing that its name belongs to.
_SPANS = {
    "TEXT_MESSAGE": ("messageId", "message"),
    "TOOL_CALL": ("toolCallId", "tool-call"),
    "REASONING_MESSAGE": ("messageId", "reasoning"),
    "REASONING": ("messageId", "reasoning"),
    "STEP": ("stepName", None),
    "SUBAGENT": ("subagentRunId", None),
}
_OPENS, _CLOSES = ("START", "STARTED"), ("END", "FINISHED", "ERROR")
_MAY_FOLLOW = {
    "nothing": ("RUN_STARTED", "RUN_ERROR"),
    "RUN_FINISHED": ("RUN_STARTED", "RUN_ERROR"),
    "RUN_ERROR": ("RUN_STARTED",),
}


class BadOrder(BadStream):
    """Each event is well formed, but one is out of place."""

    advice = " If yours takes it, set checks-order = false."


def checked(events: Iterable[Json]) -> Iterator[Json]:
    boundary, owners = "nothing", _Owners()
    spans: set[tuple[str, str, str | None]] = set()
    for event in events:
        kind = event["type"]
        if kind not in _MAY_FOLLOW.get(boundary, (kind,)) or kind == boundary:
            if boundary == "nothing":
                raise BadOrder(f"its first event is {kind}, and must be RUN_STARTED")
            raise BadOrder(f"{kind} follows {boundary}")
        if kind == "RUN_FINISHED" and spans:
            family, name, _ = min(spans, key=str)
            raise BadOrder(f"RUN_FINISHED leaves the {family} {name} open")
        family, _, stage = kind.rpartition("_")
        if family == "RUN":
            boundary, spans, owners = kind, set(), _Owners()
        elif family in _SPANS and stage != "RESULT":
            id_field, thing = _SPANS[family]
            span = family, event[id_field], event.get("subagentRunId") if family == "STEP" else None
            if (span in spans) == (stage in _OPENS):
                state = "open already" if span in spans else "not open"
                raise BadOrder(f"{kind} is for {span[1]}, which is {state}")
            if stage in _OPENS:
                spans.add(span)
            elif stage in _CLOSES:
                spans.remove(span)
            if thing:
                owners.claim(thing, event[id_field], event)
        owners.follow(event)
        yield event


class _Owners:
    """The subagent that began each message, call and activity of a run. None is the main agent."""

    def __init__(self) -> None:
        self._of: dict[tuple[str, str], str | None] = {}
        self._subagents: set[str] = set()

    def claim(self, thing: str, name: str, event: Json) -> None:
        """A call belongs to the owner of its parent message."""
        parent = "message", event.get("parentMessageId", "")
        if event["type"] == "TOOL_CALL_START" and "parentMessageId" in event and parent in self._of:
            self._check(*parent, event)
            event = event | {"subagentRunId": self._of[parent]}
        self._check(thing, name, event)
        self._of.setdefault((thing, name), event.get("subagentRunId"))

    def follow(self, event: Json) -> None:
        agent = event.get("subagentRunId")
        match event["type"]:
            case "RUN_STARTED":  # the first message with an id counts here, and the last below
                self._take(reversed(event.get("input", {}).get("messages", [])))
            case "MESSAGES_SNAPSHOT":
                self._take(event["messages"])
            case "TOOL_CALL_RESULT":
                self._of["message", event["messageId"]] = agent
            case "ACTIVITY_SNAPSHOT":
                if event.get("replace", True) or ("activity", event["messageId"]) not in self._of:
                    self._of["activity", event["messageId"]] = agent
            case "ACTIVITY_DELTA":
                self._check("activity", event["messageId"], event)
            case "REASONING_ENCRYPTED_VALUE":
                thing, name = event["subtype"], event["entityId"]
                is_reasoning = thing == "message" and (thing, name) not in self._of
                self._check("reasoning" if is_reasoning else thing, name, event)
            case "SUBAGENT_STARTED":
                parent = event.get("parentSubagentRunId")
                if agent in self._subagents:
                    raise BadOrder(f"the subagent {agent} starts twice")
                if parent is not None and parent not in self._subagents:
                    raise BadOrder(f"the subagent {agent} starts before its parent {parent}")
                self._subagents.add(event["subagentRunId"])

    def _take(self, messages: Iterable[Json]) -> None:
        for each in messages:
            thing = each["role"] if each["role"] in ("reasoning", "activity") else "message"
            calls = [("tool-call", call["id"]) for call in each.get("toolCalls", ())]
            self._of |= dict.fromkeys([(thing, each["id"]), *calls], each.get("subagentRunId"))

    def _check(self, thing: str, name: str, event: Json) -> None:
        agent = event.get("subagentRunId")
        if "subagentRunId" in event and (owner := self._of.get((thing, name), agent)) != agent:
            raise BadOrder(
                f"{event['type']} is from {agent or 'the main agent'}, but the {thing} {name} "
                f"belongs to {owner or 'the main agent'}"
            )
