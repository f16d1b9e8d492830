"""A delta must not copy the text before it, or a long answer would take quadratic time."""

import socket
import tracemalloc
from functools import partial

import pytest

from turnproof.clients.ai_sdk.chat import Chat
from turnproof.protocol import ShellTool
from turnproof.timeline.recording import Recording
from turnproof.witness.exchange import Exchange
from turnproof.witness.formats.chat_completions import ChatCompletions
from turnproof_ref.kernel.agent.anthropic import Anthropic

LONG = 1_000_000


def bytes_for_one_more_delta(add):
    tracemalloc.start()
    try:
        for delta in (*"a" * 100, "x" * LONG, "b"):  # Python first has to see the code run
            add(delta)
        before, _ = tracemalloc.get_traced_memory()
        tracemalloc.reset_peak()
        add("c")
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        tracemalloc.stop()


def test_the_witness_streams_a_delta_without_a_copy():
    body = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
    answer = ChatCompletions("/v1/chat/completions", body, {})
    with socket.socket() as connection:
        exchange = Exchange(connection, answer, ShellTool(), Recording())
        assert bytes_for_one_more_delta(exchange.say) < LONG / 2
        exchange.close()
        exchange.writer.join()
    assert answer.parts[0].text == "a" * 100 + "x" * LONG + "bc"


@pytest.mark.parametrize(("kind", "field"), [("text", "delta"), ("tool-input", "inputTextDelta")])
def test_the_ai_sdk_client_takes_a_delta_without_a_copy(kind, field):
    chat, named = Chat(), {"id": "t", "toolCallId": "c", "toolName": "pay"}
    chat.apply(named | {"type": f"{kind}-start"})

    def add(delta):
        chat.apply(named | {"type": f"{kind}-delta", field: delta})

    assert bytes_for_one_more_delta(add) < LONG / 2


def test_the_reference_agent_takes_a_delta_without_a_copy():
    def take(api, delta):
        api.take({"type": "content_block_delta", "index": 0, "delta": {"text": delta}})

    api = Anthropic()
    api.take({"type": "content_block_start", "index": 0, "content_block": {"type": "text"}})

    assert bytes_for_one_more_delta(partial(take, api)) < LONG / 2
