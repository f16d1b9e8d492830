"""Agents of other designs. Each is the reference's with a few edits, behind a plain preset."""

import json
import tomllib
from pathlib import Path

import pytest

from support import patched_reference
from turnproof.targets.reference_agent import PRESET

VARIANTS = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted((Path(__file__).parent / "agents").glob("*.toml"))
}
IN_A_THREAD = {
    "function": "run_line",
    "find": "tree = ProcessTree(shell_for(line), folder)",
    "replace": "from urllib.request import urlopen\n"
    "output.add(await asyncio.to_thread(lambda: urlopen(line).read()))\n"
    "return 0",
}


def target_for(variant, folder):
    patched_reference(folder, variant["edits"])
    preset = PRESET.read_text("utf-8").replace('"{{python_path}}"', json.dumps(str(folder)))
    for old, new in variant.get("preset", ()):
        assert old in preset
        preset = preset.replace(old, new)
    (folder / "agent.toml").write_text(preset, encoding="utf-8")
    return f"--target=acp:{folder / 'agent.toml'}"


@pytest.mark.variants
@pytest.mark.parametrize("name", VARIANTS)
def test_it_is_not_blamed(name, tmp_path, turnproof):
    scenarios = [f"--scenario={each}" for each in VARIANTS[name]["scenarios"]]

    ran = turnproof("run", "-n2", target_for(VARIANTS[name], tmp_path), *scenarios)

    assert ran.status == 0, ran.text
    assert ran.outcomes <= {"passed", "not-applicable"}, ran.text


def test_a_thread_that_a_stop_cannot_reach_is_work_that_went_on(tmp_path, turnproof):
    variant = VARIANTS["function-tool"] | {"edits": [IN_A_THREAD]}

    ran = turnproof(
        "run", target_for(variant, tmp_path), "--scenario=stop/tool-processes", "--timeout-scale=.5"
    )

    assert [result["outcome"] for result in ran.evidence["results"]] == [
        "failed",
        *["not-applicable"] * 8,
    ]
    assert ran.violated == {"STOP-01"}
    assert "After a stop, shell(job001) was still at work" in ran.text
