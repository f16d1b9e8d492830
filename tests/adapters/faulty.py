"""An adapter with one fault, and nothing behind it: `faulty.py FAULT [FOLDER]`."""

import json
import os
import sys
import threading
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent))
from stubborn import start_descendants

FAULT = sys.argv[1]
CAPABILITIES = [
    *("hard-lease", "block-under-lease", "todo-admin", "bounded-summary"),
    *("causal-wait", "quota-limit", "strict-restore"),
]
HELLO = {
    "protocol": 1,
    "name": "faulty",
    "version": "1",
    "profiles": ["monitor"],
    "stores": [{"name": "sqlite", "capabilities": CAPABILITIES}],
}
# One answer that fits the result of every verb.
AGREEABLE = {
    **HELLO,
    "todo": "x",
    "action": "run",
    "may_work": True,
    "bound": "x",
    "poll_due": True,
    "outcome": "committed",
    "todos": [],
    "records": [],
}
HELLOS = {
    "declares-nothing": {**HELLO, "profiles": [], "stores": []},
    "declares-no-store": {**HELLO, "stores": []},
    "declares-twice": {**HELLO, "stores": HELLO["stores"] * 2},
    "from-the-future": {**HELLO, "protocol": 99},
    "always-ok": {"ok": True},
}


def send(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def answer(request, result):
    send(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}).encode() + b"\n")


def hang():
    threading.Event().wait()


def misbehave(request):
    match FAULT.removesuffix("-at-once"):
        case "agreeable":
            answer(request, AGREEABLE)
        case "agreeable-settled":
            todos = [{"id": "x", "kind": "monitor", "status": "open"}]
            settled = {"action": "settled", "may_work": False, "outcome": "replayed"}
            answer(request, {**AGREEABLE, **settled, "todos": todos})
        case "empty":
            answer(request, {})
        case "refuses":
            answer(request, {"problem": "not_admitted", "detail": "closed today"})
        case "errs":
            error = {"code": -32603, "message": "disk on fire"}
            send(
                json.dumps({"jsonrpc": "2.0", "id": request["id"], "error": error}).encode() + b"\n"
            )
        case "wrong-id":
            answer({"id": 4096}, {})
        case "exits":
            print("out of cheese", file=sys.stderr, flush=True)
            os._exit(7)
        case "exits-quietly":
            os._exit(0)
        case "hangs":
            hang()
        case "never-flushes":
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": HELLO}))
        case "chatters":
            while True:
                send(b'{"jsonrpc": "2.0", "method": "still-here"}\n')
        case "noisy":
            send(b"Listening on port 80\n")
        case "binary":
            send(b'{"jsonrpc": "2.0", "id": 1, "result": {"name": "\xff\xfe"}}\n')
        case "long-line":
            answer(request, {**HELLO, "native": "x" * (17 << 20)})
        case "endless-line":
            while True:
                send(b"x" * 65536)
        case "deep":
            nested = b"[" * 200 + b"]" * 200
            send(b'{"jsonrpc":"2.0","id":%d,"result":{"native":%s}}\n' % (request["id"], nested))
        case "bottomless":
            send(b'{"jsonrpc":"2.0","id":1,"result":{"native":' + b"[" * 1_000_000 + b"\n")
        case "kills-worker":
            next(p for p in psutil.Process().parents() if is_worker(p)).kill()
            hang()
        case "spawns-and-hangs":
            start_descendants(sys.argv[2])
            hang()


def is_worker(process):
    """Only a process of the run that started us: the first Python above that is not a keeper."""
    words = " ".join(process.cmdline())
    return "faulty.py" not in words and "keeper" not in words


for line in sys.stdin.buffer:
    request = json.loads(line)
    if request["method"] == "hello" and not FAULT.endswith("-at-once"):
        answer(request, HELLOS.get(FAULT, HELLO))
    else:
        misbehave(request)
