"""Finds the journey's messages in a request, however an agent words, wraps or quotes them."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from turnproof.witness.request import ModelRequest

CUE = re.compile(r"msg\d{4}")
_MESSAGE = re.compile(rf"(Handle )?{CUE.pattern}")
_TAGGED = re.compile(r"<([\w-]{1,40})(?: [^<>]{0,200})?>.{0,4000}?</\1>", re.DOTALL)


class Mention(NamedTuple):
    cue: str
    message: int
    remoteness: tuple[bool, bool, bool, int]
    """How much it looks like a quotation."""


def sends_in(request: ModelRequest, delegated: Collection[str] = ()) -> list[Mention]:
    """The plainest mention of a cue is the message. Another counts only if it is as plain.

    A parent's request has the call that `delegated` a cue, and may quote it in what follows.
    """
    calls = "".join(call.text for call in request.parts("call"))
    answered = {cue for cue in delegated if cue in calls and request.result_of(cue)}
    found = [each for each in _mentions(request) if each.cue not in answered]
    plainest_last = sorted(found, key=lambda each: each.remoteness, reverse=True)
    plainest = {each.cue: each.remoteness for each in plainest_last}
    return [each for each in found if each.remoteness == plainest[each.cue]]


def _mentions(request: ModelRequest) -> Iterator[Mention]:
    for place, message in enumerate(request.messages):
        for part in message.parts if message.role in ("user", "tool") else ():
            cues = list(CUE.finditer(part.text))
            tagged = [range(*found.span()) for found in _TAGGED.finditer(part.text if cues else "")]
            for cue in cues:
                before, _, start = part.text[: cue.start()].rpartition("\n")
                line = start + part.text[cue.start() :].partition("\n")[0]
                remoteness = (
                    part.kind == "result",
                    any(cue.start() in span for span in tagged),
                    before.rstrip().endswith(":"),
                    len(_MESSAGE.sub("", line).strip()),
                )
                yield Mention(cue[0], place, remoteness)
