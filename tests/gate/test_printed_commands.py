"""The command that is printed for a case runs as it stands, and writes over nothing."""

import json
import shlex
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


def test_a_cases_command_keeps_its_report_and_that_of_its_last_repeat(turnproof, tmp_path):
    (tmp_path / "turnproof.toml").write_text('profiles = ["stop"]\nout = "turnproof-evidence"\n')
    ran = turnproof("run", "--profile=monitor", *ONE_CASE, *adapter("tampered", "rebinds"))
    [again] = [result["again"] for result in ran.evidence["results"]]
    assert again in ran.text

    for _ in range(2):
        run_each(turnproof, [again], tmp_path)
    repeated = json.loads((tmp_path / "turnproof-again-2" / "evidence.json").read_bytes())
    assert repeated["verdict"] == "failed"
