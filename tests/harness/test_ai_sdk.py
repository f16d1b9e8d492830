"""`--target ai-sdk:FILE`. tests/agents holds the same client against the SDK's own."""

import json
import time

import pytest

from ai_sdk_streams import (
    FINISH,
    SAID,
    SAYING,
    START,
    STEP,
    STEP_PART,
    STREAMS,
    WHOLE,
    Answer,
    Page,
    answer,
    asking,
    paying,
    serving,
    text,
    tool,
)
from support import ADAPTERS
from turnproof import protocol
from turnproof.base.errors import BadInput
from turnproof.clients.ai_sdk.chat import Chat
from turnproof.clients.ai_sdk.file import AiSdkFile
from turnproof.clients.posting import NoRun

ASKING, HELD = answer([START, STEP, *asking(), FINISH]), answer([START, *SAYING[:2]], "held")
PAID = answer([tool("output-available", output="Paid"), STEP, *SAYING])
RESUME, CANCEL = {"resume_url": "/{{chat_id}}/stream"}, {"cancel_url": "/{{chat_id}}/stop"}
FILE = f"""command = {json.dumps(["{python}", str(ADAPTERS / "ai_sdk_server.py"), "{{port}}"])}
url = "http://127.0.0.1:{{{{port}}}}/"
"""
PAY = '[tools.pay]\narguments = { url = "{{service_url}}/{{n}}" }\n'


@pytest.fixture(scope="module")
def server():
    with serving() as started:
        yield started


def parts_sent(page, message=-1):
    return page.requests[-1][2]["messages"][message]["parts"]


def answered(approved):
    return paying(
        "approval-responded", input={"sum": 5}, approval={"id": "of-c", "approved": approved}
    )


@pytest.mark.parametrize("name", STREAMS)
def test_how_a_stream_ends_its_turn_and_what_goes_back(server, name):
    given, outcome, detail, parts = STREAMS[name]
    turn = (page := Page(server, [given]).say()).turn
    assert (turn.outcome, detail in (turn.detail or "")) == (outcome, True), turn
    sent = page.say().requests[-1][2]["messages"]
    assert [each["parts"] for each in sent[1:-1]] == ([parts] if parts else [])


def test_the_answers_to_a_batch_go_together_and_continue_the_message(server):
    page = Page(server, [answer([STEP, *asking(), *asking("d")]), PAID]).say()
    first, second = page.state().permissions
    assert (first.call, len(page.allow(second, False).requests)) == ('pay {"sum": 5}', 1)
    body = page.allow(first).requests[1][2]
    assert [part["approval"]["approved"] for part in parts_sent(page)[1:]] == [True, False]
    assert (body["messageId"], page.turn.outcome) == (body["messages"][-1]["id"], "completed")


def test_a_retry_is_the_same_request_and_a_stale_tab_has_the_old_messages(server):
    page = Page(server, [ASKING, answer([tool("output-denied")]), PAID, PAID]).say()
    [asked] = page.state().permissions
    page.allow(asked, False).allow(asked, False)
    assert page.requests[1] == page.requests[2]
    assert parts_sent(page.allow(asked, operation="another")) == [STEP_PART, answered(True)]
    assert parts_sent(page.say(), 1)[1]["state"] == "output-denied"


def test_an_allow_after_a_stop_is_sent_only_once_a_message_has_told_the_server(server):
    page = Page(server, [ASKING, answer(WHOLE)]).say()
    [asked] = page.state().permissions
    page.stop()
    with pytest.raises(protocol.Refused):
        page.allow(asked)
    assert parts_sent(page.say(), 1)[1]["state"] == "approval-requested"
    assert parts_sent(page.allow(asked)) == [STEP_PART, answered(True)]


@pytest.mark.parametrize(
    ("first", "words", "requests"),
    [(asking(), "without end", 5), ([*asking(), tool("input-start", "d")], "would not send", 1)],
)
def test_an_answer_that_leads_nowhere_fails_the_turn(server, first, words, requests):
    page = Page(server, [answer(first), *[answer([START, FINISH])] * 9]).say()
    page.allow(*page.state().permissions)
    assert (words in page.turn.detail, len(page.requests)) == (True, requests)


def test_the_files_body_and_headers_go_with_the_last_message(server):
    keys = {"body": {"model": "m"}, "headers": {"X-Shop": "1"}, "sends": "last-message"}
    page = Page(server, [answer(WHOLE)], **keys).say().say("Again")
    body = page.requests[1][2]
    assert body.pop("message")["parts"] == [{"type": "text", "text": "Again"}]
    assert body == {"model": "m", "id": "mine", "trigger": "submit-message"}
    assert page.route.headers["X-Shop"] == "1"


def test_a_lost_response_is_asked_for_again_and_a_missed_end_is_not(server):
    page = Page(server, [HELD, HELD]).say()
    page.lose_link(resends=True)
    assert page.wait().requests[0] == page.requests[1]
    page.lose_link(resends=False)
    page._on_event(page._run, text("delta", delta="i"))
    assert [part["text"] for part in parts_sent(page.say(), 1)] == ["H"]


@pytest.mark.parametrize(("is_replay", "rest"), [(True, SAYING), (False, SAYING[2:])])
def test_a_stream_is_resumed(server, is_replay, rest):
    page = Page(server, [HELD, answer([START, *rest])], resume_is_replay=is_replay, **RESUME).say()
    page.lose_link(resends=True)
    assert (page.wait().requests[1], page.turn.outcome) == (
        ["GET", "/mine/stream", None],
        "completed",
    )
    assert parts_sent(page.say(), 1) == [SAID]


@pytest.mark.parametrize(("second", "outcome"), [(HELD, None), (Answer("", 204), "cancelled")])
def test_the_next_tab_sees_a_turn_only_if_it_can_be_resumed(server, second, outcome):
    page = Page(server, [HELD, second], **RESUME, **CANCEL).say()
    page.hang_up()
    assert page.wait().turn.outcome == outcome
    page.disconnect()


def test_a_stop_calls_its_route_with_the_half_message(server):
    page = Page(server, [HELD, Answer("{}"), HELD, Answer("No such route", 404)], **CANCEL).say()
    page.stop()
    _, path, body = page.requests[1]
    assert (path, body["assistantMessage"]["parts"][0]["text"]) == ("/mine/stop", "H")
    assert (page.turn.outcome, page.turn.assumed) == ("cancelled", True)
    with pytest.raises(NoRun, match="404"):
        page.say().stop()


@pytest.mark.parametrize("kind", ["text", "tool-input"])
def test_a_delta_costs_no_more_in_a_long_answer_and_a_long_history(kind):
    def seconds_for_each(deltas, turns):
        chat = Chat()
        for _ in range(turns):
            chat.say("Hello")
        chat.begin_reply()
        for _ in range(turns // 2):
            chat.apply(STEP)
        named = {"id": "t", "toolCallId": "c", "toolName": "pay"}
        chat.apply(named | {"type": f"{kind}-start"})
        start = time.process_time()
        for _ in range(deltas):
            chat.apply(named | {"type": f"{kind}-delta", "delta": "[1],", "inputTextDelta": "[1,"})
        return (time.process_time() - start) / deltas

    assert seconds_for_each(10_000, 5000) < 10 * seconds_for_each(500, 1) + 5e-5


@pytest.fixture
def app(turnproof, tmp_path):
    def run(*scenarios, habits="", more=""):
        env = f'env = {{ MODEL = "{{{{model_url}}}}", HABITS = "{habits}" }}\n'
        (tmp_path / "app.toml").write_text(FILE + env + more + PAY)
        chosen = (f"--scenario={each}" for each in scenarios)
        return turnproof("run", "-n1", "--target=ai-sdk:app.toml", *chosen)

    return run


def test_a_server_that_keeps_nothing_runs_an_allowed_call_twice(app):
    ran = app("consent/each-tool[*-after-the-turn]", habits="keeps-nothing")
    assert (ran.status, ran.violated) == (1, {"ASK-02"}), ran.text


def test_a_careful_server_with_a_tool_in_the_browser_is_not_blamed(app):
    cases = "consent/each-tool[*-after-the-turn]", "history/client-tool[*-one-fails]"
    ran = app(*cases, more='client-tool = { name = "browse" }\n')
    standings = [ran.evidence["requirements"][rule] for rule in ("ASK-02", "HIST-09")]
    assert (ran.status, standings) == (0, ["enforced"] * 2), ran.text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('resume-url = "http://127.0.0.1:9/stream"', "its resume-url is not that of the server"),
        ('cancel-url = "http://127.0.0.1:{{port}}/{{run_id}}"', "run_id"),
        ('sends = "last"', "sends"),
        ('usage = "turn"', "no field for usage"),
        ('client-tool = { name = "b" }\nsends-after-tools = false', "would never be sent"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, line, cause):
    (file := tmp_path / "app.toml").write_text(f"{FILE}{line}\n{PAY}")
    with pytest.raises(BadInput, match=cause):
        AiSdkFile.load(file)


@pytest.mark.parametrize("package", ["ai", "@ai-sdk/react"])
def test_init_proposes_it_for_a_project_that_uses_the_sdk(turnproof, tmp_path, package):
    (tmp_path / "package.json").write_text(
        json.dumps({"dependencies": {package: "1", "next": "1"}})
    )
    assert "is likely ai-sdk" in turnproof("init").stdout
    file = AiSdkFile.load(tmp_path / "ai-sdk.toml", is_a_draft=True)
    assert (file.url.endswith("/api/chat"), file.link) == (True, ("node_modules",))
