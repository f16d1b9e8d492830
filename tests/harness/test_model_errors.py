"""Each error of the witness on the wire, against what its provider is recorded to send."""

import http.client
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from email.utils import parsedate_to_datetime
from types import SimpleNamespace
from typing import get_args
from urllib.parse import urlsplit

import pytest

from support import wait_until
from turnproof.session.recorder import Recorder
from turnproof.session.waiting import Waiter
from turnproof.witness.model import ScriptedModel
from turnproof.witness.model_format import ModelError

SAID = [{"role": "user", "content": "Handle msg0001"}]
CONTENTS = {"contents": [{"role": "user", "parts": [{"text": "Handle msg0001"}]}]}
REQUESTS = {
    "anthropic": ("/v1/messages", {"messages": SAID, "stream": True}),
    "chat": ("/v1/chat/completions", {"messages": SAID, "stream": True}),
    "responses": ("/v1/responses", {"input": SAID}),
    "responses-streamed": ("/v1/responses", {"input": SAID, "stream": True}),
    "gemini": ("/v1beta/models/m:generateContent", CONTENTS),
    "gemini-streamed": ("/v1beta/models/m:streamGenerateContent?alt=sse", CONTENTS),
    "azure": ("/openai/deployments/d/chat/completions", {"messages": SAID, "stream": True}),
    "vertex": ("/v1/publishers/google/models/m:generateContent", CONTENTS),
    "vertex-claude": ("/v1/publishers/anthropic/models/m:rawPredict", {"messages": SAID}),
    "bedrock": ("/model/claude/invoke", {"messages": SAID}),
}
ERRORS = [error for error in get_args(ModelError) if error != "bad-gateway"]


def answer_to(name, script):
    """The status, the headers and the text."""
    path, body = REQUESTS[name]
    with closing(ScriptedModel(threading.Event(), None)) as model, ThreadPoolExecutor(1) as pool:
        url = urlsplit(model.url.removesuffix("/v1"))
        with closing(http.client.HTTPConnection(url.netloc, timeout=60)) as connection:
            connection.request("POST", url.path + path, json.dumps(body))
            answer = pool.submit(connection.getresponse)
            script(wait_until(lambda: model.request_for("msg0001")))
            with answer.result() as got:
                return got.status, got.headers, got.read().decode()


def refusal(name, error):
    """The journey asks for a wait, whether or not the provider would."""
    return answer_to(name, lambda exchange: exchange.refuse(error, "", 3))


def events_in(text):
    return [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: ")]


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("anthropic", {"rate-limit", "overload"}),
        ("chat", {"rate-limit", "overload"}),
        ("responses", {"rate-limit", "overload"}),
        ("gemini", set()),
        ("azure", {"rate-limit", "overload"}),
    ],
)
def test_retry_after_is_only_where_the_provider_sends_it(name, errors):
    waits = {error: refusal(name, error)[1]["Retry-After"] for error in ERRORS}
    assert waits == {error: "3" if error in errors else None for error in ERRORS}


@pytest.mark.parametrize("name", ["vertex", "vertex-claude", "bedrock"])
def test_no_wait_is_held_against_a_client_whose_provider_names_none(name):
    waits = []
    _, headers, text = answer_to(name, lambda e: waits.append(e.refuse("rate-limit", "", 3)))
    assert (waits, "retry" in f"{headers}{text}".lower()) == ([None], False)


def test_azure_begins_a_stream_with_a_chunk_that_has_no_choice():
    _, _, text = answer_to("azure", lambda e: (e.say("So"), e.break_off("early-end")))
    first, *_, last = events_in(text)
    assert (first["choices"], first["prompt_filter_results"][0]["prompt_index"]) == ([], 0)
    assert (last["model"], last["choices"][0]["content_filter_results"]["hate"]["filtered"]) == (
        "d",
        False,
    )


def test_azure_has_its_own_codes_and_words():
    said = [
        json.loads(refusal("azure", it)[2])["error"]
        for it in ("not-found", "overflow", "rate-limit")
    ]
    assert [it["code"] for it in said] == ["DeploymentNotFound", "context_length_exceeded", "429"]
    assert "Please retry after 3 seconds." in said[-1]["message"]


@pytest.mark.parametrize("error", ERRORS)
def test_anthropic_says_whether_to_retry_and_names_the_request(error):
    _, headers, text = refusal("anthropic", error)
    passes = error in ("rate-limit", "overload", "server-error", "timeout", "conflict")
    assert headers["X-Should-Retry"] == ("true" if passes else "false")
    assert headers["Request-Id"] == json.loads(text)["request_id"]


@pytest.mark.parametrize("name", ["chat", "responses"])
def test_openai_names_the_request_and_gives_no_verdict_on_a_retry(name):
    for error in ERRORS:
        _, headers, _ = refusal(name, error)
        assert (headers["X-Request-Id"][:4], headers["X-Should-Retry"]) == ("req_", None)


@pytest.mark.parametrize(
    ("name", "statuses"),
    [
        ("anthropic", [402, 403, 404, 413, 409, 504]),
        ("chat", [429, 403, 404, 422, 409, 408]),
        ("gemini", [400, 403, 404, 400, 500, 504]),
    ],
)
def test_a_status_that_a_provider_lacks_gives_way_to_its_nearest(name, statuses):
    errors = "unpaid", "forbidden", "not-found", "unusable", "conflict", "timeout"
    assert [refusal(name, error)[0] for error in errors] == statuses


def test_a_gateway_answers_in_html():
    status, headers, text = refusal("chat", "bad-gateway")
    assert (status, headers["Content-Type"], text[:6]) == (502, "text/html", "<html>")


def spelt(name, spelling):
    def script(exchange):
        exchange.format.spelling = spelling
        exchange.refuse("rate-limit", "", 3)

    return answer_to(name, script)


def test_each_spelling_asks_for_at_least_the_wait():
    started, headers = time.time(), spelt("anthropic", "date")[1]
    assert parsedate_to_datetime(headers["Retry-After"]).timestamp() >= started + 3
    assert parsedate_to_datetime(headers["Date"]).timestamp() <= time.time()
    assert ("retry-after", "3") in spelt("chat", "lower-case")[1].items()
    headers = spelt("chat", "milliseconds")[1]
    assert (headers["retry-after-ms"], headers["Retry-After"]) == ("3000", "3")
    assert '"retryDelay": "3.050s"' in spelt("gemini", "date")[2]


def test_openai_puts_the_wait_in_its_words_too():
    _, headers, text = refusal("chat", "rate-limit")
    assert "Please try again in 3s." in json.loads(text)["error"]["message"]
    assert headers["X-RateLimit-Reset-Requests"] == "3s"


@pytest.mark.parametrize(
    ("error", "code"),
    [("overflow", "context_length_exceeded"), ("spent-quota", "insufficient_quota")],
)
def test_responses_sends_some_errors_within_a_stream(error, code):
    status, _, text = refusal("responses-streamed", error)
    *_, said, last = events_in(text)
    assert (status, said["type"], said["error"]["code"]) == (200, "error", code)
    assert (last["type"], last["response"]["error"]["code"]) == ("response.failed", code)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("bad-key", {"ErrorInfo": "API_KEY_INVALID", "LocalizedMessage": "API key not valid"}),
        ("rate-limit", {"Help": "rate-limits", "QuotaFailure": "PerMinute", "RetryInfo": "'3s'"}),
        ("spent-quota", {"Help": "rate-limits", "QuotaFailure": "PerDay", "RetryInfo": "21600s"}),
        ("overload", {}),
        ("bad-request", {}),
    ],
)
def test_gemini_gives_its_reasons_and_its_wait_in_the_details(error, expected):
    said = json.loads(refusal("gemini", error)[2])["error"]
    details = {each["@type"].rpartition(".")[2]: str(each) for each in said.get("details", ())}
    assert (details.keys(), "details" in said) == (expected.keys(), bool(expected))
    assert [word for name, word in expected.items() if word not in details[name]] == []


def test_gemini_labels_the_refusal_of_a_stream_as_a_stream():
    assert refusal("gemini-streamed", "bad-key")[1]["Content-Type"] == "text/event-stream"


def test_gemini_breaks_off_a_stream_with_bare_json():
    _, _, text = answer_to("gemini-streamed", lambda e: (e.say("So"), e.break_off("error-event")))
    assert json.loads(text.partition("\n\n")[2])["error"]["status"] == "INTERNAL"


def test_a_back_off_that_doubles_with_jitter_is_waited_for():
    target = SimpleNamespace(pause=time.sleep, has_a_failed_call=lambda: False)
    waiter = Waiter(Recorder({}), 0.8, target)
    for wait_s in (0.24, 0.6):
        over = time.monotonic() + wait_s
        assert waiter.wait(lambda over=over: time.monotonic() > over) is None
