"""What ACP leaves to an agent never fails it, and the adapter hides no defect in doing so."""

import json

import pytest

from support import ADAPTERS
from turnproof.runner.machine import this_platform

BUSY, KILLED = "stop/send-while-live", "stop/killed-runtime*mid-stream*"
GOES_ON = """
from turnproof.journey import Requirement, Run, rule, scenario

REQUIREMENTS = [Requirement("OWN-01", "stop", "The model has the past.", capability="resume")]

@scenario("stop/again")
def again(run: Run):
    run.start()
    run.whole_turn()
    run.kill_and_reopen()
    with rule("OWN-01"):
        assert len(run.witness.request_for(run.whole_turn().text).markers) == 2
"""


@pytest.fixture
def agent_that(turnproof, tmp_path):
    def run(habits, scenario, *more, preset=""):
        command = ["{python}", str(ADAPTERS / "careful_agent.py"), *habits.split()]
        (tmp_path / "agent.toml").write_text(
            f"command = {json.dumps(command)}\n{preset}\n"
            'shell-tool = { name = "sh" }\nenv = { MODEL = "{{model_url}}" }\n'
        )
        return turnproof("run", "--target=acp:agent.toml", f"--scenario={scenario}", *more)

    return run


@pytest.mark.parametrize(
    ("habits", "scenario"),
    [
        ("overlap=rejects", BUSY),
        ("overlap=declines", BUSY),
        ("overlap=queues", BUSY),
        ("overlap=takes-and-errs", BUSY),
        ("replay=chunks", KILLED),
        ("replay=named-chunks", KILLED),
    ],
)
def test_a_correct_agent_passes(agent_that, habits, scenario):
    ran = agent_that(habits, scenario, "--timeout-scale=0.2")
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


def test_a_message_that_is_replayed_twice_is_not_joined_into_one(agent_that):
    assert agent_that("replay=twice", KILLED).violated == {"STOP-09"}


@pytest.mark.parametrize(("habit", "violated"), [("spins", {"STOP-10"}), ("sleeps", set())])
def test_a_frozen_agent_is_blamed_only_if_it_has_had_the_cpu(agent_that, habit, violated):
    if habit == "spins" and this_platform().wine:
        pytest.skip("Wine 8 gives the caller's own CPU time for any process")
    ran = agent_that(f"results={habit}", "stop/strange-output*as-it-is*", "--timeout-scale=0.1")
    assert (ran.violated, ran.status) == (violated, 1 if violated else 3), ran.text


def test_no_request_is_awaited_from_a_turn_that_waits_for_the_person(agent_that):
    ran = agent_that("asks=first", "stop/gated-tool*denied*", "--timeout-scale=0.2")
    assert (ran.status, "asks for approval before" in ran.text) == (3, True), ran.text


def test_a_prompt_that_is_dropped_in_silence_is_no_refusal(agent_that):
    assert agent_that("overlap=drops", BUSY, "--timeout-scale=0.2").violated == {"STOP-08"}


@pytest.mark.parametrize(
    ("habits", "preset"),
    [
        ("options=allow_once,reject_always", ""),
        ("options=allow_once", ""),
        ("logins=key", ""),
        ("logins=browser,key", 'auth-method = "key"'),
    ],
)
def test_an_agent_with_other_options_or_a_login(agent_that, habits, preset):
    ran = agent_that(habits, "stop/gated-tool*denied*", preset=preset)
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


@pytest.mark.parametrize(
    ("habits", "preset", "cause"),
    [
        ("logins=browser,key", "", "Set auth-method in the preset to one of: browser, key"),
        ("logins=browser,key", 'auth-method = "kye"', "no auth-method 'kye'"),
        ("logins=browser", "", "Authentication required"),
        ("options=allow_always,reject_once", "", "no option of the kind allow_once"),
    ],
)
def test_what_the_adapter_cannot_choose_blames_no_rule(agent_that, habits, preset, cause):
    ran = agent_that(habits, "stop/two-gated-tools", preset=preset)
    ran.explains(3, cause)
    assert ran.violated == set()


def test_an_agent_that_resumes_with_no_replay(agent_that, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "again.py").write_text(GOES_ON)
    ran = agent_that("reopens=resume", KILLED, "--scenario=stop/again", "--add-catalogue=rules")

    standings = ran.evidence["requirements"]
    assert (standings["OWN-01"], standings["STOP-09"]) == ("enforced", "unproven"), ran.text
    assert "replays nothing" in ran.text


ROUNDS = """
from turnproof.journey import Provider, Requirement, rule, scenario

REQUIREMENTS = [Requirement("OWN-02", "stop", "The provider accepts every request.")]

@scenario("stop/rounds")
def rounds(provider: Provider):
    provider.run.start()
    provider.be_strict()
    turn = provider.begin()
    turn.call(provider.run.witness.tool(), provider.run.witness.tool())
    if provider.next_round(turn):
        turn.call(provider.run.witness.tool())
    with rule("OWN-02"):
        assert provider.objections() == []
        assert provider.play_out(turn) == "completed"
        assert len(provider.requests_of(turn)) == 3
"""
TOO_EARLY = (
    ROUNDS.partition("    turn = ")[0]
    + """\
    with rule("OWN-02"):
        assert provider.objections() == []
"""
)


@pytest.mark.parametrize(("results", "violated"), [("kept", set()), ("lost", {"OWN-02"})])
def test_a_users_rule_scripts_rounds_and_has_them_judged(agent_that, tmp_path, results, violated):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "rounds.py").write_text(ROUNDS)
    ran = agent_that(f"results={results}", "stop/rounds", "--add-catalogue=rules")

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text
    assert ("request 2, message 2: the call" in ran.text) == bool(violated)
    page = (ran.out / "index.html").read_text(encoding="utf-8")
    assert ("is not followed by its result" in page) == bool(violated)


def test_a_route_that_is_not_served_is_noted_and_fails_nothing(agent_that):
    ran = agent_that("route=unknown", "stop/two-gated-tools")

    [result] = ran.evidence["results"]
    assert (ran.status, "could not serve POST /v1/embeddings" in result["note"]) == (0, True)


def test_a_request_that_a_provider_would_refuse_fails_any_case(agent_that):
    assert agent_that("results=lost", "stop/two-gated-tools").violated == {"HIST-01"}


@pytest.mark.parametrize(
    ("habits", "journey", "cause"),
    [
        ("", TOO_EARLY, "no request to judge"),
        ("route=garbled", ROUNDS, "could not read"),
    ],
    ids=["none", "unreadable"],
)
def test_requests_that_were_not_judged_prove_nothing(agent_that, tmp_path, habits, journey, cause):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "rounds.py").write_text(journey)
    ran = agent_that(habits, "stop/rounds", "--add-catalogue=rules")

    ran.explains(3, cause)
    assert ran.evidence["requirements"]["OWN-02"] == "unproven"


def test_a_request_that_crosses_a_stop_is_answered_as_cancelled(small_agent):
    ran = small_agent("asks-across-a-stop", "stop/model-connection*before-first-byte]")
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


def test_a_request_that_the_agent_withdraws_is_answered(small_agent, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "own.py").write_text(WITHDRAWN)
    ran = small_agent("withdraws", "stop/withdrawn", more=["--add-catalogue=rules"])
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


def test_an_emoji_that_is_split_between_two_chunks_is_whole_again(small_agent, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "own.py").write_text(EMOJI)
    ran = small_agent("splits-emoji", "stop/emoji", more=["--add-catalogue=rules"])
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


@pytest.mark.parametrize(("habit", "violated"), [("refuses", set()), ("forgets", {"HIST-04"})])
def test_only_a_refusal_may_leave_its_turn_out_of_the_history(small_agent, habit, violated):
    ran = small_agent(habit, "history/disturbed-turn[session-refusal-next-request]")

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text
    assert ran.evidence["requirements"]["HIST-04"] != "enforced"


def test_the_length_limit_is_tried_on_an_agent_with_no_step_limit(small_agent):
    ran = small_agent("ignores-the-length-limit", "provider/limit")
    assert (ran.violated, ran.outcomes) == ({"PROV-08"}, {"failed", "not-applicable"}), ran.text


WITHDRAWN = """
from turnproof.journey import Requirement, Run, rule, scenario

REQUIREMENTS = [Requirement("OWN-03", "stop", "The Turn goes on.")]

@scenario("stop/withdrawn")
def withdrawn(run: Run):
    run.start()
    (turn := run.begin()).call(run.witness.tool())
    with rule("OWN-03", timed=True):
        assert run.outcome(turn) == "completed"
        assert run.read().permissions == ()
"""
EMOJI = """
from turnproof.journey import Requirement, Run, rule, scenario

REQUIREMENTS = [Requirement("OWN-04", "stop", "The answer is shown.")]

@scenario("stop/emoji")
def emoji(run: Run):
    run.start()
    run.whole_turn()
    with rule("OWN-04"):
        assert run.read().transcript[-1].text == "\\U0001f642 Done.\\ufffd"
"""
