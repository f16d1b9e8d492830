"""One thread in a browser's tab, which keeps its messages when the server is started again."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Literal, Protocol
from uuid import uuid4

from msgspec.structs import replace

from turnproof import protocol
from turnproof.base.placeholders import filled
from turnproof.clients.ag_ui.display import Display
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.clients.ag_ui.frontend import FrontendCalls, offer_of
from turnproof.clients.ag_ui.history import History
from turnproof.clients.ag_ui.post import RunPost
from turnproof.clients.ag_ui.questions import Pause, payload_for
from turnproof.clients.ag_ui.run import Ending, RunStream
from turnproof.clients.client import Conversation
from turnproof.clients.ledger import Ledger, said
from turnproof.clients.posting import Json, NoRun
from turnproof.hosts.port_host import PortHost
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof_reports.text import shorten, whole_characters

_OUTCOMES: dict[str, TurnOutcome] = {"success": "completed", "cancelled": "cancelled"}
_DRAIN_LIMIT_S, _FIRST_EVENT_LIMIT_S, _DYING_S, _SILENCE_S = 3.0, 3.0, 0.3, 0.15
_MOST_LOGGED, _MOST_LOOKS = 12, 10
_NOT_TOLD = "In AG-UI the server learns of a stop at a request only with the next message."


class Site(Protocol):
    """The server as it is now. After a restart it has another port."""

    preset: AgUiFile
    server: PortHost
    values: dict[str, str]
    frontend_tool: protocol.ShellTool | None


class Tab(Conversation):
    def __init__(self, ledger: Ledger, name: str, site: Site) -> None:
        super().__init__(ledger, name)
        self._site, self._file = site, site.preset
        self._history = History(state=deepcopy(self._file.state))
        self._display = Display(ledger, self._history, self._file)
        self._frontend: FrontendCalls | None = None
        self._last_body: Json = {}
        self._is_deaf = False
        """It hears nothing more of this Turn."""
        self._pauses: list[Pause] = []
        self._run: RunStream | None = None
        """The latest, apart from repeats."""
        self._repeats: list[RunStream] = []
        self._is_asking = False
        self._stop: Literal["hung up", "asked for"] | None = None

    def send(self, call: protocol.Send) -> None:
        """A message stops the Turn before it, and abandons what that has left open."""
        if self._file.cancel_url and self._is_streaming:
            with suppress(NoRun):
                self._cancel(self._file.cancel_url)
        self._give_up()
        with self.ledger.lock:
            self._history.add({"id": str(uuid4()), "role": "user", "content": call.text})
            self.ledger.begin_turn()
            owed = self._pauses[-1] if self._pauses and self._pauses[-1].sent is None else None
            self._begin(owed, owed.abandoning if owed else [])

    def stop(self) -> None:
        url = self._file.cancel_url
        if url and self._run:
            try:
                self._cancel(url)
            except NoRun:
                if self._is_streaming:  # only then must it know the run
                    raise
        if not (url and self._is_streaming):
            self._give_up()

    def answer(self, call: protocol.Permit) -> protocol.Operation | None:
        with self.ledger.lock:
            [pause] = [each for each in self._pauses if call.permission in each.questions]
            if pause.sent is not None:
                self._repeat(pause, call)
                return None
            if not self._is_asking or call.permission in pause.answers:
                raise protocol.Refused("unsupported", detail=_NOT_TOLD)
            shape = self._file.answer
            payload_for(pause.questions[call.permission].interrupt, shape, allow=call.allow)
            pause.answers[call.permission] = call.allow
            pause.operations.add(call.operation)
            self.ledger.close_requests(call.permission)
            if pause.unanswered:
                return None
            receipt = self.ledger.await_receipt(call.operation)
            self._begin(pause, pause.entries(pause.answers, shape))
            return receipt

    def hang_up(self) -> None:
        """The next tab can still stop a run, if there is a route for that."""
        if self._file.cancel_url:
            self.disconnect()
        else:
            self._give_up()

    def lose_link(self, *, resends: bool) -> None:
        """Between two runs there is no connection to lose."""
        if not self._is_streaming:
            return
        if not resends:
            self._is_deaf = True
            return
        self.disconnect()
        with self.ledger.lock:
            if self.ledger.live and not (self._is_asking or self._frontend):
                self._follow(self._last_body | {"runId": str(uuid4())}, None)

    def reopen(self) -> None:
        self.disconnect()
        self._settle(None)
        if not self._is_asking:
            self._end_turn("failed", "The server went down.", assumed=True)

    def disconnect(self) -> None:
        """What had been delivered by then stays."""
        self._stop = "hung up"
        with self.ledger.lock:
            self._take_frontend_results()
        for run in filter(None, [self._run, *self._repeats]):
            run.post.hang_up()
            run.over.wait(_DRAIN_LIMIT_S)

    def has_caught_up(self) -> bool:
        """Nothing says that a server has streamed all that it has, but that it falls silent."""
        for _ in range(_MOST_LOOKS):
            run = self._run
            before, is_over = (run.events, run.over.wait(_SILENCE_S)) if run else (0, True)
            if not self._site.server.responds():
                return False
            if is_over or (run and run.events == before):
                break
        return True

    def state(self) -> protocol.RunState:
        roles: Mapping[str, Literal["person", "agent"]] = {"user": "person", "assistant": "agent"}
        shown = (m for m in self._history.messages if m["role"] in roles and m.get("content"))
        lines = tuple(said(roles[each["role"]], str(each["content"])) for each in shown)
        state = replace(self.ledger.state(), transcript=lines)
        if all(each.over.is_set() for each in self._repeats):
            return state
        return replace(
            state, status="running", turns=(*state.turns, protocol.RunTurn(id="a repeat"))
        )

    @property
    def _is_streaming(self) -> bool:
        return self._run is not None and not self._run.over.is_set()

    def _give_up(self) -> None:
        self.disconnect()
        self._end_turn("cancelled", assumed=True)

    def _cancel(self, url: str) -> None:
        assert self._run is not None
        self._run.heard_from.wait(_FIRST_EVENT_LIMIT_S)  # or it could overtake the run it is for
        self._stop, ids = "asked for", {"threadId": self.name, "runId": self._run.id}
        url = filled(url, self._site.values | {"thread_id": self.name, "run_id": self._run.id})
        RunPost(url, self._file.headers, ids).finish()

    def _end_turn(
        self, outcome: TurnOutcome, detail: str | None = None, *, assumed: bool = False
    ) -> None:
        with self.ledger.lock:
            for turn in self.ledger.live[:1]:
                self._is_asking = self._is_deaf = False
                self._take_frontend_results()
                self.ledger.close_requests(*self.ledger.permissions)
                usage = self._display.end_turn()
                self.ledger.end_turn(turn, outcome, detail, assumed=assumed, usage=usage)

    def _begin(self, pause: Pause | None, entries: list[Json]) -> None:
        body = self._body(self._history.as_input(), pause, entries)
        if pause is not None:
            pause.sent = body
        self._follow(body, pause)

    def _follow(self, body: Json, pause: Pause | None) -> None:
        self._is_asking, self._stop, self._last_body = False, None, body
        self._run = run = self._post(body)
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
        server, roles = (
            self._site.server,
            [each["role"] for each in body["messages"][-_MOST_LOGGED:]],
        )

        def log(words: str) -> None:
            server.note(f"AG-UI run {body['runId'][:6]}: {whole_characters(shorten(words, 600))}")

        log(f"POST with the messages [{' '.join(roles)}], resume {body.get('resume')}")
        post = RunPost(filled(self._file.url, self._site.values), self._file.headers, body)
        return RunStream(post, body["runId"], checks_order=self._file.checks_order, log=log)

    def _body(self, history: Json, pause: Pause | None, entries: list[Json]) -> Json:
        named = {"threadId": self.name, "runId": str(uuid4()), "protocolVersion": "1.0"}
        tools = [offer_of(tool)] if (tool := self._site.frontend_tool) else []
        file = self._file
        usual = {"tools": tools, "context": file.context, "forwardedProps": file.forwarded_props}
        parent = {"parentRunId": pause.run} if pause and self._file.names_parent_run else {}
        return named | parent | usual | history | ({"resume": entries} if entries else {})

    def _on_event(self, run: RunStream, event: Json) -> None:
        with self.ledger.lock:
            if run is self._run and not self._is_deaf:
                self._history.apply(event)
                self._display.hear(event)
                if event["type"].startswith(("TOOL_CALL", "TEXT_MESSAGE")):
                    self._settle(None)

    def _on_end(self, run: RunStream, pause: Pause | None, ending: Ending) -> None:
        server, is_cut = self._site.server, ending.kind in ("truncated", "refused", "rejected")
        if is_cut and server.is_let_go:  # we have ended the server, and that is all it says
            return
        fault = server.how_it_ended(_DYING_S) if is_cut and self._stop != "hung up" else None
        detail = f"{ending.detail} {fault}" if fault else ending.detail
        with self.ledger.lock:
            if run is not self._run:
                return
            self._settle(detail if self._stop is None else None)
            if pause is not None and not run.has_started and self._stop is None:
                pause.sent = None  # the server has not taken it, so the entries are still owed
            if self._is_deaf:
                self._end_turn("cancelled", assumed=True)
            elif ending.kind == "success" and self._stop is None and self._run_frontend_calls():
                return
            elif ending.interrupts:
                asking = Pause.of(run.id, ending.interrupts, self._history, self._file.answer)
                self._pauses.append(asking)
                self._is_asking = True
                for name, question in asking.questions.items():
                    self.ledger.ask(question.shown, question.calls, name)
                if self._stop == "asked for":
                    self._end_turn("cancelled", assumed=True)
            elif ending.kind == "error" and self._stop == "asked for":
                self._end_turn("cancelled", detail)  # AG-UI allows it, if it cannot close in order
            elif ending.kind in _OUTCOMES or self._stop != "hung up":
                self._end_turn(_OUTCOMES.get(ending.kind, "failed"), detail, assumed=bool(fault))

    def _run_frontend_calls(self) -> bool:
        """A run that ends with such calls open has left them to the client. Gives if it has."""
        tool, waiting = self._site.frontend_tool, self._history.open_calls()
        calls = [each for each in waiting if tool and each["function"]["name"] == tool.name]

        def go_on() -> None:
            with self.ledger.lock:
                if self._frontend is started:
                    self._take_frontend_results()
                    self._begin(None, [])

        for each in calls:
            self.ledger.show_call(each["id"], each["function"]["arguments"], "handed-over")
        if tool and calls:
            self._frontend = started = FrontendCalls(tool, deepcopy(calls), go_on)
        return bool(calls)

    def _take_frontend_results(self) -> None:
        running, self._frontend = self._frontend, None
        for result in running.results() if running else ():
            self._history.add(result)

    def _settle(self, error: str | None) -> None:
        why = protocol.Refusal(problem="other", detail=whole_characters(error)) if error else None
        for operation in list(self.ledger.operations):
            self.ledger.settle(operation, why)
