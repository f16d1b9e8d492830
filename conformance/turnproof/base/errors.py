"""Errors that a user can meet. Each has a cause and a next step, and never a traceback."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import TypeVar

_Word = TypeVar("_Word")


class TurnproofError(Exception):
    exit_status: int

    def __init__(self, cause: str, next_step: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.next_step = next_step


class BadInput(TurnproofError):
    """A flag or a file from the user is wrong."""

    exit_status = 2


class Inconclusive(TurnproofError):
    """The target could not be exercised, so nothing is known about it."""

    exit_status = 3


class CallFailed(Inconclusive):
    """The adapter is well, and reports a crash in place of an answer."""

    def __init__(self, method: str, said: str, advice: str | None = None) -> None:
        super().__init__(
            said if advice else f"The adapter answered `{method}` with an error: {said}",
            advice
            or "Fix the crash in the adapter or the target. If the target merely said no, return a "
            "result with a `problem`.",
        )
        self.said = said


class NoSuchThing(Inconclusive):
    """The target says that it has nothing of the kind that a call asks for."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "If it does have that, have the adapter translate the call.")


class Unreadable(Inconclusive):
    """Our own client cannot make out what the target shows, for which no rule blames the target."""


class AdapterFault(Inconclusive):
    """The adapter is dead or off the protocol, and its connection is of no further use."""


class AdapterSilent(AdapterFault):
    """The adapter ran into a time limit."""


def no_such(kind: str, name: str, known: Iterable[str], advice: str, at: object = "") -> BadInput:
    start = f"{at}: there" if at else "There"
    return BadInput(f"{start} is no {kind} '{name}'.", did_you_mean(name, known) + advice)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a trailing space; or nothing."""
    spellings = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), spellings, n=1)
    return f"Did you mean '{spellings[nearest[0]]}'? " if nearest else ""


def check_word(what: str, word: _Word, known: Collection[str]) -> _Word:
    """For a word that a user's test has given, where a type checker may never have looked."""
    if word not in known:
        raise no_such(what, str(word), known, f"Use one of: {', '.join(known)}.")
    return word
