"""No command tests, or speaks of, another target than the one that the user means."""

import json
import shlex
import sys

import pytest

from support import ADAPTERS, FIXTURES, ONE_CASE
from turnproof.base.errors import BadInput, Inconclusive
from turnproof.runner.target import target_for
from turnproof.targets.acp.install import latest_version
from users_project import needs_pydantic

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it splits lines as POSIX does")
CAREFUL = (ADAPTERS / "careful_agent.py").read_text("utf-8")
BATCH = "--scenario=history/batch*all-allowed]"
REST = 'shell-tool = { name = "sh" }\nenv = { MODEL = "{{model_url}}" }\n'


def agent(folder, name, *habits, script=None, says=None, rest=""):
    """A preset and its script. It gives no name unless it `says` one."""
    folder.mkdir(exist_ok=True)
    about = f'"agentInfo": {says!r}, ' if says else ""
    script = script or f"{name}.py"
    (folder / script).write_text(CAREFUL.replace('"authMethods"', about + '"authMethods"'), "utf-8")
    command = json.dumps(["{python}", script, *habits])
    (folder / f"{name}.toml").write_text(f"command = {command}\n{REST}{rest}")
    return f"--target=acp:{name}.toml"


def server(folder, habits):
    folder.mkdir()
    command = json.dumps(["{python}", str(ADAPTERS / "ag_ui_server.py"), "{{port}}"])
    (folder / "ag-ui.toml").write_text(
        f'command = {command}\nurl = "http://127.0.0.1:{{{{port}}}}/"\n'
        f'probe-tool = {{ name = "probe" }}\n[env]\nHABITS = "{habits}"\n'
        'MODEL = "{{model_url}}"\n'
    )
    return "--target=ag-ui:ag-ui.toml"


@pytest.mark.parametrize("command", ["run", "doctor", "explore", "mutants"])
@pytest.mark.parametrize(
    ("name", "text"), [("turnproof.toml", ""), ("pyproject.toml", "[tool.turnproof]\nworkers = 1")]
)
def test_a_config_with_no_target_is_refused(turnproof, tmp_path, command, name, text):
    (tmp_path / name).write_text(text)
    short = {"run": ONE_CASE, "explore": ["--steps=1"], "mutants": ["--mutant=turn-rebinds"]}

    turnproof(command, *short.get(command, ())).explains(2, f"{name} names no target", "--target")


def printed_by(turnproof, folder, *words):
    """A case's command, and the whole run's."""
    turnproof("run", *words, "--out=made", cwd=folder)
    evidence = json.loads((folder / "made" / "evidence.json").read_bytes())
    commands = evidence["results"][0]["again"], evidence["command"]
    return [shlex.split(command)[1:] for command in commands]


@posix_only
@pytest.mark.parametrize("typed_in", [".", "src"])
@pytest.mark.parametrize("kind", ["command", "preset"])
def test_a_printed_command_tests_its_own_target_or_none(turnproof, tmp_path, kind, typed_in):
    (project := tmp_path / "project").mkdir()
    (project / typed_in).mkdir(exist_ok=True)
    if kind == "command":
        (project / "own.py").write_bytes((ADAPTERS / "tampered.py").read_bytes())
        config, case = 'command = ["{python}", "own.py", "rebinds"]', ONE_CASE
    else:
        agent(project, "own", "results=lost")
        config, case = 'target = "acp:own.toml"', [BATCH]
    (project / "turnproof.toml").write_text(config)
    one, whole = printed_by(turnproof, project / typed_in, *case)

    assert turnproof(*one, cwd=project / typed_in).status == 1
    assert [turnproof(*words).status for words in (one, whole)] == [2, 2]
    (tmp_path / "turnproof.toml").write_text('target = "reference"')
    assert {turnproof(*words).status for words in (one, whole)} <= {2, 3}


@posix_only
def test_the_references_command_is_not_taken_over_by_a_config(turnproof, tmp_path):
    commands = printed_by(turnproof, tmp_path, *ONE_CASE)
    (tmp_path / "turnproof.toml").write_text('command = ["no-such-program"]')

    assert [turnproof(*words).status for words in commands] == [0, 0]


@posix_only
def test_the_next_step_after_init_names_the_new_project(turnproof, tmp_path):
    (tmp_path / "project").mkdir()
    step = turnproof("init", cwd=tmp_path / "project").stdout.rpartition("next:")[2]

    turnproof(*shlex.split(step)[1:]).explains(2, "turnproof.toml")


def test_the_gate_proposes_no_run_of_an_unnamed_target(turnproof, tmp_path):
    (tmp_path / "evidence").mkdir()
    (tmp_path / "app").write_text("the build")
    assert "run --artifact" not in turnproof("gate", "--artifact=app", "evidence").text

    (tmp_path / "turnproof.toml").write_text('target = "loopx==2.1.1"')
    told = turnproof("gate", "--artifact=app", "evidence").text
    assert "turnproof run --target loopx==2.1.1 --artifact app" in told


def test_a_new_version_that_does_not_start_fails_the_comparison(turnproof, tmp_path):
    target = agent(tmp_path, "own", says={"name": "own", "version": "1"})
    turnproof("run", target, BATCH, "--out=old")
    (tmp_path / "own.py").write_text("raise SystemExit(1)")
    turnproof("run", target, BATCH, "--out=new")

    ran = turnproof("compare", "old", "new")

    assert (ran.status, "The last run judged nothing" in ran.text) == (1, True), ran.text


@needs_pydantic
def test_two_checkouts_are_one_target(turnproof, tmp_path):
    case = "--scenario=stop/gated-tool*denied]"
    for name, habits in [("base", ""), ("head", "never-asks")]:
        turnproof("run", server(tmp_path / name, habits), case, cwd=tmp_path / name)
    folders = ["base/turnproof-evidence", "head/turnproof-evidence"]

    ran = turnproof("compare", *folders)

    assert (ran.status, "Regressed: STOP-06" in ran.text) == (1, True), ran.text
    assert turnproof("compare", *folders, "--different-targets").status == 0
    assert turnproof("baseline", *folders, "--out=known.toml").status == 0


def test_two_agents_that_give_no_name_are_two_targets(turnproof, tmp_path):
    turnproof("run", agent(tmp_path, "sound"), BATCH, "--out=a")
    turnproof("run", agent(tmp_path, "lossy", "results=lost"), BATCH, "--out=b")

    ran = turnproof("compare", "a", "b")

    assert (ran.status, "2 targets" in ran.text) == (0, True), ran.text
    assert ("sound.toml" in ran.text, "lossy.toml" in ran.text) == (True, True)
    turnproof("baseline", "a", "b", "--out=known.toml").explains(2, "sound.toml and lossy.toml")
    turnproof("finding", "HIST-01", "a", "b").explains(2, "different targets")
    turnproof("run", "--failed=b", "--target=acp:sound.toml").explains(2, "lossy.toml", "--failed")


def test_compare_does_not_guess(turnproof, tmp_path):
    turnproof("run", agent(tmp_path, "v1"), BATCH, "--out=a")
    turnproof("run", agent(tmp_path, "v2", "results=lost"), BATCH, "--out=b")

    turnproof("compare", "a", "b").explains(3, "Cannot tell", "--same-target")
    assert turnproof("compare", "a", "b", "--same-target").status == 1


def test_another_target_beside_them_hides_no_regression_between_versions(turnproof, tmp_path):
    for version, habits in [("1", ()), ("2", ["results=lost"])]:
        target = agent(tmp_path, "own", *habits, says={"name": "own", "version": version})
        turnproof("run", target, BATCH, f"--out={version}")

    ran = turnproof("compare", "1", "2", FIXTURES / "evidence" / "format-1")

    assert (ran.status, "Regressed: HIST-01" in ran.text) == (1, True), ran.text


def test_failed_refuses_another_file_though_the_names_agree(turnproof, tmp_path):
    says = {"name": "own", "version": "1"}
    turnproof("run", agent(tmp_path, "own", "results=lost", says=says), BATCH)
    agent(tmp_path / "other", "own", says=says)

    ran = turnproof("run", "--failed", "--target=acp:other/own.toml")

    ran.explains(2, "other/own.toml", "--target acp:own.toml --failed")
    assert turnproof("run", "--failed", agent(tmp_path, "own", says=says)).status == 0


def test_evidence_with_no_identity_compares_with_todays(turnproof):
    old = FIXTURES / "evidence" / "format-1"
    turnproof("run", *ONE_CASE, "--scenario=monitor/late-retry[sqlite]", "--out=new")
    turnproof("run", "--out=dead", "--", sys.executable, "-c", "")

    assert "nothing regressed" in turnproof("compare", old, "new").text
    assert turnproof("compare", old, "dead").status == 3


@pytest.mark.parametrize(("version", "is_shown"), [("1.2.0", True), ("1.3.0", False)])
def test_a_note_is_shown_only_for_the_version_it_is_about(turnproof, tmp_path, version, is_shown):
    rest = 'package = { npm = "own", version = "1.2.0" }\nnotes = { HIST-01 = "By design." }\n'
    says = {"name": "own", "version": version}

    ran = turnproof("run", agent(tmp_path, "own", "results=lost", says=says, rest=rest), BATCH)

    assert ran.violated == {"HIST-01"}
    assert ("By design." in (ran.out / "index.html").read_text("utf-8")) == is_shown


@pytest.mark.parametrize(
    "version", ["1", "1.2", "1.x", "1.2.x", "1.2.X", "1.2.3.4", "1-2", "1.2.3+"]
)
def test_what_npm_reads_as_a_range_or_a_tag_is_no_version(tmp_path, version):
    with pytest.raises(BadInput, match="no version to install"):
        target_for(f"acp:kimi=={version}", (), tmp_path)


@pytest.mark.parametrize("version", ["1.2.3", "0.72.0-preview.1", "1.0.0-RC1", "Latest"])
def test_one_release_is_a_version(tmp_path, version):
    target_for(f"acp:kimi=={version}", (), tmp_path)


def test_a_warning_from_node_does_not_hide_the_latest_version(tmp_path, monkeypatch):
    monkeypatch.setenv("TURNPROOF_CACHE_DIR", str(tmp_path))
    warn = "import sys; print('(node:7) Warning: Ignoring extra certs', file=sys.stderr)"

    assert latest_version("own", [sys.executable, "-c", f"{warn}; print('1.2.3')"]) == "1.2.3"
    with pytest.raises(Inconclusive, match="Ignoring extra certs"):
        latest_version("own", [sys.executable, "-c", f"{warn}; print('1.2.3'); sys.exit(1)"])
