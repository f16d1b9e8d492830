"""One thread in a browser's tab. The tab outlives the server, so all that it knows is saved.

The first line of its file is what it knew at some moment, and each later line is an event since.
"""

import json
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

import msgspec

from turnproof import protocol
from turnproof.targets.ag_ui.file import ServerFile
from turnproof.targets.ag_ui.history import History
from turnproof.targets.ag_ui.post import Json, Post, as_json
from turnproof.targets.ag_ui.questions import Pause, payload_for
from turnproof.targets.ag_ui.run import Ending, RunStream, log
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof_reports.text import whole_characters

_OUTCOMES: dict[str, TurnOutcome] = {"success": "completed", "cancelled": "cancelled"}
_MOST_SHOWN = 4000  # of a message's characters, since each read of the Run is on record
_DRAIN_LIMIT_S, _MOST_LOGGED = 3.0, 12
_NOT_TOLD = "In AG-UI the server learns of a stop at a request only with the next message."


class _Saved(msgspec.Struct):
    thread: str
    history: History = msgspec.field(default_factory=History)
    turns: list[protocol.RunTurn] = []
    pauses: list[Pause] = []
    is_asking: bool = False


class Tab:
    def __init__(
        self, path: Path, file: ServerFile, url: str, server_fault: Callable[[], str | None]
    ) -> None:
        self._path, self._file, self._url, self._server_fault = path, file, url, server_fault
        self._lock = threading.RLock()
        self._saved = _Saved(str(uuid4()))
        self._operations: dict[str, protocol.Operation] = {}
        self._repeats: list[RunStream] = []
        self._stop: str | None = None
        self.run: RunStream | None = None
        """The latest, apart from repeats."""
        if path.exists():
            first, *events, _cut_by_a_kill = path.read_bytes().split(b"\n")
            self._saved = msgspec.convert(json.loads(first), _Saved)
            for event in events:
                self._saved.history.apply(json.loads(event))
            self._save()
            if not self._saved.is_asking:
                self.end_turn("failed", "The server went down.")

    @property
    def thread(self) -> str:
        return self._saved.thread

    @property
    def live(self) -> str | None:
        return next((turn.id for turn in self._saved.turns if turn.outcome is None), None)

    @property
    def is_streaming(self) -> bool:
        return self.run is not None and not self.run.over.is_set()

    def send(self, text: str, turn: str) -> None:
        """A message stops the Turn before it, and abandons what that has left open."""
        self.stop()
        with self._lock:
            saved = self._saved
            saved.history.add({"id": str(uuid4()), "role": "user", "content": text})
            saved.turns.append(protocol.RunTurn(id=turn))
            owed = saved.pauses[-1] if saved.pauses and saved.pauses[-1].sent is None else None
            self._begin(owed, owed.abandoning if owed else [])

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        with self._lock:
            saved, applied = self._saved, protocol.Operation(id=call.operation, status="applied")
            [pause] = [each for each in saved.pauses if call.permission in each.questions]
            if pause.sent is not None:
                self._repeat(pause, call)
                return applied
            if not saved.is_asking or call.permission in pause.answers:
                raise protocol.Refused("unsupported", detail=_NOT_TOLD)
            shape = self._file.answer
            payload_for(pause.questions[call.permission].interrupt, shape, allow=call.allow)
            pause.answers[call.permission] = call.allow
            pause.operations.add(call.operation)
            if pause.unanswered:
                self._save()
                return applied
            self._operations[call.operation] = protocol.Operation(id=applied.id, status="pending")
            self._begin(pause, pause.entries(pause.answers, shape))
            return self._operations[call.operation]

    def stop(self) -> None:
        """Closes the connection. What had been delivered by then stays."""
        self.hang_up()
        self.end_turn("cancelled")

    def hang_up(self) -> None:
        self._stop = "hung up"
        for run in filter(None, [self.run, *self._repeats]):
            run.post.hang_up()
            run.over.wait(_DRAIN_LIMIT_S)

    def expect_a_cancel(self) -> None:
        self._stop = "asked for"

    def end_turn(self, outcome: TurnOutcome, detail: str | None = None) -> None:
        with self._lock:
            if live := self.live:
                detail = detail and whole_characters(detail)
                self._saved.turns[-1] = protocol.RunTurn(id=live, outcome=outcome, detail=detail)
                self._saved.is_asking = False
                self._save()

    def state(self) -> protocol.RunState:
        with self._lock:
            saved = self._saved
            pause = saved.pauses[-1] if saved.is_asking else Pause({}, {})
            repeats = [
                protocol.RunTurn(id="a repeat") for r in self._repeats if not r.over.is_set()
            ]
            return protocol.RunState(
                status="running" if self.live or repeats else "blocked",
                turns=(*saved.turns, *repeats),
                permissions=tuple(
                    protocol.Permission(id=name, call=asked.shown, calls=asked.calls)
                    for name, asked in pause.questions.items()
                    if name in pause.unanswered
                ),
                transcript=tuple(
                    protocol.Said(
                        role="person" if each["role"] == "user" else "agent",
                        text=whole_characters(str(each["content"])[-_MOST_SHOWN:]),
                    )
                    for each in saved.history.messages
                    if each["role"] in ("user", "assistant") and each.get("content")
                ),
                operations=tuple(self._operations.values()),
            )

    def _begin(self, pause: Pause | None, entries: list[Json]) -> None:
        body = self._body(self._saved.history.as_input(), pause, entries)
        if pause is not None:
            pause.sent = body
        self._saved.is_asking, self._stop = False, None
        self._save()
        self.run = run = self._post(body)
        run.follow(partial(self._on_event, run), partial(self._on_end, run, pause))

    def _repeat(self, pause: Pause, call: protocol.Permit) -> None:
        """A retry has the same input, and any other answer comes from a stale tab.

        AG-UI cannot re-enter a stream, and requires a new `runId` for a run that is sent again.
        """
        entries = pause.entries(pause.answers | {call.permission: call.allow}, self._file.answer)
        is_a_retry = call.operation in pause.operations
        body = pause.sent if pause.sent and is_a_retry else self._body(pause.input, pause, entries)
        self._repeats.append(run := self._post(body | {"runId": str(uuid4())}))
        run.follow(lambda _: None, lambda _: None)

    def _post(self, body: Json) -> RunStream:
        roles = " ".join(each["role"] for each in body["messages"][-_MOST_LOGGED:])
        log(body["runId"], f"POST with the messages [{roles}], resume {body.get('resume')}")
        post = Post(self._url, self._file.headers, body)
        return RunStream(post, body["runId"], checks_order=self._file.checks_order)

    def _body(self, history: Json, pause: Pause | None, entries: list[Json]) -> Json:
        named = {"threadId": self.thread, "runId": str(uuid4()), "protocolVersion": "1.0"}
        usual = {"tools": [], "context": [], "forwardedProps": self._file.forwarded_props}
        parent = {"parentRunId": pause.run} if pause and self._file.names_parent_run else {}
        return named | parent | usual | history | ({"resume": entries} if entries else {})

    def _on_event(self, run: RunStream, event: Json) -> None:
        with self._lock:
            line = as_json(event)  # before the history takes it and changes its parts
            if run is self.run and self._saved.history.apply(event):
                with self._path.open("ab") as file:
                    file.write(line + b"\n")
                if event["type"].startswith(("TOOL_CALL", "TEXT_MESSAGE")):
                    self._settle(None)

    def _on_end(self, run: RunStream, pause: Pause | None, ending: Ending) -> None:
        is_cut = ending.kind in ("truncated", "refused", "rejected") and self._stop != "hung up"
        fault = self._server_fault() if is_cut else None
        detail = f"{ending.detail} {fault}" if fault else ending.detail
        with self._lock:
            if run is not self.run:
                return
            self._settle(detail if self._stop is None else None)
            if pause is not None and not run.has_started and self._stop is None:
                pause.sent = None  # the server has not taken it, so the entries are still owed
            if ending.interrupts:
                saved = self._saved
                shape = self._file.answer
                saved.pauses.append(Pause.of(run.id, ending.interrupts, saved.history, shape))
                saved.is_asking = True
                self._save()
                if self._stop == "asked for":
                    self.end_turn("cancelled")
            elif ending.kind == "error" and self._stop == "asked for":
                self.end_turn("cancelled", detail)  # AG-UI allows it, if it cannot close in order
            elif ending.kind in _OUTCOMES or self._stop != "hung up":
                self.end_turn(_OUTCOMES.get(ending.kind, "failed"), detail)

    def _settle(self, error: str | None) -> None:
        reason = (
            protocol.Refusal(problem="other", detail=whole_characters(error)) if error else None
        )
        for name, operation in self._operations.items():
            if operation.status == "pending":
                self._operations[name] = protocol.Operation(
                    id=name, status="not-applied" if error else "applied", reason=reason
                )

    def _save(self) -> None:
        (draft := self._path.with_suffix(".new")).write_bytes(as_json(self._saved) + b"\n")
        draft.replace(self._path)
