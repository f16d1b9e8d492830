"""The unchanged journeys against real LoopX releases. The table is in docs/results.md."""

import sys

import psutil
import pytest

from support import ROOT

pytestmark = pytest.mark.loopx

QUIET = "monitor/quiet-to-due"
BLOCKED = "monitor/blocked-restore"
FRONTIER = "monitor/settled-incomplete-frontier"
HELD = "monitor/poll-after-primary-held"
LIMIT_S = 3600


@pytest.fixture
def loopx(turnproof, tmp_path):
    """Runs a release, and checks that it leaves no server and nothing in the user's home."""
    temporary = tmp_path / "tmp"
    temporary.mkdir()

    def run(version, *arguments):
        env = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
        ran = turnproof("run", f"--target=loopx=={version}", *arguments, env=env, timeout=LIMIT_S)
        print(ran.text)
        homes = [
            (p.info["environ"] or {}).get("HOME", "") for p in psutil.process_iter(["environ"])
        ]
        assert not [home for home in homes if home.startswith(str(temporary))]
        assert not list(temporary.iterdir())
        assert ran.evidence["target"]["version"] == version
        return ran

    return run


@pytest.mark.parametrize(
    ("version", "scenario", "rule"),
    [
        ("1.0.3", QUIET, "MON-03"),
        ("1.0.4", f"{QUIET}[*-material-*]", "MON-07"),
        ("1.2.3", BLOCKED, "MON-11"),
        ("1.2.3", FRONTIER, "MON-16"),
        ("1.2.3", HELD, "MON-18"),
    ],
)
def test_a_known_defect_is_found_under_its_rule(loopx, version, scenario, rule):
    ran = loopx(version, "--scenario", scenario)

    assert ran.status == 1
    assert ran.outcomes - {"not-applicable"} == {"failed"}
    assert ran.violated == {rule}


@pytest.mark.parametrize(
    ("version", "scenario"),
    [
        ("1.0.4", f"{QUIET}[*-unchanged-*]"),
        ("1.1.0", QUIET),
        ("1.2.4", BLOCKED),
        ("1.2.4", FRONTIER),
        ("1.2.4", HELD),
    ],
)
def test_the_release_that_fixed_it_passes(loopx, version, scenario):
    ran = loopx(version, "--scenario", scenario)

    assert ran.status == 0
    assert ran.outcomes - {"not-applicable"} == {"passed"}


def test_the_latest_release_passes_the_whole_profile(loopx):
    ran = loopx("2.1.1", "--profile", "monitor")

    assert ran.status == 0
    passed = {r["scenario"] for r in ran.evidence["results"] if r["outcome"] == "passed"}
    assert passed >= {QUIET, BLOCKED, HELD}
    unproven = [rule for rule, found in ran.evidence["requirements"].items() if found != "enforced"]
    assert unproven == ["MON-14", "MON-16", "MON-23"]


def test_the_latest_release_breaks_two_rules_of_durability(loopx):
    cases = ("killed-commit[sqlite-poll-new-alone]", "racing-debits", "lease-expires")
    ran = loopx("2.1.1", "--store=sqlite", *(f"--scenario=durability/{case}" for case in cases))

    assert ran.status == 1
    assert ran.violated == {"DUR-01", "DUR-03"}
    assert ran.evidence["requirements"]["DUR-04"] == "enforced"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold a target")
@pytest.mark.parametrize("sweep", ["new-alone", "new-peer", "history-peer"])
def test_a_kill_in_a_short_gap_of_a_poll_is_found(loopx, sweep):
    case = f"durability/killed-commit[sqlite-poll-{sweep}]"
    ran = loopx("2.1.1", "--store", "sqlite", "--scenario", case)

    assert (ran.status, ran.violated) == (1, {"DUR-01"})
    assert "artifact_conflict" in ran.evidence["results"][0]["failure"]["got"]


@pytest.mark.parametrize(
    ("version", "stores"),
    [
        ("1.0.5", ["markdown"]),
        ("1.2.0", ["markdown", "file"]),
        ("1.2.2", ["markdown", "file", "sqlite"]),
        ("1.3.0", ["markdown", "file", "sqlite"]),
        ("1.4.2", ["markdown", "file", "sqlite"]),
        ("2.0.0", ["file", "sqlite"]),
    ],
)
def test_a_goal_can_be_made_on_every_declared_store(loopx, version, stores):
    ran = loopx(version, "--scenario", "monitor/rebind[*-monitor]")

    assert [(r["store"], r["outcome"]) for r in ran.evidence["results"]] == [
        (store, "passed") for store in stores
    ]


@pytest.mark.parametrize(("version", "status"), [("1.0.3", 1), ("1.1.0", 0)])
def test_the_explorers_counterexample_finds_the_real_defect(turnproof, version, status):
    saved = ROOT / "tests" / "fixtures" / "quiet-then-poll.json"

    ran = turnproof("replay", saved, f"--target=loopx=={version}", timeout=LIMIT_S)

    assert ran.status == status
    assert "MON-03" in ran.text
