"""A case's part of a recording, as a standing check reads it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from turnproof.timeline.events import (
    Answered,
    Asked,
    Event,
    HungUp,
    Left,
    Released,
    Replied,
    Requested,
    Sent,
    Steered,
    Stopped,
    ToolEnded,
    ToolStarted,
    TurnBegan,
    TurnedDown,
    TurnEnded,
    Withdrawn,
)

_Event = TypeVar("_Event", bound=Event)


def _of(
    events: Iterable[Event], kind: type[_Event], after: Event | None, before: Event | None
) -> list[_Event]:
    return [
        event
        for event in events
        if isinstance(event, kind)
        and (after is None or event.number > after.number)
        and (before is None or event.number < before.number)
    ]


def is_a_round(requested: Requested) -> bool:
    """It is a Turn's own request, and neither a subagent's nor one that offers no tools."""
    return not (requested.is_side_request or requested.is_delegated)


@dataclass(eq=False)
class Story:
    """One Turn that had its conversation to itself, from its message to its end.

    Where messages overlap, nothing says which Turn an event is of, so those have no story.
    """

    sent: Sent
    events: list[Event] = field(default_factory=list)
    ended: TurnEnded | None = None
    """None while it is live."""

    def of(
        self, kind: type[_Event], *, after: Event | None = None, before: Event | None = None
    ) -> list[_Event]:
        """Its events of that class, in their order."""
        return _of(self.events, kind, after, before)

    @cached_property
    def stop(self) -> Stopped | None:
        """The person's first stop of it that was not refused."""
        turns = [None, *(began.turn for began in self.of(TurnBegan))]
        refused = [each.act for each in self.of(TurnedDown)]
        return next((s for s in self.of(Stopped) if s.turn in turns and s not in refused), None)

    @property
    def rounds(self) -> list[Requested]:
        """Its own requests to the model, without a subagent's and those that offer no tools."""
        return list(filter(is_a_round, self.of(Requested)))

    def reply_to(self, requested: Requested) -> Replied | None:
        """How the model's reply ended, if it did within the Turn."""
        return next((each for each in self.of(Replied) if each.requested is requested), None)

    def holds_at(self, moment: Event) -> list[Event]:
        """What it was waiting for then: an open request of either kind, a tool, or a back-off."""
        past = self.of(Event, before=moment)
        closed: set[object] = {e.requested for e in past if isinstance(e, Replied | HungUp)}
        closed |= {each.asked for each in past if isinstance(each, Answered | Withdrawn)}
        closed |= {each.started for each in past if isinstance(each, ToolEnded)}
        let_go = {each.tool for each in self.of(Released, before=moment)}
        requests = self.of(Requested, before=moment)
        latest = next(filter(is_a_round, reversed(requests)), None)
        waits: list[Event] = [*requests, *self.of(Asked, before=moment)]
        reply = self.reply_to(latest) if latest else None
        if reply and reply.number < moment.number and reply.ending != "calls":
            if reply.error != "overflow":
                return [reply] if reply.at + (reply.wait_s or 0) > moment.at else []
            waits = [*requests[-1:]]  # for a summary
        started = self.of(ToolStarted, after=latest, before=moment)
        waits += [each for each in started if each.stays and each.tool not in let_go]
        return [each for each in waits if each not in closed]


@dataclass(frozen=True)
class Timeline:
    """What happened in one case's conversations, also after that case had ended."""

    events: Sequence[Event]
    """In their order."""
    earlier: Sequence[Event] = ()
    """The events of the cases that the same start of the target served before."""
    until: float = 0.0
    """The time up to which it has been watched."""
    call_limit_s: float = 30.0

    @property
    def moment_s(self) -> float:
        """What a target gets for work that cannot be seen, such as to save a result."""
        return self.call_limit_s / 60

    def of(
        self, kind: type[_Event], *, after: Event | None = None, before: Event | None = None
    ) -> list[_Event]:
        """Its events of that class. With `after` or `before`, only those of that conversation."""
        bound = after or before
        events = self._by_conversation[bound.conversation] if bound else self.events
        return _of(events, kind, after, before)

    @cached_property
    def stories(self) -> list[Story]:
        """A `Story` for each Turn that had its conversation to itself."""
        return [story for each in self._by_conversation.values() for story in _stories_in(each)]

    @cached_property
    def _by_conversation(self) -> dict[int, list[Event]]:
        found: dict[int, list[Event]] = defaultdict(list)
        for event in self.events:
            found[event.conversation].append(event)
        return found


def _stories_in(events: Sequence[Event]) -> Iterator[Story]:
    story: Story | None = None
    live: set[str] = set()
    is_idle = True
    for event in events:
        if isinstance(event, TurnEnded) and event.turn not in live:
            continue  # it is late news of an earlier Turn, such as one that was killed
        if isinstance(event, Sent | Steered):
            story = Story(event) if is_idle and isinstance(event, Sent) else None
            is_idle = is_idle and isinstance(event, Steered)
        elif isinstance(event, TurnBegan):
            story, is_idle = None if live else story, False
            live.add(event.turn)
        elif isinstance(event, TurnedDown) and isinstance(event.act, Sent) and not live:
            story, is_idle = None, True
        elif story and isinstance(event, Requested) and _is_for_another(event, story):
            story = None
        if story:
            story.events.append(event)
        if isinstance(event, TurnEnded) or (isinstance(event, Left) and event.how != "leave"):
            live.discard(event.turn) if isinstance(event, TurnEnded) else live.clear()
            if story and not live:
                story.ended = event if isinstance(event, TurnEnded) else None
                yield story
            story, is_idle = story if live else None, not live
    if story:
        yield story


def _is_for_another(requested: Requested, story: Story) -> bool:
    return is_a_round(requested) and requested.message not in (None, story.sent.message)
