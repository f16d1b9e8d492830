"""Each release with a public bug breaks a named rule, and the release without it does not."""

import shutil

import pytest

from known_bugs.bugs import judge, load_bugs
from known_bugs.releases import turnproof_on
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.sealing import can_seal
from turnproof_reports.saved import load_evidence

pytestmark = pytest.mark.known_bugs


@pytest.fixture(scope="session")
def evidence_of(request, tmp_path_factory):
    """Runs a release once in a session, however many bugs it has."""
    folder = request.config.getoption("evidence") or tmp_path_factory.mktemp("evidence")
    runs = {}

    def run(bug, release):
        option, parts = "--scenario" if bug.scenario else "--profile", []
        if request.config.getoption("quick"):
            profiles = sorted({load_catalogue().requirements[rule].profile for rule in bug.rules})
            parts = [bug.scenario] if bug.scenario else profiles
        out = folder.absolute() / "+".join([bug.name_of(release), *parts]).replace("/", "-")
        if out not in runs:
            if (out / "evidence.json").exists():
                shutil.rmtree(out)  # or a run that writes nothing would be judged by an old one
            limits = [f"{option}={part}" for part in parts]
            runs[out] = turnproof_on(bug, release, "run", f"--out={out}", *limits)
        assert (out / "evidence.json").exists(), runs[out].stdout + runs[out].stderr
        return load_evidence(out).report

    return run


@pytest.mark.parametrize(
    "bug",
    [
        pytest.param(bug, id=f"{'tuned' if bug.tuned else 'unseen'}-{name}")
        for name, bug in load_bugs().items()
    ],
)
def test_a_bug_is_caught_unless_it_is_listed_as_missed(bug, evidence_of):
    if bug.unavailable:
        pytest.skip(bug.unavailable)
    assert can_seal(), "These run only with loopback alone."
    assert set(bug.rules) <= set(load_catalogue().requirements), "The catalogue lacks a named rule."

    finding = judge(bug, *(evidence_of(bug, release) for release in bug.releases))

    assert finding.state == ("missed" if bug.missed else "caught"), finding.detail
