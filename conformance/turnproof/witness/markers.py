"""Finds the journey's messages in a request, however an agent words, wraps or quotes them."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from turnproof.timeline.events import MARKER
from turnproof.timeline.request import ModelRequest

_MESSAGE = re.compile(rf"(Handle )?{MARKER.pattern}")
_TAGGED = re.compile(r"<([\w-]{1,40})(?: [^<>]{0,200})?>.{0,4000}?</\1>", re.DOTALL)


class Mention(NamedTuple):
    marker: str
    message: int
    remoteness: tuple[bool, bool, bool, int]
    """How much it looks like a quotation."""


def sends_in(request: ModelRequest, delegated: Collection[str] = ()) -> list[Mention]:
    """The plainest mention of a marker is the message. Another counts only if it is as plain.

    A parent's request has the call that `delegated` a marker, and may quote it in what follows.
    """
    calls = "".join(call.text for call in request.parts("call"))
    answered = {marker for marker in delegated if marker in calls and request.result_of(marker)}
    found = [each for each in _mentions(request) if each.marker not in answered]
    plainest_last = sorted(found, key=lambda each: each.remoteness, reverse=True)
    plainest = {each.marker: each.remoteness for each in plainest_last}
    return [each for each in found if each.remoteness == plainest[each.marker]]


def _mentions(request: ModelRequest) -> Iterator[Mention]:
    for place, message in enumerate(request.messages):
        for part in message.parts if message.role in ("user", "tool") else ():
            markers = list(MARKER.finditer(part.text))
            tagged = [
                range(*found.span()) for found in _TAGGED.finditer(part.text if markers else "")
            ]
            for marker in markers:
                before, _, start = part.text[: marker.start()].rpartition("\n")
                line = start + part.text[marker.start() :].partition("\n")[0]
                remoteness = (
                    part.kind == "result",
                    any(marker.start() in span for span in tagged),
                    before.rstrip().endswith(":"),
                    len(_MESSAGE.sub("", line).strip()),
                )
                yield Mention(marker[0], place, remoteness)
