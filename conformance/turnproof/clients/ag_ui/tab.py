"""One thread of an AG-UI server, in a browser's tab."""

from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from functools import partial
from uuid import uuid4

from turnproof import protocol
from turnproof.base.placeholders import filled
from turnproof.clients.ag_ui.display import Display
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.clients.ag_ui.history import History
from turnproof.clients.ag_ui.post import RunPost
from turnproof.clients.ag_ui.questions import Interrupts, payload_for
from turnproof.clients.ag_ui.run import RunStream
from turnproof.clients.browser.frontend import Result
from turnproof.clients.browser.stream import Ending
from turnproof.clients.browser.tab import FIRST_EVENT_LIMIT_S, BrowserTab, Question, Site
from turnproof.clients.ledger import Ledger
from turnproof.clients.posting import Json, NoRun
from turnproof.verbs.runs.messages import TurnOutcome

_OUTCOMES: dict[str, TurnOutcome] = {"success": "completed", "cancelled": "cancelled"}
_MOST_LOGGED = 12


class AgUiTab(BrowserTab[Interrupts, RunStream]):
    def __init__(self, ledger: Ledger, name: str, site: Site, file: AgUiFile) -> None:
        super().__init__(ledger, name, site)
        self._file, self._history = file, History(state=deepcopy(file.state))
        self._display = Display(ledger, self._history, file)
        self._last_body: Json = {}
        self._answering: Interrupts | None = None

    def send(self, call: protocol.Send) -> None:
        """A message stops the Turn before it, and abandons what that has left open."""
        if self._file.cancel_url and self._is_streaming:
            with suppress(NoRun):
                self._cancel(self._file.cancel_url)
        self._give_up()
        with self.ledger.lock:
            self._history.add({"id": str(uuid4()), "role": "user", "content": call.text})
            self.ledger.begin_turn()
            self._begin(owed := self._untold, owed.abandoning if owed else [])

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

    def hang_up(self) -> None:
        """The next tab can still stop a run, if there is a route for that."""
        if self._file.cancel_url:
            self.disconnect()
        else:
            self._give_up()

    def _cancel(self, url: str) -> None:
        assert self._run is not None
        self._run.heard_from.wait(FIRST_EVENT_LIMIT_S)  # or it could overtake the run it is for
        self._stop, ids = "asked for", {"threadId": self.name, "runId": self._run.id}
        url = filled(url, self._site.values | {"thread_id": self.name, "run_id": self._run.id})
        RunPost(url, self._file.headers, ids).finish()

    def _begin(self, pause: Interrupts | None, entries: list[Json]) -> None:
        body = self._body(self._history.as_input(), pause, entries)
        if pause is not None:
            pause.sent = body
        self._last_body, self._answering = body, pause
        self._follow(self._post(body))

    def _send_answers(self, pause: Interrupts) -> None:
        self._begin(pause, pause.entries(pause.answers, self._file.answer))

    def _stale(self, pause: Interrupts, answers: dict[str, bool]) -> Json:
        return self._body(pause.input, pause, pause.entries(answers, self._file.answer))

    def _reconnect(self) -> None:
        self._answering = None
        self._follow(self._post_again(self._last_body))

    def _post_again(self, body: Json) -> RunStream:
        """AG-UI cannot re-enter a stream, and requires a new `runId` for a run that is repeated."""
        return self._post(body | {"runId": str(uuid4())})

    def _post(self, body: Json) -> RunStream:
        roles = [each["role"] for each in body["messages"][-_MOST_LOGGED:]]
        log = partial(self._log, f"AG-UI run {body['runId'][:6]}")
        log(f"POST with the messages [{' '.join(roles)}], resume {body.get('resume')}")
        post = RunPost(filled(self._file.url, self._site.values), self._file.headers, body)
        return RunStream(post, body["runId"], checks_order=self._file.checks_order, log=log)

    def _body(self, history: Json, pause: Interrupts | None, entries: list[Json]) -> Json:
        named = {"threadId": self.name, "runId": str(uuid4()), "protocolVersion": "1.0"}
        tools = [_offer_of(tool)] if (tool := self._site.frontend_tool) else []
        file = self._file
        usual = {"tools": tools, "context": file.context, "forwardedProps": file.forwarded_props}
        parent = {"parentRunId": pause.run} if pause and self._file.names_parent_run else {}
        return named | parent | usual | history | ({"resume": entries} if entries else {})

    def _texts(self) -> Iterable[tuple[str, str]]:
        return ((each["role"], str(each.get("content") or "")) for each in self._history.messages)

    def _hear(self, event: Json) -> None:
        self._history.apply(event)
        self._display.hear(event)
        if event["type"].startswith(("TOOL_CALL", "TEXT_MESSAGE")):
            self._settle(None)

    def _conclude(self, run: RunStream, ending: Ending, *, has_died: bool) -> None:
        if self._answering is not None and not run.has_started and self._stop is None:
            self._answering.sent = None  # the server has not taken it, so it is still owed
        if self._is_deaf:
            self._end_turn("cancelled", assumed=True)
        elif ending.kind == "success" and self._stop is None and (calls := self._frontend_calls()):
            self._run_in_the_tab(calls, lambda: self._begin(None, []))
        elif ending.interrupts:
            self._ask(Interrupts.of(run.id, ending.interrupts, self._history, self._file.answer))
            if self._stop == "asked for":
                self._end_turn("cancelled", assumed=True)
        elif ending.kind == "error" and self._stop == "asked for":
            self._end_turn("cancelled", ending.detail)  # allowed, if it cannot close in order
        elif ending.kind in _OUTCOMES or self._stop != "hung up":
            # A denial needs no result, since the client knows of it.
            has_denied = self._answering and not all(self._answering.answers.values())
            if ending.kind == "error" and not (has_denied or self._frontend_calls()):
                self._display.leave_calls_open()
            self._end_turn(_OUTCOMES.get(ending.kind, "failed"), ending.detail, assumed=has_died)

    def _frontend_calls(self) -> list[tuple[str, str]]:
        """A run that ends with such calls open has left them to the client."""
        tool, waiting = self._site.frontend_tool, self._history.open_calls()
        calls = (each for each in waiting if tool and each["function"]["name"] == tool.name)
        return [(each["id"], each["function"]["arguments"]) for each in calls]

    def _take_answer(self, question: Question, *, allow: bool) -> None:
        """Raises Inconclusive if there is no telling how to put it."""
        payload_for(question.request, self._file.answer, allow=allow)

    def _take_result(self, result: Result) -> None:
        message = {"id": str(uuid4()), "role": "tool", "toolCallId": result.call}
        error = {"error": result.text} if result.has_failed else {}
        self._history.add(message | {"content": result.text} | error)

    def _wind_up(self) -> protocol.Usage | None:
        return self._display.take_usage()


def _offer_of(tool: protocol.ShellTool) -> Json:
    properties = {name: {"type": _type_of(value)} for name, value in tool.arguments("").items()}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": tool.name, "description": "Does the job at this URL.", "parameters": schema}


def _type_of(value: object) -> str:
    return {bool: "boolean", int: "integer", list: "array"}.get(type(value), "string")
