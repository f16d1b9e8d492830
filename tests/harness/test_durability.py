"""Crash sweeps with and without the target's help, and the PostgreSQL server of a run."""

import json
import os
import re
import sys

import pytest

from support import ADAPTERS, ROOT, Outcome, adapter, run_program
from turnproof.base.redaction import without_addressed_passwords, without_secrets

ONE_SWEEP = "--scenario=durability/killed-commit[file-poll-new-alone]"
HOLD, MISSED = "hold the target", "name the gaps"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can hold a target")


def noted(ran, start):
    steps = json.loads((ran.out / ran.evidence["results"][0]["trace"]).read_bytes())["steps"]
    return [step["answer"] for step in steps if step["call"].startswith(start)]


def kills(ran):
    return noted(ran, "kill ")


@pytest.fixture
def watching(tmp_path):
    """Runs turnproof where it cannot hold a target."""

    def run(*arguments):
        forbid = [ADAPTERS / "no_ptrace.py"] if sys.platform == "linux" else []
        done = run_program([sys.executable, *forbid, "-m", "turnproof", *arguments], cwd=tmp_path)
        return Outcome(done, tmp_path / "turnproof-evidence")

    return run


def test_named_crash_points_are_swept_exactly(turnproof):
    ran = turnproof("run", ONE_SWEEP)
    assert ran.status == 0
    assert kills(ran) == ["landed at head-drafted", "landed at head-replaced"]
    assert ran.evidence["results"][0]["note"] == "2 of 2 kills landed inside the commit."


@on_linux
@pytest.mark.parametrize(
    ("flaw", "gap"),
    [
        ("empty-note", "note is created"),
        ("torn-note", "note is written"),
        ("empty-lock", "note.lock is created"),
        ("empty-journal", r"journal/\w+ is created"),
    ],
)
def test_a_gap_of_microseconds_is_hit(turnproof, flaw, gap):
    ran = turnproof("run", ONE_SWEEP, *adapter("short_gaps", flaw))
    assert (ran.status, ran.violated) == (1, {"DUR-01"})
    assert f"cannot get past the {flaw}" in ran.text
    assert re.fullmatch(f"landed after {gap}", kills(ran)[-1])


@on_linux
def test_the_twin_that_recovers_passes_with_a_kill_in_every_gap(turnproof):
    ran = turnproof("run", ONE_SWEEP, *adapter("short_gaps", "recovers"))
    assert (ran.status, noted(ran, MISSED)) == (0, [])
    assert ran.evidence["results"][0]["note"] == "7 of 12 kills landed inside the commit."


@on_linux
@pytest.mark.parametrize(
    ("manner", "why"),
    [("mapped", "mapped changed with no call"), ("untraceable", "the traced call failed")],
)
def test_a_target_that_cannot_be_followed_is_watched(turnproof, manner, why):
    ran = turnproof("run", ONE_SWEEP, *adapter("short_gaps", manner))
    assert why in noted(ran, HOLD)[0]
    assert (ran.violated, bool(kills(ran))) == (set(), True)


def test_a_watcher_kills_inside_a_commit_and_says_that_it_is_a_sample(watching):
    ran = watching("run", ONE_SWEEP, *adapter("ledger", "careful"))
    assert ran.status == 0
    assert any("t*.intent is" in kill and "still to be written" in kill for kill in kills(ran))
    assert noted(ran, HOLD)[0].startswith("not possible")
    assert "could not be held" in ran.evidence["results"][0]["note"]


def test_a_watcher_finds_a_commit_that_is_not_atomic(watching):
    ran = watching("run", ONE_SWEEP, *adapter("ledger", "careless"))
    assert (ran.status, ran.violated) == (1, {"DUR-01"})


@pytest.mark.parametrize("way", ["turnproof", "watching"])
def test_a_gap_that_no_kill_hit_is_named(request, way):
    ran = request.getfixturevalue(way)("run", ONE_SWEEP, *adapter("ledger", "forgetful"))
    [missed] = noted(ran, MISSED)
    assert "after first-time is created" in missed
    assert "that no kill hit" in ran.evidence["results"][0]["note"]


def test_a_quota_that_stops_nobody_shows_no_double_debit(turnproof):
    case = "--scenario=durability/killed-debit[file]"
    ran = turnproof("run", case, *adapter("lax", "no-quota"))
    ran.explains(3, "admits a third Turn")


@pytest.mark.parametrize(
    ("flaw", "case", "rule"),
    [
        ("loses-a-todo", "killed-commit[file-poll-new-alone]", "DUR-02"),
        ("loses-a-todo", "killed-after-answer[file-guard]", "DUR-02"),
        ("successor-twice", "killed-commit[file-poll-new-alone]", "DUR-01"),
    ],
)
def test_what_a_kill_loses_or_doubles_on_a_new_goal_is_seen(turnproof, flaw, case, rule):
    ran = turnproof("run", f"--scenario=durability/{case}", *adapter("lax", flaw))
    assert (ran.status, ran.violated) == (1, {rule})


def test_a_peer_that_may_not_poll_still_writes_before_the_retry(turnproof):
    case = "--scenario=durability/killed-commit[file-poll-new-peer]"
    ran = turnproof("run", case, *adapter("lax", "work-first"))
    assert ran.violated == {"DUR-01"}
    assert "somebody else has written since" in ran.text
    assert noted(ran, "writeback")


def test_a_sweep_that_never_lands_in_a_commit_proves_nothing(turnproof):
    pinned = "--catalogue-version=3"  # or the poll that it has lost would decide
    ran = turnproof("run", ONE_SWEEP, pinned, *adapter("ledger", "writes-nothing"))
    ran.explains(3, "landed inside the commit", "crash-points")
    assert ran.evidence["requirements"]["DUR-01"] == "unproven"


def test_operations_of_a_profile_that_is_not_declared_do_not_apply(turnproof):
    ran = turnproof("run", "--target=reference-cli", "--scenario=durability/racing-sends")
    ran.explains(3, "does not declare the profile interactive")


def test_the_explorer_kills_inside_commits(turnproof):
    explore = ("explore", "--profile=durability", "--store=sqlite", "--seed=1")
    assert turnproof(*explore, "--steps=150").status == 0
    found = turnproof(*explore, "--mutant=rows-commit-one-by-one")
    assert (found.status, "killed_at" in found.text) == (1, True)
    assert turnproof("replay", "turnproof-explore").status == 0


def test_the_soak_run_in_small(any_store):
    flags = [f"--store={any_store}", "--kills=6", "--processes=4", "--operations=40"]
    done = run_program([sys.executable, ROOT / "tests" / "soak" / "run.py", *flags])
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_case_has_a_schema_that_goes_with_it_and_no_password_is_kept(turnproof, postgres):
    import psycopg

    password = postgres.dsn.split(":")[2].partition("@")[0]
    leaky = adapter("tampered", "leaks-address", postgres.dsn)
    ran = turnproof("run", "--store=postgres", "--scenario=monitor/rebind", *leaky)

    assert ran.outcomes == {"inconclusive"}
    kept = b"".join(path.read_bytes() for path in ran.out.rglob("*") if path.is_file()).decode()
    assert "turnproof:***@" in kept
    assert password not in kept + ran.text
    traces = [json.loads(path.read_bytes()) for path in (ran.out / "cases").iterdir()]
    schemas = {trace["steps"][0]["request"]["schema"] for trace in traces}
    assert len(schemas) == 2
    with psycopg.connect(postgres.dsn) as database:
        assert not schemas & {n for (n,) in database.execute("SELECT nspname FROM pg_namespace")}


@pytest.mark.parametrize(
    ("dsn", "password"),
    [
        ("postgresql://me:s%40cret@host/db", "s@cret"),
        ("postgres://host/db?user=me&password=secret&sslmode=require", "secret"),
        (r"host=h password = 'it\'s secret' user=me", "it's secret"),
    ],
)
def test_a_password_is_hidden_in_every_spelling(monkeypatch, dsn, password):
    monkeypatch.setenv("TURNPROOF_POSTGRES_DSN", dsn)
    assert without_secrets(f"tried {password} on {dsn}").count("cret") == 0
    assert "cret" not in without_addressed_passwords(dsn)


def test_with_no_server_the_run_is_inconclusive(monkeypatch):
    from turnproof.base.errors import Inconclusive
    from turnproof.hosts.postgres import server
    from turnproof.protocol import Identity, Store

    pytest.importorskip("psycopg")
    monkeypatch.setattr(server, "programs_folder", lambda: None)
    stores = (Store(name="big", postgres=True),)
    identity = Identity(protocol=1, name="x", version="1", profiles=(), stores=stores)
    with (
        pytest.raises(Inconclusive, match="no PostgreSQL to use"),
        server.server_for(identity, ["big"], print),
    ):
        pass
    assert "TURNPROOF_POSTGRES_DSN" not in os.environ


def test_a_server_that_refuses_the_password_is_inconclusive(turnproof, postgres):
    env = {"TURNPROOF_POSTGRES_DSN": postgres.dsn.replace("turnproof:", "turnproof:wrong")}
    ran = turnproof("run", "--store=postgres", "--scenario=monitor/rebind", env=env)
    ran.explains(3, "authentication failed", "TURNPROOF_POSTGRES_DSN")
