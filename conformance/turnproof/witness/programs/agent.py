"""A tiny ACP agent that joins the witness's model and tools: `agent.py PORT SECRET MODEL_URL`.

It is as careless as some real agents are. On a cancel it asks its tool's own process to stop, and
no other, so ending the rest is the runtime's job.
"""

import json
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

TYPE_CHECKING = False  # it starts in every case, and `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

SHELL = {
    "name": "shell",
    "description": "Runs a command line.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}},
}
OPTIONS = [
    {"optionId": "b", "name": "Deny", "kind": "reject_once"},
    {"optionId": "a", "name": "Allow", "kind": "allow_once"},
]
CRASHED = 3

writing, stopping = threading.Lock(), threading.Lock()


class Cancelled(Exception):
    pass


def write(**fields: object) -> None:
    with writing:
        line = json.dumps({"jsonrpc": "2.0", **fields}, ensure_ascii=False) + "\n"
        sys.stdout.buffer.write(line.encode("utf-8", "replace"))
        sys.stdout.buffer.flush()


def report(event: str, conversation: str = "", text: str = "") -> tuple[socket.socket, object]:
    """Waits for as long as the witness holds us. Its answer is None if we are to refuse."""
    witness = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
    witness.sendall(json.dumps([sys.argv[2], event, conversation, text]).encode() + b"\n")
    with witness.makefile("rb") as stream:
        return witness, json.loads(stream.readline() or b"null")


@contextmanager
def connected(host: str, port: int) -> Iterator[socket.socket]:
    """It is not closed while a cancel is shutting it down."""
    connection = socket.create_connection((host, port))
    try:
        yield connection
    finally:
        with stopping:
            connection.close()


def tell(event: str, conversation: str, text: str = "") -> object:
    witness, answer = report(event, conversation, text)
    witness.close()
    return answer


def update(conversation: str, kind: str, /, **fields: object) -> None:
    params = {"sessionId": conversation, "update": {"sessionUpdate": kind, **fields}}
    write(method="session/update", params=params)


def text_block(text: str) -> "Json":
    return {"type": "text", "text": text}


class AgentTurn:
    def __init__(self, conversation: str, history: "list[Json]", asks_together: bool) -> None:
        self.conversation = conversation
        self.history = history
        self.cancelled = self.is_being_cancelled = False
        self.stop_waiting: Callable[[], object] = lambda: None
        self.asks_together = asks_together
        self.answered: dict[object, threading.Event] = {}
        self.allowed: set[object] = set()

    def run(self, request_id: object) -> None:
        try:
            while calls := self.ask_model():
                self.use_tools({c["id"]: json.loads(c["function"]["arguments"]) for c in calls})
            self.check()
            write(id=request_id, result={"stopReason": "end_turn"})
        except (Cancelled, OSError, ValueError) as error:
            if self.cancelled:
                write(id=request_id, result={"stopReason": "cancelled"})
            else:
                write(id=request_id, error={"code": -32603, "message": str(error)})

    def cancel(self) -> None:
        tell("cancel", self.conversation)
        self.cancelled = True
        with stopping, suppress(OSError):
            self.stop_waiting()

    def check(self, stop_waiting: Callable[[], object] = lambda: None) -> None:
        self.stop_waiting = stop_waiting
        if self.cancelled:
            with suppress(OSError):
                stop_waiting()
            raise Cancelled

    def ask_model(self) -> "list[Json]":
        said = ""
        calls: list[Json] = []
        for delta in self.deltas():
            for piece in delta.get("tool_calls", []):
                if "id" in piece:
                    calls.append(piece)
                else:
                    calls[piece["index"]]["function"]["arguments"] += piece["function"]["arguments"]
            if text := delta.get("content"):
                said += text
                update(self.conversation, "agent_message_chunk", content=text_block(text))
        self.history.append({"role": "assistant", "content": said, "tool_calls": calls})
        return calls

    def deltas(self) -> "Iterator[Json]":
        _, _, address, path = sys.argv[3].split("/", 3)
        host, port = address.split(":")
        tools = [{"type": "function", "function": SHELL}]
        request = {"model": "witness", "stream": True, "messages": self.history, "tools": tools}
        body = json.dumps(request).encode()
        head = f"POST /{path}/chat/completions HTTP/1.1\r\nHost: {address}\r\n"
        with connected(host, int(port)) as model, model.makefile("rb") as stream:
            self.check(lambda: model.shutdown(socket.SHUT_RDWR))
            model.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            if b" 200 " not in (status := stream.readline()):
                raise ValueError(f"the model said {status.decode().strip() or 'nothing'}")
            for line in stream:
                if line.startswith(b"data: [DONE]"):
                    return
                if line.startswith(b"data: "):
                    yield json.loads(line[6:])["choices"][0]["delta"]
        raise ValueError("the model broke off")

    def use_tools(self, calls: "dict[str, Json]") -> None:
        for call_id in calls if self.asks_together else ():
            self.ask_person(call_id, calls[call_id])
        for call_id, given in calls.items():
            if not self.asks_together:
                self.ask_person(call_id, given)
            result = self.use_tool(call_id, given)
            self.history.append({"role": "tool", "tool_call_id": call_id, "content": result})

    def ask_person(self, call_id: str, given: "Json") -> None:
        call = {"toolCallId": call_id, "title": "Run a command", "rawInput": given}
        update(self.conversation, "tool_call", **call, kind="execute", status="pending")
        self.answered[call_id] = threading.Event()
        self.allowed.discard(call_id)
        self.check()
        question = {"sessionId": self.conversation, "toolCall": call, "options": OPTIONS}
        write(id=call_id, method="session/request_permission", params=question)

    def use_tool(self, call_id: str, given: "Json") -> str:
        self.check(self.answered[call_id].set)
        self.answered[call_id].wait()
        self.check()
        allowed = call_id in self.allowed
        output = self.run_command(call_id, given["command"]) if allowed else "Not allowed."
        update(
            self.conversation,
            "tool_call_update",
            toolCallId=call_id,
            status="completed" if allowed else "failed",
            content=[{"type": "content", "content": text_block(output)}],
        )
        return output

    def run_command(self, call_id: str, command: str) -> str:
        import shlex
        import subprocess

        update(self.conversation, "tool_call_update", toolCallId=call_id, status="in_progress")
        words = command if sys.platform == "win32" else shlex.split(command)
        tool = subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        over, output = threading.Event(), [b""]

        def collect() -> None:
            output[0] = tool.communicate()[0]
            over.set()

        def give_up() -> None:
            over.set()
            tool.terminate()

        threading.Thread(target=collect, daemon=True).start()
        self.check(give_up)
        over.wait()
        self.check()
        return output[0].decode("utf-8", "replace")


class Agent:
    def __init__(self) -> None:
        self.histories: dict[str, list[Json]] = {}
        self.turn = AgentTurn("", [], asks_together=False)

    def handle(self, message: "Json") -> None:
        params, request_id = message.get("params", {}), message.get("id")
        conversation = params.get("sessionId", "")
        match message.get("method"):
            case "initialize":
                abilities = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
                write(id=request_id, result=abilities)
            case "session/new" if tell("new", "") is None:
                write(id=request_id, error={"code": -32603, "message": "No new conversation."})
            case "session/new":
                write(id=request_id, result={"sessionId": os.urandom(6).hex()})
            case "session/load":
                self.load(request_id, conversation)
            case "session/prompt":
                text = "\n".join(block.get("text", "") for block in params["prompt"])
                asks_together = bool(tell("prompt", conversation, text))
                history = self.histories.setdefault(conversation, [])
                history.append({"role": "user", "content": text})
                self.turn = AgentTurn(conversation, history, asks_together)
                threading.Thread(target=self.turn.run, args=[request_id], daemon=True).start()
            case "session/cancel":
                self.turn.is_being_cancelled = True
                threading.Thread(target=self.turn.cancel, daemon=True).start()
            # After a cancel it does not go on, or its host would get the blame for that request.
            case None if request_id in self.turn.answered and not self.turn.is_being_cancelled:
                outcome = message.get("result", {}).get("outcome", {})
                if outcome.get("optionId") == "a":
                    self.turn.allowed.add(request_id)
                self.turn.answered[request_id].set()
            case str() if request_id is not None:
                write(id=request_id, error={"code": -32601, "message": "Method not found"})

    def load(self, request_id: object, conversation: str) -> None:
        said = tell("load", conversation)
        if not isinstance(said, list):
            write(id=request_id, error={"code": -32002, "message": "No such conversation."})
            return
        self.histories[conversation] = [{"role": "user", "content": text} for text in said]
        for text in said:
            update(conversation, "user_message_chunk", content=text_block(text))
        write(id=request_id, result={})


def die_with(lifeline: socket.socket) -> None:
    with suppress(OSError):
        lifeline.recv(1)
    os._exit(CRASHED)


def main() -> None:
    lifeline, may_start = report("start")
    if may_start is None:
        sys.exit("No credentials.")
    threading.Thread(target=die_with, args=[lifeline], daemon=True).start()
    agent = Agent()
    for line in sys.stdin.buffer:
        if line.strip():
            agent.handle(json.loads(line))
    os._exit(0)


if __name__ == "__main__":
    main()
