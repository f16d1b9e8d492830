"""`[tools]` and `--target server:FILE`, on a chat server with a refund of its own."""

import json
import re

import pytest

from chat_project import CLIENT, LOOKUP, NOTE, REFUND, write_project
from turnproof.base.errors import BadInput
from turnproof.clients.own.client import OwnServerFile
from turnproof.timeline.own_calls import OwnCalls
from turnproof.wire.messages import NO_TOOL_YET
from turnproof.witness.hints import own_table
from turnproof_reports.saved import load_evidence

FINISHES = REFUND + "finishes = true\n"
LOST, ENDS = "loop/each-tool[refund-the-answer-is-lost]", "stop/each-tool-ends[refund]"
REMEMBERED, ASKS = "history/each-tool[refund-stop]", "stop/each-tool-asks[refund-allowed]"
AGAIN = "consent/each-tool[refund-after-a-failed-turn]"


@pytest.fixture
def app(turnproof, tmp_path):
    def run(*scenarios, habits="", tools=REFUND, client=CLIENT, words=("run", "-n1")):
        write_project(tmp_path, habits, tools, client)
        return turnproof(*words, *(f"--scenario={each}" for each in scenarios))

    return run


def results_of(ran):
    return load_evidence(ran.out).report.results


def broken_in(ran):
    return {each.rule: each.failure.got for r in results_of(ran) for each in r.breaks}


def test_every_declared_tool_is_tried_and_a_correct_server_is_not_blamed(app):
    scenarios = (
        "stop/each-tool-*",
        "*/each-tool[*-stop]",
        "*/each-tool[*-the-*]",
        "stop/killed-again",
    )
    ran = app(*scenarios, tools=LOOKUP + NOTE + REFUND, words=("run", "-n2"))
    passed = {each.store for each in results_of(ran) if each.outcome == "passed"}
    assert (ran.status, passed) == (0, {"refund", "lookup", "note"}), ran.text
    assert {each.store for each in results_of(ran) if "killed" in each.id} == {"refund"}
    assert "Untested" not in ran.text


@pytest.mark.parametrize(
    ("habits", "tools", "scenario", "rule"),
    [
        ("spends-twice", REFUND, AGAIN, "ASK-02"),
        ("forgets", FINISHES, REMEMBERED, "HIST-10"),
        ("finishes", FINISHES, REMEMBERED, None),
        ("never-asks", REFUND, ASKS, "STOP-06"),
        ("never-asks", REFUND + "asks = false\n", REMEMBERED, None),
        ("retries", REFUND, LOST, "LOOP-06"),
        ("retries has-a-key", REFUND, LOST, None),
        ("retries", REFUND + "repeatable = true\n", LOST, None),
        ("looks-first", REFUND, ASKS, None),
        ("looks-first retries", REFUND + 'effect = "POST /refunds"\n', LOST, "LOOP-06"),
        ("notes-twice", NOTE, "stop/each-tool-asks[note-allowed]", "STOP-06"),
        ("never-asks", NOTE, "stop/each-tool-asks[note-allowed]", "STOP-06"),
    ],
    ids=lambda value: str(value).split("\n")[-2 if "\n" in str(value) else 0][:20],
)
def test_what_a_tool_may_do(app, habits, tools, scenario, rule):
    ran = app(scenario, habits=habits, tools=tools)
    assert (ran.status, [*broken_in(ran)]) == ((1, [rule]) if rule else (0, [])), ran.text


def test_a_call_that_may_finish_may_read_as_successful(app):
    ran = app("history/stopped-call[*-interrupt]", ASKS, habits="finishes", tools=FINISHES)
    assert ran.status == 0, ran.text


def test_a_tool_that_outlives_a_stop_must_say_so(app):
    assert "STOP-11" in broken_in(app(ENDS, habits="finishes"))


def test_a_finding_spells_out_the_call_and_every_view_names_the_untested(app):
    ran = app(AGAIN, habits="spends-twice")
    call = r'refund\(amount=5, order_id="ORD-\d{6}"\)'
    assert re.fullmatch(f"{call} ran more often than it was allowed", broken_in(ran)["ASK-02"])
    files = {path: path.read_text("utf-8") for path in ran.out.rglob("*.*") if path.is_file()}
    assert not [path for path, text in files.items() if re.search(r"(job|outcome)\d{6}", text)]
    naming = {path.name for path, text in files.items() if "Untested: lookup, note." in text}
    assert {"index.html", "summary.md", "junit.xml"} < naming  # and one of Allure's
    assert "Untested: lookup, note." in ran.stdout


def test_arguments_that_the_app_rejects_blame_nobody_and_show_its_words(app):
    tools = REFUND.replace("ORD-", "order ")
    for ran in (
        app(ASKS, "loop/allowed-calls[*-one]", tools=tools),
        app(tools=tools, words=["doctor"]),
    ):
        assert ran.status == 3, ran.text
        assert "Your app answered the model: order_id does not match the pattern" in ran.text


def test_the_tables_that_doctor_proposes_work(app):
    proposal = app(tools="", words=["doctor"])
    assert (proposal.status, NO_TOOL_YET in proposal.text) == (3, False)
    tables = re.search(r"\[tools.refund\].*(?=\[tools.note\])", proposal.stdout, re.S)[0]
    ran = app(tools=tables, words=["doctor"])
    assert ran.status == 0, ran.text
    assert "it asks, and then runs" in ran.stdout
    assert 'ticket = "{{n}}"' in ran.stdout


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ({"type": "string", "pattern": r"^INV_[0-9]{6}$"}, '"INV_{{n}}"'),
        ({"type": "string", "format": "email"}, '"user{{n}}@example.com"'),
        ({"anyOf": [{"type": "null"}, {"type": "integer"}]}, '"{{n}}"'),
        ({"type": ["string", "null"]}, '"test-{{n}}"'),
    ],
)
def test_a_proposal_fits_the_schema(field, value):
    fields = {"a b": field, "kind": {"$ref": "#/$defs/K"}, "extra": {"type": "boolean"}}
    schema = {"properties": fields, "required": ["kind"], "$defs": {"K": {"enum": ["x"]}}}
    assert own_table("t", schema)[2] == f'arguments = {{ "a b" = {value}, kind = "x" }}'


@pytest.mark.parametrize(
    ("old", "new", "scenario", "words"),
    [
        ('event["delta"]', 'event["text"]', "display/answer[*-plain]", "line 20: KeyError: 'text'"),
        ("yield Completed()", "yield 'done'", ASKS, "line 24: it gave 'done'."),
        ("yield Completed()", "pass", ASKS, "line 10: `answer` ended, and its Turn has not."),
        ("}/stop", "}/halt", ENDS, "line 13: `stop` was refused. HTTP 404"),
        ('self.post(f"/chats/{self.conversation}/stop")', "pass", ENDS, "`stop` sent nothing"),
        (
            '"text": text',
            '"text": text if "0002" not in text else 1 / 0',
            "history/disturbed-turn[*-kill-mid-text]",
            "line 8: ZeroDivisionError",
        ),
    ],
    ids=range(6),
)
def test_a_mistake_in_the_class_is_named_and_never_blames_the_server(
    app, old, new, scenario, words
):
    ran = app(scenario, client=CLIENT.replace(old, new))
    assert (ran.status, broken_in(ran)) == (3, {}), ran.text
    assert words in ran.text
    assert "a mistake in your client class" in ran.text


@pytest.mark.parametrize(
    ("tools", "client", "words"),
    [
        (REFUND.replace("ORD-{{n}}", "ORD-1"), CLIENT, "its arguments lack {{n}}"),
        (REFUND.replace("R{{n}}", "{{port}}"), CLIENT, "no placeholder {{port}}"),
        (REFUND + "ask = true", CLIENT, "asks"),
        (REFUND + 'count = ["wc"]', CLIENT, "its count lacks {{n}}"),
        (REFUND, CLIENT.replace("def send", "async def send"), "line 7: `send` is async"),
        (REFUND, CLIENT.replace("def answer", "def reply"), "has no `answer`"),
        (REFUND, CLIENT.replace("class MyClient(Client)", "class Other"), "has no class"),
        (REFUND, f"{CLIENT}\nimport no_such_thing", "line 30: ModuleNotFoundError"),
        (REFUND, f"{CLIENT}\n(", "line 30: SyntaxError"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, tools, client, words):
    write_project(tmp_path, "", tools, client)
    with pytest.raises(BadInput) as raised:
        OwnServerFile.load(tmp_path / "server.toml")
    assert words in f"{raised.value.cause} {raised.value.next_step}"


def test_a_tool_that_nothing_could_see_is_refused(tmp_path):
    write_project(tmp_path)
    (file := tmp_path / "server.toml").write_text(file.read_text().replace("{{service_url}}", ""))
    with pytest.raises(BadInput, match="nothing would show that it runs"):
        OwnServerFile.load(file)


def test_a_call_is_known_by_its_whole_number_and_shown_as_it_was():
    calls = OwnCalls()
    name = calls.add(n := calls.new_number(), "text", {"to": f"+1555{n}"})
    for text, is_known in [
        (f"+1555{n}", True),
        (f"x{n}y", True),
        (f"9{n}", False),
        (f"0.{n}", False),
    ]:
        assert calls.names_in(text) == ([name] if is_known else [])
        assert calls.in_plain_words(calls.named(text)) == text
    assert calls.in_plain_words(f"{name} ran") == f'text(to="+1555{n}") ran'


@pytest.mark.parametrize(
    "address", ["http://localhost:3000/api/chat", "ag-ui:https://a.test", "localhost:8000"]
)
def test_an_address_as_a_target_says_what_to_do(turnproof, address):
    ran = turnproof("run", "--target", address)
    assert (ran.status, "`turnproof init` proposes" in ran.text) == (2, True)


@pytest.mark.parametrize(
    ("files", "kind", "word"),
    [
        ({"src/api.py": "from fastapi import FastAPI\napi = FastAPI()"}, "server", '"src.api:api"'),
        ({"requirements.txt": "fastapi\npydantic-ai-slim[ag-ui]"}, "ag-ui", "uvicorn"),
        ({"package.json": json.dumps({"dependencies": {"express": "5"}})}, "server", "app.mjs"),
    ],
)
def test_init_proposes_the_kind_of_target(turnproof, tmp_path, files, kind, word):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert f"its kind of target is likely {kind}." in turnproof("init").stdout
    assert word in (tmp_path / f"{kind}.toml").read_text()


def test_a_case_whose_disturbance_cannot_be_played_proves_nothing(app):
    ran = app("history/each-tool[refund-kill]", tools="survives-restarts = false\n" + REFUND)
    assert ran.outcomes == {"not-applicable"}, ran.text
