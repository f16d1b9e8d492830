"""Requirements, and the scenarios that check them.

A requirement is one rule, with an id that never changes its meaning. A scenario is a function, its
journey, which takes a target through one story. Its axes give its variants, and each variant on
each store is a case. The rules of a scenario are read from its source, so a run can be planned
before any journey is played.
"""

import inspect
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Final, Protocol, get_args

from turnproof.catalogue.source import rule_blocks
from turnproof.wire.messages import Problem
from turnproof_reports.evidence import Basis, Severity

Journey = Callable[..., None]
Links = tuple[tuple[str, str], ...]
AGENT: Final = "alice"
PEER: Final = "bob"
ANY_REFUSAL: tuple[Problem, ...] = get_args(Problem)


@dataclass(frozen=True)
class Requirement:
    """A rule. Its id, such as ACME-01, keeps its meaning for good."""

    id: str
    profile: str
    text: str
    capability: str | None = None
    refusals: tuple[Problem, ...] = ()
    """The problem codes with which a target may refuse under this rule."""
    since: int = 1
    """The version of the catalogue that added it."""
    kept: str | None = None
    """One line on how it is usually kept."""
    protocols: Links = ()
    """Each protocol that asks for it, by its name in `speaks`, with the link."""
    provider: str | None = None
    """The link, if a model provider rejects what breaks it."""
    providers: Links = ()
    """In place of `provider`: a link for each model format, by the name of its class."""
    title: str = ""
    """A few plain words, which are shown beside its id."""
    severity: Severity = "major"
    """That of a break, unless the check that finds it says otherwise, or it is only late."""
    symptom: str = ""
    """What went wrong if a journey finds it broken, as the end of a sentence."""

    def basis_for(self, speaks: str | None, model_format: str | None = None) -> Basis:
        """Says on whose word the rule stands, for a target with that protocol and that format."""
        if link := dict(self.protocols).get(speaks or ""):
            return Basis("protocol", link, self.kept)
        link = dict(self.providers).get(model_format or "", self.provider)
        return Basis("provider" if link or self.providers else "turnproof", link, self.kept)

    @property
    def in_full(self) -> str:
        """Its title and its text."""
        return f"{self.title}. {self.text}" if self.title else self.text

    @property
    def refusal_words(self) -> str:
        """Its `refusals`, as a report shows them."""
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
    since: int = 1
    """The version of the catalogue that added it, if that is later than its scenario's."""
    does_not_need: tuple[str, ...] = ()
    """Capabilities of its rules that this variant makes no use of."""
    mostly_waits: bool = False
    """It holds a Turn for long, and so runs beside the other cases on a worker of its own."""

    @property
    def capabilities(self) -> set[str]:
        """What it needs, with what its start implies."""
        implied = {"hard-lease": self.hard_leases, "quota-limit": self.quota is not None}
        return {*self.needs, *(name for name, is_needed in implied.items() if is_needed)}

    def combined(self, other: "Variant") -> "Variant":
        """Returns a variant that is both at once, under their joined names."""
        return Variant(
            name="-".join(filter(None, [self.name, other.name])),
            peer=self.peer or other.peer,
            hard_leases=self.hard_leases or other.hard_leases,
            quota=self.quota if other.quota is None else other.quota,
            needs=self.needs + other.needs,
            adds=self.adds + other.adds,
            of=other.of or self.of,
            since=max(self.since, other.since),
            does_not_need=self.does_not_need + other.does_not_need,
            mostly_waits=self.mostly_waits or other.mostly_waits,
        )


class Generator(Protocol):
    """Makes more variants of a scenario than it lists. Each is a sequence of episodes."""

    def check(self, name: str) -> None:
        """Raises BadInput unless there is a variant of that name."""

    def smaller(self, name: str, suspects: range) -> Iterator[str]:
        """Variants that may have the same fault, which showed in the episodes at those places."""


@dataclass(frozen=True)
class Scenario:
    name: str
    journey: Journey
    base: Variant
    axes: tuple[Sequence[Variant], ...]
    one_store: bool = False
    """What it checks does not depend on the store, so one is enough."""
    since: int | None = None
    """The version of the catalogue that added it. The default is that of its oldest rule."""
    proves: tuple[str, ...] = ()
    """The rules that it brings to the test, and leaves to the standing checks to judge."""
    generator: Generator | None = None

    @property
    def profile(self) -> str:
        return self.name.partition("/")[0]

    @property
    def summary(self) -> str:
        return " ".join((inspect.getdoc(self.journey) or "").split())

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(sorted({*rule_blocks(self.journey.__code__), *self.proves}))

    def variants(self) -> Iterator[tuple[Variant, tuple[str, ...]]]:
        """Yields each combination of the axes, with the names that the journey is called with."""
        for choices in itertools.product(*self.axes):
            combined = self.base
            for choice in choices:
                combined = combined.combined(choice)
            yield combined, tuple(choice.name for choice in choices)

    def variant_named(self, name: str) -> tuple[Variant, tuple[str, ...]]:
        unlisted = self.base.combined(Variant(name)), (name,)
        return next((each for each in self.variants() if each[0].name == name), unlisted)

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
    since: int | None = None,
    proves: tuple[str, ...] = (),
) -> Callable[[Journey], Scenario]:
    """Declares a journey. It gets the drivers that it names, then a name from each axis."""
    base = Variant(peer=peer, hard_leases=hard_leases, quota=quota, needs=needs, of=of)
    choices = tuple([Variant(v) if isinstance(v, str) else v for v in axis] for axis in axes)
    return lambda journey: Scenario(name, journey, base, choices, one_store, since, proves)
