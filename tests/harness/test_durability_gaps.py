"""Which gaps between file calls get a kill, and what the tracer lets through."""

import os
import sys

import pytest

from support import wait_until
from turnproof.hosts.file_calls import FileCall
from turnproof.hosts.tree import ProcessTree
from turnproof.verbs.durability.gaps import FileCallLog

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold a target")

WRITERS = """
import os, sys, threading
def write():
    file = os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    for _ in range(50):
        os.write(file, b"x" * 65536)
print(flush=True)
sys.stdin.readline()
os.fork()
threads = [threading.Thread(target=write) for _ in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print(flush=True)
sys.stdin.readline()
"""


def gaps(*lines):
    log = FileCallLog()
    for verb, path, *source in map(str.split, lines):
        log.add(FileCall(verb, path, *source, is_new=verb in ("created", "made")))
    return [str(gap.after) + (", inside" if gap.is_inside else "") for gap in log.gaps()]


def test_data_comes_first_and_the_middle_of_a_write_last():
    calls = "created x.lock", "created draft", "written draft", "written draft", "replaced x draft"
    assert gaps(*calls, "written log") == [
        "x is replaced, inside",
        "log is written",
        "x.lock is created",
        "draft is created, inside",
        "draft is written (time 2), inside",
        "draft is written, inside",
    ]


def test_a_gap_that_leaves_nothing_new_is_left_out():
    read = "created x-wal", "written x-shm", "removed x-wal"
    scratch = "made tmp/y", "created tmp/y/z", "written tmp/y/z", "removed tmp/y/z", "removed tmp/y"
    assert gaps(*read, *scratch, *read) == ["x-wal is created"]


def test_data_in_a_folder_called_tmp_is_swept():
    assert gaps("created tmp/x", "written tmp/x") == [
        "tmp/x is created, inside",
        "tmp/x is written",
    ]


def test_a_log_that_is_emptied_by_making_it_again_is_no_data():
    calls = "written x", "removed x-wal", "created x-wal"
    assert gaps(*calls) == ["x is written", "x-wal is removed", "x-wal is created"]


def test_a_file_that_moved_with_its_folder_is_explained():
    log = FileCallLog()
    log.add(FileCall("replaced", "current", "next"))
    assert log.unexplained(["current/x", "next/x", "mapped"]) == ["mapped"]


@pytest.fixture
def writers(tmp_path):
    """Six threads in two processes, which append to one file once they are traced."""
    from turnproof.hosts.tracer import Tracer

    with ProcessTree([sys.executable, "-c", WRITERS], folder=tmp_path, env=os.environ) as tree:

        def hold_after(writes):
            heard = []
            tree.stdout.readline()
            tracer = Tracer(
                tree.pid,
                tmp_path,
                lambda c: heard.append(c.verb) or heard.count("written") == writes,
            )
            tree.stdin.write(b"\n")
            tree.stdin.flush()
            return tracer, tree

        yield hold_after


@on_linux
@pytest.mark.parametrize("writes", [1, 40, 80, 120, 160, 200])
def test_no_other_thread_writes_past_the_hold(writers, tmp_path, writes):
    tracer, tree = writers(writes)
    wait_until(lambda: tracer.is_holding)
    tree.end()
    assert (tmp_path / "log").stat().st_size == writes * 65536


@on_linux
def test_a_tree_that_is_let_go_finishes_its_work(writers, tmp_path):
    tracer, _ = writers(-1)
    wait_until((tmp_path / "log").exists)
    tracer.let_go()
    wait_until(lambda: (tmp_path / "log").stat().st_size == 300 * 65536)
