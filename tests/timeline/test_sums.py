"""What must add up in a runtime's readbacks, and what a correct runtime may still show."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtimes import BREAKS, OFFERS, READS, RECORDS, SENDS, STEPS, Runtime
from turnproof import protocol as p
from turnproof import timeline as t
from turnproof.base.errors import AdapterSilent, CallFailed
from turnproof.verbs.calls import Readback
from turnproof.witness.agents import Prompted

HISTORIES = st.lists(st.sampled_from(STEPS), max_size=12)
SUMS = {check for check, *_ in BREAKS.values()}
COMMITTED = p.Effect(outcome="committed")
WRITEBACK = p.Writeback(agent="alice", turn="t", todo="task")
OPEN = p.Open(folder="f", store="s", agents=(), claims="soft")


def faults(r):
    r.read()
    return {fault for fault in r.faults() if fault[0] in SUMS}


def played(steps):
    r = Runtime()
    for step in steps:
        step(r)
    return r


def kill(r):
    r.log.on_kill(), r.add(t.Left(how="kill"))


@pytest.fixture
def r():
    return Runtime()


@settings(max_examples=100)
@given(HISTORIES)
def test_a_correct_history_adds_up(steps):
    assert faults(played(steps)) == set()


@pytest.mark.parametrize("name", BREAKS)
@settings(max_examples=8)
@given(HISTORIES)
def test_a_planted_break_is_found_by_its_check_alone(name, steps):
    check, rule, plant = BREAKS[name]
    assert faults(played([*steps, plant])) == {(check, rule)}


@pytest.mark.parametrize("check", sorted(SUMS))
def test_it_is_proof_only_with_something_to_judge(check):
    assert not Runtime().proves(check)
    assert played([*STEPS, Runtime.read]).proves(check)


def test_a_readback_that_is_put_right_later_still_counts(r):
    r.record("writeback", "t", "task"), r.read(), r.drop("goal", "records")
    assert faults(r) == {(RECORDS, "MON-25")}


def test_a_state_is_recorded_once_and_still_judged_after_a_later_call(r):
    r.verb(WRITEBACK, COMMITTED)
    assert faults(r) == {(RECORDS, "MON-17")}
    assert len(r.timeline().of(Readback)) == len(READS)


def test_absent_fields_prove_nothing(r):
    (
        r.settle(),
        r.put("goal", quota_used=None),
        r.work(checkpoint=None, intent_hash=None, items=None),
    )
    assert faults(r) == set()
    assert not r.proves("the_quota_used_is_the_debits")


def test_a_half_commit_is_judged_only_after_its_retry(r):
    r.log.on_request(WRITEBACK), kill(r)
    r.record("writeback", "t", "task"), r.record("writeback", "t", "task")
    assert faults(r) == set()
    r.verb(WRITEBACK, COMMITTED)
    assert faults(r) == {(RECORDS, "DUR-01")}


def test_what_a_kill_loses_breaks_the_rule_about_kills(r):
    r.poll(), kill(r), r.drop("goal", "records")
    assert faults(r) == {(RECORDS, "DUR-02")}


def test_a_copy_that_is_put_back_has_only_the_calls_before_it(r):
    r.poll(), r.log.on_folder("copied")
    copied = r.goal
    r.settle(), r.read(), r.log.on_folder("put back")
    r.goal = copied
    assert faults(r) == set()
    r.drop("goal", "records")
    assert faults(r) == {(RECORDS, "MON-03")}


def test_a_new_run_that_looks_like_the_old_one_is_not_taken_for_it(r):
    empty = r.run
    r.admit(), r.verb(p.StartRun(steps=()), p.Done())
    r.run = empty
    assert faults(r) == set()


def test_a_read_need_not_show_a_prompt_that_came_while_it_was_under_way(r):
    r.verb(p.Send(operation="o", text="msg0999"), p.Operation(id="o", status="pending"))
    r.log.on_request(READS["run"]), r.add(Prompted(message="msg0999"))
    r.log.on_answer(READS["run"], p.RunState(status="running"))
    assert r.faults() == set()
    assert faults(r) == {(SENDS, "TURN-09")}


def test_a_refused_send_must_not_reach_the_agent(r):
    r.add(Prompted(message=r.refuse()))
    assert r.faults() == {(SENDS, "TURN-05")}


def test_a_turn_that_is_being_stopped_needs_no_offer_and_the_next_one_does(r):
    r.admit(), r.read(), r.add(t.Stopped()), r.put("run", offers=()), r.read()
    stale = p.Projection(status="running", turns=r.run.turns)
    r.rest("cancelled"), r.read(), r.log.hear(stale)
    assert faults(r) == set()
    r.admit(), r.log.hear(p.Projection(status="running", turns=r.run.turns))
    assert faults(r) == {(OFFERS, "TURN-03")}


def last_reads(r, *, running=True, is_in_a_call=False):
    """What `finish` sends to an adapter that never answers."""
    sent, connection = [], SimpleNamespace(is_in_a_call=is_in_a_call)

    def call(request):
        sent.append(request)
        raise AdapterSilent("No answer.", "Wait.")

    r.session.adapter = SimpleNamespace(running=running, connection=lambda: connection, call=call)
    r.log.finish()
    return sent


def test_the_last_readback_is_made_only_after_a_call_and_may_fail(r):
    r.verb(OPEN, p.Done()), r.read()
    assert last_reads(r) == []
    r.settle()
    assert last_reads(r) == list(READS.values())
    assert last_reads(r, running=False) == last_reads(r, is_in_a_call=True) == []


@pytest.mark.parametrize(
    "trouble",
    [
        kill,
        lambda r: r.verb(p.Close(), p.Done()),
        lambda r: r.verb(OPEN, p.Refusal(problem="other")),
        lambda r: r.verb(p.Read(), p.Refusal(problem="other")),
        lambda r: r.verb(WRITEBACK, CallFailed("writeback", "It broke.")),
    ],
)
def test_there_is_no_last_readback_after_trouble(r, trouble):
    r.verb(OPEN, p.Done()), r.settle(), trouble(r)
    assert last_reads(r) == []
