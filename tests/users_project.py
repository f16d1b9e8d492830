"""A project of a user's, with secrets in it, whose programs tell what they have found."""

import json
import shutil
import sys
import sysconfig
import venv

import pytest

from support import ADAPTERS, Outcome, run_program
from turnproof.runner.machine import this_platform

NODE = shutil.which("node")
SERVER = (ADAPTERS / "ag_ui_server.py").read_text("utf-8")
AGENT = (ADAPTERS / "careful_agent.py").read_text("utf-8")
ONE = "--scenario=stop/gated-tool*allowed*"
SERVED = 'url = "http://127.0.0.1:{{port}}/"\nprobe-tool = { name = "probe" }\n'
DOT_ENV = "\ufeff# Ours\r\nexport DB_PASSWORD='private-1'\r\n\r\nFLAGS=passed-on\r\nPORT=1\r\n"
# Each start writes what it has found to a file outside the project.
PYTHON_SPY = """
import json, os, sys
def tell(**found):
    with open(os.environ["LOG"], "a") as log:
        print(json.dumps(found), file=log)
"""
NODE_SPY = """
const fs = require('fs')
const tell = (found) => fs.appendFileSync(process.env.LOG, JSON.stringify(found) + '\\n')
"""

needs_pydantic = pytest.mark.skipif(
    this_platform().wine, reason="pydantic needs a DLL that Wine lacks"
)
needs_node = pytest.mark.skipif(NODE is None, reason="needs Node.js")


class Project:
    def __init__(self, tmp_path):
        self.folder, self._log = tmp_path / "work" / "my app", tmp_path / "log"
        self.folder.mkdir(parents=True)
        self.write({".env": DOT_ENV, "../.env": "ABOVE=private-2\n"})

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text.encode())

    def describe(self, command, more="", kind="ag-ui", name="app.toml", **env):
        env = {"LOG": str(self._log), "MODEL": "{{model_url}}", **env}
        settings = "".join(f"{name} = {json.dumps(value)}\n" for name, value in env.items())
        usual = SERVED if kind == "ag-ui" else 'shell-tool = { name = "sh" }\n'
        text = f"command = {json.dumps(command)}\n{usual}{more}\n[env]\n{settings}"
        self.write({name: text, "turnproof.toml": f'target = "{kind}:{name}"\n'})

    def make_a_venv(self, *editable):
        """It has what the tests' own has, and points at these folders as an editable install."""
        venv.create(self.folder / ".venv", symlinks=sys.platform != "win32")
        [packages] = (self.folder / ".venv").glob("[Ll]ib/**/site-packages")
        lines = [*(str(self.folder / name) for name in editable), sysconfig.get_path("purelib")]
        (packages / "app.pth").write_text("\n".join(lines), "utf-8")
        return packages, ".venv/Scripts/python" if sys.platform == "win32" else ".venv/bin/python"

    def files(self):
        paths = self.folder.parent.rglob("*")
        return {path: path.is_file() and path.read_bytes() for path in paths}

    @property
    def told(self):
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [json.loads(line) for line in lines]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def run(turnproof, project, tmp_path):
    """In the project, and with a check that it is afterwards as it was."""

    def run(*words, namespace=True, **options):
        words = words or ("run", "-n1", ONE)
        words += (f"--out={tmp_path / 'turnproof-evidence'}",) if words[0] == "run" else ()
        before = project.files()
        if namespace:
            ran = turnproof(*words, cwd=project.folder, **options)
        else:
            command = [sys.executable, "-P", ADAPTERS / "no_namespace.py", *words]
            ran = Outcome(run_program(command, cwd=project.folder), tmp_path / "turnproof-evidence")
        assert project.files() == before
        return ran

    return run
