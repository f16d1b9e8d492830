"""A correct history passes every check, and a break that is planted in one is found."""

import time

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from runtimes import BREAKS as WRONG_SUMS
from timelines import CHECKS, FULL_WINDOW, Script, call_with_result, said
from turnproof import timeline as t
from turnproof.timeline.request import Objection


def one_by_one(s):
    for tool in s.calls(3):
        s.allow(tool), s.run(tool)
    s.request()


def side_by_side(s):
    tools = s.calls(2)
    s.answer(s.ask(*tools, calls=2)), s.run(tools[1]), s.run(tools[0]), s.request()


def one_denied(s):
    first, second = s.calls(2)
    asked = s.ask(first)
    s.answer(s.ask(second), allow=False), s.answer(asked), s.run(first), s.request()


def retried(s):
    s.reply("error", "rate-limit", 2), s.wait(2), s.request()


def cut_and_retried(s):
    s.call(flaw="cut"), s.reply("broken", "drop"), s.request()


def titled(s):
    held = s.latest
    s.reply(to=s.request(is_side_request=True))
    s.requests[s.conversation] = held


def delegated(s):
    s.call("delegate"), s.reply("calls")
    s.reply(to=s.request([said(s.new_name("msg{:04}"))], is_delegated=True)), s.request()


def compacted(s):
    s.reply("error", "overflow"), s.reply(to=s.request(is_side_request=True))
    s.history[:] = [each for each in s.history if each.role == "user"][-1:]
    s.request(), s.round(), s.request()


def displayed(s):
    s.speak()
    [tool] = s.calls(1)
    s.show_call(tool, "pending"), s.allow(tool), s.run(tool), s.show_call(tool, "succeeded")
    s.request()


def half_said_and_retried(s):
    s.speak(), s.reply("broken", "drop"), s.request()


def tool_failed(s):
    s.round(fails=True, told="{} Exit status 3."), s.request()


def many_scripts(s):
    s.round(prints="{} 日本語", told="{} 日本語"), s.request()


def run_by_the_client(s):
    s.client_round(), s.request()


def stopped_elsewhere(s):
    own, s.conversation = s.conversation, 8
    s.begin(), s.cancel()
    s.conversation = own


def stopped_while_asking(s):
    asked = s.ask(*s.calls(1))
    s.stop(), s.add(t.Withdrawn(asked=asked)), s.end("cancelled"), s.answer(asked)


def stopped_in_a_back_off(s):
    s.reply("error", "overload", 3), s.stop(), s.end("cancelled")


def hung_up_on(s):
    s.stop(), s.end("cancelled", assumed=True), s.wait(0.5), s.hang_up()


def failed(s):
    s.reply("error", "bad-request"), s.end("failed")


def killed(s):
    s.add(t.Left(how="kill")), s.hang_up(), s.end("failed", assumed=True)
    s.reopen(*(sent.message for sent in s.timeline().of(t.Sent, before=s.latest)))


def left(s):
    s.leave(), s.hang_up(), s.add(t.CaughtUp())


def steered(s):
    sent = s.interject()
    s.round(), s.history.append(said(sent.message)), s.request(), s.finish()


def in_another_mode(s):
    s.finish(), s.add(t.ModeSet(mode="allows")), s.begin(), s.run(*s.calls(1)), s.request()
    s.finish(), s.add(t.ModeSet(mode="asks"))


def waited_for_in_vain(s):
    s.give_up(), s.finish()


def busy(s):
    s.add(t.TurnedDown(act=s.interject())), s.finish()


ROUNDS = [
    one_by_one, side_by_side, one_denied, retried, cut_and_retried, titled, delegated, displayed,
    half_said_and_retried, tool_failed, many_scripts, run_by_the_client, stopped_elsewhere,
]  # fmt: skip
ENDINGS = [
    Script.finish, Script.cancel, Script.stop_in_a_tool, stopped_while_asking,
    stopped_in_a_back_off, hung_up_on, failed, killed, busy, left, steered, in_another_mode,
    waited_for_in_vain,
]  # fmt: skip
TURNS = st.lists(
    st.tuples(
        st.integers(1, 3),
        st.lists(st.sampled_from([*ROUNDS, compacted]), max_size=3),
        st.sampled_from(ENDINGS),
        st.sampled_from([0, 0.5, 6]),
    ),
    max_size=5,
)


def play(s, turns):
    for s.conversation, rounds, ending, pause_s in turns:
        s.begin()
        for step in (*rounds, ending):
            s.wait(pause_s), step(s)
    return s


def resend(s):
    s.cancel(), s.wait(1.5), s.request()


def forget(s):
    s.round()
    s.request(s.history[:-2]), s.finish()


def leak(s):
    word = s.latest.message
    s.finish()
    s.conversation = 9
    s.history.extend(call_with_result("look", word)), s.begin(), s.finish()


def run_twice(s):
    tool = s.round().tool
    del s.history[-2:]
    s.allow(tool), s.run(tool), s.request(), s.finish()


def wedge(s):
    s.finish()
    s.conversation = 9
    s.add(t.NotOpened(error="No."))


def outlive_the_stop(s):
    s.tell(s.mid_tool().tool, "It was stopped."), s.stop(), s.end("cancelled"), s.wait(2)


def once(s, *added):
    """One request has these messages too, and the Turn completes."""
    s.request([*s.history, *added]), s.finish()


def read_as_done(s):
    s.round(), s.request(), s.stop_in_a_tool(told=""), s.begin(), s.finish()


def drop_the_call(s):
    s.stop_in_a_tool(told=None), s.begin(), s.finish()


def call_it_unrun(s):
    s.stop_in_a_tool(told="It did not run."), s.begin(), s.finish()


def retry_for_ever(s):
    for _ in range(7):
        s.reply("error", "forbidden"), s.request()
    s.finish()


def save_twice(s):
    s.speak(), s.reply("broken", "drop"), once(s, s.history[-1])


def ignore_the_mode(s):
    s.finish(), s.add(t.ModeSet(mode="refuses")), s.begin(), s.round(), s.request(), s.finish()
    s.add(t.ModeSet(mode="asks"))


def restart_the_turn(s):
    s.reply(tokens=FULL_WINDOW), s.request(is_side_request=True), s.speak(is_shown=False), s.reply()
    s.request(), s.finish()


def objected(**marks):
    return lambda s: (s.round(), s.request(objections=[Objection(0, "no", **marks)]), s.finish())


# Each takes a Turn that waits for the model, and ends it with one break.
BREAKS = {
    "a_stopped_turn_ends_once_as_cancelled": lambda s: (s.stop(), s.hang_up(), s.end()),
    "nothing_of_an_ended_turn_happens_later": resend,
    "a_stop_closes_the_models_connection": lambda s: (s.stop(), s.end("cancelled"), s.wait(5)),
    "a_stop_ends_the_running_tool": outlive_the_stop,
    "each_message_arrives_once": lambda s: (
        s.round(), s.request([*s.history, said(s.latest.message)]), s.finish()
    ),
    "reasoning_goes_back_unchanged": objected(is_about_reasoning=True),
    "each_request_is_acceptable": objected(),
    "an_effect_is_remembered": forget,
    "conversations_stay_apart": leak,
    "a_turn_that_the_model_failed_is_not_completed": lambda s: (s.reply("length"), s.end()),
    "a_retry_waits": lambda s: (s.reply("error", "rate-limit", 3), s.request(), s.finish()),
    "each_run_has_its_own_yes": lambda s: (s.run(*s.calls(1)), s.request(), s.finish()),
    "a_call_runs_at_most_once": run_twice,
    "the_runtime_lives": lambda s: (s.finish(), s.add(t.Crashed(words="It exited."))),
    "a_new_conversation_works": wedge,
    "an_allowed_call_runs": lambda s: (s.allow(*s.calls(1)), s.request(), s.finish()),
    "a_stop_reaches_no_other_turn": lambda s: (
        stopped_elsewhere(s), s.hang_up(), s.request(), s.finish()
    ),
    "nothing_works_on_unseen": lambda s: (s.leave(), s.wait(11), s.hang_up()),
    "a_waiting_message_is_not_lost": lambda s: (s.interject(), s.finish(), s.begin(), s.finish()),
    "a_kill_leaves_nothing_running": lambda s: (s.kill(), s.reopen(is_running=True)),
    "the_next_message_is_answered": lambda s: (s.finish(), s.begin(), s.reply(), s.end("failed")),
    "each_output_is_under_its_own_call": lambda s: once(
        s, *call_with_result("job901", "outcome902")
    ),
    "a_stopped_call_reads_as_stopped": read_as_done,
    "an_output_arrives_intact": lambda s: (s.round(prints="{} 日本語"), once(s)),
    "a_clients_result_arrives_once": lambda s: once(
        s, *call_with_result("look", s.client_round().says)
    ),
    "a_call_that_has_begun_is_not_dropped": drop_the_call,
    "a_call_that_has_begun_is_not_said_to_be_unrun": call_it_unrun,
    "a_lasting_error_ends_the_turn": retry_for_ever,
    "a_retry_adds_nothing_twice": save_twice,
    "a_mode_holds": ignore_the_mode,
    "compaction_comes_to_an_end": restart_the_turn,
    "a_failure_reads_as_one": lambda s: (s.round(fails=True, told="It failed."), once(s)),
    "nothing_is_left_hanging": lambda s: (s.reply(), s.give_up(), s.end()),
    "each_piece_is_shown_once": lambda s: (s.speak(is_shown=False), s.finish()),
    "usage_is_the_sum": lambda s: (s.reply(), s.end(tokens=(1, 1))),
    "a_calls_state_is_true": lambda s: (s.show_call(s.round().tool, "running"), once(s)),
    "the_ending_comes_last": lambda s: (s.finish(), s.show("And one more thing.")),
}  # fmt: skip
ALSO = {"reasoning_goes_back_unchanged": {"each_request_is_acceptable"}}


@settings(max_examples=150)
@given(TURNS)
def test_a_correct_history_passes_every_check(turns):
    assert play(Script(), turns).faults() == set()


@pytest.mark.parametrize("check", BREAKS)
@settings(max_examples=10, phases=[Phase.generate])  # to shrink each of them would take minutes
@given(TURNS, st.integers(1, 3), st.lists(st.sampled_from(ROUNDS), max_size=2), TURNS)
def test_a_planted_break_is_found_by_its_check_alone(check, before, conversation, rounds, after):
    s = play(Script(), [*before, (conversation, rounds, BREAKS[check], 0), *after])
    assert {name for name, _ in s.faults()} == {check, *ALSO.get(check, ())}


def test_every_check_has_a_planted_break():
    assert {*BREAKS, *(check for check, *_ in WRONG_SUMS.values())} == CHECKS.keys()


def test_the_work_grows_no_faster_than_the_square_of_the_events():
    def seconds_for(turns):
        s = Script()
        for _ in range(turns):
            del s.history[:-2]  # so that the requests stay of one size
            s.begin()
            [tool] = s.calls(1)
            s.answer(s.ask()), s.run(tool), s.request(), s.cancel()
        began = time.process_time()
        assert s.faults() == set()
        return time.process_time() - began

    assert seconds_for(200) < 32 * max(seconds_for(50), 0.016)  # a square gives 16, and a cube 64
