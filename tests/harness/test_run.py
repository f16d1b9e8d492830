import json
import os
import shlex
import subprocess
import sys
from collections import Counter

import pytest

from support import ONE_CASE, adapter

QUIET_CASE = "monitor/quiet-to-due[markdown-unchanged-alone]"


def test_the_reference_keeps_every_rule(turnproof):
    ran = turnproof("run", "--profile", "monitor")

    assert ran.status == 0
    assert ran.outcomes == {"passed"}
    assert set(ran.evidence["requirements"].values()) == {"enforced"}
    cases = Counter(result["scenario"] for result in ran.evidence["results"])
    assert cases["monitor/quiet-to-due"] == 12
    assert cases["monitor/blocked-restore"] == 5
    assert cases["monitor/restore-against-holder"] == 2
    assert cases["monitor/settled-incomplete-frontier"] == 3
    assert cases["monitor/poll-after-primary-held"] == 3
    assert ran.stdout.count("] passed ") == cases.total()
    assert "\x1b" not in ran.text


def test_the_reference_cli_restores_on_every_store(turnproof):
    ran = turnproof("run", "--target", "reference-cli", "--scenario", "monitor/blocked-restore")

    assert ran.status == 0
    assert ran.evidence["target"]["name"] == "reference-cli"
    assert len(ran.evidence["results"]) == 5


def test_a_failure_names_its_rule_its_step_and_how_to_repeat_it(turnproof):
    ran = turnproof("run", "--scenario", QUIET_CASE, *adapter("tampered", "poll-conflicts"))

    assert ran.status == 1
    lines = ran.stdout.split("\n\n")[1].splitlines()
    title, rule, step, expected, got, basis, kept, case, again = lines
    assert title.startswith("FAILED (major) poll(turn=t1, todo=m1, result=r1) should have given")
    assert rule.startswith("  MON-03    A poll has its own record. The bound poll is accepted as")
    assert case == f"  case:     {QUIET_CASE}"
    assert step == "  step 10   poll(turn=t1, todo=m1, result=r1)"
    assert expected == "            expected  committed"
    assert got == "            got       refused: identity_conflict (receipt_conflict)"
    assert basis == "  basis:    turnproof's view of good practice"
    assert kept == "  to keep:  Put the Monitor's id into the poll's effect identity."
    words = shlex.split(again.replace("\\", "/"))
    assert words[:3] == ["again:", "turnproof", "run"]
    assert turnproof(*words[2:]).violated == {"MON-03"}


def test_rules_after_the_broken_one_are_unproven(turnproof):
    ran = turnproof("run", "--scenario", QUIET_CASE, *adapter("tampered", "poll-conflicts"))

    standings = ran.evidence["requirements"]
    assert [standings[f"MON-0{number}"] for number in range(1, 5)] == [
        *("enforced", "enforced", "violated", "unproven")
    ]


@pytest.mark.parametrize(
    ("fault", "expected", "got"),
    [
        ("rebinds", "refused: identity_conflict", "run, may_work=true, bound=m2"),
        ("wrong-code", "refused: identity_conflict", "refused: other (E42)"),
        ("refusal-writes", "no change", "todos.todo-3 was added"),
    ],
)
def test_a_refusal_must_come_with_its_code_and_change_nothing(turnproof, fault, expected, got):
    [result] = turnproof("run", *ONE_CASE, *adapter("tampered", fault)).evidence["results"]

    assert result["violated"] == "MON-20"
    assert result["failure"]["call"] == "guard(turn=t1, bind=m2)"
    assert result["failure"]["expected"] == expected
    assert result["failure"]["got"].startswith(got)


def test_a_failed_assert_shows_both_sides(turnproof):
    ran = turnproof("run", "--scenario", QUIET_CASE, *adapter("tampered", "quiet-works"))

    failure = ran.evidence["results"][0]["failure"]
    assert failure["check"] == "the guard is quiet and allows no work"
    assert (failure["expected"], failure["got"]) == ("[quiet, false, none]", "[quiet, true, none]")


@pytest.mark.parametrize("habit", ["shuffles", "prints"])
def test_a_correct_target_is_not_blamed_for_a_harmless_habit(turnproof, habit):
    assert (
        turnproof("run", "--profile=monitor", "--store=sqlite", *adapter("tampered", habit)).status
        == 0
    )


def test_the_adapter_gets_the_users_environment_and_no_hint_of_the_scenario(turnproof, tmp_path):
    env = {"PYTHONOPTIMIZE": "1", "MY_SETTING": "kept", "PYTEST_CURRENT_TEST": ""}
    turnproof("run", *ONE_CASE, *adapter("tampered", "spies", "seen.json"), env=env)

    text = (tmp_path / "seen.json").read_text(encoding="utf-8")
    seen = json.loads(text)
    assert (seen["env"]["PYTHONOPTIMIZE"], seen["env"]["MY_SETTING"]) == ("1", "kept")
    assert tmp_path.samefile(seen["cwd"])
    assert "rebind" not in text
    assert not os.path.exists(seen["folder"])  # noqa: PTH110


@pytest.mark.parametrize(
    ("arguments", "cause", "next_step"),
    [
        (("--target", "refrence"), "no target 'refrence'", "Did you mean 'reference'"),
        (("--target", "loopx"), "needs a version or a path", "loopx==VERSION"),
        (("--target", "loopx==../../x"), "no LoopX version", "three numbers"),
        (("--target", "loopx==0.5.4"), "too old", "1.0.3"),
        (("--target", "loopx", "--", "./nowhere"), "no LoopX executable", "Check the path"),
        (("--target", "reference", "--", "x"), "takes no command", "-- COMMAND"),
        (("--timeout-scale", "nan"), "not a number", "factor"),
    ],
)
def test_bad_usage(turnproof, arguments, cause, next_step):
    turnproof("run", *arguments).explains(2, cause, next_step)


def test_a_stray_word_is_not_run_as_an_adapter(turnproof):
    ran = turnproof("run", "monitor")

    assert ran.status == 2
    assert "goes after `--`" in ran.text


def test_a_reader_that_leaves_costs_neither_the_status_nor_the_evidence(tmp_path):
    command = [sys.executable, "-m", "turnproof", "run", *ONE_CASE]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        process.stdout.close()

    assert process.returncode == 0
    assert (tmp_path / "turnproof-evidence" / "evidence.json").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar(tmp_path):
    import pty
    from contextlib import suppress

    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "turnproof", "run", *ONE_CASE]
    env = os.environ | {"TERM": "xterm"}
    shown = b""
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:
            while chunk := screen.read(4096):
                shown += chunk

    assert "━".encode() in shown
    assert b"[1/1]" not in shown
    assert b"PASSED" in shown
