"""A release in small. Its Windows and macOS folders are fixtures, made from a run on this machine,
and its reviews are a test's, under a throwaway key."""

import json
import shutil
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from support import Outcome, run_ours, run_program
from turnproof.base.scratch import copy_folder
from turnproof_reports import folder
from turnproof_reports.evidence import Platform
from turnproof_reports.publish import evidence_files
from turnproof_reports.saved import load_evidence

PLATFORMS = {"windows": "x86_64", "macos": "arm64", "linux": "x86_64"}
ADAPTER = """
import sys
sys.path.insert(0, "")
from msgspec.structs import replace
from turnproof import protocol
from turnproof_ref.surfaces.adapter import Adapter

class Small(Adapter):
    def hello(self, call):
        stores = (protocol.Store(name="sqlite", capabilities=tuple(sys.argv[1:])),)
        return replace(super().hello(call), name="fixture", profiles=("acme",), stores=stores)

protocol.serve(Small(through_cli=False))
"""
RULES = """
from turnproof.journey import Goal, Requirement, rule, scenario

REQUIREMENTS = [
    Requirement("ACME-01", "acme", "A guard binds a due Monitor.", title="Due work is bound"),
    Requirement("ACME-02", "acme", "A quota of one admits a Turn.", capability="quota-limit"),
]

@scenario("acme/binds", ["once", "again"])
def binds(goal: Goal, _):
    monitor = goal.add_monitor(due=True)
    with rule("ACME-01"):
        assert goal.guard("t1").bound == monitor

@scenario("acme/admits", quota=1)
def admits(goal: Goal):
    goal.add_task()
    with rule("ACME-02"):
        assert goal.guard("t1").may_work
"""
MUTANT = """defect = "No Todo is ever ready."
breaks = ["ACME-01", "ACME-02"]
function = "next_todo"
find = "return min(ready,"
replace = "return min({ready},"
"""
POLICY = """targets = ["fixture"]
profiles = ["acme"]
signers = "signers"
watches = ["screen"]
checks = [{ name = "feel", ask = "Is it pleasant?", scenarios = ["acme/binds"] }]
"""
PASS = "n\npass\nA test's answer, and no person's.\nno terminal\n"


class Release:
    def __init__(self, path, keys):
        self.path = path
        self.keys = keys
        """Where ssh-keygen made them. On Windows a copy has an access list that it refuses."""

    def turnproof(self, *arguments, typed=""):
        return Outcome(run_ours("turnproof", *arguments, cwd=self.path, typed=typed), self.path)

    def build(self, screen="first", rest="first"):
        with zipfile.ZipFile(self.path / "app.pyz", "w") as archive:
            for name, text in [("__main__.py", ADAPTER), ("screen/a", screen), ("rest", rest)]:
                archive.writestr(zipfile.ZipInfo(name), text)

    def run(self, *flags, capabilities=("quota-limit",), verb="run", out="run"):
        target = ("--", sys.executable, self.path / "app.pyz", *capabilities)
        common = ("-n1", "--add-catalogue=rules", "--artifact=app.pyz", f"--out={out}")
        return self.turnproof(verb, *common, *flags, *target)

    def qualify(self, *flags, only=PLATFORMS, **options):
        self.run(*flags, **options)
        for system in only:
            self.as_if_on(system)

    def as_if_on(self, system, change=lambda evidence: None, wine=False, *, run="run", out=None):
        saved = load_evidence(self.path / run)
        platform = Platform(os=system, arch=PLATFORMS[system], python="fixture", wine=wine)
        evidence = replace(saved.report, platform=platform, command="A TEST'S FIXTURE")
        change(evidence)
        folder.write(
            self.path / (out or f"evidence/{system}"), evidence_files(evidence, saved.traces)
        )

    def mutate(self, ready="[]"):
        (self.path / "rules" / "mutants" / "idle.toml").write_text(MUTANT.format(ready=ready))
        return self.run("--source=source", verb="mutants", out="evidence/mutants")

    def review(self, typed=PASS, *flags, key="key"):
        return self.turnproof("review", "evidence", f"--key={self.keys / key}", *flags, typed=typed)

    def gate(self, *folders, flags=("--artifact=app.pyz",)):
        folders = folders or [
            name for name in ("evidence", "turnproof-reviews") if (self.path / name).exists()
        ]
        ran = self.turnproof("gate", *flags, *folders)
        assert ran.status in (0, 1), ran.text
        release = json.loads((self.path / "turnproof-release" / "release.json").read_bytes())
        assert (release["gate"] == "open") == (ran.status == 0) == (not release["reasons"])
        assert all(reason["command"].startswith("turnproof ") for reason in release["reasons"])
        kinds = {reason["kind"] for reason in release["reasons"]}
        return SimpleNamespace(kinds=kinds, text=ran.text, release=release)

    def add_to_policy(self, text):
        with (self.path / "turnproof-policy.toml").open("a") as policy:
            policy.write(text)


@pytest.fixture(scope="session")
def qualified(tmp_path_factory):
    import turnproof_ref

    if shutil.which("ssh-keygen") is None:
        pytest.skip("needs ssh-keygen")
    release = Release(path := tmp_path_factory.mktemp("release"), keys=path)
    (path / "rules" / "mutants").mkdir(parents=True)
    (path / "rules" / "acme.py").write_text(RULES)
    (path / "turnproof-policy.toml").write_text(POLICY)
    # The adapter runs in the copy of this folder, and so imports the copy of the package.
    copy_folder(Path(turnproof_ref.__file__).parent, path / "source" / "turnproof_ref")
    for key in ("key", "stranger"):
        run_program(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path / key])
    (path / "signers").write_text(f"test-key {(path / 'key.pub').read_text()}")
    release.build()
    mutated = release.mutate()
    assert mutated.status == 0, mutated.text
    release.qualify()
    reviewed = release.review()
    assert reviewed.status == 0, reviewed.text
    return path


@pytest.fixture
def release(qualified, tmp_path):
    """Complete, so that the gate is open until a test spoils it."""
    return Release(copy_folder(qualified, tmp_path / "release"), keys=qualified)
