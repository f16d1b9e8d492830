"""The `turnproof-ref` command."""

import io
import os
import sys
from pathlib import Path

import msgspec

from turnproof_ref.surfaces.arguments import parser
from turnproof_ref.surfaces.commands import Commands
from turnproof_ref.surfaces.words import describe, harmless

_EXIT_STATUS = {"usage": 2, "store": 3}
_REFUSED = 1


def this_program() -> list[str]:
    """The words that start this program again, from any folder."""
    import shutil

    started = shutil.which(sys.argv[0])
    if started is None or Path(started).stem != "turnproof-ref":
        return [sys.executable, "-m", "turnproof_ref"]
    on_path = shutil.which("turnproof-ref")
    is_on_path = on_path and Path(on_path).is_absolute() and Path(on_path).samefile(started)
    return ["turnproof-ref" if is_on_path else str(Path(started).absolute())]


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    args = parser().parse_args()
    commands = Commands(this_program)
    try:
        answer = commands.run(args)
    finally:
        commands.close()
    try:
        if args.json:
            print(msgspec.json.encode(answer).decode(), flush=True)
        elif answer["ok"]:
            print("\n".join(map(harmless, describe(args.command, answer))), flush=True)
        else:
            label = "error" if answer["problem"] in _EXIT_STATUS else "refused"
            print(f"{label}: {harmless(answer['cause'])}", file=sys.stderr)
            print(f"next: {harmless(answer['next'])}", file=sys.stderr)
    except BrokenPipeError:
        # The reader has left, as `head` does. The flush at exit must not complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0 if answer["ok"] else _EXIT_STATUS.get(answer["problem"], _REFUSED))
