"""`turnproof-ref` as a person uses it."""

import json
import shutil
import sys
import sysconfig

import pytest

from support import run_program

SCRIPT = shutil.which("turnproof-ref", path=sysconfig.get_path("scripts"))
MODULE = [sys.executable, "-m", "turnproof_ref"]


@pytest.fixture
def ref(tmp_path):
    folder = tmp_path / "Zoë's goal & more"
    folder.mkdir()

    def run(*words, status=0, program=MODULE):
        done = run_program([*program, *words], cwd=folder)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout + done.stderr

    return run


def test_a_day_with_one_agent(ref):
    ref("init", "Keep the docs fresh", "--quota", "1")
    assert "todo-1" in ref("todo", "add", "Watch the changelog", "--kind", "monitor", "--every=15m")
    assert "run: the Turn is bound to todo-1" in ref("guard", "--turn", "t1")
    poll = ("poll", "todo-1", "--turn", "t1", "--result", "abc", "--successor", "Update the docs")
    assert "Committed" in ref(*poll)
    assert "Replayed" in ref(*poll)
    assert "bound to todo-2" in ref("guard", "--turn", "t2")
    assert "Run `writeback` first" in ref("spend", "todo-2", "--turn", "t2", status=1)
    ref("writeback", "todo-2", "--turn", "t2", "--note", "Half done")
    ref("spend", "todo-2", "--turn", "t2")

    assert "hold: The Goal's quota is spent" in ref("guard", "--turn", "t3")
    assert "spent:  1 of 1" in ref("show")
    shown = json.loads(ref("--json", "show"))
    assert [effect["kind"] for effect in shown["effects"]] == ["poll", "writeback", "debit"]


@pytest.mark.parametrize("program", [MODULE, [SCRIPT]], ids=["module", "script"])
def test_the_offered_restore_runs_as_printed_from_any_folder(ref, tmp_path, program):
    if program[0] is None:
        pytest.skip("turnproof is not installed with its scripts")
    ref("init", "Watch", "--agent", "alice", "--agent", "bob")
    ref("todo", "add", "Feed", "--kind", "monitor")
    turn = ("guard", "--agent", "alice", "--turn", "t1")
    ref(*turn)
    ref("todo", "block", "todo-1", "--reason", "No access")
    [printed] = [line for line in ref(*turn, program=program).splitlines() if "--reason" in line]

    assert run_program(printed, shell=True, cwd=tmp_path).returncode == 1
    filled = printed.replace("<verified-reason>", "It's back")
    assert run_program(filled, shell=True, cwd=tmp_path).returncode == 0
    assert "It's back" in ref("todo", "list")
    assert json.loads(ref(*turn, "--json"))["phase"] == "poll_due"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("init", "Again"), 3, "already a Goal"),
        (("init", "Other", "--store", "file"), 3, "already a Goal"),
        (("init", "x", "--store=markdown", "--hard-leases", "--dir=new"), 2, "soft claims only"),
        (("show", "--dir", "elsewhere"), 3, "turnproof-ref init"),
        (("guard", "--turn", "t1"), 2, "Pass --agent: a, b"),
        (("guard", "--turn", "t1", "--agent", "c"), 1, "no such agent"),
        (("guard", "--turn", "a/b", "--agent", "a"), 2, "letters, digits"),
        (("todo", "add", " "), 2, "blank"),
        (("todo", "add", "two\nlines"), 2, "one line"),
        (("todo", "add", "x" * 2001), 2, "2000 characters"),
        (("todo", "add", "x", "--every", "1h"), 2, "--kind monitor"),
        (("todo", "add", "x", "--kind=monitor", "--every=99999d"), 2, "ten years"),
        (("todo", "add", "x", "--kind=monitor", "--due=01/02/2030"), 2, "2030-01-31T09:00"),
        (("todo", "done", "todo-9"), 1, "does not exist"),
    ],
    ids=range(14),
)
def test_a_mistake_gets_its_cause(ref, words, status, message):
    ref("init", "Watch", "--agent=a", "--agent=b")

    assert message in ref(*words, status=status)


def test_a_refusal_in_json(ref):
    ref("init", "Watch")

    answer = json.loads(ref("spend", "todo-1", "--turn", "t1", "--json", status=1))

    assert (answer["ok"], answer["problem"]) == (False, "not_bound")


def test_escape_sequences_from_an_edited_list_are_shown_as_text(ref, tmp_path):
    (tmp_path / "TODO.md").write_text("- [ ] red \x1b[31m alert\n")
    ref("init", "Watch", "--store=markdown", "--dir=..")

    assert "red \\x1b[31m alert" in ref("todo", "list", "--dir=..")
