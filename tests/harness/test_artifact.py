"""Evidence says which file was tested, and how it knows."""

import hashlib
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

import turnproof_ref
from support import ADAPTERS, ONE_CASE, adapter, run_program
from turnproof.base.scratch import copy_folder

PACKAGE = Path(turnproof_ref.__file__).parent


def wheel(folder, changes=None):
    files = {
        path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes()
        for path in PACKAGE.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(folder / "x-1-py3-none-any.whl", "w") as archive:
        for name, content in (files | {"x-1.dist-info/RECORD": b""} | (changes or {})).items():
            if content is not None:
                archive.writestr(name, content)
    return folder / "x-1-py3-none-any.whl"


def test_an_installed_wheel_and_its_statement(turnproof, tmp_path):
    ran = turnproof("run", *ONE_CASE, "--artifact", file := wheel(tmp_path))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    assert (ran.evidence["artifact"]["binding"], ran.evidence["artifact"]["sha256"]) == (
        "installed",
        digest,
    )
    statement = json.loads((ran.out / "statement.json").read_bytes())
    assert statement["subject"][0]["digest"] == {"sha256": digest}
    assert statement["predicate"]["passedTests"] == [ONE_CASE[1]]
    assert statement["predicate"]["result"] == "WARNED"  # it was filtered


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"turnproof_ref/records.py": b"other"}, "differs from the wheel's"),
        ({"turnproof_ref/new.py": b""}, "is missing from"),
        ({"turnproof_ref/records.py": None}, "is not in the wheel"),
        ({"not_installed/__init__.py": b""}, "not_installed is not installed"),
    ],
)
def test_a_wheel_that_is_not_what_would_run(turnproof, tmp_path, changes, cause):
    turnproof("run", *ONE_CASE, "--artifact", wheel(tmp_path, changes)).explains(
        2, cause, "Install"
    )


def test_a_copy_that_shadows_the_installed_wheel(turnproof, tmp_path):
    shadow = copy_folder(PACKAGE, tmp_path / "shadow" / PACKAGE.name)
    (shadow / "text.py").write_text("changed = True")
    ran = turnproof(
        "run", *ONE_CASE, "--artifact", wheel(tmp_path), env={"PYTHONPATH": str(shadow.parent)}
    )
    ran.explains(2, "text.py differs")


@pytest.mark.parametrize(
    ("name", "binding"), [("tampered.py", "executed"), ("faulty.py", "claimed")]
)
def test_any_other_file(turnproof, name, binding):
    ran = turnproof(
        "run", *ONE_CASE, "--artifact", ADAPTERS / name, *adapter("tampered", "rebinds")
    )
    assert ran.evidence["artifact"]["binding"] == binding
    assert json.loads((ran.out / "statement.json").read_bytes())["predicate"]["result"] == "FAILED"


@pytest.mark.parametrize(("content", "cause"), [(None, "Cannot read"), (b"PK", "damaged archive")])
def test_a_bad_artifact(turnproof, tmp_path, content, cause):
    if content:
        (tmp_path / "a.whl").write_bytes(content)
    turnproof("run", *ONE_CASE, "--artifact=a.whl").explains(2, cause)


@pytest.mark.skipif(shutil.which("git") is None, reason="needs Git")
def test_the_commit_and_its_files(turnproof, tmp_path):
    (tmp_path / "notes").write_text("first")
    for words in (["init"], ["add", "notes"], ["commit", "--no-gpg-sign", "-m", "First"]):
        run_program(
            ["git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", *words], cwd=tmp_path
        )
    head = run_program(["git", "rev-parse", "HEAD"], cwd=tmp_path).stdout.strip()

    evidence = turnproof("run", *ONE_CASE, "--artifact", sys.executable).evidence
    assert (evidence["commit"], list(evidence["artifact"]["contents"])) == (
        {"id": head, "dirty": False},
        ["notes"],
    )
    (tmp_path / "notes").write_text("second")
    evidence = turnproof("run", *ONE_CASE, "--artifact=notes").evidence
    assert (evidence["commit"]["dirty"], evidence["artifact"]["contents"]) == (True, {})
