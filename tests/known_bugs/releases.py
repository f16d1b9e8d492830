"""Installs a release that an entry names, and runs turnproof on it."""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from known_bugs.bugs import HERE
from support import ROOT
from turnproof.base.cache import cache_folder
from turnproof.base.scratch import copy_file, scratch_folder
from turnproof.targets.installing import Step, install_once, scripts_in

PYTHON = "3.12"  # the oldest that every release supports


def turnproof_on(bug, release, *words, until=lambda lines: False):
    """Runs the command in a folder of its own, where it finds no config and no baseline.

    It is interrupted, as by Ctrl-C, once `until` holds for the lines of its output.
    """
    env = dict(os.environ)
    with scratch_folder() as folder:
        if bug.app:
            env["PATH"] = os.pathsep.join([str(_install(bug, release)), *os.get_exec_path()])
            target = f"ag-ui:{_lay_out(bug.app, release, folder)}"
        else:
            target = f"acp:{bug.preset}=={release.version}"
        command = [sys.executable, "-P", "-m", "turnproof", *words, f"--target={target}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen(command, cwd=folder, env=env, **pipes) as run:
            lines = []
            while not until(lines) and (line := run.stdout.readline()):
                lines.append(line)
            run.send_signal(signal.SIGINT)
            return "".join([*lines, *run.stdout])


def _lay_out(app, release, folder: Path):
    """Each start copies its project, so that is only the app and the probe."""
    for file in (
        HERE / "apps" / f"{app.replace('-', '_')}_app.py",
        ROOT / "examples" / "ag-ui" / "turnproof_probe.py",
    ):
        copy_file(file, folder / file.name)
    settings = (HERE / "apps" / f"{app}.toml").read_text("utf-8")
    (folder / f"{app}.toml").write_text(f'version = "{release.version}"\n{settings}', "utf-8")
    return f"{app}.toml"


def _install(bug, release):
    """Returns the folder of its Python. It takes only wheels, since a build would run code."""
    first, *others = bug.packages
    wanted = [f"{first}=={release.version}", *others, "fastapi", "uvicorn"]
    wanted += [f"--exclude-newer={release.date}", "--only-binary=:all:"]
    digest = hashlib.sha256(repr([PYTHON, wanted]).encode()).hexdigest()[:8]
    venv = cache_folder() / "known-bugs" / f"{bug.name_of(release)}-{digest}"
    uv, python = shutil.which("uv") or "uv", scripts_in(venv) / "python"
    steps = [
        Step([uv, "venv", "--no-project", f"--python={PYTHON}", str(venv)]),
        Step([uv, "pip", "install", "--compile-bytecode", f"--python={python}", *wanted]),
    ]
    install_once(wanted[0], venv, python, steps, print, f"It needs uv and Python {PYTHON}.")
    return python.parent
