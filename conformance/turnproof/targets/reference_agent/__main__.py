"""The ACP adapter, with the preset of `turnproof-ref agent`."""

import os
import sys

from msgspec.structs import replace

from turnproof.protocol import serve
from turnproof.targets.acp.adapter import AcpAdapter
from turnproof.targets.acp.preset import load_preset
from turnproof.targets.reference_agent.target import PRESET

preset = load_preset(PRESET)
# With its scratch home it could not find a user's install, nor a mutant's copy.
preset = replace(preset, env=preset.env | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))})
serve(AcpAdapter(preset, [sys.executable, *preset.command[1:]]))
