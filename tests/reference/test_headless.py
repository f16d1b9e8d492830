"""`turnproof-ref run`, each command in a process of its own."""

import json
import subprocess
import sys
from contextlib import ExitStack

import pytest

from support import ADAPTERS, is_alive, reported_processes, run_program, wait_until
from turnproof_ref.app.run_file import BadRunFile, read_plan
from turnproof_reports.text import shell_command

PROGRAM = [sys.executable, "-m", "turnproof_ref", "run"]
DESCENDANTS = 4
TWO_STEPS = '[[steps]]\nprompt = "Do msg0001"\n[[steps]]\nkind = "interactive"\n'


@pytest.fixture
def run(goal_folder):
    return lambda *words: run_program([*PROGRAM, *words], cwd=goal_folder)


@pytest.fixture
def in_background(goal_folder):
    (goal_folder / "run.toml").write_text(TWO_STEPS)
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(
                [*PROGRAM, *words], cwd=goal_folder, encoding="utf-8",
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            )  # fmt: skip
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def driving(in_background, witness):
    """The process that drives a Run, and its Step's request, which the model holds."""
    process = in_background("start", "run.toml", "--agent", shell_command(witness.agents.command))
    return process, wait_until(lambda: witness.model.request_for("msg0001"))


def read_until(process, words):
    assert any(words in line for line in process.stdout)


def test_a_run_is_followed_and_a_tool_allowed_from_other_processes(
    driving, in_background, run, witness
):
    driver, exchange = driving
    follower, tool = in_background("follow"), witness.tools.new("quick")
    exchange.say("\x1b[2JLooking.")
    exchange.finish([tool.command])
    read_until(follower, "turnproof-ref run allow ask-1")

    assert (tool.runs, run("allow", "ask-1").stdout) == (0, "Allowed.\n")
    said = driver.communicate(timeout=60)[0]
    assert (driver.returncode, tool.runs) == (0, 1)
    assert "\u241b[2JLooking.\n" in said
    assert "run-1 is blocked at Step 2 of 2" in said
    read_until(follower, "run-1 is blocked")
    assert run("allow", "ask-1").returncode == 1


def test_an_interrupt_halts_an_agent_step_and_resume_runs_it_again(driving, run, witness):
    driver, exchange = driving

    assert run("interrupt", "--turn", "run-1/9").returncode == 1
    assert run("interrupt").stdout == "Interrupted.\n"
    assert "run-1 is halted at Step 1 of 2" in driver.communicate(timeout=60)[0]
    assert (driver.returncode, exchange.closed) == (1, True)

    resumed = run("resume", "--agent", shell_command(witness.agents.command))
    assert (resumed.returncode, witness.agents.heard) == (0, ["Do msg0001"] * 2)


def test_a_cancel_ends_the_run_for_good(driving, run):
    assert run("cancel").returncode == 0
    assert driving[0].wait(60) == 1
    assert (
        json.loads(run("show", "--json").stdout.splitlines()[-1])["view"]["status"] == "cancelled"
    )
    assert "The Run is over" in run("resume", "--agent", "any").stderr


def test_killing_the_runtime_alone_ends_the_agents_whole_tree(in_background, run, tmp_path):
    agent = [sys.executable, str(ADAPTERS / "odd_agent.py"), "deaf", str(tmp_path)]
    driver = in_background("start", "run.toml", "--agent", shell_command(agent))
    wait_until(lambda: len(reported_processes(tmp_path)) >= DESCENDANTS)

    driver.kill()

    wait_until(lambda: not any(map(is_alive, reported_processes(tmp_path))))
    assert "The runtime ended while this Turn was live" in run("show").stdout


def test_there_is_no_send_and_no_run_to_show_at_first(run):
    assert "invalid choice: 'send'" in run("send", "Hello").stderr
    assert "no such Run" in run("show").stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ordinary_run_file(tmp_path, encoding):
    text = 'Title = "Café"\n\n[[Steps]]\nPrompt = """\nOne\ntwo"""\n[[Steps]]\nKIND = "Interactive"'
    (tmp_path / "run.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))

    plan = read_plan(tmp_path / "run.toml")

    assert plan.title == "Café"
    assert [(s.kind, s.prompt) for s in plan.steps] == [("agent", "One\ntwo"), ("interactive", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has 0 Steps"),
        ("[[step]]", "the key `step` is unknown"),
        ("[steps]", "`steps` is not a list"),
        ('steps = ["a"]', "Step 1 is not a table"),
        ("[[steps]]", "Step 1: an agent Step needs a prompt"),
        ("[[steps]]\nprompt = 3", "`prompt` is not text"),
        ('[[steps]]\nkind = "human"', "there is no kind 'human'"),
        ('[[steps]]\nkind = "interactive"\nprompt = "a"', "the person gives the prompts"),
        ('[[steps]]\nprompt = "a"\nPrompt = "b"', "is there twice"),
        ("[[steps]]\nprompt = a", "line 2"),
        ("a = " + "[" * 5000, "is not TOML"),
        ('[[steps]]\nprompt = "a"\n' * 201, "201 Steps"),
        ("#" * (2 << 20), "limit of 1 MiB"),
    ],
    ids=range(13),
)
def test_a_bad_run_file_names_its_fault(tmp_path, text, cause):
    (tmp_path / "run.toml").write_text(text)

    with pytest.raises(BadRunFile) as raised:
        read_plan(tmp_path / "run.toml")
    assert cause in raised.value.args[0]
