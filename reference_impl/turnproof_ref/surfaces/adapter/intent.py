"""The verbs of the `intent` profile."""

import shlex
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from turnproof import protocol
from turnproof_ref.surfaces.adapter.commands import CommandLine, refuse

if TYPE_CHECKING:
    from turnproof_ref.surfaces.adapter.clients import GateClient

_WORDS = {"discovery": "discover", "verification": "verify", "git": "commit"}


class IntentVerbs(CommandLine):
    _gate: "GateClient | None" = None

    def leave_clients(self) -> None:
        if self._gate is not None:
            self._gate.close()
            self._gate = None

    def propose(self, call: protocol.Propose) -> protocol.Done:
        allowed = [shlex.join(words) for words in call.allowed]
        if call.permissive:
            allowed.append("*")
        answer = self._ref("intent start", *call.items, allow=allowed, workspace=call.workspace)
        return protocol.Done(native=answer)

    def decide(self, call: protocol.Decide) -> protocol.Done:
        if call.client not in (None, "cli"):
            return self._through(call.client, call)
        answer = self._ref(f"intent {call.verdict}", call.checkpoint, hash=call.intent_hash)
        return protocol.Done(native=answer)

    def correct(self, call: protocol.Correct) -> protocol.Done:
        if call.client not in (None, "cli"):
            return self._through(call.client, call)
        override = call.override and msgspec.json.encode(call.override).decode()
        answer = self._ref(
            "intent correct", call.text, checkpoint=call.checkpoint, override=override
        )
        return protocol.Done(native=answer)

    def gate(self, call: protocol.Gate) -> protocol.Prompt:
        from turnproof_ref.surfaces.adapter.clients import GateClient

        if call.line is None or self._gate is None:
            self.leave_clients()
            self._gate = GateClient(Path(self._folder), through_cli=self._through_cli)
        answer = self._gate.first if call.line is None else self._gate.reply(call.line)
        if not answer["ok"]:
            refuse(answer)
        return protocol.Prompt(text="\n".join(answer["prompt"]), native=answer)

    def work(self, call: protocol.Work) -> protocol.Worked:
        import tempfile

        options: dict[str, Any] = {"checkpoint": call.checkpoint, "hash": call.intent_hash}
        with ExitStack() as held:
            words = [*call.tasks, shlex.join(call.command)] if call.command else [*call.tasks]
            if call.kind == "packet":
                words = [call.task or ""]
            elif call.kind == "git":
                words, options["message"] = [call.artifact or ""], "Add an artifact"
            else:
                options |= {"task": call.task, "artifact": call.artifact}
            if call.files is not None:
                scratch = held.enter_context(tempfile.TemporaryDirectory())
                words = [str(Path(scratch, "files.json"))]
                Path(words[0]).write_bytes(msgspec.json.encode(call.files))
            answer = self._ref(f"work {_WORDS.get(call.kind, call.kind)}", *words, **options)
        tasks = tuple(task["id"] for task in answer["tasks"])
        went_out = (call.kind, answer["receipt"]["outcome"]) == ("packet", "done")
        packet = self._packet_for(call.task) if went_out else None
        return protocol.Worked(
            receipt=answer["receipt"]["id"], tasks=tasks, packet=packet, native=answer
        )

    def _packet_for(self, task: str | None) -> protocol.Packet:
        """It is read from the outbox, as a worker would read it."""
        file = Path(self._folder, "outbox", f"{task}.json")
        sent = msgspec.json.decode(file.read_bytes()) if file.exists() else {}
        renamed = {"intent_hash": sent.get("hash"), "items": sent.get("intent")}
        return msgspec.convert(sent | renamed, protocol.Packet)

    def read_intent(self, _: protocol.ReadIntent) -> protocol.IntentState:
        shown = self._ref("intent show")
        state = {
            name: [{**row, "intent_hash": row["hash"]} for row in shown[name]]
            for name in ("checkpoints", "tasks", "receipts")
        }
        for checkpoint in state["checkpoints"]:
            said = checkpoint["correction"] or {}
            checkpoint |= {"correction": said.get("text"), "operation": said.get("operation")}
        stored = {"goal": shown["goal"], "workspace": shown["workspace"]}
        return msgspec.convert(
            {**state, "authority": shown["authority"], "stored": stored}, protocol.IntentState
        )

    def _through(self, name: str | None, call: protocol.Decide | protocol.Correct) -> protocol.Done:
        from turnproof_ref.surfaces.adapter import clients

        folder = Path(self._folder)
        if name == "http":
            answer = clients.over_http(folder, call)
        elif name == "workbench":
            answer = clients.in_the_workbench(folder, clients.gate_line(call))
        else:
            with closing(clients.GateClient(folder, through_cli=self._through_cli)) as gate:
                answer = gate.reply(clients.gate_line(call))
        return protocol.Done(native=answer) if answer["ok"] else refuse(answer)
