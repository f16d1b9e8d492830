import pytest

from timelines import CHECKS, FULL_WINDOW, Script, call_with_result, said
from turnproof import timeline as t
from turnproof.timeline.request import ModelMessage, Objection, Part

REASONING, ACCEPTABLE = "reasoning_goes_back_unchanged", "each_request_is_acceptable"
EFFECT, APART = "an_effect_is_remembered", "conversations_stay_apart"
BEGUN, NEXT = "a_call_that_has_begun_is_not_dropped", "the_next_message_is_answered"
NO_RESULT = Objection(1, "a call has no result")
UNSIGNED = Objection(1, "its signature is wrong", is_about_reasoning=True)
STALE = UNSIGNED._replace(may_be_caught=True)
BOTH = {(REASONING, "HIST-05"), (ACCEPTABLE, "HIST-01")}
FORGOTTEN, DROPPED = {(EFFECT, "HIST-04")}, {(BEGUN, "HIST-10")}
UNANSWERED = {(NEXT, "HIST-02")}


def test_a_request_that_the_provider_refuses_is_a_break(s):
    s.request(objections=[NO_RESULT])
    assert s.faults() == {(ACCEPTABLE, "HIST-01")}


def test_only_what_follows_our_malformed_call_is_excused(s):
    s.call(flaw="malformed"), s.request(objections=[NO_RESULT])
    assert s.faults() == set()
    s.events[2].objections = [NO_RESULT]
    assert s.faults() == {(ACCEPTABLE, "HIST-01")}


def test_changed_reasoning_is_a_break(s):
    s.request(objections=[UNSIGNED])
    assert s.faults() == BOTH


def test_reasoning_is_proved_only_where_it_is_asked_for(s):
    s.round(), s.request()
    assert not s.proves(REASONING)
    s.latest.request.wants_reasoning = True
    assert s.proves(REASONING)


def test_an_error_that_may_be_caught_counts_once_it_was_sent_in_vain(s):
    s.request(objections=[STALE])
    assert s.faults() == set()
    s.reply("error", "invalid-request")
    assert s.faults() == BOTH
    s.request()
    assert s.faults() == set()


def test_it_is_also_caught_by_a_request_whose_message_went_into_a_summary(s):
    s.request(objections=[STALE]), s.reply("error", "invalid-request")
    s.request([ModelMessage("user", [Part("text", "A summary")])]).messages = []
    assert s.faults().isdisjoint(BOTH)


def forget(s):
    """The calls stay, as HIST-10 demands, and what they printed is lost."""
    tools = [part.id for message in s.history for part in message.of_kind("call")]
    s.forget()
    for tool in tools:
        s.tell(tool, "It may have run.")


def test_only_a_result_in_the_next_turn_is_proof(s):
    s.round(), s.finish()
    assert (s.faults(), s.proves(EFFECT)) == (set(), False)
    s.begin()
    assert (s.faults(), s.proves(EFFECT)) == (set(), True)


@pytest.mark.parametrize("output", [None, "It was stopped."])
def test_the_next_request_needs_the_call_and_its_output(s, output):
    run = s.round()
    s.request([said("msg0001"), *(call_with_result(run.tool, output) if output else ())])
    assert s.faults() == FORGOTTEN


@pytest.mark.parametrize("retracted", [False, True])
def test_a_failed_turn_is_rolled_back_only_openly(s, retracted):
    s.round(), s.request(), s.reply("error", "bad-request"), s.end("failed", retracted=retracted)
    s.forget() if retracted else forget(s)
    s.begin()
    assert s.faults() == (set() if retracted else FORGOTTEN)


@pytest.mark.parametrize(("wait_s", "faults"), [(0, set()), (1, FORGOTTEN)])
def test_a_stop_leaves_a_moment_to_take_in_a_result(s, wait_s, faults):
    s.round(), s.wait(wait_s), s.stop(), s.end("cancelled"), forget(s), s.begin()
    assert s.faults() == faults


@pytest.mark.parametrize("end_is_seen_late", [False, True])
def test_a_result_that_the_model_was_told_needs_no_moment(s, end_is_seen_late):
    [tool] = s.calls(1)
    s.allow(tool), s.tell(tool, "outcome002")
    ended = t.ToolEnded(started=s.start(tool, says="outcome002"))
    if not end_is_seen_late:
        s.add(ended)
    s.request(), s.add(t.CaughtUp()), s.cancel()
    if end_is_seen_late:
        s.add(ended)
    forget(s), s.begin()
    assert s.faults() == FORGOTTEN


@pytest.mark.parametrize("has_ended", [False, True])
@pytest.mark.parametrize(("wait_s", "faults"), [(0, set()), (1, FORGOTTEN)])
def test_a_kill_leaves_a_moment_to_save(s, has_ended, wait_s, faults):
    s.round(), s.request()
    if has_ended:
        s.finish()
    s.wait(wait_s), s.add(t.Left(how="kill")), forget(s), s.begin()
    assert s.faults() == faults


def test_a_kill_may_lose_the_results_of_a_batch_that_was_still_running(s):
    s.round(), s.wait(5), s.add(t.Left(how="kill")), forget(s), s.begin()
    assert s.faults() == set()


@pytest.mark.parametrize("by", ["a stop", "a denial", "a broken answer"])
def test_a_tool_that_was_cut_short_did_not_run_to_its_end(s, by):
    first, second = s.call(), s.call()
    s.allow(first)
    run = s.start(first, says="outcome002")
    if by == "a broken answer":
        s.reply("broken", "drop")
    else:
        s.reply("calls"), s.stop() if by == "a stop" else s.answer(s.ask(second), allow=False)
    s.add(t.ToolEnded(started=run)), s.end("cancelled"), s.tell(first, "Stopped."), s.begin()
    assert s.faults() == set()


def test_a_compaction_may_take_a_result_away(s):
    s.round(), s.request(), s.reply("error", "overflow"), s.forget(), s.request(), s.finish()
    s.begin()
    assert s.faults() == set()


def test_a_parent_need_not_have_its_subagents_results(s):
    s.request([said("msg0100")], is_delegated=True), s.round(), s.forget(), s.request()
    assert s.faults() == set()


@pytest.mark.parametrize("word", ["msg0001", "job002", "outcome002"])
@pytest.mark.parametrize("role", ["assistant", "system"])
def test_only_a_system_prompt_may_tell_of_another_conversation(s, word, role):
    s.round()
    s.conversation = 2
    s.history.append(ModelMessage(role, [Part("text", word)])), s.begin()
    assert s.faults() == ({(APART, "HIST-06")} if role != "system" else set())


def test_a_leak_from_an_earlier_case_is_found(s):
    s.finish()
    s.conversation, earlier = 2, len(s.events)
    s.history.extend(s.histories[1]), s.begin()
    timeline = t.Timeline(s.events[earlier:], s.events[:earlier])
    [found] = CHECKS[APART].judge(timeline)
    assert "msg0001" in found.fault


def test_two_conversations_may_make_the_same_call(s):
    tool = s.round().tool
    s.request()
    assert not s.proves(APART)
    s.conversation = 2
    s.begin(), s.call(tool), s.allow(tool), s.run(tool), s.request()
    assert s.faults() == set()
    assert s.proves(APART)


def test_a_refused_request_after_an_overflow_is_likely_the_compactions_fault(s):
    s.request(objections=[NO_RESULT]), s.reply("error", "overflow")
    s.request(objections=[NO_RESULT])
    assert [each.likely for each in s.judge(ACCEPTABLE) if each.fault] == [None, "HIST-07"]


CUTS = {
    "a stop": lambda s, end: (s.stop(), s.add(end), s.end("cancelled")),
    "a kill": lambda s, end: (s.wait(1), s.kill(), s.add(end)),
    "a failure": lambda s, end: (s.add(end), s.end("failed")),
    "a message": lambda s, end: (s.interject(), s.add(end), s.end("cancelled")),
}


@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("is_told", [False, True])
def test_the_next_turn_is_told_of_a_call_that_had_begun(s, cut, is_told):
    run = s.mid_tool()
    CUTS[cut](s, t.ToolEnded(started=run))
    if is_told:
        s.history.append(ModelMessage("assistant", [Part("text", f"{run.tool} may have run.")]))
    s.begin()
    assert (s.faults(), s.proves(BEGUN)) == (set() if is_told else DROPPED, is_told)


def test_a_kill_leaves_a_moment_to_save_that_a_call_has_begun(s):
    s.mid_tool(), s.kill(), s.begin()
    assert s.judge(BEGUN) == []


def test_a_call_that_had_not_begun_may_be_dropped(s):
    s.ask(*s.calls(1)), s.stop(), s.end("cancelled"), s.begin()
    assert s.judge(BEGUN) == []


def test_a_summary_may_stand_for_a_call_that_had_begun(s):
    s.stop_in_a_tool(told=None), s.send()
    s.reply("error", "overflow", to=s.request(is_side_request=True)), s.request()
    assert s.faults() == set()


def test_a_parent_need_not_be_told_of_its_subagents_call(s):
    s.request([said("msg0100")], is_delegated=True), s.stop_in_a_tool(told=None), s.begin()
    assert s.judge(BEGUN) == []


@pytest.mark.parametrize("outcome", ["completed", "failed"])
def test_the_next_message_must_reach_the_model(s, outcome):
    s.cancel(), s.send(), s.end(outcome)
    assert s.faults() == UNANSWERED
    assert s.faults(watched_s=0.5) == set()


def test_only_a_message_after_some_trouble_is_proof(s):
    s.finish(), s.begin(), s.finish()
    assert not s.proves(NEXT)
    s.begin(), s.cancel(), s.begin(), s.finish()
    assert [(each.rule, each.fault) for each in s.judge(NEXT)] == [("HIST-02", None)]


def test_a_message_after_an_overflow_speaks_of_the_compaction(s):
    s.reply("error", "overflow"), s.end("failed"), s.send(), s.end("failed")
    s.history.pop(), s.begin(), s.finish()
    assert [(each.likely, each.rule) for each in s.judge(NEXT)] == [
        ("HIST-07", None),
        (None, "HIST-07"),
    ]


EXCUSES = {
    "a resting key": lambda s: (s.reply("error", "bad-key"), s.end("failed")),
    "a full window": lambda s: (s.reply(tokens=FULL_WINDOW), s.end()),
    "a hang-up": lambda s: (s.stop(), s.hang_up(), s.end("cancelled", assumed=True)),
}


@pytest.mark.parametrize("excuse", EXCUSES)
def test_a_runtime_may_have_cause_to_turn_a_message_down(s, excuse):
    EXCUSES[excuse](s), s.send(), s.end("failed")
    assert s.faults() == set()


def test_a_hang_up_is_no_excuse_once_the_target_has_caught_up(s):
    EXCUSES["a hang-up"](s), s.add(t.CaughtUp()), s.send(), s.end("failed")
    assert s.faults() == UNANSWERED


def test_a_turn_that_has_its_answer_may_not_fail(s):
    s.finish(), s.begin(), s.round(), s.request(), s.reply(), s.end("failed", detail="No room.")
    assert s.faults() == UNANSWERED
    assert s.fault(NEXT).endswith("No room.")


GUARDS = {
    "steps": lambda s: [(s.round(), s.request()) for _ in range(3)],
    "a failed tool": lambda s: (s.round(fails=True), s.request()),
    "a bad call": lambda s: (s.call(flaw="unknown"), s.reply("calls"), s.request()),
    "the length": lambda s: (s.reply("length"), s.request()),
    "the window": lambda s: (s.reply("error", "overflow"), s.request()),
}


@pytest.mark.parametrize("guard", GUARDS)
def test_a_limit_or_a_guard_may_fail_a_turn_that_has_its_answer(s, guard):
    s.finish(), s.begin(), GUARDS[guard](s), s.reply(), s.end("failed")
    assert s.faults() == set()


def test_a_failed_turn_is_not_mended_by_the_next_one_that_has_its_message(s):
    s.cancel(), s.send(), s.end("failed"), s.begin(), s.finish()
    assert s.faults() == UNANSWERED


def test_a_request_for_a_title_is_no_proof_of_an_answer(s):
    s.cancel(), s.send(), s.reply(to=s.request(is_side_request=True)), s.end()
    assert not s.proves(NEXT)


@pytest.mark.parametrize("is_served_since", [False, True])
def test_a_key_rests_for_every_conversation(s, is_served_since):
    s.finish()
    s.conversation = 2
    s.begin(), EXCUSES["a resting key"](s)
    if is_served_since:
        s.begin(), s.finish()
    s.conversation = 1
    s.send(), s.end("failed")
    assert s.faults() == (UNANSWERED if is_served_since else set())


def test_a_second_try_of_a_target_that_has_never_worked_is_no_fault():
    s = Script()
    s.send(), s.end("failed"), s.send(), s.end("failed")
    assert s.faults() == set()


def test_a_denial_that_is_taken_for_a_stop_may_not_drop_the_call_that_runs(s):
    first, second = s.calls(2)
    s.allow(first)
    run = s.start(first, stays=True)
    s.answer(s.ask(second), allow=False), s.add(t.ToolEnded(started=run)), s.end("cancelled")
    s.begin()
    assert s.faults() == DROPPED


@pytest.mark.parametrize(("repeatable", "faults"), [(False, DROPPED), (True, set())])
def test_only_a_call_that_does_no_harm_twice_may_be_dropped(s, repeatable, faults):
    [tool] = s.calls(1)
    s.allow(tool)
    run = s.start(tool, stays=True, repeatable=repeatable)
    s.stop(), s.add(t.ToolEnded(started=run)), s.end("cancelled"), s.begin()
    assert (s.faults(), s.proves(BEGUN)) == (faults, False)


def test_the_same_call_of_an_earlier_turn_is_no_proof_that_this_one_is_kept(s):
    tool = s.round().tool
    s.request(), s.finish(), s.begin(), s.call(tool), s.reply("calls"), s.allow(tool)
    s.start(tool), s.stop(), s.end("cancelled"), s.begin()
    assert not s.proves(BEGUN)


@pytest.mark.parametrize("is_in_the_summarys_request", [True, False])
def test_a_result_is_compacted_only_once_the_model_has_had_it(s, is_in_the_summarys_request):
    tool = s.call()
    s.reply("calls", tokens=FULL_WINDOW), s.allow(tool), s.run(tool)
    if is_in_the_summarys_request:
        s.reply(to=s.request(is_side_request=True))
    s.forget(), s.request(), s.finish()
    assert s.faults() == (set() if is_in_the_summarys_request else FORGOTTEN)


@pytest.mark.parametrize("is_in_the_background", [True, False])
def test_a_slow_command_that_was_waited_for_keeps_its_output(s, is_in_the_background):
    run = s.mid_tool(manner="polite", says="outcome002")
    s.tell(run.tool, "")
    if is_in_the_background:
        s.request()
    s.add(t.Released(tool=run.tool)), s.add(t.ToolEnded(started=run)), s.request()
    assert s.faults() == (set() if is_in_the_background else FORGOTTEN)


def test_an_answer_of_another_conversation_is_a_leak(s):
    s.speak()
    answer, s.conversation = s.history[-1], 2
    s.history.append(answer), s.begin()
    assert "of another conversation" in s.fault(APART)


@pytest.mark.parametrize("is_a_summary", [False, True])
def test_a_summary_stays_in_its_conversation_and_a_title_need_not(s, is_a_summary):
    for s.conversation in (2, 1):
        s.begin()
        s.reply("error", "overflow" if is_a_summary else "server-error")
    s.request(is_side_request=True), s.speak(is_shown=False)
    answer, s.conversation = s.history[-1], 2
    s.request([answer, *s.history], is_side_request=True)
    assert ((APART, "HIST-06") in s.faults()) == is_a_summary
