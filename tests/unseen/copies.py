"""Copies of the agent in `agent/`, with one of its designs and perhaps a fault."""

import tomllib
from pathlib import Path

from turnproof.base.scratch import copy_folder

HERE = Path(__file__).parent
DESIGNS = ("steady", "eager", "strict", "hosted", "patient")


def faults_in(file):
    return tomllib.loads(Path(file).read_text("utf-8"))["fault"]


def preset_for(folder, design, edits=()):
    """Writes the copy into the folder, and gives its preset."""
    copy_folder(HERE / "agent", folder / "agent")
    for edit in edits:
        text = (folder / edit["file"]).read_text("utf-8")
        assert text.count(edit["old"]) == 1, edit
        (folder / edit["file"]).write_text(text.replace(edit["old"], edit["new"]), "utf-8")
    preset = (HERE / "preset.toml").read_text("utf-8").replace('"steady"', f'"{design}"')
    if design == "hosted":
        preset = preset.replace("capabilities = [", 'capabilities = ["client-tools", ')
    (folder / "preset.toml").write_text(preset, "utf-8")
    return folder / "preset.toml"
