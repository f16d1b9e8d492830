"""Runs a command line. A cancel returns only when all its processes are gone."""

import asyncio
import os
import sys
from pathlib import Path

from turnproof_ref.app.processes.tree import ProcessTree
from turnproof_ref.kernel.agent.output import Output

# cmd.exe takes its line as it stands, which no list of arguments can give it.
_THROUGH_CMD = "import subprocess as s, sys; sys.exit(s.call(sys.argv[1], shell=True, stderr=1))"
_WITH_ONE_OUTPUT = 'exec /bin/sh -c "$0" 2>&1'


def shell_for(line: str) -> list[str]:
    if sys.platform == "win32":
        return [sys.executable, "-I", "-S", "-c", _THROUGH_CMD, line]
    return ["/bin/sh", "-c", _WITH_ONE_OUTPUT, line]


async def run_line(line: str, folder: Path, output: Output) -> int:
    tree = ProcessTree(shell_for(line), folder)
    tree.stdin.close()
    reading = asyncio.ensure_future(asyncio.to_thread(_read, tree, output))
    try:
        return await asyncio.shield(reading)
    finally:
        await asyncio.to_thread(tree.end)
        await reading


def _read(tree: ProcessTree, output: Output) -> int:
    with tree.stdout as pipe, tree.stderr:
        while chunk := os.read(pipe.fileno(), 65536):
            output.add(chunk)
        while (status := tree.wait(60)) is None:
            pass
    return status
