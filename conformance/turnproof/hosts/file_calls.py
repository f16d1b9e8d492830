"""What a Linux system call is about to do to a file, read from the thread that is making it."""

import ctypes
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

Verb = Literal["created", "made", "linked", "written", "resized", "replaced", "removed", "settled"]
"""A folder is `made`. `settled` is a sync, a lock or a close, as comes between two commits."""

_AT_FDCWD = -100
_PATH_MAX = 4096
_F_SETLK = (6, 7, 37, 38)
_X86_64, _AARCH64 = 0xC000003E, 0xC00000B7


class FileCall(NamedTuple):
    verb: Verb
    path: str
    """From the folder that is followed."""
    source: str | None = None
    """The name that a rename takes away."""
    is_new: bool = False
    """Nothing had that path."""

    @property
    def paths(self) -> list[str]:
        return [self.path, self.source] if self.source else [self.path]


class _Form(NamedTuple):
    """A call's numbers, and which of its arguments hold what."""

    x86_64: int
    aarch64: int | None
    verb: Verb
    fd: int | None = None
    """The file, or the folder that its name starts from."""
    name: int | None = None


_FORMS = {
    "open": _Form(2, None, "created", name=0),
    "creat": _Form(85, None, "created", name=0),
    "openat": _Form(257, 56, "created", fd=0, name=1),
    "openat2": _Form(437, 437, "linked", fd=0, name=1),
    "mkdir": _Form(83, None, "made", name=0),
    "mkdirat": _Form(258, 34, "made", fd=0, name=1),
    "link": _Form(86, None, "linked", name=1),
    "linkat": _Form(265, 37, "linked", fd=2, name=3),
    "symlink": _Form(88, None, "linked", name=1),
    "symlinkat": _Form(266, 36, "linked", fd=1, name=2),
    "write": _Form(1, 64, "written", fd=0),
    "writev": _Form(20, 66, "written", fd=0),
    "pwrite64": _Form(18, 68, "written", fd=0),
    "pwritev": _Form(296, 70, "written", fd=0),
    "pwritev2": _Form(328, 287, "written", fd=0),
    "sendfile": _Form(40, 71, "written", fd=0),
    "splice": _Form(275, 76, "written", fd=2),
    "copy_file_range": _Form(326, 285, "written", fd=2),
    "truncate": _Form(76, 45, "resized", name=0),
    "ftruncate": _Form(77, 46, "resized", fd=0),
    "fallocate": _Form(285, 47, "resized", fd=0),
    "rename": _Form(82, None, "replaced", name=1),
    "renameat": _Form(264, 38, "replaced", fd=2, name=3),
    "renameat2": _Form(316, 276, "replaced", fd=2, name=3),
    "unlink": _Form(87, None, "removed", name=0),
    "unlinkat": _Form(263, 35, "removed", fd=0, name=1),
    "rmdir": _Form(84, None, "removed", name=0),
    "fsync": _Form(74, 82, "settled", fd=0),
    "fdatasync": _Form(75, 83, "settled", fd=0),
    "flock": _Form(73, 32, "settled", fd=0),
    "fcntl": _Form(72, 25, "settled", fd=0),
    "close": _Form(3, 57, "settled", fd=0),
}
CALL_NAMES = {
    _X86_64: {form.x86_64: name for name, form in _FORMS.items()},
    _AARCH64: {form.aarch64: name for name, form in _FORMS.items() if form.aarch64},
}
"""By architecture, then by number."""


def file_call(thread: int, name: str, arguments: Sequence[int], folder: str) -> FileCall | None:
    """None unless it is on a file in the folder. Raises OSError if the thread cannot be read."""
    form = _FORMS[name]
    flags = _open_flags(thread, name, arguments)
    if flags is not None and not flags & (os.O_CREAT | os.O_TRUNC):
        return None
    if name == "fcntl" and arguments[1] not in _F_SETLK:
        return None
    path, source = _path(thread, arguments, form.fd, form.name), None
    if form.verb == "replaced":
        source = _path(thread, arguments, *((None, 0) if name == "rename" else (0, 1)))
        source = source.removeprefix(folder + "/") if source.startswith(folder + "/") else None
    if not path.startswith(folder + "/"):
        return FileCall("removed", source) if source else None
    inner = path.removeprefix(folder + "/")
    if form.name is None:
        status = Path(f"/proc/{thread}/fd/{arguments[form.fd or 0]}").stat()
        # A kill leaves nothing of a pipe, or of a file that has no name.
        if not stat.S_ISREG(status.st_mode) or not status.st_nlink:
            return None
        if name == "ftruncate" and arguments[1] == status.st_size:
            return None
    elif flags is not None and Path(path).exists():
        is_emptied = flags & os.O_TRUNC and Path(path).stat().st_size
        return FileCall("resized", inner) if is_emptied else None
    return FileCall(form.verb, inner, source, is_new=not os.path.lexists(path))


def _open_flags(thread: int, name: str, arguments: Sequence[int]) -> int | None:
    match name:
        case "open":
            return arguments[1]
        case "openat":
            return arguments[2]
        case "openat2":
            return int.from_bytes(_memory(thread, arguments[2], 8), "little")
        case "creat":
            return os.O_CREAT | os.O_TRUNC
    return None


def _path(thread: int, arguments: Sequence[int], fd: int | None, name: int | None) -> str:
    number = _AT_FDCWD if fd is None else ctypes.c_int(arguments[fd]).value
    start = Path(f"/proc/{thread}/{'cwd' if number == _AT_FDCWD else f'fd/{number}'}")
    if name is None:
        return str(start.readlink())
    path = start / os.fsdecode(_memory(thread, arguments[name], _PATH_MAX).partition(b"\0")[0])
    return str(path.parent.resolve() / path.name)


def _memory(thread: int, address: int, size: int) -> bytes:
    with Path(f"/proc/{thread}/mem").open("rb", buffering=0) as memory:
        memory.seek(address)
        return memory.read(size)
