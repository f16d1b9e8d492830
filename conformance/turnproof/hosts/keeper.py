"""The parent of a process tree on POSIX: `keeper LIFELINE_FD MARK COMMAND...`.

It ends the tree when the command exits or when the lifeline closes, which it also does if the
owner is killed outright. After a byte on the lifeline, the command's exit no longer ends it.
On Linux it adopts and reaps the tree's orphans, so that none escapes by detaching and clearing
its environment, and none stays as a zombie.
"""

# `threading` and `signal` would double the time that it takes to start.
import _signal  # type: ignore[import-not-found]
import _thread
import os
import sys
import time

assert sys.platform != "win32"

_PR_SET_CHILD_SUBREAPER = 36
_CANNOT_START = 127
_QUICK_KILL_LIMIT_S = 2.0


def main() -> None:
    lifeline, mark, command = int(sys.argv[1]), sys.argv[2], sys.argv[3:]
    os.set_inheritable(lifeline, False)
    adopt_orphans()
    defaults = [_signal.SIGPIPE, _signal.SIGXFSZ]
    try:
        # A group in our session. Pythons that are built on an old glibc have no `setsid` here.
        root = os.posix_spawn(command[0], command, os.environ, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(_CANNOT_START)
    os._exit(keep(root, lifeline, mark))


def adopt_orphans() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def keep(root: int, lifeline: int, mark: str) -> int:
    """Returns the status of the child `root` once its whole tree has ended."""
    # The owner must see the pipes close when the command closes them.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)

    status: list[int] = [128 + _signal.SIGKILL]
    lingers: list[bool] = []
    awaited, signal_over = os.pipe()
    reaping = _thread.allocate_lock()
    reaping.acquire()

    def watch_owner() -> None:
        while os.read(lifeline, 1):
            lingers.append(True)
        if not _kill_descendants():  # a crash sweep needs the kill at once
            _freeze(root)
        os.write(signal_over, b".")

    def reap() -> None:
        try:
            while True:
                pid, wait_status = os.wait()
                if pid == root:
                    code = os.waitstatus_to_exitcode(wait_status)
                    status[0] = code if code >= 0 else 128 - code
                    os.write(signal_over, b"" if lingers else b".")
        except ChildProcessError:
            reaping.release()

    _thread.start_new_thread(reap, ())
    _thread.start_new_thread(watch_owner, ())
    os.read(awaited, 1)
    # On Linux a keeper without children has no tree left.
    deadline, is_childless = time.monotonic() + _QUICK_KILL_LIMIT_S, False
    while not is_childless and _kill_descendants() and time.monotonic() < deadline:
        is_childless = reaping.acquire(timeout=0.002)
    if not is_childless:
        import site

        site.main()  # we were started without it, to be quick
        from turnproof.hosts.marks import end_marked

        end_marked(mark, session=os.getpid())
        reaping.acquire(timeout=5)
    return status[0]


def _freeze(group: int) -> None:
    """Stops a process for good, and leaves its children traceable until the search is over."""
    try:
        os.killpg(group, _signal.SIGSTOP)
    except OSError:
        pass


def _kill_descendants() -> bool:
    """False where the system does not list a process's children."""
    if not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        return False
    tree = [os.getpid()]
    for pid in tree:
        try:
            for thread in os.listdir(f"/proc/{pid}/task"):
                with open(f"/proc/{pid}/task/{thread}/children", "rb") as children:
                    tree += map(int, children.read().split())
        except OSError:
            continue
    for pid in tree[1:]:
        try:
            os.kill(pid, _signal.SIGKILL)
        except OSError:
            continue
    return True


if __name__ == "__main__":
    main()
