"""Requirements and scenarios, and how the installed catalogues are found."""

import importlib
import inspect
import itertools
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
from typing import Any, get_args

from turnproof.errors import BadInput, Inconclusive, did_you_mean
from turnproof.journey.source import rule_blocks
from turnproof.protocol.core import Problem

Journey = Callable[..., None]
ANY_REFUSAL: tuple[Problem, ...] = get_args(Problem)


@dataclass(frozen=True)
class Requirement:
    id: str
    profile: str
    text: str
    capability: str | None = None
    refusals: tuple[Problem, ...] = ()
    """The problem codes with which a target may refuse under this rule."""

    @property
    def refusal_words(self) -> str:
        return "any problem" if self.refusals == ANY_REFUSAL else " or ".join(self.refusals)


@dataclass(frozen=True)
class Variant:
    """One way to run a scenario: the Goal that it starts with, and what it needs."""

    name: str = ""
    peer: bool = False
    hard_leases: bool = False
    quota: int | None = None
    needs: tuple[str, ...] = ()
    adds: tuple[str, ...] = ()
    """Rules that the journey checks in this variant and not in its siblings."""
    of: str | None = None
    """Another profile, which the target must declare for this variant to apply."""

    def combined(self, other: "Variant") -> "Variant":
        return Variant(
            name="-".join(filter(None, [self.name, other.name])),
            peer=self.peer or other.peer,
            hard_leases=self.hard_leases or other.hard_leases,
            quota=self.quota if other.quota is None else other.quota,
            needs=self.needs + other.needs,
            adds=self.adds + other.adds,
            of=other.of or self.of,
        )


@dataclass(frozen=True)
class Scenario:
    name: str
    journey: Journey
    base: Variant
    axes: tuple[Sequence[Variant], ...]
    one_store: bool = False
    """What it checks does not depend on the store, so one is enough."""

    @property
    def session(self) -> Any:
        """The class that the journey's first parameter is annotated with, if it is."""
        first = next(iter(inspect.signature(self.journey).parameters))
        return self.journey.__annotations__.get(first)

    @property
    def profile(self) -> str:
        return self.name.partition("/")[0]

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.journey) or "").split())

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(sorted(rule_blocks(self.journey.__code__)))

    def variants(self) -> Iterator[tuple[Variant, tuple[str, ...]]]:
        """Each combination of the axes, with the names that the journey is called with."""
        for choices in itertools.product(*self.axes):
            combined = self.base
            for choice in choices:
                combined = combined.combined(choice)
            yield combined, tuple(choice.name for choice in choices)

    def rules_of(self, variant: Variant) -> tuple[str, ...]:
        optional = {rule for axis in self.axes for choice in axis for rule in choice.adds}
        return tuple(rule for rule in self.rules if rule not in optional or rule in variant.adds)


def scenario(
    name: str,
    *axes: Sequence[Variant | str],
    peer: bool = False,
    hard_leases: bool = False,
    quota: int | None = None,
    needs: tuple[str, ...] = (),
    one_store: bool = False,
    of: str | None = None,
) -> Callable[[Journey], Scenario]:
    """Declares a journey. It gets a session, then the name of one variant from each axis."""
    base = Variant(peer=peer, hard_leases=hard_leases, quota=quota, needs=needs, of=of)
    choices = tuple([Variant(v) if isinstance(v, str) else v for v in axis] for axis in axes)
    return lambda journey: Scenario(name, journey, base, choices, one_store)


@dataclass(frozen=True)
class Catalogue:
    requirements: dict[str, Requirement]
    capabilities: dict[str, str]
    scenarios: dict[str, Scenario]
    packages: dict[str, str] = field(default_factory=dict)
    """For each profile, the package with its `journeys`, `model` and `mutants`."""

    @property
    def profiles(self) -> list[str]:
        return list(dict.fromkeys(rule.profile for rule in self.requirements.values()))

    def rule_named(self, name: str, place: str) -> str:
        """The id of the rule that a person's file names, in any letter case."""
        if (rule := name.strip().upper()) not in self.requirements:
            raise BadInput(
                f"{place}: there is no rule '{rule}'.",
                did_you_mean(rule, self.requirements) + "`turnproof list` shows them.",
            )
        return rule

    def needs(self, of: Scenario, variant: Variant) -> tuple[str, ...]:
        """The capabilities without which a case does not apply."""
        implied = [
            "hard-lease" if variant.hard_leases else None,
            "quota-limit" if variant.quota is not None else None,
            *(self.requirements[rule].capability for rule in of.rules_of(variant)),
        ]
        return tuple(sorted({*variant.needs, *filter(None, implied)}))


def catalogue_packages() -> list[str]:
    return sorted({entry.module for entry in entry_points(group="turnproof.catalogues")})


@cache
def load_catalogue() -> Catalogue:
    """Each package has `requirements`, and the modules `PROFILE.journeys.*`."""
    catalogue = Catalogue({}, {}, {})
    for package in catalogue_packages():
        rules = importlib.import_module(f"{package}.requirements")
        catalogue.requirements.update((rule.id, rule) for rule in rules.REQUIREMENTS)
        catalogue.capabilities.update(rules.CAPABILITIES)
        for profile in dict.fromkeys(rule.profile for rule in rules.REQUIREMENTS):
            catalogue.packages[profile] = f"{package}.{profile}"
            catalogue.scenarios.update(_scenarios_in(f"{package}.{profile}.journeys"))
    if not catalogue.scenarios:
        raise Inconclusive("No catalogue is installed.", "Install turnproof again, with pip.")
    return catalogue


def _scenarios_in(package: str) -> Iterator[tuple[str, Scenario]]:
    for module in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, Scenario):
                yield value.name, value
