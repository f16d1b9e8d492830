"""`turnproof run`."""

import sys
from pathlib import Path

import click

from turnproof.cli import options
from turnproof.cli.console import Console, show_verdict
from turnproof.cli.interrupts import interruptible
from turnproof.cli.output import cleared_output, write_output
from turnproof.journey.catalogue import load_catalogue
from turnproof.runner.plan import Case
from turnproof.runner.run import Run
from turnproof_reports.publish import RESERVED_NAMES, evidence_files


@click.command("run", cls=options.TakesCommand)
@options.target_options
@options.selection_options
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    metavar="NAME",
    help="Only this scenario or case. * stands for any text.",
)
@options.runner_options
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-evidence.")
def run_command(
    *,
    target: str | None,
    command: tuple[str, ...],
    timeout_scale: float | None,
    profiles: tuple[str, ...],
    scenarios: tuple[str, ...],
    stores: tuple[str, ...],
    baseline: Path | None,
    workers: int | None,
    out: Path | None,
) -> None:
    """Run the catalogue against a target and write the evidence.

    --profile, --scenario and --store may each be given more than once.
    """
    settings = options.Settings.of(target, command, timeout_scale)
    out = out or settings.config_folder / settings.config.out

    def again(case: Case) -> str:
        store = ("--store", case.store) if stores else ()
        return settings.command_line("run", *store, "--scenario", case.id)

    run = Run(
        load_catalogue(),
        settings.target,
        settings.selection(profiles, stores, scenarios or settings.config.scenarios),
        workers=settings.workers(workers),
        command=options.typed_command(),
        again=again,
        baseline=settings.baseline(baseline),
    )
    with cleared_output(out, RESERVED_NAMES), Console() as console, interruptible():
        run.execute(console)
    evidence = run.evidence()
    try:
        write_output(out, evidence_files(evidence, run.traces))
    finally:
        show_verdict(evidence)
    console.say(f"  Report: {out / 'index.html'}")
    sys.exit(options.EXIT_STATUS[evidence.verdict])
