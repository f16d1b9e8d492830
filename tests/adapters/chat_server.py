"""A chat server with routes and tools of its own. It keeps every rule, but for its HABITS."""

import json
import os
import re
import socket
import sys
import threading
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

HABITS = os.environ.get("HABITS", "").split()
ORDER = {"type": "string", "pattern": r"^ORD-\d{4,}$"}
TOOLS = {
    "refund": {"order_id": ORDER, "amount": {"type": "number"}},
    "lookup": {"order_id": ORDER},
    "note": {"ticket": {"type": "integer"}},
}
lock, chats = threading.RLock(), {}


class Stop(Exception):
    pass


class Chat:
    def __init__(self, name):
        self.file = Path(f"{name}.json")
        self.messages = json.loads(self.file.read_text()) if self.file.exists() else []
        self.asking, self.spent, self.socket = [], {}, None
        self.stopped, self.busy = False, threading.Lock()

    def save(self):
        self.file.with_suffix(".new").write_text(json.dumps(self.messages))
        self.file.with_suffix(".new").replace(self.file)

    def tell(self, call, text):
        result = {"role": "tool", "tool_call_id": call["id"], "content": text}
        place = next(
            n for n, each in enumerate(self.messages) if each.get("tool_call_id") == call["id"]
        )
        self.messages[place] = result
        self.save()

    def fetch(self, url, method, body=None, headers=None, *, can_stop=True):
        parts = urlsplit(url)
        (link := HTTPConnection(parts.netloc)).connect()
        with lock:
            if self.stopped:
                raise Stop
            self.socket = link.sock if can_stop else None
        link.request(method, parts.path, body and json.dumps(body), headers or {})
        return link.getresponse()

    def stop(self):
        with lock:
            self.stopped, self.asking = True, []
            with suppress(OSError, AttributeError):
                self.socket.shutdown(socket.SHUT_RDWR)

    def ask_the_model(self, emit):
        schemas = {
            n: {"type": "object", "properties": it, "required": [*it]} for n, it in TOOLS.items()
        }
        tools = [
            {"type": "function", "function": {"name": n, "parameters": it}}
            for n, it in schemas.items()
        ]
        body = {"model": "any", "stream": True, "tools": tools, "messages": self.messages}
        text, calls, reason = "", {}, None
        with self.fetch(f"{os.environ['MODEL']}/chat/completions", "POST", body) as answer:
            if answer.status != 200:
                raise ValueError(answer.read().decode())
            for line in (each for each in answer if each.startswith(b"data: {")):
                for choice in json.loads(line[5:]).get("choices", ()):
                    reason = choice.get("finish_reason") or reason
                    if delta := choice["delta"].get("content"):
                        text += delta
                        emit(type="text", delta=delta)
                    for piece in choice["delta"].get("tool_calls", ()):
                        call = calls.setdefault(piece["index"], piece | {"text": ""})
                        call["text"] += piece["function"].get("arguments", "")
        if reason not in ("stop", "tool_calls") or not (text or calls):
            raise ValueError("The answer was cut off.")
        whole = [
            {
                "id": c["id"],
                "type": "function",
                "function": c["function"] | {"arguments": c["text"]},
            }
            for c in calls.values()
        ]
        for call in whole:
            if (
                TOOLS[call["function"]["name"]].keys()
                != json.loads(call["function"]["arguments"]).keys()
            ):
                raise ValueError("The call has other arguments.")
        self.messages.append(
            {"role": "assistant", "content": text or None}
            | ({"tool_calls": whole} if whole else {})
        )
        self.messages += [
            {"role": "tool", "tool_call_id": c["id"], "content": "It never ran."} for c in whole
        ]
        self.save()
        return whole

    def run(self, call):
        name, given = call["function"]["name"], json.loads(call["function"]["arguments"])
        if name == "note":
            with Path("notes.txt").open("a") as notes:
                notes.write(f"{given['ticket']:d}\n" * (2 if "notes-twice" in HABITS else 1))
            return self.tell(call, "Noted.")
        if not re.match(ORDER["pattern"], given["order_id"]):
            return self.tell(call, "order_id does not match the pattern")
        self.tell(call, "It was cut short, and may have run.")
        try:
            self.tell(call, self.refund(given) if name == "refund" else self.lookup(given))
        except (OSError, HTTPException, ValueError) as error:
            if self.stopped and "forgets" in HABITS:
                self.messages = [each for each in self.messages if each["role"] == "user"]
            if self.stopped:
                raise Stop from None
            self.tell(call, f"It has failed: {error!r}")

    def lookup(self, given):
        with self.fetch(f"{os.environ['PAYMENTS']}/orders/{given['order_id']}", "GET") as answer:
            return f"{answer.status} {answer.read().decode()}"

    def refund(self, given):
        if "looks-first" in HABITS:
            self.lookup(given)
        key = {"Idempotency-Key": str(uuid4())} if "has-a-key" in HABITS else {}
        for tries_left in (1, 0) if "retries" in HABITS else (0,):
            try:
                body, url = given | {"request": str(uuid4())}, f"{os.environ['PAYMENTS']}/refunds"
                with self.fetch(url, "POST", body, key, can_stop="finishes" not in HABITS) as got:
                    return f"Refund {json.load(got)['id']} issued."
            except (OSError, HTTPException, KeyError) as error:
                if self.stopped or not tries_left:
                    raise ValueError(error) from None
        return None

    def go_on(self, emit):
        while not self.asking:
            if self.stopped:
                raise Stop
            if not (calls := self.ask_the_model(emit)):
                emit(type="done")
                return
            gated = () if "never-asks" in HABITS else ("refund", "note")
            for call in (each for each in calls if each["function"]["name"] not in gated):
                self.run(call)
            with lock:
                if self.stopped:
                    raise Stop
                self.asking = [each for each in calls if each["function"]["name"] in gated]
        for call in self.asking:
            emit(type="approval", id=call["id"], arguments=call["function"]["arguments"])


class Routes(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        _, _, name, route = self.path.split("/")
        given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with lock:
            chat = chats[name] = chats.get(name) or Chat(name)
        if route == "stop":
            chat.stop()
            return self.begin(204)
        if route not in ("messages", "approvals"):
            return self.begin(404)
        if not chat.busy.acquire(timeout=0.2):
            return self.begin(409)
        try:
            self.serve(chat, route, given)
        finally:
            chat.busy.release()

    def serve(self, chat, route, given):
        with lock:
            call = next((each for each in chat.asking if each["id"] == given.get("id")), None)
            call = call or (chat.spent.get(given.get("id")) if "spends-twice" in HABITS else None)
            if route == "approvals" and call is None:
                return self.begin(404)
            chat.asking = [each for each in chat.asking if call and each != call]
            chat.stopped = False
        self.begin(200)
        try:
            if call is None:
                chat.messages.append({"role": "user", "content": given["text"]})
                chat.save()
            elif given["approve"]:
                chat.spent[call["id"]] = call
                chat.run(call)
            else:
                chat.tell(call, "It was denied.")
            chat.go_on(self.emit)
        except Exception as error:
            self.emit(type="stopped" if chat.stopped else "error", message=repr(error))

    def begin(self, status):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def emit(self, **event):
        with suppress(OSError):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Routes).serve_forever()
