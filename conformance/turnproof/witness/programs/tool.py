"""A tool process: `tool.py PORT SECRET NAME [grandchild]`. The witness tells it how to behave."""

import os
import signal
import socket
import sys
import time

PAUSE_S = 0.1  # so that a reader most likely gets each piece by itself
NOISE = "naïve Привет 日本語 עברית 🙂 \u2028\x85".encode() + b" \xff\xfe\x80 \xe3\x81\n"


def main(port: str, secret: str, name: str, role: str = "child") -> None:
    witness = socket.create_connection(("127.0.0.1", int(port)))
    orders = witness.makefile("rb")
    witness.sendall(f"{secret} {name} {role}\n".encode())
    manner, *sizes = orders.readline().decode().split() or [""]
    for number, size in enumerate(sizes):
        time.sleep(PAUSE_S if number else 0)
        sys.stdout.buffer.write(orders.read(int(size)))
        sys.stdout.buffer.flush()
    if manner == "failing":
        sys.exit("1 check failed")
    if manner in ("quick", "noisy", ""):
        os.write(1, NOISE * 50 if manner == "noisy" else b"" if sizes else b"ok\n")
        os.write(2, NOISE if manner == "noisy" else b"")
        return
    # Signals that are ignored stay ignored in the grandchild, from its very start.
    for polite in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK") if manner == "stubborn" else ():
        if hasattr(signal, polite):
            signal.signal(getattr(signal, polite), signal.SIG_IGN)
    if role == "child":
        start_grandchild(detached=manner == "detached")
    while orders.readline():
        witness.sendall(b"yes\n")


def start_grandchild(*, detached: bool) -> None:
    import subprocess

    command = [sys.executable, "-I", "-S", *sys.argv, "grandchild"]
    flags = 0
    if sys.platform == "win32" and detached:
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    nothing = subprocess.DEVNULL
    subprocess.Popen(
        command, stdin=nothing, stdout=nothing, stderr=nothing,
        start_new_session=detached, creationflags=flags,
    )  # fmt: skip


if __name__ == "__main__":
    main(*sys.argv[1:])
