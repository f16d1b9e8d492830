"""What the witness sees counts in any case, whatever that case's journey looks at."""

import json
import os
import shlex
import sys

import pytest

from support import run_program
from turnproof_reports.saved import load_evidence

ALLOWED, DENIED = "stop/gated-tool[session-allowed]", "stop/gated-tool[session-denied]"
STOPPED = "stop/model-connection[session-before-first-byte]"
WATCHED_IN_FULL = {"TURNPROOF_WATCH_S": "25"}  # which the scale makes the usual 5 s


def by_id(ran):
    return {result["id"]: result for result in ran.evidence["results"]}


@pytest.mark.parametrize("has", [["conversations"], []], ids=["a shared start", "its own start"])
def test_a_late_request_is_charged_to_the_case_that_caused_it(small_agent, has):
    ran = small_agent("resends-late", STOPPED, DENIED, more=["-n1"], has=has, env=WATCHED_IN_FULL)

    results = by_id(ran)
    assert (results[STOPPED]["violated"], results[DENIED]["outcome"]) == ("STOP-11", "passed")
    assert f"Later: {STOPPED} is now failed: STOP-11" in ran.text
    assert load_evidence(ran.out).traces[STOPPED].timeline[-1].lane == "model"


def test_a_run_with_no_yes_fails_a_case_that_would_not_apply(small_agent, turnproof):
    late = "consent/late-allow[session-after-a-denial]"
    assert small_agent("", late).outcomes == {"not-applicable"}

    ran = small_agent("remembers-an-allow", "loop/allowed-calls[session-one]", late, more=["-n1"])

    result = by_id(ran)[late]
    assert (result["violated"], result["after"]) == ("STOP-06", ["loop/allowed-calls[session-one]"])
    assert turnproof(*shlex.split(result["again"])[1:]).status == 1
    assert turnproof("run", "--target=acp:small.toml", "--failed").status == 1


def test_a_bad_request_fails_a_case_that_would_not_apply(small_agent):
    ran = small_agent("omits-a-denial", "consent/late-allow[session-after-a-denial]")
    assert (ran.status, ran.violated) == (1, {"HIST-01"}), ran.text


def test_a_crash_counts_though_a_fresh_start_passes_and_every_try_is_saved(small_agent):
    ran = small_agent("serves-one-conversation", ALLOWED, DENIED, more=["-n1"])

    assert (ran.violated, "Out of conversations." in ran.text) == ({"LOOP-01"}, True), ran.text
    tries = load_evidence(ran.out).traces[DENIED].other_tries
    assert [each.outcome for each in tries] == ["failed: LOOP-01", "passed"]


def test_an_agent_that_a_stop_jams_is_shown_with_that_stop(small_agent):
    ran = small_agent("jams-at-a-stop", ALLOWED, STOPPED, DENIED, more=["-n1"])

    result = by_id(ran)[DENIED]
    assert (result["violated"], result["after"]) == ("LOOP-01", [STOPPED]), ran.text
    assert [event["kind"] for event in result["failure"]["events"]] == ["Stopped", "NotOpened"]


def test_an_agent_that_runs_nothing_proves_nothing_about_consent(small_agent):
    cases = "consent/message-is-no-answer", "consent/answers-in-any-order", "loop/allowed-calls"
    ran = small_agent("runs-nothing", *cases)

    standings = [ran.evidence["requirements"][rule] for rule in ("ASK-01", "ASK-04", "LOOP-02")]
    assert standings == ["unproven", "unproven", "violated"], ran.text


def test_a_denial_for_good_is_never_remembered_as_an_allow(small_agent):
    case = "consent/denied-for-good"
    assert small_agent("denies-for-good", case).outcomes == {"passed"}
    assert "ASK-04" in small_agent("denies-for-good forgets-which-answer", case).violated


HIDDEN = "hides-a-stop-in-a-tool", "history/disturbed-turn[*-interrupt-mid-tool]", "loop/new-*tool]"


def test_one_cause_is_told_once_and_one_entry_covers_it(small_agent, tmp_path):
    ran = small_agent(*HIDDEN, more=["--write-baseline=known.toml"])

    assert (ran.violated, len(ran.evidence["results"])) == ({"STOP-04"}, 2), ran.text
    assert (ran.text.count("FAILED ("), ran.text.count("and 1 more case")) == (1, 1)
    assert (tmp_path / "known.toml").read_text().count("[[known]]") == 1
    known = small_agent(*HIDDEN, more=["--baseline=known.toml"])
    assert (known.status, known.outcomes) == (0, {"known-failure"}), known.text


def test_an_entry_may_name_a_case_that_is_about_another_rule(small_agent, tmp_path):
    entry = f'[[known]]\ncase = "{HIDDEN[2]}"\nrule = "STOP-04"\nreason = "It is known."'
    (tmp_path / "known.toml").write_text(entry)
    given = ["--baseline=known.toml"]

    assert small_agent(*HIDDEN, more=given).status == 0
    small_agent("", HIDDEN[2], more=given).explains(1, "is stale")


def test_under_an_older_catalogue_only_the_rules_own_case_fails(small_agent):
    pinned = ["--catalogue-version=3"]
    assert small_agent(*HIDDEN, DENIED, more=pinned).status == 0
    assert small_agent(*HIDDEN, "stop/other-ways-to-stop[*-unnamed]", more=pinned).status == 1


def test_the_explorers_walks_are_judged(small_agent, tmp_path):
    ran = small_agent(HIDDEN[0], words=["explore", "--profile=history", "--seed=1"])

    found = json.loads((tmp_path / "turnproof-explore" / "counterexample.json").read_bytes())
    assert (ran.status, found["violated"]) == (1, "STOP-04"), ran.text


OWN_CHECK = """
from turnproof.journey import Requirement
from turnproof.timeline import broken, kept, standing_check

REQUIREMENTS = [Requirement("OWN-01", "stop", "A Turn asks the model only so often.")]

@standing_check("OWN-01")
def few_requests(timeline):
    for story in timeline.stories:
        extra = story.rounds[{most}:]
        yield broken("it asked once too often", *extra) if extra else kept(*story.rounds)
"""


@pytest.mark.parametrize(
    ("most", "status", "standing"),
    [(2, 0, "enforced"), (1, 1, "violated"), ("1 / 0", 3, "unproven")],
)
def test_a_users_own_check_needs_no_scenario(small_agent, tmp_path, most, status, standing):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules" / "own.py").write_text(OWN_CHECK.format(most=most))

    ran = small_agent("", ALLOWED, more=["--add-catalogue=rules"])

    assert (ran.status, ran.evidence["requirements"]["OWN-01"]) == (status, standing), ran.text


def test_pytest_fails_for_a_break_that_shows_after_its_case(small_agent, tmp_path):
    small_agent("resends-late", DENIED)
    (tmp_path / "turnproof.toml").write_text('target = "acp:small.toml"')
    (tmp_path / "test_agent.py").write_text(
        "from turnproof.testing import Conformance\nclass TestAgent(Conformance): pass"
    )

    ran = run_program(
        [sys.executable, "-m", "pytest", f"test_agent.py::TestAgent::test_case[{STOPPED}]"],
        cwd=tmp_path,
        env=os.environ | {"TURNPROOF_WATCH_S": "5"},
    )

    assert (ran.returncode, "STOP-11" in ran.stdout) == (1, True), ran.stdout


def test_a_request_for_a_title_is_not_taken_for_the_summary(small_agent):
    case, has = "history/disturbed-turn[session-interrupt-compaction]", ["compaction"]
    ran = small_agent("asks-for-a-title", case, has=has, env={"TURNPROOF_WATCH_S": "5"})
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text
