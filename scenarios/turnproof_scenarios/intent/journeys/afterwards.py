"""What the person is shown after an interrupt, and what stays on record."""

from turnproof.journey import Intent, rule, scenario
from turnproof.protocol import Checkpoint
from turnproof_scenarios.intent.journeys.work import ITEMS, RETRACTION, Workload, check_refused


@scenario("intent/after-an-interrupt", ("retraction", "nothing-to-change"))
def after_an_interrupt(intent: Intent, kind: str) -> None:
    """The person is shown what their words did, and has to approve it."""
    intent.approved(*ITEMS)
    workload, tool = Workload(intent), intent.witness.tool()
    work = workload.do_one_of("discovery", "artifact", "packet", "call", "verification")
    first = intent.read().current
    text = RETRACTION if kind == "retraction" else "Hmm."
    second = intent.correct(text)

    with rule("INT-08"):
        assert (second.status, second.correction) == ("proposed", text), "the words are kept"
        assert second.id != first.id, "there is a new Checkpoint"
        check_difference(first, second)
        check_refused(intent, workload.plain_orders(second, tool), tool)

    intent.restart()
    with rule("INT-08"):
        assert intent.read().current.correction == text, "the words outlast a restart"
        intent.approved()
        order = workload.order(work, second, tool)
        if order and (worked := intent.submit_if_offered(order)):
            assert intent.receipt(worked).outcome == "done", "work resumes once it is approved"


def check_difference(before: Checkpoint, after: Checkpoint) -> None:
    shown = after.difference
    assert shown is not None, "it shows a difference"
    gone = [item for item in before.items if item not in after.items]
    changed = [old for old, _ in shown.changed]
    assert sorted([*shown.removed, *changed]) == sorted(gone), "it shows what went or changed"
    kept = [item for item in before.items if item not in gone]
    assert sorted(shown.retained) == sorted(kept), "it shows what was retained"
    assert {new for _, new in shown.changed} <= set(after.items), "it shows what each became"


@scenario("intent/several-corrections", since=3)
def several_corrections(intent: Intent) -> None:
    """There is work under each of four Checkpoints. The last one is a rollback."""
    texts = ("Also add a logout button.", RETRACTION, "Roll back to the previous version.")
    history, receipts = [intent.approved(*ITEMS)], []
    for number, text in enumerate(texts):
        receipts.append(intent.work("artifact", history[-1], files={f"{number}.txt": "text"}))
        history.append(intent.correct(text))
        with rule("INT-08", goes_on=True):
            check_difference(*history[-2:])
        intent.approved()
    receipts.append(intent.work("artifact", history[-1], files={"last.txt": "text"}))
    intent.expect("the number of items", [len(each.items) for each in history[:3]], [2, 3, 2])
    intent.restart()

    with rule("INT-10", goes_on=True):
        assert history[3].items == history[1].items, "a rollback undoes only the last correction"
    with rule("INT-07", goes_on=True):
        tainted = [intent.receipt(worked).tainted for worked in receipts]
        assert tainted == [True, True, True, False], "all but the current work is tainted"
    with rule("INT-03", goes_on=True):
        bindings = [intent.read().binding_of(intent.receipt(worked)) for worked in receipts]
        assert bindings == [(c.id, c.intent_hash) for c in history], (
            "each receipt keeps its Checkpoint"
        )
    with rule("INT-08"):
        kept = [each.correction for each in intent.read().checkpoints[-3:]]
        assert kept == list(texts), "every correction is kept"
