"""A command in a Windows pseudo console, or ConPTY. Only `relay.py` uses it."""

import _winapi
import ctypes
import msvcrt
import os
import subprocess
import sys
import threading
from ctypes import byref, wintypes

assert sys.platform == "win32"

_ATTRIBUTE_PSEUDO_CONSOLE, _EXTENDED_STARTUP_INFO = 0x00020016, 0x00080000
_kernel = ctypes.WinDLL("kernel32", use_last_error=True)


class _StartupInfo(ctypes.Structure):
    _fields_ = (
        ("size", wintypes.DWORD),
        ("names", ctypes.c_void_p * 3),
        ("window", wintypes.DWORD * 7),
        ("flags", wintypes.DWORD),
        ("reserved", wintypes.WORD * 2),
        ("handles", ctypes.c_void_p * 4),
        ("attributes", ctypes.c_void_p),
    )


class PseudoConsole:
    def __init__(self, columns: int, rows: int, command: list[str]) -> None:
        (its_input, keys), (output, its_output) = os.pipe(), os.pipe()
        self.keys, self.output = os.fdopen(keys, "wb", 0), os.fdopen(output, "rb", 0)
        self._handle, self._closing = wintypes.HANDLE(), threading.Lock()
        ends = [wintypes.HANDLE(msvcrt.get_osfhandle(each)) for each in (its_input, its_output)]
        if error := _kernel.CreatePseudoConsole(
            columns | rows << 16, *ends, 0, byref(self._handle)
        ):
            raise ctypes.WinError(error)
        os.close(its_input)
        os.close(its_output)

        size = ctypes.c_size_t()
        _kernel.InitializeProcThreadAttributeList(None, 1, 0, byref(size))
        attributes = ctypes.create_string_buffer(size.value)
        _kernel.InitializeProcThreadAttributeList(attributes, 1, 0, byref(size))
        kind, length = map(
            ctypes.c_size_t, (_ATTRIBUTE_PSEUDO_CONSOLE, ctypes.sizeof(self._handle))
        )
        _kernel.UpdateProcThreadAttribute(attributes, 0, kind, self._handle, length, None, None)
        # With standard handles that are empty it takes the console's, and not our pipes.
        startup = _StartupInfo(ctypes.sizeof(_StartupInfo), flags=_winapi.STARTF_USESTDHANDLES)
        startup.attributes = ctypes.addressof(attributes)
        line = ctypes.create_unicode_buffer(subprocess.list2cmdline(command))
        made = (ctypes.c_void_p * 3)()
        _kernel.SetConsoleCtrlHandler(None, 0)  # or it would inherit our deafness to Ctrl-C
        if not _kernel.CreateProcessW(
            None, line, None, None, 0, _EXTENDED_STARTUP_INFO, None, None, byref(startup), made
        ):
            raise ctypes.WinError(ctypes.get_last_error())
        self._process = made[0] or 0

    def resize(self, columns: int, rows: int) -> None:
        _kernel.ResizePseudoConsole(self._handle, columns | rows << 16)

    def wait(self) -> int:
        _winapi.WaitForSingleObject(self._process, _winapi.INFINITE)
        return _winapi.GetExitCodeProcess(self._process)

    def close(self) -> None:
        """Its programs are told that their window has closed."""
        if self._closing.acquire(blocking=False):
            _kernel.ClosePseudoConsole(self._handle)
