"""The verbs of the `interactive` and `stop` profiles, over the Projection Port."""

import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from turnproof import protocol
from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel.problems import Refused
from turnproof_ref.records import Action, Entry, Operation, Reason, Request, Step
from turnproof_ref.surfaces.words import explained

# The `monitor` profile starts this adapter often, and should not pay for asyncio.
if TYPE_CHECKING:
    from turnproof_ref.app.host import Host
    from turnproof_ref.app.projection import Subscription
    from turnproof_ref.app.run_file import Plan
    from turnproof_ref.kernel.runs.view import View

_PROBLEMS: dict[str, protocol.Problem] = {
    "id_taken": "identity_conflict",
    "blank": "invalid",
    "too_long": "invalid",
    "busy": "busy",
    "wrong_step": "wrong_step",
    "finished": "wrong_step",
    "no_agent": "unsupported",
    "agent_unavailable": "agent_unavailable",
    "conversation_lost": "agent_unavailable",
    "unapproved": "unapproved",
}
_OFFERED = ("send", "end", "interrupt", "cancel", "resume")


class RunVerbs:
    _host: "Host | None" = None
    _watched: "Subscription | None" = None

    def address(self, folder: Path, agent: Sequence[str] | None) -> None:
        self.leave_run()
        self._goal_folder, self._agent_command = folder, agent

    def leave_run(self) -> None:
        if self._host is not None:
            self._host.close()
        self._host = self._watched = None

    def start_run(self, call: protocol.StartRun) -> protocol.Done:
        from turnproof_ref.app.run_file import Plan

        self.leave_run()
        steps = tuple(Step(s.kind, s.kind.capitalize(), s.prompt or "") for s in call.steps)
        self._port(Plan("Run", steps))
        return protocol.Done()

    def send(self, call: protocol.Send) -> protocol.Operation:
        return self._submit(Request(call.operation, "send", text=call.text))

    def interrupt(self, call: protocol.Interrupt) -> protocol.Operation:
        return self._submit(Request(call.operation, "interrupt", target=call.turn))

    def permit(self, call: protocol.Permit) -> protocol.Operation:
        action: Action = "allow" if call.allow else "deny"
        return self._submit(Request(call.operation, action, target=call.permission))

    def leave(self, _: protocol.Leave) -> protocol.Done:
        """As the Workbench does when its terminal goes."""
        self.leave_run()
        return protocol.Done()

    def steer(self, call: protocol.Steer) -> protocol.Operation:
        return self._submit(Request(call.operation, call.action))

    def watch(self, _: protocol.Watch) -> protocol.Projection:
        if self._watched is not None:
            self._watched.close()
        self._watched = self._port().watch(lambda: None)
        snapshot, *later = self._watched.take()
        assert not isinstance(snapshot, Operation)
        self._entries = list(snapshot.entries)
        for event in later:
            self._watched.put(event)
        return msgspec.convert(_projection(snapshot.view, self._entries), protocol.Projection)

    def sync(self, _: protocol.Sync) -> protocol.Done:
        self._port().read()
        self._deliver()
        return protocol.Done()

    def read_run(self, call: protocol.ReadRun) -> protocol.RunState:
        if call.headless:
            update, operations = self._shown_by_cli(), list[Operation]()
        else:
            update, operations = self._port().read()
        self._deliver()
        roles = {"person": "person", "agent": "agent"}
        state = _projection(update.view, update.entries)
        if update.view.checkpoint is not None:
            bound = self._bound_turns()
            state["turns"] = [turn | bound.get(turn["id"], {}) for turn in state["turns"]]
        state |= {
            "transcript": [
                {"role": roles[entry.kind], "text": entry.text}
                for entry in update.entries
                if entry.kind in roles
            ],
            "operations": [msgspec.to_builtins(_operation(each)) for each in operations],
        }
        return msgspec.convert(state, protocol.RunState)

    def _port(self, plan: "Plan | None" = None) -> "Host":
        from turnproof_ref.app.host import Host

        self._host = self._host or Host(self._goal_folder, self._agent_command, plan)
        return self._host

    def _submit(self, request: Request) -> protocol.Operation:
        try:
            return _operation(self._port().submit(request).result())
        except Refused as refused:
            reason = _refusal(Reason(refused.problem))
            raise protocol.Refused(reason.problem, code=reason.code, detail=reason.detail) from None
        finally:
            self._deliver()

    def _deliver(self) -> None:
        """What the Port has pushed goes out in its order, before any answer that knows of it."""
        for event in self._watched.take() if self._watched else ():
            if isinstance(event, Operation):
                protocol.notify(_operation(event))
            else:
                self._entries += event.entries
                shown = _projection(event.view, self._entries)
                protocol.notify(msgspec.convert(shown, protocol.Projection))

    def _bound_turns(self) -> dict[str, dict[str, object]]:
        from turnproof_ref.app.intent.overview import overview

        with closing(Runtime.open(self._goal_folder)) as runtime:
            return {
                turn["id"]: {
                    "checkpoint": turn["checkpoint"],
                    "intent_hash": turn["hash"],
                    "tainted": turn["tainted"],
                }
                for turn in overview(runtime).turns
            }

    def _shown_by_cli(self) -> Any:
        import subprocess

        from turnproof_ref.app.projection import Update

        command = [sys.executable, "-m", "turnproof_ref", "run", "show", "--json"]
        ran = subprocess.run(command, cwd=self._goal_folder, stdout=subprocess.PIPE, check=True)
        return msgspec.json.decode(ran.stdout.splitlines()[0], type=Update)


def _projection(view: "View", entries: Sequence[Entry]) -> dict[str, Any]:
    turns: dict[str | None, dict[str, object]] = {}
    for entry in entries:
        if entry.kind in ("person", "prompt"):
            turns[entry.turn] = {"id": entry.turn}
        elif entry.kind in ("completed", "cancelled", "failed"):
            turns[entry.turn] |= {"outcome": entry.kind, "detail": entry.text or None}
    return {
        "status": view.status,
        "offers": [
            {"action": o.action, "turn": o.turn} for o in view.offers if o.action in _OFFERED
        ],
        "turns": list(turns.values()),
        "permissions": [{"id": asked.id, "call": asked.call} for asked in view.permissions],
    }


def _operation(operation: Operation) -> protocol.Operation:
    return protocol.Operation(
        id=operation.key,
        status=operation.status,
        reason=_refusal(operation.reason) if operation.reason else None,
        text=operation.request.text,
    )


def _refusal(reason: Reason) -> protocol.Refusal:
    problem = _PROBLEMS.get(reason.problem, "not_admitted")
    return protocol.Refusal(problem=problem, code=str(reason.problem), detail=explained(reason)[0])
