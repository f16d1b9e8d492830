"""How a tool's output is told to the model."""

from turnproof_ref.kernel.agent.entries import Call, Result

KEPT_BYTES = 16 * 1024
"""Of each end of an output."""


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
