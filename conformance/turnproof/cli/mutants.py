"""`turnproof mutants`."""

import sys
from pathlib import Path

import click

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli import options
from turnproof.cli.console import Console, say, show_block
from turnproof.cli.interrupts import interruptible
from turnproof.cli.mutation import source_and_mutants
from turnproof.cli.output import keep_option, output_folder
from turnproof.runner.greeting import greet
from turnproof.runner.mutants.campaign import Campaign
from turnproof.runner.mutants.definition import named
from turnproof.runner.plan import profiles_to_run
from turnproof_reports import mutants_page
from turnproof_reports.prose import target_name


@options.target_command(
    "mutants", *options.SELECTING, options.QUICK, *options.MUTATING, *options.RUNNING
)
@click.option("--mutant", "names", multiple=True, metavar="NAME", help="Only this mutant.")
@click.option(
    "--matrix", is_flag=True, help="Run whole profiles, and check the exact rules broken."
)
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-mutants.")
@keep_option
def mutants_command(
    settings: options.Settings, names: tuple[str, ...], matrix: bool, out: Path | None, keep: bool
) -> None:
    """Plant one defect at a time in a copy of the source, and check that a rule catches it.

    Your own adapter's COMMAND runs in the copy. {source} in it stands for the copy's path.
    """
    out = out or settings.config_folder / "turnproof-mutants"
    with output_folder(out, mutants_page.NAMES, keep=keep) as output:
        campaign = _campaign(settings, names, matrix=matrix)
        with Console("mutant") as console, interruptible():
            report = campaign.execute(console)
        output.write(mutants_page.report_files(report))
        for lines in mutants_page.findings(report):
            show_block(lines)
        title = f"{report.verdict.upper()} {target_name(report)}: {mutants_page.headline(report)}"
        show_block([title, f"  {mutants_page.tally(report)}, in {report.duration_s:.1f} s"])
        say(f"  Report: {output.path / 'index.html'}")
    sys.exit(options.EXIT_STATUS[report.verdict])


def _campaign(settings: options.Settings, names: tuple[str, ...], *, matrix: bool) -> Campaign:
    catalogue = load_catalogue()
    selection = settings.selection()
    mutated, mutants = source_and_mutants(settings)
    wanted = selection.profiles or catalogue.profiles
    if not (selection.profiles or names or settings.folder or settings.target.source == "given"):
        # reference-cli has only some profiles.
        wanted = profiles_to_run(catalogue, greet(mutated.launch), selection)
    chosen = [
        mutant
        for mutant in (named(mutants, names) if names else mutants)
        if any(catalogue.requirements[rule].profile in wanted for rule in mutant.breaks)
    ]
    if not chosen:
        raise BadInput("No mutant breaks a rule of that profile.", "Widen the selection.")
    workers, binding = settings.worker_count(mostly_waiting=True), settings.binding()
    fills_idle = settings.chosen_workers is None
    return Campaign(
        catalogue, mutated, chosen, selection, matrix, workers, binding, bool(names), fills_idle
    )
