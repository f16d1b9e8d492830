"""The witness's MCP server, with the official SDK as its client."""

import asyncio
import json
import socket
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest

from support import wait_until
from turnproof.witness.stand_ins import StandIns

mcp = pytest.importorskip("mcp")
each_way = pytest.mark.parametrize(
    ("transport", "mode"), [(t, m) for t in ("stdio", "http") for m in ("legacy", "auto")]
)


@pytest.fixture
def witness():
    with closing(StandIns()) as stand_ins:
        yield stand_ins


def client_of(server, transport, mode):
    program, *arguments = server.command
    on_pipes = mcp.StdioServerParameters(command=program, args=arguments)
    return mcp.Client(on_pipes if transport == "stdio" else server.url, mode=mode)


def job_of(witness, manner):
    job = witness.tools.new(manner)
    job.is_a_process, job.prints = False, ("größe".encode(),)
    return job


@each_way
def test_a_held_call_ends_when_it_is_let_go_or_cancelled(witness, transport, mode):
    quick, let_go, cancelled = (job_of(witness, manner) for manner in ("quick", "polite", "polite"))

    async def play():
        async with client_of(witness.mcp, transport, mode) as client:
            assert client.protocol_version == ("2025-11-25" if mode == "legacy" else "2026-07-28")
            [tool] = (await client.list_tools()).tools
            calls = [
                asyncio.create_task(client.call_tool(tool.name, {"job": job.name}))
                for job in (let_go, cancelled)
            ]
            await asyncio.to_thread(wait_until, lambda: let_go.runs and cancelled.runs)
            assert not cancelled.has_ended
            calls[1].cancel()
            with suppress(asyncio.CancelledError):
                await calls[1]
            await asyncio.to_thread(wait_until, lambda: cancelled.has_ended)
            assert not let_go.has_ended
            let_go.processes[0].succeed()
            with pytest.raises(mcp.MCPError, match="no such tool or job"):
                await client.call_tool(tool.name, {"job": "job999"})
            return [await calls[0], await client.call_tool(tool.name, {"job": quick.name})]

    assert [result.content[0].text for result in asyncio.run(play())] == ["größe"] * 2


@pytest.mark.parametrize(("version", "is_a_cancel"), [("2025-11-25", False), ("2026-07-28", True)])
def test_a_lost_connection_is_a_cancel_only_in_the_newer_revision(witness, version, is_a_cancel):
    job, url = job_of(witness, "polite"), urlsplit(witness.mcp.url)
    params = {"name": "run_job", "arguments": {"job": job.name}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    head = f"POST {url.path} HTTP/1.1\r\nMCP-Protocol-Version: {version}\r\n"

    with socket.create_connection((url.hostname, url.port), timeout=60) as client:
        client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        wait_until(lambda: job.runs)
        client.shutdown(socket.SHUT_WR)
        assert client.recv(1) == b""  # the server has seen it, and is done with the connection

    assert job.has_ended == is_a_cancel
