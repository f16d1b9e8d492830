"""The shipped presets declare what their agents have, and pass each limit on to the agent."""

import json
import tomllib

import pytest

from turnproof.clients.acp.preset import SHIPPED, load_preset
from turnproof.wire.messages import Witness

USUAL = {"command-grants", "conversations", "other-servers"}
DECLARED = {
    "claude": USUAL | {"compaction", "mcp", "step-limit", "subagents", "usage"},
    "cline": {"conversations", "modes", "other-servers", "subagents"},
    "codex": USUAL | {"usage"},
    "copilot": USUAL | {"mcp-http", "modes", "subagents", "usage"},
    "gemini": USUAL | {"mcp", "modes", "usage"},
    "kimi": USUAL | {"client-tools", "compaction", "mcp", "modes", "step-limit", "subagents"},
    "opencode": USUAL | {"compaction", "mcp", "stream-timeout", "subagents", "usage"},
    "qwen": USUAL | {"compaction", "mcp", "modes", "step-limit", "stream-timeout", "subagents"},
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


@pytest.mark.parametrize(
    ("lines", "command", "env"),
    [
        ('command = ["a", "--steps={{step_limit}}"]', ["a"], None),
        ('command = ["a"]\nenv = { STEPS = "{{ Step_Limit }}" }', ["a"], None),
        ('command = ["a"]\nenv = { STEPS = "{{step_limit}}" }\ndefault-step-limit = 9', ["a"], "9"),
        ('command = ["a", "-n", "{{step_limit}}"]\ndefault-step-limit = 9', ["a", "-n", "9"], None),
        ('command = ["a", "{{step_limit}}"]\ndefault-step-limit = 0', ["a", "1000"], None),
        ('command = ["a", "-n", "{{step_limit}}"]', None, None),
        ('command = ["a"]\nfiles = { "a.json" = "[{{step_limit}}]" }', None, None),
    ],
)
def test_an_agent_gets_its_own_step_limit_only_where_that_is_certain(tmp_path, lines, command, env):
    (file := tmp_path / "a.toml").write_text(f'{lines}\nshell-tool = {{ name = "sh" }}')
    preset, witness = load_preset(file), Witness(agent=(), model="http://m/v1", step_limit=0)

    assert preset.can_use_its_own_step_limit == (command is not None)
    if command is not None:
        _, given, values = preset.set_up(tmp_path, witness)
        assert (preset.command_for(preset.command, witness, values), given.get("STEPS")) == (
            command,
            env,
        )
