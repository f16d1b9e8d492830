"""An ACP agent with one oddity: `odd_agent.py ODDITY [FOLDER]`."""

import json
import os
import sys
import threading
from pathlib import Path

ODDITY = sys.argv[1]


def send(data):
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()


def write(**fields):
    send(json.dumps({"jsonrpc": "2.0", **fields}).encode())


def say(text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    write(method="session/update", params={"sessionId": "s", "update": update})


def prompted(request):
    say("Half of it.")
    match ODDITY:
        case "dies":
            print("out of cheese", file=sys.stderr, flush=True)
            os._exit(7)
        case "garbage":
            send(b"\x1b[2JLoading \xff model...")
        case "json-garbage":
            send(b"[1, 2]")
        case "endless-line":
            while True:
                sys.stdout.buffer.write(b"x" * 65536)
        case "floods":
            while True:
                say("x" * 500_000)
        case "errs":
            write(id=request["id"], error={"code": -32000, "message": "Out of credit"})
        case "odd-fields":
            for update in (
                None,
                [],
                {"sessionUpdate": "tool_call", "toolCallId": [], "content": 3},
            ):
                write(method="session/update", params={"update": update})
            write(id="x", method="fs/read_text_file", params={})
            say(" \udcff")
        case "stalls" if request["params"]["prompt"][0]["text"] == "Stall":
            threading.Event().wait()
        case "deaf":
            sys.path.insert(0, str(Path(__file__).parent))
            from stubborn import start_descendants

            start_descendants(sys.argv[2])
            threading.Event().wait()
    write(id=request["id"], result={"stopReason": "end_turn"})


for line in sys.stdin.buffer:
    message = json.loads(line)
    if message.get("method") == "initialize":
        write(id=message["id"], result={"protocolVersion": 2 if ODDITY == "too-new" else 1})
    elif message.get("method") == "session/new":
        write(id=message["id"], result={"sessionId": "s"})
    elif message.get("method") == "session/prompt":
        prompted(message)
