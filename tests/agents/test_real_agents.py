"""What the catalogue finds in real software. Each target's file has a note for each finding."""

import psutil
import pytest

from support import found_in, noted_in
from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.hosts.sealing import can_seal

pytestmark = pytest.mark.agents


NOTED = sorted(path.stem for path in SHIPPED.glob("*.toml") if load_preset(path).notes)


@pytest.mark.parametrize("name", NOTED)
def test_from_an_empty_cache_it_finds_the_same_and_leaves_no_process(turnproof, name):
    assert can_seal(), "These run only with loopback alone."
    preset, mark = load_preset(SHIPPED / f"{name}.toml"), f"TURNPROOF_TREE_OF_{name.upper()}"
    target = f"--target=acp:{name}=={preset.package.version}"
    ran = turnproof("run", target, env={mark: "1"}, timeout=3600)

    certain, racy = noted_in(preset)
    assert found_in(ran) - racy == certain
    everyone = psutil.process_iter(["environ", "cmdline"])
    assert [p.info["cmdline"] for p in everyone if mark in (p.info["environ"] or ())] == []
