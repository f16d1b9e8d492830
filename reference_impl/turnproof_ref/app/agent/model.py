"""Asks the model, and asks again after an error that passes."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from turnproof_ref.app.agent import http
from turnproof_ref.kernel.agent.api import Api, Request
from turnproof_ref.kernel.agent.entries import Answer
from turnproof_ref.kernel.agent.events import EventReader
from turnproof_ref.kernel.agent.failures import Failure, refusal, wait_before_retry

_FULL = 0.9


class Reply(NamedTuple):
    answer: Answer
    is_cut_off: bool


@dataclass
class Meter:
    """The tokens of one conversation."""

    read: int = 0
    written: int = 0
    """Both are those of the present Turn."""
    in_the_window: int = 0
    """Those of the latest request and its answer."""

    def add(self, read: int = 0, written: int = 0) -> None:
        self.read, self.written = self.read + read, self.written + written
        self.in_the_window = read + written


@dataclass(frozen=True)
class Model:
    api: type[Api]
    url: str
    name: str
    key: str = field(repr=False)
    thinking: int
    stream_timeout_s: float
    context_window: int = 200_000
    meter: Meter = field(default_factory=Meter)

    @property
    def is_nearly_full(self) -> bool:
        return self.meter.in_the_window > self.context_window * _FULL

    async def ask(self, request: Request, show: Callable[[str], None]) -> Reply:
        """Raises Failure. Nothing of an attempt that failed is in the reply."""
        body = json.dumps(self.api.body(request)).encode()
        for attempts in count(1):
            try:
                return await self._attempt(body, show)
            except Failure as failure:
                if (wait_s := wait_before_retry(failure, attempts)) is None:
                    raise
                show(f"\n[{failure} Trying again in {wait_s:g} s.]\n")
                await asyncio.sleep(wait_s)
        raise AssertionError

    async def _attempt(self, body: bytes, show: Callable[[str], None]) -> Reply:
        stream, events = self.api(), EventReader()
        url, headers = self.url + self.api.path, self.api.headers(self.key)
        try:
            async with http.post(url, headers, body, self.stream_timeout_s) as response:
                if response.status != 200:
                    raise refusal(response.status, response.headers, await response.text())
                async for chunk in response.chunks:
                    for data in events.feed(chunk):
                        show(stream.hear(data))
        except TimeoutError:
            cause = f"The provider was silent for {self.stream_timeout_s:g} s."
            raise Failure("passing", cause) from None
        except http.TROUBLE as error:
            # h11 quotes a header that it will not send, and that may be the key.
            said = "a header is not valid" if "header value" in str(error) else error
            raise Failure("passing", f"The connection to {self.url} failed: {said}.") from None
        self.meter.add(**stream.usage)
        return Reply(stream.answer(), stream.is_cut_off)
