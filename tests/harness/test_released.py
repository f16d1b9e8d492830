"""What was written for version 0.1 runs unchanged. Never edit these fixtures."""

import sys

from support import FIXTURES

RELEASED = FIXTURES / "released"


def test_an_adapter_with_its_baseline(turnproof):
    chosen = ("--scenario=monitor/rebind[memory-monitor]", f"--baseline={RELEASED}/baseline.toml")
    ran = turnproof("run", *chosen, "--", sys.executable, RELEASED / "adapter.py")
    assert (ran.status, ran.outcomes, ran.violated) == (0, {"known-failure"}, {"MON-20"})


def test_a_preset(turnproof):
    ran = turnproof("run", f"--target=acp:{RELEASED}/preset.toml", "--scenario=stop/gated-tool")
    assert (ran.status, ran.evidence["requirements"]["STOP-06"]) == (0, "enforced"), ran.text
