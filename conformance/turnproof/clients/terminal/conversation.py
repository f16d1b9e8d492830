"""One conversation at a terminal, as a careful person has it: read first, and then press.

Whenever the screen is not what the preset says, that is our failure and not the agent's. The case
is then inconclusive, and shows the screen.
"""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Protocol

from msgspec.structs import replace

from turnproof import protocol
from turnproof import timeline as t
from turnproof.base.errors import NoSuchThing, Unreadable
from turnproof.clients.client import Conversation
from turnproof.clients.ledger import Ledger, said
from turnproof.clients.terminal.input_box import InputBox
from turnproof.clients.terminal.preset import NOTHING, TerminalPreset
from turnproof.clients.terminal.terminal import Terminal
from turnproof.clients.terminal.turn import ScreenTurn
from turnproof.timeline.events import MARKER
from turnproof.timeline.view import is_a_round
from turnproof.verbs.screen.reading import State, unwrapped

_MOMENTS_TO_READ, _MOMENTS_TO_WITHDRAW, _MOMENTS_TO_ANSWER, _MOMENTS_TO_STOP = 0.6, 2, 3, 5
_MOST_PRESSES_TO_STOP = 12


class Program(Protocol):
    preset: TerminalPreset
    terminal: Terminal
    input: InputBox

    def resume(self, *, has_a_message: bool) -> None: ...
    def hang_up(self) -> None: ...


class ScreenConversation(Conversation):
    def __init__(self, ledger: Ledger, program: Program) -> None:
        super().__init__(ledger, "the latest")
        self._program, self._keys = program, program.preset.keys
        self._turn: ScreenTurn | None = None
        self._request: tuple[str, list[str]] | None = None
        """The open request's id, and the tools that it names."""
        self._asked_at = self._answered_at = 0.0
        self._transcript: list[protocol.Said] = []
        self._history: Sequence[str] = ()
        self._frames: list[protocol.Frame] | None = None
        self._filmed: tuple[object, ...] = ()
        self._is_answering = self._was_reopened = False

    @property
    def _terminal(self) -> Terminal:
        return self._program.terminal

    def send(self, call: protocol.Send) -> protocol.Operation | None:
        terminal, markers = self._terminal, MARKER.findall(call.text)
        if self._program.preset.screen.ready == NOTHING:
            raise Unreadable("Its file has no [screen] yet.", "Add what is proposed above.")
        if self._turn is not None and self._turn.is_stopped:
            # Its message may come back to the input, and would be sent along with this one.
            self._program.input.may_have_a_draft = True
            if terminal.wait(lambda: self._turn is None, _MOMENTS_TO_STOP):
                raise NoSuchThing("At a screen, one sends nothing until a stopped Turn has ended.")
        terminal.expect("the agent's prompt", lambda: terminal.state is not None)
        if terminal.is_asking():
            raise NoSuchThing("While a screen asks, its keys are for the request.")
        self._program.input.type(call.text)
        if terminal.is_asking():  # it came meanwhile, and any key may have answered it
            self.ledger.doubt_the_keys()
            self._program.input.may_have_a_draft = True
            raise NoSuchThing("A request came up while the person was typing.")
        with self.ledger.lock:
            busy, turn = self._turn, self._turn or self._begin(markers[-1] if markers else None)
            turn.waiting.update(markers if busy else ())
        terminal.press(self._keys.send)
        if busy is None:
            terminal.expect(
                "the agent to take the message",
                lambda: turn.has_worked or turn.has_a_request or self._shows_a_failure(turn),
            )
        elif self._is_still_in_the_input(call.text):
            turn.waiting.difference_update(markers)
            raise protocol.Refused("busy", detail="The message has stayed in the input.")
        self._transcript.append(said("person", call.text))
        return None

    def stop(self) -> None:
        terminal = self._terminal
        if (turn := self._turn) is None or turn.is_stopped:
            raise protocol.Refused("wrong_step", detail="The key would now mean something else.")
        terminal.expect(
            "the screen to say that the agent works",
            lambda: terminal.state in ("working", "asking") or self._turn is not turn,
            moments=10,
        )
        # At a request the key is often a no, after which the Turn may go on.
        for _ in range(_MOST_PRESSES_TO_STOP):
            if self._turn is not turn:
                break
            if not terminal.is_asking():
                terminal.press(self._keys.interrupt)
                turn.is_stopped = True
                break
            self._answer_with(self._keys.interrupt[:1])
            turn.is_denied = True
            if terminal.wait(lambda: terminal.reads_as("your_move"), 2):
                break
        turn.is_stopped = True

    def answer(self, call: protocol.Permit) -> None:
        if self._request is None or self._request[0] != call.permission:
            raise protocol.Refused("unsupported", detail="That request has left the screen.")
        keys = self._keys.always if call.scope == "always" else self._keys.allow
        if self._turn is not None:
            self._turn.is_denied |= not call.allow
        self._answer_with(keys if call.allow else self._keys.deny)

    def hang_up(self) -> None:
        self._lose_the_turn()
        self._program.hang_up()

    def reopen(self) -> None:
        self._lose_the_turn()
        self._was_reopened = True
        self._program.resume(has_a_message=bool(self._transcript))
        self._program.input.may_have_a_draft = True
        self._terminal.on_tick = self.see

    def put_away(self) -> None:
        """Its terminal has gone on to another conversation."""

    def has_caught_up(self) -> bool:
        """A screen that cannot be read shows no sign of life."""
        terminal, since = self._terminal, time.monotonic()
        if terminal.host.is_let_go:
            return False
        terminal.wait(lambda: terminal.state and time.monotonic() > since + terminal.settle_s, 2)
        return terminal.state is not None and terminal.host.is_running

    def state(self) -> protocol.RunState:
        transcript = self._transcript
        if self._was_reopened:  # a message has survived if the person or the model still gets it
            kept = {*MARKER.findall(unwrapped(*self._terminal.all_lines())), *self._history}
            transcript = [e for e in transcript if kept.issuperset(MARKER.findall(e.text))]
        return replace(self.ledger.state(), transcript=tuple(transcript))

    @property
    def is_busy(self) -> bool:
        """After a journey's own keys, nothing is known of the input."""
        return super().is_busy or self._frames is not None

    def use_screen(self, call: protocol.Message) -> protocol.Message:
        terminal = self._terminal
        match call:
            case protocol.OpenScreen(columns=columns, rows=rows):
                self._frames, self._filmed = [], ()
                terminal.resize(columns, rows)
            case protocol.Resize(columns=columns, rows=rows):
                terminal.resize(columns, rows)
            case protocol.Paste(text=text):
                terminal.paste(text)
            case protocol.Press(keys=keys):
                runs = ((is_text, [*same]) for is_text, same in groupby(keys, str.isprintable))
                for is_text, same in runs:
                    terminal.press(["".join(same)] if is_text else same)
                if self._turn is not None:
                    self._turn.is_stopped |= keys == self._keys.interrupt
            case _:
                with self.ledger.lock:
                    self._film(every_change=True)
                    frames, self._frames = tuple(self._frames or ()), []
                return protocol.Frames(frames=frames)
        return protocol.Done()

    def see(self) -> bool:
        """Brings the ledger up to date with the screen. Gives whether anything is under way."""
        terminal, is_in_a_dialog = self._terminal, False
        if self._turn is not None and not terminal.is_asking():
            with suppress(Unreadable):  # whoever waits for the Turn will tell of that
                is_in_a_dialog = terminal.leave_a_dialog(self._program.preset.screen.dialog)
        with self.ledger.lock:
            if terminal.host.is_let_go:
                return False
            news = self.ledger.witnessed()
            rounds = [each for each in news if isinstance(each, t.Requested) and is_a_round(each)]
            self._history = rounds[-1].messages if rounds else self._history
            is_by_keys = self._frames is not None
            if self._turn is None and (
                terminal.reads_as("working", "asking") or (rounds and is_by_keys)
            ):
                self._begin(rounds[-1].message if rounds else None)
            if (turn := self._turn) is not None:
                turn.hear(news)
                turn.has_worked |= terminal.state in ("working", "asking")
                self._see_the_request(turn)
                is_ready = terminal.state == "your_move" and not is_in_a_dialog
                if not terminal.host.is_running:
                    self._lose_the_turn()
                elif is_ready and turn.is_over(terminal.state_for_s, terminal.moment_s):
                    self._end(turn)
            self._film(every_change=False)
            return self._turn is not None or is_by_keys or terminal.state != "your_move"

    def _begin(self, message: str | None) -> ScreenTurn:
        self._turn = ScreenTurn(self.ledger.begin_turn(), message, self._terminal.lines)
        return self._turn

    def _end(self, turn: ScreenTurn) -> None:
        shown = turn.shown(lines := self._terminal.all_lines())
        outcome, is_assumed = turn.outcome(lines, self._program.preset.screen.failed)
        self._program.input.may_have_a_draft, self._turn = outcome != "completed", None
        self._transcript.append(said("agent", MARKER.sub("", shown)))
        self.ledger.show_in_part("\n".join(self._terminal.lines))
        detail = " ".join(shown.split())[-400:] if outcome == "failed" else None
        self.ledger.end_turn(turn.name, outcome, detail, assumed=is_assumed)

    def _lose_the_turn(self) -> None:
        with self.ledger.lock:
            self._close_the_request()
            if self._turn is not None:
                self.ledger.end_turn(self._turn.name, "failed", assumed=True)
            self._turn = None

    def _shows_a_failure(self, turn: ScreenTurn) -> bool:
        """It may turn a message down at once, with no request and no sign of work."""
        turn.has_worked |= self._terminal.state == "your_move" and turn.shows(
            self._program.preset.screen.failed, self._terminal.all_lines()
        )
        return turn.has_worked

    def _see_the_request(self, turn: ScreenTurn) -> None:
        terminal = self._terminal
        if self._is_answering:
            return
        if terminal.reads_as("working", "your_move"):
            self._close_the_request()
        elif terminal.reads_as("asking") and self._request is None:
            since_s = time.monotonic() - self._answered_at
            if turn.is_denied and since_s < _MOMENTS_TO_WITHDRAW * terminal.moment_s:
                return  # a no may take the batch's other requests with it, one after another
            shown, tools = turn.request_in(terminal.lines, terminal.words)
            if tools or terminal.state_for_s > terminal.moment_s:
                self._request, self._asked_at = (self.ledger.ask(shown), tools), time.monotonic()

    def _close_the_request(self) -> None:
        if self._request is not None:
            self.ledger.close_requests(self._request[0])
        self._request = None

    def _answer_with(self, keys: Sequence[str]) -> None:
        """A program may ignore a key that comes too soon to be meant for its request."""
        terminal, turn = self._terminal, self._turn
        terminal.wait(lambda: self._request is not None, _MOMENTS_TO_ANSWER)
        ripe_at = self._asked_at + _MOMENTS_TO_READ * terminal.moment_s - terminal.settle_s
        terminal.wait(lambda: time.monotonic() > ripe_at, 1)
        if not terminal.is_asking() or turn is None:
            raise terminal.unreadable("A request has left the screen before it was answered.")
        before, self._is_answering = turn.request_in(terminal.lines, terminal.words)[1], True
        try:
            lines = terminal.lines
            terminal.press(keys)

            def has_gone() -> bool:
                now = turn.request_in(terminal.lines, terminal.words)[1]
                return not terminal.is_asking() or bool(now and now != before)

            # The next request may be for the very same command.
            if turn.has_called_twice(before):
                terminal.expect("the screen to change", lambda: terminal.lines != lines)
                terminal.wait(has_gone, _MOMENTS_TO_ANSWER)
            else:
                terminal.expect("the request to take its answer", has_gone, moments=15)
        finally:
            with self.ledger.lock:
                self._close_the_request()
                self._is_answering, self._answered_at = False, time.monotonic()

    def _is_still_in_the_input(self, text: str) -> bool:
        terminal, since = self._terminal, time.monotonic()
        terminal.wait(lambda: time.monotonic() > since + 2 * terminal.settle_s, 1)
        if terminal.is_asking():
            self.ledger.doubt_the_keys()
            return False
        return self._program.input.has_kept(text)

    def _film(self, *, every_change: bool) -> None:
        """Only frames whose state has stood are given, so that a flash is judged by nobody."""
        terminal = self._terminal
        if self._frames is None or not terminal.is_repainted:
            return
        with terminal.lock:
            snapshot = terminal.snapshot()
            state: State | None = terminal.state
            has_stood = state in ("asking", "working") or terminal.state_for_s >= terminal.settle_s
        if snapshot and has_stood:
            now = state, snapshot.rows, snapshot.cursor, snapshot.obeyed
            if now[: None if every_change else 1] != self._filmed[: None if every_change else 1]:
                self._filmed = now
                self._frames.append(snapshot.frame())
