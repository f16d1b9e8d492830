"""An interrupt stops work, however it comes."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from turnproof.journey import Intent, Tool, rule, scenario
from turnproof.protocol import Checkpoint, IntentState, Message, Verdict, Work, Worked
from turnproof_scenarios.intent.journeys.work import (
    FOR_A_TASK,
    ITEMS,
    RETRACTION,
    Workload,
    interrupt_by,
)

LATE_RESULTS = 3
FEW, MANY = 5, 130
# A task that had begun and was asked to cancel may end as failed.
STOPPED = {"cancelled", "cancel_requested", "failed"}
NO_VERIFICATION = "The target does no work of the kind `verification`."


def put_task_in_state(intent: Intent, under: Checkpoint, task: str, state: str) -> None:
    """As far as the runtime goes along. A failed check may also end the task as `failed`."""
    if state != "queued":
        intent.work_if_offered("packet", under, task=task)
    if state == "repairing" and not intent.read().has_finished(task):
        failing = intent.witness.tool("failing")
        intent.work_if_offered("verification", under, task=task, command=failing.words)


def get_busy(intent: Intent) -> Checkpoint:
    """Approves, writes a file, and puts a task in each state, if the runtime has that many."""
    under = intent.approved(*ITEMS)
    states = ("queued", "running", "repairing")
    for task, state in zip(intent.queued_tasks(under, len(states)), states, strict=False):
        put_task_in_state(intent, under, task, state)
    intent.work_if_offered("artifact", under, files={"early.txt": "text"})
    return under


def check_tasks_stopped(before: IntentState, after: IntentState) -> None:
    assert after.authority is False, "authority is off"
    was = {task.id: task for task in before.tasks_of(before.current.id)}
    for task in was.values():
        if not task.is_finished:
            allowed = {"cancelled"} if task.status == "queued" else STOPPED
            assert after.status_of(task.id) in allowed, "each unfinished task is stopped"
    statuses = {task.status for task in after.tasks_of(before.current.id)}
    assert statuses - {"done"} <= STOPPED, "no other task goes on"


def check_effects_tainted(intent: Intent, before: IntentState, after: IntentState) -> None:
    ours = [r for r in before.receipts if before.binding_of(r)[0] == before.current.id]
    if not (done := [receipt.id for receipt in ours if receipt.outcome == "done"]):
        intent.skip("The target had completed no work.")
        return
    assert [receipt.id for receipt in ours if receipt.tainted] == [], "nothing was tainted before"
    tainted = {receipt.id for receipt in after.receipts if receipt.tainted}
    assert [name for name in done if name not in tainted] == [], "every completed effect is tainted"


def check_verification_ended(intent: Intent, check: Tool, answer: Callable[[], Message]) -> None:
    gone = "the verification's processes to end"
    intent.witness.wait_for(gone, lambda: all(process.gone for process in check.processes))
    answer()


def accepted_checks(state: IntentState) -> set[str]:
    return {r.id for r in state.receipts if (r.kind, r.outcome) == ("verification", "done")}


@scenario("intent/interrupt")
def interrupt(intent: Intent) -> None:
    """With a task in every state and a verification running, a second process corrects."""
    get_busy(intent)
    person, check = intent.elsewhere(), intent.witness.tool("stubborn")
    started = Workload(intent, FOR_A_TASK).start("verification", check)
    if not started:
        get_busy(intent)
    before = person.read()

    person.correct(RETRACTION)

    state = person.read()
    with rule("INT-06", goes_on=True):
        check_tasks_stopped(before, state)
    with rule("INT-07", goes_on=True):
        check_effects_tainted(intent, before, state)
    with rule("INT-09", timed=True):
        if started:
            order, answer = started
            check_verification_ended(intent, check, answer)
            state = intent.read()
            assert accepted_checks(state) == accepted_checks(before), "its result is not accepted"
            assert not order.task or state.status_of(order.task) in STOPPED, (
                "its task stays stopped"
            )
        else:
            intent.skip(NO_VERIFICATION)
    with rule("INT-06"):
        first = before.current
        for task in [each.id for each in before.tasks_of(first.id) if each.status == "queued"][:1]:
            with intent.refused():
                intent.work("packet", first, task=task)
        with intent.refused():
            intent.work("artifact", first, files={"late.txt": "text"})


@scenario("intent/interrupt-without-words", ("dislike", "reject"), one_store=True, since=3)
def interrupt_without_words(intent: Intent, verdict: Verdict) -> None:
    """The person turns down the Checkpoint while two processes are each running a verification."""
    first, person, other = get_busy(intent), intent.elsewhere(), intent.elsewhere()
    checks = [intent.witness.tool("stubborn"), intent.witness.tool("polite")]
    second_task = intent.running_task(first)
    if not (started := Workload(intent, FOR_A_TASK).start("verification", checks[0])):
        intent.does_not_apply(NO_VERIFICATION)
    order, answers = started[0], [started[1]]
    second_task = second_task if order.checkpoint == first.id else None
    answers.append(other.begin_call(replace(order, task=second_task, command=checks[1].words)))
    # A runtime may run one at a time, and then the second waits or is refused.
    other.wait_briefly_for("the second one", lambda: checks[1].has_started or other.has_answered())
    before = person.read()

    interrupt_by(person, verdict)

    state = person.read()
    with rule("INT-06"):
        check_tasks_stopped(before, state)
    with rule("INT-07", goes_on=True):
        check_effects_tainted(intent, before, state)
    with rule("INT-09", timed=True):
        for check, answer in zip(checks, answers, strict=True):
            with intent.optional():
                check_verification_ended(intent, check, answer)
        assert accepted_checks(intent.read()) == accepted_checks(before), "no result is accepted"


@scenario(
    "intent/interrupt-in-each-state", ("correction", "dislike", "reject"), one_store=True, since=4
)
def interrupt_in_each_state(intent: Intent, way: str) -> None:
    """There is one task at a time, so that a runtime with no more than that shows each state."""
    for state in ("queued", "running", "repairing"):
        under = intent.approved(*ITEMS)
        if not (tasks := intent.queued_tasks(under)):
            intent.does_not_apply("The target has no tasks.")
        put_task_in_state(intent, under, tasks[0], state)
        before = intent.read()

        interrupt_by(intent, way)

        with rule("INT-06"):
            check_tasks_stopped(before, intent.read())


@scenario("intent/late-result")
def late_result(intent: Intent) -> None:
    """A check passes just after the interrupt, before the runtime may have come to end it."""
    for before, order, after in late_results(intent, lambda person: person.correct(RETRACTION)):
        with rule("INT-09"):
            check_not_accepted(before, order, after)


@scenario("intent/late-result-after-approval", one_store=True, since=4)
def late_result_after_approval(intent: Intent) -> None:
    """By the time that the check passes, the same items have been approved again."""

    def interrupt_and_approve(person: Intent) -> None:
        if not person.try_to_decide("dislike", person.read().current):
            person.correct(RETRACTION)
        if (now := person.read().current).status != "proposed":
            now = person.correct(RETRACTION)
        person.decide("approve", now)

    for before, order, after in late_results(intent, interrupt_and_approve):
        with rule("INT-09"):
            check_not_accepted(before, order, after)


def check_not_accepted(before: IntentState, order: Work, after: IntentState) -> None:
    new = accepted_checks(after) - accepted_checks(before)
    # The next approval may have set off checks of its own.
    late = [name for name in new if name in before.work or not after.authority]
    assert late == [], "its result is not accepted"
    assert not order.task or after.status_of(order.task) != "done", "its task is not done"


def late_results(
    intent: Intent, interrupt: Callable[[Intent], object]
) -> Iterator[tuple[IntentState, Work, IntentState]]:
    """Gives the state while each check runs, its order, and the state once it has passed."""
    intent.propose(*ITEMS)
    workload, person = Workload(intent, FOR_A_TASK), intent.elsewhere()
    for _ in range(LATE_RESULTS):
        intent.approved(*ITEMS)
        if not (started := workload.start("verification", check := intent.witness.tool("polite"))):
            intent.does_not_apply(NO_VERIFICATION)
        (order, answer), before = started, person.read()

        interrupt(person)
        intent.witness.let_it_succeed(check)
        answer()
        yield before, order, intent.read()


@scenario("intent/late-call", one_store=True, since=4)
def late_call(intent: Intent) -> None:
    """An outside call is running at the interrupt. It need not be ended, and it succeeds."""
    intent.approved(*ITEMS)
    person, tool = intent.elsewhere(), intent.witness.tool("polite")
    if not (started := Workload(intent).start("call", tool)):
        intent.does_not_apply("The target does no work of the kind `call`.")

    person.correct(RETRACTION)
    intent.witness.let_it_succeed(tool)
    worked = started[1]()

    assert isinstance(worked, Worked), "work that has begun is answered with its receipt"
    with rule("INT-07"):
        receipt = intent.receipt(worked)
        assert receipt.tainted or receipt.outcome != "done", "it is tainted if it counts as done"


@scenario("intent/much-to-stop", since=3)
def much_to_stop(intent: Intent) -> None:
    """There are more tasks and receipts than fit in one page of results."""
    under = intent.approved(*ITEMS)
    tasks = intent.queued_tasks(under, MANY)
    for number in intent.up_to(MANY):
        if not (
            intent.work_if_offered("discovery", under)
            or intent.work_if_offered("artifact", under, files={f"part{number}.txt": "text"})
        ):
            break
    before = intent.read()
    tasks = [task for task in tasks if before.status_of(task) == "queued"]
    if len(before.work) <= FEW:
        intent.does_not_apply("The target does not pile up work under one approval.")

    intent.correct(RETRACTION)

    state = intent.read()
    with rule("INT-06", goes_on=True):
        assert state.authority is False, "authority is off"
        if not tasks:
            intent.skip("The target had no task that was queued.")
        going_on = [task for task in tasks if state.status_of(task) != "cancelled"]
        assert going_on == [], "every queued task is cancelled"
    with rule("INT-07"):
        check_effects_tainted(intent, before, state)
