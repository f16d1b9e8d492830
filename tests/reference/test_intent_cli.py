"""`turnproof-ref intent` as a person uses it."""

import json
import subprocess
import sys

import pytest

PROGRAM = [sys.executable, "-m", "turnproof_ref"]


@pytest.fixture
def ref(tmp_path):
    def run(*words, given=b"", status=0):
        done = subprocess.run(
            [*PROGRAM, *words], cwd=tmp_path, input=given, capture_output=True, check=False
        )
        said = (done.stdout + done.stderr).decode().replace("\r\n", "\n")
        assert (done.returncode, "Traceback" in said) == (status, False), said
        return said

    return run


def test_from_a_proposal_to_tainted_work(ref, tmp_path):
    assert "Nothing runs" in ref("intent", "start", "Write the notes", "Add a logo")
    flags = ref("intent", "approve", "cp-1").rpartition("with: ")[2].split()
    (tmp_path / "files.json").write_bytes('{"logo.svg": "<svg/>"}'.encode("utf-16"))
    assert "logo.svg" in ref("work", "artifact", "files.json", *flags)

    said = ref("intent", "correct", "\x1b[2JI didnt ask for a logo")

    assert (
        "Removed: Add a logo\nChanged: nothing\nAdded: nothing\nRetained: Write the notes" in said
    )
    assert "tainted  artifact: logo.svg" in ref("intent", "show")
    assert "not the current one" in ref("work", "discover", *flags, status=1)


def test_the_gate_goes_on_until_it_is_told_to_approve(ref):
    ref("intent", "start", "Write the notes", "Add a logo")

    assert "lock on" in ref("intent", "gate", given=b"approve\nok\n", status=1)
    lines = "correct: no logo\r\n\r\n APPROVE \r\nCORRECT: never read\r\n"
    said = ref("intent", "gate", given=lines.encode("utf-8-sig"))

    assert "(cp-2, approved):\n  1. Write the notes\nRemoved" in said
    assert "cp-3" not in said


@pytest.mark.parametrize(
    ("words", "override", "items"),
    [
        ("the usual, you know", {"operation": "ADD", "item": "Add tests"}, ["A logo", "Add tests"]),
        ("the usual, you know", {"operation": "RETRACT", "removed": [7]}, ["A logo"]),
        ("I never said anything about zebras", {"operation": "ADD", "item": "Zebras"}, ["A logo"]),
    ],
)
def test_an_override_settles_what_is_open_but_makes_no_work_of_a_denial(
    ref, words, override, items
):
    ref("intent", "start", "A logo")

    said = ref("intent", "correct", words, "--override", json.dumps(override), "--json")

    assert json.loads(said)["checkpoint"]["items"] == items


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_classify_answers_each_line(ref, encoding):
    cases = [
        {"id": 1, "intent": ["Fix it", "Halt all work"], "utterance": "i didn\u2019t say halt"},
        {"intent": [], "utterance": ""},
    ]
    given = "\r\n\r\n".join(json.dumps(case, ensure_ascii=False) for case in cases).encode(encoding)

    assert ref("intent", "classify", given=given).splitlines() == [
        '{"operation": "RETRACT", "removed": [1]}',
        '{"operation": "NONE", "removed": []}',
    ]


def test_bad_input_names_its_cause(ref):
    assert "Line 2: " in ref("intent", "classify", given=b'\n{"intent": "a"}', status=2)
    ref("init", "Plain")
    assert "no Checkpoint" in ref("intent", "correct", "stop", status=1)
    assert "no Checkpoint" in ref("serve", status=1)


def test_an_edit_needs_no_reading_and_a_stop_no_checkpoint(ref):
    ref("intent", "start", "One", "Two", "Three", "--allow=git status")
    said = ref("intent", "edit", "--remove=1", "--reword", "3", "drop it", "--add=No more")
    assert "  1. No more\n  2. Two\n  3. drop it\n" in said
    for bad in (["--remove=4"], ["--remove=0"], ["--remove=1", "--reword", "1", "x"], []):
        assert "does not fit the items" in ref("intent", "edit", *bad, status=1)

    said = ref("intent", "gate", given=b"REMOVE 1, 3; ADD: Four\nAPPROVE\n")
    assert "(cp-3, approved):\n  1. Four\n  2. Two\n" in said
    for _ in range(2):
        assert "(cp-4, proposed)" in ref("intent", "stop")

    said = ref("intent", "start", "Two", "--allow=git", "--allow=git status -s")
    assert "Newly allowed: git\n" in said


def test_approval_is_not_offered_for_no_items_or_after_a_rejection(ref):
    ref("intent", "start", "One")
    ref("intent", "reject", "cp-1")
    assert "was rejected" in ref("intent", "dislike", "cp-1", status=1)

    said = ref("intent", "edit", "--remove=1") + ref("intent", "gate", status=1)

    assert "intent approve" not in said
    assert "Reply APPROVE, or" not in said
