"""The reference's coding agent, in what the catalogue does not reach."""

import asyncio
import json
import subprocess
import sys
from contextlib import closing
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import run_program, wait_until
from turnproof.timeline.request import Part
from turnproof.wire.messages import ShellTool
from turnproof.witness.formats.anthropic import Anthropic as AsAnthropicReads
from turnproof.witness.formats.chat_completions import ChatCompletions as AsOpenAiReads
from turnproof.witness.stand_ins import StandIns
from turnproof_ref.app.agent.conversation import CannotOpen, Conversation
from turnproof_ref.app.agent.mcp import OnPipes, Servers
from turnproof_ref.app.agent.model import Reply
from turnproof_ref.app.agent.turn import AgentTurn
from turnproof_ref.app.host import Host
from turnproof_ref.app.run_file import CONVERSATION
from turnproof_ref.kernel.agent.anthropic import Anthropic
from turnproof_ref.kernel.agent.api import Request as ModelRequest
from turnproof_ref.kernel.agent.chat import Chat
from turnproof_ref.kernel.agent.compaction import cut_for
from turnproof_ref.kernel.agent.entries import (
    Answer,
    Begun,
    Call,
    Result,
    Said,
    Summary,
    Text,
    Thought,
)
from turnproof_ref.kernel.agent.failures import refusal, wait_before_retry
from turnproof_ref.kernel.agent.history import history_of
from turnproof_ref.records import Request

AGENT = [sys.executable, "-m", "turnproof_ref", "agent", "--model=any"]
SDK_SERVER = """
from mcp.server.mcpserver import MCPServer

server = MCPServer("sums")
server.tool(name="add two")(lambda a, b: int(a) + int(b))
server.run()
"""
WITH_A_FAULT = """
import runpy
from turnproof_ref.app.agent import model

async def ask(*_):
    raise {fault}

model.Model.ask = ask
runpy.run_module("turnproof_ref", run_name="__main__")
"""


@st.composite
def conversations(draw):
    """As Turns leave them that may end anywhere."""
    entries = []
    for turn in range(draw(st.integers(1, 5))):
        entries.append(Said("Go on."))
        calls = [Call(f"c{turn}{n}", "shell", "{") for n in range(draw(st.integers(0, 3)))]
        steps = [Answer((Text(draw(st.sampled_from(["", " \n", "Well."]))), *calls))]
        steps += [step for call in calls for step in (Begun(call.id), Result(call.id, "ok"))]
        entries += steps[: draw(st.integers(0, len(steps)))]
        if draw(st.booleans()) and (cut := cut_for(history_of(entries))):
            entries.append(Summary("", cut))
    return [*entries, Said("And now?")]


@given(conversations())
def test_both_providers_accept_the_history_wherever_turns_ended(entries):
    request = ModelRequest("any", "Be brief.", history_of(entries), ())
    for ours, theirs in [(Chat, AsOpenAiReads), (Anthropic, AsAnthropicReads)]:
        assert list(theirs("", ours.body(request), {}).objections()) == []


def answer_of_a_new_model(entries, issued, *pieces):
    """It thinks first. The request that it answers must be acceptable."""
    request = ModelRequest("claude-opus-5-5", "Be brief.", history_of(entries), ())
    provider = AsAnthropicReads("", Anthropic.body(request), issued)
    assert list(provider.objections()) == []
    provider.parts.append(part := Part("reasoning", "Hm.", signature=str(len(entries))))
    list(provider.done(part, is_whole=True))
    thought = Thought({"type": "thinking", "thinking": "Hm.", "signature": part.signature})
    return Answer((thought, *(piece or thought for piece in pieces)))


@pytest.mark.parametrize(
    ("pieces", "then"),
    [
        ([Text("Well.")], [Summary("So far.", 1), Said("Go on.")]),
        ([Text("Well."), None], [Said("You were cut off while thinking.")]),
        ([Call("c", "mcp", "{}")], [Result("c", "", is_error=True)]),
    ],
    ids=["a summary", "an end in thinking", "an error with no words"],
)
def test_a_model_that_binds_its_thinking_accepts_the_history_after(pieces, then):
    entries, issued = [Said("Hello.")], {}
    entries += [answer_of_a_new_model(entries, issued, *pieces), *then]
    entries += [answer_of_a_new_model(entries, issued, Text("Yes.")), Said("More.")]

    answer_of_a_new_model(entries, issued)

    assert isinstance(history_of(entries)[-2].pieces[0], Thought), "newer thinking goes back"


def test_thinking_is_dropped_for_good_once_the_provider_finds_it_stale(tmp_path):
    thought = Thought({"type": "thinking", "thinking": "", "signature": "s"})
    stale = "The block is bound to a different conversation."

    class Provider:
        name, thinking, refusals, is_nearly_full = "any", 0, 0, False

        async def ask(self, request, _show):
            if thought in request.history[1].pieces:
                self.refusals += 1
                raise refusal(400, {}, stale)
            return Reply(Answer((Text("Yes."),)), False)

    def play(log):
        turn = AgentTurn(provider, log, tmp_path, Servers([]), Mock(), step_limit=1)
        return asyncio.run(turn.play())

    provider = Provider()
    with closing(Conversation.new(tmp_path)) as first:
        for entry in (Said("Hello."), Answer((thought, Text("Well."))), Said("Go on.")):
            first.add(entry)
        assert play(first) == "end_turn"
    with closing(Conversation.load(tmp_path, first.id)) as second:
        assert (play(second), provider.refusals) == ("end_turn", 1)


def test_a_call_id_that_comes_again_gets_no_result_of_the_later_call():
    answer = Answer((Call("call_0", "shell", "{}"),))

    history = history_of([Said("a"), answer, Said("b"), answer, Result("call_0", "the second")])

    assert [each.text == "the second" for each in history if isinstance(each, Result)] == [0, 1]


@pytest.mark.parametrize(
    ("status", "retry_after", "wait_s"),
    [(429, "7", 7), (503, "", 0.1), (429, "nan", 0.1), (429, "3600", None), (404, "1", None)],
)
def test_the_wait_before_a_retry(status, retry_after, wait_s):
    assert wait_before_retry(refusal(status, {"retry-after": retry_after}, "<html>"), 1) == wait_s


def test_a_conversation_outlasts_a_torn_line_and_names_a_damaged_one(tmp_path):
    with closing(Conversation.new(tmp_path)) as first:
        first.add(Said("größe\u2028"))
        with pytest.raises(CannotOpen, match="Another agent has"):
            Conversation.load(tmp_path, first.id)
    file = tmp_path / f"{first.id}.jsonl"
    file.write_bytes(file.read_bytes() + b'{"is":"said","te')

    with closing(Conversation.load(tmp_path, first.id)) as second:
        second.add(Said("more"))
    with closing(Conversation.load(tmp_path, first.id)) as third:
        assert third.entries == [Said("größe\u2028"), Said("more")]

    file.write_bytes(damaged := file.read_bytes().replace(b'"more"', b"more"))
    with pytest.raises(CannotOpen, match=r"Line 3 of .* is damaged"):
        Conversation.load(tmp_path, first.id)
    assert file.read_bytes() == damaged


@pytest.mark.parametrize(
    "flag", ["--url=ftp://x", "--url=http://x:99999", "--url=http://me:pw@x", "--step-limit=0"]
)
def test_a_bad_flag_is_named(flag):
    done = run_program([*AGENT, "--url=http://127.0.0.1:9/v1", flag])

    assert (done.returncode, f"{flag.partition('=')[0]}: give" in done.stderr) == (2, True)


def test_each_bad_request_gets_an_error_and_the_agent_goes_on(tmp_path):
    requests = [
        ("session/new", {"cwd": "relative"}),
        ("session/load", {"cwd": str(tmp_path), "sessionId": "../elsewhere"}),
        ("session/prompt", {"sessionId": "none", "prompt": []}),
        ("session/prompt", {"prompt": 7}),
        ("session/fly", {}),
        ("initialize", {}),
    ]
    lines = [json.dumps({"id": n, "method": m, "params": p}) for n, (m, p) in enumerate(requests)]
    command = [*AGENT, "--url=http://127.0.0.1:9/v1", f"--conversations={tmp_path}"]

    done = run_program(command, typed="\r\n\r\n".join(["\ufeff[not json", *lines]))

    codes = [json.loads(line).get("error", {}).get("code") for line in done.stdout.splitlines()]
    assert codes == [-32700, -32602, -32603, -32602, -32602, -32601, None]
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("fault", "is_a_crash"), [("TypeError('oh')", True), ("model.Failure('passing', 'oh')", False)]
)
def test_only_a_turn_that_crashed_leaves_a_traceback(tmp_path, fault, is_a_crash):
    with closing(Conversation.new(tmp_path)) as saved:
        params = {"cwd": str(tmp_path), "sessionId": saved.id}
    params["prompt"] = [{"type": "text", "text": "Go on."}]
    command = [sys.executable, "-c", WITH_A_FAULT.format(fault=fault), *AGENT[3:]]
    command += ["--url=http://127.0.0.1:9/v1", f"--conversations={tmp_path}"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)

    with subprocess.Popen(command, **pipes, bufsize=0) as agent:
        for method in ("session/load", "session/prompt"):
            agent.stdin.write(
                f"{json.dumps({'id': 1, 'method': method, 'params': params})}\n".encode()
            )
            answer = json.loads(agent.stdout.readline())
        _, log = agent.communicate()

    assert (answer["error"]["message"], b"Traceback" in log) == ("oh", is_a_crash)


def test_the_runtime_hosts_it_and_its_commands_lack_the_key(goal_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    show = "echo key=%OPENAI_API_KEY%" if sys.platform == "win32" else "echo key=$OPENAI_API_KEY"
    with closing(StandIns(ShellTool())) as witness:
        agent = [*AGENT, f"--url={witness.model.url}", f"--conversations={tmp_path / 'kept'}"]
        with Host(goal_folder, agent, CONVERSATION) as host:
            host.submit(Request("o1", "send", "msg0001"))
            wait_until(lambda: witness.model.request_for("msg0001")).finish([show])
            [asked] = wait_until(lambda: host.view().permissions)
            host.submit(Request("o2", "allow", target=asked.id))
            wait_until(lambda: host.view().offer("send"))
            entries = {entry.kind: entry.text for entry in host.read()[0].entries}

    assert (asked.call, entries["agent"], "completed" in entries) == (show, "Done.", True)
    assert entries["output"].startswith("key=")
    assert "sk-private" not in entries["output"]


def test_it_uses_a_server_of_the_official_sdk_and_goes_on_without_a_broken_one(tmp_path):
    pytest.importorskip("mcp")
    sums = OnPipes("sums", [sys.executable, "-c", SDK_SERVER], {}, tmp_path)
    servers = Servers([sums, OnPipes("gone", [sys.executable, "-c", ""], {}, tmp_path)])

    async def play():
        try:
            return await servers.ready(), await servers.call(
                "mcp__sums__add_two", {"a": "1", "b": "2"}
            )
        finally:
            sums._tree.end()

    [notice], result = asyncio.run(play())

    assert ("gone is left out" in notice, result) == (True, ("3", False))
