import sys

from turnproof import protocol
from turnproof_ref.surfaces.adapter import Adapter

protocol.serve(Adapter(through_cli="--cli" in sys.argv[1:]))
