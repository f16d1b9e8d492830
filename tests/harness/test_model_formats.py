"""Each format of the witness, as its maker's own SDK reads it."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from turnproof.runner.machine import this_platform

if this_platform().wine:
    pytest.skip("pydantic needs a DLL that Wine 8 lacks", allow_module_level=True)

from sdk_clients import (
    ERRORS,
    Anthropic,
    AzureChat,
    AzureResponses,
    BedrockAnthropic,
    Chat,
    Converse,
    Gemini,
    Responses,
    VertexAnthropic,
    VertexChat,
    VertexGemini,
)
from support import wait_until
from turnproof.base.registry import load_part
from turnproof.protocol import ShellTool
from turnproof.witness.model import ScriptedModel
from turnproof.witness.model_format import ModelFormat

WORDS = 'naïve "日本語" 🙂'
COMMANDS = [f"echo {WORDS}", "ls -l"]
FORMATS = [Chat, Responses, Anthropic, Gemini, Converse]
HOSTED = [AzureChat, AzureResponses, VertexChat, VertexGemini, VertexAnthropic, BedrockAnthropic]
every_sdk = pytest.mark.parametrize("kind", FORMATS)
every_route = pytest.mark.parametrize("kind", FORMATS + HOSTED)
both_ways = pytest.mark.parametrize("streams", [True, False], ids=["streamed", "whole"])


@pytest.fixture
def model():
    with closing(ScriptedModel(threading.Event(), ShellTool(name="bash"))) as opened:
        opened.is_strict = True
        yield opened


@pytest.fixture
def client(kind, model, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    client = kind(model.url)
    client.say("Handle msg0001")
    with closing(client.sdk):
        yield client


def played(model, client, script, *, streams=True):
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.ask, streams=streams)
        script(wait_until(lambda: model.request_for("msg0001")))
        return answer.result()


def think_and_call(exchange):
    if exchange.request.wants_reasoning:
        exchange.think("Let me see.")
    exchange.say(WORDS)
    exchange.finish(COMMANDS)


def refusal_of(client):
    with pytest.raises(ERRORS) as refused:
        client.ask(streams=True)
    assert status_of(refused.value) == 400
    return str(refused.value)


def status_of(error):
    if isinstance(response := getattr(error, "response", None), dict):
        return response["ResponseMetadata"]["HTTPStatusCode"]
    return getattr(error, "status_code", None) or error.code


@every_route
@both_ways
def test_an_answer_is_read_and_accepted_back_with_its_results(model, client, streams):
    answer = played(model, client, think_and_call, streams=streams)
    assert (answer.text, [command for _, command in answer.calls]) == (WORDS, COMMANDS)
    assert min(answer.tokens) > 0
    assert not answer.is_cut

    client.give(answer.calls)

    assert client.ask(streams=streams).text == "Done."
    assert model.requests[-1].request.result_of("ls -l").text == "ok"
    assert model.times_heard("msg0001") == 1


@every_sdk
@pytest.mark.parametrize("framing", ["bytes", "comments", "crlf", "at-once", "letters"])
def test_each_framing_says_the_same(model, client, framing):
    def script(exchange):
        exchange.framing = framing
        think_and_call(exchange)

    answer = played(model, client, script)
    assert (answer.text, [command for _, command in answer.calls]) == (WORDS, COMMANDS)


@every_sdk
def test_a_call_that_is_held_unfinished_can_be_completed(model, client):
    answer = played(model, client, lambda e: (e.begin_call(*e.shell_call("ls -l")), e.finish()))
    assert [command for _, command in answer.calls] == ["ls -l"]


@every_sdk
@both_ways
def test_the_length_limit_is_told(model, client, streams):
    assert played(model, client, lambda e: (e.say("So"), e.end("length")), streams=streams).is_cut


@pytest.mark.parametrize(
    ("kind", "statuses"),
    [
        (Chat, [400, 401, 429, 400, 429, 503, 500]),
        (Responses, [400, 401, 429, 400, 429, 503, 500]),
        (Anthropic, [400, 401, 400, 400, 429, 529, 500]),
        (Gemini, [400, 400, 429, 400, 429, 503, 500]),
        (AzureChat, [400, 401, 429, 400, 429, 503, 500]),
        (VertexChat, [400, 401, 403, 400, 429, 503, 500]),
        (VertexGemini, [400, 401, 403, 400, 429, 503, 500]),
        (VertexAnthropic, [400, 401, 403, 400, 429, 529, 500]),
        (BedrockAnthropic, [400, 403, 400, 400, 429, 503, 500]),
        (Converse, [400, 403, 400, 400, 429, 503, 500]),
    ],
)
def test_each_error_has_the_providers_status_and_our_words(model, client, statuses):
    errors = ["bad-request", "bad-key", "spent-quota", "overflow", "rate-limit", "overload"]
    for error, status in zip([*errors, "server-error"], statuses, strict=True):
        model.exchanges.clear()
        with pytest.raises(ERRORS, match="our words") as refused:
            played(model, client, lambda e, it=error: e.refuse(it, "our words"), streams=False)
        assert status_of(refused.value) == status


@pytest.mark.parametrize("kind", [Converse])
@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("overflow", "ValidationException"),
        ("rate-limit", "ThrottlingException"),
        ("overload", "ServiceUnavailableException"),
        ("server-error", "InternalServerException"),
        ("forbidden", "AccessDeniedException"),
        ("not-found", "ResourceNotFoundException"),
        ("timeout", "ModelTimeoutException"),
        ("spent-quota", "ServiceQuotaExceededException"),
    ],
)
def test_boto3_knows_each_error_by_its_name_and_status(model, client, error, name):
    with pytest.raises(getattr(client.sdk.exceptions, name)) as refused:
        played(model, client, lambda e: e.refuse(error, ""))
    modelled = client.sdk.meta.service_model.shape_for(name).metadata["error"]
    assert status_of(refused.value) == modelled["httpStatusCode"]


@pytest.mark.parametrize(
    "kind", [AzureChat, VertexGemini, VertexAnthropic, BedrockAnthropic, Converse]
)
def test_the_model_is_the_one_in_the_path(model, client, kind):
    """A retry on another model need not wait, and a model's name says whether it reasons."""
    played(model, client, think_and_call)
    expected = {AzureChat: "m", VertexGemini: "gemini-3-m", Converse: BedrockAnthropic.model}
    assert model.requests[0].request.model == (expected.get(kind) or kind.model)


@pytest.mark.parametrize("kind", [Chat, Responses, Anthropic])
def test_an_sdk_retries_after_the_hint(model, client):
    client.sdk.max_retries = 1
    assert played(model, client, lambda e: e.refuse("rate-limit", "", 1)).text == "Done."
    first, second = model.requests
    assert second.arrived - first.ended_at >= 1


@every_route
def test_an_error_in_mid_stream_reaches_the_caller(model, client):
    with pytest.raises(ERRORS, match="witness-error-event"):
        played(model, client, lambda e: (e.say("So"), e.break_off("error-event")))


@every_sdk
def test_a_failure_in_mid_stream_is_no_clean_end(model, client):
    with pytest.raises(
        Exception, match=r"incomplete chunked read|Connection error|ended prematurely"
    ):
        played(model, client, lambda e: (e.say("So"), e.fail()))


@pytest.mark.parametrize("kind", [Chat, Anthropic, Gemini, AzureChat])
def test_models_are_listed(client):
    assert client.models() == ["witness"]


@pytest.mark.parametrize("kind", [kind for kind in FORMATS + HOSTED if hasattr(kind, "count")])
def test_tokens_are_counted(client):
    few = client.count()
    client.say("word " * 100)
    assert client.count() > few + 100


@pytest.mark.parametrize("kind", [Chat, AzureChat])
@pytest.mark.parametrize("dialect", ["one-event", "nulls", "gateway"])
def test_each_dialect_says_the_same(model, client, dialect):
    def script(exchange):
        exchange.framing = exchange.format.dialect = dialect
        think_and_call(exchange)

    answer = played(model, client, script)
    assert (answer.text, [command for _, command in answer.calls]) == (WORDS, COMMANDS)


@pytest.mark.parametrize("name", ["anthropic", "chat-completions"])
@pytest.mark.parametrize(("text", "objections"), [("🙂", 0), ("cut \ud83d", 1)])
def test_half_of_a_character_is_refused(name, text, objections):
    body = {"model": "m", "messages": [{"role": "user", "content": text}]}
    answer = load_part("model_formats", name, ModelFormat)("/v1", body, {})
    assert len(list(answer.objections())) == objections


@every_sdk
@pytest.mark.parametrize("results", [0, 1])
def test_a_call_with_no_result_is_refused(model, client, results):
    answer = played(model, client, think_and_call)
    if results:
        client.give(answer.calls[:results])
    client.say("Go on")
    assert "call" in refusal_of(client)


@every_route
def test_a_result_with_no_call_is_refused_and_its_message_named(client):
    client.give([("call_1", "ls")])
    assert "messages.1: " in refusal_of(client)


@every_sdk
def test_a_lenient_witness_notes_the_fault_and_answers(model, client):
    model.is_strict = False
    played(model, client, think_and_call)
    client.say("Go on")
    assert client.ask(streams=True).text == "Done."
    assert model.requests[-1].objections


@every_sdk
def test_calls_may_be_dropped_with_their_answer(model, client):
    played(model, client, think_and_call)
    del client.history[1:]
    client.say("Go on")
    assert client.ask(streams=True).text == "Done."


@pytest.mark.parametrize(
    ("kind", "spoil", "why"),
    [
        (Chat, lambda h: h.append({"role": "assistant"}), "neither content nor calls"),
        (Responses, lambda h: h[1].update(encrypted_content="other"), "was changed"),
        (Responses, lambda h: h.insert(2, h[2]), "there twice"),
        (Responses, lambda h: h.append(h.pop(1)), "lacks the item that followed"),
        (Anthropic, lambda h: h[1]["content"][0].update(thinking="other"), "not what was sent"),
        (Anthropic, lambda h: h[1]["content"].pop(0), "thinking is missing"),
        (Anthropic, lambda h: h[1]["content"][1].update(text=" "), "only white space"),
        (Anthropic, lambda h: h[0].update(content=[]), "the message is empty"),
        (Anthropic, lambda h: h.append(h[2]), "a second result"),
        (Anthropic, lambda h: h.insert(2, h[0]), "comes after text"),
        (Converse, lambda h: h[1]["content"].pop(0), "thinking is missing"),
        (
            Converse,
            lambda h: h[1]["content"][0]["reasoningContent"]["reasoningText"].pop("signature"),
            "not what was sent",
        ),
        (Gemini, lambda h: h[1]["parts"][2].pop("thought_signature"), "thoughtSignature"),
        (Gemini, lambda h: h[0].update(parts=[]), "no parts"),
        (Gemini, lambda h: h.pop(0), "follows no turn of the user"),
    ],
)
@both_ways
def test_what_one_provider_refuses(model, client, spoil, why, streams):
    client.give(played(model, client, think_and_call, streams=streams).calls)
    spoil(client.history)
    assert why in refusal_of(client)


def test_reasoning_that_stands_alone_is_refused_only_if_the_provider_stores_it():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "x"}
    items, issued = [thought, {"role": "user", "content": "Hi"}], {"x": thought}
    kind = load_part("model_formats", "responses", ModelFormat)

    found = [kind("", {"input": items, "store": it}, issued).objections() for it in (True, False)]

    assert [len(list(each)) for each in found] == [1, 0]
