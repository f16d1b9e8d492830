"""The cases of a run. Results are counted against these, not against what happened to run."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import msgspec
from msgspec.structs import replace

from turnproof.base.errors import BadInput, Inconclusive, did_you_mean, no_such
from turnproof.base.toml_file import as_shape, read_toml
from turnproof.catalogue.loading import Catalogue
from turnproof.catalogue.scenario import Scenario
from turnproof.runner.greeting import by_store
from turnproof.wire.messages import Identity, Store
from turnproof_reports.evidence import SEVERITIES, Outcome, Problem, Result, Selection

AGAIN_FOLDER = "turnproof-again"
APART = ("--out", AGAIN_FOLDER, "--keep")
"""With these, a command that repeats a case writes over no report."""
_NEED_A_RESTART = {"resume", "mcp", "mcp-http", "step-limit", "stream-timeout", "client-tools"}


class Case(msgspec.Struct, frozen=True):
    id: str
    scenario: str
    store: str
    variant: str
    rules: tuple[str, ...]
    lacks: str | None = None
    """Why it is not applicable."""
    needs: tuple[str, ...] = ()
    untestable: tuple[tuple[str, str], ...] = ()
    """The rules whose blocks are played and not judged, each with the reason."""
    since: int = 1
    """The version of the catalogue that added its variant."""
    is_long: bool = False
    """It is generated, and has many Turns."""
    mostly_waits: bool = False
    stands_alone: bool = False
    """It gets a start of its own, as a shrunk case must if it is to need no earlier one."""

    @property
    def restarts_the_target(self) -> bool:
        """As far as its needs tell."""
        return not _NEED_A_RESTART.isdisjoint(self.needs)

    def as_variant(self, name: str) -> "Case":
        """Another case of a generated scenario, which need not be listed."""
        case_id = f"{self.scenario}[{self.store}-{name}]"
        return replace(self, id=case_id, variant=name, stands_alone=True)

    def result(self, outcome: Outcome) -> Result:
        return Result(
            id=self.id,
            scenario=self.scenario,
            store=self.store,
            outcome=outcome,
            rules=self.rules,
            needs=self.needs,
            since=self.since,
        )

    def not_run(self, problem: Problem | None) -> Result:
        result = self.result("inconclusive")
        result.problem = problem
        return result


def matches(pattern: str, *names: str) -> bool:
    """`*` is the only wildcard, since a case's id has brackets in it."""
    return any(map(_expression(pattern).fullmatch, names))


@lru_cache(maxsize=16)
def _expression(pattern: str) -> re.Pattern[str]:
    parts = map(re.escape, re.split(r"\*+", pattern.strip()))
    return re.compile(".*".join(parts), re.IGNORECASE)


def check_selection(catalogue: Catalogue, selection: Selection) -> None:
    """Refuses what can be refused before the target is started."""
    for profile in selection.profiles:
        if profile not in catalogue.profiles:
            known = catalogue.profiles
            raise no_such("profile", profile, known, f"The profiles are: {', '.join(known)}.")
    for pattern in selection.scenarios:
        if "*" not in pattern and not matches(pattern.partition("[")[0], *catalogue.scenarios):
            raise _no_match(pattern, catalogue.scenarios)


def profiles_to_run(catalogue: Catalogue, identity: Identity, selection: Selection) -> list[str]:
    owners = by_store(identity)
    asked = [owners.get(store, identity) for store in selection.stores or owners] or [identity]
    claimed = [name for name in catalogue.profiles if any(name in each.profiles for each in asked)]
    unclaimed = [profile for profile in selection.profiles if profile not in claimed]
    if unclaimed or not claimed:
        wanted = " or ".join(unclaimed or catalogue.profiles)
        if others := [name for name, each in owners.items() if set(unclaimed) & set(each.profiles)]:
            raise BadInput(f"The profile {wanted} runs on the store {others[0]}.", "Drop --store.")
        raise Inconclusive(
            f"The target does not declare the profile {wanted}, so there is nothing to check.",
            "Have the adapter list it under `profiles` in its answer to `hello`.",
        )
    if not identity.stores:
        raise Inconclusive(
            "The target declares no store, so there is nothing to check.",
            "Have the adapter list at least one under `stores` in its answer to `hello`.",
        )
    return [profile for profile in claimed if profile in (selection.profiles or claimed)]


def default_stores(identity: Identity) -> list[str]:
    """One that needs a server runs only when it is asked for, or if there is no other."""
    stores = _stores_of(identity)
    return [store.name for store in stores if not store.postgres] or [each.name for each in stores]


def _stores_of(identity: Identity) -> list[Store]:
    return [s for name, each in by_store(identity).items() for s in each.stores if s.name == name]


def every_case(
    catalogue: Catalogue,
    identity: Identity,
    stores: Sequence[str] = (),
    wanted: Callable[[Scenario], bool] = lambda _: True,
) -> list[Case]:
    declared = {store.name: store.capabilities for store in _stores_of(identity)}
    chosen = {name: declared.get(name) for name in stores or default_stores(identity)}
    return [
        case
        for scenario in filter(wanted, catalogue.scenarios.values())
        for case in _cases_of(catalogue, scenario, chosen, identity)
    ]


def plan(catalogue: Catalogue, identity: Identity, selection: Selection) -> list[Case]:
    profiles = profiles_to_run(catalogue, identity, selection)
    cases = every_case(catalogue, identity, selection.stores, lambda it: it.profile in profiles)
    by_id = {case.id: [case] for case in cases}
    chosen: set[Case] = set()
    for pattern in selection.scenarios or ["*"]:
        found = by_id.get(pattern) or [c for c in cases if matches(pattern, c.id, c.scenario)]
        if not found and (unlisted := unlisted_case(pattern, catalogue, cases)):
            cases += (found := [unlisted])
        if not found:
            raise _no_match(pattern, [case.id for case in cases])
        chosen.update(_without_spare_stores(catalogue, found, identity))
    cases = [case for case in cases if case in chosen]
    return quick_cases(catalogue, identity, cases) if selection.quick else cases


class _QuickFile(msgspec.Struct, forbid_unknown_fields=True):
    cases: dict[str, list[str]]


def named_cases(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """Yields the scenario and the variant of each case in a `quick.toml`."""
    for file in (folder / "quick.toml" for folder in catalogue.folders):
        table = as_shape(read_toml(file), _QuickFile, file).cases if file.exists() else {}
        yield from ((name, variant) for name, variants in table.items() for variant in variants)


def quick_cases(catalogue: Catalogue, identity: Identity, cases: Sequence[Case]) -> list[Case]:
    """The cases of `--quick`, with those of critical rules first.

    A catalogue may name its most telling cases in a `quick.toml`. Each rule that those leave out
    gets the cheapest case that checks it, so a new rule needs no change to that file. One store
    stands for all those of a program, but each of a target's own tools is tried.
    """
    named, owners = set(named_cases(catalogue)), by_store(identity)
    chosen: dict[tuple[str, str, str], Case] = {}
    met: set[tuple[str, str]] = set()

    def is_named(case: Case) -> bool:
        return case.lacks is None and (case.scenario, case.variant) in named

    def cost(case: Case) -> tuple[bool, ...]:
        return not is_named(case), case.lacks is not None, case.is_long, case.restarts_the_target

    for case in sorted(cases, key=cost):
        is_a_tool = case.store in identity.own_tools
        subject = case.store if is_a_tool else owners.get(case.store, identity).name
        # A rule that no case can check keeps one that does not apply, which shows the reason.
        unseen = () if case.lacks else dict(case.untestable)
        rules = {(subject, rule) for rule in case.rules if rule not in unseen}
        if is_named(case) or not rules <= met:
            chosen.setdefault((subject, case.scenario, case.variant), case)
            met |= rules

    def gravity(case: Case) -> int:
        return min(SEVERITIES.index(catalogue.requirements[rule].severity) for rule in case.rules)

    wanted = set(chosen.values())
    return sorted((case for case in cases if case in wanted), key=gravity)


def unlisted_case(case_id: str, catalogue: Catalogue, cases: Iterable[Case]) -> Case | None:
    """A generated case that is named by its episodes, if one of those `cases` is its sibling."""
    for case in cases:
        start, generator = f"{case.scenario}[{case.store}-", catalogue.generator_of(case.scenario)
        if generator and case_id.startswith(start) and case_id.endswith("]"):
            generator.check(name := case_id.removeprefix(start)[:-1])
            return case.as_variant(name)
    return None


def places_in_shard(cases: Sequence[Case], number: int, of: int) -> list[int]:
    """The cases that run are dealt out in turn, and the first shard shows those that do not."""
    running = [place for place, case in enumerate(cases) if case.lacks is None]
    if 0 < len(running) < of:
        raise BadInput(f"There are {of} shards for {len(running)} cases.", "Use fewer shards.")
    shown = [place for place, case in enumerate(cases) if case.lacks is not None and number == 1]
    return sorted(running[number - 1 :: of] + shown)


def _without_spare_stores(
    catalogue: Catalogue, cases: list[Case], identity: Identity
) -> Iterator[Case]:
    seen: set[tuple[str, str, str]] = set()
    owners = by_store(identity)
    for case in sorted(cases, key=lambda case: case.lacks is not None):
        key = case.scenario, case.variant, owners.get(case.store, identity).name
        # A target's first tool meets the whole catalogue, and the others what is meant for each.
        is_for_the_first = case.store in identity.own_tools and "own-tools" not in case.needs
        if key not in seen or not (
            catalogue.scenarios[case.scenario].one_store or is_for_the_first
        ):
            yield case
        seen.add(key)


def _cases_of(
    catalogue: Catalogue,
    scenario: Scenario,
    stores: dict[str, tuple[str, ...] | None],
    target: Identity,
) -> Iterator[Case]:
    """A variant runs on the stores that can run it. If none can, it is shown on all of them."""
    owners = dict.fromkeys(stores, target) | by_store(target)
    stores = {
        name: has for name, has in stores.items() if scenario.profile in owners[name].profiles
    }
    variants = [
        (variant, scenario.rules_of(variant), set(catalogue.needs(scenario, variant)))
        for variant, _ in scenario.variants()
    ]
    for store, capabilities in stores.items():
        identity = owners[store]
        whose = "The target" if identity.speaks else f"The {store} store"
        unable = "This target cannot show" if identity.speaks else "The adapter cannot test"
        for variant, rules, needs in variants:
            lacks = None
            untestable = tuple(
                (rule, f"{unable} {rule}. {identity.untestable[rule][:300]}")
                for rule in rules
                if rule in identity.untestable
            )
            if capabilities is None:
                lacks = f"The target does not declare a store named {store}."
            elif variant.of not in (None, *identity.profiles):
                lacks = f"The target does not declare the profile {variant.of}."
            elif untestable and len(untestable) == len(rules):
                lacks = untestable[0][1]
            elif missing := sorted(needs - set(capabilities)):
                if any(needs <= set(other or ()) for other in stores.values()):
                    continue
                lacks = f"{whose} does not declare {' or '.join(missing)}."
            case_id = f"{scenario.name}[{'-'.join(filter(None, [store, variant.name]))}]"
            yield Case(
                case_id,
                scenario.name,
                store,
                variant.name,
                rules,
                lacks,
                tuple(sorted(needs)),
                untestable,
                variant.since,
                scenario.generator is not None,
                variant.mostly_waits,
            )


def _no_match(pattern: str, known: Iterable[str]) -> BadInput:
    return BadInput(
        f"--scenario '{pattern}' matches no case.",
        did_you_mean(pattern, known) + "`turnproof list` shows the scenarios.",
    )
