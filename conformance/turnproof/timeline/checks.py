"""Standing checks: pure functions that judge the timeline of every case and every walk."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from turnproof.timeline.events import Event
from turnproof.timeline.view import Timeline
from turnproof_reports.evidence import Severity


class Judgement(NamedTuple):
    """What a check makes of one occasion on which its rule could have been broken."""

    events: tuple[Event, ...]
    fault: str | None = None
    rule: str | None = None
    late_s: float | None = None
    likely: str | None = None
    severity: Severity | None = None


def kept(*events: Event, rule: str | None = None) -> Judgement:
    """These events show that the rule held. That is proof, unless one of them is only assumed."""
    return Judgement(events, rule=rule)


def broken(
    fault: str,
    *events: Event,
    rule: str | None = None,
    late_s: float | None = None,
    likely: str | None = None,
    severity: Severity | None = None,
) -> Judgement:
    """The rule is broken, as the sentence `fault` tells. The last event is the one at fault.

    The `likely` rule is charged unless the case was written for another of the check's rules.
    Without a `severity` it has that of its check, or else of its rule, and is minor if it is late.
    """
    return Judgement(events, fault, rule, late_s, likely, severity)


@dataclass(frozen=True)
class StandingCheck:
    judge: Callable[[Timeline], Iterable[Judgement]]
    rules: tuple[str, ...]
    since: int
    severity: Severity | None = None

    @property
    def sentence(self) -> str:
        """What must hold, which is the first line of its docstring."""
        text = inspect.getdoc(self.judge) or self.judge.__name__.replace("_", " ")
        return (text[0].lower() + text[1:]).partition("\n")[0].removesuffix(".")


def standing_check(
    rule: str, *others: str, since: int = 1, severity: Severity | None = None
) -> Callable[[Callable[[Timeline], Iterable[Judgement]]], StandingCheck]:
    """Declares a function that yields `kept` or `broken` for each occasion in a `Timeline`.

    Its breaks are of `rule`. One of the `others` takes that place if a judgement names it, or in a
    case that sets out to prove it. `since` is the version of the catalogue that added the check.
    """
    return lambda judge: StandingCheck(judge, (rule, *others), since, severity)
