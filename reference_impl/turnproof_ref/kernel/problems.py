"""Why the kernel refuses. The words for a person belong to the surfaces."""

from enum import StrEnum, auto


class Problem(StrEnum):
    UNKNOWN_AGENT = auto()
    UNKNOWN_TODO = auto()
    WRONG_KIND = auto()
    NOT_OWNER = auto()
    NOT_OPEN = auto()
    WAITING = auto()
    NOT_DUE = auto()
    GATED = auto()
    QUOTA_SPENT = auto()
    ALREADY_BOUND = auto()
    NOT_BOUND = auto()
    RETRY_DIFFERS = auto()
    PRIMARY_HELD = auto()
    WRITEBACK_MISSING = auto()
    REASON_MISSING = auto()
    NOT_HELD = auto()
    WAIT_CYCLE = auto()
    SOFT_CLAIMS = auto()
    LEASE_REQUIRED = auto()
    LEASE_HELD = auto()


class Refused(Exception):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def refuse_on(problem: Problem | None) -> None:
    if problem is not None:
        raise Refused(problem)
