"""What the catalogue finds in real terminal programs, and that we read their screens rightly."""

import json
import shutil
from pathlib import Path

import psutil
import pytest

from support import found_in, noted_in, run_program
from turnproof.clients.terminal.emulator import Emulator
from turnproof.clients.terminal.preset import SHIPPED, load_preset
from turnproof.hosts.sealing import can_seal

pytestmark = pytest.mark.agents

PRESETS = {path.stem: load_preset(path) for path in sorted(SHIPPED.glob("*.toml"))}
XTERM = ["@xterm/headless@6.0.0", "@xterm/addon-unicode11@0.9.0"]


def screens_in(cast):
    head, *events = map(json.loads, cast.read_text("utf-8").splitlines())
    emulator = Emulator(head["width"], head["height"])
    for _, kind, text in [*events, (0, "i", "")]:
        if kind == "o":
            emulator.feed(text.encode())
        elif kind == "r":
            emulator.resize(*map(int, text.split("x")))
        elif kind == "i":
            yield emulator.lines()


def differences_from_xterm(casts, folder):
    """Gives how many screens were compared, and those that differ."""
    quiet = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund"]
    run_program([shutil.which("npm"), "install", f"--prefix={folder}", *quiet, *XTERM])
    script = shutil.copy(Path(__file__).with_name("xterm.mjs"), folder)
    theirs = json.loads(run_program([shutil.which("node"), script, *map(str, casts)]).stdout)
    pairs = [
        (cast, ours, other)
        for cast in casts
        for ours, other in zip(screens_in(cast), theirs[str(cast)], strict=True)
    ]
    return len(pairs), [each for each in pairs if each[1] != each[2]]


@pytest.mark.parametrize("name", PRESETS)
def test_from_an_empty_cache_it_finds_the_same_and_leaves_no_process(turnproof, tmp_path, name):
    assert can_seal(), "These run only with loopback alone."
    preset, mark = PRESETS[name], f"TURNPROOF_TREE_OF_{name.upper()}"
    pinned = f"=={preset.package.version}" if preset.package else ""
    ran = turnproof("run", f"--target=terminal:{name}{pinned}", env={mark: "1"}, timeout=4 * 3600)

    certain, racy = noted_in(preset)
    assert found_in(ran) - racy == certain
    everyone = psutil.process_iter(["environ", "cmdline"])
    assert [p.info["cmdline"] for p in everyone if mark in (p.info["environ"] or ())] == []
    casts = sorted(ran.out.glob("cases/*.cast"))
    if casts or certain:  # only a case that does not pass keeps its recording
        compared, different = differences_from_xterm(casts, tmp_path)
        assert compared > len(casts)
        assert different == []
