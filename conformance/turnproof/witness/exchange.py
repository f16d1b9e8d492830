"""One request to the model, and its answer as the journey writes it.

The request is held open while the journey decides what the model does next. So a journey can stop a
Turn, or break the stream, at an exact point of the answer with no guess about timing. The request's
`ModelFormat` turns each piece into that provider's events.
"""

import base64
import json
import os
import queue
import re
import socket
import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Literal

from turnproof.timeline.events import (
    TOOL_NAME,
    Called,
    Ending,
    Event,
    HungUp,
    Replied,
    Requested,
    Spoke,
)
from turnproof.timeline.recording import Recording
from turnproof.timeline.request import Part
from turnproof.wire.messages import ShellTool
from turnproof.witness import http
from turnproof.witness.markers import sends_in
from turnproof.witness.model_format import (
    NEAREST,
    Dialect,
    Events,
    Finish,
    ModelError,
    ModelFormat,
    as_json,
)

Breakage = Literal["drop", "early-end", "error-event", "garbled"]
Framing = Literal[
    "plain", "bytes", "comments", "crlf", "crlf-in-bytes", "at-once", "letters", Dialect,
]  # fmt: skip
THOUGHT = "  First I look, naïvely.\nThen I act. \n"
"""Its white space and its accent tempt a runtime to tidy it."""

# Within a character or a line's end, so that the client most likely reads the first byte alone.
_PAUSE_S = 0.002
_PIECE = 7
_HALF_AN_EVENT = b'data: {"type": "\n\n'
_PROXY_PAGE = "<html><head><title>{} {}</title></head><body>{}</body></html>"
_OF_A_PROXY = {"bad-gateway": 502, "overload": 503, "forbidden": 403}


class Exchange:
    """Writing never blocks the journey, and whatever comes after the end is dropped."""

    def __init__(
        self,
        connection: socket.socket,
        answer: ModelFormat,
        tool: ShellTool,
        recording: Recording,
        delegated: Collection[str] = (),
    ) -> None:
        self.format, self.request = answer, recording.own_calls.named_request(answer.request)
        self.objections = list(answer.objections())
        sends = sends_in(self.request, delegated)
        self.markers = [each.marker for each in sends]
        self.marker = self.markers[-1] if sends else None
        self.since_marker = self.request.messages[sends[-1].message + 1 :] if sends else ()
        self.arrived = time.monotonic()
        self.ended_at = self.arrived
        self.ending: str | None = None
        """How the answer ended, in a few words."""
        self.is_side_request = self.was_answered = self.was_refused_as_invalid = False
        self.closed = False
        """The client has closed the connection."""
        self.framing: Framing = "plain"
        self.repeats_ids = False
        self._tool, self._recording = tool, recording
        self.requested = Requested(request=self.request, messages=self.markers)
        self._spoke: Spoke | None = None
        self._has_headers = self._has_begun = False
        self._open: Part | None = None
        self._complete: Callable[[], None] = lambda: None
        self._cut_call: tuple[str, str] | None = None
        self._held_back = b""
        self._pending: queue.Queue[bytes | None] = queue.Queue()
        self.writer = threading.Thread(target=self._write, args=[connection], daemon=True)
        self.writer.start()

    @property
    def is_sent(self) -> bool:
        return not self._pending.unfinished_tasks

    def record_arrival(self, *, is_delegated: bool, is_opening: bool) -> None:
        event = self.requested
        event.objections, event.is_side_request = self.objections, self.is_side_request
        event.is_delegated, event.is_opening = is_delegated, is_opening
        self._recording.add(event, about=self.marker)

    def say(self, text: str) -> None:
        is_speaking = self._open is not None and self._open.kind == "text"
        if self._spoke is None or not is_speaking:
            self._spoke = Spoke(requested=self.requested)
            self._record(self._spoke)
        _lengthen(self._spoke, "" if self.closed or self.ending else text)
        part = self._open if self._open and is_speaking else self._begin(Part("text"))
        for piece in text if self.framing == "letters" else [text]:
            self._extend(part, piece)

    def speak(self, more: Sequence[str] = ()) -> None:
        """Says a few pieces between two words of its own. One is blank, and two are the same."""
        first, last = (self._recording.new_name("word", 4) for _ in range(2))
        self._spoke = None  # a client may put a notice of its own wherever the model pauses
        for piece in (first, " ", "la", "la", " naïve 🙂 ", *more, f"{last}. "):
            self.say(piece)
        self._spoke = None

    def think(self, text: str, *, is_whole: bool = True) -> str:
        """Gives the signature, which the client gets when the reasoning is whole."""
        signature = base64.b64encode(os.urandom(18).hex().encode()).decode()
        self._extend(self._begin(Part("reasoning", signature=signature)), text)
        if is_whole:
            self._close_part()
        return signature

    def shell_call(self, command: str) -> tuple[str, str]:
        """The name and the arguments, with the command last."""
        return self._tool.name, as_json(self._tool.arguments(command))

    def call(self, calls: Sequence[tuple[str, str]], *, is_whole: bool = True) -> None:
        """Streams these calls in pieces. Each is a name and the text of its arguments."""
        for name, text in calls:
            self._record_call(name, text, is_whole=is_whole)
        size = 1 if self.framing == "letters" else _PIECE
        pieces = [(name, _pieces(text, size)) for name, text in calls]
        if self.format.interleaves_calls and self.framing != "plain":
            parts = [self._begin_call(name) for name, _ in pieces]
            while any(rest for _, rest in pieces):
                for part, (_, rest) in zip(parts, pieces, strict=True):
                    self._extend(part, rest.pop(0) if rest else "")
        else:
            for name, rest in pieces:
                part = self._begin_call(name)
                for text in rest if self.framing != "plain" else ["".join(rest)]:
                    self._extend(part, text)
        if is_whole:
            self._close_part()

    def begin_call(self, name: str, arguments: str, lacking: int = 2) -> None:
        """It stops where its last value does, so a client that closes the JSON has all of that."""
        self._cut_call, end = (name, arguments), len(arguments.rstrip('"]}'))
        lacking = len(arguments) - end if lacking > 1 else lacking
        if self.format.streams_arguments:
            self.call([(name, arguments[:-lacking])], is_whole=False)
            self._complete = partial(self._extend, self.format.parts[-1], arguments[-lacking:])
            return
        self.call([(name, arguments)], is_whole=False)
        event = b"".join(map(self._framed, self.format.done(self.format.parts[-1], is_whole=True)))
        last_word = re.findall(r"\w+", arguments)[-1].encode()
        cut, self._open = event.rindex(last_word) + len(last_word), None
        self._send_bytes(event[:cut])
        self._complete = partial(self._send_bytes, event[cut:])

    def add_to_call(self, text: str) -> None:
        """Streams more of the arguments of the call that was begun."""
        self._extend(self.format.parts[-1], text)

    def finish(self, calls: Sequence[str | tuple[str, str]] = ()) -> None:
        """Ends the answer with these calls. Each is a command, or a name and its arguments."""
        if self._cut_call is not None:
            self._record_call(*self._cut_call, is_whole=True)
        self._complete()
        self.call([self.shell_call(each) if isinstance(each, str) else each for each in calls])
        self.end("calls" if any(part.kind == "call" for part in self.format.parts) else "stop")

    def send_the_headers(self) -> None:
        """Sends no event with them."""
        if self.request.streams and not self._has_headers:
            self._has_headers = True
            self._pending.put(http.stream_head(self.format.headers(200, None)))

    def begin_to_end(self) -> bool:
        """Says why the answer ends, and holds the rest. False if one event would say it all."""
        self._close_part()
        first, *rest = self.format.closing("stop")
        self._send([first] if rest else ())
        return bool(rest)

    def end(self, finish: Finish) -> None:
        is_empty = not any(p.text.strip() for p in self.format.parts if p.kind != "reasoning")
        self._record_reply(("empty" if is_empty else "answer") if finish == "stop" else finish)
        self._close_part(is_whole=finish != "length")
        self._send(self.format.closing(finish))
        self.was_answered |= self.ending is None
        words = {"stop": "an answer", "calls": "tool calls", "length": "cut off by its length"}
        if self.request.streams:
            self._end(words[finish], http.LAST_CHUNK)
        else:
            self._end(words[finish], self._response(200, self.format.whole(finish)))

    def refuse(self, kind: ModelError, words: str, wait_s: int | None = None) -> int | None:
        """Sends the provider's error. It cannot follow a stream's start: then the connection drops.

        Gives the wait that it has asked for, if the provider names one with this error.
        """
        kind = kind if kind in self.format.more_errors else NEAREST.get(kind, kind)
        wait_s = wait_s if kind in self.format.asks_to_wait_on else None
        if self._has_headers:
            self.break_off("drop")
            return wait_s
        self._record_reply("error", kind, wait_s)
        is_proxied = self.format.is_talkative and self.format.has_dialects
        has_accepted = self.format.dialect == "gateway"  # it says 200 before it asks the provider
        # A proxy in front of the provider answers in HTML.
        if (is_proxied or kind == "bad-gateway") and (status := _OF_A_PROXY.get(kind)):
            page = _PROXY_PAGE.format(status, HTTPStatus(status).phrase, words)
            waits = {} if wait_s is None else self.format.wait_headers(wait_s)
            headers = {"Content-Type": "text/html", **waits}
            self._end(f"{status}, {kind}", http.response(status, page, headers))
        elif self.request.streams and (has_accepted or kind in self.format.errors_in_stream):
            self._send(self.format.failing(kind, words))
            self._end(f"an error event, {kind}", http.LAST_CHUNK)
        else:
            status, body = self.format.error(kind, words, wait_s)
            self._end(f"{status}, {kind}", self._response(status, body, wait_s))
        return wait_s

    def refuse_as_invalid(self) -> None:
        """Sends the provider's error for the first of its objections."""
        self.was_refused_as_invalid = True
        self._record_reply("error", "invalid-request")
        status, body = self.format.refusal(self.objections[0])
        self._end(f"{status}, bad-request", self._response(status, body))

    def break_off(self, how: Breakage) -> None:
        """Ends the answer with no closing event. One that is not streamed can only be dropped."""
        # Before its first byte a drop is a passing error, and later it is a broken stream.
        has_a_start = self.request.streams and (self._has_headers or how != "drop")
        self._record_reply("broken" if has_a_start else "error", how)
        if not self.request.streams:
            whole = self._response(200, self.format.whole("stop"))
            self._end("a dropped connection", whole[:-9] if self.format.parts else b"")
        elif how == "drop":
            self._end("a dropped connection", b"")
        elif how == "garbled":
            self._send([_HALF_AN_EVENT])
            self._end("a stream that ends in half an event", http.LAST_CHUNK)
        else:
            errs = how == "error-event"
            self._send(self.format.failing("server-error", "(witness-error-event)") if errs else ())
            self._end("an error event" if errs else "a stream that ends early", http.LAST_CHUNK)

    def fail(self) -> None:
        self.refuse("bad-request", "The model refuses.")

    def close(self) -> None:
        self._record(HungUp(requested=self.requested, tokens=self.format.tokens))
        self.closed = True
        self._pending.put(None)

    def _record(self, event: Event) -> None:
        """It is on record before it is sent. What is written after the end reaches nobody."""
        if not (self.closed or self.ending):
            event.conversation = self.requested.conversation
            self._recording.add(event)

    def _record_reply(
        self, ending: Ending, error: str | None = None, wait_s: int | None = None
    ) -> None:
        reply = Replied(requested=self.requested, ending=ending, error=error, wait_s=wait_s)
        if wait_s and self.format.spelling != "seconds":
            name, value = next(iter(self.format.wait_headers(wait_s).items()))
            reply.wait_in_words = f"{name}: {value}"
        reply.tokens, reply.shares = self.format.tokens, self.format.shares
        reply.reports_usage = self.format.reports_usage and error is None
        self._record(reply)

    def _record_call(self, name: str, arguments: str, *, is_whole: bool) -> None:
        for tool in dict.fromkeys(
            TOOL_NAME.findall(self._recording.own_calls.named(arguments))
        ) or [name]:
            self._recording.owners[tool] = self.requested.conversation
            called = Called(requested=self.requested, tool=tool, function=name)
            called.wire = "a tool call", f"{name} {arguments}"
            if not (is_whole and _is_an_object(arguments)):
                called.flaw = "malformed" if is_whole else "cut"
            elif name not in (self._tool.name, *self.request.tools):
                called.flaw = "unknown"
            self._record(called)

    def _response(self, status: int, body: object, wait_s: int | None = None) -> bytes:
        return http.response(status, as_json(body), self.format.headers(status, wait_s))

    def _begin_call(self, name: str) -> Part:
        is_counted = self.repeats_ids and self.format.takes_repeated_ids
        call_id = f"call_{'' if is_counted else self.format.id}{len(self.format.parts)}"
        return self._begin(Part("call", id=call_id, name=name))

    def _begin(self, part: Part) -> Part:
        self._close_part()
        self._send(())
        self.format.parts.append(part)
        self._send(self.format.begun(part))
        self._open = part
        return part

    def _extend(self, part: Part, text: str) -> None:
        _lengthen(part, text)
        self._send(self.format.more(part, text) if text else ())

    def _close_part(self, *, is_whole: bool = True) -> None:
        if (part := self._open) is not None:
            self._open = None
            self._send(self.format.done(part, is_whole=is_whole))

    def _send(self, events: Events) -> None:
        """The events are made in any case, since a format keeps note of what it has issued."""
        opening = () if self._has_begun else self.format.opening()
        self._send_bytes(b"".join(map(self._framed, [*opening, *events])))

    def _send_bytes(self, data: bytes) -> None:
        if not self.request.streams or self.ending is not None:
            return
        self.send_the_headers()
        self._has_begun = True
        if self.framing == "at-once":
            self._held_back += data
        elif self.framing.endswith("bytes"):
            for byte in data:
                self._pending.put(http.chunk(bytes([byte])))
        elif data:
            self._pending.put(http.chunk(data))

    def _framed(self, event: object) -> bytes:
        if isinstance(event, bytes):
            return event
        if packed := self.format.packed(event):
            return packed
        field = "data:" if self.framing == "nulls" else "data: "
        lines = [field + (event if isinstance(event, str) else as_json(event)), "", ""]
        if self.format.names_events and isinstance(event, dict):
            lines.insert(0, f"event: {event['type']}")
        if self.framing == "comments" and self.format.has_comments:
            lines = [": still there", "", ": and here", *lines]
        return ("\r\n" if "crlf" in self.framing else "\n").join(lines).encode(errors="replace")

    def _end(self, ending: str, data: bytes) -> None:
        if self.ending is None:
            self.ending, self.ended_at = ending, time.monotonic()
            self._pending.put((http.chunk(self._held_back) if self._held_back else b"") + data)
            self._pending.put(None)

    def _write(self, connection: socket.socket) -> None:
        with suppress(OSError):
            while (data := self._pending.get()) is not None:
                connection.sendall(data)
                is_a_byte = self.framing.endswith("bytes") and data.startswith(b"1\r\n")
                if is_a_byte and (data[3] >= 0xC0 or data[3:4] == b"\r"):
                    time.sleep(_PAUSE_S)
                self._pending.task_done()
            connection.shutdown(socket.SHUT_WR)


def _lengthen(holder: Spoke | Part, more: str) -> None:
    """Python grows a string without copying it only while nothing else refers to it."""
    text, holder.text = holder.text, ""
    text += more
    holder.text = text


def _is_an_object(arguments: str) -> bool:
    with suppress(ValueError):
        return isinstance(json.loads(arguments), dict)
    return False


def _pieces(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]
