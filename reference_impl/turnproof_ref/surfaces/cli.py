"""The `turnproof-ref` command."""

import io
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from turnproof_ref.surfaces.answers import FAILURES, Answer, failure_of
from turnproof_ref.surfaces.arguments import parse
from turnproof_ref.surfaces.commands import Commands
from turnproof_ref.surfaces.words import describe, harmless

_EXIT_STATUS = {"usage": 2, "store": 3}
_REFUSED, _INTERRUPTED = 1, 130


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
    args = parse(sys.argv[1:])
    answer: Answer = {"ok": True}
    try:
        answer = _answer_to(args)
        _show(args, answer)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        # The reader has left, as `head` does. The flush at exit must not complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(0 if answer["ok"] else _EXIT_STATUS.get(answer["problem"], _REFUSED))


def _answer_to(args: Namespace) -> Answer:
    # Imported late, since every import is paid for on each command.
    try:
        if args.command == "workbench":
            from turnproof_ref.surfaces.workbench.launch import launch

            return launch(args)
        if args.command.startswith("run "):
            from turnproof_ref.surfaces.headless import run_command

            return run_command(args)
        if args.command in ("intent gate", "intent classify"):
            from turnproof_ref.surfaces.intent.streams import stream_command

            return stream_command(args)
        if args.command == "heartbeat":
            from turnproof_ref.surfaces.heartbeat import heartbeat

            return heartbeat(args)
        if args.command == "adapter":
            from turnproof_ref.surfaces.adapter import serve_protocol

            serve_protocol(through_cli=False)
            return {"ok": True, "was_streamed": True}
        if args.command == "agent":
            from turnproof_ref.surfaces.agent.server import serve_agent

            serve_agent(args)
            return {"ok": True, "was_streamed": True}
        if args.command == "serve":
            from turnproof_ref.surfaces.web.serve import serve

            return serve(args)
    except FAILURES as error:
        return failure_of(error)
    with closing(Commands(this_program)) as commands:
        return commands.run(args)


def _show(args: Namespace, answer: Answer) -> None:
    if answer.get("was_streamed"):
        return
    if args.json:
        print(msgspec.json.encode(answer).decode(), flush=True)
    elif answer["ok"]:
        print("\n".join(map(harmless, _described(args.command, answer))), flush=True)
    else:
        label = "error" if answer["problem"] in _EXIT_STATUS else "refused"
        label = "unfinished" if "view" in answer or "receipt" in answer else label
        print(f"{label}: {harmless(answer['cause'])}", file=sys.stderr)
        print(f"next: {harmless(answer['next'])}", file=sys.stderr)


def _described(command: str, answer: Answer) -> Iterator[str]:
    if command.startswith(("intent ", "work ")):
        from turnproof_ref.surfaces.intent.words import describe_intent

        return describe_intent(command, answer)
    return describe(command, answer)
