"""Runs one of our commands in a fork of a process that has imported it already.

Imports are most of a short command's time. The fork has its own folder, environment and streams,
and exits as any program does. What the command starts, such as its workers, starts as usual.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

_STREAMS = ("stdin", "stdout", "stderr")
_IMPORTS = {
    "turnproof": ("turnproof.cli.run", "turnproof.cli.gate", "turnproof_reports.allure"),
    "turnproof_ref": ("turnproof_ref.surfaces.cli",),
}


def _read_at_the_start(env):
    return {k: v for k, v in env.items() if k.startswith(("PYTHON", "LANG", "LC_", "TZ"))}


_USUAL = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}


def can_run_with(env):
    return sys.platform == "linux" and _read_at_the_start(env) == _read_at_the_start(_USUAL)


def run(module, arguments, *, cwd, env, typed, timeout):
    with tempfile.TemporaryDirectory() as streams:
        Path(streams, "stdin").write_text(typed, "utf-8")
        server = _server(module)
        try:
            order = [arguments, str(cwd), dict(env), streams, timeout]
            print(json.dumps(order), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
        except BaseException:  # its answer would be taken for the next command's
            _server.cache_clear()
            raise
        stdout, stderr = (Path(streams, name).read_text("utf-8") for name in _STREAMS[1:])
    if status == -signal.SIGALRM:
        raise subprocess.TimeoutExpired([module, *arguments], timeout, stdout, stderr)
    return subprocess.CompletedProcess([module, *arguments], status, stdout, stderr)


@cache
def _server(module):
    pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__, module]
    server = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=_USUAL, cwd="/", text=True)
    atexit.register(server.communicate)
    return server


def _prepare(module):
    for name in _IMPORTS[module]:
        importlib.import_module(name)
    if module == "turnproof":
        from turnproof.catalogue.loading import load_catalogue
        from turnproof_reports.templating import environment

        load_catalogue()
        for page in environment().list_templates(extensions=["html"]):
            environment().get_template(page)


def _next_order_in_a_fork():
    with os.fdopen(os.dup(0), "rb") as orders:
        for line in orders:
            if (pid := os.fork()) == 0:
                return json.loads(line)
            os.write(1, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
    sys.exit()


def _become(module, arguments, cwd, env, streams, timeout):
    for number, name in enumerate(_STREAMS):
        with Path(streams, name).open("wb" if number else "rb") as stream:
            os.dup2(stream.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    signal.alarm(timeout)
    sys.argv[1:] = arguments
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _prepare(sys.argv[1])
    gc.freeze()  # or each fork would copy the pages that it searches
    _become(sys.argv[1], *_next_order_in_a_fork())
