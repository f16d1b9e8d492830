"""`python -m turnproof.targets.ag_ui FILE START_LIMIT_S SERVER_COMMAND...`"""

import sys
from pathlib import Path

from turnproof.protocol import serve
from turnproof.targets.ag_ui.adapter import AgUiAdapter
from turnproof.targets.ag_ui.file import load_file

path, start_limit_s, *command = sys.argv[1:]
file = load_file(Path(path), is_a_draft=True)
serve(AgUiAdapter(file, Path(path).parent, command, float(start_limit_s)))
