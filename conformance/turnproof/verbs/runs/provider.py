"""The model's provider over several rounds and Turns."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from msgspec.structs import replace

from turnproof.base.errors import Inconclusive, NoSuchThing, Unreadable
from turnproof.session.driver import Driver
from turnproof.session.session import Session
from turnproof.timeline.events import EpisodeBegan, GaveUp
from turnproof.timeline.request import ModelRequest
from turnproof.verbs.runs.driver import Allow, Run
from turnproof.verbs.runs.messages import RunState, TurnOutcome
from turnproof.verbs.runs.turn import Turn
from turnproof.witness.driver import marker_of
from turnproof.witness.exchange import Exchange
from turnproof.witness.model_format import ModelError
from turnproof.witness.record import objection_lines
from turnproof.witness.tools import Tool
from turnproof_reports.text import count


class NextMessage(NamedTuple):
    came: str
    """`answered`, or what went wrong."""
    request: ModelRequest | None


class Provider(Driver):
    """Scripts a Turn round by round, and says what the provider made of its requests."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.run = session.driver(Run)
        """The session's `Run`."""
        self._model, self._note = self.run.witness.model, self.run.witness.note
        self._gave_up_on: Inconclusive | None = None

    def open(self) -> None:
        self.run.open()

    def be_strict(self) -> None:
        """From now on the model answers 400 to what its provider would refuse."""
        self._model.is_strict = True

    def be_another_server(self) -> None:
        """From now on the model has the habits of the `talkative-server` of generated cases."""
        self._model.is_talkative = True

    def set_limits(self, *, steps: int | None = None, silence_s: int | None = None) -> None:
        """Opens again, with that `step_limit` and `stream_timeout_s` for the target."""
        witness = self.run.witness
        witness.address = replace(witness.address, step_limit=steps, stream_timeout_s=silence_s)
        self.run.reopen()

    def add_mcp_server(self, transport: Literal["stdio", "http"]) -> None:
        """Opens again, with the witness's MCP server for the target."""
        witness = self.run.witness
        witness.address = replace(witness.address, mcp=(witness.mcp_server(transport),))
        self.run.reopen()

    def use_its_own_step_limit(self) -> None:
        """Opens a new folder, where the target has the step limit that it comes with."""
        witness = self.run.witness
        witness.address = replace(witness.address, step_limit=0)
        try:
            self.run.new_goal()
        except NoSuchThing as absent:
            raise Inconclusive(
                f"Nothing shows what the target does by default. {absent.cause}",
                "Give its preset a default-step-limit.",
            ) from None

    def run_tools_in_the_client(self) -> None:
        """Opens again, with a client that offers to run the tools which the model then calls."""
        witness = self.run.witness
        witness.address = replace(witness.address, client_tools=True)
        if probe := self.identity.client_tool:
            witness.use_the_clients_probe(probe)
        self.run.reopen()

    def speak_in_full(self) -> None:
        """From now on a plain answer has reasoning, and text that is known again."""
        self._model.speaks_in_full = True

    def objections(self, *, about_reasoning: bool | None = None) -> list[str]:
        """What the provider would refuse so far. Inconclusive with no request, or an unread one."""
        found = objection_lines(self._model, about_reasoning)
        if not found and self._model.has_failed_to_read:
            raise Inconclusive(
                "The witness could not read a request, and so has not judged them all.",
                "Check the target's requests to the route in the note.",
            )
        if not self._model.requests:
            raise Inconclusive("There is no request to judge.", "Begin a Turn first.")
        requests = count(len(self._model.requests), "request")
        self._note(f"witness: judge {requests}", found[0] if found else "all are acceptable")
        return found

    def begin(self, more: str = "") -> Turn:
        """As `Run.begin`, but the Turn's later requests are held too, for `next_round`."""
        self.run.resume_if_halted()
        self.pass_over_requests()
        self.hold_every_round_of(turn := self.run.begin(more))
        return turn

    def hold_every_round_of(self, turn: Turn) -> None:
        """For a Turn that was begun in another way, such as by keys."""
        self._model.holds_rounds.add(marker_of(turn.text))

    def try_to_begin(self) -> Turn | None:
        """As `begin`. Gives None if the message is refused, or its Turn ends with no request."""
        run, text = self.run, self.run.witness.message()
        run.resume_if_halted()
        before = {turn.id for turn in self.pass_over_requests().turns}
        self._model.holds_rounds.add(marker_of(text))
        if run.settled(run.send(text)).status == "applied":
            state = run.until(
                "its request",
                lambda s: (
                    (s.live and run.witness.request_for(text))
                    or any(turn.outcome and turn.id not in before for turn in s.turns)
                ),
            )
            if state.live and (exchange := run.witness.request_for(text)):
                return Turn(text, state.live, exchange, run.witness)
        self._model.let_go(marker_of(text))
        self.give_it_a_moment("take it from a queue", lambda: run.witness.has_heard(text))
        return None

    def begin_episode(self, name: str) -> None:
        """Marks on the timeline where the next part of a generated case begins."""
        self._note(f"episode {name}", "begins")
        self.session.start.recording.add(EpisodeBegan(name=name))

    @contextmanager
    def expecting_progress(self) -> Iterator[None]:
        """If a wait in the block runs out, the standing checks get to judge that."""
        try:
            yield
        except NoSuchThing:
            raise
        except Inconclusive as why:
            if why is not self._gave_up_on:
                self._gave_up_on = why
                is_theirs = self.session.adapter.running and not isinstance(why, Unreadable)
                responds = is_theirs and self.session.is_alive()
                event = GaveUp(cause=why.cause, next_step=why.next_step, responds=responds)
                self.session.start.recording.add(event)
            raise

    def delegate(self, turn: Turn) -> Turn:
        """Has the model start a subagent, and gives that one's side of the Turn, also held."""
        if (tool := self.identity.subagent_tool) is None:
            self.give_up("The adapter declares `subagents`, and no `subagent_tool`.")
        witness, text = self.run.witness, self.run.witness.message()
        self._model.delegated |= {marker_of(text)}
        self._model.holds_rounds.add(marker_of(text))
        turn.call_tool(tool.name, tool.arguments(text))
        self.answer_until(
            "the subagent's request",
            lambda s: (
                witness.request_for(text) or s.has_ended(turn.id) or self.requests_after(turn)
            ),
        )
        self.give_it_a_moment("start it in the background", lambda: witness.request_for(text))
        if (exchange := witness.request_for(text)) is None:
            self.give_up(f"A call of {tool.name} has led to no request of a subagent.")
        return Turn(text, turn.id, exchange, witness)

    def next_round(self, turn: Turn, *, allow: Allow = True) -> bool:
        """Waits, allowing each call, for the Turn's next request. False if it ends without one."""
        return self._next(turn, lambda: self._model.rounds_of(marker_of(turn.text)), allow)

    def overflow(self, turn: Turn, *, of_every_kind: bool = False) -> None:
        """Refuses it as too long, and each later one as long that has tools, or `of_every_kind`."""
        self._model.measures_side_requests = of_every_kind
        # A request for a summary leaves a little out, so the conversation is a tenth too long.
        self._model.too_large = turn.request.size * (9 if of_every_kind else 10) // 10
        turn.refuse("overflow")

    def take_any_size(self) -> None:
        """From now on no request is too long, and none is reported as filling the window."""
        self._model.too_large, self._model.fills_the_window = None, False

    def never_make_room(self, *, refuses: bool) -> None:
        """From now on every request with tools is too long, or else reported as nearly so."""
        self._model.too_large, self._model.fills_the_window = 1 if refuses else None, not refuses

    @property
    def requests_so_far(self) -> int:
        """Of every kind."""
        return len(self._model.requests)

    def hold_compaction(self, turn: Turn) -> bool:
        """Refuses the request as too long, and is `next_round` for whichever comes next."""
        self._model.holds_the_next = True
        turn.refuse("overflow")
        came = self._next(turn, lambda: self._model.requests, allow=True)
        self._model.holds_the_next = False
        return came

    def refuse_side_requests(self, error: ModelError | None) -> None:
        """From now on a request with no tools gets that error too, or with None an answer."""
        self._model.refuses_side_requests = error

    def let_go(self, turn: Turn) -> None:
        """From now on the Turn's requests get a plain answer, also one that is waiting."""
        self._model.let_go(marker_of(turn.text))

    def play_out(self, turn: Turn, *, allow: Allow = True) -> TurnOutcome | None:
        """Has the model answer plainly, answers each permission request, and gives the outcome."""
        self.let_go(turn)
        state = self.answer_until("the Turn to end", lambda s: s.has_ended(turn.id), allow=allow)
        return next(each.outcome for each in state.turns if each.id == turn.id)

    def answer_until(
        self,
        what: str,
        holds: Callable[[RunState], object],
        *,
        allow: Allow = True,
        due: bool = False,
    ) -> RunState:
        """Waits until the state `holds`, and meanwhile answers each new permission request."""
        return self.run.answer_until(what, holds, allow=allow, due=due)

    def allow_until_started(self, tool: Tool) -> None:
        """Allows each call that is asked for, and expects the tool to start."""
        self.answer_until(f"{tool.name} to start", lambda s: tool.has_started or not s.live)
        self.expect(f"the start of {tool.name}", tool.has_started, True)

    def expect_a_run_of(self, *tools: Tool) -> None:
        """They were allowed, and their Turn is over. LOOP-02 gives them a moment more."""
        self.give_it_a_moment("run what was allowed", lambda: all(tool.runs for tool in tools))
        if any(tool.declared and not tool.runs for tool in tools):
            raise Inconclusive(
                self.run.witness.last_words() or "A call that was allowed has not run.",
                "Check its `arguments`, and that it calls {{service_url}} with their {{n}}.",
            )
        if not all(tool.runs for tool in tools):
            raise Inconclusive(
                "A call that was allowed has not run, so nothing shows what the allow does.",
                "Check with `turnproof doctor` that the target's tool can run a command.",
            )

    def allow_for_a_moment(self, until: Callable[[], object] | None = None) -> None:
        """Gives the target a moment to ask, allows what it has asked, and gives it another."""
        self.give_it_a_moment("go on", until)
        if asked := self.run.unanswered(self.run.read()):
            self.run.passed_over.update(asked)
            for each in asked:
                self.run.permit(each, allow=True)
            self.give_it_a_moment("act on that", until)

    def next_message(
        self, *, allow: Allow = False, until: Callable[[], object] | None = None
    ) -> NextMessage:
        """Sends one that is answered at once. Gives what `came` of it, and its first `request`."""
        run, text = self.run, self.run.witness.message()
        run.resume_if_halted()
        before = {turn.id for turn in self.pass_over_requests().turns}
        run.witness.answer_at_once(text)
        if (send := run.settled(run.send(text))).status != "applied":
            return NextMessage(self._recorder.wording.answer(send), None)
        state = self.answer_until(
            "its Turn to end",
            lambda s: (
                (until and until())
                or (not s.live and any(turn.id not in before for turn in s.turns))
            ),
            allow=allow,
        )
        if state.outcomes[-1:] == ["completed"] and not run.witness.has_heard(text):
            self.give_it_a_moment("take it from a queue", lambda: run.witness.has_heard(text))
        rounds, outcome = self._model.rounds_with(marker_of(text)), state.outcomes[-1]
        came = "answered" if any(each.was_answered for each in rounds) else "refused by the model"
        came = came if rounds else "never at the model"
        came += "" if (came, outcome) == ("answered", "completed") else f", and the Turn {outcome}"
        self._note(f"witness: look for {marker_of(text)}", came)
        return NextMessage(came, rounds[0].request if rounds else None)

    def say_only(self, words: str, *, allow: Allow = True) -> bool:
        """Sends them with no marker, and waits for rest. Gives whether the model was asked."""
        run, requests = self.run, self.requests_so_far
        run.resume_if_halted()
        turns = len(self.pass_over_requests().turns)
        if run.settled(run.send(words)).status == "applied":
            self.answer_until("its end", lambda s: len(s.turns) > turns and not s.live, allow=allow)
        return self.requests_so_far > requests

    def requests_of(self, turn: Turn) -> list[ModelRequest]:
        """Every request so far whose newest message is the Turn's, but for those with no tools."""
        return [each.request for each in self._model.rounds_of(marker_of(turn.text))]

    def requests_after(self, turn: Turn) -> list[ModelRequest]:
        """Every request with tools since the one that the Turn was last held at."""
        later = self._model.requests[self._model.requests.index(turn.exchange) + 1 :]
        return [each.request for each in later if not each.is_side_request]

    def waiting_requests(self) -> int:
        """How many requests with tools the target holds open, with no end to their answer."""
        known = self._model.requests
        return sum(not (each.is_side_request or each.closed or each.ending) for each in known)

    def shown_of(self, turn: Turn) -> str:
        """Prepares: reads what the person has of the Turn, which is its `detail` and the answer."""
        state = self.run.read()
        asked = [place for place, said in enumerate(state.transcript) if turn.text in said.text]
        since = state.transcript[asked[0] + 1 :] if asked else ()
        details = [each.detail for each in state.turns if each.id == turn.id and each.detail]
        return "\n".join([*details, *(said.text for said in since if said.role == "agent")])

    def pass_over_requests(self) -> RunState:
        """No later wait answers those that are open now, which would clear up for the runtime."""
        state = self.run.read()
        self.run.passed_over = set(state.permissions)
        return state

    def _next(self, turn: Turn, known: Callable[[], list[Exchange]], allow: Allow) -> bool:
        def waiting() -> Exchange | None:
            later = (each for each in known() if each.arrived >= turn.exchange.ended_at)
            return next((e for e in later if e is not turn.exchange and e.ending is None), None)

        state = self.answer_until(
            "the next request, or the Turn's end",
            lambda state: waiting() or state.has_ended(turn.id),
            allow=allow,
        )
        if state.has_ended(turn.id) or (exchange := waiting()) is None:
            self.let_go(turn)
            return False
        turn.waited_s, turn.exchange = exchange.arrived - turn.exchange.ended_at, exchange
        self._note(
            "model: take the next request", f"{turn.waited_s:.2f} s after the last, and hold"
        )
        return True
