"""The AG-UI examples on their real frameworks, the official client, and the tutorial."""

import json
import re
import shlex
import sys

import pytest

from ag_ui_streams import STREAMS, USER, heard, serving
from support import ROOT, found_in, noted_in, run_program
from turnproof.process.marks import clean_environment
from turnproof.targets.ag_ui.file import load_file

pytestmark = pytest.mark.frameworks
EXAMPLES = ROOT / "examples" / "ag-ui"
OFFICIAL = """
import { HttpAgent } from '@ag-ui/client'
const [, url, first] = process.argv
const agent = new HttpAgent({ url, initialMessages: [JSON.parse(first)] })
console.log(await agent.runAgent().then(() => 'taken', () => 'rejected'))
await agent.runAgent().catch(() => {})
"""


@pytest.mark.parametrize("name", ["pydantic", "langgraph", "agent-framework", "tanstack"])
def test_an_example_breaks_the_rules_in_its_notes(turnproof, name):
    ran = turnproof("run", f"--target=ag-ui:{EXAMPLES / name}.toml", timeout=3600)
    certain, racy = noted_in(load_file(EXAMPLES / f"{name}.toml"))
    assert found_in(ran) - racy == certain


@pytest.mark.parametrize("name", ["pydantic-fixed", "langgraph-fixed"])
def test_a_mended_example_passes(turnproof, name):
    known = [f"--baseline={path}" for path in EXAMPLES.glob(f"{name}-known.toml")]
    ran = turnproof("run", f"--target=ag-ui:{EXAMPLES / name}.toml", *known, timeout=3600)
    assert ran.status == 0, ran.text


@pytest.mark.parametrize("name", STREAMS)
def test_the_official_client_makes_the_same_of_a_stream(name, tmp_path):
    events, *_ = STREAMS[name]
    with serving(events) as (url, requests):
        command = ["node", "--input-type=module", "-e", OFFICIAL, url, json.dumps(USER)]
        done = run_program(command, cwd=EXAMPLES, env=clean_environment(tmp_path, tmp_path))

    kind, ours = heard(events)
    assert done.stdout.split()[-1] == ("rejected" if kind == "rejected" else "taken"), done.stderr
    assert {field: requests[1][field] for field in ours} == ours


def test_the_tutorial(turnproof, tmp_path):
    """Its first two lines make what the examples' environment has, and its last step is ACP's."""
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8").partition("## 6.")[0]
    (tmp_path / ".venv").symlink_to(EXAMPLES / ".venv")
    runs = []
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S):
        if language == "sh":
            lines = [line for line in text.splitlines() if line.startswith("turnproof ")]
            runs += [turnproof(*shlex.split(line)[1:], timeout=3600) for line in lines]
        elif language == "text":
            assert text.strip() in runs[-1].stdout
        else:
            before = (tmp_path / "app.py").read_text() if text.startswith("@") else ""
            (tmp_path / "app.py").write_text(before.partition("@app.post")[0] + text)
    assert [ran.status for ran in runs] == [0, 0, 1, 0, 1]

    config = tmp_path / "turnproof.toml"
    config.write_text(config.read_text().replace("# baseline =", "baseline ="))
    again = turnproof("run", "--scenario=provider/chunking", "--scenario=provider/broken-stream")
    assert (again.status, "known-failure" in again.outcomes) == (0, True), again.text


@pytest.mark.skipif(sys.platform == "win32", reason="its examples name .venv/bin")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*_app.*")), ids=lambda path: path.name)
def test_an_example_is_short(path):
    assert len(path.read_text("utf-8").splitlines()) < 40
