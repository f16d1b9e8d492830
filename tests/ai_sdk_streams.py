"""Answers of a chat route, a server that gives them in turn, and a tab of ours that calls it."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

from turnproof import protocol
from turnproof.clients.ai_sdk.file import AiSdkFile
from turnproof.clients.ai_sdk.tab import ChatTab
from turnproof.clients.ledger import Ledger
from turnproof.clients.preset import TypedProbeTool

START, STEP, FINISH = {"type": "start"}, {"type": "start-step"}, {"type": "finish"}
STEP_PART = {"type": "step-start"}


def text(stage, **more):
    return {"type": f"text-{stage}", "id": "t"} | more


def tool(stage, call="c", **more):
    is_named = stage in ("input-start", "input-available", "input-error")
    return (
        {"type": f"tool-{stage}", "toolCallId": call}
        | ({"toolName": "pay"} if is_named else {})
        | more
    )


def asking(call="c", **more):
    whole = tool("input-available", call, input={"sum": 5})
    return [whole, tool("approval-request", call, approvalId=f"of-{call}", **more)]


def paying(state, **more):
    return {"type": "tool-pay", "toolCallId": "c", "state": state} | more


def framed(chunks, end="\n"):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in chunks)
    return "".join(f": wait{end}{end}data: {line}{end}{end}" for line in lines)


class Answer(NamedTuple):
    body: str
    status: int = 200
    end: str = "whole"
    """Or `cut` if the connection breaks, or `held` if it stays open."""
    chunks: int = 0


def answer(chunks, end="whole"):
    return Answer(framed(chunks), end=end, chunks=len(chunks))


SAYING = [text("start"), text("delta", delta="H"), text("delta", delta="i"), text("end")]
SAID = {"type": "text", "text": "Hi", "state": "done"}
WHOLE = [START, STEP, *SAYING, FINISH]
HALF_A_CALL = [STEP, tool("input-start"), tool("input-delta", inputTextDelta='{"to": ["Al')]

# For each: the answer, the Turn's outcome, words of its detail, and the parts that go back.
STREAMS = {
    "text": (answer([*WHOLE, "[DONE]"]), "completed", "", [STEP_PART, SAID]),
    "no finish": (answer(SAYING), "completed", "", [SAID]),
    "CRLF and a BOM": (Answer("\ufeff" + framed(SAYING, "\r\n")), "completed", "", [SAID]),
    "two lines of data": (
        Answer(framed(SAYING[:3]) + 'event: x\ndata:{"type": "text-end",\ndata: "id": "t"}\n\n'),
        *("completed", "", [SAID]),
    ),
    "an event that nothing ends": (
        Answer(framed(SAYING)[:-1]),
        *("completed", "", [SAID | {"state": "streaming"}]),
    ),
    "a step that nothing follows": (answer([*SAYING, STEP]), "completed", "", [SAID]),
    "a step that is taken back": (
        answer([STEP, *asking(), {"type": "reset-step"}, *SAYING]),
        *("completed", "", [STEP_PART, SAID]),
    ),
    "half of an emoji": (
        answer([text("start"), text("delta", delta="\ud83d"), text("end")]),
        *("completed", "", [SAID | {"text": "\ud83d"}]),
    ),
    "a result": (
        answer([tool("input-available", input=1.0), tool("output-available", output=None)]),
        *("completed", "", [paying("output-available", input=1, output=None)]),
    ),
    "the length limit": (
        answer([*SAYING, FINISH | {"finishReason": "length"}]),
        *("failed", "finishReason is length", [SAID]),
    ),
    "an abort": (answer([*SAYING, {"type": "abort"}]), "cancelled", "", [SAID]),
    "an error ends it": (
        answer([*SAYING, {"type": "error", "errorText": "No."}, *asking()]),
        *("failed", "No.", [SAID]),
    ),
    "a cut call stays open": (
        answer(HALF_A_CALL, "cut"),
        *("failed", "connection broke"),
        [STEP_PART, paying("input-streaming", input={"to": ["Al"]}, rawInput='{"to": ["Al')],
    ),
    "a delta with no start": (answer(SAYING[1:]), "failed", "no text-start", None),
    "a result with no call": (answer([tool("output-denied")]), "failed", "the call c", None),
    "an unknown chunk": (answer([{"type": "text"}]), "failed", "has the type text", None),
    "a null": (answer([START | {"messageId": None}]), "failed", "the messageId of a start", None),
    "a missing field": (answer([{"type": "text-start"}]), "failed", "chunk has no id", None),
    "no JSON": (answer(["Hi"]), "failed", "does not parse", None),
    "a prototype": (answer([START | {"__proto__": 1}]), "failed", "prototype", None),
    "a refusal": (Answer("Sign in", 401), "failed", "HTTP 401: Sign in", None),
    "no content": (Answer("", 204), "failed", "HTTP 204", None),
    "plain text": (Answer("Hi"), "failed", "no UI message chunk. It begins: Hi", None),
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route, self.close_connection = self.server.route, True
        if self.path == "/job":
            given = Answer("ok")
        else:
            route.requests.append([self.command, self.path, json.loads(body) if body else None])
            route.headers = self.headers
            given = route.given = (
                route.answers.pop(0) if route.answers else Answer("None left", 500)
            )
        data = given.body.encode()
        with suppress(OSError):  # a client that rejects a stream hangs up
            self.send_response(given.status)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data) if data else b"")
            if given.end == "held":
                self.rfile.read(1)
            elif given.end == "whole":
                self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


class Page(ChatTab):
    """Each of its acts returns once the tab has nothing more to do."""

    def __init__(self, server, answers, *, browses=False, **keys):
        self.route = server.route = SimpleNamespace(answers=list(answers), requests=[], given=None)
        self.requests, self.ending = self.route.requests, None
        host = SimpleNamespace(note=lambda _: None, is_let_go=False, how_it_ended=lambda _: None)
        browse = TypedProbeTool(name="browse") if browses else None
        keys = {k: server.url + it if k.endswith("url") else it for k, it in keys.items()}
        file = AiSdkFile(
            command=("x",), url=f"{server.url}/chat", sends_after_tools=browses, **keys
        )
        site = SimpleNamespace(server=host, values={}, frontend_tool=browse)
        super().__init__(Ledger(count(1)), "mine", site, file)

    @property
    def turn(self):
        return self.state().turns[-1]

    def say(self, words="Hello"):
        self.send(protocol.Send(operation="o", text=words))
        return self.wait()

    def allow(self, permission, allow=True, operation="o"):
        self.answer(protocol.Permit(operation=operation, permission=permission.id, allow=allow))
        return self.wait()

    def wait(self):
        deadline = time.monotonic() + 60
        while not self._is_at_rest():
            assert time.monotonic() < deadline
            self._run.over.wait(0.001)
        assert all(each.over.wait(60) for each in self._repeats)
        return self

    def _is_at_rest(self):
        with self.ledger.lock:
            run, given = self._run, self.route.given
            is_held = given and given.end == "held" and run.events == given.chunks
            is_doomed = given and '"type": "error"' in given.body
            return self._frontend is None and (run.over.is_set() or (is_held and not is_doomed))

    def _conclude(self, run, ending, **more):
        if self._stop is None:
            self.ending = ending
        super()._conclude(run, ending, **more)
