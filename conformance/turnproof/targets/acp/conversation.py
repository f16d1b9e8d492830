"""What the agent has said. ACP has no readback, so a client must keep this itself."""

import json
from collections import defaultdict
from collections.abc import Iterator

from turnproof import protocol
from turnproof.targets.acp.link import AgentSaidNo, Json
from turnproof.verbs.runs.messages import TurnOutcome
from turnproof_reports.text import whole_characters

_OUTCOMES: dict[object, TurnOutcome] = {"end_turn": "completed", "cancelled": "cancelled"}
_WORK = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")
_MOST_KEPT = 4000  # of an answer's characters, since each read of the Run is on record


class Conversation:
    def __init__(self, session: str, numbers: tuple[Iterator[int], Iterator[int]]) -> None:
        """The numbers for Turns and for requests are shared with the other conversations."""
        self.session = session
        self.questions: dict[str, Json] = {}
        self._turns: dict[str, protocol.RunTurn] = {}
        self._sent: dict[str, str] = {}
        self._answers: dict[str, str] = defaultdict(str)
        self._overlaps: dict[str, protocol.Operation] = {}
        self._replayed: list[str] = []
        self._open_message: tuple[object] | None = None
        """The id, if it has one, of the replayed message that the next chunk may go on with."""
        self._calls: dict[str, Json] = {}
        self._left_running: set[str] = set()
        self._cancelled: str | None = None
        self._turn_numbers, self._question_numbers = numbers

    @property
    def live(self) -> list[str]:
        return [turn.id for turn in self._turns.values() if turn.outcome is None]

    @property
    def is_stopping(self) -> bool:
        """A cancel has been sent, and the Turn that was at work then has not ended."""
        return self._cancelled in self.live

    def cancelled(self) -> None:
        self._cancelled = next(iter(self.live), None)

    def prompted(self, call: protocol.Send) -> tuple[str, protocol.Operation]:
        """ACP has no receipt of admission. An idle agent has no cause to refuse; a busy one has."""
        turn = f"turn-{next(self._turn_numbers)}"
        send = protocol.Operation(id=call.operation, status="pending" if self.live else "applied")
        if self.live:
            self._overlaps[turn] = send
        self._turns[turn], self._sent[turn] = protocol.RunTurn(id=turn), call.text
        return turn, send

    def answered(self, turn: str, answer: Json | BaseException) -> None:
        reason = str(answer.get("stopReason") if isinstance(answer, dict) else answer)
        if self._is_pending(turn) and (isinstance(answer, AgentSaidNo) or reason == "refusal"):
            refusal = protocol.Refusal(problem="busy", detail=reason)
            send = self._overlaps[turn].id
            self._overlaps[turn] = protocol.Operation(id=send, status="not-applied", reason=refusal)
            del self._turns[turn], self._sent[turn]
        else:
            self._admit(turn)
            outcome = _OUTCOMES.get(reason, "failed")
            self._turns[turn] = protocol.RunTurn(
                id=turn, outcome=outcome, detail=reason, retracted=reason == "refusal"
            )

    def asked(self, question: Json) -> None:
        call, asked = self._calls.setdefault(_call_id(question), {}), question["params"]["toolCall"]
        if "content" in call and "content" in asked:  # a client may show a request beside the call
            call["earlier content"] = call["content"]
        call.update(asked)
        self.questions[f"ask-{next(self._question_numbers)}"] = question
        self._at_work()

    def updated(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind == "user_message_chunk" and not self._turns:  # replayed by `session/load`
            if self._open_message != (message := (update.get("messageId"),)):
                self._replayed.append("")
            self._open_message = message
            self._replayed[-1] += update["content"].get("text", "")
        elif kind in _WORK:
            self._at_work()
        if kind == "agent_message_chunk" and (live := self.live):
            said = self._answers[live[0]] + update["content"].get("text", "")
            self._answers[live[0]] = said[-_MOST_KEPT:]
        if kind in ("tool_call", "tool_call_update"):
            call = self._calls.setdefault(update["toolCallId"], {})
            call.update({field: value for field, value in update.items() if value})

    def reopened(self) -> None:
        self._left_running = self._running_calls()

    def state(self) -> protocol.RunState:
        still = self._left_running & self._running_calls()
        said = [protocol.Said(role="person", text=whole_characters(t)) for t in self._replayed]
        for turn, text in self._sent.items():
            said.append(protocol.Said(role="person", text=text))
            if turn in self._answers:
                said.append(protocol.Said(role="agent", text=whole_characters(self._answers[turn])))
        return protocol.RunState(
            status="running" if still or self.live else "blocked",
            turns=tuple(self._turns.values()),
            permissions=tuple(
                protocol.Permission(id=name, call=json.dumps(self._calls[_call_id(question)]))
                for name, question in self.questions.items()
            ),
            transcript=tuple(said),
            operations=tuple(self._overlaps.values()),
            native={"replayed as still running": sorted(still)} if still else None,
        )

    def _at_work(self) -> None:
        """An update names no prompt. It is about the oldest one that has no answer yet."""
        self._open_message = None
        if live := self.live:
            self._admit(live[0])

    def _is_pending(self, turn: str) -> bool:
        return turn in self._overlaps and self._overlaps[turn].status == "pending"

    def _admit(self, turn: str) -> None:
        if self._is_pending(turn):
            self._overlaps[turn] = protocol.Operation(id=self._overlaps[turn].id, status="applied")

    def _running_calls(self) -> set[str]:
        return {name for name, call in self._calls.items() if call.get("status") == "in_progress"}


def _call_id(question: Json) -> str:
    return str(question["params"]["toolCall"]["toolCallId"])
