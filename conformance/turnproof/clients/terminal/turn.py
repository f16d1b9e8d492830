"""When a Turn on a screen is over, and how it has ended.

A screen that reads as ready may only be between two steps, and it seldom says how a Turn has
ended. So the client also goes by what the model and the tools have seen of that Turn.
"""

import re
import time
from collections.abc import Iterable, Sequence

from turnproof import timeline as t
from turnproof.timeline.events import TOOL_NAME
from turnproof.timeline.view import is_a_round
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof.verbs.screen.reading import A_NO, matches, unwrapped
from turnproof.wire.messages import Screen

_MOMENTS_AFTER_A_STOP, _MOMENTS_IF_UNSURE, _MOMENTS_IF_UNHEARD = 0.5, 1.5, 5
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_]{2,}")
# Fewer new words are a footer, such as "Worked for 3s".
_WORDS_OF_A_NOTICE = 3


class ScreenTurn:
    def __init__(self, name: str, message: str | None, before: Sequence[str]) -> None:
        self.name, self.message, self._before = name, message, set(before)
        self.is_stopped = self.is_denied = self.has_worked = self.has_a_request = False
        self.waiting: set[str] = set()
        """The messages that were sent during it, and that the model has not had yet."""
        self.calls: list[t.Called] = []
        self._ran: set[str] = set()
        self._past: set[str] = set()
        """The tools that had run before the latest call. They may still be on the screen."""
        self._spoken: list[t.Spoke] = []
        self._open: set[t.Event] = set()
        self._reply: t.Replied | None = None
        self._news_at = time.monotonic()

    def hear(self, events: Iterable[t.Event]) -> None:
        for event in events:
            match event:
                case t.Requested() if is_a_round(event):
                    self._open = {event}  # a tool that is still at work is now in the background
                    self._reply, self.has_a_request, self.is_denied = None, True, False
                    self.waiting.difference_update(event.messages)
                case t.Replied(requested=requested) if requested in self._open:
                    self._open.discard(requested)
                    self._reply = event
                case t.HungUp(requested=ended) | t.ToolEnded(started=ended):
                    self._open.discard(ended)
                case t.ToolStarted(role="child" | "call"):
                    self._open.add(event)
                    self._ran.add(event.tool)
                case t.Called():
                    self.calls.append(event)
                    self._ran.discard(event.tool)
                    self._past = set(self._ran)
                case t.Spoke():
                    self._spoken.append(event)
                    continue
                case _:
                    continue
            self._news_at = time.monotonic()

    def is_over(self, ready_for_s: float, moment_s: float) -> bool:
        """Given a screen that has read as ready for that long."""
        reply = self._reply
        if self.is_stopped:
            return ready_for_s >= _MOMENTS_AFTER_A_STOP * moment_s
        if (self._open and not self.is_denied) or not (self.has_a_request or self.has_worked):
            return False
        if reply and reply.ending == "answer" and not (reply.invites_compaction or self.waiting):
            needed_s = moment_s / 4
        elif self.has_a_request:
            needed_s = _MOMENTS_IF_UNSURE * moment_s
        else:
            needed_s = _MOMENTS_IF_UNHEARD * moment_s
        return min(ready_for_s, time.monotonic() - self._news_at) >= needed_s

    def shown(self, lines: Sequence[str]) -> str:
        """What is new on the screen below its message."""
        below, furniture = self._below_its_message(lines)
        return "\n".join(line for line in below if line.strip() and line not in furniture)

    def request_in(self, lines: Sequence[str], words: Screen) -> tuple[str, list[str]]:
        """The text and the tools of the call that is named last before the request's choices."""
        text = "\n".join(lines)
        asks = re.search(words.asking or "", text, re.MULTILINE)
        choices = re.compile(words.denying or A_NO, re.MULTILINE)
        end = choices.search(text, asks.end() if asks else 0)
        screen = unwrapped(text[: end.start() if end else None])
        shown = [c for c in self.calls if c.tool in screen and c.tool not in self._past]
        shown = [call for call in shown if TOOL_NAME.fullmatch(call.tool)]
        if not shown:
            return "A request that names no command.", []
        lowest = max(reversed(shown), key=lambda call: screen.rindex(call.tool))
        tools = list(dict.fromkeys(call.tool for call in shown if call.wire == lowest.wire))
        return " and ".join(tools), tools

    def has_called_twice(self, tools: Sequence[str]) -> bool:
        return any([call.tool for call in self.calls].count(tool) > 1 for tool in tools)

    def shows(self, pattern: str | None, lines: Sequence[str]) -> bool:
        return matches(pattern, self.shown(lines))

    def outcome(self, lines: Sequence[str], failed: str | None) -> tuple[TurnOutcome, bool]:
        """And whether that is only assumed, for want of a pattern that could tell."""
        if self.is_stopped or self.is_denied:
            return "cancelled", False
        if self._reply and self._reply.ending == "answer":
            return "completed", False
        if failed is None or not self.has_a_request or self.shows(failed, lines):
            return "failed", failed is None
        return ("failed", True) if self._shows_a_notice(lines) else ("completed", False)

    def _shows_a_notice(self, lines: Sequence[str]) -> bool:
        """Words of the agent's own may tell of a failure in a way that the preset does not know."""
        known = [*self._below_its_message(lines)[1], *(each.text for each in self._spoken)]
        words = set(_WORD.findall(self.shown(lines).casefold()))
        return len(words - {*_WORD.findall(" ".join(known).casefold())}) >= _WORDS_OF_A_NOTICE

    def _below_its_message(self, lines: Sequence[str]) -> tuple[Sequence[str], set[str]]:
        """Those lines, and the furniture: what was there before, and has not moved above it."""
        starts = [n for n, line in enumerate(lines, 1) if self.message and self.message in line]
        start = starts[0] if starts else 0
        return lines[start:], self._before.difference(lines[:start])
