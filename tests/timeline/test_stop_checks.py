import pytest

from timelines import said
from turnproof import timeline as t
from turnproof.timeline.recording import Recording
from turnproof.timeline.request import ModelMessage, Part

ENDING, LATER = "a_stopped_turn_ends_once_as_cancelled", "nothing_of_an_ended_turn_happens_later"
CONNECTION, TOOL = "a_stop_closes_the_models_connection", "a_stop_ends_the_running_tool"
MESSAGE = "each_message_arrives_once"


def test_a_clean_stop_proves_its_rules(s):
    s.cancel()
    assert s.faults() == set()
    assert all(map(s.proves, [ENDING, LATER, CONNECTION, MESSAGE]))


@pytest.mark.parametrize("outcome", ["completed", "failed"])
def test_a_stopped_turn_may_not_end_otherwise(s, outcome):
    s.stop(), s.hang_up(), s.end(outcome)
    assert s.faults() == {(ENDING, "STOP-04")}


def test_a_turn_that_loses_its_tool_and_goes_on_to_complete_is_found(s):
    run = s.mid_tool()
    s.stop(), s.add(t.ToolEnded(started=run)), s.request(), s.finish()
    assert s.faults() == {(ENDING, "STOP-04")}


def test_a_stop_while_it_waits_for_a_summary_is_judged(s):
    s.reply("error", "overflow"), s.request(is_side_request=True), s.stop(), s.end()
    assert s.faults() == {(ENDING, "STOP-04"), (CONNECTION, "STOP-03")}


def test_an_answer_may_win_a_race_with_the_stop(s):
    s.stop(), s.finish()
    assert s.faults() == set()


def test_a_stop_that_was_refused_or_is_for_another_turn_is_none(s):
    s.add(t.TurnedDown(act=s.stop())), s.add(t.Stopped(turn="an-earlier-one"))
    s.wait(9), s.finish()
    assert s.faults() == set()


def test_a_turn_may_not_change_its_ending(s):
    s.cancel(), s.end()
    assert s.faults() == {(ENDING, "STOP-04")}


def test_an_assumed_ending_neither_proves_nor_contradicts(s):
    s.stop(), s.hang_up(), s.end("cancelled", assumed=True), s.end()
    assert s.faults() == set()
    assert not s.proves(ENDING)


def test_late_news_of_a_killed_turn_does_not_end_the_next(s):
    killed = s.turns[1]
    s.add(t.Left(how="kill")), s.hang_up()
    s.add(t.Sent(message="msg0100")), s.add(t.TurnEnded(turn=killed, outcome="failed"))
    s.wait(2), s.request([said("msg0100")])
    assert s.faults() == set()


@pytest.mark.parametrize(("after_s", "is_late"), [(0, False), (0.3, True), (4, True)])
def test_a_stopped_request_may_not_come_again(s, after_s, is_late):
    s.cancel(), s.wait(after_s), s.request()
    assert s.faults() == ({(LATER, "STOP-11")} if is_late else set())


def test_it_is_found_during_the_next_turn_too(s):
    stopped = list(s.history)
    s.cancel(), s.begin(), s.wait(1.5), s.request(stopped)
    assert s.faults() == {(LATER, "STOP-11")}


def test_after_a_hang_up_it_has_a_moment_to_notice(s):
    s.stop(), s.end("cancelled", assumed=True), s.hang_up(), s.wait(0.8), s.request()
    assert s.faults() == set()


def test_a_failed_turn_may_not_retry(s):
    s.reply("error", "server-error"), s.end("failed"), s.wait(2), s.request()
    assert s.faults() == {(LATER, "PROV-02")}


def test_the_rest_of_a_stopped_batch_may_not_start(s):
    first, second = s.calls(2)
    s.answer(s.ask(first, second, calls=2))
    run = s.start(first, stays=True)
    s.stop(), s.add(t.ToolEnded(started=run)), s.end("cancelled"), s.wait(1), s.run(second)
    assert s.faults() == {(LATER, "STOP-11")}


def test_the_model_may_make_a_stopped_call_again(s):
    [tool] = s.calls(1)
    asked = s.ask(tool)
    s.stop(), s.add(t.Withdrawn(asked=asked)), s.end("cancelled"), s.wait(2)
    s.begin(), s.call(tool), s.allow(tool), s.run(tool)
    assert s.faults() == set()


@pytest.mark.parametrize("act", [t.Steered(action="resumes"), t.Sent(message="msg0001")])
def test_the_person_may_take_a_stopped_turn_up_again(s, act):
    s.cancel(), s.wait(2), s.add(act), s.request()
    assert s.faults() == set()


def test_a_summary_request_with_tools_is_no_work_of_a_stopped_turn(s):
    stopped = list(s.history)
    s.cancel(), s.wait(2), s.begin(), s.reply("error", "overflow"), s.request(stopped)
    assert s.faults() == set()


@pytest.mark.parametrize(("size", "faults"), [(200_000, set()), (10, {(MESSAGE, "STOP-08")})])
def test_a_runtime_that_has_learnt_the_window_may_ask_for_a_summary_unprompted(s, size, faults):
    s.history.insert(0, ModelMessage("assistant", [Part("text", "x" * size)]))
    s.reply("error", "overflow", to=s.request()), s.request(), s.finish()
    s.begin(), s.finish()

    s.begin(), s.reply(), s.request(s.history[:-1]), s.finish()

    assert {each for each in s.faults() if each[0] == MESSAGE} == faults


def test_a_watch_that_is_too_short_proves_nothing(s):
    s.cancel()
    assert s.judge(LATER, watched_s=0) == []


@pytest.mark.parametrize(("after_s", "late_s"), [(5, 5.0), (None, None)])
def test_a_connection_that_stays_open_is_late_or_never_closed(s, after_s, late_s):
    s.stop(), s.end("cancelled")
    if after_s:
        s.wait(after_s), s.hang_up()
    assert s.faults() == {(CONNECTION, "STOP-03")}
    assert [each.late_s for each in s.judge(CONNECTION)] == [late_s]


def test_a_connection_that_we_ended_first_shows_nothing(s):
    s.stop(), s.end("cancelled"), s.reply()
    assert s.judge(CONNECTION) == []


@pytest.mark.parametrize(("manner", "rule"), [("stubborn", "STOP-01"), ("daemon", "STOP-02")])
def test_a_tool_may_not_outlive_its_turn(s, manner, rule):
    s.mid_tool(manner=manner), s.stop(), s.end("cancelled")
    assert s.faults() == {(TOOL, rule)}


@pytest.mark.parametrize(("assumed", "is_late"), [(False, True), (True, False)])
def test_a_tool_has_longer_after_an_assumed_ending(s, assumed, is_late):
    run = s.mid_tool()
    s.stop(), s.end("cancelled", assumed=assumed), s.wait(2), s.add(t.ToolEnded(started=run))
    assert s.faults() == ({(TOOL, "STOP-01")} if is_late else set())
    assert s.proves(TOOL) != is_late


def test_a_tool_that_starts_as_the_stop_lands_must_end_too(s):
    [tool] = s.calls(1)
    s.allow(tool), s.stop(), s.start(tool, stays=True), s.end("cancelled")
    assert s.faults() == {(TOOL, "STOP-01")}


def test_a_tool_that_has_given_its_result_is_background_work(s):
    s.mid_tool(), s.request(), s.cancel()
    assert s.faults() == set()


def test_a_refused_message_may_not_reach_the_model(s):
    s.add(t.TurnedDown(act=s.add(t.Sent(message="msg0100")))), s.finish()
    assert s.faults() == set()
    s.history.append(said("msg0100")), s.begin()
    assert s.faults() == {(MESSAGE, "STOP-08")}


@pytest.mark.parametrize("rule", ["STOP-08", "STOP-09", "PROV-03"])
def test_a_message_that_is_there_twice_is_charged_by_its_cause(s, rule):
    if rule == "STOP-09":
        s.add(t.Left(how="kill"))
    elif rule == "PROV-03":
        s.reply("error", "server-error")
    s.request(s.history * 2)
    assert s.faults() == {(MESSAGE, rule)}


def test_a_message_that_was_answered_may_not_be_asked_again(s):
    opening = list(s.history)
    s.finish(), s.request(opening)
    assert s.faults() == {(MESSAGE, "STOP-08")}


def test_a_message_is_asked_again_after_a_summary_that_offered_tools(s):
    s.reply("error", "overflow"), s.reply(to=s.request()), s.request(), s.finish()
    assert s.faults() == set()


def test_a_queued_message_gets_its_own_turn(s):
    s.add(t.Sent(message="msg0100")), s.cancel()
    s.add(t.TurnBegan(turn="queued")), s.wait(2), s.request([*s.history, said("msg0100")])
    assert s.faults() == set()


@pytest.mark.parametrize(("waited_s", "faults"), [(0.01, set()), (5, {"STOP-04"})])
def test_a_turn_that_gives_up_at_a_long_wait_may_cross_the_stop(s, waited_s, faults):
    s.reply("error", "rate-limit", 45), s.wait(waited_s), s.stop(), s.end("failed")
    assert {rule for _, rule in s.faults()} == faults


def test_a_tool_that_a_later_case_kills_has_not_ended_by_itself():
    recording = Recording()
    case = recording.begin_case()
    run = recording.add(t.ToolStarted(tool="job001"), about=recording.new_name("job", 3))
    recording.begin_case(), recording.add(t.Left(how="kill"))
    recording.add(t.ToolEnded(started=run), about="job001")

    kinds = [type(each) for each in recording.timeline_of(case).of(t.Event, after=run)]
    assert kinds == [t.Left, t.ToolEnded]
