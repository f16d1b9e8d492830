"""Facts about the machine on which a run is made."""

import os
import platform
import sys

from turnproof_reports.evidence import Platform

_SYSTEMS = {"win32": "windows", "darwin": "macos"}
_ARCHITECTURES = {"amd64": "x86_64", "aarch64": "arm64"}
_MOST_DEFAULT_WORKERS = 8


def this_platform() -> Platform:
    machine = platform.machine().lower()
    return Platform(
        os=_SYSTEMS.get(sys.platform, sys.platform),
        arch=_ARCHITECTURES.get(machine, machine),
        python=platform.python_version(),
        wine=_under_wine(),
    )


def default_workers(*, mostly_waiting: bool = False) -> int:
    """More than there are cores, since a case that only waits uses none."""
    cores = os.cpu_count() or 1
    if sys.platform == "linux":
        cores = len(os.sched_getaffinity(0))
    return min(2 * cores if mostly_waiting else cores + 1, _MOST_DEFAULT_WORKERS)


def _under_wine() -> bool:
    if sys.platform == "win32":
        import ctypes

        return hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
    return False
