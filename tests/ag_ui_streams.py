"""Streams of AG-UI events, a way to serve them, and what our client makes of it."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from turnproof.clients.ag_ui.history import History
from turnproof.clients.ag_ui.post import RunPost
from turnproof.clients.ag_ui.run import RunStream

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


class Answer(NamedTuple):
    body: bytes
    status: int = 200
    kind: str | None = "text/event-stream"
    redirect: int | None = None
    """The status with which the request is first sent on to `location`."""
    location: str = "{path}/moved"
    piece: int | None = None
    """The size of its HTTP chunks. With none, the end of the connection ends the body."""
    is_cut: bool = False
    """The chunk that ends the body is left out."""
    connection: str = "close"


def framed(events, end="\n"):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in events)
    return "".join(f": wait{end}{end}event: x{end}data: {it}{end}{end}" for it in lines).encode()


@contextmanager
def serving(answers):
    """Gives a URL for each answer or list of events, and the method and body of each request."""
    answers = [each if isinstance(each, Answer) else Answer(framed(each)) for each in answers]
    requests = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append((self.command, body))
            answer = answers[int(self.path.split("/")[1])]
            if answer.redirect and not self.path.endswith("/moved"):
                location = answer.location.format(path=self.path, port=server.server_port)
                self.answer(answer.redirect, {"Location": location}, b"")
            elif answer.piece is None:
                self.answer(answer.status, {"Content-Type": answer.kind}, answer.body)
            else:
                starts = range(0, len(answer.body), answer.piece)
                pieces = [answer.body[start : start + answer.piece] for start in starts]
                pieces += [] if answer.is_cut else [b""]
                headers = {"Content-Type": answer.kind, "Transfer-Encoding": "chunked"}
                headers["Connection"] = answer.connection
                chunks = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in pieces)
                self.answer(answer.status, headers, chunks)

        do_GET = do_POST

        def answer(self, status, headers, body):
            with suppress(OSError):  # a client that rejects a stream hangs up
                self.send_response(status)
                for name, value in ({"Connection": "close"} | headers).items():
                    if value:
                        self.send_header(name, value)
                self.end_headers()
                self.close_connection = True
                self.wfile.write(b"" if status in (204, 205) else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield [f"http://127.0.0.1:{server.server_port}/{n}" for n in range(len(answers))], requests
        server.shutdown()


def heard_at(url):
    """How the run ends for our client, and the history that it leaves."""
    history, endings = History([dict(USER)]), []
    (run := RunStream(RunPost(url, {}, {}), "r")).follow(history.apply, endings.append)
    assert run.over.wait(60)
    return endings[0], history


def heard(answer):
    with serving([answer]) as ([url], _):
        return heard_at(url)


WHOLE = framed([START, *SAYING, FINISH])
# Answers that the official client gives up on, and words of the reason that ours must give.
REJECTED = {
    "CRLF": (Answer(framed([START, FINISH], "\r\n")), 'EventSourceResponse(..., sep="\\n")'),
    "CR": (Answer(b"data: {}\r\rdata: {}\r\r"), "AG-UI requires LF"),
    "a result that is an object": (
        [START, call("RESULT", messageId="r", content={"ok": 1}), FINISH],
        'TOOL_CALL_RESULT.content is {"ok": 1}, and must be a string or a list',
    ),
    "a missing id": ([START, {"type": "RUN_FINISHED", "threadId": "t"}], "has no runId"),
    "an id in snake case": (
        [{"type": "RUN_STARTED", "thread_id": "t", "run_id": "r"}],
        "It has thread_id, but AG-UI's names are in camelCase",
    ),
    "an interrupt with no reason": (
        [START, FINISH | {"outcome": {"type": "interrupt", "interrupts": [{"id": "i"}]}}],
        "RUN_FINISHED.outcome.interrupts[0] has no reason",
    ),
    "an error with no message": ([{"type": "RUN_ERROR"}], "RUN_ERROR has no message"),
    "a null name": ([START, text("START", name=None)], "name is null, and must be a string. Leave"),
    "a float timestamp": ([START | {"timestamp": 1.5}], "is 1.5, and must be an integer"),
    "a string timestamp": ([START | {"timestamp": "1"}], 'is "1", and must be an integer'),
    "a delta that is no list": ([START, {"type": "STATE_DELTA", "delta": {}}], "must be a list"),
    "NaN": ([START, {"type": "STATE_SNAPSHOT", "snapshot": float("nan")}], "JSON has no NaN"),
    "half of a last event": (Answer(WHOLE[:-9]), "not one JSON value"),
    "a chunk after its series": (
        [START, text("CHUNK"), *whole_call("c"), {"type": "TEXT_MESSAGE_CHUNK", "delta": "x"}],
        "TEXT_MESSAGE_CHUNK of a series has no messageId",
    ),
    "another agent's message": (
        [START, text("START"), text("END", subagentRunId="s")],
        "the message a belongs to the main agent",
    ),
    "an event of 11 MB": ([START | {"rawEvent": "x" * 11 * 2**20}], "more than 10 MB"),
    "a body that breaks off": (
        Answer(WHOLE, piece=50, is_cut=True, connection="keep-alive"),
        "The connection broke",
    ),
    "no body": (Answer(b"", status=204), "HTTP 204"),
    "endless redirects": (Answer(WHOLE, redirect=307, location="{path}"), "more than 20 times"),
}
# Answers in which the official client finds the message SAID, and a success.
TAKEN = {
    "an unknown event before the start": [{"type": "NEWS"}, START, *SAYING, FINISH],
    "an unknown event after the end": [START, *SAYING, FINISH, {"type": "NEWS"}],
    "a redirect": Answer(WHOLE, redirect=307),
    "a redirect to a whole URL": Answer(
        WHOLE, redirect=308, location="http://127.0.0.1:{port}{path}/moved"
    ),
    "another content type": Answer(WHOLE, kind="application/json"),
    "no content type": Answer(WHOLE, kind=None),
    "a close in place of the last chunk": Answer(WHOLE, piece=50, is_cut=True),
    "no last blank line": Answer(WHOLE.rstrip()),
    "a byte order mark": Answer(b"\xef\xbb\xbf" + WHOLE[WHOLE.index(b"data:") :], piece=1),
    "a timestamp of 1.0": [START | {"timestamp": 1.0}, *SAYING, FINISH],
    "nulls that are forgiven": [START | {"input": None}, *SAYING, FINISH | {"outcome": None}],
    "a role that is unknown": [
        *(START, {"type": "MESSAGES_SNAPSHOT", "messages": [USER, {"id": "x", "role": "new"}]}),
        *(*SAYING, FINISH),
    ],
}
