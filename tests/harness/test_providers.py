"""The lines of docs/providers.md are all that each SDK needs, and an agent on them is judged."""

import json
import os
import re
import socket
import sys
import threading
import tomllib
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from turnproof.runner.machine import this_platform

if this_platform().wine:
    pytest.skip("pydantic needs a DLL that Wine 8 lacks", allow_module_level=True)

import anthropic
import boto3
import openai
from google import genai

from support import ADAPTERS, ROOT, wait_until
from turnproof.base.registry import load_part, names_of
from turnproof.witness.hints import hints
from turnproof.witness.model import ScriptedModel
from turnproof.witness.model_format import ModelFormat
from turnproof_scenarios.history.rules import REQUIREMENTS

PAGE = (ROOT / "docs" / "providers.md").read_text("utf-8")
LINES = dict(re.findall(r"^## (\w+).*\n\n```toml\n([^`]*)```", PAGE, re.M))
HELLO = [{"role": "user", "content": "Hello"}]
VERTEX = "/projects/test/locations/global/publishers"


@pytest.fixture
def model():
    with closing(ScriptedModel(threading.Event(), None)) as opened:
        yield opened


@pytest.fixture
def strays(provider, model, monkeypatch, tmp_path):
    """Leaves only the page's settings. Any other address is refused, and goes in the list."""
    text = LINES[provider].replace("{{home}}", tmp_path.as_posix())
    text = text.replace("{{model_url}}", model.url)
    settings = tomllib.loads(text.replace("{{model_root}}", model.url.removesuffix("/v1")))
    for name in os.environ.keys() - {"PATH", "SYSTEMROOT", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    homes = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    for name, value in (settings["env"] | homes).items():
        monkeypatch.setenv(name, value)
    for name, content in settings.get("files", {}).items():
        (tmp_path / name).write_text(content)
    refused, look_up, ours = [], socket.getaddrinfo, urlsplit(model.url)

    def only_the_model(host, port, *more, **named):
        if (host, port) != (ours.hostname, ours.port):
            refused.append(host)
            raise OSError(f"{host} is not the model")
        return look_up(host, port, *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", only_the_model)
    return refused


def chat(sdk):
    return sdk.chat.completions.create(model="m", messages=HELLO).choices[0].message.content


def responses(sdk):
    return sdk.responses.create(model="m", input=HELLO).output_text


def messages(sdk):
    return sdk.messages.create(model="claude", messages=HELLO, max_tokens=9).content[0].text


def gemini(sdk):
    return sdk.models.generate_content(model="m", contents="Hello").text


def converse(sdk):
    answer = sdk.converse(modelId="m", messages=[{"role": "user", "content": [{"text": "Hello"}]}])
    return answer["output"]["message"]["content"][0]["text"]


@pytest.mark.parametrize(
    ("provider", "make", "ask", "route"),
    [
        ("OpenAI", openai.OpenAI, chat, "/v1/chat/completions"),
        ("OpenAI", anthropic.Anthropic, messages, "/v1/messages"),
        ("OpenAI", genai.Client, gemini, "/models/m:generateContent"),
        ("Azure", openai.AzureOpenAI, chat, "/openai/deployments/m/chat/completions"),
        ("Azure", openai.AzureOpenAI, responses, "/openai/responses"),
        ("Azure", openai.OpenAI, chat, "/openai/v1/chat/completions"),
        ("Azure", openai.OpenAI, responses, "/openai/v1/responses"),
        ("Vertex", genai.Client, gemini, "/v1beta1/publishers/google/models/m:generateContent"),
        ("Vertex", lambda: genai.Client(vertexai=True), gemini, "/google/models/m:generateContent"),
        (
            "Vertex",
            lambda: genai.Client(vertexai=True, project="test", location="global"),
            gemini,
            f"/v1beta1{VERTEX}/google/models/m:generateContent",
        ),
        ("Vertex", anthropic.AnthropicVertex, messages, "/anthropic/models/claude:rawPredict"),
        ("Amazon", lambda: boto3.Session().client("bedrock-runtime"), converse, "/m/converse"),
        ("Amazon", anthropic.AnthropicBedrock, messages, "/model/claude/invoke"),
    ],
)
def test_an_sdk_needs_only_the_pages_lines(model, strays, make, ask, route):
    with closing(make()) as sdk:
        assert ask(sdk) == "Done."
    assert list(model.routes)[-1].endswith(route)
    assert (model.unserved, strays) == ([], [])


def test_a_client_that_speaks_http_2_is_told_what_to_set(model):
    url = urlsplit(model.url)
    with socket.create_connection((url.hostname, url.port)) as client:
        client.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        wait_until(lambda: model.unserved)
    said = hints(model, None)
    assert "requestHandler: new NodeHttpHandler()" in next(said) + next(said)


def test_the_rule_on_requests_has_a_link_for_every_format():
    formats = {load_part("model_formats", it, ModelFormat) for it in names_of("model_formats")}
    assert {kind.__name__ for kind in formats} == dict(REQUIREMENTS[0].providers).keys()


@pytest.mark.parametrize(("defect", "violated"), [("", set()), ("splits-results", {"HIST-01"})])
def test_an_agent_on_bedrock(turnproof, tmp_path, defect, violated):
    command = [sys.executable, str(ADAPTERS / "bedrock_agent.py"), *defect.split()]
    start = f'command = {json.dumps(command)}\nshell-tool = {{ name = "sh" }}\n'
    (tmp_path / "agent.toml").write_text(start + LINES["Amazon"])

    ran = turnproof("run", "--target=acp:agent.toml", "--scenario=provider/chunking*at-once*")

    assert (ran.violated, ran.outcomes == {"passed"}) == (violated, not defect)
