"""The harness's and the reference's process trees, where a system differs from Debian's Python."""

import os
import signal
import sys
from pathlib import Path

import pytest

from support import ADAPTERS, is_alive
from turnproof.hosts import tree as harness
from turnproof_ref.app.processes import tree as reference

ARGUMENTS = ["a&b", "a|b", "a>b", "a<b", "a^b", "%PATH%", "!PATH!", 'a" & "b', "a\nb"]
# As agents start a tool: a shell in a session of its own. It leaves an orphan there.
AGENT = """
import subprocess, sys
tool = "(sleep 600 & echo $!); echo $$; sleep 600"
subprocess.Popen(["sh", "-c", tool], start_new_session=True)
marked = [sys.executable, "-c", "import time; time.sleep(600)"]
detach = f"import subprocess as s; print(s.Popen({marked}, start_new_session=True).pid)"
subprocess.run([sys.executable, "-c", detach])
print("ready", flush=True)
sys.stdin.read()
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux plays the other system")


@pytest.fixture(params=["harness", "reference"])
def start(request, tmp_path, monkeypatch):
    def start_tree(*command, as_on=None):
        if as_on:
            from turnproof_ref.app.processes import posix

            place = (harness, "_KEEPER") if request.param == "harness" else (posix, "__file__")
            monkeypatch.setenv("AS_ON", as_on)
            monkeypatch.setenv("PARENT_OF_TREE", getattr(*place))
            monkeypatch.setattr(*place, str(ADAPTERS / "as_on.py"))
        if request.param == "harness":
            return harness.ProcessTree(command, folder=tmp_path, env=os.environ)
        return reference.ProcessTree(command, tmp_path, base=tmp_path)

    return start_tree


@on_linux
@pytest.mark.parametrize("system", ["old-glibc", "macos"])
def test_a_tree_starts_and_all_of_it_ends(start, tmp_path, system):
    tree = start(sys.executable, "-c", AGENT, "ROOT_OF_TREE", as_on=system)
    pids = [int(line) for line in (tree.stdout.readline() for _ in range(4)) if line != b"ready\n"]
    tree.end()

    survivors = list(filter(is_alive, pids))
    for pid in survivors:
        os.killpg(os.getpgid(pid), signal.SIGKILL)
    assert (len(pids), survivors) == (3, [])
    assert tree.stderr.read() == b""
    assert not (tmp_path / "ran-during-the-search").exists()


@pytest.fixture
def npm_shims(tmp_path, monkeypatch):
    """npm puts a script for Git Bash beside each batch file."""
    (folder := tmp_path / "bin").mkdir()
    for name, text in [("agent", "#!/bin/sh\n"), ("agent.cmd", "@echo got %*\n")]:
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(sys, "platform", "win32")


@pytest.mark.parametrize("name", ["agent", "agent.cmd", "bin/agent", "bin/agent.cmd"])
def test_windows_finds_the_batch_file(npm_shims, tmp_path, name):
    found = harness.find_program(name, tmp_path, os.environ), reference._program(name, tmp_path)
    assert set(map(Path, found)) == {tmp_path / "bin" / "agent.cmd"}


@pytest.mark.parametrize("argument", ARGUMENTS)
def test_a_batch_file_gets_nothing_that_cmd_would_act_on(start, npm_shims, argument):
    with pytest.raises(OSError, match="batch file"):
        start("agent.cmd", argument)


@pytest.mark.skipif(sys.platform != "win32", reason="needs cmd.exe")
def test_a_batch_file_gets_ordinary_arguments(start, npm_shims):
    tree = start("agent", "--acp", "two words")
    assert tree.stdout.readline().strip() == b'got --acp "two words"'
    tree.end()
