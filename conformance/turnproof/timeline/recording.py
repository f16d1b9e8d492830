"""All that happens during one start of a target. Any thread may add to it, at any time."""

import threading
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from dataclasses import replace
from operator import attrgetter
from typing import TypeVar

from turnproof.timeline.events import Event, Left
from turnproof.timeline.messages import tie
from turnproof.timeline.own_calls import OwnCalls
from turnproof.timeline.view import Timeline

_Event = TypeVar("_Event", bound=Event)


class Recording:
    """Each conversation belongs to one case, which is charged with whatever happens in it."""

    def __init__(self, call_limit_s: float = 30.0) -> None:
        self.conversation = 0
        """The one that the journey is addressing."""
        self.owners: dict[str, int] = {}
        """The conversation of each message and tool."""
        self.own_calls = OwnCalls()
        self._began, self._call_limit_s = time.monotonic(), call_limit_s
        self._events: dict[int, list[Event]] = defaultdict(list)
        self._cases = [0]
        """The case of each conversation."""
        self._count = self._case = 0
        self._named: Counter[str] = Counter()
        self._lock = threading.Lock()

    @property
    def now(self) -> float:
        return time.monotonic() - self._began

    def begin_case(self) -> int:
        self._case += 1
        self.begin_conversation()
        return self._case

    def begin_conversation(self) -> int:
        self._cases.append(self._case)
        self.conversation = len(self._cases) - 1
        return self.conversation

    def new_name(self, prefix: str, digits: int) -> str:
        """For a message or a tool, which is of the present conversation until it is used."""
        self._named[prefix] += 1
        self.owners[name := f"{prefix}{self._named[prefix]:0{digits}}"] = self.conversation
        return name

    def add(self, event: _Event, about: str | None = None) -> _Event:
        """Unless it names its conversation, it is in that of the message or tool it is `about`."""
        event.conversation = event.conversation or self.owners.get(about or "", self.conversation)
        tie(event)
        with self._lock:
            self._count += 1
            event.number, event.at = self._count, self.now
            self._events[self._cases[event.conversation]].append(event)
        return event

    def after(self, number: int, conversation: int) -> list[Event]:
        with self._lock:
            events = self._events[self._cases[conversation]]
            later = events[bisect_right(events, number, key=attrgetter("number")) :]
        return [each for each in later if each.conversation == conversation]

    def timeline_of(self, case: int) -> Timeline:
        with self._lock:
            earlier = [event for other in range(case) for event in self._events[other]]
            events = list(self._events[case])
            later = (e for other in range(case + 1, self._case + 1) for e in self._events[other])
            # A later case that ends the process also ends whatever this one had left in it.
            if end := next((e for e in later if isinstance(e, Left) and e.how != "leave"), None):
                events += [replace(end, conversation=n) for n in {e.conversation for e in events}]
                events.sort(key=lambda each: each.number)
            return Timeline(events, earlier, self.now, self._call_limit_s)
