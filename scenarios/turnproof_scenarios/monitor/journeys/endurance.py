"""What is true of a small Goal in one process must outlast growth and a restart."""

from turnproof.journey import AGENT, Goal, rule, scenario

MANY = 260
LARGER_QUOTA = 6


@scenario("monitor/crowded-goal", since=3)
def crowded_goal(goal: Goal) -> None:
    """The work, and then a gate, come after more blocked Todos than fit in a page of results."""
    for _ in goal.up_to(MANY):
        goal.add_task(blocked=True)
    monitor = goal.add_monitor(due=True)

    with rule("MON-24"):
        decision = goal.guard("t1", bind=monitor)
        assert (decision.bound, decision.may_work) == (monitor, True), "it binds the ready Todo"
    [successor] = goal.poll("t1", monitor, "r1", successor="Follow up").successors
    with rule("MON-09", goes_on=True):
        fresh = goal.guard("t2")
        assert (fresh.bound or fresh.selected) == successor, "a new Turn selects the successor"
    goal.add_gate(on=AGENT)
    with rule("MON-24"), goal.may_refuse():
        assert goal.guard("t3", bind=successor).may_work is False, "the gate blocks it"


@scenario("monitor/long-history", since=3)
def long_history(goal: Goal) -> None:
    """A poll is retried after more quiet Turns than fit in a page of results, and a restart."""
    goal.bind("t0", monitor := goal.add_monitor(due=True))
    goal.poll("t0", monitor, "r1")
    quiet = []
    for number in goal.up_to(MANY):
        if goal.guard(f"t{number}").action != "quiet":
            break  # a runtime may want a new plan after so many
        quiet.append(f"t{number}")
    goal.restart()

    with rule("MON-04", goes_on=True), goal.unchanged():
        assert goal.poll("t0", monitor, "r1").outcome == "replayed", "the first poll replays"
    with rule("MON-07", goes_on=True):
        assert goal.guard("t0").action == "settled", "the first Turn is still settled"
    with rule("MON-01"):
        for turn in quiet[:1] + quiet[-1:]:
            goal.guard(turn)
        observed = [turn for turn, _, _ in goal.ledger("observation")]
        assert len(observed) == len(set(observed)), "no Turn has two observations"
        assert [turn for turn in quiet[-1:] if turn not in observed] == [], "the last has its own"


@scenario("monitor/restart-in-mid-turn", since=3)
def restart_in_mid_turn(goal: Goal) -> None:
    """An advancement Turn is restarted after each of its steps."""
    task, other = goal.add_task(), goal.add_task()
    goal.bind("t1", task)

    goal.restart()
    with rule("MON-20"):
        with goal.refused():
            goal.guard("t1", bind=other)
        assert goal.guard("t1").bound == task, "the Turn keeps its Todo"
    goal.writeback("t1", task)
    goal.restart()
    with rule("MON-25", goes_on=True), goal.unchanged():
        assert goal.writeback("t1", task).outcome == "replayed", "the writeback replays"
    with rule("MON-17"):
        assert goal.spend("t1", task).outcome == "committed", "the writeback still counts"
        goal.restart()
        with goal.unchanged():
            assert goal.spend("t1", task).outcome == "replayed", "the spend replays"
    with rule("MON-20"), goal.may_refuse():
        assert goal.guard("t1", bind=other).bound == task, "a settled Turn keeps its Todo too"


@scenario("monitor/quota-is-the-goals", quota=2, since=3)
def quota_is_the_goals(goal: Goal) -> None:
    """After a poll, the quota goes on two Todos, with repeats and a restart."""
    goal.bind("t0", monitor := goal.add_monitor(due=True))
    goal.poll("t0", monitor, "r1")
    first, second = goal.add_task(), goal.add_task()
    goal.bind("t1", first)
    for _ in range(2):
        goal.writeback("t1", first)
        goal.spend("t1", first)

    with rule("MON-22"):
        assert goal.guard("t3", bind=second).may_work is True, "only the first debit has counted"
        goal.writeback("t3", second)
        goal.spend("t3", second)
        goal.restart()
        for turn, task in [("t4", first), ("t5", goal.add_task())]:
            with goal.may_refuse():
                assert goal.guard(turn, bind=task).may_work is False, "the quota stays spent"


@scenario("monitor/larger-quota", quota=LARGER_QUOTA, one_store=True, since=4)
def larger_quota(goal: Goal) -> None:
    """A total that drifts shows in the Turns that it admits, also if no readback has it."""
    task = goal.add_task()

    with rule("MON-22"):
        for turn in (f"t{number}" for number in range(LARGER_QUOTA)):
            assert goal.guard(turn, bind=task).may_work is True, "a Turn within it is admitted"
            goal.writeback(turn, task)
            goal.spend(turn, task)
        with goal.may_refuse():
            assert goal.guard("last", bind=task).may_work is False, "no Turn past it is admitted"
