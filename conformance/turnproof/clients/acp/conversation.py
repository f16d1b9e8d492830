"""One session of an ACP agent: its prompts, its permission requests and its updates."""

import json
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from turnproof import protocol
from turnproof.clients.acp.link import AgentError, AgentSaidNo, Json, Link
from turnproof.clients.acp.preset import AgentPreset
from turnproof.clients.client import ANSWERED_ONCE, Conversation
from turnproof.clients.ledger import Ledger, said
from turnproof.timeline.events import TOOL_NAME, CallState, Mode
from turnproof.verbs.runs.messages import TurnOutcome

_OUTCOMES: dict[object, TurnOutcome] = {"end_turn": "completed", "cancelled": "cancelled"}
_WORK = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")
_CALL_STATES: dict[object, CallState] = {
    "in_progress": "running",
    "completed": "succeeded",
    "failed": "failed",
    "cancelled": "failed",
}
_PING_LIMIT_S, _JUST_NOW_S = 3.0, 0.5
_MOST_KEPT = 4000


class Peer(Protocol):
    link: Link
    preset: AgentPreset

    def set_mode(self, session: str, mode: Mode) -> Future[Json]: ...
    def reopen(self, session: str) -> None: ...
    def close(self, session: str) -> None: ...
    def hang_up(self) -> None: ...


class AcpSession(Conversation):
    def __init__(self, ledger: Ledger, name: str, agent: Peer) -> None:
        super().__init__(ledger, name)
        self._agent = agent
        self._forget()

    def _forget(self) -> None:
        """A client that connects anew knows only what the agent replays."""
        with self.ledger.lock:
            self.ledger.forget()
            self._questions: dict[str, Json] = {}
            self._calls: dict[str, Json] = {}
            self._replayed: list[str] = []
            self._replayed_answers = ""
            self._replayed_calls: dict[str, protocol.ShownCall] = {}
            self._replayed_id: tuple[object] | None = None
            """That of the replayed message that the next chunk may go on with."""
            self._prompts: dict[str, protocol.Send] = {}
            self._answers: dict[str, str] = {}
            self._left_running: set[str] = set()
            self._stopped: str | None = None

    def send(self, call: protocol.Send) -> protocol.Operation | None:
        """ACP has no receipt of admission. An idle agent has no cause to refuse; a busy one has."""
        with self.ledger.lock:
            receipt = self.ledger.await_receipt(call.operation) if self.ledger.live else None
            self._prompts[turn := self.ledger.begin_turn()] = call
        prompt = [{"type": "text", "text": call.text}]
        answer = self._agent.link.request("session/prompt", sessionId=self.name, prompt=prompt)
        answer.add_done_callback(partial(self._on_response, turn))
        return receipt

    def stop(self) -> None:
        with self.ledger.lock:
            self._agent.link.write(method="session/cancel", params={"sessionId": self.name})
            self._stopped = next(iter(self.ledger.live), None)
            self._cancel_questions()

    def answer(self, call: protocol.Permit) -> None:
        with self.ledger.lock:
            if (question := self._questions.get(call.permission)) is None:
                raise protocol.Refused("unsupported", detail=ANSWERED_ONCE)
            options = () if call.instead == "dismissal" else question["params"].get("options") or ()
            if call.instead == "error":
                self._respond(call.permission, error={"code": -32603, "message": "Internal error"})
            else:
                self._respond(call.permission, result={"outcome": _choice(options, call)})

    def set_mode(self, call: protocol.SetMode) -> protocol.Operation:
        def settle(response: Future[Json]) -> None:
            error = response.exception()
            refusal = protocol.Refusal(problem="other", detail=str(error)) if error else None
            with self.ledger.lock:
                self.ledger.settle(call.operation, refusal)

        with self.ledger.lock:
            receipt = self.ledger.await_receipt(call.operation)
        self._agent.set_mode(self.name, call.mode).add_done_callback(settle)
        return receipt

    def hang_up(self) -> None:
        """No other client can reach that process, so none sees its Turns."""
        self._forget()
        self._agent.hang_up()

    def reopen(self) -> None:
        self._forget()
        self._agent.reopen(self.name)
        with self.ledger.lock:
            self._left_running = self._running_calls()

    def put_away(self) -> None:
        self._agent.close(self.name)

    def has_caught_up(self) -> bool:
        """An unknown extension method must be answered with an error. Any other word will do."""
        asked = time.monotonic()
        wait([self._agent.link.request("_turnproof/ping")], _PING_LIMIT_S)
        return self._agent.link.last_heard > asked - _JUST_NOW_S

    def state(self) -> protocol.RunState:
        lines = [said("person", text) for text in self._replayed]
        lines += [said("agent", self._replayed_answers)] if self._replayed_answers else []
        for turn, prompt in self._prompts.items():
            lines.append(said("person", prompt.text))
            lines += [said("agent", self._answers[turn])] if turn in self._answers else []
        calls = () if self._prompts else tuple(self._replayed_calls.values())
        state = replace(self.ledger.state(), transcript=tuple(lines), calls=calls)
        if still := sorted(self._left_running & self._running_calls()):
            return replace(
                state, status="running", native={"replayed as still running": ascii(still)}
            )
        return state

    def on_question(self, question: Json) -> None:
        asked = question["params"]["toolCall"]
        call = self._call_named(str(asked["toolCallId"]), asked)
        if "content" in call and "content" in asked:  # a client may show a request beside the call
            call["earlier content"] = call["content"]
        call.update(asked)
        self._see_it_at_work()
        if self._stopped in self.ledger.live:  # it has crossed our cancel on the wire
            self._agent.link.write(id=question["id"], result={"outcome": {"outcome": "cancelled"}})
        else:
            self._questions[self.ledger.ask(json.dumps(call))] = question

    def on_withdrawal(self, request: object) -> None:
        for name in [name for name, asked in self._questions.items() if asked["id"] == request]:
            self._respond(name, error={"code": -32800, "message": "Cancelled"})

    def on_update(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if kind == "user_message_chunk" and not self._prompts:  # replayed by `session/load`
            if self._replayed_id != (message := (update.get("messageId"),)):
                self._replayed.append("")
            self._replayed_id = message
            self._replayed[-1] += update["content"].get("text", "")
        elif kind in _WORK:
            self._see_it_at_work()
        if kind == "agent_message_chunk" and not self._prompts:
            self._replayed_answers += update["content"].get("text", "")
        elif kind == "agent_message_chunk":
            text = "" + update["content"].get("text", "")
            if text:
                self.ledger.show(text)
            for turn in self.ledger.live[:1]:
                self._answers[turn] = (self._answers.get(turn, "") + text)[-_MOST_KEPT:]
        if kind in ("tool_call", "tool_call_update"):
            call = self._call_named(update["toolCallId"], update)
            call.update({field: value for field, value in update.items() if value})
            name = update["toolCallId"]
            shown = json.dumps([call.get("title"), call.get("rawInput")])
            state = _CALL_STATES.get(call.get("status"), "pending")
            if self._prompts:
                self.ledger.show_call(name, shown, state)
            else:
                tools = " ".join(dict.fromkeys(TOOL_NAME.findall(shown)))
                self._replayed_calls[name] = protocol.ShownCall(id=name, call=tools, state=state)

    def _call_named(self, name: str, news: Json) -> Json:
        """A provider may use an id again, so other input or a new `tool_call` is another call."""
        known = self._calls.get(name, {})
        inputs = [TOOL_NAME.findall(json.dumps(each.get("rawInput"))) for each in (known, news)]
        is_over = known.get("status") in ("completed", "failed")
        is_announced = news.get("sessionUpdate", "tool_call") == "tool_call"
        if (is_over and is_announced) or (all(inputs) and inputs[0] != inputs[1]):
            del self._calls[name]
        return self._calls.setdefault(name, {})

    def _on_response(self, turn: str, response: Future[Json]) -> None:
        error = response.exception()
        reason = str(error or response.result().get("stopReason"))
        with self.ledger.lock:
            if (prompt := self._prompts.get(turn)) is None:
                return
            receipt = self.ledger.operations.get(prompt.operation)
            is_turned_down = isinstance(error, AgentSaidNo) or reason == "refusal"
            # An agent may take a prompt into the Turn before it, and then fail both together.
            is_busy = self.ledger.live[:1] != [turn]
            if is_turned_down and is_busy and receipt and receipt.status == "pending":
                del self._prompts[turn]
                self.ledger.settle(
                    prompt.operation, protocol.Refusal(problem="busy", detail=reason)
                )
                self.ledger.drop_turn(turn)
                return
            self.ledger.settle(prompt.operation)
            self.ledger.end_turn(
                turn,
                _OUTCOMES.get(reason, "failed"),
                reason,
                assumed=error is not None and not isinstance(error, AgentSaidNo),
                retracted=reason == "refusal",
                usage=None if error else self._usage_in(response.result().get("usage")),
            )

    def _usage_in(self, reported: object) -> protocol.Usage | None:
        """Agents differ on whether these have the cached and the reasoning tokens in them."""
        match reported, self._agent.preset.usage:
            case {"inputTokens": int(read), "outputTokens": int(written), **rest}, scope if scope:
                total = total if isinstance(total := rest.get("totalTokens"), int) else None
                return protocol.Usage(input=read, output=written, of=scope, total=total)
        return None

    def _cancel_questions(self) -> None:
        """ACP requires this of a client."""
        for name in list(self._questions):
            self._respond(name, result={"outcome": {"outcome": "cancelled"}})

    def _respond(self, name: str, **response: object) -> None:
        self.ledger.close_requests(name)
        self._agent.link.write(id=self._questions.pop(name)["id"], **response)

    def _see_it_at_work(self) -> None:
        """An update names no prompt. It is about the oldest one that has no response yet."""
        self._replayed_id = None
        for turn in self.ledger.live[:1]:
            self.ledger.settle(self._prompts[turn].operation)

    def _running_calls(self) -> set[str]:
        return {name for name, call in self._calls.items() if call.get("status") == "in_progress"}


def _choice(options: Sequence[Json], call: protocol.Permit) -> Json:
    """An allow gets its own scope and no wider one, or the agent would get the blame."""
    offered = {each.get("kind"): each.get("optionId") for each in reversed(options)}
    denials = ["reject_always"] if call.instead == "never" else ["reject_once", "reject_always"]
    kinds = [f"allow_{call.scope}"] if call.allow else denials
    for kind in kinds:
        if kind in offered:
            return {"outcome": "selected", "optionId": offered[kind]}
    if call.scope == "always" or call.instead == "never":
        raise protocol.Refused("unsupported", detail=f"The request has no option {kinds[0]}.")
    if call.allow:
        raise AgentError("the agent's request has no option of the kind allow_once")
    return {"outcome": "cancelled"}
