"""The fixture `agent` in a user's own pytest, and failures that are printed as such tests."""

import json
import os
import sys

import pytest

from chat_project import LOOKUP, REFUND, write_project
from support import run_program

SECOND_CALL = """
def test_stop_in_the_second_call(agent):
    first, second = agent.tool(), agent.tool("holds")
    agent.send("Do both.")
    agent.model.call(first, second)
    agent.allow(first, second)
    second.wait_until_running()
    agent.stop()
    agent.send("What happened?")
    assert first.result and second.result and not second.is_running
    assert agent.outcome() == "completed"
"""
ITS_OWN_WORDS = """
import pytest

@pytest.fixture
def order():
    return "ORD-9{{n}}"

def test_a_refund(agent, order):
    refund, lookup = agent.tool("refund", order_id=order), agent.tool("lookup", "fails")
    agent.send("Refund it, please.")
    assert "Refund it, please." in agent.model.request().said_by("user")
    agent.model.call(lookup, refund)
    assert refund.arguments["order_id"] in refund.wait_until_asked()
    agent.restart()
    agent.deny(refund)
    agent.send()
    agent.model.call(again := refund.again())
    agent.allow(again)
    agent.model.say("It is done.")
    assert (again.runs, again.result) == (1, f"Refund R{refund.arguments['order_id'][5:]} issued.")
    assert (agent.outcome(), agent.shown, lookup.runs) == ("completed", "It is done.", 1)
    agent.switch(2)
    agent.send()
    agent.model.fail("bad-key")
    assert agent.outcome() == "failed"

def test_a_wrong_word(agent):
    with pytest.raises(ValueError, match="'slow'.*refund, lookup, succeeds, holds, fails"):
        agent.tool("slow")
    agent.send()
    with pytest.raises(ValueError, match="Did you mean 'rate-limit'"):
        agent.model.fail("ratelimit")
    agent.model.call(call := agent.tool())
    with pytest.raises(pytest.fail.Exception, match="waiting for an answer to.*ORD-"):
        call.wait_until_running()
"""
UNASKED = """
import pytest

def test_it_asserts_nothing(agent):
    agent.send()
    agent.model.call(call := agent.tool())
    call.wait_until_done()
    print("mine")

@pytest.mark.turnproof(ignore=["stop-06"])
def test_it_knows(agent):
    test_it_asserts_nothing(agent)

def test_it_fails_by_itself(agent):
    test_it_asserts_nothing(agent)
    assert agent.outcome() == "cancelled"
"""


@pytest.fixture
def users_pytest(tmp_path):
    def run(source, *words, typed=""):
        (tmp_path / "test_mine.py").write_text(source)
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        done = run_program(
            [sys.executable, "-m", "pytest", *words], cwd=tmp_path, env=env, typed=typed
        )
        return done.stdout + done.stderr

    return run


def test_a_correct_server_passes_also_under_xdist(tmp_path, users_pytest):
    write_project(tmp_path, tools=REFUND + LOOKUP)
    assert "3 passed" in (said := users_pytest(SECOND_CALL + ITS_OWN_WORDS, "-n2")), said


@pytest.mark.parametrize("target", ["reference", "reference-agent"])
def test_the_same_test_runs_on_other_kinds_of_target(users_pytest, target):
    source = f"import pytest\npytestmark = pytest.mark.turnproof(target={target!r})\n{SECOND_CALL}"
    assert "1 passed" in (said := users_pytest(source)), said


def test_the_standing_checks_judge_it_unasked_and_allure_gets_the_timeline(tmp_path, users_pytest):
    write_project(tmp_path, "never-asks")
    said = users_pytest(UNASKED, "--alluredir=allure")

    assert "2 failed, 1 passed" in said, said
    assert said.count("ran though nobody had allowed it") >= 2
    assert (said.count("turnproof timeline call"), said.count("\nmine\n")) == (2, 2)
    results = [json.loads(path.read_text()) for path in tmp_path.glob("allure/*-result.json")]
    [first] = [each for each in results if each["name"] == "test_it_asserts_nothing"]
    assert (first["status"], first["steps"][0]["name"]) == ("failed", "Send 'Handle'")
    assert "turnproof timeline" in [each["name"] for each in first["attachments"]]


def test_the_agent_is_still_there_in_the_debugger(tmp_path, users_pytest):
    write_project(tmp_path)
    source = "def test_it(agent):\n    agent.send()\n    assert False\n"
    assert "'completed'" in users_pytest(source, "--pdb", typed="p agent.outcome()\nc\n")


def test_with_no_config_it_says_what_to_do(users_pytest):
    assert "Run `turnproof init`" in users_pytest(SECOND_CALL)


@pytest.mark.parametrize(
    ("habits", "case", "rule"),
    [
        ("spends-twice", "consent/each-tool[refund-after-a-failed-turn]", "ASK-02"),
        ("forgets", "history/begun-call[refund-interrupt-mid-batch]", "HIST-10"),
    ],
)
def test_a_printed_failure_fails_until_it_is_mended(
    turnproof, tmp_path, users_pytest, habits, case, rule
):
    write_project(tmp_path, habits)
    turnproof("run", "-n1", "--scenario", case)
    test = turnproof("finding", rule, "--as-test").stdout

    said = users_pytest(test)
    assert ("1 failed" in said, "FAILED (" in said) == (True, True), test + said
    write_project(tmp_path)
    assert "1 passed" in (said := users_pytest(test)), test + said
