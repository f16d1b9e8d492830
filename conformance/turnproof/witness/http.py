"""As much HTTP as the model needs. No server library lets a response break off at any byte."""

from collections.abc import Mapping
from http import HTTPStatus
from http.client import parse_headers
from typing import IO, NamedTuple

MAX_REQUEST_BYTES = 64 * 1024 * 1024
LAST_CHUNK = b"0\r\n\r\n"


class HttpRequest(NamedTuple):
    method: str
    target: str
    headers: Mapping[str, str]
    """Their names are in lower case."""
    body: bytes


def read_request(stream: IO[bytes]) -> HttpRequest:
    method, target, _ = stream.readline(8192).decode().split()
    headers = {name.lower(): value for name, value in parse_headers(stream).items()}
    if "chunked" in headers.get("transfer-encoding", "").lower():
        return HttpRequest(method, target, headers, _chunks(stream))
    size = min(int(headers.get("content-length", 0)), MAX_REQUEST_BYTES)
    return HttpRequest(method, target, headers, stream.read(size))


def _chunks(stream: IO[bytes]) -> bytes:
    body = b""
    while len(body) < MAX_REQUEST_BYTES and (size := int(stream.readline(100).split(b";")[0], 16)):
        body += stream.read(min(size, MAX_REQUEST_BYTES))
        stream.readline(2)
    return body


def stream_head(headers: Mapping[str, object]) -> bytes:
    """Chunked, or a client could not tell a lost connection from the end."""
    about = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
    return _head(200, {**about, **headers})


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def response(status: int, json_text: str, headers: Mapping[str, object] | None = None) -> bytes:
    body = json_text.encode(errors="replace")
    about = {"Content-Type": "application/json", "Content-Length": len(body)}
    return _head(status, {**about, **(headers or {})}) + body


def _head(status: int, headers: Mapping[str, object]) -> bytes:
    phrase = next((known.phrase for known in HTTPStatus if known == status), "Error")
    lines = [f"{name}: {value}" for name, value in {**headers, "Connection": "close"}.items()]
    return "\r\n".join([f"HTTP/1.1 {status} {phrase}", *lines, "", ""]).encode()
