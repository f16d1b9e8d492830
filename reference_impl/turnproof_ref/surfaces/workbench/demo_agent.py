"""The demonstration's ACP agent. It follows a script, calls no model and runs nothing."""

import json
import queue
import re
import sys
import threading
from typing import Any

_WORD_S = 0.04
_COMMAND = "echo hello"
_TOUR = (
    "I am a scripted agent, so I cannot really help with that. While I write, the label says that "
    "I am working, and your draft has already been cleared: the send settled when this Turn was "
    "admitted.\n\nThings to try:\n- Type the next message while I write. Enter is refused until I "
    "have finished, and your draft stays.\n- Press Esc to interrupt me.\n- Ask me to run a "
    "command, and I will need your permission."
)

_inbox: "queue.Queue[dict[str, Any] | None]" = queue.Queue()


class _Cancelled(Exception):
    pass


def _write(**fields: object) -> None:
    sys.stdout.buffer.write(json.dumps({"jsonrpc": "2.0", **fields}).encode() + b"\n")
    sys.stdout.buffer.flush()


def _next(seconds: float | None) -> dict[str, Any]:
    try:
        message = _inbox.get(timeout=seconds)
    except queue.Empty:
        return {}
    if message is None:
        sys.exit()
    if message.get("method") == "session/cancel":
        raise _Cancelled
    return message


def _say(text: str) -> None:
    for word in re.findall(r"\S+\s*", text):
        chunk = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": word}}
        _write(method="session/update", params={"sessionId": "demo", "update": chunk})
        _next(_WORD_S)


def _reply_to(text: str) -> None:
    if not re.search(r"\b(run|command)\b", text, re.IGNORECASE):
        _say(_TOUR)
        return
    _say("I would like to run a command.")
    options = [{"optionId": k, "name": k, "kind": k} for k in ("allow_once", "reject_once")]
    call = {"toolCallId": "demo", "title": _COMMAND, "rawInput": {"command": _COMMAND}}
    question = {"sessionId": "demo", "toolCall": call, "options": options}
    _write(id="question", method="session/request_permission", params=question)
    allowed = _next(None)["result"]["outcome"].get("optionId") == "allow_once"
    _say("A real agent would run it now." if allowed else "Then nothing runs.")


def _result_of(request: dict[str, Any]) -> object:
    if request["method"] == "initialize":
        return {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    if request["method"] != "session/prompt":
        return {"sessionId": "demo"}
    try:
        _reply_to(request["params"]["prompt"][0]["text"])
    except _Cancelled:
        return {"stopReason": "cancelled"}
    return {"stopReason": "end_turn"}


def _listen() -> None:
    for line in sys.stdin.buffer:
        _inbox.put(json.loads(line))
    _inbox.put(None)


if __name__ == "__main__":
    threading.Thread(target=_listen, daemon=True).start()
    while (incoming := _inbox.get()) is not None:
        if "id" in incoming and "method" in incoming:
            _write(id=incoming["id"], result=_result_of(incoming))
