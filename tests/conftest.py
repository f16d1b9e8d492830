import gc
import json
import os
import shutil
import sys

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support", "users_project")

from support import ADAPTERS, Outcome, run_ours  # noqa: E402
from turnproof.runner.machine import default_workers  # noqa: E402

gc.set_threshold(50_000)  # as in the commands, since the SDKs and the tests make many objects
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a time limit to run out."""
    return default_workers()


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, request, tmp_path_factory):
    """PYTHONUNBUFFERED would hide a missing flush, and CI would hide the progress bar."""
    for name in ("PYTHONUNBUFFERED", "CI", "NO_COLOR", "TURNPROOF_POSTGRES_DSN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DOCKER_HOST", "tcp://127.0.0.1:9")  # closed, so no test finds an engine
    markers = {marker.name for marker in request.node.iter_markers()}
    if markers.isdisjoint({"agents", "frameworks", "known_bugs", "variants"}):
        monkeypatch.setenv("TURNPROOF_WATCH_S", "0.1")  # the tests of the watch set their own
    if markers.isdisjoint({"known_bugs", "loopx"}):
        monkeypatch.setenv("TURNPROOF_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def turnproof(tmp_path):
    """Runs the real command in the test's folder."""

    def run(*arguments, env=None, cwd=tmp_path, timeout=300):
        env = os.environ | (env or {})
        done = run_ours("turnproof", *arguments, cwd=cwd, env=env, timeout=timeout)
        return Outcome(done, tmp_path / "turnproof-evidence")

    return run


@pytest.fixture
def small_agent(turnproof, tmp_path):
    """Runs those scenarios on `adapters/small_agent.py`, with those habits."""
    if sys.platform == "win32":
        pytest.skip("the agent needs POSIX")

    def run(habits, *scenarios, more=(), has=("conversations",), words=("run",), env=None):
        command = ["{python}", str(ADAPTERS / "small_agent.py"), "{{model_url}}", *habits.split()]
        (tmp_path / "small.toml").write_text(
            f"command = {json.dumps(command)}\n"
            f'shell-tool = {{ name = "sh" }}\ncapabilities = {list(has)}\n'
        )
        chosen = [f"--scenario={each}" for each in scenarios]
        flags = ["--target=acp:small.toml", "--timeout-scale=0.2", *chosen, *more]
        return turnproof(*words, *flags, env=env)

    return run


@pytest.fixture(scope="session")
def cluster():
    from turnproof.hosts.postgres.cluster import Cluster, programs_folder

    if programs_folder() is None:
        assert not os.environ.get("TURNPROOF_TEST_NEEDS_POSTGRES"), "PostgreSQL is not installed."
        pytest.skip("needs PostgreSQL's initdb")
    with Cluster(programs_folder()) as running:
        yield running


@pytest.fixture
def postgres(cluster, monkeypatch):
    monkeypatch.setenv("TURNPROOF_POSTGRES_DSN", cluster.dsn)
    return cluster


@pytest.fixture(params=["markdown", "file", "sqlite", "postgres"])
def any_store(request):
    if request.param == "postgres":
        request.getfixturevalue("postgres")
    return request.param


@pytest.fixture
def chromium():
    from playwright.sync_api import sync_playwright

    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "Install Chromium, or set CHROMIUM to its executable."
    offline = [
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *("--disable-quic", "--no-first-run"),
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=offline)
