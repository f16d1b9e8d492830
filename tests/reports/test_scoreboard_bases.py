"""Which provider a scoreboard links to, when its targets use different formats."""

import dataclasses

import pytest
from msgspec.structs import replace

from support import ROOT
from turnproof_reports.evidence import Basis
from turnproof_reports.saved import load_evidence
from turnproof_reports.scoreboard import scoreboard_of


@pytest.mark.parametrize(("other", "link"), [("https://a", "https://a"), ("https://b", None)])
def test_a_provider_is_linked_only_if_it_is_that_of_every_target(other, link):
    run = load_evidence(ROOT / "tests/fixtures/evidence/format-1")
    rule = next(iter(run.report.requirements))
    bases = [{rule: Basis("provider", each)} for each in ("https://a", other)]
    runs = [dataclasses.replace(run, report=replace(run.report, rule_bases=it)) for it in bases]

    assert scoreboard_of(runs).bases[rule] == Basis("provider", link)
