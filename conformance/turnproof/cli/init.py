"""`turnproof init`."""

from pathlib import Path

import click

from turnproof.base.config import find_config
from turnproof.base.errors import BadInput, no_such
from turnproof.base.registry import load_part, names_of
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli.console import echo
from turnproof.cli.starter.files import ADAPTERS, starter_files, target_files
from turnproof.cli.starter.project import language_here, proposed_kind
from turnproof.runner.plan import check_selection
from turnproof.runner.target import Starter, Target, plain_name
from turnproof_reports.evidence import Selection


@click.command("init")
@click.option(
    "--target",
    metavar="KIND",
    help="ag-ui, ai-sdk, server, acp, terminal or adapter. The default goes by the project.",
)
@click.option(
    "--profile",
    "profiles",
    multiple=True,
    metavar="P",
    help="The default is all of a target's, and for an adapter monitor. Repeatable.",
)
@click.option(
    "--language",
    type=click.Choice(list(ADAPTERS), case_sensitive=False),
    help="The default is the project's own, and for an adapter python.",
)
def init_command(*, target: str | None, profiles: tuple[str, ...], language: str | None) -> None:
    """Write a target's file or an adapter, a config, a pytest file, a policy and a CI workflow."""
    catalogue, chosen = load_catalogue(), tuple(name.lower() for name in profiles)
    check_selection(catalogue, Selection(profiles=chosen))
    every = {name: load_part("targets", name, Target).starter for name in names_of("targets")}
    starters = {name: starter for name, starter in every.items() if starter}
    fitting = {name: it for name, it in starters.items() if set(chosen) <= set(it.profiles)}
    if target is None and (proposed := proposed_kind(fitting)):
        target, others = proposed[0], ", ".join(sorted({*starters, "adapter"} - {proposed[0]}))
        echo(f"This project uses {proposed[1]}, so its kind of target is likely {target}.")
        echo(f"If not, delete these files, and give --target one of: {others}.\n")
    if target is None or plain_name(target) == "adapter":
        language = language or "python"
        files = starter_files(catalogue, chosen or ["monitor"], language)
        advice = (
            f"{ADAPTERS[language]} passes each verb to a stand-in, until it calls your runtime."
        )
    else:
        starter = _starter_of(kind := plain_name(target), starters, chosen)
        language = language or language_here()
        files, advice = target_files(catalogue, kind, starter, chosen, language), starter.advice
    config = find_config(Path.cwd())[1]
    taken = [name for name in files if Path(name).exists() or Path(name).is_symlink()]
    if taken := taken or ([config.name] if config and config.parent == Path.cwd() else []):
        raise BadInput(
            f"{taken[0]} is there already, so nothing was written.",
            "Move it, or run this in an empty folder and copy what you need.",
        )
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
        echo(f"Wrote {name}")
    echo(f"\n{advice}\nnext:  turnproof doctor --config turnproof.toml")


def _starter_of(kind: str, starters: dict[str, Starter], profiles: tuple[str, ...]) -> Starter:
    if kind not in starters:
        advice = f"Use {', '.join(starters)} or adapter, or leave --target out to get a proposal."
        raise no_such("starter", kind, starters, advice)
    if foreign := [name for name in profiles if name not in starters[kind].profiles]:
        advice = f"Use {', '.join(starters[kind].profiles)}."
        raise BadInput(f"A target of the kind {kind} has no profile {foreign[0]}.", advice)
    return starters[kind]
