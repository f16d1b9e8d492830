"""`python -m turnproof.adapters.acp PRESET_FILE AGENT_COMMAND...`"""

import sys
from pathlib import Path

from turnproof.adapters.acp.adapter import Adapter
from turnproof.adapters.acp.preset import load_preset
from turnproof.protocol import serve

serve(Adapter(load_preset(Path(sys.argv[1])), sys.argv[2:]))
