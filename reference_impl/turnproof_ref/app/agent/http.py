"""One HTTP request on a connection of its own, which closes when its task is cancelled."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from email.utils import formatdate
from typing import NamedTuple
from urllib.parse import urlsplit

import h11

TROUBLE = (OSError, h11.ProtocolError)
"""TimeoutError is among them."""

_MOST_OF_A_BODY = 16 * 1024 * 1024


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]

    async def text(self) -> str:
        body = b""
        while len(body) < _MOST_OF_A_BODY and (chunk := await anext(self.chunks, None)):
            body += chunk
        return body.decode(errors="replace")


@asynccontextmanager
async def post(
    url: str, headers: Mapping[str, str], body: bytes, silence_s: float | None
) -> AsyncIterator[Response]:
    """Raises TimeoutError whenever nothing has come for `silence_s`."""
    place, link = urlsplit(url), h11.Connection(h11.CLIENT)
    is_secure = place.scheme == "https"
    async with asyncio.timeout(silence_s):
        port = place.port or (443 if is_secure else 80)
        reader, writer = await asyncio.open_connection(place.hostname, port, ssl=is_secure or None)

    async def next_event() -> object:
        while (event := link.next_event()) is h11.NEED_DATA:
            async with asyncio.timeout(silence_s):
                link.receive_data(await reader.read(65536))
        return event

    async def chunks() -> AsyncIterator[bytes]:
        while isinstance(event := await next_event(), h11.Data):
            yield bytes(event.data)

    try:
        ours = {"host": place.netloc, "content-type": "application/json", "connection": "close"}
        fields = [*ours.items(), *headers.items(), ("content-length", str(len(body)))]
        target = (place.path or "/") + (f"?{place.query}" if place.query else "")
        for part in (h11.Request(method="POST", target=target, headers=fields), h11.Data(body)):
            writer.write(link.send(part) or b"")
        while not isinstance(head := await next_event(), h11.Response):
            if not isinstance(head, h11.InformationalResponse):
                raise ConnectionError("the connection was closed")
        named = {name.decode(): value.decode("latin-1") for name, value in head.headers}
        yield Response(head.status_code, {"date": formatdate(usegmt=True)} | named, chunks())
    finally:
        writer.transport.abort()
