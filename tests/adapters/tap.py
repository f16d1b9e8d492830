"""The reference's adapter, with every line in both directions copied to a file: `tap.py FILE`."""

import subprocess
import sys
import threading
from pathlib import Path


def relay(source, target):
    for line in source:
        log.write(line)
        target.write(line)
        target.flush()
    target.close()


command = sys.argv[2:] or [sys.executable, "-m", "turnproof_ref.surfaces.adapter"]
with Path(sys.argv[1]).open("ab", buffering=0) as log:
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    threading.Thread(target=relay, args=(sys.stdin.buffer, child.stdin), daemon=True).start()
    relay(child.stdout, sys.stdout.buffer)
