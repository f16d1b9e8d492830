"""Has the client run a command line, by ACP's `terminal/*` methods."""

import asyncio
from pathlib import Path
from typing import Any

from turnproof_ref.app.agent.command import shell_for
from turnproof_ref.kernel.agent.api import Json
from turnproof_ref.kernel.agent.output import Output
from turnproof_ref.surfaces.agent.peer import Peer

_KILLED = 137


async def run_in_terminal(peer: Peer, session: str, line: str, folder: Path, output: Output) -> int:
    """A cancel returns only when the client has ended the command."""
    program, *arguments = shell_for(line)
    asked = {"sessionId": session, "command": program, "args": arguments, "cwd": str(folder)}
    stop = asyncio.get_running_loop().create_future()
    running = asyncio.ensure_future(_run(peer, asked, output, stop))
    try:
        return await asyncio.shield(running)
    finally:
        stop.set_result(None)
        await asyncio.wait([running])


async def _run(peer: Peer, asked: Json, output: Output, stop: asyncio.Future[None]) -> int:
    if not isinstance(made := await peer.ask("terminal/create", **asked), dict):
        raise OSError("the client has made no terminal")
    named = {"sessionId": asked["sessionId"], "terminalId": made.get("terminalId")}
    ending = asyncio.ensure_future(peer.ask("terminal/wait_for_exit", **named))
    either: list[asyncio.Future[Any]] = [ending, stop]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    if not ending.done():
        await peer.ask("terminal/kill", **named)
    match await peer.ask("terminal/output", **named):
        case {"output": str(text)}:
            output.add(text.encode(errors="replace"))
    await peer.ask("terminal/release", **named)
    match await ending:
        case {"exitCode": int(status)}:
            return status
    return _KILLED
