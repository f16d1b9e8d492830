"""`turnproof baseline`."""

from collections.abc import Sequence
from pathlib import Path

import click

from turnproof.base.errors import BadInput
from turnproof.cli.console import say
from turnproof.cli.folders import folders_argument, refusing_the_unusable
from turnproof.runner.baseline import baseline_for
from turnproof_reports.evidence import Result
from turnproof_reports.identity import shown_name, targets_of
from turnproof_reports.saved import load_evidence


@click.command("baseline")
@folders_argument
@click.option("--out", type=Path, metavar="FILE", required=True, help="A new file.")
@click.option("--excuse-inconclusive", "excuse", is_flag=True, help="List those cases too.")
def baseline_command(*, folders: tuple[Path, ...], out: Path, excuse: bool) -> None:
    """Write a baseline from saved evidence, with no new run.

    Of several runs, a failure that is not in all of them is marked as flaky.
    """
    check_new(out, "--out")
    with refusing_the_unusable():
        runs = [load_evidence(path) for path in folders]
    if len(groups := targets_of(runs).groups) > 1:
        names = " and ".join(shown_name(first.report.target) for first, *_ in groups)
        raise BadInput(f"The runs are of {names}.", "Give runs of one target.")
    results = [result for run in runs for result in run.report.results]
    write_baseline_of(results, out, excuse=excuse)


def check_new(path: Path, flag: str) -> None:
    if path.exists() or not path.parent.is_dir():
        why = "is there already" if path.exists() else "has no folder"
        raise BadInput(f"{path} {why}.", f"Give {flag} the path of a new file.")


def write_baseline_of(results: Sequence[Result], path: Path, *, excuse: bool = False) -> None:
    with path.open("xb") as file:
        file.write(baseline_for(results, excuse=excuse))
    say(f"  Baseline: {path}. Give each entry its reason, and pass --baseline.")
