"""A large run takes little room on disk and in memory, and nothing of it is lost or trusted."""

import base64
import gzip
import json
import tracemalloc

import pytest
from msgspec.structs import replace

from support import FIXTURES
from turnproof_reports import case_files, folder
from turnproof_reports.evidence import Happening, Step
from turnproof_reports.publish import evidence_files
from turnproof_reports.saved import Unusable, load_evidence

SAVED = load_evidence(FIXTURES / "evidence" / "format-1")
TIMELINE = [Happening(1, 0.5, "tool", "ToolStarted", "job001 starts", 1)]


def write_run(path, cases, steps):
    case = next(each for each in SAVED.report.results if each.outcome == "passed")
    trace = SAVED.traces[case.id]
    reads = [
        Step(number=n, call=f"read({n})", answer="ok", response=[f"todo-{n}"] * 100)
        for n in range(steps)
    ]
    results = [replace(case, id=f"case-{n}", trace=f"cases/{n}.json") for n in range(cases)]
    traces = {
        r.id: replace(trace, id=r.id, steps=[*trace.steps, *reads], timeline=TIMELINE)
        for r in results
    }
    rules = dict.fromkeys(case.rules, "enforced")
    report = replace(SAVED.report, verdict="passed", results=results, plan=None, requirements=rules)
    folder.write(path, evidence_files(report, traces))
    return traces


@pytest.fixture
def every_run_is_large(monkeypatch):
    monkeypatch.setattr(case_files, "MOST_PLAIN_BYTES", 1000)


def test_a_small_run_is_not_packed(tmp_path):
    write_run(tmp_path, cases=1, steps=100)

    saved = json.loads((tmp_path / "cases" / "0.json").read_bytes())
    assert saved["steps"][-1]["response"] == ["todo-99"] * 100
    assert saved["timeline"][0]["text"] == "job001 starts"
    assert len(list(tmp_path.glob("allure-results/*-attachment.json"))) == 1


def test_a_large_run_packs_its_long_answers_and_loses_none(tmp_path, every_run_is_large):
    traces = write_run(tmp_path, cases=2, steps=100)

    assert dict(load_evidence(tmp_path).traces) == traces
    content = (tmp_path / "cases" / "0.json").read_bytes()
    assert len(content) < len(json.dumps([step.response for step in traces["case-0"].steps])) / 4
    saved = json.loads(content)
    assert [step["call"] for step in saved["steps"]] == [s.call for s in traces["case-0"].steps]
    assert saved["steps"][-1]["response"] == "1001 bytes"
    bulk = json.loads(gzip.decompress(base64.b64decode(saved["packed"])))  # as the docs say
    assert bulk["responses"][-1] == ["todo-99"] * 100
    assert bulk["timeline"][0]["text"] == "job001 starts"
    tests = [json.loads(file.read_bytes()) for file in tmp_path.glob("allure-results/*.json")]
    assert [len(test["steps"]) for test in tests] == [len(saved["steps"])] * 2


def test_a_case_that_has_not_passed_is_never_packed(tmp_path, every_run_is_large):
    released = load_evidence(FIXTURES / "released" / "acp" / "evidence")
    folder.write(tmp_path, evidence_files(released.report, released.traces))

    is_packed = {
        case.outcome: "packed" in json.loads((tmp_path / case.trace).read_bytes())
        for case in released.report.results
    }
    assert is_packed == {"passed": True, "failed": False}
    assert len(list(tmp_path.glob("allure-results/*-attachment.json"))) == 1


@pytest.mark.parametrize(
    "packed",
    [b"junk", gzip.compress(b"{"), gzip.compress(b'{"timeline": [], "responses": []}')],
    ids=["no-gzip", "no-json", "a-key-is-missing"],  # the bytes hold the time, and workers differ
)
def test_what_cannot_be_unpacked_is_refused(tmp_path, every_run_is_large, packed):
    write_run(tmp_path, cases=1, steps=1)
    files = {name: (tmp_path / name).read_bytes() for name in folder.listed_in(tmp_path)}
    spoilt = json.loads(files["cases/0.json"]) | {"packed": base64.b64encode(packed).decode()}
    folder.write(tmp_path, files | {"cases/0.json": json.dumps(spoilt).encode()})

    with pytest.raises(Unusable, match="not as turnproof writes it"):
        load_evidence(tmp_path).traces["case-0"]


def test_a_folder_is_read_one_case_at_a_time(tmp_path):
    write_run(tmp_path, cases=40, steps=100)
    tracemalloc.start()
    try:
        saved = load_evidence(tmp_path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert saved.traces["case-39"].steps[-1].response == ["todo-99"] * 100
    assert peak < sum(file.stat().st_size for file in tmp_path.glob("cases/*")) / 2


@pytest.mark.parametrize("spoil", [lambda file: file.write_text("{}"), lambda file: file.unlink()])
def test_steps_that_have_changed_since_the_folder_was_checked_are_refused(tmp_path, spoil):
    write_run(tmp_path, cases=1, steps=0)
    saved = load_evidence(tmp_path)

    spoil(tmp_path / "cases" / "0.json")

    with pytest.raises(Unusable, match=r"0\.json"):
        saved.traces["case-0"]
