"""`python -m turnproof.targets.acp PRESET_FILE AGENT_COMMAND...`"""

import sys
from pathlib import Path

from turnproof.protocol import serve
from turnproof.targets.acp.adapter import AcpAdapter
from turnproof.targets.acp.preset import load_preset

serve(AcpAdapter(load_preset(Path(sys.argv[1]), is_a_draft=True), sys.argv[2:]))
