"""Each command that is printed runs as it stands, and writes over nothing."""

import json
import shlex
import shutil
import sys

import pytest

from support import ONE_CASE, adapter

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it splits lines as POSIX does")


def saved_in(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*.json") if "release" not in path.name
    }


def run_each(turnproof, commands, folder):
    for command in dict.fromkeys(commands):
        before = saved_in(folder)
        ran = turnproof(*shlex.split(command)[1:])
        assert ran.status != 2, (command, ran.text)
        assert saved_in(folder).items() >= before.items(), command


def commands_of(gate):
    return [reason["command"] for reason in gate.release["reasons"]]


def test_a_cases_command_keeps_its_report_and_that_of_its_last_repeat(turnproof, tmp_path):
    (tmp_path / "turnproof.toml").write_text('profiles = ["stop"]\nout = "turnproof-evidence"\n')
    ran = turnproof("run", "--profile=monitor", *ONE_CASE, *adapter("tampered", "rebinds"))
    [again] = [result["again"] for result in ran.evidence["results"]]
    assert again in ran.text

    for _ in range(2):
        run_each(turnproof, [again], tmp_path)
    repeated = json.loads((tmp_path / "turnproof-again-2" / "evidence.json").read_bytes())
    assert repeated["verdict"] == "failed"


def test_the_commands_for_what_is_missing_or_spoilt(release):
    for name in ("linux", "mutants"):
        shutil.rmtree(release.path / "evidence" / name)
    (release.path / "evidence" / "macos" / "evidence.json").write_text("{")
    gate = release.gate()
    assert {"missing-platform", "mutants-missing", "unusable"} <= gate.kinds

    run_each(release.turnproof, commands_of(gate), release.path)
    assert "on Linux" not in " ".join(r["cause"] for r in release.gate().release["reasons"])


def test_the_commands_for_shards_lead_to_their_merger(release):
    release.run("--shard=1/2", out="shards/one")
    for word in ("--shard 2/2", "merge"):
        reasons = release.gate("shards").release["reasons"]
        [command] = {reason["command"] for reason in reasons if reason["kind"] == "shard"}
        assert word in command
        run_each(release.turnproof, [command], release.path)
    assert json.loads((release.path / "shards/run/evidence.json").read_bytes())["shard"] is None


def test_the_commands_for_a_survivor_and_for_another_build(release):
    release.mutate(ready="[*ready]")
    release.qualify()
    (release.path / "app.pyz").rename(release.path / "moved.pyz")
    run_each(release.turnproof, commands_of(release.gate(flags=()))[:1], release.path)

    (release.path / "moved.pyz").rename(release.path / "app.pyz")
    [survivor] = [each for each in commands_of(release.gate()) if "--mutant=" in each]
    assert "--source source" in survivor
    run_each(release.turnproof, [survivor], release.path)
