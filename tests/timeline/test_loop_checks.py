import pytest

from timelines import Script
from turnproof import timeline as t

LIVES, NEW, RUNS = "the_runtime_lives", "a_new_conversation_works", "an_allowed_call_runs"
SKIPPED = {(RUNS, "LOOP-02")}


@pytest.mark.parametrize(
    ("check", "event"), [(LIVES, t.Crashed(words="It exited.")), (NEW, t.NotOpened(error="No."))]
)
def test_a_crash_or_a_refusal_is_shown_with_the_stop_before_it(s, check, event):
    s.cancel()
    s.conversation = 2
    s.add(event)
    assert s.faults() == {(check, "LOOP-01")}
    assert [type(each) for each in s.judge(check)[0].events] == [t.Stopped, type(event)]


def test_a_target_that_has_never_worked_is_only_badly_set_up():
    s = Script()
    s.send(), s.end("failed"), s.add(t.NotOpened(error="No.")), s.add(t.Crashed(words="It exited."))
    assert s.faults() == set()


@pytest.mark.parametrize("outcome", ["failed", "cancelled", "completed"])
def test_a_new_conversation_must_reach_the_model(s, outcome):
    s.cancel()
    s.conversation = 2
    s.send(), s.end(outcome)
    assert s.faults() == {(NEW, "LOOP-01")}


def test_it_may_reach_the_model_from_a_queue(s):
    s.finish()
    s.conversation = 2
    s.send(), s.end(), s.request()
    assert s.faults() == set()
    assert s.proves(NEW)


def test_a_key_that_was_turned_down_may_rest(s):
    s.reply("error", "bad-key"), s.end("failed")
    s.conversation = 2
    s.send(), s.end("failed")
    assert s.faults() == set()


def test_a_new_conversation_may_be_stopped_before_its_request(s):
    s.finish()
    s.conversation = 2
    s.send(), s.stop(), s.end("cancelled")
    assert s.faults() == set()


def test_an_allowed_call_has_a_moment_after_its_turn(s):
    [tool] = s.calls(1)
    s.allow(tool), s.request(), s.finish()
    assert s.faults(watched_s=0.5) == set()
    assert s.faults() == SKIPPED
    s.run(tool)
    assert s.faults() == set()
    assert s.proves(RUNS)


@pytest.mark.parametrize("outcome", ["failed", "cancelled"])
def test_a_turn_that_is_seen_to_end_badly_need_not_run_it(s, outcome):
    s.allow(*s.calls(1)), s.end(outcome)
    assert s.faults() == set()


@pytest.mark.parametrize("goes_on", [False, True])
def test_a_denial_excuses_it_only_by_ending_the_turn(s, goes_on):
    first, second = s.calls(2)
    s.allow(first), s.answer(s.ask(second), allow=False)
    (s.request(), s.finish()) if goes_on else s.end()
    assert s.faults() == (SKIPPED if goes_on else set())


@pytest.mark.parametrize(("calls", "faults"), [(1, set()), (2, SKIPPED)])
def test_a_chain_may_run_in_part_and_a_batch_may_not(s, calls, faults):
    first, second = s.calls(2)
    s.answer(s.ask(first, second, calls=calls)), s.run(first), s.request(), s.finish()
    assert s.faults() == faults


def test_only_its_own_broken_answer_excuses_a_call(s):
    s.allow(s.call()), s.reply("broken", "drop"), s.request(), s.finish()
    assert s.faults() == set()
    s.begin(), s.reply("broken", "drop"), s.request()
    s.allow(*s.calls(1)), s.request(), s.finish()
    assert s.faults() == SKIPPED
