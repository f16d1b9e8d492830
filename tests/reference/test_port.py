"""The Projection Port, with the real application, store and agent process."""

import json
import sys
from contextlib import ExitStack
from itertools import count

import pytest

from support import ADAPTERS, is_alive, reported_processes, wait_until
from turnproof.runner.machine import this_platform
from turnproof_ref.app.host import Host
from turnproof_ref.app.projection import Update
from turnproof_ref.app.run_file import CONVERSATION
from turnproof_ref.records import Operation, Request

IDS = count()
DESCENDANTS = 4


def odd_agent(*arguments):
    return [sys.executable, str(ADAPTERS / "odd_agent.py"), *map(str, arguments)]


class Client:
    def __init__(self, host):
        self.host = host

    def ask(self, action, text=None, target=None):
        request = Request(f"o{next(IDS)}", action, text, target)
        self.host.submit(request).result()

        def settled():
            ours = (each for each in self.host.read()[1] if each.key == request.id)
            return next((each for each in ours if each.status != "pending"), None)

        return wait_until(settled)

    @property
    def view(self):
        return self.host.read()[0].view

    @property
    def lines(self):
        return [(entry.kind, entry.text) for entry in self.host.read()[0].entries]

    def at_rest(self):
        wait_until(lambda: self.view.status != "running")
        return self.lines


@pytest.fixture
def open_run(goal_folder):
    with ExitStack() as stack:
        yield lambda agent, run=CONVERSATION: Client(
            stack.enter_context(Host(goal_folder, agent, run))
        )


def test_a_reader_that_never_reads_holds_nothing_up_and_misses_nothing(open_run, witness):
    client = open_run(witness.agents.command)
    unread = client.host.watch(lambda: None)

    for text in ("msg0001", "msg0002"):
        assert client.ask("send", text).status == "applied"
        exchange = wait_until(lambda text=text: witness.model.request_for(text))
        for _ in range(200):
            exchange.say("word ")
        exchange.finish()
        lines = client.at_rest()

    events = unread.take()
    updates = [event for event in events if isinstance(event, Update)]
    assert [(e.kind, e.text) for update in updates for e in update.entries] == lines
    offers = [update.view.offer("interrupt") for update in updates]
    # For each Turn: its admission, and after the send's settlement all of its reply as one.
    assert [offer.turn for offer in offers if offer] == ["run-1/1"] * 2 + ["run-1/2"] * 2


def test_a_repeated_request_is_not_settled_again(open_run):
    client = open_run(odd_agent("agrees"))
    watched = client.host.watch(lambda: None)
    send = client.ask("send", "Hello")

    assert client.host.submit(send.request).result() == send
    client.at_rest()
    assert [event for event in watched.take() if isinstance(event, Operation)] == [send]


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (["no-such-agent"], "Cannot start `no-such-agent`: there is no such program"),
        ([sys.executable, "-c", "print('Welcome!'); input()"], 'not ACP: "Welcome!"'),
        ([sys.executable, "-c", "exit('No key')"], 'status 1. Its log ends: "No key"'),
        (odd_agent("too-new"), "speaks ACP 2"),
    ],
    ids=range(4),
)
def test_an_agent_that_does_not_start_halts_the_run_with_the_reason(open_run, agent, reason):
    client = open_run(agent)

    send = client.ask("send", "Hello")

    assert (send.status, client.view.status, client.lines) == ("not-applied", "halted", [])
    assert reason in send.reason.detail
    assert client.view.reason == send.reason


@pytest.mark.parametrize(
    ("oddity", "reason"),
    [
        ("dies", 'exited with status 7. Its log ends: "out of cheese"'),
        ("garbage", "printed a line that is not ACP"),
        ("json-garbage", 'not ACP: "[1, 2]"'),
        ("endless-line", "line of more than 16 MiB"),
        ("floods", "past the limit of 16 MiB"),
        ("errs", "Out of credit"),
    ],
)
def test_a_turn_that_goes_wrong_keeps_its_message_and_says_why(open_run, oddity, reason):
    client = open_run(odd_agent(oddity))

    assert client.ask("send", "Hello").status == "applied"
    lines = client.at_rest()

    assert lines[:2] == [("person", "Hello"), ("agent", "Half of it.")]
    assert lines[-1][0] == "failed"
    assert reason in lines[-1][1]
    assert client.ask("send", "Again").status == "applied"


def test_fields_of_the_wrong_shape_do_not_end_a_turn(open_run):
    client = open_run(odd_agent("odd-fields"))
    client.ask("send", "Hello")

    assert client.at_rest()[-2:] == [("agent", " \ufffd"), ("completed", "")]


@pytest.mark.parametrize("first", ["send", "take_over"])
def test_a_replaced_turn_stays_out_when_its_process_owns_the_run_again(
    goal_folder, open_run, first
):
    with Host(goal_folder, odd_agent("stalls"), CONVERSATION) as host:
        client = Client(host)
        client.ask("send", "Stall")
        wait_until(lambda: ("agent", "Half of it.") in client.lines)
        with Host(goal_folder, odd_agent("stalls"), "run-1") as successor:
            assert Client(successor).ask("take_over").status == "applied"

        # The old Turn's agent is still being given its moment to stop.
        assert client.ask(first, "Hello" if first == "send" else None).status == "applied"
        client.at_rest()

    lines = open_run(None, "run-1").lines
    outcomes = [kind for kind, _ in lines if kind in ("completed", "cancelled", "failed")]
    assert outcomes == (["failed", "completed"] if first == "send" else ["failed"])


def test_an_agent_that_cannot_reload_says_so(open_run):
    client = open_run(odd_agent("dies"))
    for _ in range(2):
        client.ask("send", "Hello")
        lines = client.at_rest()

    assert sum("cannot reload" in text for _, text in lines) == 1


@pytest.mark.parametrize("action", ["interrupt", "cancel"])
def test_a_stop_ends_an_agent_that_ignores_it_with_all_its_orphans(open_run, tmp_path, action):
    client = open_run(odd_agent("deaf", tmp_path))
    client.ask("send", "Hello")
    wait_until(lambda: len(reported_processes(tmp_path)) >= DESCENDANTS)

    assert client.ask(action).status == "applied"
    assert not any(map(is_alive, reported_processes(tmp_path)))


def test_an_interrupt_before_admission_turns_the_send_away(open_run, witness):
    client = open_run(witness.agents.command)
    witness.agents.hold("start")
    client.host.submit(Request("early", "send", "msg0001"))
    wait_until(lambda: witness.agents.is_held("start"))

    assert client.ask("interrupt").status == "applied"
    wait_until(lambda: client.view.offer("send"))
    assert (
        client.host.submit(Request("early", "send", "msg0001")).result().reason.problem == "stopped"
    )
    assert (client.lines, witness.agents.heard) == ([], [])


def test_a_gate_bars_a_send_as_it_does_a_heartbeat(open_run, goal_folder):
    client = open_run(odd_agent("agrees"))
    (goal_folder / "TODO.md").write_text("- [ ] Wait <!-- turnproof id=g kind=gate -->\n")

    assert client.ask("send", "Hello").reason.problem == "gated"


def test_a_broken_store_loses_no_reply_and_does_not_keep_work_going(open_run, witness, goal_folder):
    client = open_run(witness.agents.command)
    watched, troubles = client.host.watch(lambda: None), []
    client.ask("send", "msg0001")
    exchange = wait_until(lambda: witness.model.request_for("msg0001"))

    (goal_folder / "TODO.md").write_text("- [-] Neither done nor open\n")
    exchange.say("Said meanwhile.")
    wait_until(
        lambda: (
            troubles.extend(getattr(e, "trouble", None) for e in watched.take()) or any(troubles)
        )
    )
    wait_until(lambda: client.host._conductor._work._unsaved)
    client.host.submit(Request("stop", "interrupt"))
    wait_until(lambda: exchange.closed)
    (goal_folder / "TODO.md").write_text("")

    assert "line 1" in next(filter(None, troubles))
    assert client.at_rest()[1:] == [("agent", "Said meanwhile."), ("cancelled", "")]


def test_a_takeover_ends_the_old_owners_turn_and_its_agent(open_run, witness):
    old = open_run(witness.agents.command)
    old.ask("send", "msg0001")
    exchange = wait_until(lambda: witness.model.request_for("msg0001"))
    new = open_run(witness.agents.command, None)

    assert new.ask("send", "msg0002").reason.problem == "fenced"
    assert new.ask("take_over").status == "applied"
    wait_until(lambda: exchange.closed)
    assert [kind for kind, _ in new.lines] == ["person", "failed"]
    assert old.ask("send", "msg0003").reason.problem == "fenced"


@pytest.mark.skipif(this_platform().wine, reason="pydantic needs a DLL that Wine 8 lacks")
def test_both_sides_speak_acp_as_its_own_library_reads_it(open_run, witness, tmp_path):
    from acp import schema

    traffic = tmp_path / "traffic.jsonl"
    client = open_run(
        [sys.executable, str(ADAPTERS / "tap.py"), str(traffic), *witness.agents.command]
    )
    client.ask("send", "msg0001")
    wait_until(lambda: witness.model.request_for("msg0001")).finish(
        [witness.tools.new("quick").command]
    )
    client.ask("allow", target=wait_until(lambda: client.view.permissions)[0].id)
    client.at_rest()
    for text in ("msg0002", "msg0003"):
        client.ask("send", text)
        client.ask("interrupt")

    shapes = {
        "initialize": (schema.InitializeRequest, schema.InitializeResponse),
        "session/new": (schema.NewSessionRequest, schema.NewSessionResponse),
        "session/load": (schema.LoadSessionRequest, schema.LoadSessionResponse),
        "session/prompt": (schema.PromptRequest, schema.PromptResponse),
        "session/request_permission": (
            schema.RequestPermissionRequest,
            schema.RequestPermissionResponse,
        ),
        "session/update": (schema.SessionNotification, None),
        "session/cancel": (schema.CancelNotification, None),
    }
    asked, seen = {}, set()
    for message in map(json.loads, traffic.read_bytes().splitlines()):
        if "method" in message:
            seen.add(message["method"])
            asked[message.get("id")] = message["method"]
            shapes[message["method"]][0].model_validate(message["params"])
        else:
            shapes[asked[message["id"]]][1].model_validate(message["result"])
    assert seen == shapes.keys()
