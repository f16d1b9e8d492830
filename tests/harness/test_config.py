import json
import sys

import pytest

from support import ADAPTERS

ONE_CASE = 'scenarios = ["monitor/rebind[sqlite-monitor]"]\n'
REBINDS = f"command = {json.dumps([sys.executable, str(ADAPTERS / 'tampered.py'), 'rebinds'])}\n"


@pytest.mark.parametrize(
    ("name", "header"),
    [("turnproof.toml", ""), ("Turnproof.TOML", ""), ("pyproject.toml", "[tool.turnproof]\n")],
)
def test_a_subfolder_does_not_fall_back_on_the_reference(turnproof, tmp_path, name, header):
    (tmp_path / name).write_text(header + ONE_CASE + REBINDS, encoding="utf-8-sig")
    (tmp_path / "src").mkdir()

    ran = turnproof("run", cwd=tmp_path / "src")

    assert ran.violated == {"MON-20"}
    assert name in ran.text


def test_flags_win_over_the_file(turnproof, tmp_path):
    (tmp_path / "turnproof.toml").write_text(ONE_CASE + REBINDS)

    ran = turnproof("run", "--target=reference", "--scenario=monitor/rebind[file-monitor]")

    assert [(r["store"], r["outcome"]) for r in ran.evidence["results"]] == [("file", "passed")]


@pytest.mark.parametrize(
    ("content", "cause", "next_step"),
    [
        ('comand = ["x"]', "unknown field `comand`", "Did you mean 'command'"),
        ("timeout_scale = 2", "unknown field `timeout_scale`", "Did you mean 'timeout-scale'"),
        ('command = "node adapter.js"', "Expected `array`, got `str` - at `command`", "Correct"),
        ("workers = -1", "at `workers`", "Correct"),
        ('target = "reference"\nbaseline = "gone.toml"', "gone.toml", "Check the path"),
    ],
)
def test_a_bad_config(turnproof, tmp_path, content, cause, next_step):
    (tmp_path / "turnproof.toml").write_text(content)

    turnproof("run").explains(2, cause, next_step)


def test_a_broken_pyproject_that_is_not_about_turnproof_is_ignored(turnproof, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project")

    assert turnproof("run", "--scenario=monitor/rebind[file-monitor]").status == 0
