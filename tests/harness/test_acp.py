"""An agent that is added with a preset and no code."""

import json
import os
import sys
import tomllib

import pytest

from support import ADAPTERS
from turnproof.clients.acp.link import Link
from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.hosts.host import Host
from turnproof.protocol import Witness

PRESET = f"""
command = ["{{python}}", {json.dumps(str(ADAPTERS / "gemini_agent.py"))}]
shell-tool = {{ name = "sh", argument = "line", extra = {{ why = "test" }} }}
files = {{ ".agent/settings.json" = '{{"url": "{{{{model_root}}}}"}}' }}
"""

# Its helper is slow to save, and starts only once the launcher is gone.
LAUNCHER = """
import json, subprocess, sys
saves = "import sys, time; sys.stdin.read(); time.sleep(0.3); open('saved', 'w').close()"
helper = subprocess.Popen([sys.executable, "-c", saves], stdin=subprocess.PIPE)
print(json.dumps({"id": json.loads(input())["id"], "result": {}}), flush=True)
sys.stdin.read()
"""


def test_a_users_preset_in_a_clean_environment(turnproof, tmp_path):
    (tmp_path / "My Agent.toml").write_text(PRESET, encoding="utf-8-sig")
    chosen = [f"--scenario=stop/{name}" for name in ("gated-tool", "interrupt-*", "late-allow")]
    ran = turnproof("run", "--target=ACP:My Agent.toml", *chosen, env={"MY_API_KEY": "secret"})

    standings = [ran.evidence["requirements"][f"STOP-0{number}"] for number in (4, 6, 7)]
    assert standings == ["violated", "enforced", "unproven"]
    assert "It broke in 30 of 30 tries." in ran.text
    assert "It is the client that withdraws" in ran.text


@pytest.mark.parametrize(
    ("old", "new", "cause", "next_step"),
    [
        ("shell-tool", "shell_tool", "unknown field", "Did you mean 'shell-tool'"),
        ("model_root", "modelroot", "no placeholder {{modelroot}}", "Did you mean 'model_root'"),
        ('name = "sh"', 'name = ""', "shell-tool.name", "Correct"),
        (".agent/", "../", "not below the agent's home", "relative path"),
        ("{python}", "no-such-agent", "no agent program no-such-agent", "Install it"),
    ],
)
def test_a_bad_preset(turnproof, tmp_path, old, new, cause, next_step):
    (tmp_path / "agent.toml").write_text(PRESET.replace(old, new))
    turnproof("run", "--target=acp:agent.toml").explains(2, cause, next_step)


def test_an_unknown_preset_and_an_agent_that_dies(turnproof, tmp_path):
    turnproof("run", "--target=acp:opencod").explains(2, "no preset", "Did you mean 'opencode'")
    (tmp_path / "agent.toml").write_text(PRESET.replace(".agent/", ".other/"))
    turnproof("run", "--target=acp:agent.toml").explains(3, "FileNotFoundError")


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_preset_writes_valid_settings(tmp_path, path):
    _, env, _ = load_preset(path).set_up(
        tmp_path, Witness(agent=(), model="http://127.0.0.1:1/s/v1")
    )
    settings = [json.loads(file.read_bytes()) for file in tmp_path.rglob("*.json")]
    settings += [tomllib.loads(file.read_text("utf-8")) for file in tmp_path.rglob("*.toml")]
    assert "127.0.0.1:1/s" in json.dumps([settings, env])


def test_a_helper_may_save_after_the_agent_has_left(tmp_path):
    host = Host([sys.executable, "-c", LAUNCHER], tmp_path, os.environ)
    Link(host, print).request("initialize").result(60)

    host.hang_up(grace_s=60)
    host.end()

    assert (tmp_path / "saved").exists()
