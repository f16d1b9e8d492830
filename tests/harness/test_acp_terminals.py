"""The commands that an ACP agent has the client run."""

import os
import queue
import sys

import pytest

from support import is_alive, wait_until
from turnproof.clients.acp.terminals import Terminals


@pytest.fixture
def ask(tmp_path):
    terminals = Terminals(tmp_path, os.environ)

    def request(method, **params):
        terminals.serve(f"terminal/{method}", params, (answers := queue.Queue()).put)
        return answers.get(timeout=60)

    request.close = terminals.close
    yield request
    terminals.close()


def python(program, **more):
    return {"command": sys.executable, "args": ["-I", "-S", "-c", program], **more}


def test_a_command_gets_its_variables_and_gives_both_outputs_and_its_status(ask):
    program = "import os, sys; print(os.environ['WORD']); sys.exit('bad')"
    named = ask("create", **python(program, env=[{"name": "WORD", "value": "good"}]))

    assert ask("wait_for_exit", **named) == {"exitCode": 1, "signal": None}
    got = ask("output", **named)
    assert (sorted(got["output"].split()), got["exitStatus"]["exitCode"]) == (["bad", "good"], 1)


def test_a_command_with_no_arguments_is_a_line_for_the_shell(ask):
    named = ask("create", command="echo one&& echo two")
    ask("wait_for_exit", **named)

    assert ask("output", **named)["output"].split() == ["one", "two"]


def test_an_error_that_overtakes_the_output_splits_no_character(ask, tmp_path):
    program = r"""
import os
os.write(1, b"a\xe6")
while not os.path.exists("1"): pass
os.write(2, b"b")
while not os.path.exists("2"): pass
os.write(1, b"\x97\xa5")
"""
    named = ask("create", **python(program))
    for letter, step in ("a1", "b2"):
        wait_until(lambda letter=letter: letter in ask("output", **named)["output"])
        (tmp_path / step).touch()
    ask("wait_for_exit", **named)

    assert ask("output", **named)["output"] == "ab日"


def test_a_long_output_keeps_its_end_in_whole_characters(ask):
    program = "import os; os.write(1, ('a' * 50 + chr(0x65e5) * 3).encode())"
    named = ask("create", **python(program, outputByteLimit=7))
    ask("wait_for_exit", **named)

    got = ask("output", **named)
    assert (got["output"], got["truncated"]) == ("日日", True)


@pytest.mark.parametrize("by", ["kill", "release", "the client's end"])
def test_a_running_command_is_gone_once_it_has_been_ended(ask, by):
    program = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    named = ask("create", **python(program))
    pid = int(wait_until(lambda: ask("output", **named)["output"]))

    ask(by, **named) if by in ("kill", "release") else ask.close()

    assert not is_alive(pid)


def test_a_terminal_that_was_released_is_no_longer_known(ask):
    ask("release", **(named := ask("create", **python(""))))

    with pytest.raises(LookupError):
        ask("output", **named)
