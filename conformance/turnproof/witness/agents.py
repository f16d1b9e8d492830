"""What the witness's ACP agent reports, and the points at which a journey can hold it."""

import json
import socket
import threading
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from turnproof.timeline.events import MARKER, Event
from turnproof.timeline.recording import Recording
from turnproof.witness.listener import Listener, await_close, hang_up, program

Point = Literal["start", "cancel"]


@dataclass(kw_only=True, eq=False)
class Prompted(Event):
    """The witness's agent got a prompt. Its `message` is the last marker in it."""

    lane = "model"
    message: str | None

    def __str__(self) -> str:
        return f"its agent gets {self.message or 'a prompt'}"


class Agents:
    def __init__(self, news: threading.Event, model_url: str, recording: Recording) -> None:
        self.refused: tuple[str, ...] = ()
        """Which of `start`, `new` and `load` the agent fails at."""
        self.refusals = 0
        self.asks_together = False
        self.heard: list[str] = []
        self._news, self._recording = news, recording
        self._conversations: dict[str, list[str]] = defaultdict(list)
        self._holds: dict[str, threading.Event] = {}
        self._held: set[str] = set()
        self._lifelines: set[socket.socket] = set()
        self._listener = Listener(self._serve)
        self.command = program("agent", self._listener.port, self._listener.secret, model_url)

    def hold(self, point: Point) -> None:
        self._holds[point] = threading.Event()

    def is_held(self, point: Point) -> bool:
        return point in self._held

    def release(self, point: Point) -> None:
        self._held.discard(point)
        self._holds.pop(point).set()

    def crash(self) -> None:
        for lifeline in list(self._lifelines):
            hang_up(lifeline)

    def close(self) -> None:
        self._listener.close()
        for hold in self._holds.values():
            hold.set()

    def _serve(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            secret, event, conversation, text = json.loads(stream.readline())
        if secret != self._listener.secret:
            return
        if event == "prompt":
            message = next(reversed(MARKER.findall(text)), None)
            self._recording.add(Prompted(message=message), about=message)
            self.heard.append(text)
            self._conversations[conversation].append(text)
        if hold := self._holds.get(event):
            self._held.add(event)
            self._news.set()
            hold.wait()
        refuses = event in self.refused
        self.refusals += refuses
        answers = {"load": self._conversations[conversation], "prompt": self.asks_together}
        if event == "start":
            self._lifelines.add(connection)
        connection.sendall(json.dumps(None if refuses else answers.get(event, [])).encode() + b"\n")
        self._news.set()
        await_close(connection)
        self._lifelines.discard(connection)
