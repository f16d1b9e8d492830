"""`turnproof mutants`."""

import sys
from pathlib import Path

import click

from turnproof.cli import options
from turnproof.cli.console import Console, show_block
from turnproof.cli.interrupts import interruptible
from turnproof.cli.mutation import mutation_options, source_and_mutants
from turnproof.cli.output import cleared_output, write_output
from turnproof.connection import Connection
from turnproof.errors import BadInput
from turnproof.journey.catalogue import load_catalogue
from turnproof.mutants.campaign import Campaign
from turnproof.mutants.definition import named
from turnproof_reports import mutants_page
from turnproof_reports.prose import target_name
from turnproof_reports.text import printable


@click.command("mutants", cls=options.TakesCommand)
@options.target_options
@options.selection_options
@click.option("--mutant", "names", multiple=True, metavar="NAME", help="Only this mutant.")
@click.option(
    "--matrix", is_flag=True, help="Run whole profiles, and check the exact rules broken."
)
@mutation_options
@options.runner_options
@options.artifact_option
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-mutants.")
def mutants_command(
    *,
    target: str | None,
    command: tuple[str, ...],
    timeout_scale: float | None,
    profiles: tuple[str, ...],
    stores: tuple[str, ...],
    names: tuple[str, ...],
    matrix: bool,
    source: Path | None,
    folder: Path | None,
    build: str | None,
    baseline: Path | None,
    workers: int | None,
    artifact: Path | None,
    out: Path | None,
) -> None:
    """Plant one defect at a time in a copy of the source, and check that a rule catches it.

    Your own adapter's COMMAND runs in the copy. {source} in it stands for the copy's path.
    """
    settings, catalogue = options.Settings.of(target, command, timeout_scale), load_catalogue()
    selection = settings.selection(profiles, stores)
    mutated, mutants = source_and_mutants(settings, source, folder, build)
    wanted = selection.profiles or catalogue.profiles
    if not (selection.profiles or names or folder or settings.target.command):
        with Connection(mutated.launch) as connection:  # reference-cli has only some profiles
            wanted = connection.identity.profiles
    chosen = [
        mutant
        for mutant in (named(mutants, names) if names else mutants)
        if any(catalogue.requirements[rule].profile in wanted for rule in mutant.breaks)
    ]
    if not chosen:
        raise BadInput("No mutant breaks a rule of that profile.", "Widen the selection.")
    campaign = Campaign(
        catalogue,
        mutated,
        chosen,
        selection,
        matrix=matrix,
        workers=settings.workers(workers),
        command=options.typed_command(),
        binding=settings.binding(baseline, artifact),
        by_name=bool(names),
    )
    out = out or settings.config_folder / "turnproof-mutants"
    with cleared_output(out, mutants_page.NAMES), Console("mutant") as console, interruptible():
        report = campaign.execute(console)
    write_output(out, mutants_page.report_files(report))
    for lines in mutants_page.findings(report):
        show_block(lines)
    title = f"{report.verdict.upper()} {target_name(report)}: {mutants_page.headline(report)}"
    show_block([printable(title), f"  {mutants_page.tally(report)}, in {report.duration_s:.1f} s"])
    console.say(f"  Report: {out / 'index.html'}")
    sys.exit(options.EXIT_STATUS[report.verdict])
