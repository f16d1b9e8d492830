"""Runs a program that refuses root as another user: `unprivileged UID GID COMMAND...`."""

import os
import sys

assert sys.platform != "win32"

if __name__ == "__main__":
    os.setgroups([])
    os.setgid(int(sys.argv[2]))
    os.setuid(int(sys.argv[1]))
    os.execv(sys.argv[3], sys.argv[3:])
