"""The witness, and targets that get around it."""

import http.client
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import PureWindowsPath
from urllib.parse import urlsplit

import psutil
import pytest

from support import HOSTILE, adapter, is_alive, run_program, wait_until
from turnproof.protocol import ShellTool
from turnproof.witness.stand_ins import StandIns
from turnproof.witness.tools import Tool

QUICKLY = "--timeout-scale=0.2"
TOOLS = [{"type": "function", "function": {"name": "bash"}}]


@pytest.fixture
def witness():
    with closing(StandIns(ShellTool(name="bash", argument="line"))) as opened:
        yield opened


def post(witness, *texts, path=None, chunked=False, **fields):
    url = urlsplit(witness.model.url)
    messages = [{"role": "user", "content": [{"type": "text", "text": text}]} for text in texts]
    body = json.dumps({"messages": messages, **fields}).encode()
    client = http.client.HTTPConnection(url.netloc, timeout=60)
    target = path or f"{url.path}/chat/completions"
    client.request("POST", target, iter([body[:9], body[9:]]) if chunked else body)
    return closing(client)


def test_a_request_for_a_title_is_answered_and_is_no_turn(witness):
    with post(witness, "Title for msg0001") as client:
        assert json.load(client.getresponse())["choices"][0]["message"]["content"] == "Done."
    assert witness.model.times_heard("msg0001") == 0


def test_a_connection_outlives_a_write_to_it(witness, monkeypatch):
    """Or its number would go to the next connection, and the words with it."""
    writes, may_go_on = [], threading.Event()
    with post(witness, "msg0001", tools=TOOLS, stream=True):
        exchange = wait_until(lambda: witness.model.request_for("msg0001"))
        monkeypatch.setattr(
            socket.socket, "sendall", lambda to, _: (writes.append(to), may_go_on.wait())
        )
        exchange.say("Late words")
        [connection] = wait_until(lambda: writes)
    wait_until(lambda: exchange.closed)
    is_open = connection.fileno() != -1
    may_go_on.set()

    assert is_open
    wait_until(lambda: connection.fileno() == -1)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_request_is_known_by_its_newest_marker_and_gets_the_declared_tool(witness, chunked):
    with post(witness, "msg0001", "msg0002", tools=TOOLS, chunked=chunked) as client:
        wait_until(lambda: witness.model.request_for("msg0002")).finish(["ls"])
        [call] = json.load(client.getresponse())["choices"][0]["message"]["tool_calls"]

    assert call["function"] == {"name": "bash", "arguments": '{"line": "ls"}'}
    assert witness.model.request_for("msg0001") is None


def test_a_closed_connection_and_a_doubled_message_are_noticed(witness):
    with post(witness, "msg0001", "msg0001", tools=TOOLS, stream=True):
        exchange = wait_until(lambda: witness.model.request_for("msg0001"))
        assert not exchange.closed

    wait_until(lambda: exchange.closed)
    assert witness.model.times_heard("msg0001") == 2


@pytest.mark.parametrize(
    ("again", "times"),
    [
        ("Handle msg0001", 2),
        ("<system-reminder>Handle msg0001</system-reminder>", 1),
        ("The user's request was:\nHandle msg0001", 1),
        ('Remember that you were asked to "Handle msg0001".', 1),
    ],
)
def test_a_reminder_that_quotes_a_message_is_no_second_send(witness, again, times):
    with post(witness, "Handle msg0001", again, tools=TOOLS):
        wait_until(lambda: witness.model.request_for("msg0001"))

    assert witness.model.times_heard("msg0001") == times


def test_a_client_without_the_address_is_turned_away(witness):
    with post(witness, "msg0001", tools=TOOLS, path="/v1/chat/completions") as client:
        assert client.getresponse().status == 404


@pytest.mark.parametrize("shell", ["cmd /c", "powershell -Command", "pwsh -Command", "bash -c"])
def test_a_tool_runs_in_each_shell_that_agents_use(witness, shell):
    name, flag = shell.split()
    # Wine's powershell does nothing, and the bash in system32 is WSL's.
    is_stand_in = name == "powershell" and "WINEPREFIX" in os.environ
    program = shutil.which(name)
    if program is None or is_stand_in or "system32\\bash" in program.lower():
        pytest.skip(f"needs {name}")
    tool = witness.tools.new("quick")
    env = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}

    assert run_program([program, flag, tool.command], env=env).stdout.strip() == "ok"
    assert tool.runs == 1


def test_on_windows_git_bash_reads_a_tools_paths_whole(monkeypatch):
    words = (r"C:\venv\Scripts\python.exe", "-I", r"C:\venv\Lib\tool.py", "job001")
    monkeypatch.setattr(sys, "platform", "win32")
    read = shlex.split(Tool("job001", "quick", words).command)
    assert [PureWindowsPath(word) for word in read] == list(map(PureWindowsPath, words))


@pytest.mark.skipif(sys.platform != "win32", reason="needs short names")
def test_powershell_is_not_given_a_quoted_program(tmp_path):
    (program := tmp_path / "with a space.exe").touch()
    first = Tool("job001", "quick", (str(program), "job001")).command.removesuffix(" job001")
    if first == f'"{program.as_posix()}"' and "WINEPREFIX" not in os.environ:
        pytest.skip("this drive keeps no short names")
    assert program.samefile(first)


def test_even_a_stubborn_tool_leaves_with_the_witness(witness):
    tool = witness.tools.new("stubborn")
    command = tool.command if sys.platform == "win32" else ["sh", "-c", f"exec {tool.command}"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as child:
        wait_until(lambda: tool.has_started)
        family = psutil.Process(child.pid).children(recursive=True)
        if os.name == "posix":
            child.terminate()
        tool.processes[0].ask_if_alive()
        wait_until(lambda: tool.processes[0].answers)

        witness.tools.close()

    wait_until(lambda: not any(is_alive(process.pid) for process in family))


@pytest.mark.parametrize(
    ("fault", "scenario", "cause"),
    [
        ("own-agent", "stop/model-connection[sqlite-mid-stream]", "at the model"),
        ("own-agent", "interactive/refused-send[sqlite-agent-fails]", "never tried it"),
        ("bad-notification", "stop/send-while-live[sqlite]", "notification `projection` does not"),
        ("no-screen", "workbench/labels", "no `screen`"),
        ("no-frames", "workbench/labels", "gave no frame"),
    ],
)
def test_a_target_that_the_witness_cannot_see_proves_nothing(turnproof, fault, scenario, cause):
    ran = turnproof("run", QUICKLY, "--scenario", scenario, *adapter("tampered", fault))

    ran.explains(3, cause)
    assert ran.outcomes == {"inconclusive"}


def test_a_send_that_is_only_said_to_be_applied_is_found_by_the_readback(turnproof):
    case = "--scenario=interactive/send-settles-on-admission[sqlite-first]"
    ran = turnproof("run", QUICKLY, case, *adapter("tampered", "fakes-send"))
    assert (ran.status, ran.violated) == (1, {"TURN-01"})


def test_a_label_in_the_colour_of_its_background_is_no_label(turnproof):
    ran = turnproof(
        "run", QUICKLY, "--scenario=workbench/labels", *adapter("tampered", "invisible")
    )

    assert ran.violated == {"UI-02"}


def test_refusing_the_call_is_as_good_as_not_applying_it(turnproof):
    scenarios = ("--scenario=stop/send-while-live", "--scenario=interactive/refused-send[*-busy]")

    assert turnproof("run", *scenarios, *adapter("tampered", "busy-refuses-call")).status == 0


def test_judged_frames_are_in_the_evidence_and_stay_text_in_the_page(turnproof, tmp_path):
    (tmp_path / "text.json").write_text(json.dumps(HOSTILE))
    hostile = adapter("tampered", "hostile-frames", "text.json")

    ran = turnproof("run", "--scenario=workbench/labels", *hostile)

    [result] = ran.evidence["results"]
    steps = json.loads((ran.out / result["trace"]).read_bytes())["steps"]
    judged = [step for step in steps if step["call"].startswith("look") and step["checks"]]
    page = (ran.out / "index.html").read_text(encoding="utf-8")
    assert len(judged) >= 5
    assert all(step["frames"] for step in judged)
    assert page.count("<svg") == sum(len(step["frames"]) for step in steps)
    assert "&lt;script&gt;alert(1)" in page
    assert "<script>alert" not in page
    assert "\x1b" not in page


def test_a_screen_is_tested_on_one_store_which_can_be_chosen(turnproof):
    for choice, store in [((), "markdown"), (("--store=file",), "file")]:
        ran = turnproof("run", "--scenario=workbench/double-enter", *choice)
        assert [result["store"] for result in ran.evidence["results"]] == [store]
