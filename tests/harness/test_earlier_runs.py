"""A run that takes a folder keeps what was there, and no old verdict passes for a new one."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from support import ONE_CASE, adapter, wait_until
from turnproof.cli.output import output_folder
from turnproof.clients.project import Project
from turnproof_reports.saved import load_evidence

REBINDS = adapter("tampered", "rebinds")
NEVER_STARTS = ("--", sys.executable, "-c", "raise SystemExit(1)")


def saved_below(folder, name="evidence.json"):
    return [json.loads(file.read_bytes()) for file in sorted(folder.rglob(name))]


@contextmanager
def waiting(folder, *words):
    """A command whose target has started, and never answers."""
    mark = folder / "started"
    target = f"import sys; open({str(mark)!r}, 'w').close(); sys.stdin.read()"
    command = [sys.executable, "-m", "turnproof", *words, "--", sys.executable, "-c", target]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(mark.exists)
            yield
        finally:
            process.kill()


def test_a_second_run_keeps_the_first_whole_and_says_where(turnproof):
    first = turnproof("run", *ONE_CASE, *REBINDS).evidence

    second = turnproof("run", *ONE_CASE)

    kept = second.out / ".earlier" / "1"
    assert (second.evidence["verdict"], saved_below(kept)) == ("passed", [first])
    assert len(load_evidence(kept).traces) == 1
    assert str(kept) in second.text


def test_a_mistyped_version_costs_no_evidence_and_shows_no_old_verdict(turnproof):
    first = turnproof("run", *ONE_CASE).evidence

    ran = turnproof("run", "--target=loopx==9.9.9", env={"PIP_NO_INDEX": "1"})

    assert (ran.status, ran.evidence["verdict"]) == (3, "inconclusive")
    assert first in saved_below(ran.out)


def write_run(out, name, *outcomes):
    evidence = {"name": name, "results": [{"outcome": outcome} for outcome in outcomes]}
    with output_folder(out, ["evidence.json"]) as output:
        output.write({"cases/1.json": b"{}", "evidence.json": json.dumps(evidence).encode()})


def names_in(out):
    return {each["name"] for each in saved_below(out)}


def test_the_ten_last_runs_are_kept_and_the_one_that_judged_the_most(tmp_path):
    write_run(tmp_path, "whole", "passed", "failed")
    for number in range(15):
        write_run(tmp_path, number, "passed")

    assert names_in(tmp_path) == {"whole", *range(4, 15)}
    assert len(list((tmp_path / ".earlier").iterdir())) == 11


def test_a_run_pushes_out_none_that_came_further_than_it_did(tmp_path):
    for number in range(15):
        write_run(tmp_path, number, "passed")
    judged = names_in(tmp_path)

    for number in range(15):
        write_run(tmp_path, f"unsettled {number}", "inconclusive")
    for number in range(15):
        write_run(tmp_path, f"empty {number}")

    rest = {"unsettled 13", "unsettled 14", "empty 13", "empty 14"}
    assert names_in(tmp_path) == judged | rest


def test_a_file_that_the_user_edited_or_added_outlives_its_run(tmp_path):
    write_run(tmp_path, "first", "passed")
    (tmp_path / "cases" / "1.json").write_text("edited")
    write_run(tmp_path, "second", "passed")
    (tmp_path / ".earlier" / "1" / "notes.txt").write_text("added")

    for number in range(12):
        write_run(tmp_path, number, "passed")

    left = [file.read_text() for file in (tmp_path / ".earlier" / "1").rglob("*.*")]
    assert sorted(left) == ["added", "edited"]


def test_a_move_that_was_cut_short_is_finished_by_the_next_run(tmp_path):
    write_run(tmp_path, "first", "passed")
    (kept := tmp_path / ".earlier" / "1").mkdir(parents=True)
    manifest = "turnproof-manifest.json"
    (kept / manifest).write_bytes((tmp_path / manifest).read_bytes())
    (tmp_path / "evidence.json").rename(kept / "evidence.json")

    write_run(tmp_path, "second", "passed")

    assert (kept / "cases" / "1.json").exists()
    assert list(kept.parent.iterdir()) == [kept]


def test_a_run_at_work_has_its_folder_to_itself_and_a_killed_one_loses_nothing(turnproof, tmp_path):
    first = turnproof("run", *ONE_CASE).evidence
    out = tmp_path / "turnproof-evidence"

    with waiting(tmp_path, "run"):
        turnproof("run", *ONE_CASE).explains(2, "Another turnproof command", "--out")

    assert not (out / "evidence.json").exists()
    assert saved_below(out) == [first]
    turnproof("compare", out, out).explains(2, "was killed", ".earlier")
    gate = turnproof("gate", tmp_path)
    assert (gate.status, "was killed" in gate.text) == (1, True)
    assert saved_below(tmp_path, "release.json")[0]["folders"] == []
    assert turnproof("run", *ONE_CASE).status == 0
    assert first in saved_below(out)


def test_failed_keeps_its_list_while_the_target_does_not_start(turnproof, tmp_path):
    turnproof("run", *ONE_CASE, "--out=turnproof-again", *REBINDS)
    for _ in range(3):
        assert turnproof("run", "--failed=turnproof-again", *NEVER_STARTS).status == 3

    ran = turnproof("run", "--failed=turnproof-again", *REBINDS)

    ran.out = tmp_path / "turnproof-again"
    assert (ran.status, ran.violated) == (1, {"MON-20"}), ran.text


def test_a_counterexample_outlives_the_next_exploration(turnproof, tmp_path):
    with output_folder(tmp_path / "turnproof-explore", []) as output:
        output.write({"counterexample.json": b'"found"'})

    assert turnproof("explore", "--steps=5", "--seed=1", "--store=sqlite").status in (0, 3)

    assert not (tmp_path / "turnproof-explore" / "counterexample.json").exists()
    assert saved_below(tmp_path, "counterexample.json") == ["found"]


@pytest.mark.parametrize(
    ("words", "main_file"),
    [
        (("merge", "shard"), "evidence.json"),
        (("compare", "shard", "shard"), "comparison.json"),
        (("gate", "shard"), "release.json"),
        (("mutants", "--mutant=turn-rebinds", "--store=file"), "mutants.json"),
    ],
)
def test_every_command_keeps_what_its_folder_held(turnproof, tmp_path, words, main_file):
    turnproof("run", *ONE_CASE, "--shard=1/1", "--out=shard")
    with output_folder(tmp_path / "out", []) as output:
        output.write({main_file: b'"before"'})

    turnproof(*words, "--out=out")

    earlier, now = saved_below(tmp_path / "out", main_file)
    assert (earlier, now["format"]) == ("before", 1)


def test_kept_runs_are_no_part_of_the_copy_that_a_server_runs_in(tmp_path):
    project, out = tmp_path / "project", tmp_path / "project" / "turnproof-evidence"
    write_run(out, "first", "passed")
    (project / "app.py").write_text("")
    (scratch := tmp_path / "scratch").mkdir()

    with output_folder(out, []):
        _, copy, _ = Project(str(project), str(project)).enter(scratch, ["app.py"], {})

    assert [path.name for path in copy.iterdir()] == ["app.py"]
