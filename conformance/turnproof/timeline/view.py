"""A case's part of a recording, as a standing check reads it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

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

_SMALLEST_WINDOW = 100_000  # characters
_Event = TypeVar("_Event", bound=Event)
_NUMBER = attrgetter("number")


def _between(events: Sequence[_Event], after: Event | None, before: Event | None) -> list[_Event]:
    start = bisect_right(events, after.number, key=_NUMBER) if after else 0
    end = bisect_left(events, before.number, key=_NUMBER) if before else len(events)
    return list(events[start:end])


def is_a_round(requested: Requested) -> bool:
    """It is a Turn's own request, and neither a subagent's nor one that offers no tools."""
    return not (requested.is_side_request or requested.is_delegated)


# With no repr, since pytest spells out every value of an `assert`, even of one that holds.
@dataclass(eq=False, repr=False)
class Story:
    """One Turn that began in an idle conversation, from its message to its end.

    Once the model has a later message, nothing says which Turn an event is of. So a Turn that is
    still live then has no story.
    """

    sent: Sent
    events: list[Event] = field(default_factory=list)
    ended: TurnEnded | None = None
    """None while it is live."""

    def of(
        self, kind: type[_Event], *, after: Event | None = None, before: Event | None = None
    ) -> list[_Event]:
        """Its events of that class, in their order."""
        return [each for each in _between(self.events, after, before) if isinstance(each, kind)]

    @cached_property
    def is_crowded(self) -> bool:
        """Before any stop, another message came and was not refused. That may have ended it."""
        refused = [each.act for each in self.of(TurnedDown)]
        return any(each not in refused for each in self.of(Sent, before=self.stop)[1:])

    @cached_property
    def is_left_alone(self) -> bool:
        """The person did nothing to it but to allow each of its requests, once."""
        answers = self.of(Answered)
        asked = {each.asked for each in answers if each.allow}.intersection(self.of(Asked))
        return not (self.stop or self.is_crowded or self.of(Left)) and len(asked) == len(answers)

    @cached_property
    def stop(self) -> Stopped | None:
        """The person's first stop of it that was not refused."""
        turns = [None, *(began.turn for began in self.of(TurnBegan))]
        refused = [each.act for each in self.of(TurnedDown)]
        return next((s for s in self.of(Stopped) if s.turn in turns and s not in refused), None)

    @cached_property
    def superseded_by(self) -> Sent | None:
        """The later message for which the target has ended it as cancelled, with no stop."""
        is_cancelled = self.ended and self.ended.outcome == "cancelled" and not self.ended.assumed
        has_a_cause = self.stop or self.of(Left) or not all(e.allow for e in self.of(Answered))
        return self.of(Sent)[-1] if self.is_crowded and is_cancelled and not has_a_cause else None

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


@dataclass(frozen=True, repr=False)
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
        if (key := (kind, bound and bound.conversation)) not in self._by_kind:
            events = self._by_conversation[bound.conversation] if bound else self.events
            self._by_kind[key] = [each for each in events if isinstance(each, kind)]
        return _between(self._by_kind[key], after, before)

    @cached_property
    def stories(self) -> list[Story]:
        """A `Story` for each Turn that had its conversation to itself."""
        return [story for story in self.stories_with_the_crowded if not story.is_crowded]

    @cached_property
    def stories_with_the_crowded(self) -> list[Story]:
        """With those during which another message came, and waited."""
        return [story for each in self._by_conversation.values() for story in _stories_in(each)]

    @cached_property
    def refused(self) -> set[Event]:
        """The person's acts that the target has turned down."""
        return {each.act for each in self.of(TurnedDown)}

    def may_compact(self, start: Event, end: Event | None = None) -> bool:
        """Whether the runtime had cause to shorten the conversation between these two events."""
        past = self.of(Replied, before=start)
        whole = [n for n, e in enumerate(past) if e.reports_usage and is_a_round(e.requested)]
        recent = [*past[max(whole, default=0) :], *self.of(Replied, after=start, before=end)]
        # A runtime may learn the window from a refusal, and from then on make room well before it.
        refused = (each.requested.request.size for each in past if each.error == "overflow")
        knows_the_window = max(refused, default=0) >= _SMALLEST_WINDOW
        return knows_the_window or any(each.invites_compaction for each in recent)

    @cached_property
    def _by_kind(self) -> dict[object, list[Any]]:
        return {}

    @cached_property
    def _by_conversation(self) -> dict[int, list[Event]]:
        found: dict[int, list[Event]] = defaultdict(list)
        for event in self.events:
            found[event.conversation].append(event)
        return found


def _stories_in(events: Sequence[Event]) -> Iterator[Story]:
    story: Story | None = None
    live: list[str] = []
    is_idle = True
    for event in events:
        if isinstance(event, TurnEnded) and event.turn not in live:
            continue  # it is late news of an earlier Turn, such as one that was killed
        if isinstance(event, Sent):
            story, is_idle = Story(event) if is_idle else story if live else None, False
        elif isinstance(event, Steered):
            story = None
        elif isinstance(event, TurnBegan):
            is_unasked = story and len(story.of(TurnBegan)) >= len(story.of(Sent))
            story, is_idle = None if is_unasked else story, False
            live.append(event.turn)
        elif isinstance(event, TurnedDown) and isinstance(event.act, Sent) and not live:
            story, is_idle = None, True
        elif story and isinstance(event, Requested) and _is_for_another(event, story):
            story = None
        if story:
            story.events.append(event)
        if isinstance(event, TurnEnded) or (isinstance(event, Left) and event.how != "leave"):
            ended = event if isinstance(event, TurnEnded) else None
            if story and (ended is None or ended.turn == live[0]):
                story.ended = ended
                yield story
                story = None
            live = [turn for turn in live if ended and turn != ended.turn]
            is_idle = not live
    if story:
        yield story


def _is_for_another(requested: Requested, story: Story) -> bool:
    return is_a_round(requested) and requested.message not in (None, story.sent.message)
