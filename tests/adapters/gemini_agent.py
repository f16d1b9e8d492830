"""A small ACP agent that calls a model in Gemini's format. It answers a cancel as `end_turn`."""

import json
import os
import subprocess
import sys
import threading
import urllib.request
from pathlib import Path
from queue import Queue

SETTINGS = json.loads((Path.home() / ".agent" / "settings.json").read_bytes())
assert "MY_API_KEY" not in os.environ
OPTIONS = [{"optionId": "y", "kind": "allow_once"}, {"optionId": "n", "kind": "reject_once"}]
answers, live = Queue(), []


def write(**fields):
    os.write(1, json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")


def ask_the_model(contents):
    body = {"contents": contents, "tools": [{"functionDeclarations": [{"name": "sh"}]}]}
    url = f"{SETTINGS['url']}/v1beta/models/any:streamGenerateContent?alt=sse"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        events = [json.loads(line[5:]) for line in response if line.startswith(b"data:")]
    return [part for event in events for part in event["candidates"][0]["content"]["parts"]]


def end(number):
    if number in live:
        live.remove(number)
        write(id=number, result={"stopReason": "end_turn"})


def work(number, contents):
    while calls := [
        part["functionCall"] for part in ask_the_model(contents) if "functionCall" in part
    ]:
        for call in calls:
            assert (call["name"], call["args"]["why"]) == ("sh", "test")
            shown = {"toolCallId": "1", "rawInput": call["args"]}
            write(
                id="q",
                method="session/request_permission",
                params={"toolCall": shown, "options": OPTIONS},
            )
            if answers.get().get("optionId") == "y":
                subprocess.run(call["args"]["line"], shell=True, capture_output=True, check=False)
        results = [{"functionResponse": {"name": "sh", "response": {}}} for _ in calls]
        contents.append({"role": "model", "parts": [{"functionCall": call} for call in calls]})
        contents.append({"role": "user", "parts": results})
    end(number)


for line in sys.stdin.buffer:
    match json.loads(line):
        case {"method": "initialize", "id": number}:
            write(
                id=number,
                result={"protocolVersion": 1, "agentInfo": {"name": "tiny", "version": "1"}},
            )
        case {"method": "session/new", "id": number}:
            write(id=number, result={"sessionId": "s"})
        case {"method": "session/prompt", "id": number, "params": {"prompt": [{"text": text}]}}:
            contents = [{"role": "user", "parts": [{"text": text}]}]
            live.append(number)
            threading.Thread(target=work, args=[number, contents], daemon=True).start()
        case {"method": "session/cancel"}:
            for number in list(live):
                end(number)
        case {"result": {"outcome": outcome}}:
            answers.put(outcome)
