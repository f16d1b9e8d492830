"""Which requests each format refuses, by the model and the settings of the request."""

import json
import threading
import urllib.request
from contextlib import closing
from copy import deepcopy

import pytest

from support import wait_until
from turnproof.protocol import ShellTool
from turnproof.timeline.request import Part
from turnproof.witness.formats import vertex
from turnproof.witness.formats.anthropic import Anthropic
from turnproof.witness.formats.chat_completions import ChatCompletions
from turnproof.witness.formats.converse import Converse
from turnproof.witness.formats.responses import Responses
from turnproof.witness.model import ScriptedModel

HELLO = {"role": "user", "content": "Hello"}
CALL = {"type": "tool_use", "id": "c1", "name": "sh", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "ok"}
MANUAL = {"type": "enabled", "budget_tokens": 1024}


class Provider:
    """It remembers what it has issued, as the witness does within a case."""

    def __init__(self, kind, **settings):
        self.kind, self.settings, self.issued, self.answers = kind, settings, {}, 0

    def read(self, **body):
        return self.kind("", deepcopy(self.settings | body), self.issued)

    def faults(self, **body):
        return " | ".join(each.why for each in self.read(**body).objections())

    def answer(self, **body):
        """The model reasons, and then calls a tool."""
        answer, self.answers = self.read(**body), self.answers + 1
        list(answer.opening())
        thought = Part("reasoning", " Hm. ", signature=f"s{self.answers}")
        for part in (thought, Part("call", '{"a": 1, "b": 2}', f"c{self.answers}", "sh")):
            answer.parts.append(part)
            list(answer.done(part, is_whole=True))
        return answer.whole("calls")


def a_round(call=CALL, result=RESULT):
    return [HELLO, {"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]


def rounds_with(claude, rounds=3):
    messages = [dict(HELLO)]
    for _ in range(rounds):
        content = claude.answer(messages=messages)["content"]
        messages += [{"role": "assistant", "content": content}]
        messages += [{"role": "user", "content": [RESULT | {"tool_use_id": content[-1]["id"]}]}]
    return messages


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        (a_round(), ""),
        ([{"role": "system", "content": [], "output_config": {"effort": "low"}}, HELLO], ""),
        ([HELLO, {"role": "system", "output_config": {"effort": "low"}}], ""),
        ([HELLO, {"role": "system", "content": [], "output_config": {}}], "the message is empty"),
        (a_round(CALL | {"input": [1]}), "the input of the call c1 is no object"),
        (a_round(CALL | {"input": "{}"}), "the input of the call c1 is no object"),
        (a_round(result=RESULT | {"content": ""}), ""),
        (a_round(result=RESULT | {"is_error": True}), ""),
        (a_round(result=RESULT | {"is_error": True, "content": ""}), "the error for c1 is empty"),
        (a_round(result=RESULT | {"is_error": True, "content": []}), "the error for c1 is empty"),
    ],
)
def test_anthropic_on_the_shape_of_messages(messages, fault):
    assert Provider(Anthropic).faults(messages=messages) == fault


def test_an_answer_may_not_end_in_thinking_unless_the_next_message_continues_it():
    claude = Provider(Anthropic, thinking=MANUAL)
    thought = {"role": "assistant", "content": claude.answer(messages=[HELLO])["content"][:1]}
    words = {"role": "assistant", "content": "Well."}

    assert claude.faults(messages=[HELLO, thought, HELLO]) == "the answer ends in thinking"
    assert claude.faults(messages=[HELLO, thought, words, HELLO]) == ""


@pytest.mark.parametrize(
    ("model", "thinking", "reasons"),
    [
        ("claude-opus-5", None, True),
        ("us.anthropic.claude-sonnet-5-5", None, True),
        ("claude-opus-5", {"type": "disabled"}, False),
        ("claude-opus-4-8", None, False),
        ("claude-sonnet-4-20250514", None, False),
        ("claude-3-5-sonnet-20241022", None, False),
        ("witness", None, False),
        ("witness", MANUAL, True),
    ],
)
def test_newer_claude_models_reason_by_default(model, thinking, reasons):
    request = Provider(Anthropic, model=model, thinking=thinking).read(messages=[HELLO]).request
    assert request.wants_reasoning == reasons


def binding(behavior):
    return {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": behavior}}


@pytest.mark.parametrize(
    ("model", "thinking", "is_refused"),
    [
        ("claude-fable-5-1", None, True),
        ("claude-opus-5-5", None, True),
        ("claude-haiku-5-5", binding("error"), True),
        ("claude-opus-5-5", binding("drop_block"), False),
        ("claude-fable-5", None, False),
        ("claude-opus-5", binding("error"), False),
        ("claude-sonnet-4-5", MANUAL, False),
    ],
)
def test_thinking_that_is_kept_after_a_summary(model, thinking, is_refused):
    claude = Provider(Anthropic, model=model, thinking=thinking)
    messages = rounds_with(claude)
    assert claude.faults(messages=messages) == ""

    messages[:3] = [{"role": "user", "content": "A summary"}]
    assert ("has changed" in claude.faults(messages=messages)) == is_refused

    for answer in messages[1::2]:
        del answer["content"][0]
    assert claude.faults(messages=messages) == ""


TOOLS = [{"name": "sh", "input_schema": {}}, {"name": "ls", "input_schema": {}}]
CACHED = {"cache_control": {"type": "ephemeral"}}
BILLING = {"type": "text", "text": "x-anthropic-billing-header: cc_version=2"}


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("change", "is_refused"),
    [
        (lambda b: b.update(system="Be wordy."), True),
        (lambda b: b["tools"].pop(), True),
        (lambda b: b["messages"][2]["content"][0].update(content="[cleared]"), True),
        (lambda b: b["messages"][3]["content"].pop(0), True),
        (lambda b: b["messages"][1]["content"].pop(0), False),
        (lambda b: b["messages"][5]["content"].pop(0), False),
        (lambda b: b["messages"][6]["content"][0].update(content="[cleared]"), False),
        (lambda b: b["messages"][0].update(content=[text("Hello\n") | CACHED]), False),
        (lambda b: b["messages"][1]["content"][1].update(input={"b": 2, "a": 1.0}), False),
        (lambda b: b["messages"][1]["content"][0].update(thinking=""), False),
        (lambda b: b.update(system=[BILLING, text("Be brief.") | CACHED]), False),
        (lambda b: b.update(tools=[TOOLS[1] | CACHED, TOOLS[0]]), False),
        (lambda b: b["tools"].append({"name": "late", "defer_loading": True}), False),
        (lambda b: b.update(model="claude-opus-5", system="Be wordy."), False),
    ],
)
def test_what_counts_as_a_change_before_thinking(change, is_refused):
    claude = Provider(Anthropic, model="claude-opus-5-5", system="Be brief.", tools=TOOLS)
    body = deepcopy(claude.settings) | {"messages": rounds_with(claude)}
    change(body)
    assert bool(claude.faults(**body)) == is_refused


@pytest.mark.parametrize(
    ("thinking", "fault"),
    [(MANUAL, "its thinking is missing, or out of order"), ({"type": "adaptive"}, "")],
)
def test_only_manual_thinking_is_demanded_back_in_a_tool_loop(thinking, fault):
    claude = Provider(Anthropic, model="claude-sonnet-4-6", thinking=thinking)
    messages = rounds_with(claude, 1)
    del messages[1]["content"][0]
    assert claude.faults(messages=messages) == fault


CHAT_CALL = {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "sh"}}]}
CHAT_RESULT = {"role": "tool", "tool_call_id": "c1"}


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        ([{"role": "assistant", "content": "Hi", "tool_calls": []}], "its list of calls is empty"),
        ([{"role": "assistant", "content": "Hi", "tool_calls": None}], ""),
        ([CHAT_CALL, CHAT_RESULT | {"content": None}], "the result for c1 has no content"),
        ([CHAT_CALL, CHAT_RESULT], "the result for c1 has no content"),
        ([CHAT_CALL, CHAT_RESULT | {"content": ""}], ""),
    ],
)
def test_chat_completions_on_the_shape_of_messages(messages, fault):
    assert Provider(ChatCompletions).faults(messages=[HELLO, *messages]) == fault


def test_vertex_is_not_known_to_share_openais_objections_to_empty_fields():
    messages = [HELLO, CHAT_CALL, CHAT_RESULT, {"role": "assistant", "tool_calls": []}]
    assert Provider(vertex.ChatCompletions).faults(messages=messages) == ""


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def use(key, **fields):
    return {"toolUse": {"toolUseId": key, "name": "sh", "input": {}} | fields}


def result(key, **fields):
    return {"toolResult": {"toolUseId": key, "content": [{"json": {"ok": 1}}]} | fields}


HI, CACHE = {"text": "Hi"}, {"cachePoint": {"type": "default"}}
ASKED = [user(HI), assistant(use("a"))]
TOOL_CONFIG = {"tools": [{"toolSpec": {"name": "sh", "inputSchema": {"json": {"a": 1}}}}, CACHE]}


def on_converse(model, messages, tools=TOOL_CONFIG):
    body = {"messages": messages, "toolConfig": tools, "system": [HI, CACHE]}
    return Converse(f"/model/{model}/converse", body, {})


@pytest.mark.parametrize(
    ("messages", "of_claude", "of_nova"),
    [
        ([*ASKED, user(result("a"), HI, CACHE)], "", ""),
        ([*ASKED, user(result("a")), user(HI), user(HI)], "", ""),
        ([*ASKED, user(result("a", content=[]))], "", ""),
        ([*ASKED, user(HI)], "Expected toolResult blocks at messages.2", ...),
        (ASKED, "Expected toolResult blocks", ...),
        (
            [user(HI), assistant(use("a"), use("b")), user(result("a")), user(result("b"))],
            "Ids: b",
            ...,
        ),
        ([user(HI), assistant(HI), user(result("a"))], "exceeds the number of toolUse", ...),
        ([*ASKED, user(result("a"), result("a"))], "duplicate Ids: a", ...),
        ([*ASKED, user(result("a", status="error", content=[]))], "cannot be empty", ...),
        ([user(HI), assistant(use("a", input="{}")), user(result("a"))], "input is invalid", ...),
        ([user(HI), assistant(), user(HI)], "messages.1 is empty", ...),
        ([user(HI, {"text": ""})], "messages.0.content.1 is blank", ...),
        ([user(HI, {"text": "\n"})], "non-whitespace", ""),
        ([*ASKED, user(HI, result("a"))], "The model returned the following errors", ""),
        ([*ASKED, user(result("a")), assistant(use("a")), user(result("a"))], "must be unique", ""),
        ([assistant(HI), user(HI)], "", "must start with a user message"),
    ],
)
def test_converse_on_the_shape_of_messages(messages, of_claude, of_nova):
    """An ellipsis stands for the same objection."""
    of_nova = of_claude if of_nova is ... else of_nova
    for model, expected in [("anthropic.claude-haiku-4-5", of_claude), ("amazon.nova", of_nova)]:
        said = [each.provider_says for each in on_converse(model, messages).objections()]
        assert expected in said[0] if expected else said == []


def test_converse_wants_the_tools_as_long_as_the_history_has_a_result():
    assert list(on_converse("m", [user(HI)], None).objections()) == []
    [objection] = on_converse("m", [*ASKED, user(result("a"))], None).objections()
    assert "toolConfig field must be defined" in objection.provider_says


def test_converse_reads_guarded_text_and_results_in_json():
    guarded = user({"guardContent": {"text": {"text": "Hello"}}})
    request = on_converse("m", [guarded, ASKED[1], user(result("a", status="error"))]).request
    assert (request.said_by("user").strip(), request.tools) == ("Hello", {"sh": {"a": 1}})
    assert request.parts("result") == [Part("result", '{"ok": 1}', "a", is_error=True)]


OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "ok"}


def without(item, field):
    return {name: value for name, value in item.items() if name != field}


def named(item):
    return {"type": "item_reference", "id": item["id"]}


@pytest.mark.parametrize(
    ("given", "if_stored", "if_not"),
    [
        (lambda thought, call: [thought, call], "", ""),
        (lambda thought, call: [call], "lacks the reasoning", ""),
        (lambda thought, call: [without(call, "id")], "", ""),
        (lambda thought, call: [named(thought), named(call)], "", "is not stored"),
        (lambda thought, call: [without(thought, "encrypted_content"), call], "", "is not stored"),
    ],
)
@pytest.mark.parametrize("store", [True, False])
def test_responses_on_the_items_that_it_issued(given, if_stored, if_not, store):
    openai = Provider(Responses, store=store)
    items = given(*openai.answer(input=[HELLO])["output"])

    faults, expected = openai.faults(input=[HELLO, *items, OUTPUT]), if_stored if store else if_not

    assert expected in faults if expected else faults == ""


@pytest.mark.parametrize("store", [True, False])
def test_only_a_stored_response_can_be_continued(store):
    openai = Provider(Responses, store=store)
    earlier = openai.answer(input=[HELLO])["id"]

    assert ("is not stored" in openai.faults(previous_response_id=earlier, input=[OUTPUT])) != store
    unknown = openai.read(previous_response_id="resp_0", input=[HELLO])
    status, body = unknown.refusal(*unknown.objections())
    assert (status, body["error"]["code"]) == (400, "previous_response_not_found")


def test_tools_may_be_offered_in_an_item():
    tools = {"type": "additional_tools", "role": "developer", "tools": [{"name": "sh"}]}
    request = Provider(Responses).read(input=[tools, HELLO]).request
    assert (request.has_tools, list(request.tools)) == (True, ["sh"])


def post(model, path, **body):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(model.url + path, json.dumps(body).encode()) as answer:
        return json.load(answer)


def test_a_conversation_has_the_items_that_were_put_in_it_and_each_answer():
    with closing(ScriptedModel(threading.Event(), None)) as model:
        name = post(model, "/conversations", items=[HELLO])["id"]
        post(model, "/responses", conversation=name, input="One")
        post(model, f"/conversations/{name}/items", items=[{"role": "user", "content": "Two"}])
        post(model, "/responses", conversation={"id": name}, input="Three")
        wait_until(lambda: len(model.requests) == 2)

    said = [part.text for part in model.requests[-1].request.parts("text")]
    assert said == ["Hello", "One", "Done.", "Two", "Three"]


@pytest.mark.parametrize(
    ("offered", "text", "is_side_request"),
    [("wait", "json_schema", True), ("sh", "json_schema", False), ("wait", "text", False)],
)
def test_a_request_for_json_without_the_gated_tool_is_a_side_request(
    offered, text, is_side_request
):
    """Codex asks for a title so, and offers a few tools in a namespace all the same."""
    namespace = {"type": "namespace", "name": "functions", "tools": [{"name": offered}]}
    tools = {"type": "additional_tools", "role": "developer", "tools": [namespace]}
    with closing(ScriptedModel(threading.Event(), ShellTool(name="sh"))) as model:
        post(model, "/responses", input=[tools, HELLO], text={"format": {"type": text}})
        assert wait_until(lambda: model.requests)[0].is_side_request == is_side_request
