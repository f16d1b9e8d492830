"""What the catalogue finds in real agents. Each is installed into the tests' own, empty cache."""

import psutil
import pytest

from turnproof.process.sealing import can_seal
from turnproof.targets.acp.preset import SHIPPED, load_preset

pytestmark = pytest.mark.agents

FOUND = {
    "opencode": {"STOP-01", "STOP-02", "STOP-04", "STOP-09", "PROV-03", "ASK-07"},
    "gemini": {"STOP-12", "STOP-14", "HIST-04", "PROV-04", "PROV-08"},
}


@pytest.mark.parametrize("preset", FOUND)
def test_it_finds_the_same_and_leaves_no_process(turnproof, preset):
    assert can_seal(), "These run only with loopback alone."
    version = load_preset(SHIPPED / f"{preset}.toml").package.version
    mark = f"TURNPROOF_TREE_OF_{preset.upper()}"
    ran = turnproof("run", f"--target=acp:{preset}=={version}", env={mark: "1"}, timeout=3600)

    standings = ran.evidence["requirements"]
    assert ran.evidence["target"]["version"] == version
    assert {rule for rule, it in standings.items() if it == "violated"} == FOUND[preset]
    outcomes = [r["outcome"] for r in ran.evidence["results"] if r["outcome"] != "not-applicable"]
    assert outcomes.count("inconclusive") < len(outcomes) / 10
    everyone = psutil.process_iter(["environ", "cmdline"])
    assert [p.info["cmdline"] for p in everyone if mark in (p.info["environ"] or ())] == []
