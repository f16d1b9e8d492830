"""Each verb as LoopX's commands."""

import re
from collections.abc import Sequence
from pathlib import Path

from turnproof import protocol
from turnproof.base.scratch import scratch_folder
from turnproof.targets.loopx import answers
from turnproof.targets.loopx.command_line import CommandLine
from turnproof.targets.loopx.creation import start_goal
from turnproof.targets.loopx.releases import release_of, stores_of

_PAST, _FUTURE = "2001-01-01T00:00:00Z", "2999-01-01T00:00:00Z"
_STATUS_AFTER = {"block": "blocked", "defer": "deferred"}
_HISTORY_LIMIT = 100_000


class LoopxAdapter:
    def __init__(self, node_folder: str, program: Sequence[str]) -> None:
        self._node_folder = node_folder
        self._program = program

    def hello(self, _: protocol.Hello) -> protocol.Identity:
        with scratch_folder() as folder:
            loopx = CommandLine(self._program, self._node_folder, folder)
            said = loopx.text("--version").strip()
            if not (version := re.fullmatch(r"loopx (\S+)", said)):
                raise RuntimeError(f"this is not LoopX: its --version says '{said[:100]}'")
            self._release = release_of(version[1])
            # Releases that have this flag scan their own package by default, which is slow.
            self._scan_root = "." if "--scan-root" in loopx.text("quota", "--help") else None
        return protocol.Identity(
            protocol=protocol.PROTOCOL_VERSION,
            name="loopx",
            version=version[1],
            profiles=("monitor", "durability"),
            stores=stores_of(self._release),
        )

    def open(self, call: protocol.Open) -> protocol.Done:
        self._loopx = CommandLine(self._program, self._node_folder, Path(call.folder))
        self._hard = call.claims == "hard"
        if not self._loopx.registry.exists():
            start_goal(self._loopx, self._release, call)
        return protocol.Done()

    def close(self, _: protocol.Close) -> protocol.Done:
        self._loopx.stop_server()
        return protocol.Done()

    def add_todo(self, call: protocol.AddTodo) -> protocol.Added:
        by_kind: dict[str, dict[str, object]] = {
            "advancement": {"role": "agent", "claimed_by": call.agent, "action_kind": "validate"},
            "monitor": {
                "role": "agent",
                "claimed_by": call.agent,
                "target_key": re.sub(r"\W+", "-", call.text.lower()),
                "cadence": "1h",
                "next_due_at": _PAST if call.due else _FUTURE,
                "watch_only": True,
            },
            "gate": {"role": "user", "blocks_agent": call.agent},
            "reminder": {"role": "user", "bound_agent": call.agent},
        }
        answer = self._loopx(
            "todo add",
            text=call.text,
            task_class=answers.TASK_CLASSES[call.kind],
            status="blocked" if call.blocked else None,
            **by_kind[call.kind],
        )
        return protocol.Added(todo=answer["todo_id"], native=answer)

    def change_todo(self, call: protocol.ChangeTodo) -> protocol.Done:
        resume_when = call.waits_for and f"todo_done:{call.waits_for}"
        command = "todo update"
        options: dict[str, object]
        match call.change:
            case "due":
                options = {"next_due_at": _PAST, "watch_only": True}
            case "block" | "defer":
                options = {"status": _STATUS_AFTER[call.change], "reason": "Put aside for now"}
                options |= {"resume_when": resume_when, "clear_resume_when": not resume_when}
            case "wait":
                options = {"resume_when": resume_when, "successor_todo_id": call.waits_for}
            case "complete":
                command, options = "todo complete", {"evidence": "The work is finished"}
            case _:
                raise NotImplementedError(f"LoopX's command line has no '{call.change}'")
        answer = self._loopx(command, agent_id=call.agent, todo_id=call.todo, **options)
        return protocol.Done(native=answer)

    def guard(self, call: protocol.Guard) -> protocol.Decision:
        answer = self._quota("should-run", call, todo_id=call.bind, runtime_profile="generic_cli")
        return answers.decision_of(answer)

    def poll(self, call: protocol.Poll) -> protocol.Effect:
        material = call.successor is not None
        key, _, version = (call.fence or "").partition(" ")
        answer = self._quota(
            "monitor-poll --execute",
            call,
            runtime_profile="generic_cli",
            todo_id=call.todo,
            result_hash=call.result,
            material_change=material,
            next_agent_todo=call.successor,
            next_action_kind="validate" if material else None,
            use_current_task_lease=self._hard and not call.fence,
            task_lease_idempotency_key=key or None,
            task_lease_expected_version=version or None,
        )
        return answers.effect_of(answer)

    def writeback(self, call: protocol.Writeback) -> protocol.Effect:
        answer = self._loopx(
            "refresh-state --no-global-sync --suppress-external-sinks",
            agent_id=call.agent,
            todo_id=call.todo,
            turn_instance_id=call.turn,
            classification=answers.WRITEBACK_LABEL,
            delivery_batch_scale="single_surface",
            delivery_outcome="outcome_progress",
            delivery_boundary="in_flight_continuation",
        )
        return answers.effect_of(answer)

    def spend(self, call: protocol.Spend) -> protocol.Effect:
        words = "spend-slot --slots 1 --source heartbeat --execute"
        return answers.effect_of(self._quota(words, call, todo_id=call.todo))

    def restore(self, call: protocol.Restore) -> protocol.Done:
        # The command's first word is `loopx`, which is not on the scratch PATH.
        return protocol.Done(native=self._loopx.as_given(call.command[1:]))

    def acquire(self, call: protocol.Acquire) -> protocol.Leased:
        answer = self._lease("acquire", call, ttl_seconds=call.seconds or 1800).native
        return protocol.Leased(fence=f"{call.key} {answer['lease']['version']}", native=answer)

    def release(self, call: protocol.Release) -> protocol.Done:
        version = answers.at(self._loopx("task-lease inspect", todo_id=call.todo), "lease.version")
        return self._lease("release", call, expected_version=version)

    def read(self, _: protocol.Read) -> protocol.State:
        todos = self._loopx("todo list")["todos"]
        runs = self._loopx("history", limit=_HISTORY_LIMIT)["runs"]
        records = [answers.record_of(run) for run in runs]
        leasable = [todo["todo_id"] for todo in todos if self._hard and todo["role"] == "agent"]
        leases = [self._loopx("task-lease inspect", todo_id=todo) for todo in leasable]
        return protocol.State(
            todos=tuple(map(answers.todo_of, todos)),
            records=tuple(filter(None, records)),
            leases=tuple(
                protocol.Lease(todo=it["todo_id"], agent=it["lease"]["owner"], stored=it["lease"])
                for it in leases
                if it["active"]
            ),
            stored=[run for run, record in zip(runs, records, strict=True) if record is None],
        )

    def _quota(
        self, words: str, call: protocol.Guard | protocol.Poll | protocol.Spend, **options: object
    ) -> answers.Json:
        return self._loopx(
            f"quota {words}",
            agent_id=call.agent,
            turn_instance_id=call.turn,
            scan_root=self._scan_root,
            **options,
        )

    def _lease(
        self, action: str, call: protocol.Acquire | protocol.Release, **options: object
    ) -> protocol.Done:
        answer = self._loopx(
            f"task-lease {action}",
            todo_id=call.todo,
            owner=call.agent,
            idempotency_key=call.key,
            **options,
        )
        return protocol.Done(native=answer)
