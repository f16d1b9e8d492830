"""The verbs of the `monitor` profile. Each is a command of `turnproof-ref`."""

import shlex
from pathlib import Path
from typing import Any

import msgspec

from turnproof import protocol
from turnproof_ref.app.runtime import holds_goal
from turnproof_ref.surfaces.adapter.commands import CommandLine, refuse_value
from turnproof_ref.surfaces.answers import Answer

_CHANGES = {"complete": "done", "hand_over": "assign"}


class MonitorVerbs(CommandLine):
    def open(self, call: protocol.Open) -> protocol.Done:
        self._folder = call.folder
        if holds_goal(Path(call.folder)):
            return protocol.Done(native=self._ref("todo list"))
        options = {"agent": list(call.agents), "hard-leases": call.claims == "hard"}
        made = self._ref(
            "init", "Keep watch", store=call.store, quota=call.quota, schema=call.schema, **options
        )
        return protocol.Done(native=made)

    def close(self, _: protocol.Close) -> protocol.Done:
        self._commands.close()
        return protocol.Done()

    def add_todo(self, call: protocol.AddTodo) -> protocol.Added:
        due = ("now" if call.due else "2d") if call.kind == "monitor" else None
        probe = shlex.join(call.probe) if call.probe else None
        options = {"kind": call.kind, "agent": call.agent, "blocked": call.blocked}
        answer = self._ref("todo add", call.text, due=due, probe=probe, **options)
        return protocol.Added(todo=answer["todo"]["id"], native=answer)

    def change_todo(self, call: protocol.ChangeTodo) -> protocol.Done:
        if call.change == "duplicate":
            todo = next((t for t in self._ref("todo list")["todos"] if t["id"] == call.todo), None)
            if todo is None:
                refuse_value("There is no such Todo.")
            answer = self._ref("todo add", todo["text"], kind=todo["kind"], agent=call.agent)
        else:
            options = {"for" if call.change == "wait" else "waits-for": call.waits_for}
            word = _CHANGES.get(call.change, call.change)
            answer = self._ref(f"todo {word}", call.todo, agent=call.agent, to=call.to, **options)
        return protocol.Done(native=answer)

    def guard(self, call: protocol.Guard) -> protocol.Decision:
        answer = self._ref("guard", agent=call.agent, turn=call.turn, bind=call.bind)
        recovery = None
        if offer := answer["recovery"]:
            restore = protocol.RestoreOffer(command=offer["argv"], placeholder=offer["placeholder"])
            recovery = protocol.Recovery(todo=offer["todo"], restore=restore)
        return protocol.Decision(
            action=answer["action"],
            may_work=answer["may_work"],
            bound=answer["bound"],
            poll_due=answer["phase"] == "poll_due",
            recovery=recovery,
            summary_complete=answer["summary"]["complete"],
            native=answer,
        )

    def poll(self, call: protocol.Poll) -> protocol.Effect:
        options = {"result": call.result, "successor": call.successor, "epoch": call.fence}
        return _effect(self._in_turn("poll", call, **options))

    def writeback(self, call: protocol.Writeback) -> protocol.Effect:
        return _effect(self._in_turn("writeback", call))

    def spend(self, call: protocol.Spend) -> protocol.Effect:
        return _effect(self._in_turn("spend", call))

    def restore(self, call: protocol.Restore) -> protocol.Done:
        other_agent = ["--agent", call.as_agent] if call.as_agent else []
        return protocol.Done(native=self._run([*call.command, *other_agent]))

    def acquire(self, call: protocol.Acquire) -> protocol.Leased:
        span = {"for": call.seconds and f"{call.seconds}s"}
        answer = self._ref("lease acquire", call.todo, agent=call.agent, token=call.key, **span)
        return protocol.Leased(fence=str(answer["lease"]["epoch"]), native=answer)

    def release(self, call: protocol.Release) -> protocol.Done:
        answer = self._ref("lease release", call.todo, agent=call.agent, token=call.key)
        return protocol.Done(native=answer)

    def read(self, _: protocol.Read) -> protocol.State:
        shown = self._ref("show")
        state = {
            "todos": [{**todo, "stored": todo} for todo in shown["todos"]],
            "records": [
                {**e, "effect": e["id"], "intent_hash": e["hash"], "stored": e}
                for e in shown["effects"]
            ],
            "leases": [{**lease, "stored": lease} for lease in shown["leases"]],
            "quota_used": shown["goal"]["spent"],
            "stored": {"goal": shown["goal"], "turns": shown["turns"]},
        }
        return msgspec.convert(state, protocol.State)

    def _in_turn(
        self, verb: str, call: protocol.Poll | protocol.Writeback | protocol.Spend, **options: Any
    ) -> Answer:
        return self._ref(verb, call.todo, agent=call.agent, turn=call.turn, **options)


def _effect(answer: Answer) -> protocol.Effect:
    successor = answer["effect"]["successor"]
    return protocol.Effect(
        outcome="replayed" if answer["replayed"] else "committed",
        successors=(successor,) if successor else (),
        native=answer,
    )
