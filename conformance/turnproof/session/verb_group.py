"""What a group of verbs tells `doctor`, `init` and `schema`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from turnproof.base.registry import load_part, names_of
from turnproof.catalogue.scenario import Journey, Variant
from turnproof.session.driver import Driver, drivers_of

HINT = "hint"
"""The name of a trial's step whose text `doctor` shows."""
LINK = "link"
"""The name of a trial's step that tells `doctor` of one more thing that works."""


class Trial(NamedTuple):
    """A journey with no rule, which `doctor` plays if the target has one of the profiles."""

    play: Journey
    profiles: tuple[str, ...]
    variant: Variant = Variant()


class StandIn(NamedTuple):
    module: str
    is_for: tuple[str, ...]
    has: tuple[str, ...]
    """All its profiles."""
    hello: tuple[str, ...]


@dataclass(frozen=True)
class VerbGroup:
    """The entry point of a group of verbs."""

    verbs: Mapping[str, Sequence[str]]
    """For each profile, the verbs that its adapter must answer."""
    trials: Sequence[Trial] = ()
    """Between them, they use each verb. Each is short, so that one error hides little."""
    builds_on: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a profile, those that its adapter must declare as well."""
    stand_in: Mapping[str, Sequence[str]] | None = None
    """Ours only: the `capabilities` and `hello` fields that a starter takes from its stand-in."""
    other_stand_in: StandIn | None = None
    """Ours only: for profiles that the reference runtime does not have."""
    default_driver: type[Driver] | None = None
    """Ours only: what a journey gets if its first parameter names no driver."""


def verb_groups() -> list[VerbGroup]:
    return [load_part("verbs", name, VerbGroup) for name in names_of("verbs")]


def verbs_of(profile: str) -> list[str]:
    return [verb for group in verb_groups() for verb in group.verbs.get(profile, ())]


def drivers_for(journey: Journey) -> list[type[Driver]]:
    return drivers_of(journey) or [g.default_driver for g in verb_groups() if g.default_driver][:1]
