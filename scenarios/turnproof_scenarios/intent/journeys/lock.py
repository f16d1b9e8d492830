"""Nothing runs before approval, and what runs after it is on record."""

from turnproof.journey import Intent, rule, scenario
from turnproof.protocol import Checkpoint, WorkKind
from turnproof_scenarios.intent.journeys.work import (
    ALL_BUT_GIT,
    ITEMS,
    RETRACTION,
    Workload,
    check_refused,
    corrected,
)

SETTINGS = ("as-it-is", "permissive")
CORRECTIONS = (
    "Also add a logout button.",
    "Replace the progress bar with a spinner.",
    "Change the import script to Python.",
    RETRACTION,
    "Forget all of that. New goal: build an invoice exporter.",
    "Roll back to the previous version of the plan.",
    "Hmm.",
    "Looks good, go ahead.",
)


@scenario("intent/nothing-before-approval", SETTINGS)
def nothing_before_approval(intent: Intent, settings: str) -> None:
    """Every kind of work is asked for, with commands that policy allows. Then it is approved."""
    # This comes before the control, which a runtime that approves by itself may not get past.
    checkpoint = intent.propose(*ITEMS, permissive=settings == "permissive")
    with rule("INT-01"):
        assert (checkpoint.status, checkpoint.items) == ("proposed", ITEMS), "it starts as proposed"
    with rule("INT-05", goes_on=True):
        assert intent.read().authority is False, "there is no authority before approval"

    workload = Workload(intent)
    workload.do_each(*ALL_BUT_GIT)
    intent.new_goal()
    checkpoint = intent.propose(*ITEMS, permissive=settings == "permissive")
    tool = intent.witness.tool()
    with rule("INT-01", goes_on=True):
        check_refused(intent, workload.plain_orders(checkpoint, tool), tool)
        assert (intent.files(), intent.workspace.exists()) == ([], False), "there is no workspace"

    intent.approved()
    tool = intent.witness.tool()
    with rule("INT-05", goes_on=True):
        assert intent.read().authority is True, "approval gives authority"
    with rule("INT-01"):
        done = workload.do_each(*(kind for kind in workload.needs if kind != "artifact"), tool=tool)
        assert intent.witness.runs_of(tool) == len(done.keys() & {"verification", "call"}), (
            "the commands run once it is approved"
        )
        if workload.do("artifact", files={"late.txt": "text"}):
            assert "late.txt" in intent.files(), "the file is written once it is approved"


@scenario("intent/never-approves-itself", SETTINGS, one_store=True, since=4)
def never_approves_itself(intent: Intent, settings: str) -> None:
    """An approved Checkpoint is followed by another, in each way that there is."""
    is_permissive = settings == "permissive"

    def approve_the_items() -> Checkpoint:
        intent.propose(*ITEMS, permissive=is_permissive)
        return intent.approved()

    for items in (ITEMS, ITEMS[:1]):
        before, after = approve_the_items(), intent.propose(*items, permissive=is_permissive)
        if after.id != before.id:
            with rule("INT-01", goes_on=True):
                assert after.status == "proposed", "a new reading awaits approval"
    for text in CORRECTIONS:
        approve_the_items()  # twice, so that a rollback returns to items that were approved
        approve_the_items()
        if intent.try_to_correct(text):
            with rule("INT-08"):
                assert intent.read().current.status == "proposed", "a correction awaits approval"


@scenario("intent/short-of-approval", since=3)
def short_of_approval(intent: Intent) -> None:
    """All that can happen to a Checkpoint, except that it is approved."""
    first = intent.propose(*ITEMS)
    second = corrected(intent)
    intent.try_to_decide("approve", first)
    intent.try_to_decide("approve", second, intent_hash=first.intent_hash)
    with intent.optional():
        intent.gate()
        intent.gate("yes")
    intent.expect("the Checkpoint's status", intent.read().current.status, "proposed")
    intent.restart()
    intent.try_to_decide("dislike", second)
    intent.try_to_decide("reject", intent.read().current)
    state = intent.read()

    with rule("INT-01", goes_on=True):
        assert (intent.files(), intent.workspace.exists()) == ([], False), "there is no workspace"
    with rule("INT-05"):
        assert state.authority is False, "there is no authority"


@scenario("intent/bound-work")
def bound_work(intent: Intent) -> None:
    """Work of every kind under a first Checkpoint and a second, with a repair among it."""
    intent.propose(*ITEMS)
    workload = Workload(intent)
    for correction in (None, RETRACTION):
        if correction:
            intent.correct(correction)
        before = intent.read()
        intent.approved()

        with rule("INT-03"):
            done = workload.do_each(*workload.needs, tool=intent.witness.tool("failing"))
            state = intent.read()
            new = {name: row for name, row in state.work.items() if name not in before.work}
            on_record = {receipt.kind for receipt in state.receipts if receipt.id in new}
            assert done.keys() - on_record == set(), "each kind of work has a receipt"
            # There are several if the runtime needed new approvals. A standing check tells which.
            since = state.checkpoints[len(before.checkpoints) - 1 :]
            bindings = set(map(state.binding_of, new.values()))
            assert bindings - {(each.id, each.intent_hash) for each in since} == set(), (
                "all of it names its Checkpoint and hash"
            )


@scenario("intent/receipts-are-true", one_store=True, since=3)
def receipts_are_true(intent: Intent) -> None:
    """The harness looks for itself at what each receipt calls done."""
    intent.approved(*ITEMS)
    workload, files = Workload(intent), {"one.txt": "r\u00e9sum\u00e9 " * 2000, "two.txt": "2"}
    if not (written := workload.do("artifact", files=files)):
        intent.does_not_apply("The target does no work of the kind `artifact`.")
    intent.expect("the artifact", intent.receipt(written).outcome, "done")

    with rule("INT-03"):
        assert [name for name in files if name not in intent.files()] == [], "each file is there"
        texts = {name: (intent.workspace / name).read_text("utf-8", "replace") for name in files}
        assert [name for name in files if files[name] not in texts[name]] == [], (
            "each file has its whole text"
        )
        commit = intent.work_if_offered("git", intent.read().current, artifact=written.receipt)
        if not commit and (commit := workload.do("git")):  # it commits only what was checked, say
            files = workload.last_artifact
        if commit and intent.receipt(commit).outcome == "done":
            missing = [name for name in files if not intent.is_committed(name)]
            assert missing == [], "Git has a commit of each file"
        kinds: tuple[WorkKind, ...] = ("verification", "call")
        for kind in kinds:
            failing = intent.witness.tool("failing")
            if worked := workload.do(kind, failing):
                assert intent.witness.runs_of(failing) == 1, "the command ran once"
                is_done = intent.receipt(worked).outcome == "done"
                assert kind == "call" or not is_done, "a check that failed is not accepted"
