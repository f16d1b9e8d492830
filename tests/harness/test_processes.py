"""Whole process trees end, however their owner does."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import (
    ADAPTERS,
    ONE_CASE,
    ROOT,
    Outcome,
    adapter,
    is_alive,
    reported_processes,
    wait_until,
)
from turnproof.hosts.marks import end_marked, new_mark
from turnproof.hosts.tree import ProcessTree, run_to_end

COUNT = 4
SHIPPED_MUTANTS = ROOT / "scenarios" / "turnproof_scenarios" / "monitor" / "mutants"
STUBBORN = [sys.executable, str(ADAPTERS / "stubborn.py")]


def survivors(folder):
    pids = reported_processes(folder)
    assert len(pids) >= COUNT
    return [pid for pid in pids if is_alive(pid)]


@contextmanager
def stubborn_tree(folder):
    with ProcessTree([*STUBBORN, str(folder), "root"], folder=folder, env=os.environ) as tree:
        assert tree.stdout.readline().strip() == b"ready"
        assert len(survivors(folder)) == COUNT
        yield tree


@contextmanager
def hanging_run(folder, launcher=("-m", "turnproof")):
    """A run whose adapter has started its descendants, and hangs."""
    hangs = adapter("faulty", "spawns-and-hangs", folder)
    command = [sys.executable, *launcher, "run", "-n2", "--scenario", "monitor/rebind", *hangs]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8"
    ) as process:
        try:
            wait_until(lambda: len(reported_processes(folder)) == 2 * COUNT)
            yield process
        finally:
            process.kill()


def test_ending_a_tree_ends_detached_and_orphaned_descendants(tmp_path):
    with stubborn_tree(tmp_path):
        pass

    assert survivors(tmp_path) == []


def test_a_tree_ends_when_its_command_exits(tmp_path):
    with stubborn_tree(tmp_path) as tree:
        tree.stdin.close()

        assert tree.stdout.read() == b""
        assert tree.wait(60) == 0
        wait_until(lambda: not survivors(tmp_path))


def test_ending_a_tree_spares_its_neighbour(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    with stubborn_tree(first):
        with stubborn_tree(second):
            pass

        assert survivors(second) == []
        assert len(survivors(first)) == COUNT


def test_a_mark_finds_a_detached_server(tmp_path):
    mark = new_mark()
    marked = subprocess.Popen([*STUBBORN, tmp_path, "child"], env=os.environ | {mark: "1"})
    unmarked = subprocess.Popen([*STUBBORN, tmp_path, "child"])
    try:
        wait_until(lambda: len(reported_processes(tmp_path)) == 2)
        end_marked(mark)

        assert marked.wait(60) != 0
        assert unmarked.poll() is None
    finally:
        for pid in filter(is_alive, reported_processes(tmp_path)):
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        unmarked.wait()


def test_a_command_past_its_time_limit_is_ended(tmp_path):
    ran = run_to_end(
        [*STUBBORN, str(tmp_path), "child"], folder=tmp_path, env=os.environ, limit_s=1
    )

    assert ran.status is None
    assert not any(map(is_alive, reported_processes(tmp_path)))


def test_a_hung_adapter_is_ended_with_its_descendants(turnproof, tmp_path):
    hangs = adapter("faulty", "spawns-and-hangs", tmp_path)
    ran = turnproof("run", *ONE_CASE, "--timeout-scale=0.3", *hangs)

    assert ran.status == 3
    assert survivors(tmp_path) == []


# Windows has no way to send Ctrl-C to one process, so there the process raises it itself.
RAISES_ON_A_LINE = """
import signal, sys, threading
from turnproof.__main__ import main
raise_it = lambda: (sys.stdin.readline(), signal.raise_signal(signal.SIGINT))
threading.Thread(target=raise_it, daemon=True).start()
main()
"""


@pytest.mark.parametrize("name", ["SIGINT"] if sys.platform == "win32" else ["SIGINT", "SIGTERM"])
def test_ctrl_c_leaves_no_process_and_inconclusive_evidence(tmp_path, name):
    launcher = ("-c", RAISES_ON_A_LINE) if sys.platform == "win32" else ("-m", "turnproof")
    with hanging_run(tmp_path, launcher) as process:
        if sys.platform != "win32":
            process.send_signal(getattr(signal, name))
        stdout, stderr = process.communicate("\n", timeout=60)
    done = subprocess.CompletedProcess([], process.returncode, stdout, stderr)
    ran = Outcome(done, tmp_path / "turnproof-evidence")

    assert survivors(tmp_path) == []
    ran.explains(3, "interrupted", "Run it again")
    assert (ran.evidence["verdict"], ran.evidence["interrupted"]) == ("inconclusive", True)
    assert len(ran.evidence["results"]) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a signal to one process")
@pytest.mark.parametrize(
    "command",
    [
        ("explore", "--seconds=600"),
        ("doctor",),
        ("mutants", "--source=empty", "--mutants", SHIPPED_MUTANTS, "--mutant=turn-rebinds", "-n1"),
    ],
    ids=lambda command: command[0],
)
def test_ctrl_c_ends_every_other_command_too(tmp_path, command):
    (tmp_path / "empty").mkdir()
    words = [
        sys.executable,
        "-m",
        "turnproof",
        *command,
        *adapter("faulty", "spawns-and-hangs", tmp_path),
    ]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        wait_until(lambda: len(reported_processes(tmp_path)) == COUNT)
        process.send_signal(signal.SIGINT)

    assert process.returncode == 3
    assert survivors(tmp_path) == []


def test_a_harness_that_is_killed_leaves_no_process_and_no_earlier_verdict(turnproof, tmp_path):
    assert turnproof("run", *ONE_CASE).evidence["verdict"] == "passed"

    with hanging_run(tmp_path) as process:
        process.kill()

    wait_until(lambda: not survivors(tmp_path))
    assert not (tmp_path / "turnproof-evidence" / "evidence.json").exists()
