"""The order of a run's cases, what it says while it lasts, and running its failures again."""

import json
import sys
import threading
import tracemalloc

import msgspec
import pytest

from support import adapter, run_program
from turnproof.cli import console
from turnproof.runner.plan import Case
from turnproof.runner.room import Room
from turnproof.runner.schedule import Schedule
from turnproof_reports.evidence import Step, Trace
from turnproof_reports.packed import PackedTraces

SOME = ("--store=sqlite", "--scenario=monitor/rebind", "--scenario=monitor/generations", "-n1")
REBINDS = adapter("tampered", "rebinds")


def cases(*scenarios):
    return [Case(f"{name}[{n}]", name, "store", str(n), ()) for name in scenarios for n in range(3)]


def order_of(schedule, seconds):
    order = []
    while case := schedule.next_case():
        schedule.took(case, seconds[case.scenario])
        order.append(case)
    return order


def test_each_scenario_is_tried_and_then_the_slowest_go_first():
    order = order_of(Schedule(planned := cases(*"abc"), 2), {"a": 1, "b": 9, "c": 5})
    assert "".join(case.scenario for case in order) == "abcbbccaa"
    assert sorted(case.id for case in order) == [case.id for case in planned]


def test_a_scenario_that_is_still_on_its_first_case_counts_as_slow():
    schedule = Schedule(cases(*"ab"), 2)
    quick, _ = schedule.next_case(), schedule.next_case()
    schedule.took(quick, 100)
    assert schedule.next_case().scenario == "b"


def test_one_worker_keeps_the_order_of_the_plan():
    assert order_of(Schedule(cases(*"ab"), 1), {"a": 1, "b": 9}) == cases(*"ab")


@pytest.mark.parametrize(
    ("fills_idle_cores", "is_idle", "each_s", "takes_some"),
    [
        (True, True, 9, True),
        (True, False, 9, False),
        (True, True, 1, False),
        (False, True, 9, False),
    ],
)
def test_a_spare_worker_joins_a_long_run_while_a_core_is_idle(
    fills_idle_cores, is_idle, each_s, takes_some, monkeypatch
):
    monkeypatch.setattr(Room, "admits_another", lambda *_: is_idle)
    schedule = Schedule(cases(*"ab"), 2, fills_idle_cores=fills_idle_cores)
    schedule.took(schedule.next_case(), each_s)
    stop = threading.Event()
    stop.wait = lambda _: stop.set()

    assert len(list(schedule.cases_for_a_spare(stop))) == (5 if takes_some else 0)


def test_journeys_are_rewritten_once_where_bytecode_may_not_be_written(turnproof, tmp_path):
    env = {"PYTHONDONTWRITEBYTECODE": "1", "TURNPROOF_CACHE_DIR": str(tmp_path / "cache")}

    assert turnproof("run", *SOME, env=env).status == 0
    assert list((tmp_path / "cache").rglob("polling.turnproof.*.pyc"))


def test_the_time_left_goes_by_each_scenario():
    schedule = Schedule(cases(*"abc"), 2)
    assert schedule.seconds_left() is None
    schedule.took(schedule.next_case(), 10)
    schedule.took(schedule.next_case(), 30)
    assert schedule.seconds_left() == (2 * 10 + 2 * 30 + 3 * 20) / 2


def test_a_log_is_told_the_time_left_now_and_then(capsys, monkeypatch):
    clock = iter([0, 10, 31, 31, 40, 62, 62])
    monkeypatch.setattr(console.time, "monotonic", lambda: next(clock))
    shown = console.Console()
    for seconds in (700, 610, 500, 44, 5, None):
        shown.expect(seconds)
    assert capsys.readouterr().out == "(about 10 min left)\n(about 40 s left)\n"


@pytest.mark.parametrize(("seconds_left", "times"), [(600, 1), (3, 0)])
def test_the_first_failure_is_shown_at_once_if_the_end_is_far(capsys, seconds_left, times):
    shown = console.Console()
    shown.expect(seconds_left)
    shown.preview(["FAILED first", "  the step"])
    shown.preview(["FAILED second", "  the step"])
    assert capsys.readouterr().out == "\nFAILED first\n  the step\n\n" * times


def test_a_run_shows_its_first_failure_before_its_last_case(tmp_path):
    impatient = "import turnproof.cli.console as c, turnproof.__main__ as m; c._LONG_WAIT_S = 0"
    command = [sys.executable, "-c", f"{impatient}; m.main()", "run", *SOME, *REBINDS]
    lines = run_program(command, cwd=tmp_path).stdout.splitlines()
    last_case = max(number for number, line in enumerate(lines) if line.startswith("["))
    [title] = [line for line in lines[:last_case] if line.startswith("FAILED ")]
    assert [line[:30] for line in lines[last_case:] if line.startswith("FAILED (")] == [title[:30]]


def again_in(folder):
    return json.loads((folder / "turnproof-again" / "evidence.json").read_bytes())


def test_only_the_failures_run_again_and_the_whole_run_is_kept(turnproof, tmp_path):
    first = turnproof("run", *SOME, *REBINDS).evidence
    failed = [each["id"] for each in first["results"] if each["outcome"] == "failed"]
    assert 0 < len(failed) < len(first["results"])

    again = turnproof("run", "--failed", *REBINDS)
    assert (again.status, again.evidence) == (1, first)
    assert [each["id"] for each in again_in(tmp_path)["results"]] == failed

    mended = turnproof("run", "--failed", "turnproof-again", "-n1")
    assert mended.status == 0
    assert again_in(tmp_path)["selection"]["scenarios"] == failed  # so no gate takes it
    turnproof("run", "--failed=turnproof-again").explains(2, "No case failed", "without --failed")


def test_another_target_cannot_settle_the_failures(turnproof, tmp_path):
    turnproof("run", *SOME, *REBINDS)
    ran = turnproof("run", "--failed", "--target=reference-cli")
    ran.explains(2, "this target is reference-cli", "turnproof run --failed --")
    assert not (tmp_path / "turnproof-again" / "evidence.json").exists()
    turnproof("run", "--failed", "--profile=stop").explains(2, "No selected case failed")


def test_failed_needs_an_earlier_run_and_no_other_choice(turnproof):
    turnproof("run", "--failed").explains(2, "There is no evidence.json")
    turnproof("run", "--failed", "--scenario=monitor/rebind").explains(2, "both choose")


def test_a_run_holds_its_steps_in_a_small_part_of_their_size():
    steps = [
        Step(number=n, call="read()", answer="ok", response=["todo"] * 500) for n in range(500)
    ]
    trace = Trace(id="case", steps=steps)
    tracemalloc.start()
    try:
        traces = PackedTraces((f"case-{number}", trace) for number in range(10))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert traces["case-9"] == trace
    assert held < len(msgspec.json.encode(trace)) / 2
