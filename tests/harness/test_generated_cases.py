"""The table of dimensions, the cases that cover it, and how one that fails is shown."""

import json
import threading
from collections import Counter
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generate_cases import covered_by, every_pair, listed_cases
from support import ROOT, patched_reference
from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.launch import BundledAgent, Launch
from turnproof.runner.mutants.definition import load_mutants, mutant_folders
from turnproof.runner.plan import Case
from turnproof.runner.room import Memory, Room
from turnproof.runner.schedule import Schedule, goes_last
from turnproof.targets.reference_agent import PRESET
from turnproof_scenarios.crossing.dimensions import DIMENSIONS, NEEDS, PLAIN, Episode
from turnproof_scenarios.crossing.walk import EpisodeModel

CASES = [case for each in listed_cases().values() for case in each]
VALUES = [value for each in DIMENSIONS.values() for value in each.values]


@st.composite
def episodes(draw):
    model = EpisodeModel(None, NEEDS.values())
    return model.draw(
        draw(st.sampled_from(list(model.weights))), lambda it: draw(st.sampled_from(it))
    )


@pytest.fixture
def mutant(turnproof, tmp_path):
    """Runs a command on the reference agent with that mutant in it."""

    def run(name, *words):
        catalogue = load_catalogue()
        [it] = [
            m for m in load_mutants(mutant_folders(catalogue.folders), catalogue) if m.name == name
        ]
        if not (preset := tmp_path / "agent.toml").exists():
            edit = {
                "function": it.function,
                "find": it.find,
                "replace": it.replace,
                "file": it.file,
            }
            patched_reference(tmp_path, [edit])
            text = PRESET.read_text("utf-8").replace('"{{python_path}}"', json.dumps(str(tmp_path)))
            preset.write_text(text, encoding="utf-8")
        return turnproof(*words, "--target=acp:agent.toml", "--timeout-scale=0.3")

    return run


def test_the_listed_cases_cover_every_pair_that_can_occur():
    wanted = every_pair()

    assert wanted - covered_by(CASES) == set(), "Run `python tests/generate_cases.py`."
    assert wanted - covered_by(CASES[1:]) != set()
    assert {value for pair in wanted for value in pair} == set(VALUES)


def test_a_value_names_its_dimension_and_is_in_the_manual():
    page = (ROOT / "docs" / "generated-cases.md").read_text("utf-8")

    assert [value for value, times in Counter(VALUES).items() if times > 1] == []
    assert [value for value in VALUES if f"`{value}`" not in page] == []
    assert [each.values[0] for each in DIMENSIONS.values()] == [
        getattr(PLAIN, n) for n in DIMENSIONS
    ]


@given(episodes(), st.sets(st.sampled_from(sorted(set(NEEDS.values())))))
def test_an_episode_is_known_by_its_name_and_fits_any_target(episode, lacking):
    plainer = episode.without({value for value, needed in NEEDS.items() if needed in lacking})

    assert Episode.named(episode.name) == episode
    assert (plainer.is_possible, plainer.needs() & lacking) == (True, set())
    assert (plainer == episode) == episode.needs().isdisjoint(lacking)
    assert all(len(each.choices) <= len(episode.choices) for each in episode.plainer())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("interupt.mid-tool", "No dimension has the value 'interupt'"),
        ("denial.mid-text", "cannot occur together"),
        ("interrupt.kill", "cannot occur together"),
        ("", "No dimension has the value ''"),
    ],
)
def test_a_name_that_is_no_episode(name, cause):
    with pytest.raises(BadInput, match=cause):
        Episode.named(name)


def test_a_failing_case_is_shrunk_to_what_its_fault_needs(mutant):
    culprit = "overload.next-request.short-hold.date.after-a-denial.3-calls"
    case = f"provider/generated[session-undisturbed+interrupt.mid-text+{culprit}+undisturbed]"

    ran = mutant("retry-after-date-is-ignored", "run", f"--scenario={case}")

    [result] = ran.evidence["results"]
    small = "provider/generated[session-overload.next-request.date]"
    assert (result["id"], result["violated"]) == (case, "PROV-02")
    assert (result["failure"]["shrunk_to"], small in result["again"]) == (small, True)
    assert f"shrunk:   {small}" in ran.stdout
    trace = json.loads((ran.out / result["trace"]).read_bytes())
    assert [each["id"] for each in trace["other_tries"]] == [small]
    assert len(trace["timeline"]) > 3 * len(trace["other_tries"][0]["timeline"])
    assert f"Shrunk to {small}" in (ran.out / "index.html").read_text("utf-8")


def test_a_hang_is_charged_to_its_rule_and_the_later_episodes_are_played(mutant):
    case = "stop/generated[session-interrupt.retried-request+interrupt.mid-text]"

    ran = mutant("stop-misses-the-retried-request", "run", f"--scenario={case}")

    [result] = ran.evidence["results"]
    assert (result["violated"], result["problem"], result["held"]) == ("STOP-11", None, ["STOP-06"])
    timeline = json.loads((ran.out / result["trace"]).read_bytes())["timeline"]
    assert timeline[-1]["conversation"] > timeline[0]["conversation"]


@pytest.mark.parametrize(("patience", "violated"), [("0.1", set()), ("4.5", {"STOP-06"})])
def test_patience_is_how_long_a_long_hold_lasts(mutant, patience, violated):
    case = "stop/generated[session-asking.long-hold]"

    ran = mutant("request-allows-itself", "run", f"--scenario={case}", f"--patience={patience}")

    assert (ran.violated, ran.evidence["patience_s"]) == (violated, float(patience))
    assert f"--patience {patience}" in ran.evidence["results"][0]["again"]


def test_a_counterexample_of_the_first_release_replays(mutant, tmp_path):
    steps = [{"verb": "turn"}, {"verb": "turn", "disturbance": "interrupt", "moment": "asking"}]
    saved = {"format": 1, "profile": "history", "store": "session", "steps": steps}
    (tmp_path / "walk.json").write_text(json.dumps(saved))

    ran = mutant("open-call-bars-the-next-message", "replay", "walk.json")

    assert (ran.status, "HIST-02" in ran.stdout) == (1, True), ran.text


def case(name, **kind):
    return Case(name, name.partition("[")[0], "session", "", (), **kind)


def test_spare_workers_take_the_long_holds_and_the_others_do_not_wait_for_them():
    holds = [case(f"a[{number}]", is_long=True, mostly_waits=True) for number in range(2)]
    schedule = Schedule([*holds, case("b[1]"), case("b[2]")], workers=2)

    assert schedule.spare_workers == 2
    assert schedule.next_case().id == "b[1]"
    assert list(schedule.cases_for_a_spare(threading.Event())) == holds
    assert [schedule.next_case().id, schedule.next_case()] == ["b[2]", None]


def test_a_hold_that_keeps_a_screen_moving_waits_for_an_idle_core(monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr(Room, "admits_another", lambda *_: stop.set())
    holds = [case(f"a[{number}]", is_long=True, mostly_waits=True) for number in range(2)]
    schedule = Schedule(holds, workers=2, waits_use_a_core=True)

    assert list(schedule.cases_for_a_spare(stop)) == []
    assert [schedule.next_case(), schedule.next_case()] == holds


@pytest.mark.parametrize(("usual_s", "idle_s", "taken"), [(0.2, 1, 1), (20, 1, 0), (20, 11, 1)])
def test_the_slower_the_target_the_longer_a_core_must_be_idle(usual_s, idle_s, taken):
    schedule = Schedule([case("a[1]", is_long=True), case("b[1]")], workers=2)
    schedule.took(case("b[2]"), usual_s)
    clock, stop = [0], threading.Event()
    schedule._room = Room(0, 1, idle_seconds=lambda: clock[0], now=lambda: clock[0])
    clock[0], stop.wait = idle_s, lambda _: stop.set()

    assert len(list(schedule.cases_for_a_spare(stop))) == taken


def test_where_a_failure_is_confirmed_the_long_cases_wait_for_the_short_ones(monkeypatch):
    monkeypatch.setattr(Room, "admits_another", lambda *_: True)
    cases = [
        *(case(f"a[{n}]", is_long=True) for n in (1, 2)),
        *(case(f"b[{n}]") for n in (1, 2, 3)),
    ]
    order = partial(goes_last, Launch((), "", confirms=True))
    schedule = Schedule(cases, workers=2, fills_idle_cores=True, goes_last=order)
    schedule.took(cases[0], 100)
    spare = schedule.cases_for_a_spare(threading.Event())

    taken = [schedule.next_case(), next(spare), schedule.next_case(), next(spare)]
    assert [each.id for each in taken] == ["b[1]", "b[2]", "b[3]", "a[1]"]
    assert schedule.next_case().id == "a[2]"


def test_a_bundled_agents_cases_go_first_so_that_no_watch_is_left_to_wait_for():
    cases = [Case(f"{n}[{store}]", n, store, "", ()) for n in "ab" for store in ("file", "session")]
    order = partial(goes_last, Launch((), "", agent=BundledAgent((), "session")))
    taken = iter(Schedule(cases, workers=2, goes_last=order).next_case, None)

    assert [each.store for each in taken] == ["session", "session", "file", "file"]


@pytest.mark.parametrize(
    ("is_idle", "free_gb", "taken"),
    [(True, (8, 7), 20), (False, (8, 7), 0), (True, (64, 61), 0), (True, (2, 0.9), 0)],
)
def test_a_reserve_needs_an_idle_core_and_memory_and_takes_only_long_cases(
    monkeypatch, is_idle, free_gb, taken
):
    monkeypatch.setattr(Room, "admits_another", lambda *_: is_idle)
    long = [case(f"a[{n}]", is_long=True, mostly_waits=n < 5) for n in range(20)]
    schedule, stop = Schedule([*long, case("b[1]")], 2, fills_idle_cores=True), threading.Event()
    schedule._memory = Memory(lambda: free_gb[0] * 2**30)
    schedule._memory._free, stop.wait = lambda: free_gb[1] * 2**30, lambda _: stop.set()

    assert list(schedule.cases_for_a_reserve(stop)) == long[:taken]


@pytest.mark.parametrize(("is_chosen", "long", "workers"), [(0, 40, 18), (1, 40, 6), (0, 0, 6)])
def test_there_are_reserves_only_for_long_cases_and_without_a_chosen_number(
    is_chosen, long, workers
):
    cases = [case(f"a[{n}]", is_long=n < long) for n in range(40)]
    schedule = Schedule(cases, 2, fills_idle_cores=not is_chosen)

    assert len(schedule.shares(threading.Event())) == workers


def test_one_worker_has_no_spare_and_keeps_the_order():
    cases = [case("a[1]", is_long=True, mostly_waits=True), case("b[1]")]
    schedule = Schedule(cases, workers=1)

    assert (schedule.spare_workers, [schedule.next_case(), schedule.next_case()]) == (0, cases)
