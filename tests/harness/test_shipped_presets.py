"""The shipped presets declare what their agents have, and pass each limit on to the agent."""

import json
import tomllib

import pytest

from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.wire.messages import Witness

USUAL = {"command-grants", "conversations"}
DECLARED = {
    "claude": USUAL | {"compaction", "mcp", "step-limit", "subagents"},
    "cline": {"conversations", "subagents"},
    "codex": USUAL,
    "copilot": USUAL | {"mcp-http", "subagents"},
    "gemini": USUAL | {"mcp", "step-limit"},
    "kimi": USUAL | {"compaction", "mcp", "step-limit", "subagents"},
    "opencode": USUAL | {"compaction", "mcp", "stream-timeout", "subagents"},
    "qwen": USUAL | {"compaction", "mcp", "step-limit", "stream-timeout", "subagents"},
}


def settings_of(name, folder):
    """What the agent is given for a limit of 7 steps and 3 seconds of silence."""
    witness = Witness(agent=(), model="http://127.0.0.1:1/v1", step_limit=7, stream_timeout_s=3)
    _, env, _ = load_preset(SHIPPED / f"{name}.toml").set_up(folder, witness)
    settings = {"env": env}
    for pattern, parse in (("*.json", json.loads), ("*.toml", tomllib.loads)):
        for file in folder.rglob(pattern):
            settings |= parse(file.read_text("utf-8"))
    return settings


@pytest.mark.parametrize("name", DECLARED)
def test_it_declares_what_the_agent_has(name):
    assert set(load_preset(SHIPPED / f"{name}.toml").capabilities) == DECLARED[name]


@pytest.mark.parametrize(
    ("name", "section", "key", "value"),
    [
        ("claude", "env", "CLAUDE_CODE_MAX_TURNS", "7"),
        ("kimi", "loop_control", "max_steps_per_turn", 7),
        ("qwen", "model", "maxToolCallsPerTurn", 7),
        ("qwen", "env", "QWEN_CODE_API_TIMEOUT_MS", "3000"),
        ("qwen", "env", "QWEN_STREAM_IDLE_TIMEOUT_MS", "3000"),
        ("qwen", "tools", "toolSearch", {"enabled": False}),
    ],
)
def test_a_setting_backs_the_capability(tmp_path, name, section, key, value):
    assert settings_of(name, tmp_path)[section][key] == value


def test_gemini_uses_a_model_that_signs_its_reasoning(tmp_path):
    assert settings_of("gemini", tmp_path)["env"]["GEMINI_MODEL"].startswith("gemini-3")
