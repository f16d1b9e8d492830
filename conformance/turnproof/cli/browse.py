"""`turnproof list`, `explain` and `schema`: the catalogue and the protocol, with no target."""

import json
import shutil
import textwrap
from pathlib import Path
from typing import Any

import click

from turnproof.cli import catalogues
from turnproof.config import find_config
from turnproof.errors import BadInput, did_you_mean
from turnproof.journey.catalogue import Catalogue, load_catalogue
from turnproof.journey.scenario import Requirement, Scenario
from turnproof.protocol.schema import json_schema
from turnproof_reports.text import shell_command


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@catalogues.option
def list_command(*, as_json: bool) -> None:
    """List the requirements and scenarios."""
    catalogue = _catalogue()
    if as_json:
        click.echo(json.dumps(_listing(catalogue), indent=2))
        return
    click.echo(f"Catalogue version {catalogue.version}")
    for profile in catalogue.profiles:
        click.secho(f"\nRequirements of the profile {profile}", bold=True)
        for rule in catalogue.requirements.values():
            if rule.profile == profile:
                mark = f"[{rule.capability}] " if rule.capability else ""
                _wrap(mark + rule.text, f"  {rule.id}  ")
        click.secho(f"\nScenarios of the profile {profile}", bold=True)
        width = max(map(len, catalogue.scenarios))
        for scenario in catalogue.scenarios.values():
            if scenario.profile == profile:
                _wrap(" ".join(scenario.rules), f"  {scenario.name:{width}}  ")


@click.command("explain")
@click.argument("name", metavar="ID")
@catalogues.option
def explain_command(name: str) -> None:
    """Explain a requirement (MON-03), a scenario or case, or a capability."""
    catalogue = _catalogue()
    key = name.strip().lower().partition("[")[0]
    if key.upper() in catalogue.requirements:
        _explain_rule(catalogue, catalogue.requirements[key.upper()])
    elif key in catalogue.scenarios:
        _explain_scenario(catalogue, catalogue.scenarios[key])
    elif key in catalogue.capabilities:
        _wrap(catalogue.capabilities[key], f"{key}  ")
        _show_scenarios([s for s in catalogue.scenarios.values() if key in _needs(catalogue, s)])
    else:
        known = [*catalogue.requirements, *catalogue.scenarios, *catalogue.capabilities]
        raise BadInput(
            f"There is no requirement, scenario or capability '{name}'.",
            did_you_mean(name, known) + "`turnproof list` shows them.",
        )


@click.command("schema")
def schema_command() -> None:
    """Print the protocol's JSON Schema."""
    click.echo(json.dumps(json_schema(), indent=2))


def _catalogue() -> Catalogue:
    config, file = find_config(Path.cwd())
    catalogues.use(config, file.parent if file else Path.cwd())
    return load_catalogue()


def _explain_rule(catalogue: Catalogue, rule: Requirement) -> None:
    _wrap(rule.text, f"{rule.id}  ")
    click.echo()
    if rule.capability:
        meaning = catalogue.capabilities[rule.capability]
        _wrap(f"Applies to a store that declares {rule.capability}: {meaning}")
    else:
        _wrap(f"Applies to every target that declares the profile {rule.profile}.")
    if rule.refusals:
        _wrap(f"A refusal must change nothing, and may have {rule.refusal_words}.")
    _show_scenarios([s for s in catalogue.scenarios.values() if rule.id in s.rules])


def _explain_scenario(catalogue: Catalogue, scenario: Scenario) -> None:
    click.secho(scenario.name, bold=True)
    _wrap(scenario.summary)
    click.echo(f"\nCases on {'one' if scenario.one_store else 'each'} store:")
    for variant, _ in scenario.variants():
        needs = catalogue.needs(scenario, variant)
        suffix = "-".join(filter(None, ["STORE", variant.name]))
        click.echo(f"  [{suffix}]" + (f"  needs {', '.join(needs)}" if needs else ""))
    click.echo("\nIt checks:")
    for rule in scenario.rules:
        _wrap(catalogue.requirements[rule].text, f"  {rule}  ")
    click.echo(f"\nIts source: {scenario.journey.__code__.co_filename}")
    click.echo(f"Run it:  {shell_command(['turnproof', 'run', '--scenario', scenario.name])}")


def _show_scenarios(scenarios: list[Scenario]) -> None:
    click.echo("\nScenarios:")
    for scenario in scenarios:
        click.echo(f"  {scenario.name}")
        _wrap(scenario.summary, "      ")


def _needs(catalogue: Catalogue, scenario: Scenario) -> set[str]:
    return {need for v, _ in scenario.variants() for need in catalogue.needs(scenario, v)}


def _listing(catalogue: Catalogue) -> dict[str, Any]:
    return {
        "format": 1,
        "version": catalogue.version,
        "profiles": catalogue.profiles,
        "capabilities": catalogue.capabilities,
        "requirements": [
            {
                "id": rule.id,
                "profile": rule.profile,
                "text": rule.text,
                "capability": rule.capability,
                "refusals": rule.refusals,
                "since": rule.since,
            }
            for rule in catalogue.requirements.values()
        ],
        "scenarios": [
            {
                "name": scenario.name,
                "profile": scenario.profile,
                "summary": scenario.summary,
                "rules": scenario.rules,
                "variants": [
                    {"name": v.name, "needs": catalogue.needs(scenario, v)}
                    for v, _ in scenario.variants()
                ],
            }
            for scenario in catalogue.scenarios.values()
        ],
    }


def _wrap(text: str, label: str = "") -> None:
    width = max(min(shutil.get_terminal_size().columns, 100), len(label) + 20)
    indent = " " * len(label)
    click.echo(
        textwrap.fill(
            text, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
        )
    )
