"""`turnproof run`."""

import re
import sys
from itertools import chain
from pathlib import Path

import click

from turnproof.base.errors import BadInput
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli import options
from turnproof.cli.baseline import check_new, write_baseline_of
from turnproof.cli.console import Console, say, show_verdict
from turnproof.cli.failed import failures_in
from turnproof.cli.interrupts import interruptible
from turnproof.cli.output import keep_option, output_folder
from turnproof.runner.plan import AGAIN_FOLDER, APART
from turnproof.runner.run import CatalogueRun
from turnproof_reports.evidence import SEVERITIES, Result, Severity
from turnproof_reports.publish import RESERVED_NAMES, evidence_files
from turnproof_reports.withholding import withheld


@options.target_command("run", *options.SELECTING, options.QUICK, *options.RUNNING)
@click.option(
    "--scenario",
    "scenarios",
    multiple=True,
    metavar="NAME",
    help="Only this scenario or case. * stands for any text.",
)
@click.option(
    "--failed",
    type=str,
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Only what failed or was inconclusive in the last run, or in DIR.",
)
@click.option("--shard", metavar="K/N", help="Only the Kth of N parts, for `turnproof merge`.")
@click.option("--tx", multiple=True, metavar="SPEC", help="A pytest-xdist worker, in place of -n.")
@click.option(
    "--catalogue-version", type=click.IntRange(1), metavar="N", help="Newer rules fail nothing."
)
@click.option(
    "--fail-on",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="The least severity that fails the run. The default is minor, so everything does.",
)
@click.option(
    "--for-publishing",
    is_flag=True,
    help="Withhold the steps of a critical finding that a product's makers have not heard of.",
)
@options.path_option("--write-baseline", kind="FILE", says="List the failures in a new file.")
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-evidence.")
@keep_option
def run_command(
    settings: options.Settings,
    scenarios: tuple[str, ...],
    failed: str | None,
    shard: str | None,
    tx: tuple[str, ...],
    catalogue_version: int | None,
    fail_on: Severity | None,
    for_publishing: bool,
    write_baseline: Path | None,
    out: Path | None,
    keep: bool,
) -> None:
    """Run the catalogue against a target and write the evidence.

    --profile, --scenario and --store may each be given more than once.
    """
    usual = settings.config_folder / settings.config.out
    selection, repeats = settings.selection(scenarios or settings.config.scenarios), None
    is_ordered = False
    if failed is not None:
        if other := "--scenario" if scenarios else "--quick" if settings.quick else None:
            raise BadInput(f"--failed and {other} both choose the cases.", "Give one of them.")
        selection, repeats, is_ordered = failures_in(Path(failed or usual), settings)
        usual = settings.config_folder / AGAIN_FOLDER

    def again(case: Result) -> str:
        names = [*case.after, (case.failure and case.failure.shrunk_to) or case.id]
        flags = [("--store", case.store)] if settings.stores or repeats else []
        if settings.config.profiles:
            flags += dict.fromkeys(("--profile", name.partition("/")[0]) for name in names)
        flags += [("--scenario", name) for name in names]
        one_worker = ("-n", "1") if case.after else ()
        return settings.command_line("run", *chain(*flags), *one_worker, *APART)

    run = CatalogueRun(
        load_catalogue(),
        settings.binding(catalogue_version),
        selection,
        workers=1 if is_ordered else settings.worker_count(),
        fills_idle_cores=settings.chosen_workers is None,
        again=again,
        shard=None if shard is None else _shard(shard),
        remotes=tx,
        repeats=repeats,
        fail_on=fail_on or settings.config.fail_on,
    )
    if write_baseline:
        check_new(write_baseline, "--write-baseline")
    with output_folder(out or usual, RESERVED_NAMES, keep=keep) as output:
        with Console(names_failures=not for_publishing) as console, interruptible():
            run.execute(console)
        whole = run.evidence(), run.traces
        evidence, traces = withheld(*whole) if for_publishing else whole
        try:
            output.write(evidence_files(evidence, traces))
        finally:
            show_verdict(evidence)
        say(f"  Report: {output.path / 'index.html'}")
    if write_baseline:
        write_baseline_of(evidence.results, write_baseline)
    sys.exit(options.EXIT_STATUS[evidence.verdict])


def _shard(given: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", given)
    if found is None or not 1 <= int(found[1]) <= int(found[2]):
        raise BadInput(f"Cannot read --shard {given}.", "Give K/N with K from 1 to N, such as 2/4.")
    return int(found[1]), int(found[2])
