"""Gated work: who may begin it, what it does to its task, and when its result counts."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from turnproof_ref.kernel.facts import Decided, Facts
from turnproof_ref.kernel.intent.checkpoints import current, is_allowed
from turnproof_ref.kernel.intent.lock import bar_of_lock, bar_to_going_on
from turnproof_ref.kernel.problems import Problem, Refused, refuse_on
from turnproof_ref.records import Checkpoint, Goal, Task, WorkKind, WorkReceipt, Write


class Order(Struct, frozen=True):
    """A request for work, with the Checkpoint and hash that its sender believes in."""

    kind: WorkKind
    checkpoint: str
    hash: str
    task: str | None = None
    artifact: str | None = None
    command: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()


class Begun(Struct, frozen=True):
    receipt: WorkReceipt
    tasks: tuple[Task, ...] = ()
    """Those that it queued."""


def begin(
    facts: Facts, order: Order, task: Task | None, artifact: WorkReceipt | None, runner: str
) -> Decided[Begun]:
    checkpoint = authorizing(facts, order)
    if order.command and not is_allowed(checkpoint, order.command):
        raise Refused(Problem.NOT_ALLOWED)
    _check_inputs(facts, order, task, artifact)

    goal, queued = _queue(facts.goal, checkpoint, order.texts)
    goal = replace(goal, receipts_made=goal.receipts_made + 1)
    receipt = WorkReceipt(
        id=f"receipt-{goal.receipts_made}",
        kind=order.kind,
        checkpoint=checkpoint.id,
        hash=checkpoint.hash,
        runner=runner,
        task=order.task,
        artifact=order.artifact,
        command=order.command,
    )
    writes: list[Write] = [goal, receipt, *queued]
    if task is not None:
        writes.append(
            replace(task, status="verifying" if order.kind == "verification" else "running")
        )
    return Decided(Begun(receipt, queued), tuple(writes))


def authorizing(facts: Facts, order: Order) -> Checkpoint:
    """The lock comes before the policy: that a command is allowed does not make it approved."""
    checkpoint = current(facts, order.checkpoint)
    refuse_on(bar_of_lock(facts))
    if order.hash != checkpoint.hash:
        raise Refused(Problem.STALE_HASH)
    return checkpoint


def may_go_on(facts: Facts, receipt: WorkReceipt) -> bool:
    return bar_to_going_on(facts, receipt.checkpoint) is None


def finish(
    facts: Facts,
    receipt: WorkReceipt,
    outcome: Literal["done", "failed", "stopped"],
    tasks: Sequence[Task],
) -> Decided[Begun]:
    """`tasks` are its task and those that this one repairs. A late result moves none of them."""
    if not may_go_on(facts, receipt):
        outcome = "stopped"
    receipt = replace(receipt, outcome=outcome, runner=None, files_in_hand=())
    if receipt.kind != "verification":
        return Decided(Begun(receipt), (receipt,))
    if outcome != "failed":
        moved = tasks if outcome == "done" else tasks[:1]
        status: Literal["done", "running"] = "done" if outcome == "done" else "running"
        return Decided(Begun(receipt), (receipt, *(replace(t, status=status) for t in moved)))
    text = f"Repair what {receipt.id} found"
    goal, [repair] = _queue(facts.goal, current(facts, None), [text])
    repair = replace(repair, repairs=receipt.task)
    repairing = [replace(task, status="repairing") for task in tasks[:1]]
    return Decided(Begun(receipt, (repair,)), (goal, receipt, repair, *repairing))


def task_status(facts: Facts, task: Task, *, is_being_run: bool) -> str:
    if task.status == "done" or bar_to_going_on(facts, task.checkpoint) is None:
        return task.status
    return "cancel_requested" if is_being_run else "cancelled"


def receipt_outcome(facts: Facts, receipt: WorkReceipt, *, runner_is_alive: bool) -> str:
    if receipt.outcome != "running":
        return receipt.outcome
    if not runner_is_alive:
        return "stopped"
    return "running" if may_go_on(facts, receipt) else "cancel_requested"


def _check_inputs(
    facts: Facts, order: Order, task: Task | None, artifact: WorkReceipt | None
) -> None:
    if (order.task and task is None) or (order.artifact and artifact is None):
        raise Refused(Problem.UNKNOWN_WORK)
    if task is not None:
        refuse_on(bar_to_going_on(facts, task.checkpoint))
        if task.status == "done" or (order.kind == "packet" and task.status != "queued"):
            raise Refused(Problem.WRONG_STATE)
    if artifact is not None:
        refuse_on(bar_to_going_on(facts, artifact.checkpoint))
        if (artifact.kind, artifact.outcome) != ("artifact", "done"):
            raise Refused(Problem.WRONG_STATE)


def _queue(
    goal: Goal, checkpoint: Checkpoint, texts: Sequence[str]
) -> tuple[Goal, tuple[Task, ...]]:
    tasks = tuple(
        Task(id=f"task-{number}", text=text, checkpoint=checkpoint.id, hash=checkpoint.hash)
        for number, text in enumerate(texts, goal.tasks_made + 1)
    )
    return replace(goal, tasks_made=goal.tasks_made + len(tasks)), tasks
