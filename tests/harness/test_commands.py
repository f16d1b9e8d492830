"""`list`, `explain` and `doctor`."""

import json

import pytest

from support import adapter


def test_list(turnproof):
    listing = json.loads(turnproof("list", "--json").stdout)
    text = turnproof("list").stdout

    rules = {rule["id"]: rule for rule in listing["requirements"]}
    assert rules["MON-13"]["capability"] == "hard-lease"
    assert all(rule in text for rule in rules)
    assert all(scenario["name"] in text for scenario in listing["scenarios"])


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("mon-05", "identity_conflict"),
        ("MON-14", "monitor/restore-against-holder"),
        ("monitor/blocked-restore[file-hard]", "[STORE-hard]  needs hard-lease"),
        ("todo-admin", "monitor/unfit-to-restore"),
    ],
)
def test_explain(turnproof, name, shown):
    assert shown in turnproof("explain", name).stdout


def test_explain_names_the_nearest_match(turnproof):
    turnproof("explain", "MON03").explains(2, "MON03", "Did you mean 'MON-03'")


def test_doctor_sees_that_nothing_was_kept(turnproof):
    ran = turnproof("doctor", *adapter("tampered", "reads-nothing"))
    ran.explains(3, "the readback has no poll record")


def test_doctor_tries_every_store(turnproof):
    ran = turnproof("doctor")

    assert ran.status == 0
    assert all(f"ok    {store}: " in ran.stdout for store in ("markdown", "file", "sqlite"))
    assert "markdown does not declare hard-lease" in ran.stdout


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("noisy-at-once", "Listening on port 80"),
        ("declares-nothing", "does not declare the profile"),
        ("refuses", "closed today"),
    ],
)
def test_doctor_explains_a_broken_adapter(turnproof, fault, cause):
    turnproof("doctor", *adapter("faulty", fault)).explains(3, cause)
