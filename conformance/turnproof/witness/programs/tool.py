"""A tool process: `tool.py PORT SECRET NAME [ROLE]`. The witness tells it how to behave."""

# With `signal` and `socket`, it would take twice as long to start.
import _signal as signal  # type: ignore[import-not-found]
import _socket
import io
import os
import sys
import time

TYPE_CHECKING = False  # to import typing would double the time that a tool takes to start
if TYPE_CHECKING:
    from collections.abc import Callable

PAUSE_S = 0.1  # so that a reader most likely gets each piece by itself
NOISE = "naïve Привет 日本語 עברית 🙂 \u2028\x85".encode() + b" \xff\xfe\x80 \xe3\x81\n"
ASIDE = "Working on it."
NEEDED_TO_START = ("SYSTEMROOT", "LD_LIBRARY_PATH")
FAILURES: dict[str, str | int] = {"failing": "1 check failed", "complains": 1}


def main(port: str, secret: str, name: str, role: str = "child") -> None:
    witness = _socket.socket()
    witness.connect(("127.0.0.1", int(port)))
    orders = io.BufferedReader(Incoming(witness))
    witness.sendall(f"{secret} {name} {role}\n".encode())
    habits, *sizes = orders.readline().decode().split() or [""]
    manner, *extras = habits.split(",")
    if "leaves-a-child" in extras and role == "child":
        start_grandchild("leaves-a-child")
    elif "leaves-a-child" in extras:
        manner = "polite"
    output, other = sys.stdout.buffer, sys.stderr.buffer
    if manner == "complains":
        output, other = other, output
    if "both-streams" in extras and role == "child":
        other.write(f"{ASIDE}\n".encode())
        other.flush()
    for number, size in enumerate(sizes):
        time.sleep(PAUSE_S if number else 0)
        output.write(orders.read(int(size)))
        output.flush()
    if manner == "crashes":
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    if manner.startswith("exits-with-"):
        sys.exit(int(manner.rpartition("-")[2]))
    if manner in FAILURES:
        sys.exit(FAILURES[manner])
    if manner in ("quick", "noisy", ""):
        os.write(1, NOISE * 50 if manner == "noisy" else b"" if sizes else b"ok\n")
        os.write(2, NOISE if manner == "noisy" else b"")
        return
    # Signals that are ignored stay ignored in the grandchild, from its very start.
    is_stubborn = manner == "stubborn" or (manner, role) == ("stubborn-child", "grandchild")
    for polite in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK") if is_stubborn else ():
        if hasattr(signal, polite):
            signal.signal(getattr(signal, polite), signal.SIG_IGN)
    for polite in ("SIGTERM", "SIGINT") if manner == "tidy" else ():
        signal.signal(getattr(signal, polite), lambda *_: os._exit(0))
    if (manner, role) == ("unmarked", "grandchild") and sys.platform == "linux":
        with open("/proc/self/comm", "w") as title:  # noqa: PTH123
            title.write("a worker (1)")  # which a careless reader of `stat` trips over
    if (manner, role) == ("restarter", "child"):  # as a supervisor that restarts its worker
        signal.signal(signal.SIGTERM, lambda *_: start_grandchild(manner))
    if role == "child":
        start_grandchild(manner)
        if manner.startswith("leaves-"):
            return
    if (manner, role) in (("leaves-a-writer", "grandchild"), ("writer", "child")):
        in_the_background(keep_writing)
    if (manner, role) == ("reader", "child"):
        in_the_background(keep_reading)
    while orders.readline():
        witness.sendall(b"yes\n")


class Incoming(io.RawIOBase):
    def __init__(self, connection: _socket.socket) -> None:
        self.readinto = connection.recv_into  # type: ignore[method-assign]

    def readable(self) -> bool:
        return True


def in_the_background(work: "Callable[[], None]") -> None:
    import threading

    threading.Thread(target=work, daemon=True).start()


def keep_writing() -> None:
    """As a server does with its log."""
    while os.write(1, b"."):
        time.sleep(PAUSE_S / 2)


def keep_reading() -> None:
    """As a prompt does. If the input is the runtime's own, it takes what the client sends."""
    while os.read(0, 1 << 16):
        pass


def start_grandchild(manner: str) -> None:
    import subprocess

    python = [sys.executable, "-I", "-S"]
    command = [*python, *sys.argv, "grandchild"]
    if manner in ("orphan", "daemon"):  # its parent exits at once, as a shell does after `&`
        command = [
            *python,
            "-c",
            "import subprocess, sys; subprocess.Popen(sys.argv[1:])",
            *command,
        ]
    env = None
    if manner == "unmarked":  # as under `sudo` or `env -i`, with a process between the two
        between = "import subprocess, sys; subprocess.call(sys.argv[1:], start_new_session=True)"
        command = [*python, "-c", between, *command]
    if manner in ("unmarked", "orphan"):  # an orphan is then known by its process group alone
        env = {name: os.environ[name] for name in NEEDED_TO_START if name in os.environ}
    is_detached, flags = manner in ("detached", "daemon", "unmarked", "leaves-a-daemon"), 0
    if sys.platform == "win32" and is_detached:
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    output = None if manner.startswith(("exited-", "leaves-")) else subprocess.DEVNULL
    started = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
        start_new_session=is_detached, creationflags=flags, env=env,
    )  # fmt: skip
    if manner in ("orphan", "daemon"):
        started.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
