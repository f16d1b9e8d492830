"""`turnproof list`. Loading every journey takes most of its time, so the result is cached."""

import json
import os
import shutil
import sys
import textwrap
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turnproof.base.cache import cache_folder
from turnproof.base.config import find_config
from turnproof.cli import catalogues

if TYPE_CHECKING:
    from turnproof.catalogue.loading import Catalogue


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@catalogues.option
def list_command(*, as_json: bool) -> None:
    """List the requirements and scenarios."""
    listing = _cached_listing(
        [path.resolve() for path in catalogues.chosen(*find_config(Path.cwd()))]
    )
    if as_json:
        click.echo(json.dumps(listing, indent=2))
        return
    click.echo(f"Catalogue version {listing['version']}")
    width = max(len(scenario["name"]) for scenario in listing["scenarios"])
    for profile in listing["profiles"]:
        click.secho(f"\nRequirements of the profile {profile}", bold=True)
        for rule in listing["requirements"]:
            if rule["profile"] == profile:
                mark = f"[{rule['capability']}] " if rule["capability"] else ""
                wrap(
                    mark + ". ".join(filter(None, [rule["title"], rule["text"]])),
                    f"  {rule['id']}  ",
                )
        click.secho(f"\nScenarios of the profile {profile}", bold=True)
        for scenario in listing["scenarios"]:
            if scenario["profile"] == profile:
                wrap(" ".join(scenario["rules"]), f"  {scenario['name']:{width}}  ")


def wrap(text: str, label: str = "") -> None:
    width = max(min(shutil.get_terminal_size().columns, 100), len(label) + 20)
    indent = " " * len(label)
    click.echo(
        textwrap.fill(
            text, width, initial_indent=label, subsequent_indent=indent, break_on_hyphens=False
        )
    )


def _cached_listing(added: list[Path]) -> Any:
    """Only this command reads the cache. A run always loads the catalogue itself."""
    key = zlib.crc32(repr([sys.executable, added]).encode())
    file = cache_folder() / f"list-{key:08x}.json"
    with suppress(OSError, ValueError, LookupError, TypeError):
        saved = json.loads(file.read_bytes())
        if saved["stamp"] == _stamp(saved["folders"], added):
            return saved["listing"]
    from turnproof.catalogue.loading import add_folders, load_catalogue

    add_folders(added)
    folders, listing = list(map(str, load_catalogue().folders)), _listing(load_catalogue())
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        saved = {"stamp": _stamp(folders, added), "folders": folders, "listing": listing}
        file.write_bytes(json.dumps(saved).encode())
    return listing


def _stamp(folders: Sequence[str], added: list[Path]) -> str:
    """It changes with any catalogue's source, and when a package is installed or removed."""
    paths = [__file__, *filter(os.path.exists, sys.path)]
    for folder in folders:
        for parent, _, names in os.walk(folder):
            paths += [f"{parent}{os.sep}{name}" for name in names if name.endswith(".py")]
    stats = {path: os.stat(path) for path in paths}  # noqa: PTH116
    return repr([added, [(path, s.st_mtime_ns, s.st_size) for path, s in stats.items()]])


def _listing(catalogue: "Catalogue") -> dict[str, Any]:
    return {
        "format": 1,
        "version": catalogue.version,
        "profiles": catalogue.profiles,
        "capabilities": catalogue.capabilities,
        "requirements": [
            {
                "id": rule.id,
                "profile": rule.profile,
                "title": rule.title,
                "severity": rule.severity,
                "text": rule.text,
                "capability": rule.capability,
                "refusals": rule.refusals,
                "since": rule.since,
                "basis": rule.basis_for(None).kind,
                "protocols": dict(rule.protocols),
                "kept": rule.kept,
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
