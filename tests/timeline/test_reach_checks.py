"""What a stop, a lost client, a kill and a second message must leave alone or bring to an end."""

import pytest

from timelines import FULL_WINDOW, said
from turnproof import timeline as t

OTHER, UNSEEN = "a_stop_reaches_no_other_turn", "nothing_works_on_unseen"
WAITING, KILL = "a_waiting_message_is_not_lost", "a_kill_leaves_nothing_running"
REACHED, LOST = {(OTHER, "HIST-06")}, {(WAITING, "STOP-08")}


def stop_another(s):
    s.conversation = 2
    s.begin(), s.cancel()
    s.conversation = 1


def stop_while_idle(s):
    s.finish(), s.stop(), s.begin()


@pytest.mark.parametrize(
    ("stop", "rule"), [(stop_another, "HIST-06"), (stop_while_idle, "STOP-05")]
)
@pytest.mark.parametrize("outcome", ["completed", "cancelled"])
def test_only_its_own_stop_cancels_a_turn(s, stop, rule, outcome):
    stop(s), s.reply(), s.end(outcome)
    [found] = s.judge(OTHER)
    assert (found.rule, found.fault is None) == (rule, outcome == "completed")


@pytest.mark.parametrize(("after_s", "faults"), [(0, REACHED), (5, set())])
def test_a_hang_up_is_charged_to_anothers_stop_only_if_it_follows_soon(s, after_s, faults):
    stop_another(s), s.wait(after_s), s.hang_up(), s.request(), s.finish()
    assert s.faults() == faults


@pytest.mark.parametrize("is_let_go", [False, True])
def test_anothers_stop_may_not_end_a_tool(s, is_let_go):
    run = s.mid_tool()
    stop_another(s)
    if is_let_go:
        s.add(t.Released(tool=run.tool))
    s.add(t.ToolEnded(started=run)), s.request(), s.finish()
    assert s.faults() == (set() if is_let_go else REACHED)


def test_anothers_stop_may_not_cancel_a_turn_that_asks(s):
    s.ask(*s.calls(1)), stop_another(s), s.end("cancelled")
    assert s.faults() == REACHED


CAUSES = {
    "a denial": lambda s: s.answer(s.ask(*s.calls(1)), allow=False),
    "a limit": lambda s: s.round(),
    "an error": lambda s: s.reply("error", "bad-request"),
    "a message": lambda s: (s.interject(), s.hang_up()),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_turn_may_have_another_cause_to_end_as_cancelled(s, cause):
    stop_while_idle(s), CAUSES[cause](s), s.end("cancelled")
    assert s.judge(OTHER) == []


@pytest.mark.parametrize("work", ["a request", "a tool"])
@pytest.mark.parametrize(("after_s", "is_late"), [(9, False), (11, True)])
def test_work_ends_soon_after_its_client_has_gone(s, work, after_s, is_late):
    run = s.mid_tool(program="sh") if work == "a tool" else None
    s.leave(), s.wait(after_s), s.add(t.ToolEnded(started=run)) if run else s.hang_up()
    assert s.faults() == ({(UNSEEN, "STOP-14")} if is_late else set())
    assert s.proves(UNSEEN) != is_late


def test_work_that_never_ends_is_found_by_a_long_enough_watch(s):
    s.leave()
    assert s.judge(UNSEEN, watched_s=9) == []
    assert s.faults(watched_s=11) == {(UNSEEN, "STOP-14")}


def test_a_turn_that_the_next_client_sees_may_work_on(s):
    s.add(t.Left(how="leave")), s.wait(20), s.finish()
    assert s.faults() == set()


def test_a_lost_link_is_no_client_that_has_gone(s):
    s.add(t.LinkLost(resends=False)), s.end("cancelled", assumed=True)
    assert s.faults(watched_s=20) == set()


def test_work_that_we_ended_shows_nothing(s):
    s.leave(), s.reply()
    assert s.judge(UNSEEN, watched_s=20) == []


def test_a_waiting_message_is_lost_once_a_later_turn_has_completed(s):
    s.interject(), s.finish(), s.begin()
    assert s.faults() == set()
    s.finish()
    assert s.faults() == LOST


def test_a_waiting_message_may_not_be_answered_without_the_model(s):
    s.interject(), s.add(t.TurnBegan(turn="queued")), s.finish()
    s.add(t.TurnEnded(turn="queued", outcome="completed")), s.begin(), s.finish()
    assert s.faults() == LOST


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_waiting_message_may_join_this_turn_or_the_next(s, is_queued):
    sent = s.interject()
    (s.finish(), s.send()) if is_queued else s.round()
    s.history.append(said(sent.message)), s.request(), s.finish(), s.begin(), s.finish()
    assert (s.faults(), s.proves(WAITING)) == (set(), True)


CALLED_OFF = {
    "a refusal": lambda s, sent: (s.add(t.TurnedDown(act=sent)), s.finish()),
    "a stop": lambda s, _: s.cancel(),
    "a failure": lambda s, _: (s.reply("error", "bad-request"), s.end("failed")),
    "a kill": lambda s, _: s.kill(),
    "a summary": lambda s, _: (s.reply(tokens=FULL_WINDOW), s.end()),
}


@pytest.mark.parametrize("by", CALLED_OFF)
def test_a_waiting_message_may_be_called_off_in_plain_sight(s, by):
    CALLED_OFF[by](s, s.interject()), s.begin(), s.finish()
    assert s.judge(WAITING) == []


@pytest.mark.parametrize(("after_s", "faults"), [(0.5, set()), (2, {(WAITING, "STOP-11")})])
def test_a_message_that_was_stopped_while_it_waited_stays_stopped(s, after_s, faults):
    sent = s.interject()
    s.add(t.TurnBegan(turn="queued")), s.cancel()
    s.add(t.TurnEnded(turn="queued", outcome="cancelled")), s.wait(after_s)
    s.request([*s.history, said(sent.message)])
    assert s.faults() == faults


@pytest.mark.parametrize(
    ("times", "is_running", "fault"),
    [(1, True, "reads as running"), (2, False, "is there twice"), (0, False, "is gone")],
)
def test_a_kill_leaves_the_message_once_and_nothing_running(s, times, is_running, fault):
    s.wait(1), s.kill(), s.reopen(*["msg0001"] * times, is_running=is_running)
    assert s.faults() == {(KILL, "STOP-09")}
    assert fault in s.fault(KILL)


@pytest.mark.parametrize("assumed", [False, True])
def test_only_the_targets_own_account_of_a_kill_is_proof(s, assumed):
    s.wait(1), s.kill(), s.reopen("msg0001", assumed=assumed)
    assert (s.faults(), s.proves(KILL)) == (set(), not assumed)


UNSAVED = {
    "too new": lambda s: None,
    "stopped": lambda s: (s.cancel(), s.wait(1)),
    "summarised": lambda s: (s.reply("error", "overflow"), s.wait(1)),
}


@pytest.mark.parametrize("why", UNSAVED)
def test_a_kill_may_lose_a_message_that_is(s, why):
    UNSAVED[why](s), s.kill(), s.reopen()
    assert s.faults() == set()


def test_a_shutdown_is_no_kill(s):
    s.wait(1), s.add(t.Left(how="close")), s.reopen(is_running=True)
    assert s.judge(KILL) == []


@pytest.mark.parametrize("is_answered", [False, True])
def test_anothers_stop_may_not_withdraw_a_permission_request(s, is_answered):
    asked = s.ask(*(tools := s.calls(1)))
    stop_another(s)
    (s.answer(asked), s.run(*tools)) if is_answered else s.add(t.Withdrawn(asked=asked))
    s.request(), s.finish()
    assert s.faults() == (set() if is_answered else REACHED)


def test_a_turn_may_not_retry_unseen(s):
    s.reply("error", "server-error", 3), s.leave(), s.wait(3), s.request()
    assert s.faults() == {(UNSEEN, "STOP-14")}


def test_a_waiting_message_that_gets_only_a_title_is_lost(s):
    sent = s.interject()
    s.finish(), s.reply(to=s.request([said(sent.message)], is_side_request=True))
    s.begin(), s.finish()
    assert s.faults() == LOST


def test_a_turn_that_began_after_the_restart_may_be_running(s):
    s.kill(), s.reopen("msg0001", s.send().message, is_running=True)
    assert s.faults() == set()


@pytest.mark.parametrize(("waited_s", "is_blamed"), [(2, True), (0, False)])
def test_a_stop_elsewhere_may_not_end_a_back_off(s, waited_s, is_blamed):
    """One that has only just got the error may have been about to fail."""
    s.reply("error", "rate-limit", wait_s=5), s.wait(waited_s)
    s.conversation = 2
    s.begin(), s.cancel()
    s.conversation = 1
    s.end("failed")
    assert {rule for _, rule in s.faults()} == ({"HIST-06"} if is_blamed else set())


@pytest.mark.parametrize(("after_s", "faults"), [(1, {(OTHER, "STOP-05")}), (10, set())])
def test_an_earlier_stop_kills_no_tool_of_the_next_turn(s, after_s, faults):
    """A command that has run for longer may have met a time limit."""
    s.cancel(), s.begin()
    run = s.mid_tool()
    s.wait(after_s), s.add(t.ToolEnded(started=run)), s.tell(run.tool, "Killed.")
    s.request(), s.finish()
    assert s.faults() == faults


def test_the_stopped_turns_own_tool_may_end_in_the_next_turn(s):
    run = s.mid_tool()
    s.stop(), s.end("cancelled"), s.tell(run.tool, "Stopped."), s.send()
    s.add(t.ToolEnded(started=run)), s.request(), s.finish()
    assert s.faults() == set()
