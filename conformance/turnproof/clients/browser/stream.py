"""One streamed response, which is read on a thread of its own."""

import json
import math
import threading
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple, NoReturn

from turnproof.clients.posting import Json, NoRun, Post
from turnproof.timeline.messages import heard

BROKEN_OFF = "The connection broke before the response was complete."


class BadStream(Exception):
    """The official client would give up on the stream."""

    advice = ""


class CutOff(Exception):
    """The response broke off, or had no event in it."""


class Ending(NamedTuple):
    kind: str
    """One of the protocol's own, or `error`, `refused`, `rejected` or `truncated`."""
    detail: str | None = None
    interrupts: list[Json] | None = None


class Stream:
    def __init__(self, post: Post, log: Callable[[str], object] = str) -> None:
        self.post, self._log = post, log
        self.heard_from, self.over = threading.Event(), threading.Event()
        self.events = 0
        self._kinds: list[str] = []

    def follow(self, on_event: Callable[[Json], None], on_end: Callable[[Ending], None]) -> None:
        def hear(event: Json) -> None:
            heard(str(event["type"]), event)
            on_event(event)
            self.events += 1
            if event["type"] not in ("RAW", *self._kinds[-1:]):
                self._kinds.append(event["type"])
            self.heard_from.set()

        def read() -> None:
            try:
                ending = self._ending_of(hear)
                self._log(f"{' '.join(self._kinds)} -> {ending.kind} {ending.detail or ''}")
                on_end(ending)
            finally:
                self.heard_from.set()
                self.over.set()

        threading.Thread(target=read, daemon=True).start()

    def _read(self, on_event: Callable[[Json], None]) -> Ending:
        """Passes on each event as it comes."""
        raise NotImplementedError

    def _ending_of(self, on_event: Callable[[Json], None]) -> Ending:
        try:
            return self._read(on_event)
        except NoRun as refusal:
            return Ending("refused", str(refusal))
        except CutOff as cut:
            return Ending("truncated", str(cut))
        except BadStream as fault:
            why = f"The official client would reject the stream: {fault}."
            return Ending("rejected", why + fault.advice)
        except RecursionError:
            return Ending("rejected", "An event is nested too deeply for turnproof to read.")
        finally:
            self.post.hang_up()


def lengthen(holder: Json, field: str, delta: str) -> None:
    """Python grows a string without copying it only while nothing else refers to it."""
    text, holder[field] = holder.get(field), ""
    text = text if isinstance(text, str) else ""
    text += delta
    holder[field] = text


def _number(text: str) -> float | None:
    """JavaScript has one kind of number, so 1.0 is an integer and a long one is rounded."""
    number = float(text)
    if number.is_integer() and abs(number) < 1e21:
        return int(Decimal(repr(number)))
    return number if math.isfinite(number) else None


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"JSON has no {word}")


javascript_decoder = partial(
    json.JSONDecoder, parse_float=_number, parse_int=_number, parse_constant=_refuse
)
