"""Follows the file calls of a running process tree with ptrace, and can hold the tree at one.

Unlike a seccomp filter, ptrace can be put on for one operation and taken off again, and it shows
whether a call worked. It needs no privilege, since the tree descends from this process.
"""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import psutil

from turnproof.hosts.file_calls import CALL_NAMES, FileCall, file_call

assert sys.platform == "linux"

_SYSCALL, _SEIZE, _INTERRUPT, _LISTEN, _GET_SYSCALL_INFO = 24, 0x4206, 0x4207, 0x4208, 0x420E
_OPTIONS = 0x1F  # mark the stops at calls, and follow fork, vfork, clone and exec
_AT_A_CALL = signal.SIGTRAP | 0x80
_EVENT_STOP = 128
_ENTRY, _EXIT = 1, 2
_OWN_THREADS_ONLY = 0x40000000 | 0x20000000  # __WALL and __WNOTHREAD: no other child is reaped

# No request blocks, so the GIL is kept.
_libc = ctypes.PyDLL(None, use_errno=True)
_libc.ptrace.argtypes = [ctypes.c_long] * 4
_libc.ptrace.restype = ctypes.c_long


class _CallInfo(ctypes.Structure):
    _fields_ = (
        ("stage", ctypes.c_uint8),
        ("architecture", ctypes.c_uint32),
        ("pointers", ctypes.c_uint64 * 2),
        ("number_or_result", ctypes.c_int64),
        ("arguments", ctypes.c_uint64 * 6),
    )


class Tracer:
    """Traces the keeper's descendants until they end. Raises OSError if the system refuses.

    `holds_after` hears of each file call in the folder that has worked. Once it returns True, no
    thread gets past its next system call, and the tree is only good for killing. Changes are let
    through one at a time, so that no other is under way at that moment.
    """

    def __init__(self, keeper: int, folder: Path, holds_after: Callable[[FileCall], bool]) -> None:
        self.is_holding = False
        self._folder = str(folder.resolve())
        self._holds_after = holds_after
        self._is_wanted = True
        self._telling = threading.Lock()
        self._info = _CallInfo()
        self._begun: dict[int, FileCall] = {}
        self._changing: int | None = None
        self._queue: list[int] = []
        self._attached: Future[None] = Future()
        # Only the thread that attached may make requests, and its end lets every process go.
        threading.Thread(target=self._trace, args=[keeper], daemon=True).start()
        self._attached.result()

    def let_go(self) -> None:
        """Nothing more is heard. The tree is free from its next system call."""
        with self._telling:
            self._is_wanted = False

    def _trace(self, keeper: int) -> None:
        try:
            _seize_descendants(keeper)
            thread, status = os.waitpid(-1, _OWN_THREADS_ONLY)
            if os.WIFSTOPPED(status) and self._read_call(thread).architecture not in CALL_NAMES:
                raise OSError(0, "the processor's system calls are not known")
        except Exception as error:
            self._attached.set_exception(error)
            return
        self._attached.set_result(None)
        with suppress(ChildProcessError):
            while True:
                if thread == self._changing:  # its call has returned, or it has died
                    self._changing = None
                if os.WIFSTOPPED(status):
                    self._on_stop(thread, os.WSTOPSIG(status), event=status >> 16)
                while self._queue and self._changing is None:
                    self._on_stop(self._queue.pop(0), _AT_A_CALL, event=0)
                if not self._is_wanted:
                    return
                thread, status = os.waitpid(-1, _OWN_THREADS_ONLY)

    def _on_stop(self, thread: int, cause: int, event: int) -> None:
        with suppress(ProcessLookupError):  # it was killed meanwhile
            if cause == _AT_A_CALL and not self.is_holding:
                self._on_call(thread)
            if self.is_holding or thread in self._queue:
                return
            if event == _EVENT_STOP and cause != signal.SIGTRAP:
                _ptrace(_LISTEN, thread)  # it was told to stop, and stays so
            else:
                _ptrace(_SYSCALL, thread, data=0 if event or cause == _AT_A_CALL else cause)

    def _on_call(self, thread: int) -> None:
        info, begun = self._read_call(thread), self._begun.pop(thread, None)
        if info.stage == _ENTRY:
            if name := CALL_NAMES.get(info.architecture, {}).get(info.number_or_result):
                # Bad arguments are the target's own affair.
                with suppress(OSError, ValueError, RuntimeError):
                    if call := file_call(thread, name, info.arguments, self._folder):
                        self._begin(thread, name, call)
        elif info.stage == _EXIT and begun is not None:
            has_worked = info.number_or_result >= (1 if begun.verb == "written" else 0)
            with self._telling:
                self.is_holding = has_worked and self._is_wanted and self._holds_after(begun)

    def _begin(self, thread: int, name: str, call: FileCall) -> None:
        self._begun[thread] = call
        if call.verb == "settled" or name == "splice":  # these may wait for another thread
            return
        if self._changing is None:
            self._changing = thread
        else:
            self._queue.append(thread)

    def _read_call(self, thread: int) -> _CallInfo:
        _ptrace(_GET_SYSCALL_INFO, thread, ctypes.sizeof(self._info), ctypes.addressof(self._info))
        return self._info


def _seize_descendants(keeper: int) -> None:
    """One may start another before it is seized, so search until there is no new one."""
    known: set[int] = set()
    while threads := _threads_below(keeper) - known:
        known |= threads
        for thread in threads:
            try:
                _ptrace(_SEIZE, thread, data=_OPTIONS)
                _ptrace(_INTERRUPT, thread)
            except OSError:
                if not _is_ours_or_over(thread):
                    raise


def _threads_below(keeper: int) -> set[int]:
    threads: set[int] = set()
    for process in psutil.Process(keeper).children(recursive=True):
        with suppress(OSError):
            threads.update(int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir())
    return threads


def _is_ours_or_over(thread: int) -> bool:
    try:
        status = Path(f"/proc/{thread}/status").read_bytes()
    except OSError:
        return True
    signs = b"TracerPid:\t%d\n" % threading.get_native_id(), b"State:\tZ", b"State:\tX"
    return any(sign in status for sign in signs)


def _ptrace(request: int, thread: int, address: int = 0, data: int = 0) -> None:
    if _libc.ptrace(request, thread, address, data) < 0:
        raise OSError(code := ctypes.get_errno(), os.strerror(code))
