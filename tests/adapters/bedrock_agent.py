"""A small ACP agent on boto3's `converse_stream`: `bedrock_agent.py [DEFECT]`.

A cancel hangs up on an answer that is streaming. It stops nothing else.
The defects are `splits-results`, `trims-reasoning` and `trusts-the-end`.
"""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Queue

import boto3
from botocore.config import Config

DEFECT = "".join(sys.argv[1:])
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
REQUEST = {
    "modelId": "us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "toolConfig": {"tools": [{"toolSpec": {"name": "sh", "inputSchema": {"json": {}}}}]},
    "additionalModelRequestFields": {"thinking": {"type": "enabled", "budget_tokens": 1024}},
}
bedrock = boto3.client("bedrock-runtime", config=Config(retries={"total_max_attempts": 2}))
answers, history, live = Queue(), [], {}


def write(**fields):
    os.write(1, json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")


def update(kind, **fields):
    fields["sessionUpdate"] = kind
    write(method="session/update", params={"sessionId": "s", "update": fields})


def ask_the_model(number):
    blocks, reason = {}, "end_turn" if DEFECT == "trusts-the-end" else None
    stream = bedrock.converse_stream(messages=history, **REQUEST)["stream"]
    live[number].append(stream._raw_stream)  # `close` would wait for the thread that is reading
    for event in stream:
        match event:
            case {"contentBlockStart": {"contentBlockIndex": at, "start": {"toolUse": call}}}:
                blocks[at] = {"toolUse": call | {"input": ""}}
            case {"contentBlockDelta": {"contentBlockIndex": at, "delta": {"toolUse": more}}}:
                blocks[at]["toolUse"]["input"] += more["input"]
            case {"contentBlockDelta": {"contentBlockIndex": at, "delta": {"text": text}}}:
                blocks.setdefault(at, {"text": ""})["text"] += text
                update("agent_message_chunk", content={"type": "text", "text": text})
            case {"contentBlockDelta": {"contentBlockIndex": at, "delta": delta}}:
                block = blocks.setdefault(at, {"reasoningContent": {"reasoningText": {}}})
                thought = block["reasoningContent"]["reasoningText"]
                for name, text in delta["reasoningContent"].items():
                    kept = text.strip() if DEFECT == "trims-reasoning" else text
                    thought[name] = thought.get(name, "") + kept
            case {"messageStop": stop}:
                reason = stop["stopReason"]
    if reason is None:
        raise EOFError("The answer broke off.")
    return list(blocks.values()), reason


def use_tool(call):
    shown = {"toolCallId": call["toolUseId"], "title": "sh", "rawInput": call["input"]}
    update("tool_call", **shown)
    status, output = 1, "There is no such tool, or the call was not allowed."
    if call["name"] == "sh":
        question = {"sessionId": "s", "toolCall": shown, "options": OPTIONS}
        write(id=call["toolUseId"], method="session/request_permission", params=question)
        if answers.get().get("optionId") == "allow_once":
            status, output = subprocess.getstatusoutput(call["input"]["command"], errors="replace")
    ending = "failed" if status else "completed"
    update("tool_call_update", toolCallId=call["toolUseId"], status=ending)
    content = [{"text": f"{output}\nExit status: {status}"}]
    result = {"toolUseId": call["toolUseId"], "status": "error" if status else "success"}
    return {"toolResult": result | {"content": content}}


def take_a_turn(number):
    while True:
        blocks, reason = ask_the_model(number)
        if reason == "max_tokens":
            return reason
        calls = [block["toolUse"] for block in blocks if "toolUse" in block]
        for call in calls:
            call["input"] = {"command": json.loads(call["input"])["command"]}
        results = list(map(use_tool, calls))
        if calls or any(block.get("text", "").strip() for block in blocks):
            history.append({"role": "assistant", "content": blocks})
        if not calls:
            return "end_turn"
        groups = [[each] for each in results] if DEFECT == "splits-results" else [results]
        history.extend({"role": "user", "content": group} for group in groups)


def end(number, **answer):
    if number in live:
        del live[number]
        write(id=number, **answer)


def work(number, text):
    history.append({"role": "user", "content": [{"text": text}]})
    try:
        end(number, result={"stopReason": take_a_turn(number)})
    except Exception as error:
        end(number, error={"code": -32603, "message": str(error)})


for line in sys.stdin.buffer:
    match json.loads(line):
        case {"method": "initialize", "id": number}:
            write(id=number, result={"protocolVersion": 1})
        case {"method": "session/new", "id": number}:
            history.clear()
            write(id=number, result={"sessionId": "s"})
        case {"method": "session/prompt", "id": number, "params": {"prompt": [{"text": text}]}}:
            live[number] = []
            threading.Thread(target=work, args=[number, text], daemon=True).start()
        case {"method": "session/cancel"}:
            for number, streams in list(live.items()):
                end(number, result={"stopReason": "cancelled"})
                for each in streams:
                    with suppress(ValueError, RuntimeError, OSError):
                        each.shutdown()
        case {"result": {"outcome": outcome}}:
            answers.put(outcome)
