"""`turnproof run`."""

import re
import sys
from pathlib import Path

import click

from turnproof.cli import options
from turnproof.cli.console import Console, show_verdict
from turnproof.cli.interrupts import interruptible
from turnproof.cli.output import cleared_output, write_output
from turnproof.errors import BadInput
from turnproof.journey.catalogue import load_catalogue
from turnproof.runner.baseline import baseline_for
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
@options.artifact_option
@click.option("--shard", metavar="K/N", help="Only the Kth of N parts, for `turnproof merge`.")
@click.option("--tx", multiple=True, metavar="SPEC", help="A pytest-xdist worker, in place of -n.")
@click.option(
    "--catalogue-version", type=click.IntRange(1), metavar="N", help="Newer rules fail nothing."
)
@click.option(
    "--write-baseline", type=Path, metavar="FILE", help="List the failures in a new file."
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
    artifact: Path | None,
    shard: str | None,
    tx: tuple[str, ...],
    catalogue_version: int | None,
    write_baseline: Path | None,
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
        settings.binding(baseline, artifact, catalogue_version),
        settings.selection(profiles, stores, scenarios or settings.config.scenarios),
        workers=settings.workers(workers),
        command=options.typed_command(),
        again=again,
        shard=None if shard is None else _shard(shard),
        remotes=tx,
    )
    if write_baseline and (write_baseline.exists() or not write_baseline.parent.is_dir()):
        why = "is there already" if write_baseline.exists() else "has no folder"
        raise BadInput(f"{write_baseline} {why}.", "Give --write-baseline the path of a new file.")
    with cleared_output(out, RESERVED_NAMES), Console() as console, interruptible():
        run.execute(console)
    evidence = run.evidence()
    try:
        write_output(out, evidence_files(evidence, run.traces))
    finally:
        show_verdict(evidence)
    console.say(f"  Report: {out / 'index.html'}")
    if write_baseline:
        with write_baseline.open("xb") as file:
            file.write(baseline_for(evidence.results))
        console.say(
            f"  Baseline: {write_baseline}. Give each entry its reason, and pass --baseline."
        )
    sys.exit(options.EXIT_STATUS[evidence.verdict])


def _shard(given: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", given)
    if found is None or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"Cannot read --shard {given}.", "Give K/N with K from 1 to N, such as 2/4.")
    return int(found[1]), int(found[2])
