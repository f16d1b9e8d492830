"""A correct ACP agent, in the ways that ACP leaves open: `careful_agent.py [HABIT=VALUE...]`.

The defects are `drops`, `twice`, `lost`, `unknown`, `garbled`, `spins`, `sleeps` and `first`.
"""

import json
import os
import re
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from queue import Queue

HABITS = {
    "overlap": "",
    "replay": "whole",
    "reopens": "load",
    "logins": "",
    "results": "kept",
    "route": "known",
    "asks": "for-a-call",
    "options": "allow_once,reject_once",
} | dict(word.split("=") for word in sys.argv[1:])
LOGINS = [{"id": name, "name": name} for name in HABITS["logins"].split(",") if name]
ABILITIES = {
    "load": {"loadSession": True},
    "resume": {"sessionCapabilities": {"resume": {}}},
    "never": {"sessionCapabilities": {"resume": None}},
}
STRAY_ROUTES = {"unknown": "/embeddings", "garbled": "/chat/completions"}
SAVED = Path("history.json")
answers, prompts, live = Queue(), Queue(), []
is_logged_in, overlapped = not LOGINS, threading.Event()


def write(**fields):
    os.write(1, json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")


def update(kind, text="", **fields):
    fields |= {"sessionUpdate": kind, "content": {"type": "text", "text": text}}
    write(method="session/update", params={"sessionId": "s", "update": fields})


def history():
    return json.loads(SAVED.read_text()) if SAVED.exists() else []


def remember(*messages):
    (draft := SAVED.with_suffix(".new")).write_text(json.dumps([*history(), *messages]))
    draft.replace(SAVED)


def said():
    return [each["content"] for each in history() if each["role"] == "user"]


def replay():
    for number, text in enumerate(said() * (2 if HABITS["replay"] == "twice" else 1)):
        named = {"messageId": str(number)} if HABITS["replay"] == "named-chunks" else {}
        for chunk in [text] if HABITS["replay"] == "whole" else [text[:9], text[9:]]:
            update("user_message_chunk", chunk, **named)
            update("available_commands_update", availableCommands=[])


def ask_the_model(messages):
    if route := STRAY_ROUTES.get(HABITS["route"]):
        with suppress(urllib.error.HTTPError):
            urllib.request.urlopen(os.environ["MODEL"] + route, b"{}")
    body = {"messages": messages, "tools": [{"type": "function", "function": {"name": "sh"}}]}
    url = os.environ["MODEL"] + "/chat/completions"
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)["choices"][0]["message"]


def use_tool(call):
    given = json.loads(call["function"]["arguments"])
    question = {
        "toolCall": {"toolCallId": call["id"], "rawInput": given},
        "options": [{"optionId": k, "name": k, "kind": k} for k in HABITS["options"].split(",")],
    }
    write(id="q", method="session/request_permission", params=question)
    output = "It was not allowed."
    if answers.get().get("optionId", "").startswith("allow"):
        output = subprocess.getoutput(given["command"], errors="replace")
        if HABITS["results"] == "spins":  # a pattern that backtracks holds every thread up
            re.match(r"(a+)+$", "a" * 99 + "!")
        if HABITS["results"] == "sleeps":
            import psutil

            psutil.Process().suspend()
    return {"role": "tool", "tool_call_id": call["id"], "content": output}


def work():
    while True:
        number, text, errs = prompts.get()
        remember({"role": "user", "content": text})
        if HABITS["asks"] == "first":
            use_tool({"id": "old", "function": {"arguments": "{}"}})
        try:
            while calls := (answer := ask_the_model(history())).get("tool_calls"):
                results = list(map(use_tool, calls))
                remember(answer, *(results[:1] if HABITS["results"] == "lost" else results))
            update("agent_message_chunk", answer["content"] or "")
        except urllib.error.HTTPError:
            errs = True
        if HABITS["overlap"]:  # or the first Turn might end before the second prompt is read
            overlapped.wait()
        live.remove(number)
        if errs:
            write(id=number, error={"code": -32603, "message": "Out of credit"})
        else:
            write(id=number, result={"stopReason": "end_turn"})


def prompted(number, text):
    match habit := HABITS["overlap"] if live else "":
        case "rejects":
            write(id=number, error={"code": -32600, "message": "A prompt is in progress"})
        case "declines":
            write(id=number, result={"stopReason": "refusal"})
        case "drops":
            write(id=number, result={"stopReason": "end_turn"})
        case _:
            live.append(number)
            prompts.put((number, text, habit == "takes-and-errs"))
    if habit:
        overlapped.set()


threading.Thread(target=work, daemon=True).start()
for line in sys.stdin.buffer:
    match json.loads(line):
        case {"method": "initialize", "id": number}:
            about = {"agentCapabilities": ABILITIES[HABITS["reopens"]], "authMethods": LOGINS}
            write(id=number, result={"protocolVersion": 1, **about})
        case {"method": "authenticate", "id": number, "params": {"methodId": "key"}}:
            is_logged_in = True
            write(id=number, result={})
        case {"method": str(), "id": number} if not is_logged_in:
            write(id=number, error={"code": -32000, "message": "Authentication required"})
        case {"method": "session/new", "id": number}:
            write(id=number, result={"sessionId": "s"})
        case {"method": "session/load", "id": number} if HABITS["reopens"] == "load":
            replay()
            write(id=number, result=None)
        case {"method": "session/resume", "id": number} if HABITS["reopens"] == "resume":
            write(id=number, result={})
        case {"method": "session/prompt", "id": number, "params": {"prompt": [{"text": text}]}}:
            prompted(number, text)
        case {"method": str(), "id": number}:
            write(id=number, error={"code": -32601, "message": "Method not found"})
        case {"result": {"outcome": outcome}}:
            answers.put(outcome)
