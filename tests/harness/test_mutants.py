import json
import sys
from pathlib import Path

import pytest

import turnproof_ref
from support import HOSTILE
from turnproof.base.scratch import copy_folder
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.mutants.definition import load_mutants, mutant_folders
from turnproof.runner.mutants.patch import make_patch
from turnproof.runner.room import Room

CATALOGUE = load_catalogue()
SHIPPED = load_mutants(mutant_folders(CATALOGUE.folders), CATALOGUE)
REFERENCE = Path(turnproof_ref.__file__).parent
HISTORICAL = {
    "turn-only-effect-id": "MON-03",
    "blocked-monitor-runs": "MON-11",
    "phase-lost-without-lane": "MON-16",
    "held-primary-refuses-poll": "MON-18",
}
REBINDS = {
    "defect": "It rebinds.",
    "breaks": ["mon-20"],
    "function": "guard",
    "find": "if turn.bound is not None:",
    "replace": "if turn.bound is not None and bind in (None, turn.bound):",
}
OWN_ADAPTER = ("--", sys.executable, "-m", "turnproof_ref.surfaces.adapter")


def write_mutant(folder, name, **changes):
    folder.mkdir(exist_ok=True)
    lines = [f"{key} = {json.dumps(value)}" for key, value in (REBINDS | changes).items()]
    (folder / f"{name}.toml").write_bytes("\r\n".join(lines).encode("utf-8-sig"))


def results(tmp_path):
    report = json.loads((tmp_path / "turnproof-mutants" / "mutants.json").read_bytes())
    assert report["format"] == 1
    return {mutant["name"]: mutant for mutant in report["mutants"]}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.py")}


@pytest.fixture
def own_source(tmp_path):
    """A maintainer's project, which happens to be a copy of the reference."""
    copy_folder(REFERENCE, tmp_path / "project" / "turnproof_ref")
    write_mutant(tmp_path / "defects", "rebinds")
    return tmp_path / "project"


@pytest.mark.parametrize("rule", CATALOGUE.requirements)
def test_every_requirement_has_a_scenario_and_a_mutant(rule):
    assert any(rule in scenario.rules for scenario in CATALOGUE.scenarios.values())
    assert any(rule in mutant.breaks for mutant in SHIPPED)


@pytest.mark.parametrize("mutant", SHIPPED, ids=lambda mutant: mutant.name)
def test_every_shipped_mutant_applies(mutant):
    assert make_patch(mutant, REFERENCE).diff.startswith("--- a/")


def test_the_historical_defects_are_killed_and_the_package_is_untouched(turnproof, tmp_path):
    before = contents(REFERENCE)

    ran = turnproof("mutants", "--store=sqlite", *(f"--mutant={name}" for name in HISTORICAL))

    assert ran.status == 0
    assert {name: (m["outcome"], m["kill"]["rule"]) for name, m in results(tmp_path).items()} == {
        name: ("killed", rule) for name, rule in HISTORICAL.items()
    }
    assert contents(REFERENCE) == before


def test_only_a_failure_under_an_expected_rule_is_a_kill(turnproof, tmp_path):
    folder = tmp_path / "defects"
    write_mutant(folder, "killed", defect=HOSTILE)
    write_mutant(folder, "harmless", replace="if None is not turn.bound:")
    write_mutant(folder, "crashes", replace="if 1 / 0:")
    write_mutant(folder, "outdated", find="if turn.tied:")
    conflict = {"function": "poll", "find": "replayed=True", "replace": "replayed=False"}
    write_mutant(folder, "other-rule", breaks=["MON-05"], **conflict)

    ran = turnproof("mutants", "--store=sqlite", "--mutants", folder)

    ran.explains(1, "matches 0 times in guard")
    assert {name: (m["outcome"], m["violated"]) for name, m in results(tmp_path).items()} == {
        "killed": ("killed", ["MON-20"]),
        "harmless": ("survived", []),
        "crashes": ("invalid", []),
        "outdated": ("invalid", []),
        "other-rule": ("survived", ["MON-04"]),
    }
    page = (tmp_path / "turnproof-mutants" / "index.html").read_text(encoding="utf-8")
    assert page.count("<script") == 1
    assert "+    if 1 / 0:" in page


def test_the_matrix_checks_the_exact_rules(turnproof, tmp_path):
    write_mutant(tmp_path / "defects", "too-many", breaks=["MON-20", "MON-01"])
    command = ("mutants", "--store=sqlite", "--mutants=defects")

    assert turnproof(*command).status == 0
    turnproof(*command, "--matrix").explains(1, "It breaks MON-20, and declares MON-01, MON-20")


@pytest.mark.parametrize(
    ("running", "idle_cores", "admitted"),
    [(1, 0, True), (2, 0.2, False), (2, 1, True), (3, 2, True), (4, 2, False)],
)
def test_more_mutants_run_at_once_only_while_a_core_is_idle(running, idle_cores, admitted):
    clock = [100]
    room = Room(2, 4, idle_seconds=lambda: clock[0] * idle_cores, now=lambda: clock[0])
    clock[0] += 1

    assert room.admits_another(running) == admitted
    assert not room.admits_another(2), "the same idle time was counted twice"


def test_a_maintainers_own_source_with_a_build_step(turnproof, tmp_path, own_source):
    # Only the build makes the package that the adapter runs.
    (own_source / "turnproof_ref").rename(own_source / "src")
    (own_source / "build.py").write_text("import os\nos.rename('src', 'turnproof_ref')\n")
    build = json.dumps([sys.executable, "build.py"])
    (tmp_path / "turnproof.toml").write_text(
        f"command = {json.dumps(OWN_ADAPTER[1:])}\nstores = ['file']\n[mutants]\n"
        f"source = 'project'\nfolder = 'defects'\nbuild = {build}"
    )
    before = contents(own_source)

    assert turnproof("mutants").status == 0
    assert results(tmp_path)["rebinds"]["violated"] == ["MON-20"]
    assert contents(own_source) == before


def test_the_unpatched_copy_must_pass_first(turnproof, tmp_path, own_source):
    guard = own_source / "turnproof_ref" / "kernel" / "guard.py"
    guard.write_text(guard.read_text().replace("Problem.ALREADY_BOUND", "Problem.NOT_OPEN"))

    ran = turnproof(
        "mutants", "--store=sqlite", "--source=project", "--mutants=defects", *OWN_ADAPTER
    )

    ran.explains(3, "unpatched copy does not pass", "to pass first")
    assert results(tmp_path) == {}


def test_a_build_that_fails(turnproof, own_source):
    flags = ("--source=project", "--mutants=defects", "--build=no-such-compiler -O2")

    turnproof("mutants", *flags, *OWN_ADAPTER).explains(3, "no-such-compiler -O2` failed")


def test_a_rule_that_the_store_cannot_check_kills_nothing(turnproof, tmp_path):
    ran = turnproof("mutants", "--store=markdown", "--mutant=restore-ignores-holder")

    ran.explains(1, "No passing case checks MON-14")


@pytest.mark.parametrize(
    ("arguments", "cause", "next_step"),
    [
        (("--mutant=turn-only-effect",), "no mutant 'turn-only-effect'", "turn-only-effect-id"),
        (("--mutants=nowhere",), "no mutant in nowhere", "NAME.toml"),
        (("--mutants=misspelt",), "unknown field `brakes`", "Did you mean 'breaks'"),
        (("--target=loopx==2.1.1",), "no source to mutate", "--source"),
        (OWN_ADAPTER, "fit only the reference", "--source"),
        (("--source=gone", "--mutants=misspelt", *OWN_ADAPTER), "no source folder", "--source"),
    ],
    ids=range(6),
)
def test_bad_usage(turnproof, tmp_path, arguments, cause, next_step):
    write_mutant(tmp_path / "misspelt", "m", brakes=["MON-01"])

    turnproof("mutants", *arguments).explains(2, cause, next_step)
