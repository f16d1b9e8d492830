"""A target gets nothing of the user's, leaves nothing behind, and no output has their secrets."""

import json
import os
import shutil
import socket
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import quote

import pytest

from pytest_project import CLASS, Pytest
from support import ADAPTERS, Outcome, run_program
from turnproof.hosts.sealing import can_seal, is_sealed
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

pytestmark = pytest.mark.skipif(this_platform().wine, reason="pydantic needs a DLL that Wine lacks")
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


LOADERS = """
from pathlib import Path
import dotenv, library
from pydantic_settings import BaseSettings, SettingsConfigDict

class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=(".env", ".env.local"), extra="allow")

here = Path(__file__).resolve().parent
dotenv.load_dotenv(override=True)
files = ["config/.env.production", here.parent / ".env", here.parent.parent / ".env"]
tell(
    env=dict(os.environ),
    settings=Settings().model_dump(),
    files=[dotenv.dotenv_values(file) for file in files],
    library=library.found,
)
for folder in (Path(), here):
    (folder / "chats.db").write_text("a chat")
"""
# It is installed, so it looks for .env above the real virtual environment.
LIBRARY = """
import dotenv, pathlib
found = [dotenv.dotenv_values(it / ".env") for it in pathlib.Path(__file__).resolve().parents]
"""
FINDER = """
import importlib.util, sys
class Finder:
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "chat" else None
sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("install", ["by a path", "by a finder"])
def test_pythons_loaders_find_only_what_is_passed(project, run, install):
    packages, python = project.make_a_venv(*(["src"] if install == "by a path" else []))
    if install == "by a finder":
        finder = FINDER.format(file=str(project.folder / "src" / "chat.py"))
        project.write({packages / "finder.py": finder, packages / "f.pth": "import finder"})
    project.write(
        {
            "src/chat.py": PYTHON_SPY + LOADERS + SERVER,
            packages / "library.py": LIBRARY,
            ".env.local": 'LOCAL="private-3\nprivate-4"\nMODEL=http://private-5.invalid',
            "config/.env.production": "FLAGS=passed-too\nKEY=private-6",
        }
    )
    project.describe([python, "-m", "chat", "{{port}}"], 'pass-env = ["FLAGS", "MODEL", "SHELLS"]')

    ran = run(namespace=install == "by a path", env={"FLAGS": "private-7", "SHELLS": "private-8"})

    assert (ran.status, len(project.told)) == (0, 2), ran.text
    assert "private-" not in json.dumps(project.told)
    for found in project.told:
        assert (found["env"]["FLAGS"], found["settings"]["flags"]) == ("passed-on", "passed-on")
        assert found["files"][0] == {"FLAGS": "passed-too"}
    assert "It had a copy of the project, a scratch home" in ran.text


@needs_node
@pytest.mark.skipif(sys.platform == "win32", reason="makes a symbolic link")
def test_nodes_env_file_has_only_what_is_passed(project, run):
    up = "require('path').join(__dirname, '../../.env')"
    project.write(
        {
            "app.cjs": f"""{NODE_SPY}
                tell([process.env, require('library'), require('@ours/store'), require('hoisted')])
                require('net').createServer().listen(process.argv[2], '127.0.0.1')""",
            "node_modules/library/index.js": f"exports.a = '' + require('fs').readFileSync({up})",
            "packages/store/index.js": "require('fs').writeFileSync(__dirname + '/chats.db', '')",
            "node_modules/@ours/.keep": "",
            "../node_modules/hoisted/index.js": "",
            ".env.local": "LOCAL=private-3",
        }
    )
    (project.folder / "node_modules/@ours/store").symlink_to("../../packages/store")
    files = ["--env-file=.env", f"--env-file={project.folder / '.env.local'}"]
    project.describe(["node", *files, "app.cjs", "{{port}}"], 'pass-env = ["FLAGS"]')

    run("run", "--scenario=stop/send-while-live", "--store=none")  # it is only greeted

    [(env, library, *_)] = project.told
    assert "private-" not in json.dumps(project.told)
    assert (env["FLAGS"], library["a"]) == ("passed-on", "FLAGS=passed-on\n")


def test_the_copy_has_no_report_and_for_next_js_no_link_out_of_it(project, tmp_path):
    from turnproof.clients import project as copying

    files = ["node_modules/next/dist/index.js", "last-run/turnproof-manifest.json"]
    project.write(dict.fromkeys(files, "{}"))

    _, copy, _ = copying.Project.around(project.folder, [], [], []).enter(
        tmp_path / "start", [], {}
    )

    assert (copy / files[0]).resolve(strict=True).is_relative_to(copy)
    assert not (copy / "last-run").exists()


def test_an_acp_agent_in_the_project_runs_from_a_copy(project, run):
    spy = "import dotenv; tell(**dotenv.dotenv_values(), env=os.getenv('FLAGS'))\n"
    spy += "open(__file__ + '.db', 'w')\n"
    project.write({"agent.py": PYTHON_SPY + spy + AGENT})
    project.describe(["{python}", "agent.py"], 'pass-env = ["FLAGS"]', kind="acp")

    assert run().status == 0
    assert project.told == [{"FLAGS": "passed-on", "env": "passed-on"}] * 2


def test_a_file_in_a_subfolder_and_a_restart_that_finds_what_was_written(project, run):
    spy = "tell(chats=os.path.exists('../chats.db')); open('../chats.db', 'w')\n"
    project.write({"app.py": PYTHON_SPY + spy + SERVER})
    project.describe(["{python}", "../app.py", "{{port}}"], name="qa/app.toml")

    assert run("run", "--scenario=stop/killed-again[*-asking]").status == 0
    assert [each["chats"] for each in project.told][:3] == [False, False, True]


def test_doctor_names_what_is_held_back(project, run):
    project.write({"app.py": SERVER})
    project.describe(["{python}", "app.py", "{{port}}"], 'pass-env = ["FLAGS", "FLAG"]')

    ran = run("doctor")

    assert ran.status == 0, ran.text
    assert "Held back from .env: DB_PASSWORD, PORT\n" in ran.text
    assert f"Held back from {Path('../.env')}: ABOVE\n" in ran.text
    assert "pass-env names FLAG, which no .env file has" in ran.text


def test_a_project_past_the_limit_is_refused_until_its_data_is_linked(project, turnproof):
    project.write({"app.py": "open('data/big').close()\n" + SERVER, "data/big": ""})
    os.truncate(project.folder / "data" / "big", 501 << 20)
    project.describe(["{python}", "app.py", "{{port}}"])
    turnproof("run", ONE, cwd=project.folder).explains(2, "500 MiB", 'link = ["data"]')

    project.describe(["{python}", "app.py", "{{port}}"], 'link = ["data/"]')
    assert turnproof("run", ONE, cwd=project.folder).status == 0


SECRETS = ['cañary"1\\/+x', "canary2", "canary-3-" + "x" * 900, "canary@4"]
BLURTS = """
from urllib.parse import quote
said = [os.environ[name] for name in ("FLAGS", "MY_API_KEY", "LONG")]
said += [json.dumps(said[0]), quote(said[0]), "canary@4", "Bearer canary5", "key=canary5"]
print(*said, *said[::-1], file=sys.stderr, flush=True)
"""


@pytest.fixture
def blurting(project):
    """A server that logs its secrets. The trivial values are words of every report."""

    def make(ending):
        trivial = "A=1\nB=true\nC=none\nD=failed\nE=stop\nF=8000\nSOME_KEY=passed\nG=allowed\n"
        flags = SECRETS[0].replace("\\", "\\\\")
        url = f"URL=mysql://me:{quote(SECRETS[3])}@db/app"
        project.write({".env": f"{trivial}FLAGS='{flags}'\nLONG={SECRETS[2]}\n{url}"})
        project.write({"app.py": PYTHON_SPY + BLURTS + ending})
        more = 'pass-env = ["FLAGS", "LONG"]\nheaders = { Authorization = "Bearer canary5" }'
        project.describe(
            ["{python}", "app.py", "{{port}}"],
            more,
            MY_API_KEY=SECRETS[1],
            TOKEN="Bearer canary5",
            HABITS="spends-nothing",
        )

    return make


def assert_no_secret(text, *folders):
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    for name, shown in {"output": text, **{f: f.read_text("utf-8") for f in files}}.items():
        for mark in ("canary", "ary%22", "ary\\", 'ary"', "x" * 12):
            assert mark not in shown, name


def test_no_report_of_a_failure_has_a_secret(blurting, run, turnproof, tmp_path):
    blurting(SERVER)
    case = "consent/late-allow[thread-after-a-denial]"

    ran = run("run", f"--scenario={case}")

    assert (ran.status, ran.violated) == (1, {"ASK-04"}), ran.text
    assert [(r["id"], r["outcome"]) for r in ran.evidence["results"]] == [(case, "failed")]
    assert "***" in (ran.out / ran.evidence["results"][0]["trace"]).read_text("utf-8")
    assert_no_secret(ran.text + turnproof("finding", "ASK-04").text, ran.out)


def test_no_account_of_a_crash_has_a_secret(blurting, run, turnproof, project):
    blurting("sys.exit(1)")
    project.write({"test_it.py": CLASS})

    ran, doctor = run(), run("doctor")
    walk = turnproof("explore", "--steps=1", cwd=project.folder)
    tested = Pytest(project.folder, "-x")

    for text in (ran.text, doctor.text, walk.text, tested.text):
        assert "The server has ended with status 1" in text
        assert "***" in text
        assert_no_secret(text, ran.out)


@pytest.mark.parametrize(
    ("name", "value", "text", "shown"),
    [
        ("PASSWORD", "hunter", "hunter, hunters, \\nhunter", "***, hunters, \\n***"),
        ("ANY", "sk-0123456789abcdef", "sk-0123456789a... ...3456789abcdef", "***... ...***"),
        ("ANY", "Basic bWU6b3Blbi1zZXNhbWU=", "open-sesame bWU6b3Blbi1zZXNhbWU=", "*** ***"),
        ("ANY", "https://h.invalid/?api_key=abc123&v=2", "got abc123 and 2", "got *** and 2"),
        ("PEM", "-----BEGIN\nMIIEvQIB\n", "line MIIEvQIB", "line ***"),
        ("URL", "http://localhost:3000", "http://localhost:3000", "http://localhost:3000"),
        ("API_KEY", "none", "none of 1", "none of 1"),
    ],
)
def test_what_is_hidden(monkeypatch, name, value, text, shown):
    from turnproof.base import redaction

    monkeypatch.setattr(redaction, "_known", redaction.secrets_in([(name, value)]))
    assert redaction.without_secrets(text) == shown


@pytest.fixture
def outside():
    """Another address of this machine stands for a provider's."""
    if sys.platform != "linux" or is_sealed():
        pytest.skip("needs Linux's other loopback addresses, and a network to be kept from")
    with socket.create_server(("127.0.0.2", 0)) as listener:
        listener.setblocking(False)
        yield listener.getsockname()[1]
        with pytest.raises(BlockingIOError):
            listener.accept()


REACHES_OUT = """
const [url, port] = [`http://127.0.0.2:${process.env.OUTSIDE}/`, +process.env.OUTSIDE]
const failure = (request) => new Promise((done) => request.on('error', () => done('failed')))
setTimeout(process.exit, 5000)
Promise.all([
  fetch(url).catch(() => 'failed'),
  failure(require('http').get(url)),
  failure(require('https').get(url.replace('http', 'https'))),
  failure(require('net').connect(port, '127.0.0.2')),
]).then((ends) => (tell(ends), process.exit()))
"""


@needs_node
def test_with_no_namespace_node_and_python_still_reach_no_other_host(project, run, outside):
    spy = """
import socket, subprocess
subprocess.run(["node", "out.cjs"], check=True)
try:
    socket.create_connection(("127.0.0.2", int(os.environ["OUTSIDE"])))
except OSError:
    tell(proxies=sorted(name for name in os.environ if name.lower() == "all_proxy"))
"""
    project.write({"app.py": PYTHON_SPY + spy + SERVER, "out.cjs": NODE_SPY + REACHES_OUT})
    project.describe(["{python}", "app.py", "{{port}}"], OUTSIDE=str(outside))

    ran = run(namespace=False)

    assert ran.status == 0, ran.text
    assert project.told == [["failed"] * 4, {"proxies": ["ALL_PROXY", "all_proxy"]}] * 2
    assert "loopback-alone" not in ran.evidence["target"]["isolation"]
    assert "It had a copy of the project, a scratch home, a clean environment and this" in ran.text


@needs_node
def test_with_no_namespace_an_install_script_is_not_called_offline(monkeypatch, tmp_path, outside):
    from turnproof.clients.acp.preset import Package
    from turnproof.targets.acp import install

    (npm := tmp_path / "npm" / "bin" / "npm-cli.js").parent.mkdir(parents=True)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "node").symlink_to(NODE)
    log = tmp_path / "log"
    npm.write_text(
        f"Object.assign(process.env, {json.dumps({'LOG': str(log), 'OUTSIDE': str(outside)})})\n"
        "fs_ = require('fs'); fs_.mkdirSync(process.argv.find((it) => it.startsWith('--prefix='))"
        ".slice(9), { recursive: true })\n"
        f"if (process.argv.includes('rebuild')) {{ {NODE_SPY}{REACHES_OUT} }}"
    )
    monkeypatch.setattr(install, "can_seal", lambda: False)
    monkeypatch.setattr(install, "install_node", lambda *_: tmp_path / "bin")
    said = []

    install.install(Package(version="1.0.0", npm="agent"), "1.0.0", "agent", said.append)

    assert "offline" not in " ".join(said[1:])
    assert json.loads(log.read_text()) == ["failed"] * 4


@pytest.mark.skipif(not can_seal(), reason="needs network namespaces")
@pytest.mark.parametrize("worker", ["popen", f"popen//python={sys.executable}//chdir=FOLDER"])
def test_a_worker_of_tx_has_a_namespace_and_no_dead_proxy(project, run, worker):
    spy = """
import psutil
cards = [name for name, card in psutil.net_if_stats().items() if card.isup]
tell(cards=cards, proxies=[name for name in os.environ if "proxy" in name.lower()])
"""
    project.write({"app.py": PYTHON_SPY + spy + SERVER})
    project.describe(["{python}", "app.py", "{{port}}"])

    ran = run("run", ONE, f"--tx={worker.replace('FOLDER', str(project.folder))}")

    assert ran.status == 0, ran.text
    assert project.told[1:]
    assert all(each == {"cards": ["lo"], "proxies": []} for each in project.told)
    assert "loopback-alone" in ran.evidence["target"]["isolation"]


def test_the_starters_workflow_allows_namespaces_before_its_run(turnproof, tmp_path):
    turnproof("init", "--target=ag-ui")
    before, _ = (tmp_path / ".github/workflows/turnproof.yml").read_text().split("turnproof run")
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in before


@pytest.mark.parametrize("kind", ["ag-ui", "acp"])
def test_pytest_starts_a_target_only_for_a_case_that_runs(project, kind):
    project.write({"app.py": f"{PYTHON_SPY}tell()\n{SERVER if kind == 'ag-ui' else AGENT}"})
    project.describe(["{python}", "app.py", *(["{{port}}"] if kind == "ag-ui" else [])], kind=kind)
    project.write({"test_it.py": f"{CLASS}def test_something_else(): pass"})

    assert Pytest(project.folder, "-k", "something_else").status == 0
    assert "stop/gated-tool" in Pytest(project.folder, "--collect-only").text
    assert project.told == []
    ran = Pytest(project.folder, "-k", "gated-tool and allowed")
    assert (ran.status, set(ran.states.values()), len(project.told)) == (0, {"passed"}, 2), ran.text
