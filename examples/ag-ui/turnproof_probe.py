"""The tool that turnproof's model calls. It is at work for as long as it waits for its URL.

Give your agent the one that is like its own tools, and have it ask for approval as they do.
"""

import asyncio
from urllib.parse import urlsplit
from urllib.request import urlopen


async def probe(url: str) -> str:
    """Do the job at this URL."""
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(url).port)
    try:
        writer.write(f"GET {urlsplit(url).path} HTTP/1.0\r\n\r\n".encode())
        return (await reader.read()).partition(b"\r\n\r\n")[2].decode()
    finally:
        writer.close()


def plain_probe(url: str) -> str:
    """Do the job at this URL."""
    with urlopen(f"http://127.0.0.1:{urlsplit(url).port}{urlsplit(url).path}") as response:
        return response.read().decode()
