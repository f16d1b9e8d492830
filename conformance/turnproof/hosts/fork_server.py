"""The other side of `forking`: `fork_server SOCKET_FD`.

For each order it forks a keeper, which forks the program. The program then has its own streams,
folder and environment, and runs and exits as `python -m` would have it.
"""

import ctypes  # noqa: F401  (each keeper needs it)
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress

from turnproof.hosts import keeper

assert sys.platform != "win32"


def main() -> None:
    for name in os.environ["TURNPROOF_FORK_AFTER"].split():
        importlib.import_module(name)
    gc.freeze()  # or each fork would copy the pages that it searches
    signal.signal(signal.SIGCHLD, _reap)
    with socket.socket(fileno=int(sys.argv[1])) as owner:
        owner.setblocking(True)
        order, (*streams, ending, lifeline) = _next_order_in_a_fork(owner)
        (module, *arguments), folder, env, mark = json.loads(order)
        os.setsid()
        os.chdir(folder)
        owner.sendall(b"%d" % os.getpid())
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    keeper.adopt_orphans()
    root = os.fork()
    with suppress(OSError):  # both do it, so that it holds whichever goes on first
        os.setpgid(root, root)
    if root:
        status = keeper.keep(root, lifeline, mark)
        with suppress(OSError):
            os.write(ending, bytes([status]))
        os._exit(status)
    os.close(ending)
    os.close(lifeline)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


def _reap(*_: object) -> None:
    """If the signal were ignored instead, the forks' CPU time would be counted nowhere."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _next_order_in_a_fork(owner: socket.socket) -> tuple[bytes, list[int]]:
    while True:
        size, descriptors, *_ = socket.recv_fds(owner, 4, 5)
        if not size:
            os._exit(0)
        with owner.makefile("rb") as stream:  # no other order comes until this one is answered
            order = stream.read(int.from_bytes(size))
        if os.fork() == 0:
            return order, descriptors
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    main()
