"""The named points within a commit, at which a crash test can have this process wait for its kill.

With TURNPROOF_REF_TRAP set to `N:FILE`, each point that is passed adds its name to FILE, and the
process stops for good at the one that makes the Nth line. With 0 it never stops.
"""

import os
import threading
from pathlib import Path

TRAP = "TURNPROOF_REF_TRAP"


def passing(point: str) -> None:
    if trap := os.environ.get(TRAP):
        stop_at, _, name = trap.partition(":")
        with Path(name).open("ab") as file:
            file.write(f"{point}\n".encode())
        if str(Path(name).read_bytes().count(b"\n")) == stop_at:
            threading.Event().wait()
