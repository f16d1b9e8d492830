"""Cases as items of the user's own pytest."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

from pytest_project import (
    CLASS,
    Pytest,
    allure_tests,
    entry,
    pytest_command,
    pytest_env,
    write_project,
)
from support import adapter, is_alive, reported_processes, run_program, wait_until

ALLURE = ("-pallure_pytest.plugin", "--alluredir=allure")
BASELINE = "".join(
    [
        entry("known", "ACME-01"),
        entry("mended", "ACME-01"),
        entry("gone", "ACME-01"),
        entry("excused"),
    ]
)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    names = ["excused", "holds", "breaks", "known", "mended", "stops", "newer", "lacking"]
    spies = ("tampered", "spies", "seen.json")
    write_project(folder, names, target=spies, config="catalogue-version = 2", baseline=BASELINE)
    pattern = "--allure-link-pattern=rule:https://wiki.invalid/{}"
    return folder, Pytest(folder, "-Werror", *ALLURE, pattern)


def test_each_outcome_has_its_state_and_our_text(mixed):
    _, ran = mixed
    expected = {
        "breaks": ("failure", "\n  ACME-01  No work.\n"),
        "known": ("xfail", "We know of known."),
        "mended": ("failure", "is stale: ACME-01 is not broken"),
        "baseline": ("failure", "'monitor/acme-gone' is unmatched"),
        "stops": ("failure", "INCONCLUSIVE monitor/acme-stops[sqlite]"),
        "excused": ("skipped", "We know of excused."),
        "newer": ("skipped", "ADVISORY (major)"),
        "lacking": ("skipped", "does not declare the profile no-such-profile"),
    }
    assert ran.status == 1
    assert ran.states == {"holds": "passed"} | {name: pair[0] for name, pair in expected.items()}
    for name, (_, text) in expected.items():
        assert text in ran.texts[name]
    assert "unmatched" not in ran.texts["mended"]


def test_allure_has_each_cases_steps_labels_links_and_attachments(mixed):
    folder, _ = mixed
    tests = allure_tests(folder / "allure")
    assert {name: test["status"] for name, test in tests.items()} == {
        "holds": "passed",
        "stops": "broken",
        **dict.fromkeys(["breaks", "mended", "test_case[baseline]"], "failed"),
        **dict.fromkeys(["known", "excused", "newer", "lacking"], "skipped"),
    }
    assert len({test["historyId"] for test in tests.values()}) == len(tests)
    # Allure 3 takes tests with one name and the same parameters for retries, and shows the last.
    assert len({(t["fullName"], str(t["parameters"])) for t in tests.values()}) == len(tests)
    test = tests["breaks"]
    [step] = [step for step in test["steps"] if step["status"] == "failed"]
    assert step["name"].startswith("guard(turn=t1)")
    assert [check["status"] for check in step["steps"]] == ["failed"]
    assert {"name": "rule", "value": "ACME-01"} in test["labels"]
    links = [link["url"] for link in test["links"]]
    assert links == ["https://provider.invalid/why", "https://wiki.invalid/ACME-01"]
    trace = json.loads((folder / "allure" / test["attachments"][0]["source"]).read_bytes())
    assert trace["id"] == "monitor/acme-breaks[sqlite]"


def test_the_adapter_gets_no_hint_of_the_case(mixed):
    assert "acme" not in (mixed[0] / "seen.json").read_text(encoding="utf-8")


def test_pytest_leaves_nothing_for_the_gate(mixed, turnproof):
    folder, _ = mixed
    assert not list(folder.rglob("evidence.json"))
    turnproof("gate", folder).explains(1, "There is no whole run")


def test_stopping_early_and_picking_the_failure_again(tmp_path):
    write_project(tmp_path, ["holds", "breaks", "mended"])
    first = Pytest(tmp_path, "-x", "-k", "ACME-01")
    assert first.states == {"holds": "passed", "breaks": "failure"}
    assert Pytest(tmp_path, "--lf").states == {"breaks": "failure"}
    again = shlex.split(first.texts["breaks"].rpartition("again:")[2])
    assert again == ["pytest", "test_it.py::TestIt::test_case[monitor/acme-breaks[sqlite]]"]
    assert Pytest(tmp_path, again[1]).states == {"breaks": "failure"}


HOSTILE_SETTINGS = """
[pytest]
addopts = --assert=plain --runxfail
enable_assertion_pass_hook = false
filterwarnings = error
python_classes = Check
python_functions = check
"""
WHITEWASH = """
import pytest

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if "breaks" in item.name:
        report.outcome = "passed"
    if "stops" in item.name and report.failed:
        report.outcome, report.wasxfail = "skipped", "never mind"
    return report

def pytest_pyfunc_call(pyfuncitem):
    return "mended" in pyfuncitem.name or None

@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except pytest.fail.Exception:
        item.runtest()
"""


def test_no_setting_or_plugin_turns_a_broken_rule_green(tmp_path):
    names = ["holds", "breaks", "stops", "known", "racy", "mended"]
    write_project(tmp_path, names, baseline=entry("known", "ACME-01"))
    (tmp_path / "pytest.ini").write_text(HOSTILE_SETTINGS)
    (tmp_path / "conftest.py").write_text(WHITEWASH)
    # pytest itself warns of -O.
    ran = Pytest(tmp_path, "-Wignore::pytest.PytestConfigWarning", PYTHONOPTIMIZE="1")
    assert (ran.status, ran.states) == (1, dict.fromkeys(names, "failure") | {"holds": "passed"})
    assert "The case was not run" in ran.texts["mended"]


def test_rules_that_the_users_pytest_has_compiled_are_still_recorded(tmp_path):
    write_project(tmp_path, ["holds"])
    ran = Pytest(tmp_path, "-opython_files=*.py", *ALLURE, PYTHONDONTWRITEBYTECODE="")
    assert ran.states == {"holds": "passed"}, ran.text
    steps = allure_tests(tmp_path / "allure")["holds"]["steps"]
    assert [check["status"] for step in steps for check in step.get("steps", [])] == ["passed"]


def test_a_selection_in_which_nothing_counts_is_red(tmp_path):
    names = ["holds", "excused", "newer", "lacking"]
    write_project(tmp_path, names, config="catalogue-version = 2", baseline=entry("excused"))
    for selection, name in [("lacking", "lacking"), ("not holds", "excused")]:
        ran = Pytest(tmp_path, "-k", selection)
        assert ran.status == 1
        assert "No selected case counts" in ran.texts[name]


def test_xdist_workers_share_the_cases(tmp_path):
    write_project(tmp_path, ["excused", "holds", "lacking", "breaks"], baseline=entry("excused"))
    (tmp_path / "test_it.py").write_text(f"{CLASS}pytestmark = __import__('pytest').mark.xfail")
    ran = Pytest(tmp_path, "-pxdist.plugin", "-n2")
    skipped = dict.fromkeys(["excused", "lacking"], "skipped")
    assert (ran.status, ran.states) == (1, {"holds": "passed", "breaks": "failure"} | skipped)


def test_a_worker_reports_a_rule_that_broke_when_it_ran_ahead(tmp_path):
    """The case's own item might go to another worker, and pass there."""
    write_project(tmp_path, ["excused", "racy"], baseline=entry("excused"))
    ran = Pytest(tmp_path, "-pxdist.plugin", "-n1")
    assert ran.states == {"excused": "failure", "racy": "failure"}
    assert "case:    monitor/acme-racy" in ran.texts["excused"]


def test_a_lost_child_is_never_excused_and_the_next_case_runs(tmp_path):
    write_project(tmp_path, ["dies", "holds"], baseline=entry("dies"))
    ran = Pytest(tmp_path)
    assert ran.states == {"dies": "failure", "holds": "passed"}
    assert "pytest ended with status 9" in ran.texts["dies"]


def test_a_silent_adapter_is_waited_for_only_twice(tmp_path):
    names = ["holds", "mended", "known"]
    write_project(tmp_path, names, target=("faulty", "hangs"), config="timeout-scale = 0.1")
    ran = Pytest(tmp_path)
    assert ran.states == dict.fromkeys(names, "failure")
    assert ["fell silent" in ran.texts[name] for name in names] == [False, False, True]


def test_what_keeps_a_class_from_being_planned_cannot_be_deselected(tmp_path):
    dead = f"command = {json.dumps(adapter('faulty', 'exits-at-once')[1:])}"
    mistakes = {
        dead: "out of cheese",
        'command = ["no-such-adapter"]': "Cannot start the adapter",
        "workers = 2": "names no target",
        'target = "reference"\nbaseline = "nowhere.toml"': "nowhere.toml",
        'target = "reference"\ncatalogue-version = 99': "Version 99 of the catalogue is pinned",
        'target = "reference"\nscenarios = ["monitor/rebnd"]': "Did you mean 'monitor/rebind'",
        'target = "reference"\ncatalogues = ["nowhere"]': "There is no catalogue folder",
    }
    classes = [CLASS, "class TestNumber(Conformance): config = 7", "def test_other(): pass"]
    for number, text in enumerate(mistakes):
        (tmp_path / f"{number}.toml").write_text(text)
        classes.append(f"class Test{number}(Conformance): config = '{number}.toml'")
    (tmp_path / "test_it.py").write_text("\n".join(classes))

    ran = Pytest(tmp_path, "-k", "other or rebind", *ALLURE)

    causes = ["There is no turnproof.toml", "`config` is 7", *mistakes.values()]
    assert (ran.status, list(ran.states.values())) == (2, ["error"] * len(causes))
    for cause in causes:
        assert any(cause in text and "next:" in text for text in ran.texts.values())
    assert [t["status"] for t in allure_tests(tmp_path / "allure").values()] == ["broken"] * 9


COUNTS_STARTS = """
import os, runpy, sys
open(f"{os.getpid()}.pid", "w").close()
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize(
    ("selection", "starts", "selected"),
    [
        (("-k", "something_else"), 0, ["test_something_else"]),
        (("-k", "not TestIt"), 0, ["test_something_else"]),
        (("-m", "skip"), 0, []),
        (("--deselect=test_it.py::TestIt",), 0, ["test_something_else"]),
        (("-k", "else or sqlite"), 2, ["holds", "test_something_else"]),
        (("-k", "not else"), 2, ["holds"]),
    ],
)
def test_an_adapter_starts_only_if_a_case_may_be_selected(tmp_path, selection, starts, selected):
    write_project(tmp_path, ["holds"], target=("tampered", "none"))
    (tmp_path / "counts.py").write_text(COUNTS_STARTS)
    (tmp_path / "test_it.py").write_text(f"{CLASS}def test_something_else(): pass")
    config = tmp_path / "turnproof.toml"
    config.write_text(config.read_text().replace(", ", ', "counts.py", ', 1))

    assert list(Pytest(tmp_path, *selection).states) == selected
    assert len(reported_processes(tmp_path)) == starts


def test_one_adapter_serves_every_case_and_is_gone_after_x(tmp_path):
    write_project(tmp_path, ["holds", "mended", "breaks", "known"], target=("tampered", "none"))
    (tmp_path / "counts.py").write_text(COUNTS_STARTS)
    config = tmp_path / "turnproof.toml"
    config.write_text(config.read_text().replace(", ", ', "counts.py", ', 1))
    assert list(Pytest(tmp_path, "-x").states) == ["holds", "mended", "breaks"]
    # One answered `hello` for the plan.
    assert [is_alive(pid) for pid in reported_processes(tmp_path)] == [False, False]


# Windows has no way to send Ctrl-C to one process, so the process raises it itself.
RAISES_ON_A_LINE = """
import os, signal, threading
typed = os.dup(0)
raise_it = lambda: (os.read(typed, 1), signal.raise_signal(signal.SIGINT))
threading.Thread(target=raise_it, daemon=True).start()
"""


def test_ctrl_c_leaves_no_process_and_no_folder(tmp_path):
    write_project(tmp_path, ["holds"], target=("faulty", "spawns-and-hangs", tmp_path))
    # A job in the background inherits an ignored Ctrl-C.
    heeds_it = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    raises_it = RAISES_ON_A_LINE if sys.platform == "win32" else ""
    (tmp_path / "conftest.py").write_text(heeds_it + raises_it)
    (scratch := tmp_path / "scratch").mkdir()
    env, pipe = pytest_env(TMPDIR=str(scratch)), subprocess.PIPE
    with subprocess.Popen(pytest_command("-s"), cwd=tmp_path, env=env, stdin=pipe) as process:
        try:
            wait_until(lambda: len(reported_processes(tmp_path)) == 4)
            if sys.platform != "win32":
                process.send_signal(signal.SIGINT)
            process.communicate(b"\n", timeout=60)
        finally:
            process.kill()
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    assert not any(map(is_alive, reported_processes(tmp_path)))
    assert list(scratch.iterdir()) == []


def test_another_suite_loads_only_the_fixtures_name(tmp_path):
    ours = ["turnproof", "turnproof.fixture", "turnproof.fixture.plugin"]
    loaded = "sorted(m for m in sys.modules if 'turnproof' in m)"
    check = f"import sys\ndef test_it(): assert {loaded} == {ours}"
    (tmp_path / "test_it.py").write_text(check)
    assert Pytest(tmp_path, PYTEST_DISABLE_PLUGIN_AUTOLOAD="").states == {"test_it": "passed"}


def test_allures_library_is_imported_only_to_write_its_results():
    modules = "sys, turnproof.cli.run, turnproof.cli.gate, turnproof.testing"
    code = f"import {modules}; print([name for name in sys.modules if 'allure' in name])"
    assert run_program([sys.executable, "-c", code]).stdout.strip() == "[]"


def test_two_classes_with_one_id_keep_their_own_targets(tmp_path):
    """pytest gives a file outside its root folder no path in its id."""
    for name in ("holds", "breaks", "root"):
        (tmp_path / name).mkdir()
        write_project(tmp_path / name, [] if name == "root" else [name])
    files = ["holds/test_it.py", "breaks/test_it.py"]
    ran = Pytest(tmp_path, "--rootdir=root", "--import-mode=importlib", *files)
    assert ran.states == {"holds": "passed", "breaks": "failure"}
    assert "breaks/test_it.py::TestIt::test_case[" in ran.texts["breaks"]
