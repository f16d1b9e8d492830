"""The steps that a closed gate prints, and nothing else, lead to an open one."""

import json
import re
import shlex
import shutil
import sys
from types import SimpleNamespace

import pytest

from support import run_program
from turnproof.base.scratch import copy_folder
from turnproof.runner.machine import this_platform

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it splits lines as POSIX does")

ANSWERS = "pass\nA test's answer, and no person's.\nno terminal\n"
HERE = f'platforms = ["{this_platform().key}"]\n'
GATE = ("gate", "--artifact=app.pyz", "evidence", "turnproof-reviews")


def printed_steps(text):
    """As a reader of the terminal has them."""
    steps = []
    for line in text.partition("What to do, in this order:\n")[2].partition("\n\n")[0].split("\n"):
        if found := re.fullmatch(r" *\d+\. (.*)", line):
            steps.append(SimpleNamespace(text=found[1], lines=[], command=None))
        elif line.startswith("     next: "):
            steps[-1].command = shlex.split(line.removeprefix("     next: "))
        elif line:
            steps[-1].lines.append(line.strip())
    return steps


def take(release, step):
    """It fills in the blanks for a key and a reason. It mends nothing."""
    if step.lines:
        key = (release.keys / "key.pub").read_text().strip()
        lines = "\n".join(step.lines).replace("NAME KEY", f"test-key {key}")
        policy = release.path / "turnproof-policy.toml"
        old, new = policy.read_text(), lines.replace('""', '"A test says so."') + "\n"
        policy.write_text(old + new if "to the end" in step.text else new + old)
    if step.command and step.command[0] != "turnproof":
        assert run_program(step.command, cwd=release.path).returncode == 0
    elif step.command:
        ran = release.turnproof(*step.command[1:], typed=ANSWERS)
        assert ran.status in (0, 1), (step.command, ran.text)
        if elsewhere := re.match(r"On (\w+) .* copy (\S+) to the same place", step.text):
            release.as_if_on(elsewhere[1].lower(), run=elsewhere[2], out=elsewhere[2])
        return ran
    return None


def follow(release, gate):
    """Returns what the last step, which is the gate again, has said."""
    assert gate.status == 1, gate.text
    assert "--help" not in gate.text
    return [take(release, step) for step in printed_steps(gate.text)][-1]


def assert_opens(gate):
    assert (gate.status, "OPEN" in gate.text) == (0, True), gate.text


@pytest.fixture(autouse=True)
def reviewers_home(qualified, tmp_path, monkeypatch):
    """The test's throwaway key is where `review` looks by default."""
    (tmp_path / "home" / ".ssh").mkdir(parents=True)
    shutil.copy(qualified / "key", tmp_path / "home" / ".ssh" / "id_ed25519")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))


@pytest.fixture
def project(release):
    """It has a config and a policy for this platform, and no evidence, review or signer yet."""
    for name in ("evidence", "run", "turnproof-reviews"):
        shutil.rmtree(release.path / name)
    policy = release.path / "turnproof-policy.toml"
    policy.write_text(HERE + policy.read_text().replace('signers = "signers"\n', ""))
    (release.path / "turnproof.toml").write_text(
        'command = ["{python}", "app.pyz", "quota-limit"]\ncatalogues = ["rules"]\nworkers = 1\n'
    )
    return release


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def only_runs(project):
    edit(project.path / "turnproof-policy.toml", "checks = [", 'mutants = "none"\nchecks = []\n#')


def test_from_a_first_run_to_an_open_gate(project):
    config = project.path / "turnproof.toml"
    edit(config, '"app.pyz"', json.dumps(str(project.path / "app.pyz")))
    edit(config, "workers = 1\n", 'workers = 1\n[mutants]\nsource = "source"\n')
    project.turnproof("run", "--scenario=acme/admits", "--patience=1")
    first = (project.path / "turnproof-evidence" / "evidence.json").read_bytes()

    assert_opens(follow(project, project.turnproof("gate", "turnproof-evidence")))

    assert_opens(project.turnproof("gate", "turnproof-evidence"))
    release = json.loads((project.path / "turnproof-release" / "release.json").read_bytes())
    assert [each["outcome"] for each in release["mutants"]] == ["killed"]
    assert [each["record"]["reviewer"] for each in release["reviews"]] == ["test-key"]
    assert (project.path / "turnproof-evidence/.earlier/1/evidence.json").read_bytes() == first


def test_from_an_empty_folder_past_the_shortcuts_of_a_config(project):
    edit(project.path / "turnproof.toml", "workers", 'scenarios = ["*s"]\npatience = 1\nworkers')
    (project.path / "evidence").mkdir()

    gate = follow(project, project.turnproof("gate", "--artifact=app.pyz", "evidence"))

    assert_opens(gate)
    assert "with no mutation results" in gate.text


def test_a_new_build_on_three_platforms(release):
    def in_this_copy(run):
        run.target.again = run.target.again.replace(str(release.keys), str(release.path))

    for system in ("windows", "macos", "linux"):
        release.as_if_on(system, in_this_copy)
    release.build(screen="second")

    assert_opens(follow(release, release.turnproof(*GATE)))
    assert_opens(release.turnproof(*GATE))


def test_what_is_spoilt_doubled_or_unsigned(release):
    evidence = release.path / "evidence"
    (evidence / "macos" / "evidence.json").write_text("{")
    copy_folder(evidence / "windows", evidence / "windows-copy")
    next((release.path / "turnproof-reviews").glob("*.sig")).unlink()

    assert_opens(follow(release, release.turnproof(*GATE, "evidence/linux")))
    assert (evidence / ".macos" / "evidence.json").read_text() == "{"


def test_a_partial_run_beside_a_whole_one_is_only_set_aside(release):
    release.run("--scenario=acme/admits", out="evidence/trial")
    gate = release.turnproof(*GATE)
    assert [step.command[0] for step in printed_steps(gate.text)] == ["mv", "turnproof"]
    assert_opens(follow(release, gate))


def test_one_shard_of_two(project):
    only_runs(project)
    project.turnproof("run", "--artifact=app.pyz", "--shard=1/2", "--out=shards/one")
    assert_opens(follow(project, project.turnproof("gate", "shards")))


def test_the_step_for_a_surviving_mutant_adds_no_reason(release):
    mutant = release.path / "own" / "idle.toml"
    mutant.parent.mkdir()
    mutant.write_text((release.path / "rules/mutants/idle.toml").read_text())
    mutant = mutant.rename(mutant.with_name("harmless.toml"))
    edit(mutant, "min([],", "min([*ready],")
    release.run("--source=source", "--mutants=own", verb="mutants", out="evidence/mutants")
    gate = release.turnproof(*GATE)
    assert "Get the mutant harmless caught" in gate.text
    assert "--mutant=" not in gate.text  # the gate refuses results that are limited in that way

    edit(mutant, "min([*ready],", "min([],")

    assert_opens(follow(release, gate))


def test_no_step_gets_rid_of_a_failure_until_the_build_is_another(project):
    only_runs(project)
    flaky = 'assert not __import__("os").path.exists({!r})'.format(str(project.path / "bad"))
    edit(project.path / "rules/acme.py", 'assert goal.guard("t1").may_work', flaky)
    (project.path / "bad").touch()
    project.turnproof("run", "--artifact=app.pyz", "--patience=1")
    (project.path / "bad").unlink()

    gate = follow(project, project.turnproof("gate", "turnproof-evidence"))
    assert (gate.status, "breaks ACME-02" in gate.text) == (1, True)
    assert "Build app.pyz again" in gate.text

    project.build(rest="mended")
    assert_opens(follow(project, follow(project, gate)))


def test_the_printed_waiver_settles_a_dropped_capability(project):
    only_runs(project)
    edit(project.path / "turnproof.toml", ', "quota-limit"', "")
    project.turnproof("run", "--artifact=app.pyz")

    gate = follow(project, project.turnproof("gate", "turnproof-evidence"))

    assert_opens(gate)
    assert "with 1 waiver" in gate.text


def test_a_policy_that_names_another_target_gets_no_run_that_would_change_nothing(release):
    edit(release.path / "turnproof-policy.toml", '"fixture"', '"my-runtime"')
    (release.path / "turnproof.toml").write_text('command = ["{python}", "app.pyz"]\n')
    text = release.turnproof(*GATE).text
    assert "asks for my-runtime, and the runs are of fixture" in text
    assert "turnproof run" not in text
