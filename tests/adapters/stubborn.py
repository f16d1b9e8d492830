"""Processes that try to outlive their parent: `stubborn.py FOLDER root|parent|child`."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

COUNT = 4


def start(folder, role, *, detached=False, env=None):
    flags = subprocess.DETACHED_PROCESS if detached and sys.platform == "win32" else 0
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL) if detached else {}
    return subprocess.Popen(
        [sys.executable, __file__, str(folder), role],
        start_new_session=detached,
        creationflags=flags,
        env=env,
        **quiet,
    )


def report(folder):
    (Path(folder) / f"{os.getpid()}.pid").touch()


def start_descendants(folder):
    """With the caller these make COUNT: a child on our pipes, a detached one, and an orphan."""
    start(folder, "child")
    start(folder, "child", detached=True)
    start(folder, "parent", detached=True).wait()
    report(folder)
    while len(list(Path(folder).glob("*.pid"))) < COUNT:
        time.sleep(0.01)


if __name__ == "__main__":
    folder, role = sys.argv[1:]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if role == "parent":
        # On macOS an orphan that has also cleared its environment cannot be traced.
        cleared = {k: v for k, v in os.environ.items() if not k.startswith("TURNPROOF")}
        start(folder, "child", detached=True, env=None if sys.platform == "darwin" else cleared)
    elif role == "root":
        start_descendants(folder)
        print("ready", flush=True)
        sys.stdin.readline()
    else:
        report(folder)
        threading.Event().wait()
