"""`python -m turnproof.clients CLASS FILE COMMAND...` serves a client as an adapter process."""

import sys

from turnproof.clients.serving import serve_client

serve_client(sys.argv[1:])
