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


class Reply(NamedTuple):
    answer: Answer
    is_cut_off: bool


@dataclass(frozen=True)
class Model:
    api: type[Api]
    url: str
    name: str
    key: str = field(repr=False)
    thinking: int
    stream_timeout_s: float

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
        return Reply(stream.answer(), stream.is_cut_off)
