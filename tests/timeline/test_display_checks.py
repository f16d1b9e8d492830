import pytest

from timelines import FULL_WINDOW, said
from turnproof import timeline as t

PIECES, USAGE = "each_piece_is_shown_once", "usage_is_the_sum"
STATE, LAST = "a_calls_state_is_true", "the_ending_comes_last"
UNTRUE, LATE = {(STATE, "SHOW-03")}, {(LAST, "SHOW-04")}


def answer_twice(s):
    """Gives the texts of a Turn's two answers, of which the client has seen nothing yet."""
    first = s.speak(is_shown=False)
    s.round(), s.request()
    second = s.speak(is_shown=False)
    s.reply()
    return first, second


@pytest.mark.parametrize("form", ["{0}{1}", "Note: {0}\n\nA tool ran.\n{1}"])
def test_the_pieces_may_have_any_size_and_notices_between_them(s, form):
    for letter in form.format(*answer_twice(s)):
        s.show(letter)
    s.end()
    assert (s.faults(), s.proves(PIECES)) == (set(), True)


@pytest.mark.parametrize(
    ("form", "fault"),
    [
        ("{0}{1}{1}", "is shown 2 times"),
        ("{1}{0}", "is shown out of order"),
        ("{0}{1:.11}", "is not shown as it came"),
        ("{1}", "is never shown"),
    ],
)
def test_each_piece_is_shown_once_and_in_order(s, form, fault):
    s.show(form.format(*answer_twice(s))), s.end()
    assert s.faults() == {(PIECES, "SHOW-01")}
    assert fault in s.fault(PIECES)


def test_a_client_that_replaces_its_text_has_it_once(s):
    text = s.speak()
    s.show(text, is_all=True), s.finish()
    assert (s.faults(), s.proves(PIECES)) == (set(), True)


@pytest.mark.parametrize("is_taken_back", [False, True])
def test_half_an_answer_may_stay_or_be_taken_back(s, is_taken_back):
    s.speak(), s.reply("broken", "drop"), s.request()
    s.show(s.speak(is_shown=False), is_all=is_taken_back), s.finish()
    assert (s.faults(), s.proves(PIECES)) == (set(), True)


UNSHOWN = {
    "stopped": lambda s: (s.reply(), s.stop(), s.end("cancelled")),
    "failed": lambda s: (s.round(), s.end("failed")),
    "left": lambda s: (s.add(t.Left(how="leave")), s.finish()),
    "perhaps a summary": lambda s: (s.reply(tokens=FULL_WINDOW), s.end()),
}


@pytest.mark.parametrize("how", UNSHOWN)
def test_text_need_not_be_shown_if_it_is(s, how):
    s.speak(is_shown=False), UNSHOWN[how](s)
    assert s.judge(PIECES) == []


@pytest.mark.parametrize("marks", [{}, {"is_side_request": True}])
def test_a_title_or_a_suggestion_is_no_answer_for_the_person(s, marks):
    s.speak(), s.reply(), s.request(**marks), s.speak(is_shown=False), s.finish()
    assert s.faults() == set()


def test_a_request_that_was_sent_again_may_bring_its_text_again(s):
    text = s.speak()
    s.add(t.LinkLost(resends=True)), s.show(text), s.finish()
    assert s.faults() == set()


@pytest.mark.parametrize(
    ("tokens", "fault"),
    [(None, "no usage"), ((100, 10), "less"), ((200, 19), "less"), ((300, 30), "more")],
)
def test_the_usage_of_a_turn_is_the_sum_of_its_answers(s, tokens, fault):
    s.finish(), s.begin(), s.round(), s.request(), s.reply(), s.end(tokens=tokens)
    assert s.faults() == {(USAGE, "SHOW-02")}
    assert fault in s.fault(USAGE)


@pytest.mark.parametrize("tokens", [(100, 10), (100, 11), (200, 20), (250, 25)])
def test_a_title_and_an_answer_that_broke_off_may_count_or_not(s, tokens):
    s.reply(to=s.request(is_side_request=True)), s.request()
    s.reply("broken", "drop").tokens = (50, 5)
    s.request(), s.reply(), s.end(tokens=tokens)
    assert (s.faults(), s.proves(USAGE)) == (set(), True)


@pytest.mark.parametrize("tokens", [(100, 10), (200, 20)])
def test_an_answer_that_was_thrown_away_with_its_call_may_count_or_not(s, tokens):
    s.calls(1), s.request(), s.reply(), s.end(tokens=tokens)
    assert s.proves(USAGE)


def test_a_request_that_was_refused_has_used_nothing(s):
    s.reply("error", "server-error").tokens = (100, 0)
    s.request(), s.reply(), s.end(tokens=(200, 10))
    assert "more" in s.fault(USAGE)


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("tokens", [(100, 10), (200, 20)])
def test_a_running_total_begins_again_only_after_a_restart(s, is_restarted, tokens):
    s.finish()
    if is_restarted:
        s.kill()
    s.begin(), s.reply(), s.end(tokens=tokens, counts_the_conversation=True)
    assert bool(s.faults()) == (tokens == (100, 10) and not is_restarted)


def test_a_running_total_may_lack_the_last_answer_of_a_stopped_turn(s):
    s.stop_in_a_tool(), s.begin(), s.reply(), s.end(counts_the_conversation=True)
    assert (s.faults(), s.proves(USAGE)) == (set(), True)


def test_usage_that_the_provider_did_not_send_cannot_be_passed_on(s):
    s.reply().reports_usage = False
    s.end(tokens=None)
    assert s.judge(USAGE) == []


@pytest.mark.parametrize("state", ["running", "succeeded", "failed", "ended"])
@pytest.mark.parametrize("wait_s", [0.5, 1])
def test_a_call_does_not_read_as_over_while_it_runs(s, state, wait_s):
    run = s.mid_tool()
    s.show_call(run.tool, state), s.wait(wait_s), s.stop()
    assert s.faults() == (UNTRUE if wait_s == 1 and state != "running" else set())
    assert s.proves(STATE) == (wait_s == 1 and state == "running")


def test_a_call_that_is_sent_to_the_background_may_read_as_over(s):
    s.show_call(s.mid_tool().tool, "succeeded"), s.wait(1), s.request(), s.wait(1), s.stop()
    assert s.faults() == set()


@pytest.mark.parametrize("state", ["succeeded", "failed", "ended"])
def test_a_denied_call_does_not_read_as_successful(s, state):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.show_call(tool, state)
    assert s.faults() == (UNTRUE if state == "succeeded" else set())
    assert s.proves(STATE) == (state == "failed")


@pytest.mark.parametrize("state", ["pending", "running", "succeeded"])
def test_a_call_is_not_open_after_its_turn(s, state):
    s.show_call(s.round().tool, state), s.request(), s.finish()
    assert s.faults() == (set() if state == "succeeded" else UNTRUE)
    assert s.proves(STATE) == (state == "succeeded")


def test_a_call_that_is_still_at_work_may_stay_open(s):
    s.show_call(s.mid_tool().tool, "running"), s.request(), s.finish()
    assert s.faults() == set()


def test_after_a_stop_the_client_closes_the_calls(s):
    s.show_call(*s.calls(1), "pending"), s.stop(), s.end("cancelled")
    assert s.faults() == set()


NEWS = {
    "text": lambda s, text, _: s.show(text),
    "a call": lambda s, _, tool: s.show_call(tool, "failed"),
    "a request": lambda s, _, tool: s.ask(tool),
}


@pytest.mark.parametrize("news", NEWS)
@pytest.mark.parametrize("is_in_the_next_turn", [False, True])
def test_no_news_of_a_turn_follows_its_ending(s, news, is_in_the_next_turn):
    text, [tool] = s.speak(is_shown=False), s.calls(1)
    s.stop(), s.end("cancelled")
    if is_in_the_next_turn:
        s.begin()
    NEWS[news](s, text, tool)
    assert s.faults() == LATE


NEXT = {
    "nothing": lambda s: None,
    "a message": lambda s: s.send(),
    "a mode": lambda s: s.add(t.ModeSet(mode="asks")),
    "a restart": lambda s: s.kill(),
}


@pytest.mark.parametrize("then", NEXT)
def test_a_notice_is_of_the_last_turn_only_while_nothing_else_goes_on(s, then):
    s.finish(), NEXT[then](s), s.show("A notice.")
    assert s.faults() == (LATE if then == "nothing" else set())


def test_a_waiting_message_may_have_news_of_its_own(s):
    sent = s.interject()
    s.cancel(), s.show("Now for the next."), s.request([*s.history, said(sent.message)])
    assert s.faults() == set()


def test_the_next_turn_may_make_the_same_call(s):
    tool = s.round().tool
    s.request(), s.finish(), s.begin(), s.call(tool), s.ask(tool)
    assert s.faults() == set()


@pytest.mark.parametrize("assumed", [False, True])
def test_only_a_watched_silence_after_the_targets_own_ending_is_proof(s, assumed):
    s.reply(), s.end(assumed=assumed), s.show(" ")
    assert s.judge(LAST, watched_s=0.5) == []
    assert (s.faults(), s.proves(LAST)) == (set(), not assumed)


@pytest.mark.parametrize("wait_s", [0, 1])
def test_silence_is_proof_only_while_a_client_listens(s, wait_s):
    s.finish(), s.wait(wait_s), s.add(t.Left(how="close"))
    assert s.proves(LAST) == bool(wait_s)


@pytest.mark.parametrize("event", [t.Answered(asked=None, allow=True), t.TurnBegan(turn="next")])
def test_a_late_answer_or_a_turn_that_begins_by_itself_may_have_a_notice(s, event):
    s.cancel(), s.add(event), s.show("There is nothing to resume.")
    assert s.faults() == set()


def test_a_call_that_a_stop_withdrew_is_not_shown_as_successful(s):
    [tool] = s.calls(1)
    s.ask(tool), s.stop(), s.show_call(tool, "succeeded"), s.end("cancelled")
    assert s.faults() == UNTRUE


@pytest.mark.parametrize("allow", [True, False])
def test_after_a_restart_only_a_call_that_ran_is_shown_as_successful(s, allow):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=allow)
    s.run(tool) if allow else s.tell(tool, "Denied.")
    s.request(), s.finish(), s.add(t.Left(how="close")), s.reopen(succeeded=[tool])
    assert s.faults() == (set() if allow else UNTRUE)


@pytest.mark.parametrize("times", [1, 2])
def test_after_a_restart_an_answer_is_shown_once(s, times):
    word = s.speak().split()[0]
    s.finish(), s.add(t.Left(how="close")), s.reopen(words=[word] * times)
    assert s.faults() == (set() if times == 1 else {(PIECES, "SHOW-01")})


@pytest.mark.parametrize(
    ("tokens", "is_wrong"), [(None, False), ((100, 10), False), ((900, 10), True)]
)
def test_a_stopped_turn_tells_of_its_own_usage_or_of_none(s, tokens, is_wrong):
    s.round(), s.request(), s.stop(), s.hang_up(), s.end("cancelled", tokens=tokens)
    assert s.faults() == ({(USAGE, "SHOW-02")} if is_wrong else set())


def test_a_compaction_does_not_take_away_from_the_turns_usage(s):
    s.round(), s.request(), s.reply("error", "overflow"), s.request(), s.reply()
    s.end(tokens=(10, 1))
    assert s.faults() == {(USAGE, "SHOW-02")}
