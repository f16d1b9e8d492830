"""`turnproof explain` and `schema`: the catalogue and the protocol, with no target."""

import inspect
import json
import re
from pathlib import Path

import click

from turnproof.base.config import find_config
from turnproof.base.errors import no_such
from turnproof.catalogue.loading import (
    GLOSSARY,
    SEE_THE_LIST,
    Catalogue,
    add_folders,
    load_catalogue,
)
from turnproof.catalogue.outline import steps_of, verbs_in
from turnproof.catalogue.scenario import Requirement, Scenario
from turnproof.cli import catalogues
from turnproof.cli.listing import wrap
from turnproof.session.verb_group import drivers_for, verb_groups
from turnproof.wire.schema import json_schema
from turnproof_reports.prose import HARM, basis_words
from turnproof_reports.text import shell_command


@click.command("explain")
@click.argument("name", metavar="ID")
@catalogues.option
def explain_command(name: str) -> None:
    """Explain a requirement (MON-03), a scenario or case, a capability, or a word (Turn)."""
    add_folders(catalogues.chosen(*find_config(Path.cwd())))
    catalogue = load_catalogue()
    key = name.strip().lower().partition("[")[0]
    if key.upper() in catalogue.requirements:
        _explain_rule(catalogue, catalogue.requirements[key.upper()])
    elif key in catalogue.scenarios:
        _explain_scenario(catalogue, catalogue.scenarios[key])
    elif key in catalogue.capabilities:
        wrap(catalogue.capabilities[key], f"{key}  ")
        _show_scenarios([s for s in catalogue.scenarios.values() if key in _needs(catalogue, s)])
    elif found := (terms := _glossary()).get(key) or terms.get(key.removesuffix("s")):
        wrap(found[1], f"{found[0]}  ")
    else:
        known = [*catalogue.requirements, *catalogue.scenarios, *catalogue.capabilities, *terms]
        raise no_such("requirement, scenario, capability or word", name, known, SEE_THE_LIST)


def _glossary() -> dict[str, tuple[str, str]]:
    """For each word, its row's terms and their meaning."""
    rows = re.findall(r"^\| (?!Term )(.+?) \| (.+) \|$", GLOSSARY.read_text("utf-8"), re.MULTILINE)
    return {word: row for row in rows for word in row[0].lower().split(", ")}


@click.command("schema")
def schema_command() -> None:
    """Print the protocol's JSON Schema."""
    verb_groups()  # each declares its verbs as it is loaded
    click.echo(json.dumps(json_schema(), indent=2))


def _explain_rule(catalogue: Catalogue, rule: Requirement) -> None:
    wrap(rule.in_full, f"{rule.id}  ")
    click.echo()
    wrap(f"A break is usually {rule.severity}. {HARM[rule.severity]}")
    if rule.capability:
        meaning = catalogue.capabilities[rule.capability]
        wrap(f"Applies to a store that declares {rule.capability}: {meaning}")
    else:
        wrap(f"Applies to every target that declares the profile {rule.profile}.")
    if rule.refusals:
        wrap(f"A refusal must change nothing, and may have {rule.refusal_words}.")
    click.echo(f"Basis: {basis_words(rule.basis_for(None))}.")
    for name, link in rule.protocols:
        click.echo(f"Basis for a target that speaks {name}: its protocol, {link}")
    for name, link in rule.providers:
        click.echo(f"Its provider, for the model format {name}: {link}")
    if rule.kept:
        wrap(rule.kept, "To keep it: ")
    _show_scenarios([s for s in catalogue.scenarios.values() if rule.id in s.rules])


def _explain_scenario(catalogue: Catalogue, scenario: Scenario) -> None:
    click.secho(scenario.name, bold=True)
    wrap(scenario.summary)
    click.echo(f"\nCases on {'one' if scenario.one_store else 'each'} store:")
    for variant, _ in scenario.variants():
        needs = [
            *catalogue.needs(scenario, variant),
            *filter(None, [variant.of and f"the profile {variant.of}"]),
        ]
        suffix = "-".join(filter(None, ["STORE", variant.name]))
        click.echo(f"  [{suffix}]" + (f"  needs {', '.join(needs)}" if needs else ""))
    click.echo("\nIt checks:")
    for rule in scenario.rules:
        wrap(catalogue.requirements[rule].in_full, f"  {rule}  ")
    click.echo("\nIts steps:")
    for depth, text in steps_of(scenario.journey):
        wrap(text, "  " * (depth + 1))
    click.echo()
    wrap(", ".join(verbs_in(scenario.journey, _drivers_within(scenario))), "They may send: ")
    click.echo(f"\nIts source: {scenario.journey.__code__.co_filename}")
    click.echo(f"Run it:  {shell_command(['turnproof', 'run', '--scenario', scenario.name])}")


def _drivers_within(scenario: Scenario) -> list[type]:
    """Those that it asks for, and those that they are made with."""
    verb_groups()  # each declares its verbs as it is loaded
    found: list[type] = list(drivers_for(scenario.journey))
    for kind in found:
        for base in kind.__mro__[:-1]:
            if inspect.isfunction(make := vars(base).get("__init__")):
                named = map(make.__globals__.get, make.__code__.co_names)
                found += [each for each in named if inspect.isclass(each) and each not in found]
    return found


def _show_scenarios(scenarios: list[Scenario]) -> None:
    click.echo("\nScenarios:")
    for scenario in scenarios:
        click.echo(f"  {scenario.name}")
        wrap(scenario.summary, "      ")


def _needs(catalogue: Catalogue, scenario: Scenario) -> set[str]:
    return {need for v, _ in scenario.variants() for need in catalogue.needs(scenario, v)}
