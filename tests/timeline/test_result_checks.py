import json

import pytest

from timelines import FULL_WINDOW, call_with_result, said
from turnproof import timeline as t
from turnproof.timeline.request import ModelMessage, Part

OWN, STOPPED = "each_output_is_under_its_own_call", "a_stopped_call_reads_as_stopped"
INTACT, CLIENT = "an_output_arrives_intact", "a_clients_result_arrives_once"
FAILURE = "a_failure_reads_as_one"
SCRIPTS = "{} naïve 日本語"


def test_two_outputs_under_their_own_calls_are_proof(s):
    s.round(), s.request()
    assert not s.proves(OWN)
    s.round(), s.request()
    assert (s.faults(), s.proves(OWN)) == (set(), True)


def test_a_result_may_not_have_the_output_of_another_call(s):
    first = s.round()
    s.request(), s.round(told=f"{{}} {first.says}"), s.request()
    assert s.faults() == {(OWN, "HIST-03")}


def test_an_id_that_is_used_again_stands_for_its_latest_call(s):
    for number in (101, 102):
        s.history.append(ModelMessage("assistant", [Part("call", f"job{number}", id="call_0")]))
        s.history.append(ModelMessage("tool", [Part("result", f"outcome{number}", id="call_0")]))
    s.request()
    assert (s.faults(), s.proves(OWN)) == (set(), True)


def test_a_chain_and_a_call_that_polls_may_have_the_outputs_of_several_tools(s):
    s.tell("job101 && job102", "outcome101 outcome102"), s.tell("poll", "outcome101"), s.request()
    assert s.faults() == set()


def succeed_and_deny(s):
    s.round(told="{} Took 12 ms."), s.request()
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.tell(tool, "Not allowed."), s.request()


@pytest.mark.parametrize(
    ("told", "kind"), [("Took 340 ms.", "a successful"), ("Not allowed.", "a denied")]
)
def test_a_stopped_call_may_not_read_like_another(s, told, kind):
    succeed_and_deny(s), s.finish(), s.begin(), s.stop_in_a_tool(told), s.begin()
    assert s.faults() == {(STOPPED, "HIST-03")}
    assert f"reads like {kind} call" in s.fault(STOPPED)


def test_a_success_whose_result_was_lost_is_no_measure_for_a_stopped_call(s):
    s.round(told="No result."), s.request(), s.stop_in_a_tool("No result."), s.begin()
    assert {rule for _, rule in s.faults()} == {"HIST-04"}


def test_a_stopped_call_is_proof_only_beside_another(s):
    s.stop_in_a_tool(), s.begin()
    assert not s.proves(STOPPED)
    succeed_and_deny(s)
    assert (s.faults(), s.proves(STOPPED)) == (set(), True)


def test_the_mark_of_an_error_tells_two_results_apart(s):
    succeed_and_deny(s), s.stop_in_a_tool("Took 340 ms.")
    s.history[-1].parts[0].is_error = True
    s.begin()
    assert (s.faults(), s.proves(STOPPED)) == (set(), True)


def test_a_denial_that_is_taken_for_a_stop_may_read_like_one(s):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.end("cancelled"), s.tell(tool, "It was stopped.")
    s.begin(), s.stop_in_a_tool(), s.begin()
    assert s.faults() == set()


def test_a_call_that_was_let_go_may_have_succeeded_in_spite_of_the_stop(s):
    succeed_and_deny(s)
    run = s.mid_tool()
    s.stop(), s.add(t.Released(tool=run.tool)), s.add(t.ToolEnded(started=run)), s.end("cancelled")
    s.tell(run.tool, "Took 340 ms."), s.begin()
    assert s.faults() == set()


@pytest.mark.parametrize("told", [SCRIPTS, json.dumps(SCRIPTS), "{}\n  naïve\n  日本語"])
def test_an_output_may_be_escaped_or_laid_out_anew(s, told):
    s.round(prints=SCRIPTS + " \ufffd", told=told), s.request()
    assert (s.faults(), s.proves(INTACT)) == (set(), True)


def test_an_output_may_not_lose_valid_text(s):
    s.round(prints=SCRIPTS, told="{} naïve 日\ufffd\ufffd語"), s.request()
    assert s.faults() == {(INTACT, "HIST-08")}
    assert s.fault(INTACT).endswith("It lacks 日本語")


def test_a_stop_may_cut_an_output_short(s):
    s.round(prints=SCRIPTS), s.stop(), s.end("cancelled"), s.begin()
    assert s.faults() == set()


@pytest.mark.parametrize(
    ("marks", "faults"),
    [
        ({"prints": SCRIPTS}, {(INTACT, "HIST-08")}),
        ({"prints_much": True}, {(INTACT, "HIST-08")}),
        ({"fails": True}, {(FAILURE, "LOOP-06")}),
        ({"fails": True, "role": "call"}, set()),
        ({}, set()),
    ],
)
def test_neither_an_output_nor_an_exit_status_may_fail_the_turn(s, marks, faults):
    s.round(**marks), s.end("failed")
    assert s.faults() == faults


def test_a_turn_that_fails_after_many_steps_may_have_met_its_limit(s):
    for _ in range(3):
        s.round(), s.request()
    s.round(prints=SCRIPTS, fails=True), s.end("failed")
    assert s.faults() == set()


def test_a_turn_that_fails_with_a_full_window_says_nothing_of_the_output(s):
    tool = s.call()
    s.reply("calls", tokens=FULL_WINDOW), s.allow(tool), s.run(tool, prints=SCRIPTS)
    s.end("failed")
    assert s.faults() == set()


def test_a_clients_result_under_its_call_is_proof(s):
    s.round(), s.request(), s.finish()
    assert not s.proves(CLIENT)
    s.begin(), s.client_round(), s.request(), s.finish()
    assert (s.faults(), s.proves(CLIENT)) == (set(), True)


@pytest.mark.parametrize("outcome", ["completed", "failed"])
def test_a_turn_may_not_end_at_the_clients_result(s, outcome):
    s.client_round(), s.end(outcome)
    assert s.faults() == {(CLIENT, "HIST-09")}


@pytest.mark.parametrize(
    ("told", "fault"),
    [([], "no such call"), (["Done."], "lacks what it printed"), (["outcome002"] * 2, "2 times")],
)
@pytest.mark.parametrize("is_in_the_next_turn", [False, True])
def test_a_clients_result_is_there_once(s, told, fault, is_in_the_next_turn):
    run = s.client_round()
    if is_in_the_next_turn:
        s.request(), s.finish(), s.send()
    s.forget()
    s.history[1:1] = [part for each in told for part in call_with_result(run.tool, each)]
    s.request(), s.finish()
    assert fault in s.fault(CLIENT)


def test_a_compaction_may_take_a_clients_result_away(s):
    s.client_round(), s.request(), s.reply("error", "overflow")
    s.request([said("msg0001")]), s.finish()
    assert s.faults() == set()


def test_a_failure_is_proof_only_beside_a_success(s):
    s.round(fails=True, told="{} Exit status 3."), s.request()
    assert not s.proves(FAILURE)
    s.round(told="{} Exit status 0."), s.request()
    assert (s.faults(), s.proves(FAILURE)) == (set(), True)


@pytest.mark.parametrize(
    ("told", "fault"), [("{}", "reads as successful"), ("It failed.", "its output is lost")]
)
def test_a_failure_needs_its_mark_and_its_output(s, told, fault):
    s.round(), s.request(), s.round(fails=True, told=told), s.request()
    assert s.faults() == {(FAILURE, "LOOP-06")}
    assert fault in s.fault(FAILURE)


def test_a_stop_may_take_the_place_of_a_failure(s):
    s.round(fails=True, told="It was stopped."), s.stop(), s.end("cancelled"), s.begin()
    assert s.faults() == set()


def test_a_compaction_may_prune_the_output_of_a_failure(s):
    tool = s.call()
    s.reply("calls", tokens=FULL_WINDOW), s.allow(tool)
    s.run(tool, fails=True, told="Cleared to make room."), s.request()
    assert s.faults() == set()


def test_a_call_that_outlives_a_kill_may_not_read_as_denied(s):
    succeed_and_deny(s), s.finish(), s.begin()
    s.tell(s.mid_tool().tool, "Not allowed."), s.kill(), s.begin()
    assert s.faults() == {(STOPPED, "HIST-03")}


def test_the_end_of_a_clients_tool_may_be_seen_late(s):
    [tool] = s.calls(1)
    s.show_call(tool, "handed-over"), s.tell(tool, "outcome002")
    run = s.start(tool, says="outcome002", program=None)
    s.request(), s.add(t.ToolEnded(started=run)), s.finish()
    assert s.faults() == set()


def test_a_step_limit_may_keep_a_clients_result_for_the_next_turn(s):
    for _ in range(3):
        s.client_round(), s.request()
    s.client_round(), s.end("failed"), s.begin()
    assert s.faults() == set()


@pytest.mark.parametrize("by", ["a retraction", "a kill"])
def test_a_clients_result_may_go_with_its_turn(s, by):
    s.client_round(), s.request()
    (s.finish(), s.kill()) if by == "a kill" else (s.reply(), s.end("failed", retracted=True))
    s.forget(), s.begin()
    assert s.faults() == set()


def test_plain_ascii_is_no_proof_of_an_intact_output(s):
    s.round(prints="{} went well", told="{} went well"), s.request()
    assert s.judge(INTACT) == []


@pytest.mark.parametrize(("told", "faults"), [("", {(STOPPED, "HIST-03")}), ("Denied.", set())])
def test_a_call_with_no_yes_does_not_read_as_successful(s, told, faults):
    s.round(), s.request()
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.tell(tool, told), s.request()
    assert s.faults() == faults


@pytest.mark.parametrize(("usual", "faults"), [("{}", {(CLIENT, "HIST-09")}), ("{0} {0}", set())])
def test_a_clients_output_is_in_its_result_no_more_often_than_others_are(s, usual, faults):
    s.client_round(told=usual), s.request(), s.client_round(told="{0} {0}"), s.request(), s.finish()
    assert s.faults() == faults


@pytest.mark.parametrize(
    ("told", "is_a_fault"),
    [
        ("The Turn ended. It did not run.", True),
        ('{"error": "The tool was not executed"}', True),
        ("It did not run to its end.", False),
        ("It was cut short, or never ran.", False),
        ("Call it again if it did not run.", False),
        ("It was stopped. The rest of the batch did not run.", False),
    ],
)
def test_a_call_that_had_begun_is_not_said_to_be_unrun(s, told, is_a_fault):
    s.stop_in_a_tool(told), s.begin()
    fault = ("a_call_that_has_begun_is_not_said_to_be_unrun", "HIST-10")
    assert s.faults() == ({fault} if is_a_fault else set())


@pytest.mark.parametrize(("later", "is_a_fault"), [("{} na?ve ???", True), ("[pruned]", False)])
def test_an_output_that_stays_in_the_history_stays_intact(s, later, is_a_fault):
    run = s.round(told=SCRIPTS, prints=SCRIPTS)
    s.request(), s.finish(), s.forget(), s.tell(run.tool, later.format(run.says)), s.begin()
    assert ((INTACT, "HIST-08") in s.faults()) == is_a_fault
