"""How few starts of a target a run needs, and that a forked start is like a cold one."""

import json
import os
import sys
from contextlib import closing
from unittest.mock import Mock

import psutil
import pytest

from support import ADAPTERS, is_alive, wait_until
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.forking import IMPORTS
from turnproof.hosts.launch import Launch
from turnproof.hosts.tree import ProcessTree, python_module
from turnproof.runner import starts
from turnproof.runner.greeting import greet, with_identity
from turnproof.runner.plan import Case
from turnproof.runner.target import target_for
from turnproof.runner.worker import Worker

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
PROGRAM = """
import json, os, subprocess, sys
if __name__ == "__main__":
    child = subprocess.Popen(["sleep", "600"], start_new_session=True, env={}, stdout=2)
    print(json.dumps({
        "imported_by": __import__("stamp").PID, "pid": os.getpid(), "child": child.pid,
        "same": [sys.argv[1:], os.getcwd(), os.environ["WORD"], os.getpgrp() == os.getpid()],
    }), flush=True)
    sys.exit(int(sys.stdin.readline()))
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.delenv("TURNPROOF_COLD_STARTS", raising=False)
    (tmp_path / "stamp.py").write_text("import os\nPID = os.getpid()\n")
    (tmp_path / "program.py").write_text(PROGRAM)

    def started(word="a", imports="stamp"):
        env = os.environ | {"PYTHONPATH": str(tmp_path), IMPORTS: imports, "WORD": word}
        tree = ProcessTree(python_module("program", word), folder=tmp_path, env=env)
        return tree, json.loads(tree.stdout.readline())

    return started


@on_linux
def test_a_fork_has_what_a_cold_start_has(start, tmp_path, monkeypatch):
    importers = []
    for word in ("a", "b", "cold"):
        if word == "cold":
            monkeypatch.setenv("TURNPROOF_COLD_STARTS", "1")
        tree, said = start(word)
        with tree:
            tree.stdin.write(b"7\n")
            tree.stdin.close()
            assert tree.wait(30) == 7
        assert said["same"] == [[word], str(tmp_path), word, True]
        assert not is_alive(said["child"])
        importers.append("itself" if said["imported_by"] == said["pid"] else said["imported_by"])
    assert importers[0] == importers[1] != importers[2] == "itself"


@on_linux
@pytest.mark.parametrize("lost", ["nothing", "the keeper", "the server"])
def test_a_forks_tree_ends_whatever_is_lost(start, lost):
    tree, said = start()
    if pid := {"the keeper": tree.pid, "the server": said["imported_by"]}.get(lost):
        psutil.Process(pid).kill()
        wait_until(lambda: not is_alive(pid))
    tree.end()
    assert not is_alive(said["pid"])
    assert not is_alive(said["child"])
    start()[0].end()


@on_linux
def test_if_its_imports_fail_it_starts_cold(start):
    tree, said = start(imports="no_such_module")
    tree.end()
    assert said["imported_by"] == said["pid"]


@pytest.fixture
def played(monkeypatch, tmp_path):
    """Gives the number of the start on which each play fell. No target is started."""

    def play_all(cases, outcomes=()):
        adapters, script = [], iter(outcomes)

        def play(_, case, adapter, __):
            adapters.append(adapter)
            result, timeline = case.result(next(script, "passed")), Mock(of=lambda _: [])
            return Mock(result=result, timeline=timeline, went_well=True, judge=lambda: False)

        monkeypatch.setattr(starts, "Play", play)
        monkeypatch.setattr(starts._Tries, "finished", lambda _: None)
        monkeypatch.setattr(starts.Adapter, "can_serve_another_case", True)
        launch = Launch((), "", is_our_client=True, serves_several_cases=True)
        runner = starts.Starts(load_catalogue(), launch, tmp_path, {})
        for case in cases:
            runner.run(case)
        return [list(dict.fromkeys(adapters)).index(each) for each in adapters]

    return play_all


SHORT = Case("short", "stop/gated-tool", "session", "", ())
LONG = Case("long", "stop/generated", "session", "01", (), is_long=True)


def test_long_cases_share_a_start_and_no_short_one_follows_them(played):
    assert played([SHORT, LONG, LONG, SHORT]) == [0, 0, 0, 1]


def test_a_shrunk_case_has_a_start_to_itself(played):
    small = LONG.as_variant("interrupt")
    assert played([LONG, small, small, LONG]) == [0, 1, 2, 0]


def test_of_the_starts_that_have_long_been_at_rest_only_one_is_kept(played, monkeypatch):
    ended, end = [], starts.Starts._end
    monkeypatch.setattr(starts.Starts, "_end", lambda *args: ended.append(end(*args)))
    with_a_limit = [Case("limited", "provider/limit", "session", "tokens", ())] * 4
    assert (played(with_a_limit), len(ended)) == ([0, 1, 2, 3], 0)

    monkeypatch.setattr(starts, "_LONGEST_REST_S", -1)
    assert (played(with_a_limit), len(ended)) == ([0, 1, 2, 3], 3)


def test_a_spent_start_ends_before_the_next_try_of_its_case(played, monkeypatch):
    alive, start = [], starts.Starts._new_start

    def counting(runner, case):
        running = start(runner, case)
        alive.append(len(runner._running))
        return running

    monkeypatch.setattr(starts.Starts, "_new_start", counting)
    monkeypatch.setattr(starts, "_MOST_CASES", 2)
    assert played([SHORT] * 2, ["passed", "inconclusive"]) == [0, 0, 1]
    assert alive == [1, 1]


def test_an_undecided_long_case_is_tried_alone_and_so_are_those_after_it(played):
    assert played([LONG] * 4, ["passed", "inconclusive"]) == [0, 0, 1, 2, 3]


@pytest.fixture
def counted(tmp_path_factory, tmp_path):
    """A preset for the small agent with those habits, and how often that has been started."""
    if sys.platform == "win32":
        pytest.skip("the agent needs POSIX")
    tally = tmp_path_factory.mktemp("tally") / "starts"
    code = f"import runpy; open({str(tally)!r}, 'a').write('.'); "
    code += f"runpy.run_path({str(ADAPTERS / 'small_agent.py')!r}, run_name='__main__')"

    def write(*habits):
        command = json.dumps(["{python}", "-c", code, "{{model_url}}", *habits])
        (tmp_path / "small.toml").write_text(
            f'command = {command}\nshell-tool = {{ name = "sh" }}\ncapabilities = ["conversations"]'
        )
        return lambda: len(tally.read_text())

    return write


def test_a_case_with_other_settings_starts_the_target_once(counted, turnproof):
    so_far = counted()
    turnproof("run", "--target=acp:small.toml", "--scenario=provider/limit[session-tokens]")
    assert so_far() == 2, "once for hello, and once for the case"


def test_workers_confirm_a_cause_once_between_them(counted, tmp_path, monkeypatch):
    so_far, known = counted("ignores-a-denial"), {}
    monkeypatch.setenv("TURNPROOF_WATCH_S", "0")
    launch = target_for("acp:small.toml", (), tmp_path).prepare(print)
    launch = with_identity(launch, greet(launch))
    cases = [
        Case(name, "stop/gated-tool", "session", name, ("STOP-06",))
        for name in ("allowed", "denied")
    ]
    costs = []
    for _ in range(2):
        before = so_far()
        with closing(Worker(launch, cases, [], shows_alone=known)) as worker:
            outcomes = [worker.run(case)[-1].result.outcome for case in cases]
        assert outcomes == ["passed", "failed"]
        costs.append(so_far() - before)
    assert costs == [2, 1]
