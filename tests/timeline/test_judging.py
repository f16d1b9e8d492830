"""What the runner makes of the checks' judgements."""

import pytest

from turnproof import protocol
from turnproof import timeline as t
from turnproof.catalogue.loading import unchecked_catalogue
from turnproof.runner.judging import happenings, judge


def findings_of(s, own=(), profiles=("stop", "consent", "history"), **marks):
    target = protocol.Identity(
        protocol=protocol.PROTOCOL_VERSION,
        name="any",
        version="1",
        profiles=profiles,
        stores=(protocol.Store(name="session"),),
    )
    return judge(unchecked_catalogue(), s.timeline(), target, "session", own, **marks)


@pytest.mark.parametrize("assumed", [False, True])
def test_an_ending_is_proof_only_if_the_target_has_said_it(s, assumed):
    s.stop(), s.hang_up(), s.end("cancelled", assumed=assumed)

    findings = findings_of(s, ["STOP-04"])

    assert (findings.breaks, "STOP-04" in findings.proven) == ([], not assumed)


@pytest.mark.parametrize(
    ("marks", "rule"),
    [
        ({}, "ASK-04"),
        ({"own": ["HIST-01"]}, "ASK-04"),
        ({"own": ["ASK-01"]}, "ASK-01"),
        ({"own": ["ASK-01"], "is_generated": True}, "ASK-04"),
        ({"profiles": ("stop",)}, "STOP-06"),
    ],
)
def test_the_likely_rule_is_charged_unless_the_case_is_for_another_or_it_does_not_apply(
    s, marks, rule
):
    [tool] = s.calls(1)
    s.answer(s.ask(tool), allow=False), s.run(tool)
    assert [each.rule for each in findings_of(s, **marks).breaks] == [rule]


def test_a_generated_case_proves_its_own_rules(s):
    s.round()
    proven = findings_of(s, ["ASK-03"], is_generated=True).proven
    assert proven.keys() & {"ASK-01", "ASK-03"} == {"ASK-03"}


@pytest.mark.parametrize("rule", ["HIST-04", "HIST-10"])
def test_one_event_that_breaks_two_rules_is_charged_to_the_cases_own(s, rule):
    s.round(), s.request(), s.wait(1), s.cancel(), s.forget(), s.begin()
    assert {each for _, each in s.faults()} == {"HIST-04", "HIST-10"}
    assert [each.rule for each in findings_of(s, [rule]).breaks] == [rule]


def test_a_wait_that_a_check_explains_is_a_break(s):
    s.stop(), s.give_up()
    findings = findings_of(s)
    assert ([each.rule for each in findings.breaks], findings.unexplained_wait) == (
        ["STOP-11"],
        None,
    )


def test_a_fault_of_a_rule_that_does_not_apply_explains_no_wait(s):
    s.stop()
    wait = s.give_up()
    assert findings_of(s, profiles=("history",)).unexplained_wait is wait


@pytest.mark.parametrize(
    ("order", "is_explained"),
    [("episode fault wait", True), ("fault episode wait", False), ("episode wait fault", False)],
)
def test_only_an_earlier_fault_in_its_own_episode_explains_a_wait(s, order, is_explained):
    steps = {
        "episode": lambda: s.add(t.EpisodeBegan(name="plain")),
        "fault": lambda: (s.run(*s.calls(1)), s.request()),
        "wait": s.give_up,
    }
    for step in order.split():
        steps[step]()
    assert (findings_of(s).unexplained_wait is None) == is_explained


def test_saved_pieces_are_joined_and_a_replacement_stands_alone(s):
    s.show("a"), s.show("b"), s.show("c", is_all=True), s.show("d")
    assert [each.text for each in happenings(s.timeline())][3:] == [
        "is shown 'ab'",
        "now shows answers that end in 'c'",
        "is shown 'd'",
    ]
