"""One conversation in a browser's tab, which keeps its messages when the server is restarted.

A Turn is a chain of requests. A response may end with questions for the person or with calls for
the tab to run, and the next request carries the answers. The protocol's own tab says what is in
each request, and what each ending means.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Generic, Literal, Protocol, TypeVar
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from turnproof import protocol
from turnproof.clients.browser.frontend import FrontendCalls, Result
from turnproof.clients.browser.stream import Ending, Stream
from turnproof.clients.client import Conversation
from turnproof.clients.ledger import Ledger, said
from turnproof.clients.posting import Json
from turnproof.hosts.port_host import PortHost
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof_reports.text import shorten, whole_characters

FIRST_EVENT_LIMIT_S = 3.0
_DRAIN_LIMIT_S, _DYING_S, _SILENCE_S = 3.0, 0.3, 0.15
_MOST_LOOKS, _MOST_LOGGED = 10, 600
_NOT_TOLD = "The server learns of a stop at a request only with the next message."


class Site(Protocol):
    """The server as it is now. After a restart it has another port."""

    server: PortHost
    values: dict[str, str]
    frontend_tool: protocol.ShellTool | None


class Question(msgspec.Struct):
    request: Json
    """As the server has sent it."""
    shown: str
    calls: int = 1


class Pause(msgspec.Struct):
    """The questions that a response has ended with. The Turn goes on once each has an answer."""

    questions: dict[str, Question]
    input: Json
    """The conversation as it was then, which a stale tab would still send."""
    answers: dict[str, bool] = {}
    operations: set[str] = set()
    sent: Json | None = None
    """The request that told the server, once there is one."""


def named(questions: Iterable[Question]) -> dict[str, Question]:
    return {f"ask-{uuid4().hex[:6]}": question for question in questions}


_Pause = TypeVar("_Pause", bound=Pause)
_Stream = TypeVar("_Stream", bound=Stream)


class BrowserTab(Conversation, Generic[_Pause, _Stream]):
    def __init__(self, ledger: Ledger, name: str, site: Site) -> None:
        super().__init__(ledger, name)
        self._site = site
        self._frontend: FrontendCalls | None = None
        self._is_deaf = False
        """It hears nothing more of this Turn."""
        self._pauses: list[_Pause] = []
        self._run: _Stream | None = None
        """The latest, apart from repeats."""
        self._repeats: list[_Stream] = []
        self._is_asking = False
        self._stop: Literal["hung up", "asked for"] | None = None

    def answer(self, call: protocol.Permit) -> protocol.Operation | None:
        with self.ledger.lock:
            [pause] = [each for each in self._pauses if call.permission in each.questions]
            if pause.sent is not None:
                # A retry has the same input, and any other answer comes from a stale tab.
                answers = pause.answers | {call.permission: call.allow}
                is_a_retry = call.operation in pause.operations
                run = self._post_again(pause.sent if is_a_retry else self._stale(pause, answers))
                self._repeats.append(run)
                run.follow(lambda _: None, lambda _: None)
                return None
            if not self._is_asking or call.permission in pause.answers:
                raise protocol.Refused("unsupported", detail=_NOT_TOLD)
            self._take_answer(pause.questions[call.permission], allow=call.allow)
            pause.answers[call.permission] = call.allow
            pause.operations.add(call.operation)
            self.ledger.close_requests(call.permission)
            if len(pause.answers) < len(pause.questions):
                return None
            self.ledger.await_receipt(call.operation)
            self._send_answers(pause)
            return self.ledger.operations[call.operation]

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
                self._reconnect()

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
        lines = tuple(
            said("person" if role == "user" else "agent", text)
            for role, text in self._texts()
            if text and role in ("user", "assistant")
        )
        state = replace(self.ledger.state(), transcript=lines)
        if all(each.over.is_set() for each in self._repeats):
            return state
        return replace(
            state, status="running", turns=(*state.turns, protocol.RunTurn(id="a repeat"))
        )

    @property
    def _is_streaming(self) -> bool:
        return self._run is not None and not self._run.over.is_set()

    @property
    def _untold(self) -> _Pause | None:
        """The latest questions, if the server has not heard what became of them."""
        return self._pauses[-1] if self._pauses and self._pauses[-1].sent is None else None

    def _give_up(self) -> None:
        self.disconnect()
        self._end_turn("cancelled", assumed=True)

    def _end_turn(
        self, outcome: TurnOutcome, detail: str | None = None, *, assumed: bool = False
    ) -> None:
        with self.ledger.lock:
            for turn in self.ledger.live[:1]:
                self._is_asking = self._is_deaf = False
                self._take_frontend_results()
                self.ledger.close_requests(*self.ledger.permissions)
                usage = self._wind_up()
                # What came piece by piece may since have been added to, or taken back.
                answers = (text for role, text in self._texts() if role == "assistant")
                self.ledger.show_all("\n".join(answers))
                self.ledger.end_turn(turn, outcome, detail, assumed=assumed, usage=usage)

    def _follow(self, run: _Stream) -> None:
        self._is_asking, self._stop, self._run = False, None, run
        run.follow(partial(self._on_event, run), partial(self._on_end, run))

    def _on_event(self, run: _Stream, event: Json) -> None:
        with self.ledger.lock:
            if run is self._run and not self._is_deaf:
                self._hear(event)

    def _on_end(self, run: _Stream, ending: Ending) -> None:
        server, is_cut = self._site.server, ending.kind in ("truncated", "refused", "rejected")
        if is_cut and server.is_let_go:  # we have ended the server, and that is all it says
            return
        fault = server.how_it_ended(_DYING_S) if is_cut and self._stop != "hung up" else None
        detail = f"{ending.detail} {fault}" if fault else ending.detail
        with self.ledger.lock:
            if run is self._run:
                self._settle(detail if self._stop is None else None)
                self._conclude(run, ending._replace(detail=detail), has_died=bool(fault))

    def _ask(self, pause: _Pause) -> None:
        self._pauses.append(pause)
        self._is_asking = True
        for name, question in pause.questions.items():
            self.ledger.ask(question.shown, question.calls, name)

    def _run_in_the_tab(self, calls: Sequence[tuple[str, str]], then: Callable[[], None]) -> None:
        """Each is the id and the arguments of a call of the frontend tool."""

        def go_on() -> None:
            with self.ledger.lock:
                if self._frontend is started:
                    self._take_frontend_results()
                    then()

        for name, arguments in calls:
            self.ledger.show_call(name, arguments, "handed-over")
        assert self._site.frontend_tool is not None
        self._frontend = started = FrontendCalls(self._site.frontend_tool, calls, go_on)

    def _take_frontend_results(self) -> None:
        running, self._frontend = self._frontend, None
        for result in running.results() if running else ():
            self._take_result(result)

    def _settle(self, error: str | None) -> None:
        why = protocol.Refusal(problem="other", detail=whole_characters(error)) if error else None
        for operation in list(self.ledger.operations):
            self.ledger.settle(operation, why)

    def _log(self, request: str, words: str) -> None:
        self._site.server.note(f"{request}: {whole_characters(shorten(words, _MOST_LOGGED))}")

    def _texts(self) -> Iterable[tuple[str, str]]:
        """The role and the text of each message."""
        raise NotImplementedError

    def _hear(self, event: Json) -> None:
        raise NotImplementedError

    def _conclude(self, run: _Stream, ending: Ending, *, has_died: bool) -> None:
        """The latest response is over. The Turn ends, asks, or goes on."""
        raise NotImplementedError

    def _take_answer(self, question: Question, *, allow: bool) -> None:
        raise NotImplementedError

    def _take_result(self, result: Result) -> None:
        raise NotImplementedError

    def _send_answers(self, pause: _Pause) -> None:
        raise NotImplementedError

    def _stale(self, pause: _Pause, answers: dict[str, bool]) -> Json:
        """What a tab sends that has stood still since that pause. It denies the rest."""
        raise NotImplementedError

    def _post_again(self, body: Json) -> _Stream:
        raise NotImplementedError

    def _reconnect(self) -> None:
        """The connection was lost in the middle of a response."""
        raise NotImplementedError

    def _wind_up(self) -> protocol.Usage | None:
        """The Turn is about to end. Gives its usage, if the protocol reports that."""
        raise NotImplementedError
