"""Runtimes that keep every rule with another design. Each is the reference with a few edits."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

import turnproof_ref
import turnproof_scenarios
from support import patched_reference

VARIANTS = sorted(Path(__file__).parent.glob("*.toml"))
STEPS = {"monitor": 1500, "interactive": 150, "intent": 300, "durability": 100}
ONLY_FOR_AN_AGENT = {"STOP-12", "STOP-13", "ASK-05", "ASK-07"}
each_variant = pytest.mark.parametrize("path", VARIANTS, ids=lambda path: path.stem)


def read(path):
    return tomllib.loads(path.read_text("utf-8"))


def built(path, folder, *more_edits):
    variant = read(path)
    patched_reference(folder, [*variant["edits"], *more_edits])
    return variant


def adapter_in(folder):
    adapter = "from turnproof_ref.surfaces.adapter import __main__"
    check = f"import turnproof_ref; assert turnproof_ref.__file__.startswith({str(folder)!r})"
    return ("--", sys.executable, "-c", f"{check}; {adapter}")


@each_variant
def test_its_edits_apply(path, tmp_path):
    built(path, tmp_path)

    ours, theirs = Path(turnproof_ref.__file__).parent, tmp_path / "turnproof_ref"
    changed = [
        file
        for file in theirs.rglob("*.py")
        if file.read_bytes() != (ours / file.relative_to(theirs)).read_bytes()
    ]
    assert changed


@pytest.mark.variants
@each_variant
def test_it_is_not_blamed(path, tmp_path, turnproof):
    variant = built(path, tmp_path)
    profiles = [f"--profile={name}" for name in variant["profiles"]]
    command = adapter_in(tmp_path)

    ran = turnproof(
        "run", "-n1", "--store=sqlite", *profiles, *command, env={"PYTHONPATH": str(tmp_path)}
    )

    assert ran.outcomes <= {"passed", "not-applicable"}, ran.text
    unproven = {rule for rule, it in ran.evidence["requirements"].items() if it != "enforced"}
    assert unproven <= ONLY_FOR_AN_AGENT, ran.text
    outcomes = {result["id"]: result["outcome"] for result in ran.evidence["results"]}
    assert all(outcomes[case] == "not-applicable" for case in variant.get("does_not_apply", ()))


@pytest.mark.variants
@pytest.mark.parametrize(
    ("path", "mutant", "case"),
    [
        pytest.param(path, mutant, case, id=f"{path.stem}-{mutant}")
        for path in VARIANTS
        for mutant, case in read(path).get("finds", {}).items()
    ],
)
def test_a_fault_in_it_is_still_found(path, mutant, case, tmp_path, turnproof):
    [file] = Path(turnproof_scenarios.__file__).parent.glob(f"*/mutants/{mutant}.toml")
    edit = read(file)
    _, rules = edit.pop("defect"), edit.pop("breaks")
    built(path, tmp_path, edit)
    flags = ("-n1", f"--scenario={case}", "--timeout-scale=0.3")

    ran = turnproof("run", *flags, *adapter_in(tmp_path), env={"PYTHONPATH": str(tmp_path)})

    assert ran.outcomes == {"failed"}, ran.text
    assert ran.violated <= set(rules), ran.text


@pytest.mark.variants
@pytest.mark.parametrize(
    ("path", "profile"),
    [
        pytest.param(path, profile, id=f"{path.stem}-{profile}")
        for path in VARIANTS
        for profile in read(path)["profiles"]
        if profile in STEPS
    ],
)
def test_the_explorer_does_not_blame_it(path, profile, tmp_path, turnproof):
    built(path, tmp_path)
    walks = (f"--profile={profile}", "--store=sqlite", "--seed=1", f"--steps={STEPS[profile]}")

    ran = turnproof("explore", *walks, *adapter_in(tmp_path), env={"PYTHONPATH": str(tmp_path)})

    assert ran.status == 0, ran.text
    assert f"in {STEPS[profile]} steps" in ran.text


@pytest.mark.variants
@pytest.mark.parametrize(
    ("name", "blocker_ends", "status"),
    [
        ("keeps-a-live-blocker", False, 3),
        ("keeps-a-live-blocker", True, 0),
        ("resumes-by-itself", True, 3),
    ],
)
def test_a_replayed_restore_does_not_blame_it(name, blocker_ends, status, tmp_path, turnproof):
    built(Path(__file__).with_name(f"{name}.toml"), tmp_path)
    steps = [
        {"do": "add_monitor", "todo": "m1", "due": True},
        {"do": "guard", "turn": "t1", "todo": "m1"},
        {"do": "add_task", "todo": "a1"},
        {"do": "block", "todo": "m1", "waits_for": "a1"},
        *([{"do": "complete", "todo": "a1"}] if blocker_ends else []),
        {"do": "restore", "turn": "t1"},
    ]
    (tmp_path / "steps.json").write_text(json.dumps({"steps": steps}), encoding="utf-8")

    ran = turnproof(
        "replay", "steps.json", *adapter_in(tmp_path), env={"PYTHONPATH": str(tmp_path)}
    )
    wrong = turnproof("replay", "steps.json", "--mutant=restore-keeps-resume-condition")

    assert ran.status == status, ran.text
    assert wrong.status == (1 if blocker_ends else 3), wrong.text
