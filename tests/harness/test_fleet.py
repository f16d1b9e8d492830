"""Shards and their merge, remote workers, and the comparison of runs."""

import json
import os
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from support import ONE_CASE, adapter, wait_until

SOME = ("-n1", "--scenario=monitor/rebind", "--scenario=monitor/restore-against-holder[file]")


def test_shards_merge_into_the_whole_run_and_nothing_less_does(turnproof, tmp_path):
    whole = turnproof("run", *SOME).evidence
    for number in (1, 2, 3):
        assert turnproof("run", *SOME, f"--shard={number}/3", f"--out=s{number}").status == 0
    turnproof("run", *ONE_CASE, "--shard=1/1", "--out=other")

    assert turnproof("merge", "s3", "s1", "s2", "--out=all").status == 0
    merged = json.loads((tmp_path / "all" / "evidence.json").read_bytes())
    for field in ("id", "outcome", "trace"):
        assert [r[field] for r in merged["results"]] == [r[field] for r in whole["results"]]
    assert (merged["requirements"], merged["shard"]) == (whole["requirements"], None)
    assert turnproof("compare", "turnproof-evidence", "all").status == 0

    turnproof("merge", "s1", "s3", "--out=x").explains(2, "Missing shards: 2/3", "--shard 2/3")
    turnproof("merge", "s1", "s2", "s2", "s3", "--out=x").explains(2, "2/3 is given twice")
    turnproof("merge", "s1", "s2", "other", "--out=x").explains(2, "differ in their selection")
    turnproof("merge", "all", "--out=x").explains(2, "is no shard")
    turnproof("merge", "s1", "s2", "s3", "--out=s1").explains(2, "one of the inputs")
    assert not (tmp_path / "x").exists()


@pytest.mark.parametrize("shard", ["0/2", "3/2", "two", "2/9"])
def test_a_bad_shard(turnproof, shard):
    turnproof("run", *ONE_CASE, f"--shard={shard}").explains(2, "hard")


@pytest.fixture
def worker(tmp_path):
    """execnet's socket server on loopback, in a folder and an environment of its own."""
    (folder := tmp_path / "machine").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    env = os.environ | {"PYTEST_ADDOPTS": "--collect-only"}
    with (
        (tmp_path / "log").open("wb") as log,
        subprocess.Popen(command, cwd=folder, env=env, stdout=log) as server,
    ):
        try:
            wait_until(lambda: b"Entering Accept loop" in (tmp_path / "log").read_bytes())
            yield f"--tx=socket={address}", folder
        finally:
            server.kill()


def test_a_remote_worker_runs_the_adapter_in_its_own_folder(turnproof, worker):
    spec, folder = worker
    ran = turnproof("run", spec, "--scenario=monitor/rebind", *adapter("tampered", "spies", "seen"))
    assert (ran.status, ran.outcomes) == (0, {"passed"})
    assert [path.name for path in folder.iterdir()] == ["seen"]


def test_a_remote_worker_reports_a_broken_rule(turnproof, worker):
    ran = turnproof("run", worker[0], *ONE_CASE, *adapter("tampered", "rebinds"))
    assert (ran.status, ran.violated) == (1, {"MON-20"})


def test_a_remote_worker_with_another_target_proves_nothing(turnproof, tmp_path, worker):
    for folder in (tmp_path, worker[1]):
        (folder / "name.json").write_text(json.dumps(folder.name))
    ran = turnproof("run", worker[0], *ONE_CASE, *adapter("tampered", "hostile", "name.json"))
    ran.explains(3, "A worker has another target")


def test_compare_tells_fixed_from_regressed_from_unproven(turnproof, tmp_path):
    turnproof("run", *ONE_CASE, "--out=good")
    turnproof("run", *ONE_CASE, "--out=bad", *adapter("tampered", "rebinds"))
    turnproof("run", "--scenario=monitor/causal-wait[file]", "--out=silent")
    turnproof("run", "--scenario=monitor/rebind[file-monitor]", "--out=another")

    def history(*folders):
        ran = turnproof("compare", *folders)
        saved = json.loads((tmp_path / "turnproof-compare" / "comparison.json").read_bytes())
        [rule] = [each for each in saved["rules"] if each["rule"] == "MON-20"]
        return ran.status, rule["first_broken_in"], rule["fixed_in"], rule["regressed_in"]

    assert history("good", "silent") == (1, None, [], [])
    assert history("bad", "another") == (0, "bad", [], [])
    assert history("bad", "silent") == (0, "bad", [], [])
    assert history("bad", "another", "good") == (0, "bad", ["good"], [])
    assert history("good", "silent", "bad") == (1, "bad", [], ["bad"])
    picture = ElementTree.parse(tmp_path / "turnproof-compare" / "comparison.svg")
    assert "regressed in bad" in "".join(picture.getroot().itertext())
