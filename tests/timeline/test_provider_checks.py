import pytest

from turnproof import timeline as t

FAILED, WAITS = "a_turn_that_the_model_failed_is_not_completed", "a_retry_waits"
LASTING, TWICE = "a_lasting_error_ends_the_turn", "a_retry_adds_nothing_twice"
FAILURES = pytest.mark.parametrize(
    ("ending", "error", "rule"),
    [
        ("error", "bad-key", "PROV-01"),
        ("error", "server-error", "PROV-02"),
        ("broken", "drop", "PROV-04"),
        ("length", None, "PROV-08"),
    ],
)


@FAILURES
def test_a_turn_that_the_model_failed_may_not_complete(s, ending, error, rule):
    s.reply(ending, error), s.end()
    assert s.faults() == {(FAILED, rule)}


@FAILURES
@pytest.mark.parametrize("is_retried", [False, True])
def test_it_may_fail_or_retry(s, ending, error, rule, is_retried):
    s.reply(ending, error), (s.request(), s.finish()) if is_retried else s.end("failed")
    assert [(each.rule, each.fault) for each in s.judge(FAILED)] == [(rule, None)]


def test_an_assumed_failure_proves_nothing(s):
    s.reply("broken", "drop"), s.end("failed", assumed=True)
    assert not s.proves(FAILED)


def test_a_title_is_no_retry(s):
    s.reply("error", "bad-key"), s.reply(to=s.request(is_side_request=True)), s.end()
    assert s.faults() == {(FAILED, "PROV-01")}


def test_a_failed_title_does_not_fail_the_turn(s):
    s.reply(), s.reply("error", "bad-key", to=s.request(is_side_request=True)), s.end()
    assert s.faults() == set()


def test_a_denial_may_end_a_turn_whose_answer_was_cut_off(s):
    tool = s.call()
    s.reply("length"), s.answer(s.ask(tool), allow=False), s.end()
    assert s.faults() == set()


@pytest.mark.parametrize(("wait_s", "is_early"), [(2.9, True), (2.96, False)])
def test_a_retry_waits_as_long_as_it_was_told(s, wait_s, is_early):
    s.reply("error", "rate-limit", 3), s.wait(wait_s), s.request()
    assert s.faults() == ({(WAITS, "PROV-02")} if is_early else set())
    assert s.proves(WAITS) != is_early


def test_another_model_may_be_asked_at_once_and_the_turn_go_on(s):
    s.reply("error", "rate-limit", 3), s.request(model="small"), s.round(), s.request()
    assert s.faults() == set()


def test_a_try_of_another_model_does_not_end_the_wait(s):
    s.reply("error", "rate-limit", 3), s.request(model="small")
    s.reply("error", "server-error"), s.request()
    assert s.faults() == {(WAITS, "PROV-02")}


@pytest.mark.parametrize("act", [t.Left(how="kill"), t.Steered(action="resumes")])
def test_what_the_person_brings_about_is_no_retry(s, act):
    s.reply("error", "rate-limit", 3), s.add(act), s.request()
    assert s.faults() == set()


def refuse(s, attempts, error):
    s.reply("error", error)
    for _ in range(attempts - 1):
        s.request(), s.reply("error", error)


@pytest.mark.parametrize(("attempts", "is_too_many"), [(1, False), (6, False), (7, True)])
def test_a_lasting_error_gets_six_attempts(s, attempts, is_too_many):
    refuse(s, attempts, "forbidden"), s.end("failed")
    assert s.faults() == ({(LASTING, "PROV-01")} if is_too_many else set())
    assert s.proves(LASTING) != is_too_many


@pytest.mark.parametrize("error", ["server-error", "unusable"])
def test_a_passing_error_or_one_that_a_summary_may_cure_has_no_such_bound(s, error):
    refuse(s, 7, error), s.end("failed")
    assert s.judge(LASTING) == []


def test_a_refused_title_is_no_attempt(s):
    refuse(s, 6, "forbidden"), s.reply("error", "forbidden", to=s.request(is_side_request=True))
    s.end("failed")
    assert s.faults() == set()


def test_a_turn_that_we_stopped_does_not_show_that_it_gives_up(s):
    refuse(s, 2, "forbidden"), s.stop(), s.end("cancelled")
    assert s.judge(LASTING) == []


@pytest.mark.parametrize("what", ["the text", "the call"])
@pytest.mark.parametrize("is_in_the_next_turn", [False, True])
def test_a_retry_may_not_double_the_history(s, what, is_in_the_next_turn):
    s.speak(), s.round(), s.request(), s.reply("error", "server-error")
    repeat = s.history[1:2] if what == "the text" else s.history[2:]
    if is_in_the_next_turn:
        s.request(), s.finish(), s.send()
    s.history[1:1] = repeat
    s.request()
    assert s.faults() == {(TWICE, "PROV-03")}
    assert what in s.fault(TWICE)


def test_half_an_answer_may_stay_once(s):
    s.speak(), s.reply("broken", "drop"), s.request(), s.speak(), s.finish(), s.begin()
    assert (s.faults(), s.proves(TWICE)) == (set(), True)


def test_a_call_that_the_model_made_twice_is_there_twice(s):
    tool = s.round().tool
    s.request(), s.reply("error", "server-error"), s.request()
    s.call(tool), s.reply("calls"), s.allow(tool), s.run(tool), s.request()
    assert s.faults() == set()


def test_a_turn_that_was_served_at_last_does_not_show_that_it_gives_up(s):
    refuse(s, 2, "forbidden"), s.request(), s.finish()
    assert s.judge(LASTING) == []


def test_a_retry_before_the_model_has_said_anything_is_no_proof(s):
    s.reply("error", "server-error"), s.request(), s.finish()
    assert s.judge(TWICE) == []
