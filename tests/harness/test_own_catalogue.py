"""Users' own rules, the pinned version, and a first baseline."""

import pytest

from support import ONE_CASE, adapter

RULES = '''
from turnproof.journey import Goal, Requirement, rule, scenario

QUIET = Requirement("ACME-01", "monitor", "An empty Goal gives no work.", since={since})

@scenario("monitor/acme-empty", one_store=True)
def empty(goal: Goal):
    """Nothing has been added."""
    with rule("ACME-01"):
        assert goal.guard("t1").may_work is {expected}
'''
OURS_AND_THEIRS = (*ONE_CASE, "--scenario=monitor/acme-empty")


def write_rules(folder, text=RULES, since=1, expected=False):
    folder.mkdir(exist_ok=True)
    content = text.format(since=since, expected=expected)
    (folder / "my rules.py").write_bytes(content.replace("\n", "\r\n").encode("utf-8-sig"))


def test_rules_from_a_folder_run_with_ours(turnproof, tmp_path):
    write_rules(tmp_path / "qa", expected=True)
    plain = turnproof("run", *ONE_CASE).evidence["catalogue"]["sha256"]
    (tmp_path / "turnproof.toml").write_text('target = "reference"\ncatalogues = ["qa"]')

    ran = turnproof("run", "-n2", *OURS_AND_THEIRS)
    assert (ran.status, ran.violated, ran.evidence["requirements"]["MON-20"]) == (
        1,
        {"ACME-01"},
        "enforced",
    )
    assert ran.evidence["catalogue"]["sha256"] != plain
    assert "An empty Goal" in turnproof("explain", "acme-01").text


def test_rules_and_mutants_from_an_entry_point(turnproof, tmp_path):
    write_rules(package := tmp_path / "acme_rules")
    (package / "mutants").mkdir()
    (package / "mutants" / "always-works.toml").write_text(
        'defect = "x"\nbreaks = ["ACME-01"]\nfunction = "Commands._guard"\n'
        "find = 'guidance.action == \"run\"'\nreplace = 'True'\n"
    )
    (record := tmp_path / "acme-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: acme\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[turnproof.catalogues]\nacme = acme_rules\n")

    ran = turnproof("mutants", "--mutant=always-works", env={"PYTHONPATH": str(tmp_path)})
    assert (ran.status, "always-works  ACME-01" in ran.text) == (0, True)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import Goal", "import Gaol", "my rules.py, line 2: ImportError"),
        ("def empty(", "def empty((", "SyntaxError"),
        ('Requirement("ACME-01"', 'Requirement("MON-01"', "MON-01 is already taken"),
        ('rule("ACME-01")', 'rule("ACME-1")', "there is no rule 'ACME-1'"),
        ("monitor/acme", "intent/acme", "ACME-01 is of the profile monitor"),
        ("@scenario", "# @scenario", "There is no scenario in"),
    ],
)
def test_a_mistake_in_them_is_named(turnproof, tmp_path, old, new, cause):
    write_rules(tmp_path / "qa", RULES.replace(old, new))
    turnproof("list", "--add-catalogue=qa").explains(2, cause)


def test_a_rule_that_is_newer_than_the_pin_is_shown_and_fails_nothing(turnproof, tmp_path):
    write_rules(tmp_path / "qa", since=3, expected=True)
    run = ("run", "--add-catalogue=qa", *OURS_AND_THEIRS)

    assert turnproof(*run, "--catalogue-version=3").status == 1
    ran = turnproof(*run, "--catalogue-version=2")
    assert (ran.status, ran.evidence["requirements"]["ACME-01"]) == (0, "violated")
    assert "ADVISORY (major) It is not so that goal.guard" in ran.text
    assert "<failure" not in (ran.out / "junit.xml").read_text(encoding="utf-8")


def test_a_pin_excuses_no_older_rule_and_proves_nothing_alone(turnproof):
    assert (
        turnproof("run", *ONE_CASE, "--catalogue-version=1", *adapter("tampered", "rebinds")).status
        == 1
    )
    only_newer = ("--scenario=durability/lease-transferred[file]", "--catalogue-version=1")
    turnproof("run", *only_newer).explains(3, "newer than the pinned catalogue")
    turnproof("run", "--catalogue-version=99").explains(2, "is pinned", "Upgrade")


def test_a_written_baseline_excuses_those_failures_and_overwrites_nothing(turnproof, tmp_path):
    broken = ("--scenario=monitor/rebind", *adapter("tampered", "rebinds"))
    assert turnproof("run", "--write-baseline=known.toml", *broken).status == 1
    ran = turnproof("run", "--baseline=known.toml", *broken)
    assert (ran.status, ran.outcomes) == (0, {"known-failure"})
    assert ran.evidence["baseline"]["name"] == "known.toml"
    turnproof("run", "--write-baseline=known.toml", *broken).explains(2, "is there already")


def test_the_list_follows_an_edit(turnproof, tmp_path):
    for words in ("An empty Goal", "A bare Goal"):
        write_rules(tmp_path / "qa", RULES.replace("An empty Goal", words))
        first, second = (turnproof("list", "--add-catalogue=qa").stdout for _ in range(2))
        assert (words in first, second) == (True, first)
