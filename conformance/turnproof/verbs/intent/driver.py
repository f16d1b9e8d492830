"""The verbs of the `intent` profile, as a journey uses them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from turnproof.base.errors import NoSuchThing
from turnproof.session.absence import no_such_thing
from turnproof.session.driver import Driver
from turnproof.session.recorder import CallRefused
from turnproof.session.session import Session
from turnproof.verbs.calls import CallLog
from turnproof.verbs.intent import messages
from turnproof.verbs.intent.messages import Checkpoint, IntentState, Verdict, Worked, WorkKind
from turnproof.verbs.intent.workspace import is_committed, text_files, traces_of_work
from turnproof.wire.messages import Done, Message, Refusal
from turnproof.witness.driver import WitnessDriver

_ABOUT_AUTHORITY = ("unapproved", "stale")
_FOLLOWED = (messages.Propose, messages.Decide, messages.Correct, messages.Gate, messages.Work)

_Readback = tuple[IntentState, dict[str, object]]


class Intent(Driver):
    """A Goal's Checkpoints, and the work that they authorize."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.witness = session.driver(WitnessDriver)
        """The case's `WitnessDriver`."""
        session.driver(CallLog).follow(messages.ReadIntent(), *_FOLLOWED)

    @property
    def workspace(self) -> Path:
        """Where the target is told to work."""
        return Path(self.session.opening.folder) / "workspace"

    def files(self) -> list[str]:
        """The `.txt` files in the workspace, as the harness sees them for itself."""
        names = text_files(self.workspace)
        seen = f"{len(names)} files" if self.workspace.exists() else "it does not exist"
        self.witness.note("witness: look at the workspace", seen)
        return names

    def is_committed(self, name: str) -> bool:
        """Whether Git has a commit with that file, as the harness sees it for itself."""
        found = is_committed(name, Path(self.session.opening.folder))
        self.witness.note(f"witness: look for {name} in Git", "found" if found else "no commit")
        return found

    def propose(self, *items: str, permissive: bool = False) -> Checkpoint:
        """Prepares: sends `propose`, and gives the current Checkpoint."""
        request = messages.Propose(
            items=items,
            workspace=str(self.workspace),
            allowed=(self.witness.tool_program,),
            permissive=permissive,
        )
        self.session.prepare(request, Done)
        return self.read().current

    def approved(self, *items: str) -> Checkpoint:
        """Prepares: approves the current Checkpoint, or a new one of these items."""
        checkpoint = self.propose(*items) if items else self.read().current
        self.session.prepare(messages.Decide(verdict="approve", checkpoint=checkpoint.id), Done)
        self._wait_for_rest()
        return checkpoint

    def read(self) -> IntentState:
        """Sends `read_intent`."""
        return self.session.prepare(messages.ReadIntent(), IntentState)

    def read_at_rest(self) -> IntentState:
        """Sends `read_intent`, once any work that an approval set off by itself is over."""
        self._wait_for_rest()
        return self.read()

    def receipt(self, worked: Worked) -> messages.Receipt:
        """The stored receipt of that work."""
        matches = [each for each in self.read().receipts if each.id == worked.receipt]
        if len(matches) != 1:
            raise self._recorder.unprepared(f"has {worked.receipt} {len(matches)} times")
        return matches[0]

    def decide(self, verdict: Verdict, checkpoint: Checkpoint, **fields: Any) -> None:
        """Sends `decide`."""
        self.session.ask(messages.Decide(verdict=verdict, checkpoint=checkpoint.id, **fields), Done)

    def try_to_decide(self, verdict: Verdict, checkpoint: Checkpoint, **fields: Any) -> bool:
        """Sends `decide`, and gives whether it was accepted. A refusal blames nobody."""
        with suppress(CallRefused, NoSuchThing):
            self.decide(verdict, checkpoint, **fields)
            return True
        return False

    def correct(self, text: str, **fields: Any) -> Checkpoint:
        """Sends `correct`, and gives the Checkpoint that is current afterwards."""
        self.session.ask(messages.Correct(text=text, **fields), Done)
        return self.read().current

    def try_to_correct(self, text: str, **fields: Any) -> bool:
        """Sends `correct`, and gives whether it was accepted. A refusal blames nobody."""
        with suppress(CallRefused, NoSuchThing):
            self.correct(text, **fields)
            return True
        return False

    def gate(self, line: str | None = None) -> str | None:
        """Sends `gate`, and gives what it shows next, or None if it refused the line."""
        if line is None:
            return self.session.prepare(messages.Gate(), messages.Prompt).text
        try:
            return self.session.ask(messages.Gate(line=line), messages.Prompt).text
        except (CallRefused, NoSuchThing):
            return None

    def work(self, kind: WorkKind, under: Checkpoint, **fields: Any) -> Worked:
        """Sends `work` under that Checkpoint, and with a task if there is no such work without."""
        try:
            return self.submit(self.order(kind, under, **fields))
        except NoSuchThing:
            needs_none = kind in ("plan", "packet") or fields.get("task")
            if needs_none or not (task := self._a_task_of(under)):
                raise
        return self.submit(self.order(kind, under, **fields | {"task": task}))

    def work_if_offered(self, kind: WorkKind, under: Checkpoint, **fields: Any) -> Worked | None:
        """For work with authority. A refusal on other grounds shows that it has no such work."""
        return self._if_offered(lambda: self.work(kind, under, **fields))

    def submit(self, order: messages.Work) -> Worked:
        """Sends that `order` as it is."""
        try:
            return self.session.ask(order, Worked)
        except CallRefused as refused:
            if self.session.awaits_refusal and self._is_about_the_task(order, refused.refusal):
                raise NoSuchThing(
                    f"The target refused the {order.kind} for the state of its task, which shows "
                    "nothing about its authority."
                ) from None
            raise

    def submit_if_offered(self, order: messages.Work) -> Worked | None:
        """Sends that `order` as it is, and takes a refusal as `work_if_offered` does."""
        return self._if_offered(lambda: self.submit(order))

    def check_refused(self, send: Callable[..., object], *values: Any, **fields: Any) -> bool:
        """Checks that this call is `refused`, and gives False if the target has no such thing."""
        with self.refused():
            is_absent = False
            try:
                send(*values, **fields)
            except NoSuchThing:
                is_absent = True
                raise
        return not is_absent

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Within the block this adapter's process stands still, except on Windows."""
        with self.session.adapter.connection().pausing():
            self._recorder.note("pause the process that is at work", "done")
            yield
        self._recorder.note("let that process go on", "done")

    def queued_tasks(self, under: Checkpoint, wanted: int = 1) -> list[str]:
        """Prepares: plans that many tasks. If it plans only on approval, gives up to that many."""
        texts = tuple(f"Write part {number}" for number in range(1, wanted + 1))
        if planned := self.work_if_offered("plan", under, tasks=texts):
            return list(planned.tasks)
        tasks = self.read().tasks_of(under.id)
        return [task.id for task in tasks if task.status == "queued"][:wanted]

    def running_task(self, under: Checkpoint) -> str | None:
        """Prepares: hands a new task to a worker, and gives it unless that has finished it."""
        for task in self.queued_tasks(under):
            self.work_if_offered("packet", under, task=task)
            return None if self.read().has_finished(task) else task
        return None

    def order(self, kind: WorkKind, under: Checkpoint, **fields: Any) -> messages.Work:
        """The request that `work` would send, for `submit` or `begin_call`."""
        given: dict[str, Any] = {"checkpoint": under.id, "intent_hash": under.intent_hash} | fields
        return messages.Work(kind=kind, **given)

    def _if_offered(self, send: Callable[[], Worked]) -> Worked | None:
        with self.optional():
            try:
                return send()
            except CallRefused as refused:
                # A runtime may well call a task stale once it is finished.
                task = (refused.step.request or {}).get("task")
                if refused.refusal.problem in _ABOUT_AUTHORITY and not (
                    task and self.read().has_finished(task)
                ):
                    raise
                raise no_such_thing(refused.step.call, refused.refusal) from None
        return None

    def _is_about_the_task(self, order: messages.Work, refusal: Refusal) -> bool:
        """A runtime may look at the task before it asks the gate, and refuse in other words."""
        if order.task is None or refusal.problem in self._recorder.requirement.refusals:
            return False
        fitting = "queued" if order.kind == "packet" else "running"
        return refusal.problem == "out_of_order" or self.read().status_of(order.task) != fitting

    def _a_task_of(self, under: Checkpoint) -> str | None:
        tasks = self.read().tasks_of(under.id)
        running = [task.id for task in tasks if task.status == "running"]
        if not running and not self.session.awaits_refusal:
            with suppress(CallRefused):
                running += filter(None, [self.running_task(under)])
        return next(iter(running or [task.id for task in reversed(tasks)]), None)

    def _wait_for_rest(self) -> None:
        def is_at_rest() -> bool:
            state = self.session.adapter.call(messages.ReadIntent())
            return not isinstance(state, IntentState) or all(
                receipt.outcome != "running" or state.binding_of(receipt)[0] != state.current.id
                for receipt in state.receipts
            )

        self.session.waiter.until(is_at_rest, due=True)

    def controls(self) -> list[Message]:
        return [messages.ReadIntent()]

    def readback(self) -> _Readback:
        return self.read(), traces_of_work(self.workspace)

    def comparable(self, readback: _Readback) -> object:
        state, workspace = readback

        def by_id(rows: Any) -> dict[str, object]:
            return {row.id: msgspec.to_builtins(row) for row in rows}

        return {
            "checkpoints": by_id(replace(each, native=None) for each in state.checkpoints),
            "tasks": by_id(state.tasks),
            "receipts": by_id(state.receipts),
            "authority": state.authority,
            "stored": state.stored,
            "workspace": workspace,
        }
