"""`python -m turnproof.adapters.loopx NODE_FOLDER LOOPX_COMMAND...`"""

import sys

from turnproof.adapters.loopx.adapter import Adapter
from turnproof.protocol import serve

serve(Adapter(node_folder=sys.argv[1], program=sys.argv[2:]))
