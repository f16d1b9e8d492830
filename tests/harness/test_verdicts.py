"""What a verdict may say of a target that lacks something, is slow, or has more than one defect."""

import json

import pytest

from support import adapter

QUIET_TO_DUE = ("--scenario", "monitor/quiet-to-due[sqlite-unchanged-alone]")
MID_STREAM = ("--scenario", "stop/model-connection[sqlite-mid-stream]")


def awkward(*traits):
    return adapter("awkward", *traits)


def only_case(ran):
    [result] = ran.evidence["results"]
    return result


def views_of(ran):
    files = ("summary.md", "junit.xml", "index.html")
    return [ran.stdout, *((ran.out / name).read_text("utf-8") for name in files)]


def test_an_untestable_rule_hides_no_other(turnproof):
    ran = turnproof("run", *QUIET_TO_DUE, *awkward("untestable=MON-09", "loses-observation"))

    assert (ran.status, ran.violated) == (1, {"MON-03"})
    assert ran.evidence["requirements"]["MON-09"] == "unproven"


def test_an_untestable_rule_is_neither_proved_nor_blamed(turnproof):
    ran = turnproof("run", *QUIET_TO_DUE, *awkward("untestable=MON-07", "settled-works"))

    standings = ran.evidence["requirements"]
    assert (ran.status, ran.outcomes) == (0, {"passed"})
    assert (standings["MON-07"], standings["MON-09"]) == ("unproven", "enforced")
    assert turnproof("compare", ran.out, ran.out).status == 0


def test_what_lies_behind_a_broken_untestable_rule_stays_unproven(turnproof):
    cases = (*QUIET_TO_DUE, "--scenario", "monitor/late-retry[sqlite]")
    ran = turnproof("run", *cases, *awkward("untestable=MON-01", "quiet-works"))

    assert ran.evidence["results"][1]["held"] == ["MON-03", "MON-04", "MON-05"]
    assert ran.evidence["requirements"]["MON-03"] == "unproven"


def test_a_case_goes_on_after_something_that_the_target_does_not_have(turnproof):
    cases = ("--scenario", "monitor/primary-bars-poll[sqlite-deferred]")
    ran = turnproof("run", *cases, *awkward("no-deferring"))

    result, standings = only_case(ran), ran.evidence["requirements"]
    assert (ran.status, result["held"], list(result["skipped"])) == (0, ["MON-18"], ["MON-19"])
    assert (standings["MON-18"], standings["MON-19"]) == ("enforced", "unproven")
    assert "We only block." in (ran.out / "summary.md").read_text("utf-8")


def test_a_rule_that_other_cases_prove_still_shows_what_was_left_out(turnproof):
    cases = ("--scenario", "monitor/primary-bars-poll[sqlite-*]")
    ran = turnproof("run", *cases, *awkward("no-deferring"))

    assert ran.evidence["requirements"]["MON-19"] == "enforced"
    assert "Some checks of MON-19 do not apply." in ran.stdout


def test_unsupported_does_not_excuse_what_the_target_has_just_done(turnproof):
    ran = turnproof("run", *QUIET_TO_DUE, *awkward("second-poll-unsupported"))

    assert (ran.status, ran.violated) == (1, {"MON-04"})
    assert all("That was once too often." in view for view in views_of(ran))


def test_one_defect_does_not_hide_the_next(turnproof, tmp_path):
    defects = (*QUIET_TO_DUE, *awkward("loses-observation", "settled-works"))
    ran = turnproof("run", *defects)

    assert "It breaks MON-03, MON-07." in ran.stdout
    assert all("the Turn is settled and allows no work" in view for view in views_of(ran))
    assert {"MON-04", "MON-09"} <= set(only_case(ran)["held"])

    entry = '[[known]]\ncase = "monitor/quiet-to-due"\nrule = "{}"\nreason = "Soon"\n'
    (tmp_path / "known.toml").write_text(entry.format("MON-03"))
    ran = turnproof("run", "--baseline=known.toml", *defects)
    assert (ran.status, ran.violated) == (1, {"MON-07"})

    assert turnproof("baseline", ran.out, "--out=both.toml").status == 0
    assert turnproof("run", "--baseline=both.toml", *defects).outcomes == {"known-failure"}


def test_a_wait_that_only_ran_out_blames_nobody(turnproof):
    case = ("--scenario", "durability/killed-after-answer[sqlite-send]", "--timeout-scale=0.2")

    turnproof("run", *case, *awkward("never-sends")).explains(3, "still after", "--timeout-scale")


def test_a_wait_on_time_fails_only_if_a_control_shows_the_target_alive(turnproof):
    alive = turnproof("run", *MID_STREAM, "--timeout-scale=0.2", *awkward("ignores-interrupts"))
    assert "It breaks STOP-03, TURN-08, STOP-04" in alive.stdout
    assert "while a control shows that the target is alive" in alive.stdout

    frozen = awkward("ignores-interrupts", "is-frozen")
    pinned = "--catalogue-version=3"  # or its word that the interrupt was applied would decide
    ran = turnproof("run", *MID_STREAM, "--timeout-scale=0.2", pinned, *frozen)
    ran.explains(3, "no control shows that the target is alive", "waiting for")


def test_a_turn_that_has_failed_ends_the_wait_and_gives_its_error(turnproof):
    ran = turnproof("run", *MID_STREAM, *awkward("agent-errs"))

    ran.explains(3, "and the Turn is over", "own error")
    assert all("Out of credit" in view for view in views_of(ran))


def test_a_call_that_was_not_awaited_keeps_its_error(turnproof):
    ran = turnproof("run", "--scenario", "intent/late-result[sqlite]", *awkward("cannot-verify"))

    ran.explains(3, "no runner is installed", "Fix the crash")
    steps = json.loads((ran.out / only_case(ran)["trace"]).read_bytes())["steps"]
    assert "no runner is installed" in steps[-1]["answer"]


@pytest.mark.parametrize(("speaks", "basis"), [((), "turnproof"), (("speaks-acp",), "protocol")])
def test_the_worst_comes_first_and_a_protocol_is_cited_to_its_speakers(turnproof, speaks, basis):
    cases = ("--scenario", "stop/gated-tool[sqlite-denied]", "--timeout-scale=0.2")
    cases += ("--scenario", "stop/ended-while-asking[sqlite-interrupt]")
    ran = turnproof("run", *cases, *awkward("ignores-interrupts", "always-allows", *speaks))

    findings = ran.stdout.partition("\nFAILED ")[2]
    assert findings.startswith("(critical)")
    assert ran.evidence["rule_bases"]["STOP-04"]["kind"] == basis
    assert ("agentclientprotocol.com" in findings) == (basis == "protocol")


def test_doctor_goes_on_past_its_first_error(turnproof):
    ran = turnproof("doctor", *awkward("cannot-change", "cannot-spend"))

    assert ran.status == 3
    assert "no such column" in ran.text
    assert "the till is shut" in ran.text
    assert "ok    poll " in ran.text


def test_explain_lists_a_scenarios_steps_and_the_verbs_that_they_need(turnproof):
    text = " ".join(turnproof("explain", "stop/gated-tool").stdout.split())

    assert "turn.call(tool) asked = run.question(tool) under STOP-06: check: the tool" in text
    assert "They may send: start_run, send, permit, steer, read_run" in text


def test_a_target_with_no_run_is_not_asked_about_one_after_a_bad_ending(turnproof):
    case = ("--scenario", "durability/killed-after-answer[sqlite-spend]")
    ran = turnproof("run", *case, *awkward("forgets-debits"))

    assert ran.violated == {"DUR-02"}
    assert json.loads((ran.out / only_case(ran)["trace"]).read_bytes())["log"] == ""
