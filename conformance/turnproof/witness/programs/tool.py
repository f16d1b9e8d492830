"""A tool process: `tool.py PORT SECRET NAME [ROLE]`. The witness tells it how to behave."""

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
    is_stubborn = manner == "stubborn" or (manner, role) == ("stubborn-child", "grandchild")
    for polite in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK") if is_stubborn else ():
        if hasattr(signal, polite):
            signal.signal(getattr(signal, polite), signal.SIG_IGN)
    if role == "child":
        start_grandchild(manner)
    while orders.readline():
        witness.sendall(b"yes\n")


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
    is_detached, flags = manner in ("detached", "daemon"), 0
    if sys.platform == "win32" and is_detached:
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    output = None if manner == "exited-shell" else subprocess.DEVNULL
    started = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
        start_new_session=is_detached, creationflags=flags,
    )  # fmt: skip
    if manner in ("orphan", "daemon"):
        started.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
