"""`turnproof init`, and what `doctor` says of the usual mistakes."""

import shutil

import pytest

from turnproof.catalogue.loading import load_catalogue
from turnproof.wire.messages import VERBS

EVERY_PROFILE = [f"--profile={name}" for name in load_catalogue().profiles]


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_a_starter_answers_every_verb(turnproof, language):
    if language == "javascript" and shutil.which("node") is None:
        pytest.skip("needs Node.js")
    assert turnproof("init", "--language", language, *EVERY_PROFILE).status == 0
    ran = turnproof("doctor")
    assert ran.status == 0, ran.text
    shown = {line.split()[1] for line in ran.stdout.splitlines() if line.startswith("ok ")}
    optional = {"acquire", "release", "dispatch", "leave", "switch", "set_mode", "lose_link"}
    assert VERBS.keys() - shown == {"hello", *optional}
    assert turnproof("run", "--scenario=interactive/agent-step").status == 0
    assert "no whole run of my-runtime" in turnproof("gate", "turnproof-evidence").text


def test_a_starter_for_an_agents_loop_stands_on_the_reference_agent(turnproof):
    assert turnproof("init", "--profile=history", "--profile=stop").status == 0
    ran = turnproof("run", "--scenario=history/*interrupt-asking]", "--scenario=stop/gated-tool")
    assert (ran.status, ran.outcomes) == (0, {"passed"}), ran.text


def test_init_overwrites_nothing(turnproof, tmp_path):
    (tmp_path / "adapter.py").write_text("mine")
    turnproof("init").explains(2, "adapter.py is there already")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("adapter.py", "mine")
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause", "next_step"),
    [
        ("    pipe.flush()", "    pass", "came only when it was made to exit", "flush"),
        (
            "sys.stdout.buffer, sys.stderr",
            "sys.stdout.buffer, print('Up', flush=True)",
            "Up",
            "stderr",
        ),
        (
            'stand_in("add_todo", params)',
            '{"todoId": "1"}',
            "missing required field `todo`",
            "`todoId` to `todo`",
        ),
        (
            'stand_in("guard", params)',
            '{"action": "run", "may_work": True, "pollDue": True}',
            "a field that would be ignored",
            "Rename `pollDue` to `poll_due`",
        ),
        ('stand_in("open", params)', "None", "add_todo still goes to the stand-in", "Fix"),
        ("def on_spend", "def on_spent", "does not know the verb `spend`", "Implement"),
    ],
)
def test_doctor_explains_a_usual_mistake(turnproof, tmp_path, old, new, cause, next_step):
    turnproof("init")
    file = tmp_path / "adapter.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    flags = ["--timeout-scale=0.1"] if "flush()" in old else []
    turnproof("doctor", *flags).explains(3, cause, next_step)
