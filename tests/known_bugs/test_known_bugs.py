"""Each release with a public bug breaks a named rule, and the release without it does not."""

import shutil

import pytest

from known_bugs.bugs import cases_that_show, judge, load_bugs
from known_bugs.releases import turnproof_on
from turnproof.catalogue.loading import load_catalogue
from turnproof.hosts.sealing import can_seal
from turnproof_reports.saved import load_evidence

pytestmark = pytest.mark.known_bugs


@pytest.fixture
def evidence_of(request, tmp_path):
    folder = (request.config.getoption("evidence") or tmp_path).absolute()

    def run(name, side, *limits, **options):
        bug, out = load_bugs()[name], folder / name / side
        shutil.rmtree(out, ignore_errors=True)  # or an old run could be judged for a new one
        release = bug.having if side == "with" else bug.without
        text = turnproof_on(bug, release, "run", f"--out={out}", *limits, **options)
        assert (out / "evidence.json").exists(), text
        return load_evidence(out).report

    return run


def quick_limits(bug):
    about_it = [n for n, it in load_catalogue().scenarios.items() if {*it.rules} & {*bug.rules}]
    return [f"--scenario={name}" for name in ([bug.scenario] if bug.scenario else about_it)]


@pytest.mark.parametrize(
    ("name", "bug"),
    [
        pytest.param(name, bug, id=f"{'tuned' if bug.tuned else 'unseen'}-{name}")
        for name, bug in load_bugs().items()
    ],
)
def test_a_bug_is_caught_unless_it_is_listed_as_missed(name, bug, evidence_of, request):
    if bug.unavailable:
        pytest.skip(bug.unavailable)
    assert can_seal(), "These run only with loopback alone."
    assert set(bug.rules) <= set(load_catalogue().requirements), "The catalogue lacks a named rule."

    if request.config.getoption("quick"):
        having = evidence_of(name, "with", *quick_limits(bug))
    else:
        having = evidence_of(name, "with", until=bug.is_shown_by)
    cases = [f"--scenario={case}" for case in cases_that_show(bug, having)]
    without = evidence_of(name, "without", *cases) if cases and bug.without else None

    finding = judge(bug, having, without)
    assert finding.state == ("missed" if bug.missed else "caught"), finding.detail
