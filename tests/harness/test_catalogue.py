"""The catalogue's own consistency, and that a careless journey cannot pass."""

import ast
import dataclasses
import sys
import types

import pytest

from turnproof.catalogue.loading import Catalogue, load_catalogue
from turnproof.hosts.launch import Launch
from turnproof.journey import rule, scenario
from turnproof.runner.case import Play
from turnproof.runner.plan import Case
from turnproof.session.adapter import Adapter

CATALOGUE = load_catalogue()


@pytest.mark.parametrize("requirement", CATALOGUE.requirements.values(), ids=lambda r: r.id)
def test_a_rule_has_a_case_that_needs_no_more_than_the_rule_does(requirement):
    allowed = {requirement.capability}
    if requirement.capability == "block-under-lease":
        allowed.add("hard-lease")

    assert any(
        requirement.id in found.rules_of(variant)
        and set(CATALOGUE.needs(found, variant)) <= allowed
        for found in CATALOGUE.scenarios.values()
        for variant, _ in found.variants()
    )


@pytest.mark.parametrize("found", CATALOGUE.scenarios.values(), ids=lambda s: s.name)
def test_a_scenario_is_described_and_names_what_exists(found):
    variants = [variant for variant, _ in found.variants()]

    assert found.summary
    assert found.rules
    assert len({variant.name for variant in variants}) == len(variants)
    assert {n for v in variants for n in CATALOGUE.needs(found, v)} <= CATALOGUE.capabilities.keys()


@scenario("monitor/empty-block")
def empty_block(goal):
    with rule("MON-01"):
        goal.guard("t1")


@scenario("monitor/skipped-block")
def skipped_block(goal):
    if goal.guard("t1").may_work:
        with rule("MON-01"):
            pass


@scenario("monitor/crashes")
def crashes(goal):
    with rule("MON-01"):
        goal.records()[0]


@scenario("monitor/bad-preparation")
def bad_preparation(goal):
    with rule("MON-01"):
        goal.change("no-such-todo", "block")


@scenario("monitor/stops-between-blocks")
def stops_between_blocks(goal):
    goal.add_task()
    with rule("MON-01"), goal.unchanged():
        goal.read()
    with rule("MON-02"), goal.unchanged():
        goal.read()
    with rule("MON-03"):
        goal.poll("t1", "no-such-todo", "r1")
    with rule("MON-01"), goal.unchanged():
        goal.read()


def not_rewritten(found):
    """The scenario as it is in a module that pytest has not rewritten."""
    journey = types.FunctionType(found.journey.__code__, {"__name__": __name__})
    return dataclasses.replace(found, journey=journey)


@pytest.fixture
def play(tmp_path):
    command = (sys.executable, "-m", "turnproof_ref.surfaces.adapter")
    adapter = Adapter(Launch(command, str(tmp_path)))

    def run(journey):
        catalogue = Catalogue(CATALOGUE.requirements, {}, {journey.name: journey})
        case = Case(journey.name, journey.name, "sqlite", "", journey.rules)
        return Play(catalogue, case, adapter, tmp_path).result

    yield run
    adapter.close()


@pytest.mark.parametrize(
    ("journey", "cause"),
    [
        (empty_block, "checked nothing"),
        (skipped_block, "never checked MON-01"),
        (crashes, "IndexError"),
        (bad_preparation, "only prepares the case"),
        (not_rewritten(crashes), "asserts are not being recorded"),
    ],
)
def test_a_faulty_journey_neither_passes_nor_blames_the_target(play, journey, cause):
    result = play(journey)

    assert (result.outcome, result.held) == ("inconclusive", ())
    assert cause in result.problem.cause


def test_a_rule_has_held_only_when_all_its_blocks_have(play):
    result = play(stops_between_blocks)

    assert (result.violated, result.held) == ("MON-03", ("MON-02",))


def test_every_rule_says_how_it_is_kept_and_every_check_is_a_sentence():
    journeys = [*CATALOGUE.folders[0].glob("*/journeys/*.py")]
    bare = [
        f"{path.name}:{node.lineno}"
        for path in journeys
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Assert) and not isinstance(node.msg, ast.Constant)
    ]

    assert journeys
    assert bare == []
    assert [each.id for each in CATALOGUE.requirements.values() if not each.kept] == []


def test_a_case_needs_only_the_capabilities_that_it_uses():
    catalogue = load_catalogue()
    scenarios = [catalogue.scenarios[name] for name in ("stop/mcp-call", "provider/limit")]

    assert {v.name: catalogue.needs(s, v) for s in scenarios for v, _ in s.variants()} == {
        "stdio": ("mcp",),
        "http": ("mcp-http",),
        "steps": ("step-limit",),
        "tokens": (),
        "steps-with-text": ("step-limit",),
        "tokens-with-no-text": (),
        "tokens-at-another-server": ("other-servers",),
    }
