"""The commands over saved evidence hold little of it in memory, and still trust none of it."""

import tracemalloc

import pytest
from msgspec.structs import replace

from support import FIXTURES
from turnproof_reports import folder
from turnproof_reports.evidence import Step
from turnproof_reports.publish import evidence_files
from turnproof_reports.saved import Unusable, load_evidence

SAVED = load_evidence(FIXTURES / "evidence" / "format-1")


def write_run(path, cases, steps):
    case = next(each for each in SAVED.report.results if each.outcome == "passed")
    trace = SAVED.traces[case.id]
    reads = [
        Step(number=n, call=f"read({n})", answer="ok", response=[f"todo-{n}"] * 100)
        for n in range(steps)
    ]
    results = [replace(case, id=f"case-{n}", trace=f"cases/{n}.json") for n in range(cases)]
    traces = {r.id: replace(trace, id=r.id, steps=[*trace.steps, *reads]) for r in results}
    rules = dict.fromkeys(case.rules, "enforced")
    report = replace(SAVED.report, verdict="passed", results=results, plan=None, requirements=rules)
    folder.write(path, evidence_files(report, traces))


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
