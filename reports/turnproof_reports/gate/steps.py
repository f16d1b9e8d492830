"""Why a gate is closed, and the steps that would open it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

Stage = Literal["prepare", "mend", "rebuild", "set-aside", "run", "mutants", "review", "gate"]
_IN_ORDER: tuple[Stage, ...] = get_args(Stage)
# Evidence of a build that must change is of no use, and nobody should review work in progress.
_WAITS_FOR: dict[Stage, set[Stage]] = {
    "set-aside": {"rebuild"},
    "run": {"rebuild"},
    "mutants": {"rebuild"},
    "review": {"mend", "rebuild"},
}


class Step(Struct, frozen=True):
    stage: Stage
    text: str
    command: str | None = None
    policy_lines: tuple[str, ...] = ()
    """What to write in the policy."""


class Obstacle(NamedTuple):
    """A reason as it is found, before its steps have numbers."""

    kind: str
    cause: str
    steps: Sequence[Step]


class Reason(Struct, frozen=True):
    """Why the gate is closed."""

    kind: str
    cause: str
    command: str
    """The last turnproof command among its steps, or else the gate's own."""
    steps: tuple[int, ...]
    """The numbers of the steps that settle it, from 1."""


def numbered(obstacles: Iterable[Obstacle], ask_again: str) -> tuple[list[Reason], list[Step]]:
    """Each step is listed once, in an order that works. The last one asks the gate again."""
    found = list({(each.kind, each.cause): each for each in obstacles}.values())
    wanted = list(dict.fromkeys(step for each in found for step in each.steps))
    stages = {step.stage for step in wanted}
    steps = [step for step in wanted if stages.isdisjoint(_WAITS_FOR.get(step.stage, ()))]
    more = " It will list the steps that have to wait until then." if steps != wanted else ""
    steps.sort(key=lambda step: _IN_ORDER.index(step.stage))
    steps.append(Step("gate", f"Ask the gate again.{more}", ask_again))
    reasons = []
    for each in found:
        own = {number: step for number, step in enumerate(steps, 1) if step in each.steps}
        commands = [s.command for s in own.values() if s.command and s.stage != "set-aside"]
        command = commands[-1] if commands else ask_again
        reasons.append(Reason(each.kind, each.cause, command, tuple(own) or (len(steps),)))
    return reasons, steps if reasons else []
