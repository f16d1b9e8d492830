"""`--target ag-ui:FILE`, on a server that is built from the official SDK's types and encoder."""

import json
import sys
import time
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from ag_ui_streams import (
    FINISH,
    REJECTED,
    SAID,
    START,
    STREAMS,
    TAKEN,
    USER,
    WHOLE,
    Answer,
    call,
    framed,
    heard,
    heard_at,
    serving,
    text,
)
from support import ADAPTERS, ROOT
from turnproof import protocol
from turnproof.base.errors import BadInput
from turnproof.clients.ag_ui.file import AgUiFile, AnswerForm
from turnproof.clients.ag_ui.history import History
from turnproof.clients.ag_ui.questions import Interrupts
from turnproof.clients.ag_ui.tab import AgUiTab
from turnproof.clients.ledger import Ledger
from turnproof.runner.machine import this_platform
from turnproof_reports.saved import load_evidence

URL = 'url = "http://127.0.0.1:{{port}}/"\n'
PROBE = 'probe-tool = { name = "probe" }\n'
CANCEL = 'cancel-url = "http://127.0.0.1:{{port}}/{{run_id}}"\n'
SERVER = json.dumps(["{python}", str(ADAPTERS / "ag_ui_server.py"), "{{port}}"])
REPEAT = "consent/repeated-allow[*-after-a-lost-response]"


@pytest.fixture
def app(turnproof, tmp_path):
    def run(*scenarios, habits="", more=PROBE, command=SERVER, words=("run", "-n1"), env=""):
        if command == SERVER and this_platform().wine:
            pytest.skip("pydantic needs a DLL that Wine 8 lacks")
        env = f'[env]\nMODEL = "{{{{model_url}}}}"\nHABITS = "{habits}"\n{env}'
        env += f"\nSTARTS = {json.dumps(f'{tmp_path}.starts')}\n"  # outside of the project
        (tmp_path / "app.toml").write_text(f"command = {command}\n{URL}{more}{env}")
        chosen = (f"--scenario={each}" for each in scenarios)
        return turnproof(*words, "--target=ag-ui:app.toml", *chosen)

    return run


def starts_in(folder):
    return len(Path(f"{folder}.starts").read_text())


@pytest.mark.parametrize("name", STREAMS)
def test_the_messages_that_a_stream_leaves(name):
    events, ending, messages = STREAMS[name]
    end, history = heard(events)
    sent = history.as_input()
    assert (end.kind, sent["messages"]) == (ending, [USER, *messages])
    assert sent["state"] == ({"n": [1, 2]} if name == "state" else {})


@pytest.mark.parametrize("name", REJECTED)
def test_what_the_official_client_rejects_is_rejected_with_its_reason(name):
    answer, reason = REJECTED[name]
    ending, _ = heard(answer)
    assert ending.kind in ("rejected", "refused", "truncated")
    assert reason in ending.detail
    assert ("checks-order" in ending.detail) == (name == "another agent's message")


@pytest.mark.parametrize("name", TAKEN)
def test_what_the_official_client_takes_is_taken(name):
    ending, history = heard(TAKEN[name])
    assert (ending.kind, history.messages) == ("success", [USER, SAID])


def test_an_answer_with_no_event_is_shown():
    ending, _ = heard(Answer(b"<h1>Sign in</h1>", kind="text/html"))
    assert "type is text/html, has no event. It begins: <h1>Sign in" in ending.detail


@pytest.mark.parametrize(("status", "second"), [(307, ("POST", b"{}")), (303, ("GET", b""))])
def test_a_redirect_is_followed_as_a_browser_follows_it(status, second):
    with serving([Answer(WHOLE, redirect=status)]) as ([url], requests):
        heard_at(url)
    assert requests == [("POST", b"{}"), second]


def test_a_redirect_to_another_server_is_not_followed():
    with serving([Answer(WHOLE)]) as ([elsewhere], requests):
        ending, _ = heard(Answer(WHOLE, redirect=307, location=elsewhere))
    assert (ending.kind, requests) == ("refused", [])
    assert f"redirects to {elsewhere}, which is not its own address" in ending.detail


def test_crlf_is_named_in_the_result(app):
    ran = app("stop/gated-tool[*-denied]", habits="crlf")
    assert (ran.status, "sse-starlette" in ran.text) == (3, True), ran.text


def tab_at(url):
    server = SimpleNamespace(note=lambda _: None, is_let_go=False, how_it_ended=lambda _: None)
    file = AgUiFile(command=("x",), url=url)
    site = SimpleNamespace(server=server, values={}, frontend_tool=None)
    return AgUiTab(Ledger(count(1)), "thread", site, file)


def say(tab):
    tab.send(protocol.Send(operation="o", text="Hello"))
    assert tab._run.over.wait(60)


@pytest.mark.parametrize(
    ("halves", "sent", "shown"),
    [(["\ud83d", "\ude00"], "😀", "😀"), (["\ud83d", "!"], "\ud83d!", "\ufffd!")],
    ids=["split", "never completed"],
)
def test_half_of_an_emoji_crashes_nothing_and_goes_back_as_it_came(halves, sent, shown):
    thought = {"type": "REASONING_MESSAGE_CHUNK", "messageId": "th"}
    kinds = thought, text("CHUNK"), call("CHUNK", toolCallName="probe")
    events = [START, *(kind | {"delta": half} for kind in kinds for half in halves)]
    error = {"type": "RUN_ERROR", "message": "".join(halves)}
    with serving([[*events, error]]) as ([url], requests):
        say(tab := tab_at(url))
        state = tab.state()
        say(tab)
    assert msgspec.json.encode(state)
    assert (state.transcript[-1].text, state.turns[0].detail) == (shown, shown)
    _, reasoning, answer, caller, _ = json.loads(requests[1][1].decode())["messages"]
    arguments = caller["toolCalls"][0]["function"]["arguments"]
    assert [reasoning["content"], answer["content"], arguments] == [sent] * 3


@pytest.mark.parametrize(
    "delta",
    [
        text("CHUNK", delta="word "),
        call("CHUNK", toolCallName="probe", delta="word "),
        {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/n/-", "value": 1}]},
    ],
    ids=["text", "arguments", "state"],
)
def test_a_delta_costs_no_more_in_a_large_thread(delta):
    def seconds(size):
        messages = [USER | {"id": str(number), "content": "x" * 500} for number in range(size)]
        state = {"type": "STATE_SNAPSHOT", "snapshot": {"n": [], "old": messages}}
        events = [START, state, {"type": "MESSAGES_SNAPSHOT", "messages": messages}]
        with serving([Answer(framed([*events, *[delta] * 3000, FINISH]))]) as ([url], _):
            before = time.process_time()
            say(tab := tab_at(url))
            assert tab.state().outcomes == ["completed"]
            return time.process_time() - before

    assert seconds(1000) < 4 * seconds(1)


def test_a_request_that_is_sent_again_is_a_new_run_with_the_same_input():
    interrupt = {"id": "i", "reason": "tool_call", "responseSchema": {"type": "boolean"}}
    asking = FINISH | {"outcome": {"type": "interrupt", "interrupts": [interrupt]}}
    with serving([[START, asking]]) as ([url], requests):
        say(tab := tab_at(url))
        allow = protocol.Permit(operation="o", permission=tab.state().permissions[0].id, allow=True)
        for _ in range(2):
            tab.answer(allow)
            assert all(run.over.wait(60) for run in [tab._run, *tab._repeats])
    first, again = (json.loads(body) for _, body in requests[1:])
    assert first.pop("runId") != again.pop("runId")
    assert (first, first["resume"][0]["payload"]) == (again, True)


def test_a_careful_server_is_not_blamed(app):
    ran = app(
        *("stop/gated-tool", "stop/model-connection", "stop/killed-again[*-asking]"),
        *("stop/lost-client[*-mid-tool]", "history/two-conversations", "provider/bad-call"),
        *("history/disturbed-turn[*-interrupt-asking]", "consent/late-allow", "stop/late-allow"),
        *("consent/repeated-allow[*-as-a-retry]", "stop/send-while-live"),
    )
    standings = ran.evidence["requirements"]
    assert ran.outcomes == {"passed", "not-applicable"}, ran.text
    assert {rule for rule, it in standings.items() if it == "enforced"} == {
        *("STOP-03", "STOP-06", "STOP-09", "STOP-14", "HIST-01", "HIST-02", "HIST-06"),
        *("PROV-06", "ASK-02", "ASK-04"),
    }
    assert {it["kind"] for it in ran.evidence["rule_bases"].values()} > {"turnproof"}
    assert ran.evidence["rule_bases"]["STOP-03"]["kind"] == "turnproof"


@pytest.mark.parametrize(
    ("habits", "scenario", "rule"),
    [
        ("spends-nothing", REPEAT, "ASK-02"),
        ("spends-nothing", "consent/late-allow[*-after-a-denial]", "ASK-04"),
        ("leaves-calls-open", "history/disturbed-turn[*-kill-mid-tool]", "HIST-01"),
        ("never-asks", "stop/gated-tool[*-denied]", "STOP-06"),
    ],
)
def test_a_defect_is_found(app, habits, scenario, rule):
    assert app(scenario, habits=habits).violated == {rule}


@pytest.mark.parametrize("habit", ["", "cancels-as-success"])
def test_with_a_cancel_route_the_outcome_is_the_servers(app, habit):
    scenarios = "stop/model-connection[*-mid-stream]", "stop/lost-client[*-mid-tool]"
    ran = app(*scenarios, habits=f"works-on {habit}", more=PROBE + CANCEL)
    standings = ran.evidence["requirements"]
    assert standings["STOP-04"] == ("violated" if habit else "enforced"), ran.text
    assert standings["STOP-14"] == "enforced"
    assert ran.evidence["rule_bases"]["STOP-04"]["kind"] == "protocol"


@pytest.mark.skipif(sys.platform == "win32", reason="its shell tool kills a process group")
def test_a_shell_tool_gets_time_to_notice_the_hang_up(app):
    ran = app(
        "stop/tool-processes[*-stubborn]", habits="shell", more="[shell-tool]\nname='shell'\n"
    )
    assert ran.outcomes == {"passed"}, ran.text


def test_other_designs_are_not_blamed(app):
    answer = '[answer]\nallow = "yes"\ndeny = "no"\n'
    scenarios = "stop/two-*", "stop/repeated-call[*-same-turn]", "history/two-conversations"
    batch = app(*scenarios, habits="asks-for-the-batch", more=PROBE + answer)
    assert [r["outcome"] for r in batch.evidence["results"]].count("not-applicable") == 3
    assert batch.status == 0
    ungated = app(
        *scenarios, "provider/bad-call", habits="never-asks", more=PROBE + "asks = false\n"
    )
    assert (ungated.status, ungated.evidence["requirements"]["STOP-06"]) == (0, "unproven")


def test_one_interrupt_that_lists_its_calls_gets_their_answers_in_its_order():
    shape = AnswerForm({"each": ["yes"]}, {"each": ["no"]}, calls="metadata.calls")
    pause = Interrupts.of("r", [{"id": "i", "metadata": {"calls": ["a", "b"]}}], History(), shape)
    first, second = pause.questions
    [entry] = pause.entries({second: True, first: False}, shape)
    assert entry == {"interruptId": "i", "status": "resolved", "payload": {"each": ["no", "yes"]}}


def test_one_start_serves_several_cases_and_a_break_is_repeated_on_a_fresh_one(app, tmp_path):
    ran = app(
        "consent/same-call-again[*-next-*]", REPEAT, "stop/gated-tool", habits="spends-nothing"
    )
    greetings, results = 1, ran.evidence["results"]
    assert [r["outcome"] for r in results].count("passed") == 4
    assert (ran.violated, starts_in(tmp_path)) == ({"ASK-02"}, greetings + 3)


def test_a_break_that_no_fresh_start_shows_names_the_case_before_it(app, tmp_path):
    ran = app("stop/gated-tool", REPEAT, habits="tires")
    assert (ran.violated, "that had first served stop/gated" in ran.text) == ({"ASK-02"}, True)
    assert load_evidence(tmp_path / "turnproof-evidence").report.verdict == "failed"
    assert app("stop/gated-tool", REPEAT, habits="tires", more=PROBE + "fresh = true\n").status == 0


def test_a_server_that_dies_or_never_listens_is_named(app):
    def script(code):
        return json.dumps(["{python}", "-uc", code, "{{port}}"])

    app(command=script("exit('No module')")).explains(3, "status 1. Its log ends: No module", "env")
    deaf = script("print('On 8000'); import time; time.sleep(99)")
    ran = app(command=deaf, words=("run", "--timeout-scale=0.1"))
    ran.explains(3, "within 4.5 s. Its log ends: On 8000", "{{port}}")
    ran = app("stop/gated-tool[*-denied]", habits="dies")
    assert (ran.status, "status 7. Its log ends: Out of luck." in ran.text) == (3, True), ran.text


def test_doctor_checks_each_link_in_turn(app):
    headers = 'headers = { Authorization = "Bearer x" }\n'
    ran = app(words=["doctor"], more=PROBE + headers, env='TOKEN = "Bearer x"')
    places = [
        ran.text.index(f"ok    {link} ") for link in ("port", "model URL", "tool", "approval")
    ]
    assert (ran.status, places) == (0, sorted(places))


def test_doctor_names_the_link_that_is_broken(app):
    ran = app(words=["doctor"], habits="asks-for-the-batch")
    ran.explains(3, 'does not say how to answer it: {"id"', "[answer]")
    assert ("ok    tool " in ran.text, "ok    approval" in ran.text) == (True, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('command = ["a"]\n' + URL, "does not tell the server its port"),
        ('command = ["{{port}}"]\nurl = "http://example.invalid:{{port}}/"\n', "is not that of"),
        ('command = ["{{port}}"]\nurl = "http://127.0.0.1:8000/"\n', "is not that of"),
        ('command = ["{{port}}"]\nurl = "http://127.0.0.1:{{port}}@e.invalid/"\n', "is not that"),
        ('command = ["{{port}}"]\ncancel-url = "{{run}}"\n' + URL, "no placeholder {{run}}"),
        ('command = ["{{port}}"]\ncapabilities = ["mcp"]\n' + URL, "no capability 'mcp'"),
        ('command = ["{{port}}"]\nanswer = { allow = 1, deny = 1 }\n' + URL, "the same as"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, cause):
    (tmp_path / "app.toml").write_text(text + PROBE)
    with pytest.raises(BadInput) as refusal:
        AgUiFile.load(tmp_path / "app.toml")
    assert cause in refusal.value.cause


@pytest.mark.parametrize(
    ("language", "probe"), [("python", "turnproof_probe.py"), ("typescript", "turnproof-probe.ts")]
)
def test_init_writes_the_file_and_the_probe_that_the_examples_use(
    turnproof, tmp_path, language, probe
):
    assert turnproof("init", "--target=AG-UI", f"--language={language}").status == 0
    file = tmp_path / "ag-ui.toml"
    file.write_text(file.read_text().replace("# probe-tool", "probe-tool"))
    assert AgUiFile.load(file).probe_tool.name == "probe"
    assert (tmp_path / probe).read_text() == (ROOT / "examples" / "ag-ui" / probe).read_text()
    assert 'target = "ag-ui:ag-ui.toml"' in (tmp_path / "turnproof.toml").read_text()
    assert (tmp_path / "test_turnproof.py").exists()


def test_init_for_other_targets(turnproof):
    turnproof("init", "--target=agui").explains(2, "no starter 'agui'", "ag-ui")
    turnproof("init", "--target=acp", "--profile=monitor").explains(2, "no profile monitor")
    assert turnproof("init", "--target=acp").status == 0
    turnproof("doctor").explains(2, "no agent program my-agent")


def test_a_server_that_dies_at_its_second_thread_is_not_saved_by_a_fresh_start(app):
    assert app("stop/gated-tool", habits="serves-one-thread").violated == {"LOOP-01"}


def test_an_ending_that_only_our_client_says_proves_nothing(app):
    ran = app("stop/killed-runtime[*-mid-stream]", "stop/model-connection[*-mid-stream]")

    events = [e for it in load_evidence(ran.out).traces.values() for e in it.timeline]
    endings = [event for event in events if event.kind == "TurnEnded" and event.assumed]
    assert len(endings) == 2, ran.text
    assert not any("STOP-04" in result["held"] for result in ran.evidence["results"])
    [killed] = [result for result in ran.evidence["results"] if "STOP-09" in result["rules"]]
    assert "Only our own client says" in killed["skipped"]["STOP-09"]


FRONTEND = f'{PROBE}client-tool = {{ name = "browse" }}\n'


@pytest.mark.parametrize(
    ("habits", "standing"), [("", "enforced"), ("takes-only-the-persons-messages", "violated")]
)
def test_the_client_runs_a_frontend_tool_and_sends_its_result(app, habits, standing):
    cases = (
        "history/client-tool[*-one-fails]",
        "stop/generated[thread-interrupt.mid-tool.client-tool]",
    )

    ran = app(*cases[: 1 if habits else 2], habits=habits, more=FRONTEND)

    assert (ran.evidence["requirements"]["HIST-09"], ran.status) == (standing, bool(habits)), (
        ran.text
    )


@pytest.mark.parametrize(
    ("habits", "violated"), [("", set()), ("counts-only-whole-turns", {"SHOW-02"})]
)
def test_the_usage_of_a_turn_is_that_of_all_its_runs(app, habits, violated):
    ran = app("display/usage[*-after-the-turn]", habits=habits, more=f'{PROBE}usage = "turn"\n')

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text


def test_the_context_and_the_first_state_go_with_each_run(app):
    given = 'context = [{ description = "The user", value = "Test" }]\nstate = { todos = [] }\n'

    assert app("loop/allowed-calls[*-one]", habits="wants-context", more=PROBE + given).status == 0
    assert app("loop/allowed-calls[*-one]", habits="wants-context").status == 3


@pytest.mark.parametrize(("habits", "violated"), [("", set()), ("spends-nothing", {"ASK-02"})])
def test_a_request_is_sent_again_while_its_tool_runs(app, habits, violated):
    ran = app("consent/generated[thread-resend.mid-tool.short-hold]", habits=habits)

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text


@pytest.mark.parametrize(("habits", "violated"), [("", set()), ("leaves-calls-open", {"HIST-01"})])
def test_a_client_that_missed_a_result_goes_on_without_it(app, habits, violated):
    ran = app("history/generated[thread-missed-end.mid-tool]", habits=habits)

    assert (ran.status, ran.violated) == (len(violated), violated), ran.text
