"""What was written for 0.1.0, or by it, still works. Never edit these fixtures.

`names.json` lists what the docs of 0.1.0 show. Its `turnproof init` wrote `monitor/` and `agent/`,
and its `run` wrote the baseline and the evidence in `acp/`, whose paths were then made neutral.
"""

import inspect
import json
import pkgutil
import re
import sys
import tomllib

import msgspec
import pytest

from pytest_project import Pytest
from support import ADAPTERS, FIXTURES
from turnproof import protocol
from turnproof.base.scratch import copy_file, copy_folder
from turnproof.wire.messages import NOTIFICATIONS, VERBS

RELEASED = FIXTURES / "released"
NAMES = json.loads((RELEASED / "names.json").read_bytes())
DENIED = "stop/gated-tool[session-denied]"


@pytest.fixture
def project(tmp_path):
    """Copies that fixture into the test's folder, with the programs that it starts."""

    def copy(name, *programs):
        copy_folder(RELEASED / name, folder := tmp_path / name)
        for program in programs:
            copy_file(ADAPTERS / program, folder / program)
        return folder

    return copy


def has(owner, name):
    """An attribute of an instance shows only in the source of its class."""
    classes = inspect.getmro(owner)[:-1] if inspect.isclass(owner) else ()
    source = "".join(inspect.getsource(c) for c in classes if c.__module__.startswith("turnproof"))
    assigned = rf"^    {name}:|self\.{name}(: .+|, self\..+)? = "
    return hasattr(owner, name) or bool(re.search(assigned, source, re.MULTILINE))


def accepts_every_call(function, documented):
    names = {}
    exec(f"def {documented}: pass", names)
    before = inspect.signature(names[documented.partition("(")[0]]).parameters.values()
    now = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    now = {p.name: p.replace(annotation=p.empty) for p in now}
    in_order = [p.name for p in before if p.kind < p.KEYWORD_ONLY]
    added = [p for name, p in now.items() if name not in {old.name for old in before}]
    return (
        list(now)[: len(in_order)] == in_order
        and all(now.get(p.name) == p for p in before)
        and all(
            p.default is not p.empty or p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in added
        )
    )


@pytest.mark.parametrize("module", NAMES["exports"])
def test_every_name_is_still_exported(module):
    assert set(NAMES["exports"][module].split()) <= set(pkgutil.resolve_name(module).__all__)


@pytest.mark.parametrize("path", NAMES["members"])
def test_every_member_is_there_with_its_parameters(path):
    owner = pkgutil.resolve_name(path)
    for documented in NAMES["members"][path]:
        name, is_called, _ = documented.partition("(")
        assert has(owner, name), documented
        assert not is_called or accepts_every_call(getattr(owner, name), documented), documented


def test_every_verb_and_notification_has_its_types():
    verbs = {name: f"{v.params.__name__} {v.result.__name__}" for name, v in VERBS.items()}
    assert NAMES["verbs"].items() <= verbs.items()
    assert (
        NAMES["notifications"].items() <= {n: k.__name__ for n, k in NOTIFICATIONS.items()}.items()
    )


def test_every_message_keeps_its_fields_and_requires_no_more():
    for name, listed in NAMES["fields"].items():
        fields = msgspec.structs.fields(getattr(protocol, name))
        assert set(listed.replace("?", "").split()) <= {field.name for field in fields}, name
        assert {field.name for field in fields if field.required} <= set(listed.split()), name


@pytest.mark.parametrize(("target", "rules"), [("reference", "123456"), ("reference-agent", "7")])
def test_a_users_own_journeys(turnproof, target, rules):
    chosen = (f"--target={target}", f"--add-catalogue={RELEASED}/rules", "--scenario=*/acme")
    ran = turnproof("run", "-n1", *chosen)
    standings = {ran.evidence["requirements"][f"ACME-0{number}"] for number in rules}
    assert (ran.status, standings) == (0, {"enforced"}), ran.text


@pytest.mark.parametrize(
    ("name", "scenario", "rule"),
    [("monitor", "monitor/rebind", "MON-20"), ("agent", "stop/gated-tool", "STOP-06")],
)
def test_an_adapter_from_init(turnproof, project, tmp_path, name, scenario, rule):
    out = f"--out={tmp_path}/turnproof-evidence"
    ran = turnproof("run", "-n1", f"--scenario={scenario}", out, cwd=project(name))
    assert (ran.status, ran.evidence["requirements"][rule]) == (0, "enforced"), ran.text


def test_the_pytest_file_from_init(project):
    ran = Pytest(
        project("monitor"),
        "test_turnproof.py::TestRuntime::test_case[monitor/rebind[sqlite-monitor]]",
    )
    assert ran.status == 0, ran.text
    assert "1 passed" in ran.text


@pytest.mark.skipif(sys.platform == "win32", reason="the agent needs POSIX")
@pytest.mark.parametrize(
    ("where_it_shows_only_today", "status"),
    [("history/batch-of-calls[session-one-denied]", 0), ("stop/long-call", 1)],
    ids=["a case of another rule", "a case of the same rule that the baseline does not name"],
)
def test_a_preset_with_its_baseline(turnproof, project, where_it_shows_only_today, status):
    folder = project("acp", "small_agent.py")
    given = (f"--target=acp:{folder}/preset.toml", f"--baseline={folder}/baseline.toml")
    cases = (DENIED, "consent/same-call-again", where_it_shows_only_today)
    ran = turnproof(
        "run", "-n1", "--catalogue-version=3", *given, *(f"--scenario={c}" for c in cases)
    )
    assert ran.status == status, ran.text
    assert "known-failure" in ran.outcomes


@pytest.mark.skipif(sys.platform == "win32", reason="pydantic needs a DLL that Wine 8 lacks")
def test_an_ag_ui_file(turnproof, project):
    target = f"--target=ag-ui:{project('ag-ui', 'ag_ui_server.py')}/ag-ui.toml"
    ran = turnproof("run", "-n1", target, "--scenario=stop/gated-tool")
    assert (ran.status, ran.evidence["requirements"]["STOP-06"]) == (0, "enforced"), ran.text


def test_evidence_gives_a_finding(turnproof):
    ran = turnproof("finding", "STOP-06", RELEASED / "acp/evidence")
    assert ran.status == 0, ran.text
    assert DENIED in ran.stdout


def test_evidence_is_merged(turnproof):
    ran = turnproof("merge", RELEASED / "acp/evidence", "--out=turnproof-evidence")
    assert (ran.status, ran.outcomes, ran.violated) == (1, {"passed", "failed"}, {"STOP-06"})


def test_evidence_gives_a_baseline(turnproof, tmp_path):
    assert turnproof("baseline", RELEASED / "acp/evidence", "--out=known.toml").status == 0
    known = tomllib.loads((tmp_path / "known.toml").read_text())["known"]
    assert [entry["rule"] for entry in known] == ["STOP-06"]


def test_evidence_is_compared_with_a_run_of_today(turnproof, small_agent):
    today = small_agent("", "stop/gated-tool")
    ran = turnproof("compare", RELEASED / "acp/evidence", today.out, "--same-target")
    assert ran.status == 0, ran.text
    assert "STOP-06" in ran.text
