"""The example on the OpenAI Agents SDK, with routes and tools of its own."""

import pytest

from support import ROOT, found_in, noted_in
from turnproof.clients.own.client import OwnServerFile

pytestmark = pytest.mark.frameworks
EXAMPLE = ROOT / "examples" / "server"


def test_the_example_breaks_the_rules_in_its_notes(turnproof):
    target = f"--target=server:{EXAMPLE / 'server.toml'}"
    ran = turnproof("run", target, "--scenario=*/each-tool*", timeout=3600)
    certain, racy = noted_in(OwnServerFile.load(EXAMPLE / "server.toml"))
    assert found_in(ran) - racy == certain


def test_the_mended_example_passes(turnproof):
    ran = turnproof("run", f"--target=server:{EXAMPLE / 'server-fixed.toml'}", timeout=3600)
    assert ran.status == 0, ran.text
