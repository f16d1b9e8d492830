"""A chat route in the AI SDK's format, with one gated tool. HABITS names what it does otherwise."""

import json
import os
import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen
from uuid import uuid4

HABITS, SPENT = os.environ["HABITS"].split(), {}
SCHEMA = {"type": "object", "properties": {"url": {"type": "string"}}}
TOOLS = [
    {"type": "function", "function": {"name": n, "parameters": SCHEMA}} for n in ("pay", "browse")
]


def for_the_model(messages):
    for message in messages:
        for part in message["parts"]:
            if part["type"] == "text":
                yield {"role": message["role"], "content": part["text"]}
            elif name := part.get("toolCallId"):
                function = {"name": part["type"][5:], "arguments": json.dumps(part["input"])}
                call = {"id": name, "type": "function", "function": function}
                yield {"role": "assistant", "tool_calls": [call]}
                told = part.get("output") or part.get("errorText") or f"It is {part['state']}."
                yield {"role": "tool", "tool_call_id": name, "content": told}


def chunks_for(messages, answered):
    for call in answered:
        if call["approval"]["approved"]:
            with urlopen(call["input"]["url"]) as response:
                call["output"] = response.read().decode()
        kind = "tool-output-available" if "output" in call else "tool-output-denied"
        yield {"type": kind, "toolCallId": call["toolCallId"], "output": call.get("output")}
    body = json.dumps({"model": "m", "tools": TOOLS, "messages": [*for_the_model(messages)]})
    with urlopen(Request(f"{os.environ['MODEL']}/chat/completions", body.encode())) as response:
        said = json.load(response)["choices"][0]["message"]
    yield {"type": "start-step"}
    if text := said.get("content"):
        yield {"type": "text-start", "id": "t"}
        for delta in text.splitlines(keepends=True):
            yield {"type": "text-delta", "id": "t", "delta": delta}
        yield {"type": "text-end", "id": "t"}
    for call in said.get("tool_calls") or ():
        name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
        named = {"toolCallId": call["id"]}
        yield named | {"type": "tool-input-available", "toolName": name, "input": arguments}
        if name == "pay":
            yield named | {"type": "tool-approval-request", "approvalId": str(uuid4())}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        answered = [p for p in messages[-1]["parts"] if p.get("state") == "approval-responded"]
        is_spent = any(SPENT.setdefault(p["approval"]["id"], self) is not self for p in answered)
        is_refused = is_spent and "keeps-nothing" not in HABITS
        with suppress(OSError):
            self.send_response(409 if is_refused else 200)
            self.end_headers()
            for chunk in () if is_refused else chunks_for(messages, answered):
                self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
