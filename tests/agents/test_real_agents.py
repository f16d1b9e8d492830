"""What the `stop` profile finds in real agents. `.ci/agents` gives them only loopback."""

import socket

import psutil
import pytest

pytestmark = pytest.mark.agents

FOUND = {
    ("opencode", "1.19.5"): {"STOP-01", "STOP-02", "STOP-04", "STOP-09"},
    ("gemini", "0.72.0"): set(),
}


@pytest.mark.parametrize("repeat", [1, 2, 3])
@pytest.mark.parametrize(("preset", "version"), FOUND)
def test_each_run_finds_the_same_and_leaves_no_process(turnproof, preset, version, repeat):
    names = [name for _, name in socket.if_nameindex()]
    assert [name for name in names if psutil.net_if_stats()[name].isup] == ["lo"]
    ran = turnproof("run", f"--target=acp:{preset}", env={"TURNPROOF_TREE_OF_THIS_TEST": "1"})

    standings = ran.evidence["requirements"]
    assert ran.evidence["target"]["version"] == version
    assert standings.pop("STOP-07") == "unproven"
    broken = FOUND[preset, version]
    assert standings == {rule: "violated" if rule in broken else "enforced" for rule in standings}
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
