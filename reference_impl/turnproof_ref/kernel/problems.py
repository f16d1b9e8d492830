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
    LEASE_LOST = auto()
    UNKNOWN_RUN = auto()
    ID_TAKEN = auto()
    BLANK = auto()
    TOO_LONG = auto()
    BUSY = auto()
    WRONG_STEP = auto()
    FINISHED = auto()
    HALTED = auto()
    NOT_HALTED = auto()
    NO_AGENT = auto()
    FENCED = auto()
    NOT_LIVE = auto()
    NOT_ASKED = auto()
    AGENT_UNAVAILABLE = auto()
    CONVERSATION_LOST = auto()
    STOPPED = auto()
    TURN_FAILED = auto()
    OWNER_GONE = auto()
    STORE = auto()
    NO_CHECKPOINT = auto()
    UNAPPROVED = auto()
    STALE_CHECKPOINT = auto()
    STALE_HASH = auto()
    STALE_WORK = auto()
    REJECTED = auto()
    BAD_ITEMS = auto()
    BAD_EDIT = auto()
    UNKNOWN_WORK = auto()
    WRONG_STATE = auto()
    NOT_ALLOWED = auto()
    BAD_PATH = auto()


class Refused(Exception):
    def __init__(self, problem: Problem, detail: str | None = None) -> None:
        self.problem = problem
        self.detail = detail


def refuse_on(problem: Problem | None) -> None:
    if problem is not None:
        raise Refused(problem)
