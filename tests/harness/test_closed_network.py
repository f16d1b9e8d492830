"""A target reaches no other host, with a namespace or without."""

import json
import socket
import sys

import pytest

from turnproof.hosts.sealing import can_seal, is_sealed
from users_project import (
    NODE,
    NODE_SPY,
    ONE,
    PYTHON_SPY,
    SERVER,
    needs_node,
    needs_pydantic,
)
from users_project import project as project
from users_project import run as run

pytestmark = needs_pydantic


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
