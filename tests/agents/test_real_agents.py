"""What the catalogue finds in real agents. `.ci/agents` gives them only loopback."""

import socket

import psutil
import pytest

pytestmark = pytest.mark.agents

FOUND = {
    ("opencode", "1.19.5"): {"STOP-01", "STOP-02", "STOP-04", "STOP-09", "PROV-03", "ASK-07"},
    ("gemini", "0.72.0"): {"STOP-12", "STOP-14", "HIST-04", "PROV-04", "PROV-08"},
}


@pytest.mark.parametrize("repeat", [1, 2, 3])
@pytest.mark.parametrize(("preset", "version"), FOUND)
def test_each_run_finds_the_same_and_leaves_no_process(turnproof, preset, version, repeat):
    names = [name for _, name in socket.if_nameindex()]
    assert [name for name in names if psutil.net_if_stats()[name].isup] == ["lo"]
    marked = {"TURNPROOF_TREE_OF_THIS_TEST": "1"}
    ran = turnproof("run", f"--target=acp:{preset}", env=marked, timeout=3600)

    standings = ran.evidence["requirements"]
    assert ran.evidence["target"]["version"] == version
    assert {rule for rule, it in standings.items() if it == "violated"} == FOUND[preset, version]
    outcomes = [r["outcome"] for r in ran.evidence["results"] if r["outcome"] != "not-applicable"]
    assert outcomes.count("inconclusive") < len(outcomes) / 10
    everyone = psutil.process_iter(["environ", "cmdline"])
    assert [
        p.info["cmdline"]
        for p in everyone
        if "TURNPROOF_TREE_OF_THIS_TEST" in (p.info["environ"] or ())
    ] == []
    print(
        f"{ran.evidence['duration_s']:.0f} s",
        [r["note"] for r in ran.evidence["results"] if r["note"]],
    )
