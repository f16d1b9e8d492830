"""A process tree on Linux and macOS: the command runs below a warden, which is this file.

The warden holds one end of a pipe. When the other end closes, as it also does if the runtime is
killed, the warden kills the command. When the command is gone, it kills whatever is left.
"""

# The warden starts with every agent, and the usual modules would double the time that takes.
import _signal as signal  # type: ignore[import-not-found]
import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from subprocess import Popen
    from typing import Any

    import psutil

assert sys.platform != "win32"

_PR_SET_CHILD_SUBREAPER = 36


def start_enclosed(
    command: list[str], options: "dict[str, Any]"
) -> "tuple[Popen[bytes], Callable[[], object]]":
    import subprocess

    wardens_end, our_end = os.pipe()
    try:
        # In its own session, so that Ctrl-C in the terminal reaches the runtime alone.
        process = subprocess.Popen(
            [sys.executable, "-P", "-S", __file__, str(wardens_end), *command],
            pass_fds=[wardens_end],
            start_new_session=True,
            **options,
        )
    except BaseException:
        os.close(our_end)
        raise
    finally:
        os.close(wardens_end)
    return process, lambda: os.close(our_end)


def _ward(lifeline: int, command: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        import ctypes

        # Orphans become our children, whatever session or environment they have taken.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    else:
        _find_libraries()
    # macOS has no such call. There an orphan is known by its session, or by this variable.
    badge = f"TURNPROOF_REF_TREE_{os.urandom(8).hex()}"
    sessions = {os.getpid()}
    defaults = [signal.SIGPIPE, signal.SIGXFSZ]
    try:
        # Not `setsid`, which the Pythons of conda-forge and uv lack here.
        root = os.posix_spawn(
            command[0], command, {**os.environ, badge: "1"}, setpgroup=0, setsigdef=defaults
        )
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    os.closerange(0, 2)

    def await_the_order() -> None:
        os.read(lifeline, 1)
        try:
            if sys.platform != "linux":
                # Halted at once, and killed only when we have seen who its children are.
                _signal_group(root, signal.SIGSTOP)
                _note_sessions(sessions)
        finally:
            _signal_group(root, signal.SIGKILL)

    _thread.start_new_thread(await_the_order, ())
    while (ended := os.wait())[0] != root:
        pass
    _signal_group(root, signal.SIGKILL)
    while _kill_the_rest(badge, sessions):
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _signal_group(leader: int, number: int) -> None:
    try:
        os.killpg(leader, number)
    except OSError:
        return


def _find_libraries() -> None:
    """The warden is started without them."""
    if "site" not in sys.modules:
        import site

        site.main()


def _note_sessions(sessions: set[int]) -> None:
    from contextlib import suppress

    import psutil

    for process in psutil.Process().children(recursive=True):
        with suppress(OSError):
            sessions.add(os.getsid(process.pid))


def _strays(is_ours: "Callable[[psutil.Process], bool]") -> "list[psutil.Process]":
    from contextlib import suppress

    import psutil

    found = []
    for process in psutil.process_iter():
        # psutil 7.2.2 raises SystemError on macOS for a process that it may not read.
        with suppress(psutil.Error, OSError, SystemError):
            is_other = process.pid != os.getpid()
            if is_other and is_ours(process) and process.status() != psutil.STATUS_ZOMBIE:
                found += [process, *process.children(recursive=True)]
    return found


def _kill_the_rest(badge: str, sessions: set[int]) -> bool:
    """Whether it killed any. One of them may have forked meanwhile, so it is called again."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        if sys.platform == "linux":
            return False
    _find_libraries()
    from contextlib import suppress

    import psutil

    found = psutil.Process().children(recursive=True)
    if sys.platform != "linux":
        # The quick search comes first. It also finds /bin/sh, which hides its environment.
        found += _strays(lambda process: os.getsid(process.pid) in sessions)
        found = found or _strays(lambda process: badge in process.environ())
    killed = []
    for process in found:
        with suppress(psutil.Error):
            process.kill()
            killed.append(process)
    gone, _ = psutil.wait_procs(killed, timeout=5)
    return bool(gone)


if __name__ == "__main__":
    os._exit(_ward(int(sys.argv[1]), sys.argv[2:]))
