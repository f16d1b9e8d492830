"""A process tree on Windows: a Job Object, which ends its members when its last handle closes."""

import ctypes
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from ctypes.wintypes import HANDLE
from typing import Any

import psutil

assert sys.platform == "win32"

_SUSPENDED_IN_ITS_OWN_GROUP = 0x4 | subprocess.CREATE_NEW_PROCESS_GROUP
_ACCOUNTING, _EXTENDED_LIMITS = 1, 9
# The two structures, with only the field that is used: the limit flags, and the active count.
_KILL_ON_CLOSE = struct.pack("16xI", 0x2000).ljust(144 if sys.maxsize > 2**32 else 112, b"\0")
_ACTIVE_COUNT = struct.Struct("40xI4x")
_MAY_ASSIGN = 0x0101
_END_LIMIT_S = 10.0

_kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel32.CreateJobObjectW.restype = _kernel32.OpenProcess.restype = HANDLE


def start_enclosed(
    command: list[str], options: dict[str, Any]
) -> tuple["subprocess.Popen[bytes]", Callable[[], object]]:
    job = HANDLE(_call("CreateJobObjectW", None, None))
    _call("SetInformationJobObject", job, _EXTENDED_LIMITS, _KILL_ON_CLOSE, len(_KILL_ON_CLOSE))
    # Suspended, so that it can start nothing before it is in the job.
    process = subprocess.Popen(command, creationflags=_SUSPENDED_IN_ITS_OWN_GROUP, **options)
    try:
        member = HANDLE(_call("OpenProcess", _MAY_ASSIGN, False, process.pid))
        _call("AssignProcessToJobObject", job, member)
        _kernel32.CloseHandle(member)
        psutil.Process(process.pid).resume()
    except BaseException:
        process.kill()
        raise

    def end_the_rest() -> None:
        process.wait()
        _kernel32.TerminateJobObject(job, 1)
        deadline = time.monotonic() + _END_LIMIT_S
        while _members(job) and time.monotonic() < deadline:
            time.sleep(0.005)
        _kernel32.CloseHandle(job)

    warden = threading.Thread(target=end_the_rest, daemon=True)
    warden.start()

    def end_all() -> None:
        process.kill()
        warden.join()

    return process, end_all


def _members(job: HANDLE) -> int:
    counts = ctypes.create_string_buffer(_ACTIVE_COUNT.size)
    _kernel32.QueryInformationJobObject(job, _ACCOUNTING, counts, len(counts), None)
    return int(_ACTIVE_COUNT.unpack(counts.raw)[0])


def _call(function: str, *arguments: object) -> int:
    if result := getattr(_kernel32, function)(*arguments):
        return int(result)
    raise ctypes.WinError(ctypes.get_last_error())
