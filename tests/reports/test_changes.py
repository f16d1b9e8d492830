"""A comparison says why a rule's proof was lost, whichever way that came about."""

from pathlib import Path

import pytest
from msgspec.structs import replace

from support import FIXTURES
from turnproof_reports.compare import compared
from turnproof_reports.evidence import Failure, Problem, Result, Selection
from turnproof_reports.saved import Saved, load_evidence
from turnproof_reports.verdict import standing

BASE = load_evidence(FIXTURES / "evidence" / "format-1").report
RULES = {"A-01": "The first.", "A-02": "The second."}
FAILURE = Failure(step=1, call="go()", expected="1", got="2", sentence="It ran twice.")


def case(name="a/one", outcome="passed", rules=("A-01",), **fields):
    held = rules if outcome == "passed" else ()
    own = {"store": "disk", "rules": rules, "held": held, "again": f"turnproof run -- {name}"}
    return Result(id=name, scenario=name, outcome=outcome, **own | fields)


def run(name, *results, profiles=("a",), stores=("disk",), **fields):
    target = replace(BASE.target, profiles=profiles, stores=dict.fromkeys(stores, ()))
    standings = {rule: standing(rule, results) for rule in RULES}
    own = {"selection": Selection(), "requirements": standings, "rule_texts": RULES}
    report = replace(BASE, target=target, results=list(results), **own | fields)
    return Saved(Path(name), report, name, {})


@pytest.mark.parametrize(
    ("new", "why", "next_step"),
    [
        (
            run("new", case(outcome="inconclusive", problem=Problem("It hung.", "Wake it."))),
            "It hung.",
            "Wake it.",
        ),
        (
            run("new", case(outcome="not-applicable", reason="No bells.")),
            "No bells.",
            "put it back",
        ),
        (run("new", case(held=(), skipped={"A-01": "No horn."})), "No horn.", "put it back"),
        (
            run(
                "new",
                case(outcome="failed", rules=("A-02", "A-01"), violated="A-02", failure=FAILURE),
            ),
            "broke A-02",
            "Mend",
        ),
        (
            run("new", problems=[Problem("It did not start.", "Start it.")]),
            "did not start",
            "Start it.",
        ),
        (run("new", profiles=("b",)), "no longer declares the profile a", "put it back"),
        (run("new", stores=("tape",)), "no longer declares the store disk", "put it back"),
        (
            run("new", selection=Selection(profiles=("b",))),
            "limited to the profiles b",
            "cases of old",
        ),
        (run("new", selection=Selection(scenarios=("a/two",))), "scenarios a/two", "cases of old"),
    ],
)
def test_why_proof_was_lost(new, why, next_step):
    changes = compared([run("old", case()), new]).changes
    [lost] = [each for each in changes if each.kind == "proof lost"]
    assert (lost.cases, lost.folder) == ({"A-01": ["a/one"]}, "new")
    assert why in lost.why
    assert next_step in lost.next_step
    assert lost.command.startswith("turnproof ")


def test_one_cause_is_one_change():
    old = run("old", case(), case("a/two", rules=("A-02",)))
    [lost] = compared([old, run("new", problems=[Problem("It died.", "Start it.")])]).changes
    assert lost.cases == {"A-01": ["a/one"], "A-02": ["a/two"]}


def test_a_break_in_a_case_about_another_rule_is_fixed_only_once_that_case_has_run():
    other = case("a/two", "failed", ("A-02",), violated="A-01", failure=FAILURE)
    old, mended = run("old", case(), other), case("a/two", rules=("A-02",))

    [unsure] = compared([old, run("new", case())]).changes
    [fixed] = compared([old, run("new", case(), mended)]).changes

    assert (unsure.kind, fixed.kind) == ("not shown fixed", "fixed")
    assert unsure.cases == fixed.cases == {"A-01": ["a/two"]}


def test_the_headline_names_the_first_rules_by_their_titles():
    rules = tuple(f"A-0{number}" for number in range(1, 6))
    words = {
        "rule_texts": dict.fromkeys(rules, ""),
        "rule_titles": {rule: f"Title {rule[-1]}" for rule in rules},
    }
    old = run("old", case(rules=rules), requirements=dict.fromkeys(rules, "enforced"), **words)
    broken = case(outcome="failed", rules=rules, violated="A-01", failure=FAILURE)

    assert compared([old, run("new", broken, **words)]).headline == (
        "Regressed: A-01 Title 1. "
        "Proof lost: A-02 Title 2; A-03 Title 3; A-04 Title 4; and 1 more rule."
    )
