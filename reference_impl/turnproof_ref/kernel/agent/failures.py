"""What can go wrong with a request to the model, and whether waiting can cure it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Literal

MOST_ATTEMPTS = 4
LONGEST_WAIT_S = 120.0

_FIRST_WAIT_S = 0.1
_TOO_LONG = re.compile("context_length_exceeded|maximum context length|prompt is too long")
_PASSING = (408, 409, 429)

Kind = Literal["passing", "lasting", "overflow", "stale-thoughts"]


class Failure(Exception):
    def __init__(self, kind: Kind, cause: str, wait_s: float | None = None) -> None:
        super().__init__(cause)
        self.kind, self.wait_s = kind, wait_s


def refusal(status: int, headers: Mapping[str, str], body: str) -> Failure:
    cause = f"The provider answered {status}: {words_in(body)}"
    if status == 413 or (status == 400 and _TOO_LONG.search(body)):
        return Failure("overflow", cause)
    if status == 400 and "bound to a different conversation" in body:
        return Failure("stale-thoughts", cause)
    if (status in _PASSING or status >= 500) and "insufficient_quota" not in body:
        return Failure(
            "passing", cause, _wait_in(headers.get("retry-after", ""), headers.get("date", ""))
        )
    return Failure("lasting", cause)


def error_in_a_stream(event: str) -> Failure:
    """A gateway accepts a request before its provider has, so an overflow may come this way."""
    kind: Kind = "overflow" if _TOO_LONG.search(event) else "passing"
    return Failure(kind, f"The provider's stream had an error: {words_in(event)}")


def wait_before_retry(failure: Failure, attempts: int) -> float | None:
    """None if there is to be no retry."""
    if failure.kind != "passing" or attempts >= MOST_ATTEMPTS:
        return None
    wait_s = _FIRST_WAIT_S * 8 ** (attempts - 1) if failure.wait_s is None else failure.wait_s
    return wait_s if wait_s <= LONGEST_WAIT_S else None


def words_in(body: str) -> str:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        body = str(json.loads(body)["error"]["message"])
    return " ".join(body.split())[:500]


def _wait_in(header: str, now: str) -> float | None:
    """It has seconds or a date."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(header) - parsedate_to_datetime(now)).total_seconds(), 0)
    return None
