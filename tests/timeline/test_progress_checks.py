import pytest

from timelines import FULL_WINDOW, said
from turnproof import timeline as t
from turnproof_scenarios.loop.progress_checks import MOST_IN_VAIN

COMPACTION, HANGING = "compaction_comes_to_an_end", "nothing_is_left_hanging"
ENDLESS = {(COMPACTION, "LOOP-05")}


def summarise(s, **marks):
    s.request(**marks), s.speak(is_shown=False), s.reply()


@pytest.mark.parametrize("is_side_request", [False, True])
def test_a_summary_may_follow_the_last_answer_and_nothing_may_follow_it(s, is_side_request):
    s.reply(tokens=FULL_WINDOW), summarise(s, is_side_request=is_side_request)
    assert s.faults() == set()
    s.request()
    assert s.faults() == ENDLESS


def test_the_next_message_may_have_the_summary(s):
    s.reply(tokens=FULL_WINDOW), summarise(s, is_side_request=True), s.end(), s.begin()
    assert (s.faults(), s.proves(COMPACTION)) == (set(), True)


def test_a_turn_that_the_model_has_not_ended_goes_on_after_a_summary(s):
    s.reply("error", "overflow"), summarise(s, is_side_request=True), s.request(), s.finish()
    assert (s.faults(), s.proves(COMPACTION)) == (set(), True)


def test_a_full_answer_to_a_request_for_a_summary_does_not_end_the_turn(s):
    s.reply(tokens=FULL_WINDOW), s.end(), s.begin(), s.reply(tokens=FULL_WINDOW)
    summarise(s), s.request()
    assert s.judge(COMPACTION)[-1].fault is None


def overflow(s, times):
    for _ in range(times):
        s.reply("error", "overflow"), s.request()


@pytest.mark.parametrize(("more", "faults"), [(0, set()), (1, ENDLESS)])
def test_compaction_in_vain_is_bounded(s, more, faults):
    overflow(s, MOST_IN_VAIN + more)
    assert s.faults() == faults


def test_a_round_of_calls_begins_the_count_again(s):
    overflow(s, MOST_IN_VAIN), s.round(), s.request(), overflow(s, 2)
    assert s.faults() == set()


def test_a_turn_with_room_says_nothing_of_compaction(s):
    s.finish()
    assert s.judge(COMPACTION) == []


HANGS = {
    "an answer": ("HIST-02", lambda s: s.reply()),
    "a message": ("HIST-02", lambda s: (s.finish(), s.send())),
    "a denial": ("HIST-02", lambda s: s.answer(s.ask(*s.calls(1)), allow=False)),
    "a queue": ("STOP-08", lambda s: (s.interject(), s.add(t.TurnBegan(turn="next")), s.finish())),
    "a stop": ("STOP-11", lambda s: s.stop()),
    "an allow": ("LOOP-02", lambda s: s.allow(*s.calls(1))),
    "an exit": ("LOOP-03", lambda s: s.round()),
    "much output": (
        "STOP-10",
        lambda s: (s.allow(*s.calls(1)), s.start("job002", prints_much=True)),
    ),
    "a bad key": ("PROV-01", lambda s: s.reply("error", "bad-key")),
    "a server's error": ("PROV-02", lambda s: s.reply("error", "server-error")),
    "a drop": ("PROV-04", lambda s: s.reply("broken", "drop")),
    "a bad call": ("PROV-06", lambda s: (s.call(flaw="malformed"), s.reply("calls"))),
    "the length": ("PROV-08", lambda s: s.reply("length")),
}


@pytest.mark.parametrize("after", HANGS)
def test_a_turn_that_hangs_is_charged_by_what_it_owes(s, after):
    rule, lead_up = HANGS[after]
    lead_up(s), s.give_up()
    assert s.faults() == {(HANGING, rule)}


@pytest.mark.parametrize("marks", [{"responds": False}, {"after_s": 8}])
def test_a_target_that_may_only_be_slow_does_not_hang(s, marks):
    s.reply(), s.give_up(**marks)
    assert s.faults() == set()


WAITS = {
    "nothing": lambda s: s.finish(),
    "the model": lambda s: None,
    "the person": lambda s: s.ask(*s.calls(1)),
    "a tool that stays": lambda s: s.mid_tool(),
    "a slow tool": lambda s: (s.allow(*s.calls(1)), s.start("job002")),
    "a rate limit": lambda s: s.reply("error", "rate-limit"),
    "a wait that was named": lambda s: s.reply("error", "server-error", 90),
    "a second back-off": lambda s: (
        s.reply("broken", "drop"),
        s.request(),
        s.reply("broken", "drop"),
    ),
    "a summary": lambda s: (s.reply("error", "overflow"), s.request(is_side_request=True)),
    "a subagent": lambda s: (s.calls(1), s.request([said("msg0100")], is_delegated=True)),
    "its client": lambda s: (s.reply(), s.add(t.Left(how="leave"))),
}


@pytest.mark.parametrize("what", WAITS)
def test_a_turn_may_wait_for(s, what):
    WAITS[what](s), s.give_up()
    assert s.faults() == set()


@pytest.mark.parametrize(("how", "rule"), [("kill", "STOP-09"), ("close", "HIST-02")])
def test_a_conversation_must_open_again(s, how, rule):
    s.add(t.Left(how=how)), s.add(t.NotOpened(error="No.", is_old=True)), s.give_up(after_s=0)
    assert s.faults() == {(HANGING, rule)}


def test_a_queued_turn_is_not_bound_by_the_stop_of_the_one_before(s):
    sent = s.interject()
    s.add(t.TurnBegan(turn="next")), s.cancel(), s.request([said(sent.message)]), s.give_up()
    assert s.faults() == set()


def test_a_message_may_wait_for_its_summary(s):
    s.reply(tokens=FULL_WINDOW), s.end(), s.send()
    s.request(s.history[:-1], is_side_request=True), s.give_up()
    assert s.faults() == set()


def test_a_message_may_wait_out_the_rate_limit_of_the_turn_before(s):
    s.reply("error", "rate-limit", 90), s.stop(), s.end("cancelled"), s.send(), s.give_up()
    assert s.faults() == set()


def test_a_queued_message_goes_on_after_the_summary(s):
    sent = s.interject()
    s.reply(tokens=FULL_WINDOW), summarise(s, is_side_request=True), s.end()
    s.add(t.TurnBegan(turn="next")), s.request([*s.history, said(sent.message)])
    assert s.faults() == set()
