"""The AG-UI examples on their real frameworks, the official client, and the tutorial."""

import json
import os
import re
import shlex
import sys
from collections import Counter

import pytest

from ag_ui_generated import WHOLE_STREAMS, Generator, with_each_field_wrong
from ag_ui_streams import REJECTED, START, STREAMS, TAKEN, USER, heard_at, serving
from support import ROOT, found_in, noted_in, run_program
from turnproof.clients.ag_ui.file import AgUiFile
from turnproof.hosts.marks import clean_environment

pytestmark = pytest.mark.frameworks
EXAMPLES = ROOT / "examples" / "ag-ui"
OFFICIAL = (ROOT / "tests" / "agents" / "official_client.mjs").read_text("utf-8")
FIRST_SEED = int(os.environ.get("TURNPROOF_TEST_FIRST_SEED", "0"))


@pytest.mark.parametrize("name", ["pydantic", "langgraph", "agent-framework", "tanstack"])
def test_an_example_breaks_the_rules_in_its_notes(turnproof, name):
    ran = turnproof("run", f"--target=ag-ui:{EXAMPLES / name}.toml", timeout=3600)
    certain, racy = noted_in(AgUiFile.load(EXAMPLES / f"{name}.toml"))
    assert found_in(ran) - racy == certain


@pytest.mark.parametrize("name", ["pydantic-fixed", "langgraph-fixed"])
def test_a_mended_example_passes(turnproof, name):
    known = [f"--baseline={path}" for path in EXAMPLES.glob(f"{name}-known.toml")]
    ran = turnproof("run", f"--target=ag-ui:{EXAMPLES / name}.toml", *known, timeout=3600)
    assert ran.status == 0, ran.text


def comparable(verdict):
    """Each client makes up its own ids for the older spelling of reasoning."""
    return re.sub(r"[0-9a-f-]{36}", "an id", json.dumps(verdict, sort_keys=True))


def our_verdict(url):
    ending, history = heard_at(url)
    is_thrown = ending.kind in ("rejected", "refused") or "connection broke" in str(ending.detail)
    kept = {"messages": history.messages, "state": history.state}
    verdict = {"ending": "thrown" if is_thrown else ending.kind}
    verdict |= {"detail": ending.detail} if ending.kind == "error" else {}
    verdict |= {"interrupts": ending.interrupts} if ending.interrupts else {}
    return verdict | {"kept": kept, "sent": history.as_input()}


def compare(answers, tmp_path, parts=("ending", "detail", "interrupts", "kept", "sent")):
    """Gives the official client's endings, and each answer on which the two clients differ."""
    with serving(answers) as (urls, _):
        done = run_program(
            ["node", "--input-type=module", "-e", OFFICIAL],
            typed=json.dumps({"first": USER, "urls": urls}),
            cwd=EXAMPLES,
            env=clean_environment(tmp_path, tmp_path),
        )
        assert done.returncode == 0, done.stderr[-2000:]
        official, ours = map(json.loads, done.stdout.split("\n")[:-1]), [*map(our_verdict, urls)]
    endings, differences = Counter(), []
    for answer, theirs, mine in zip(answers, official, ours, strict=True):
        endings[theirs["ending"]] += 1
        why = theirs.pop("detail") if theirs["ending"] == "thrown" else None
        if odd := [p for p in parts if comparable(theirs.get(p)) != comparable(mine.get(p))]:
            differences.append((answer, odd[0], theirs.get(odd[0]), mine.get(odd[0]), why))
    return endings, differences


def test_the_official_client_agrees_with_what_the_quick_tests_expect(tmp_path):
    taken = [*TAKEN.values(), *WHOLE_STREAMS]
    endings, differences = compare(taken, tmp_path)
    assert (endings["thrown"], differences) == (0, [])
    assert compare([events for events, *_ in STREAMS.values()], tmp_path)[1] == []
    # How much of a body that breaks off reaches the official client is a matter of timing.
    rejected = [answer for answer, _ in REJECTED.values()]
    assert compare(rejected, tmp_path, ["ending"]) == ({"thrown": len(rejected)}, [])


def test_the_official_client_agrees_on_generated_streams(tmp_path):
    answers = [Generator(FIRST_SEED + number).answer() for number in range(3000)]
    endings, differences = compare(answers, tmp_path)
    assert (len(differences), differences[:1]) == (0, [])
    kinds = "success", "interrupt", "cancelled", "error", "truncated", "thrown"
    assert min(endings[kind] for kind in kinds) > 50, endings


def test_the_official_client_agrees_on_each_wrong_value_of_each_field(tmp_path):
    endings, differences = compare([*with_each_field_wrong()], tmp_path)
    assert (len(differences), differences[:1]) == (0, [])
    assert min(endings["thrown"], endings["success"]) > 1000, endings


def test_the_official_client_applies_some_patches_that_ours_drops(tmp_path):
    """The docs list these."""
    state = {"type": "STATE_SNAPSHOT", "snapshot": {"n": [1]}}
    steps = [
        {"op": "add", "path": "/n/00", "value": 2},
        {"op": "copy", "from": "/n/0", "path": "/n/5"},
    ]
    streams = [[START, state, {"type": "STATE_DELTA", "delta": [step]}] for step in steps]
    _, differences = compare(streams, tmp_path)
    assert [(theirs["state"], ours["state"]) for _, _, theirs, ours, _ in differences] == [
        ({"n": [2, 1]}, {"n": [1]}),
        ({"n": [1, 1]}, {"n": [1]}),
    ]


def test_the_tutorial(tmp_path):
    """Its first two lines make what the examples' environment has."""
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    (tmp_path / ".venv").symlink_to(EXAMPLES / ".venv")
    app, file, statuses, said = tmp_path / "app.py", tmp_path / "ag-ui.toml", [], ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S):
        if text.startswith(("turnproof ", "pytest ")):
            done = run_program([sys.executable, "-m", *shlex.split(text)], cwd=tmp_path)
            statuses, said = [*statuses, done.returncode], done.stdout
        elif language == "text":
            assert text.strip() in said
        elif language == "toml":
            for line in text.splitlines():
                file.write_text(file.read_text().replace(f"# {line}", line))
        elif text.startswith("def test"):
            (tmp_path / "test_refund.py").write_text(text)
        elif language == "python":
            before = app.read_text() if text.startswith("@") else ""
            app.write_text(before.partition("@app.post")[0] + text)
    assert statuses == [0, 0, 1, 0, 0]

    app.write_text(app.read_text().replace("answered.update(answers)", "pass"))
    assert (
        run_program([sys.executable, "-m", "pytest", "test_refund.py"], cwd=tmp_path).returncode
        == 1
    )


@pytest.mark.parametrize(("name", "status"), [("langgraph", 1), ("langgraph-fixed", 0)])
def test_the_docs_test_of_a_stop_in_the_second_call(tmp_path, name, status):
    page = (ROOT / "docs" / "pytest.md").read_text("utf-8")
    source = re.search(r"^```python\n(.*?)^```", page, re.M | re.S)[1]
    (tmp_path / "test_it.py").write_text(source)
    (tmp_path / "turnproof.toml").write_text(
        f"target = {json.dumps(f'ag-ui:{EXAMPLES / name}.toml')}"
    )
    done = run_program([sys.executable, "-m", "pytest"], cwd=tmp_path)
    assert (done.returncode, "HIST-01" in done.stdout) == (status, bool(status)), done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="its examples name .venv/bin")
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*_app.*")), ids=lambda path: path.name)
def test_an_example_is_short(path):
    assert len(path.read_text("utf-8").splitlines()) < 40
