import sys

from turnproof_ref.surfaces.adapter import serve_protocol

serve_protocol(through_cli="--cli" in sys.argv[1:])
