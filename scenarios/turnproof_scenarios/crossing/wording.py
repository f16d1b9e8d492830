"""Compares a target's own words with each other, since no rule demands any."""

import re
from functools import lru_cache

_WITH_A_DIGIT = re.compile(r"[\w.-]*\d[\w.-]*\w|\d")
_TELLING_NUMBER = re.compile(r"0|[45]\d\d")


@lru_cache(maxsize=256)  # each request repeats the results of the last
def gist(text: str) -> str:
    """Without ids, times and sizes. An exit status of 0 stays, and so does an HTTP status."""
    plain = _WITH_A_DIGIT.sub(lambda it: it[0] if _TELLING_NUMBER.fullmatch(it[0]) else "N", text)
    return " ".join(plain.split())
