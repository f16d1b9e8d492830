"""Runs a command in a pseudo-terminal: `relay COLUMNS ROWS COMMAND...`.

It is a program of its own, so that the command is in a process tree like any other. Its own pipes
carry packets: keys and sizes in, and output and receipts out. When its input ends, it closes the
terminal as a window does.
"""

import os
import struct
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO

KEYS, SIZE, OUTPUT, TAKEN = b"k", b"s", b"o", b"t"
_HEAD = struct.Struct("!cI")
_POLL_S = 0.002
_sending = threading.Lock()


def packet(kind: bytes, content: bytes = b"") -> bytes:
    return _HEAD.pack(kind, len(content)) + content


def packets(pipe: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    while len(head := pipe.read(_HEAD.size)) == _HEAD.size:
        kind, length = _HEAD.unpack(head)
        yield kind, pipe.read(length)


def _send(kind: bytes, content: bytes = b"") -> None:
    with _sending:
        sys.stdout.buffer.write(packet(kind, content))
        sys.stdout.buffer.flush()


def _obey(press: Callable[[bytes], object], resize: Callable[[int, int], object]) -> None:
    for kind, content in packets(sys.stdin.buffer):
        if kind == KEYS:
            press(content)
        else:
            resize(*map(int, content.split()))
        _send(TAKEN)


if sys.platform == "win32":

    def _run(columns: int, rows: int, command: list[str]) -> int:
        from runpy import run_path  # it is started by its path, and so has no package

        source = os.path.join(os.path.dirname(__file__), "pseudo_console.py")  # noqa: PTH118, PTH120
        console = run_path(source)["PseudoConsole"](columns, rows, command)

        def obey() -> None:
            _obey(console.keys.write, console.resize)
            console.close()

        def forward() -> None:
            while output := console.output.read(65536):
                _send(OUTPUT, output)

        threading.Thread(target=obey, daemon=True).start()
        (reader := threading.Thread(target=forward, daemon=True)).start()
        status: int = console.wait()
        console.close()
        reader.join(1)
        return status

else:

    def _run(columns: int, rows: int, command: list[str]) -> int:
        import select
        import signal
        import termios

        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        if (child := os.fork()) == 0:
            os.login_tty(theirs)
            # A run under nohup would pass on its deafness to a closed terminal.
            for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP, signal.SIGINT):
                signal.signal(number, signal.SIG_DFL)
            os.execv(command[0], command)
        awaited, signal_over = os.pipe()
        status: list[int] = []

        def press(keys: bytes) -> None:
            """Waits until they have been read, or two presses might come as one sequence."""
            while keys:
                keys = keys[os.write(ours, keys) :]
            while select.select([theirs], [], [], 0)[0]:
                time.sleep(_POLL_S)

        def obey() -> None:
            _obey(press, lambda columns, rows: termios.tcsetwinsize(ours, (rows, columns)))
            os.write(signal_over, b".")

        def reap() -> None:
            status.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            os.write(signal_over, b".")

        threading.Thread(target=obey, daemon=True).start()
        (reaper := threading.Thread(target=reap)).start()
        while ours in (ready := select.select([ours, awaited], [], [])[0]):
            _send(OUTPUT, os.read(ours, 65536))
            if awaited in ready:
                break
        os.close(ours)
        reaper.join()
        return status[0] if status[0] >= 0 else 128 - status[0]


if __name__ == "__main__":
    os._exit(_run(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
