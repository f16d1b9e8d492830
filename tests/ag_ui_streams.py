"""Streams of AG-UI events, a way to serve one, and what our client makes of it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from turnproof.targets.ag_ui.history import History
from turnproof.targets.ag_ui.post import Post
from turnproof.targets.ag_ui.run import RunStream

USER = {"id": "u", "role": "user", "content": "Hello"}
START, FINISH = (
    {"type": kind, "threadId": "t", "runId": "r"} for kind in ("RUN_STARTED", "RUN_FINISHED")
)


def text(stage, **more):
    return {"type": f"TEXT_MESSAGE_{stage}", "messageId": "a"} | more


def call(stage, name="c", **more):
    named = {"toolCallName": "probe"} if stage == "START" else {}
    return {"type": f"TOOL_CALL_{stage}", "toolCallId": name} | named | more


def made(name, arguments):
    return {"id": name, "type": "function", "function": {"name": "probe", "arguments": arguments}}


def whole_call(name, **more):
    return [call("START", name, **more), call("ARGS", name, delta="{}"), call("END", name)]


def result(name):
    return {"id": f"of-{name}", "role": "tool", "toolCallId": name, "content": "ok"}


SAID = {"id": "a", "role": "assistant", "content": "Hi"}
SAYING = [text("START"), text("CONTENT", delta="H"), text("CONTENT", delta="i"), text("END")]
THINKING = [
    {"type": "REASONING_MESSAGE_START", "messageId": "th", "role": "reasoning"},
    {"type": "REASONING_MESSAGE_CONTENT", "messageId": "th", "delta": "Hm"},
    {"type": "REASONING_MESSAGE_END", "messageId": "th"},
]
THOUGHT = {"id": "th", "role": "reasoning", "content": "Hm"}
CALLING = {"id": "c", "role": "assistant", "toolCalls": [made("c", "{}")]}

# For each: its events, how it ends, and the messages after the person's in the next request.
STREAMS = {
    "text": ([START, *SAYING, FINISH], "success", [SAID]),
    "chunks": (
        [
            *(START, text("CHUNK", delta="H"), {"type": "TEXT_MESSAGE_CHUNK", "delta": "i"}),
            call("CHUNK", toolCallName="probe", parentMessageId="a", delta="{"),
            *({"type": "TOOL_CALL_CHUNK", "delta": "}"}, FINISH),
        ],
        "success",
        [SAID | {"toolCalls": [made("c", "{}")]}],
    ),
    "a cut call stays cut": (
        [START, call("START"), call("ARGS", delta='{"url')],
        "truncated",
        [{"id": "c", "role": "assistant", "toolCalls": [made("c", '{"url')]}],
    ),
    "a result goes after its call": (
        [START, *whole_call("c"), *SAYING, call("RESULT", messageId="of-c", content="ok"), FINISH],
        "success",
        [CALLING, result("c"), SAID],
    ),
    "a call that is stated again": (
        [START, *whole_call("c"), *whole_call("c"), FINISH],
        "success",
        [CALLING],
    ),
    "a parent that is the person's": (
        [START, *whole_call("c", parentMessageId="u"), FINISH],
        "success",
        [CALLING],
    ),
    "a snapshot drops, adds and keeps reasoning": (
        [
            *(START, *THINKING, *whole_call("gone")),
            {"type": "MESSAGES_SNAPSHOT", "messages": [USER, CALLING, SAID, result("c")]},
            FINISH,
        ],
        "success",
        [THOUGHT, CALLING, result("c"), SAID],
    ),
    "signed reasoning and metadata": (
        [
            *(START, *THINKING, text("START", metadata={"a": 1}), text("END", metadata={"b": 2})),
            {"type": "REASONING_ENCRYPTED_VALUE", "subtype": "message", "entityId": "th"}
            | {"encryptedValue": "x"},
            FINISH,
        ],
        "success",
        [THOUGHT | {"encryptedValue": "x"}, SAID | {"content": "", "metadata": {"a": 1, "b": 2}}],
    ),
    "an activity and an unknown event": (
        [
            *(START, {"type": "NEWS"}),
            {"type": "ACTIVITY_SNAPSHOT", "messageId": "x", "activityType": "a", "content": {}},
            FINISH,
        ],
        "success",
        [],
    ),
    "state": (
        [
            *(START, {"type": "STATE_SNAPSHOT", "snapshot": {"n": [1]}}),
            {"type": "STATE_DELTA", "delta": [{"op": "add", "path": "/n/-", "value": 2}]},
            {"type": "STATE_DELTA", "delta": [{"op": "remove", "path": "/none"}]},
            FINISH,
        ],
        "success",
        [],
    ),
    "cancelled": ([START, FINISH | {"outcome": {"type": "cancelled"}}], "cancelled", []),
    "an error at once": ([{"type": "RUN_ERROR", "message": "No"}], "error", []),
    "a late error": ([START, FINISH, {"type": "RUN_ERROR", "message": "No"}], "error", []),
    "no start": ([*SAYING, FINISH], "rejected", []),
    "two starts": ([START, START, FINISH], "rejected", []),
    "left open": ([START, *SAYING[:-1], FINISH], "rejected", [SAID]),
    "after the end": ([START, FINISH, *SAYING], "rejected", []),
    "arguments for a closed call": (
        [START, *whole_call("c"), call("ARGS", delta="x"), FINISH],
        "rejected",
        [CALLING],
    ),
    "a step never begun": ([START, {"type": "STEP_FINISHED", "stepName": "s"}], "rejected", []),
    "no event": ([START, "[DONE]"], "rejected", []),
}


@contextmanager
def serving(events):
    """Gives its URL, and the requests that it gets. Only the first is answered with the events."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            lines = (e if isinstance(e, str) else json.dumps(e) for e in events)
            body = "".join(f": wait\n\nevent: x\ndata: {line}\n\n" for line in lines)
            self.wfile.write(b"" if requests[1:] else body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", requests
        server.shutdown()


def heard(events):
    """How the run ends for our client, and what it would send next."""
    history, endings = History([dict(USER)]), []
    with serving(events) as (url, _):
        (run := RunStream(Post(url, {}, {}), "r")).follow(history.apply, endings.append)
        assert run.over.wait(60)
    return endings[0].kind, history.as_input()
