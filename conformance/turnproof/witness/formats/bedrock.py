"""What Amazon Bedrock's formats share, and Anthropic's Messages as `InvokeModel` serves them."""

import base64
import re
import struct
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote
from zlib import crc32

from turnproof.timeline.request import ModelRequest
from turnproof.witness.formats import anthropic
from turnproof.witness.model_format import Events, Finish, ModelError, as_json, tokens_in

_ERRORS: dict[ModelError, tuple[int, str, str]] = {
    "bad-request": (400, "Validation", ""),
    "bad-key": (
        403,
        "UnrecognizedClient",
        "The security token included in the request is invalid.",
    ),
    # A spent daily quota can also come as throttling, which AWS tells its clients to retry.
    "spent-quota": (400, "ServiceQuotaExceeded", "Your request exceeds the service quota."),
    "overflow": (400, "Validation", "Input is too long for requested model."),
    "rate-limit": (429, "Throttling", "Too many requests, please wait before trying again."),
    "overload": (503, "ServiceUnavailable", "Bedrock is unable to process your request."),
    "server-error": (500, "InternalServer", "The system encountered an unexpected error."),
    "unpaid": (403, "AccessDenied", "Model access is denied due to INVALID_PAYMENT_INSTRUMENT."),
    "forbidden": (403, "AccessDenied", "You don't have access to the model with the specified ID."),
    "not-found": (404, "ResourceNotFound", "This model version has reached the end of its life."),
    "timeout": (408, "ModelTimeout", "Model has timed out in processing the request."),
}
# Bedrock puts this after the name of an error, and a client has to cut it off.
_NAMESPACE = "http://internal.amazon.com/coral/com.amazon.bedrock/"
_STRING_HEADER = 7


class OnBedrock(anthropic.Anthropic):
    """The path names the model and says whether to stream. A stream is binary."""

    has_comments = has_lines = False
    asks_to_wait_on = ()
    more_errors = tuple(_ERRORS)

    def read(self, path: str, body: Any) -> ModelRequest:
        model, _, action = path.removeprefix("/model/").rpartition("/")
        from_path = {"model": unquote(model), "stream": action.endswith("-stream")}
        return super().read(path, body | from_path)

    def error(self, kind: ModelError, words: str, wait_s: int | None) -> tuple[int, object]:
        status, self._error_name, usual = _ERRORS[kind]
        return status, {"message": self.worded(usual, words)}

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        headers: dict[str, object] = {"x-amzn-RequestId": self.id}
        if status != 200:
            headers["x-amzn-ErrorType"] = f"{self._error_name}Exception:{_NAMESPACE}"
        elif self.request.streams:
            headers["Content-Type"] = "application/vnd.amazon.eventstream"
        return headers

    def error_event(self, words: str) -> object:
        return stream_message("exception", "internalServerException", super().error_event(words))

    @classmethod
    def beside(cls, method: str, path: str, headers: Mapping[str, str], body: bytes) -> object:
        is_a_count = re.fullmatch("/model/.+/count-tokens", path)
        return {"inputTokens": tokens_in(len(body))} if is_a_count else None


class Anthropic(OnBedrock):
    """It keeps the name of its format, which is how the evidence and the rules know it."""

    # Each maker's models have a body of their own here. An ARN may stand for any of them.
    route = "/model/(arn|.*claude).*/invoke(-with-response-stream)?"

    def opening(self) -> Events:
        return (event for event in super().opening() if event["type"] != "ping")

    def closing(self, finish: Finish) -> Events:
        *events, last = super().closing(finish)
        counts = dict(zip(("inputTokenCount", "outputTokenCount"), self.tokens, strict=True))
        times = {"invocationLatency": 1, "firstByteLatency": 1}
        return [*events, last | {"amazon-bedrock-invocationMetrics": counts | times}]

    def headers(self, status: int, wait_s: int | None) -> dict[str, object]:
        headers = super().headers(status, wait_s)
        if status == 200 and not self.request.streams:
            for side, tokens in zip(("Input", "Output"), self.tokens, strict=True):
                headers[f"X-Amzn-Bedrock-{side}-Token-Count"] = tokens
        return headers

    def packed(self, event: Any) -> bytes:
        inner = base64.b64encode(as_json(event).encode(errors="replace")).decode()
        return stream_message("event", "chunk", {"bytes": inner})


def stream_message(kind: str, name: str, payload: object) -> bytes:
    """An `event` or an `exception` in AWS's event stream: lengths, headers, JSON and checksums."""
    fields = {f":{kind}-type": name, ":content-type": "application/json", ":message-type": kind}
    headers = b"".join(
        bytes([len(field), *field.encode(), _STRING_HEADER, 0, len(value), *value.encode()])
        for field, value in fields.items()
    )
    body = headers + as_json(payload).encode(errors="replace")
    lengths = struct.pack(">II", len(body) + 16, len(headers))
    return _with_checksum(_with_checksum(lengths) + body)


def _with_checksum(data: bytes) -> bytes:
    return data + struct.pack(">I", crc32(data))
