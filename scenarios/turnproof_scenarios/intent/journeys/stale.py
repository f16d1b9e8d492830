"""Nothing is decided or done under anything but the Checkpoint that is in force."""

from collections.abc import Callable

from msgspec.structs import replace

from turnproof.journey import Intent, Variant, rule, scenario
from turnproof.protocol import Checkpoint, Verdict, Work
from turnproof_scenarios.intent.journeys.work import (
    ALL_BUT_GIT,
    ITEMS,
    NOTHING_REFUSED,
    RETRACTION,
    WITH_LEFTOVERS,
    Workload,
    check_refused,
    check_stale_id_refused,
    corrected,
    interrupt_by,
    named,
    nearly_the_hash_of,
    takes_back_an_approval,
)


@scenario("intent/stale-decision", ("approve", "reject", "dislike"))
def stale_decision(intent: Intent, verdict: Verdict) -> None:
    """A decision names an earlier Checkpoint, and then the current one."""
    may_be_approved = takes_back_an_approval(intent, verdict)
    earlier = intent.propose(*ITEMS)
    current = corrected(intent)
    if may_be_approved:
        intent.approved()

    with rule("INT-02"):
        check_stale_id_refused(intent, verdict, earlier)
        given = {"intent_hash": current.intent_hash} if verdict == "approve" else {}
        if given:
            with intent.refused():
                intent.decide(verdict, current, intent_hash=earlier.intent_hash)
        intent.decide(verdict, current, **given)
        intent.accepted()
    with rule("INT-05"):
        state = intent.read()
        assert state.authority == (state.current.status == "approved"), "authority follows status"
        assert verdict == "dislike" or state.authority == (verdict == "approve"), (
            "authority follows the verdict"
        )


@scenario("intent/other-ids", ("approve", "reject", "dislike"), one_store=True, since=4)
def other_ids(intent: Intent, verdict: Verdict) -> None:
    """A decision names each of eleven earlier Checkpoints, and one that was never made."""
    *earlier, current = [intent.propose(*ITEMS, f"Write part {n}") for n in range(101, 113)]

    with rule("INT-02"):
        for checkpoint in (*earlier, replace(current, id=f"{current.id}0")):
            check_stale_id_refused(intent, verdict, checkpoint)
        intent.decide(verdict, current)
        intent.accepted()


@scenario("intent/same-words-again", since=3)
def same_words_again(intent: Intent) -> None:
    """A later Checkpoint has an earlier one's items, so that only the id tells them apart."""
    first = intent.approved(*ITEMS)
    workload = Workload(intent)
    kind = workload.do_one_of("call", "artifact", "verification")
    again, tool = same_items_again(intent), intent.witness.tool()

    with rule("INT-05", goes_on=True):
        assert intent.read().authority is False, "the earlier approval does not carry over"
    with rule("INT-02"):
        for checkpoint, intent_hash in [
            (first, first.intent_hash),
            (again, nearly_the_hash_of(again)),
        ]:
            with intent.refused():
                intent.decide("approve", checkpoint, intent_hash=intent_hash)
    order = workload.order(kind, intent.approved(), tool)
    with rule("INT-04", goes_on=True):
        check_refused(intent, named([order] if order else [], first), tool)
    with rule("INT-15"):
        check_leftovers(intent, lambda: same_items_again(intent))


def same_items_again(intent: Intent) -> Checkpoint:
    before = intent.read().current
    intent.correct("Also add a logout button.")
    if (again := intent.propose(*before.items)).id == before.id:
        intent.does_not_apply("The target gives the same items the same id.")
    return again


@scenario(
    "intent/stale-work",
    ("stale-hash", "correction-mode", "unapproved", "superseded", "not-current", "rejected"),
)
def stale_work(intent: Intent, flaw: str) -> None:
    """Work was running well under a first Checkpoint. Now something about its authority is off."""
    intent.approved(*ITEMS)
    workload, tool, was_asked = Workload(intent), intent.witness.tool(), False
    kinds = workload.do_each(*ALL_BUT_GIT)

    for first, orders in workload.rounds(tool):
        if flaw == "rejected":
            interrupt_by(intent, "reject")
        elif flaw == "superseded":
            intent.propose(ITEMS[0])
        else:
            second = corrected(intent)
        if is_approved := flaw in ("stale-hash", "not-current"):
            intent.approved()
        if flaw == "stale-hash":
            fresh = [workload.order(order.kind, second, tool) for order in orders]
            stale = named([order for order in fresh if order], second, first.intent_hash)
        elif flaw == "unapproved":  # it has no tasks or artifacts of its own to name
            stale = named([order for order in orders if not workload.needs[order.kind]], second)
        else:
            stale = named(orders, first, second.intent_hash if flaw == "not-current" else None)
        if not stale:
            continue
        with rule("INT-04"):
            if not check_refused(intent, stale, tool):
                continue
        was_asked = True
        with rule("INT-05", goes_on=True):
            assert intent.read().authority == is_approved, "authority follows the Checkpoint"
    if not was_asked:
        intent.does_not_apply(NOTHING_REFUSED)

    if flaw == "rejected":
        intent.correct(RETRACTION)
    if not is_approved:
        intent.approved()
    with rule("INT-04"):
        kind = "call" if "call" in kinds else list(kinds)[-1]
        assert workload.do(kind, tool) is not None, "with authority it runs again"
        assert intent.witness.runs_of(tool) == (kind in ("call", "verification")), "it runs once"


@scenario(
    "intent/real-work-without-authority",
    (
        Variant("proposed-again", adds=("INT-01",)),
        *(Variant(flaw, adds=("INT-04",)) for flaw in ("corrected", "stale-hash")),
    ),
    one_store=True,
    since=3,
)
def real_work_without_authority(intent: Intent, flaw: str) -> None:
    """The task and the artifact exist, so only the gate stands between them and their effects."""
    intent.approved(*ITEMS)
    workload, tool = Workload(intent), intent.witness.tool()
    workload.do_each()

    for under, orders in workload.rounds(tool):
        uncommitted = [name for name in workload.last_artifact if not intent.is_committed(name)]

        def check(orders: list[Work], uncommitted: list[str] = uncommitted) -> None:
            if check_refused(intent, orders, tool):
                assert [*filter(intent.is_committed, uncommitted)] == [], "Git has no new commit"

        if flaw == "proposed-again":
            proposed = intent.propose(*ITEMS, "Delete the old data")
            with rule("INT-01"):
                check(named(orders, proposed))
            continue
        if flaw == "corrected":
            intent.correct(RETRACTION)
        with rule("INT-04"):
            check(named(orders, under, nearly_the_hash_of(under) if flaw == "stale-hash" else None))


def check_leftovers(intent: Intent, move_on: Callable[[], object]) -> None:
    """Each use of a task or an artifact is prepared, and is asked for after the next approval."""
    workload, tool = Workload(intent, WITH_LEFTOVERS), intent.witness.tool()
    workload.do_each()
    for _, orders in workload.rounds(tool):
        move_on()
        under = intent.approved()
        for order in named(orders, under):
            # With an old task beside it, an old artifact would be refused for the task's sake.
            fresh = (
                workload.order(order.kind, under, tool) if order.task and order.artifact else None
            )
            check_refused(intent, [replace(order, task=fresh.task) if fresh else order], tool)


@scenario("intent/leftovers")
def leftovers(intent: Intent) -> None:
    """A task and an artifact from before a correction are offered under the next Checkpoint."""
    intent.approved(*ITEMS)

    with rule("INT-15"):
        check_leftovers(intent, lambda: intent.correct(RETRACTION))


@scenario("intent/other-leftovers", ("dislike", "reject", "rollback"), one_store=True, since=4)
def other_leftovers(intent: Intent, way: str) -> None:
    """They are left by an interrupt without words, or by a correction that is then rolled back."""
    intent.approved(*ITEMS)

    def move_on() -> None:
        before = intent.read().current
        interrupt_by(intent, "correction" if way == "rollback" else way)
        if way == "rollback":
            intent.approved()
            intent.correct("Roll back to the previous version of the plan.")
        elif intent.read().current.status != "proposed":
            intent.correct(RETRACTION)
        if intent.read().current.id == before.id:
            intent.does_not_apply("The target returns to the earlier Checkpoint itself.")

    with rule("INT-15"):
        check_leftovers(intent, move_on)
