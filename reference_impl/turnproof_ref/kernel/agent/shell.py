"""The shell tool: what a call of it must look like, and how its output is told."""

from turnproof_ref.kernel.agent.api import Tool, arguments_of
from turnproof_ref.kernel.agent.entries import Call, Result

KEPT_BYTES = 16 * 1024
"""Of each end of an output."""

SHELL = Tool(
    "shell",
    "Runs a command line in the project's folder, if the person allows it.",
    {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
)


class BadCall(Exception):
    """Its text is for the model."""


def command_in(call: Call) -> str:
    if call.name != SHELL.name:
        raise BadCall(f"There is no tool named {call.name!r}, and nothing ran.")
    command = (arguments_of(call) or {}).get("command")
    if not isinstance(command, str) or not command.strip():
        raise BadCall("The arguments must be a JSON object with a `command`. Nothing ran.")
    return command


class Output:
    """The start and the end of what a command prints. It is decoded only when it is whole."""

    def __init__(self) -> None:
        self._start = self._end = b""
        self._size = 0

    def add(self, chunk: bytes) -> None:
        room = KEPT_BYTES - len(self._start)
        self._start += chunk[:room]
        self._end = (self._end + chunk[room:])[-KEPT_BYTES:]
        self._size += len(chunk)

    def text(self) -> str:
        left_out = self._size - len(self._start) - len(self._end)
        gap = f"\n[{left_out} bytes are left out]\n".encode() if left_out else b""
        return (self._start + gap + self._end).decode(errors="replace")


def result_of_run(call: Call, output: Output, status: int) -> Result:
    return Result(call.id, f"{output.text()}\n[exit status {status}]".strip(), status != 0)
