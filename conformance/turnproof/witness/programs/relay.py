"""A stdio server that is really the witness: `relay.py PORT SECRET`. It ends with either side."""

import os
import socket
import sys
import threading
from contextlib import suppress


def pass_on(witness: socket.socket) -> None:
    with suppress(OSError):
        while chunk := os.read(0, 65536):
            witness.sendall(chunk)
    os._exit(0)


def main(port: str, secret: str) -> None:
    witness = socket.create_connection(("127.0.0.1", int(port)))
    witness.sendall(f"{secret}\n".encode())
    threading.Thread(target=pass_on, args=[witness], daemon=True).start()
    with suppress(OSError):
        while chunk := witness.recv(65536):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
