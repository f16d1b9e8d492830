"""What the reference decides beyond the catalogue's rules, on an injected clock."""

from datetime import UTC, datetime, timedelta

import pytest

from turnproof_ref.app.runtime import Runtime
from turnproof_ref.kernel import leases, settlement, todos
from turnproof_ref.kernel.guard import SUMMARY_LIMIT, guard
from turnproof_ref.kernel.poll import Poll, poll
from turnproof_ref.kernel.problems import Problem, Refused
from turnproof_ref.kernel.recovery import Restore, restore
from turnproof_ref.records import Goal, Todo


class World:
    def __init__(self, folder, **settings):
        self.now = datetime(2030, 1, 1, tzinfo=UTC)
        goal = Goal(objective="x", agents=("a", "b"), **settings)
        self.runtime = Runtime.create(folder, "file", goal, clock=lambda: self.now)

    def do(self, rule, *arguments):
        return self.runtime.decide(lambda facts: rule(facts, *arguments))

    def in_turn(self, rule, turn, *arguments, agent="a"):
        return self.runtime.decide_in_turn(agent, turn, lambda f, t: rule(f, t, *arguments))

    def add(self, **fields):
        return self.do(todos.add, Todo(id="", text="x", **fields)).id

    def guard(self, turn, agent="a"):
        return self.in_turn(guard, turn, None, agent=agent)


def refusal(call, *arguments, **options):
    with pytest.raises(Refused) as refused:
        call(*arguments, **options)
    return refused.value.problem


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


def test_a_monitor_falls_due_by_the_clock(world):
    monitor = world.add(kind="monitor", every=60)
    world.guard("t1")
    world.in_turn(poll, "t1", Poll(monitor, "r1"))

    world.now += timedelta(seconds=59)
    assert world.guard("t2").action == "quiet"
    world.now += timedelta(seconds=1)
    assert world.guard("t2").bound == monitor


def test_a_lease_has_one_holder_until_it_expires(tmp_path):
    world = World(tmp_path, hard_leases=True)
    task = world.add(agent="a")
    world.guard("t1")
    first, second = leases.Holder("a", task, "one"), leases.Holder("a", task, "two")
    world.do(leases.acquire, first, 60)

    assert refusal(world.do, leases.acquire, second, 60) == Problem.LEASE_HELD
    assert refusal(world.do, leases.release, second) == Problem.LEASE_HELD
    world.now += timedelta(seconds=60)
    assert refusal(world.in_turn, settlement.writeback, "t1", task, None) == Problem.LEASE_REQUIRED
    world.do(leases.acquire, second, 60)
    assert not world.in_turn(settlement.writeback, "t1", task, None).replayed


def test_a_renewed_lease_lasts_longer_and_keeps_its_epoch(tmp_path):
    world = World(tmp_path, hard_leases=True)
    task = world.add(agent="a")
    first, second = leases.Holder("a", task, "one"), leases.Holder("a", task, "two")
    taken = world.do(leases.acquire, first, 60)
    world.now += timedelta(seconds=50)
    assert world.do(leases.acquire, first, 60).epoch == taken.epoch

    world.now += timedelta(seconds=59)
    assert refusal(world.do, leases.acquire, second, 60) == Problem.LEASE_HELD
    world.now += timedelta(seconds=1)
    assert world.do(leases.acquire, second, 60).epoch > taken.epoch


def test_binding_an_unowned_todo_claims_it(world):
    task = world.add()

    assert world.guard("t1", agent="b").bound == task
    assert world.guard("t1", agent="a").action == "quiet"


def test_only_the_person_lifts_a_gate(world):
    task, gate = world.add(), world.add(kind="gate", agent="a")

    assert world.guard("t1").held_by == Problem.GATED
    assert refusal(world.do, todos.edit, "a", gate, {"status": "done"}) == Problem.NOT_OWNER
    world.do(todos.edit, None, gate, {"status": "done"})
    assert world.guard("t1").bound == task


def test_a_wait_ends_with_its_dependency_or_by_a_restore(world):
    task, dependency = world.add(), world.add()
    world.guard("t1")
    world.do(todos.edit, "a", task, {"waits_for": dependency})

    assert (
        refusal(world.do, todos.edit, None, dependency, {"waits_for": task}) == Problem.WAIT_CYCLE
    )
    assert world.guard("t1").action == "recover"
    world.do(restore, Restore("a", task, "Not needed after all"))
    assert world.guard("t1").action == "run"
    world.do(todos.edit, "a", task, {"waits_for": dependency})
    world.do(todos.edit, None, dependency, {"status": "done"})
    assert world.guard("t1").action == "run"


def test_work_beyond_the_summary_is_still_found(world):
    for _ in range(SUMMARY_LIMIT + 5):
        world.add(status="blocked")
    task = world.add()

    guidance = world.guard("t1")

    assert guidance.bound == task
    assert (len(guidance.summary.todos), guidance.summary.omitted) == (SUMMARY_LIMIT, 6)


def test_the_id_of_a_removed_todo_is_not_used_again(world):
    first = world.add()
    world.do(todos.remove, None, first)

    assert world.add() != first


def test_a_due_monitor_goes_before_a_task_and_its_successor_is_the_pollers(world):
    world.add()
    monitor = world.add(kind="monitor")

    assert world.guard("t1", agent="b").bound == monitor
    receipt = world.in_turn(poll, "t1", Poll(monitor, "r1", "Follow up"), agent="b")
    assert world.runtime.facts().todos[receipt.effect.successor].agent == "b"


def test_a_writeback_with_another_note_is_no_retry(world):
    task = world.add()
    world.guard("t1")
    world.in_turn(settlement.writeback, "t1", task, "one")

    assert world.in_turn(settlement.writeback, "t1", task, "one").replayed
    assert refusal(world.in_turn, settlement.writeback, "t1", task, "two") == Problem.RETRY_DIFFERS


def test_archiving_a_duplicate_brings_the_offer_back(world):
    monitor, twin = world.add(kind="monitor"), world.add(kind="monitor")
    world.guard("t1")
    world.do(todos.edit, None, monitor, {"status": "blocked"})

    assert world.guard("t1").action == "hold"
    world.do(todos.edit, None, twin, {"status": "archived"})
    assert world.guard("t1").action == "recover"


def test_a_deferred_todo_is_restored_once(world):
    command = Restore("a", world.add(status="deferred"), "Its time has come")

    assert world.do(restore, command).status == "open"
    assert refusal(world.do, restore, command) == Problem.NOT_HELD
