"""Loopback alone, by a Linux network namespace: `sealing COMMAND...` runs the command so."""

import errno
import os
import socket
import struct
import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

_NEW_USER, _NEW_NET = 0x10000000, 0x40000000
_SET_FLAGS, _UP_AND_LOOPBACK = 0x8914, 0x49
_THREADS_END_WITHIN_S = 5.0


def is_sealed() -> bool:
    """It goes by what is there, so it also holds within a namespace of the user's own."""
    if sys.platform != "linux":
        return False
    import psutil  # not at the top: as a launcher, this file may have no home to find it in

    return [name for name, card in psutil.net_if_stats().items() if card.isup] == ["lo"]


@cache
def can_seal() -> bool:
    import subprocess

    if sys.platform != "linux" or is_sealed():
        return is_sealed()
    trial = subprocess.run(sealed([]), capture_output=True, stdin=subprocess.DEVNULL, check=False)
    return trial.returncode == 0


def sealed(command: Sequence[str]) -> list[str]:
    return list(command) if is_sealed() else [sys.executable, "-P", "-S", __file__, *command]


def seal() -> None:
    """Leaves only loopback to this process and all that it starts, or raises OSError."""
    if not is_sealed():
        _enter_a_namespace()


def _enter_a_namespace() -> None:
    if sys.platform != "linux":
        raise OSError("only Linux has network namespaces")
    import fcntl

    user, group = os.getuid(), os.getgid()
    try:
        _unshare(_NEW_NET)  # root needs no more, and so keeps its rights to others' files
    except PermissionError:
        _unshare(_NEW_USER | _NEW_NET)
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_LOOPBACK))


def _unshare(flags: int) -> None:
    """Linux refuses a new user namespace while a second thread is still ending."""
    import ctypes

    libc, deadline = ctypes.CDLL(None, use_errno=True), time.monotonic() + _THREADS_END_WITHIN_S
    while libc.unshare(flags) != 0:
        if (number := ctypes.get_errno()) != errno.EINVAL or time.monotonic() > deadline:
            raise OSError(number, f"no network namespace: {os.strerror(number)}")
        time.sleep(0.01)


if __name__ == "__main__":
    _enter_a_namespace()
    if sys.argv[1:]:
        os.execvp(sys.argv[1], sys.argv[1:])
