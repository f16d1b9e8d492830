"""`--quick`: which cases it takes, and that nothing passes it off as a whole run."""

import json

import pytest
from msgspec.structs import replace

from pytest_project import Pytest, write_project
from turnproof.catalogue.loading import load_catalogue
from turnproof.runner.greeting import greet
from turnproof.runner.plan import named_cases, plan
from turnproof.runner.target import target_for
from turnproof_reports.evidence import SEVERITIES, Selection
from turnproof_reports.prose import QUICK_NOTE

CATALOGUE = load_catalogue()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    launch = target_for("reference", (), tmp_path_factory.mktemp("quick")).prepare(print)
    return greet(launch)


def rules_met_by(cases):
    runnable = [case for case in cases if case.lacks is None]
    return {rule for case in runnable for rule in case.rules if rule not in dict(case.untestable)}


def lacking(identity, capabilities):
    stores = [
        replace(store, capabilities=tuple(set(store.capabilities) - set(capabilities)))
        for store in identity.stores
    ]
    return replace(identity, stores=tuple(stores))


def test_each_named_case_exists():
    named = set(named_cases(CATALOGUE))
    known = {(name, v.name) for name, it in CATALOGUE.scenarios.items() for v, _ in it.variants()}
    assert named
    assert named - known == set()


def test_it_meets_each_rule_that_a_whole_run_does_whatever_the_target_lacks(reference):
    agent = reference.agent
    without = [[name] for name in agent.stores[0].capabilities] + [agent.stores[0].capabilities]
    for identity in [reference, agent, *(lacking(agent, names) for names in without)]:
        whole, quick = (plan(CATALOGUE, identity, Selection(quick=it)) for it in (False, True))

        assert rules_met_by(quick) == rules_met_by(whole)
        assert {r for case in quick for r in case.rules} == {r for c in whole for r in c.rules}
        assert set(quick) < set(whole)
        assert len(quick) < len(whole) / 3


def test_on_the_reference_it_meets_every_rule_and_the_critical_ones_first(reference):
    quick = plan(CATALOGUE, reference, Selection(quick=True))
    rules = CATALOGUE.requirements
    gravity = [min(SEVERITIES.index(rules[r].severity) for r in case.rules) for case in quick]

    assert rules_met_by(quick) == set(rules)
    assert gravity == sorted(gravity)
    assert gravity[0] < gravity[-1]
    assert not any(case.is_long for case in quick)


def test_every_view_says_that_it_was_a_selection(turnproof):
    ran = turnproof("run", "--quick", "--scenario=monitor/rebind", "-n1")

    assert (ran.status, ran.evidence["selection"]["quick"]) == (0, True)
    assert len(ran.evidence["results"]) == 1
    assert QUICK_NOTE in " ".join(ran.text.split())
    for name in ("index.html", "summary.md", "junit.xml"):
        assert QUICK_NOTE in (ran.out / name).read_text("utf-8"), name
    assert any(QUICK_NOTE.encode() in it.read_bytes() for it in ran.out.glob("allure-results/*"))
    turnproof("run", "--quick", "--failed").explains(2, "both choose the cases")


def test_the_statement_of_a_quick_run_is_no_plain_pass(turnproof):
    ran = turnproof("run", "--quick", "--profile=composition", "--store=sqlite", "-n1")

    assert set(ran.evidence["requirements"].values()) == {"enforced"}
    assert json.loads((ran.out / "statement.json").read_bytes())["predicate"]["result"] == "WARNED"


def test_the_users_pytest_has_it_too(tmp_path):
    write_project(tmp_path, ["holds", "mended"])
    ran = Pytest(tmp_path, "-pturnproof.fixture.plugin", "--turnproof-quick")

    assert list(ran.states.values()) == ["passed"]
    assert QUICK_NOTE in ran.text
