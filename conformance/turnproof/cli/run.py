"""`turnproof run`."""

import sys
from collections.abc import Iterable
from pathlib import Path

import click

from turnproof.cli.console import Console, show_verdict
from turnproof.cli.interrupts import interruptible
from turnproof.cli.options import Settings, TakesCommand, target_options, typed_command
from turnproof.cli.output import cleared_output, write_output
from turnproof.config import MAX_WORKERS
from turnproof.journey.catalogue import load_catalogue
from turnproof.runner.baseline import Baseline, load_baseline
from turnproof.runner.host import default_workers
from turnproof.runner.plan import Case, check_selection
from turnproof.runner.run import Run
from turnproof_reports.evidence import Selection
from turnproof_reports.publish import RESERVED_NAMES, evidence_files

_EXIT_STATUS = {"passed": 0, "failed": 1, "inconclusive": 3}


@click.command("run", cls=TakesCommand)
@target_options
@click.option("--profile", "profiles", multiple=True, metavar="P", help="Only this profile.")
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    metavar="NAME",
    help="Only this scenario or case. * stands for any text.",
)
@click.option("--store", "stores", multiple=True, metavar="S", help="Only this store.")
@click.option("--baseline", type=Path, metavar="FILE", help="A TOML file of known failures.")
@click.option(
    "-n",
    "--workers",
    type=click.IntRange(0, MAX_WORKERS),
    metavar="N",
    help="Cases to run at once. The default is one for each core, up to 8.",
)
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
    settings = Settings.of(target, command, timeout_scale)
    config, catalogue = settings.config, load_catalogue()
    selection = Selection(
        profiles=_names(profiles or config.profiles),
        scenarios=_names(scenarios or config.scenarios),
        stores=_names(stores or config.stores),
    )
    check_selection(catalogue, selection)
    if baseline is None and config.baseline is not None:
        baseline = settings.config_folder / config.baseline
    workers = config.workers if workers is None else workers
    out = out or settings.config_folder / config.out

    def again(case: Case) -> str:
        store = ("--store", case.store) if stores else ()
        return settings.command_line("run", *store, "--scenario", case.id)

    run = Run(
        catalogue,
        settings.target,
        selection,
        workers=default_workers() if workers is None else workers,
        command=typed_command(),
        again=again,
        baseline=load_baseline(baseline, catalogue) if baseline else Baseline(),
    )
    with cleared_output(out, RESERVED_NAMES), Console() as console, interruptible():
        run.execute(console)
    evidence = run.evidence()
    try:
        write_output(out, evidence_files(evidence, run.traces))
    finally:
        show_verdict(evidence)
    console.say(f"  Report: {out / 'index.html'}")
    sys.exit(_EXIT_STATUS[evidence.verdict])


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.strip().lower() for name in given))
