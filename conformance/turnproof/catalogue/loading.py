"""Our catalogue and the user's own, found by entry point or in a folder, as one.

Each module of a catalogue is imported, and the requirements, scenarios and standing checks at its
top level are collected. A user's rules therefore need no registration, and are planned, judged and
reported just as ours are.
"""

import hashlib
import importlib
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType

from turnproof.base.errors import BadInput, Inconclusive, no_such
from turnproof.base.registry import installed
from turnproof.catalogue.scenario import Generator, Requirement, Scenario, Variant
from turnproof.timeline.checks import StandingCheck

OURS = "turnproof_scenarios"
ADDED = "turnproof_added"
"""The package under which folders are imported."""
SEE_THE_LIST = "`turnproof list` shows them."
GLOSSARY = Path(__file__).with_name("glossary.md")
_RULE_ID = re.compile(r"[A-Z][A-Z0-9]*(-[A-Z0-9]+)+")
_SCENARIO_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*/[a-z0-9][a-z0-9_.-]*")

added_folders: list[Path] = []


@dataclass(frozen=True)
class Catalogue:
    requirements: dict[str, Requirement]
    capabilities: dict[str, str]
    scenarios: dict[str, Scenario]
    packages: dict[str, str] = field(default_factory=dict)
    """For each profile, the package with its `journeys`, `model` and `mutants`."""
    folders: list[Path] = field(default_factory=list)
    """Where each catalogue is, with ours first."""
    checks: list[StandingCheck] = field(default_factory=list)

    @property
    def version(self) -> int:
        scenarios = self.scenarios.values()
        variants = [variant for each in scenarios for axis in each.axes for variant in axis]
        return max([*(each.since or 1 for each in scenarios), *(each.since for each in variants)])

    def since(self, scenario: str, broken_rule: str | None) -> int:
        """The version from which a case's outcome counts."""
        of_rule = self.requirements[broken_rule].since if broken_rule else 1
        return max(self.scenarios[scenario].since or 1, of_rule)

    def digest(self) -> str:
        """Of its source, the same wherever it is installed and whatever its line endings."""
        digest = hashlib.sha256()
        for folder in self.folders:
            sources = (path for path in folder.rglob("*") if path.name.endswith((".py", ".toml")))
            for name in sorted(path.relative_to(folder).as_posix() for path in sources):
                content = (folder / name).read_bytes().replace(b"\r\n", b"\n")
                digest.update(f"{name}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()

    @cached_property
    def rules_with_a_scenario(self) -> set[str]:
        """Ours all have one, and only a user's journeys need to be read for this."""
        added = (s for s in self.scenarios.values() if not s.journey.__module__.startswith(OURS))
        ours = {rule.id for rule in _imported(f"{OURS}.requirements").REQUIREMENTS}
        return ours | {rule for scenario in added for rule in scenario.rules}

    @property
    def profiles(self) -> list[str]:
        return list(dict.fromkeys(rule.profile for rule in self.requirements.values()))

    def generator_of(self, scenario: str) -> Generator | None:
        return self.scenarios[scenario].generator

    def rule_named(self, name: str, place: str) -> str:
        """The id of the rule that a person's file names, in any letter case."""
        if (rule := name.strip().upper()) not in self.requirements:
            raise no_such("rule", rule, self.requirements, SEE_THE_LIST, place)
        return rule

    def needs(self, of: Scenario, variant: Variant) -> tuple[str, ...]:
        """The capabilities without which a case does not apply."""
        of_rules = (self.requirements[rule].capability for rule in of.rules_of(variant))
        needed = variant.capabilities.union(filter(None, of_rules))
        return tuple(sorted(needed.difference(variant.does_not_need)))


def add_folders(folders: Iterable[Path]) -> None:
    chosen = list(dict.fromkeys(folder.resolve() for folder in folders))
    if chosen or added_folders:
        added_folders[:] = chosen
        unchecked_catalogue.cache_clear()
        load_catalogue.cache_clear()


def catalogue_packages() -> list[str]:
    names = {entry.module for entry in installed().select(group="turnproof.catalogues")}
    if OURS not in names:
        raise Inconclusive("No catalogue is installed.", "Install turnproof again, with pip.")
    return sorted(names, key=lambda name: (name != OURS, name))


@cache
def load_catalogue() -> Catalogue:
    catalogue, scenarios = unchecked_catalogue(), {}
    for scenario in catalogue.scenarios.values():
        _check(scenario, catalogue)
        oldest_rule = min(catalogue.requirements[rule].since for rule in scenario.rules)
        scenarios[scenario.name] = replace(scenario, since=scenario.since or oldest_rule)
    for check in catalogue.checks:
        for rule in set(check.rules).difference(catalogue.requirements):
            place = f"{check.judge.__code__.co_filename}, {check.judge.__name__}"
            raise no_such("rule", rule, catalogue.requirements, "Add a Requirement for it.", place)
    # Cases run, and are listed, profile by profile.
    order = catalogue.profiles
    ordered = sorted(scenarios.items(), key=lambda pair: order.index(pair[1].profile))
    return replace(catalogue, scenarios=dict(ordered))


@cache
def unchecked_catalogue() -> Catalogue:
    """Enough to run a case that has been planned. It parses no journey."""
    catalogue = Catalogue({}, {}, {})
    for name in [*catalogue_packages(), *map(_package_for, added_folders)]:
        package = _imported(name)
        if not hasattr(package, "__path__"):
            raise BadInput(f"The catalogue {name} is no package.", "Name one in its entry point.")
        catalogue.folders.append(Path(next(iter(package.__path__))))
        before = len(catalogue.scenarios) + len(catalogue.checks)
        for module in _modules_in(package):
            _take_from(module, catalogue)
        if len(catalogue.scenarios) + len(catalogue.checks) == before:
            raise BadInput(
                f"There is no scenario in {catalogue.folders[-1]}.",
                "Put a .py file there with a function under `@scenario` or `@standing_check`.",
            )
        for profile in catalogue.profiles:
            catalogue.packages.setdefault(profile, f"{name}.{profile}")
    return catalogue


def _package_for(folder: Path) -> str:
    if not folder.is_dir():
        raise BadInput(f"There is no catalogue folder {folder}.", "Check the path.")
    name = f"{ADDED}.at_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    for module, places in [(ADDED, []), (name, [str(folder)])]:
        sys.modules.setdefault(module, ModuleType(module)).__path__ = places
    return name


def _modules_in(package: ModuleType) -> Iterator[ModuleType]:
    """`requirements` comes first, since it may set their order. A model is loaded on demand."""
    yield package
    folder = Path(next(iter(package.__path__)))
    names = {module.name for module in pkgutil.iter_modules(package.__path__)}
    names |= {path.parent.name for path in folder.glob("*/*.py") if path.parent.name.isidentifier()}
    for name in sorted(names - {"model", "mutants"}, key=lambda n: (n != "requirements", n)):
        module = _imported(f"{package.__name__}.{name}")
        yield from _modules_in(module) if hasattr(module, "__path__") else [module]


def _imported(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
        place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else name
        if isinstance(error, SyntaxError):
            place = str(error.filename)
        raise BadInput(
            f"Cannot load the catalogue at {place}: {type(error).__name__}: {error}.",
            "Correct it there. Its modules import each other as `from . import name`.",
        ) from None


def _take_from(module: ModuleType, catalogue: Catalogue) -> None:
    values = [*getattr(module, "REQUIREMENTS", ()), *vars(module).values()]
    catalogue.capabilities.update(getattr(module, "CAPABILITIES", {}))
    for value in values:
        if isinstance(value, StandingCheck) and value not in catalogue.checks:
            catalogue.checks.append(value)
        if isinstance(value, Requirement):
            name, is_new = value.id, catalogue.requirements.setdefault(value.id, value) is value
        elif isinstance(value, Scenario):
            name, is_new = value.name, catalogue.scenarios.setdefault(value.name, value) is value
        else:
            continue
        if not is_new:
            raise BadInput(f"{module.__file__}: {name} is already taken.", "Give it another name.")
        if not (_RULE_ID if isinstance(value, Requirement) else _SCENARIO_NAME).fullmatch(name):
            raise BadInput(
                f"{module.__file__}: '{name}' is no name for a rule or a scenario.",
                "Name a rule like ACME-01, and a scenario like monitor/my-journey.",
            )


def _check(scenario: Scenario, catalogue: Catalogue) -> None:
    place = f"{scenario.journey.__code__.co_filename}, {scenario.name}"
    if not scenario.rules:
        raise BadInput(f"{place}: it checks no rule.", 'Put `with rule("ID"):` in its own body.')
    for rule in scenario.rules:
        if rule not in catalogue.requirements:
            raise no_such("rule", rule, catalogue.requirements, "Add a Requirement for it.", place)
        if rule in scenario.proves and all(rule not in each.rules for each in catalogue.checks):
            raise BadInput(f"{place}: no standing check judges {rule}.", "Take it out of `proves`.")
        if (profile := catalogue.requirements[rule].profile) != scenario.profile:
            raise BadInput(
                f"{place}: {rule} is of the profile {profile}.",
                f"Name the scenario {profile}/NAME.",
            )
