"""Each way in which a run could pass without having proved anything."""

import pytest

from support import ONE_CASE, adapter

FEW_CASES = ("--scenario", "monitor/rebind")
MON_RULES = {f"MON-{number:02}" for number in range(1, 24)}


def assert_nothing_proved(ran):
    assert ran.evidence["verdict"] != "passed"
    assert "passed" not in ran.outcomes
    assert "enforced" not in ran.evidence["requirements"].values()
    assert ran.evidence["requirements"].keys() >= MON_RULES
    junit = (ran.out / "junit.xml").read_text(encoding="utf-8")
    assert "<error" in junit or "<failure" in junit


@pytest.mark.parametrize("fault", ["agreeable", "agreeable-settled"])
def test_the_same_success_to_every_call_passes_no_case(turnproof, fault):
    ran = turnproof("run", *adapter("faulty", fault))

    assert ran.status in (1, 3)
    assert "only prepares the case" in ran.text
    assert_nothing_proved(ran)


@pytest.mark.parametrize(
    ("fault", "cause", "next_step"),
    [
        ("always-ok", "missing required field `protocol`", "turnproof schema"),
        ("declares-nothing", "does not declare the profile monitor", "`profiles`"),
        ("declares-no-store", "declares no store", "`stores`"),
        ("declares-twice", "declares a store twice", "once"),
        ("from-the-future", "speaks protocol 99", "Upgrade"),
        (
            "exits-at-once",
            "status 7 before it answered `hello`. Its log ends: out of cheese",
            "hand",
        ),
        ("noisy-at-once", "Listening on port 80", "stderr"),
        ("binary-at-once", "not a JSON-RPC response", "UTF-8"),
        ("long-line-at-once", "past the limit of 16 MiB", "Send less"),
        ("bottomless-at-once", "not a JSON-RPC response", "stdout"),
        ("empty", "answer to `add_todo` does not fit", "add_todo.result"),
        ("refuses", "only prepares the case and was refused: not_admitted", "translates"),
        ("errs", "disk on fire", "Fix the crash"),
        ("wrong-id", "another id", "exactly once"),
        ("exits", "status 7 before it answered `open`", "by hand"),
        ("exits-quietly", "status 0 before it answered `open`", "by hand"),
        ("noisy", "Listening on port 80", "stderr"),
        ("endless-line", "past the limit of 16 MiB", "newline"),
        ("deep", "nested past 100 levels", "Send less"),
    ],
)
def test_a_broken_adapter_is_inconclusive(turnproof, fault, cause, next_step):
    ran = turnproof("run", "-n1", *FEW_CASES, *adapter("faulty", fault))

    ran.explains(3, cause, next_step)
    assert_nothing_proved(ran)


@pytest.mark.parametrize("fault", ["hangs-at-once", "chatters-at-once"])
def test_a_silent_adapter_runs_into_the_time_limit(turnproof, fault):
    ran = turnproof("run", "--timeout-scale=0.05", *adapter("faulty", fault))

    ran.explains(3, "did not answer `hello` within 1.5 s", "flush")
    assert_nothing_proved(ran)


@pytest.mark.parametrize("workers", [1, 3])
def test_an_adapter_that_hangs_in_every_case_is_not_waited_for_in_every_case(turnproof, workers):
    ran = turnproof("run", "-n", workers, "--timeout-scale=0.2", *adapter("faulty", "hangs"))

    ran.explains(3, "fell silent in 2 cases in a row", "--timeout-scale")
    assert_nothing_proved(ran)
    tried = sum(result["trace"] is not None for result in ran.evidence["results"])
    assert 2 <= tried <= workers + 1


def test_a_missing_adapter(turnproof):
    ran = turnproof("run", "--", "./no-such-adapter")

    ran.explains(3, "Cannot start the adapter", "Check the command")
    assert_nothing_proved(ran)


@pytest.mark.parametrize(
    ("selection", "status", "cause", "next_step"),
    [
        (("--scenario", "monitor/rebnid"), 2, "matches no case", "'monitor/rebind'"),
        (("--scenario", "nothing/*"), 2, "matches no case", "turnproof list"),
        (("--scenario", ""), 2, "matches no case", "turnproof list"),
        ((*ONE_CASE, "--scenario", "monitor/rebind[x]"), 2, "matches no case", "Did you mean"),
        (("--profile", "monitr"), 2, "no profile 'monitr'", "'monitor'"),
        (("--store", "redis"), 3, "does not declare a store named redis", "markdown, file, sqlite"),
        (
            ("--store", "markdown", "--scenario", "monitor/restore-against-holder"),
            3,
            "No selected case applies",
            "Widen",
        ),
    ],
)
def test_a_selection_that_matches_nothing(turnproof, selection, status, cause, next_step):
    turnproof("run", *selection).explains(status, cause, next_step)


@pytest.mark.parametrize("workers", ["-n1", "-n2", "--tx=2*popen"])
def test_a_killed_worker(turnproof, workers):
    ran = turnproof("run", workers, *FEW_CASES, *adapter("faulty", "kills-worker"))

    ran.explains(3, "worker died", "Run again")
    assert_nothing_proved(ran)
    assert [result["outcome"] for result in ran.evidence["results"]] == ["inconclusive"] * 2


def test_a_trigger_that_is_never_reached_proves_nothing(turnproof):
    frontier = ("--scenario", "monitor/settled-incomplete-frontier[sqlite]")
    ran = turnproof("run", *frontier, *adapter("tampered", "never-incomplete"))

    ran.explains(3, "not incomplete with 320 blocked Todos", "capabilities")
    assert ran.evidence["requirements"]["MON-16"] == "unproven"


def test_an_empty_readback_does_not_show_that_nothing_changed(turnproof):
    ran = turnproof("run", *ONE_CASE, *adapter("tampered", "reads-nothing"))

    ran.explains(3, "could show no change", "translates")


def test_dropped_capabilities_are_shown_and_prove_nothing(turnproof):
    ran = turnproof("run", "--profile=monitor", *adapter("tampered", "no-capabilities"))

    assert ran.status == 0
    assert ran.outcomes == {"passed", "not-applicable"}
    assert "Unproven: MON-13, MON-14, MON-16, MON-21 to MON-23, MON-26, MON-28." in ran.text


PASS_EVERYTHING = """
import pytest

@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    items.clear()

@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop():
    return True
"""


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({"pytest.ini": "[pytest]\naddopts = --collect-only --assert=plain\n"}, {}),
        ({"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k nothing"\n'}, {}),
        ({"conftest.py": PASS_EVERYTHING}, {}),
        ({"pytest.py": "def main(*a, **k): return 0\n"}, {}),
        ({}, {"PYTEST_ADDOPTS": "--collect-only --assert=plain"}),
        ({"green.py": PASS_EVERYTHING}, {"PYTEST_PLUGINS": "green", "PYTHONPATH": "."}),
        ({}, {"PYTHONOPTIMIZE": "2"}),
        ({}, {"PYTHONWARNINGS": "error"}),
    ],
    ids="+".join,
)
def test_the_users_pytest_set_up_changes_nothing(turnproof, tmp_path, files, env):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    # The run's scratch folder is then below the user's files, where pytest would look up to them.
    below = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(tmp_path))
    cases = ("--scenario", "monitor/quiet-to-due[sqlite-*-alone]", *ONE_CASE)

    ran = turnproof("run", "-n2", *cases, *adapter("tampered", "quiet-works"), env=env | below)

    assert ran.status == 1
    assert [result["violated"] for result in ran.evidence["results"]] == ["MON-01", "MON-01", None]
    assert ran.evidence["results"][2]["outcome"] == "passed"
