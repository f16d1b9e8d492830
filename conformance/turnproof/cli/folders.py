"""`turnproof merge`, `compare` and `finding`: commands over saved evidence."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from turnproof.cli.console import echo, say, show_block, show_verdict, styled
from turnproof.cli.options import EXIT_STATUS, typed_command
from turnproof.cli.output import keep_option, unused, write_output
from turnproof.errors import BadInput, no_such
from turnproof.runner.plan import matches
from turnproof_reports import compare, scoreboard
from turnproof_reports.finding import finding
from turnproof_reports.merge import merged
from turnproof_reports.publish import evidence_files
from turnproof_reports.saved import Unusable, load_evidence
from turnproof_reports.text import printable

folders_argument = click.argument("folders", metavar="DIR...", type=Path, nargs=-1, required=True)


@contextmanager
def refusing_the_unusable() -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise BadInput(error.cause, error.next_step) from None


def check_apart(out: Path, folders: tuple[Path, ...]) -> None:
    if any(out.resolve() == folder.resolve() for folder in folders):
        raise BadInput(f"--out {out} is one of the inputs.", "Choose another folder.")


@click.command("merge")
@folders_argument
@click.option("--out", type=Path, metavar="DIR", required=True, help="Where the whole goes.")
@keep_option
def merge_command(*, folders: tuple[Path, ...], out: Path, keep: bool) -> None:
    """Join the folders of `run --shard` into the evidence of one run."""
    check_apart(out := unused(out) if keep else out, folders)
    with refusing_the_unusable():
        evidence, traces = merged([load_evidence(path) for path in folders], typed_command())
    write_output(out, evidence_files(evidence, traces))
    show_verdict(evidence)
    say(f"  Report: {out / 'index.html'}")
    sys.exit(EXIT_STATUS[evidence.verdict])


@click.command("compare")
@folders_argument
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-compare.")
def compare_command(*, folders: tuple[Path, ...], out: Path | None) -> None:
    """Show what was fixed and what regressed. Give the oldest run first.

    The status is 1 if the last run breaks, or no longer proves, a rule that an earlier one
    enforced, and 3 if it judged nothing. Different targets give a scoreboard, and the status 0.
    """
    if len(folders) < 2:
        raise BadInput("There is only one folder to compare.", "Give two or more, oldest first.")
    check_apart(out := out or Path("turnproof-compare"), folders)
    with refusing_the_unusable():
        runs = [load_evidence(path) for path in folders]
    comparison = compare.compared(runs)
    if len({run.report.target.name for run in runs}) > 1:
        board = scoreboard.scoreboard_of(runs)
        files = compare.comparison_files(comparison) | scoreboard.scoreboard_files(board)
        write_output(out, files, replacing="comparison.json")
        show_block([f"COMPARED {board.headline}", *(f"  {each.summary}" for each in board.columns)])
        say(f"  Report: {out / 'index.html'}")
        return
    write_output(out, compare.comparison_files(comparison), replacing="comparison.json")

    width = max(len("violated"), *map(len, comparison.runs)) + 2
    left = max((len(each.rule) for each in comparison.changed), default=0) + 2
    if comparison.changed:
        say(" " * left + "".join(label.ljust(width) for label in comparison.runs))
    for each in comparison.changed:
        cells = "".join(styled(found, found.ljust(width)) for found in each.standings)
        echo(printable(each.rule.ljust(left)) + cells + printable(each.story))
    steady = f"  {len(comparison.rules) - len(comparison.changed)} more rules were never broken."
    word = "INCONCLUSIVE" if comparison.is_empty_handed else "COMPARED"
    title = f"{'FAILED' if comparison.regressions else word} {comparison.title}"
    lines = [f"{title}: {comparison.headline}", steady, *(f"  {n}" for n in comparison.notes)]
    show_block([*lines, f"  Report: {out / 'index.html'}"])
    sys.exit(1 if comparison.regressions else 3 if comparison.is_empty_handed else 0)


@click.command("finding")
@click.argument("name", metavar="CASE")
@click.argument("folders", metavar="[DIR...]", type=Path, nargs=-1)
def finding_command(*, name: str, folders: tuple[Path, ...]) -> None:
    """Print a failed case as a short report in Markdown. Nothing is posted.

    CASE may also be a scenario or a rule. The default folder is turnproof-evidence. Several runs
    of one target show how often it failed.
    """
    with refusing_the_unusable():
        runs = [load_evidence(path) for path in folders or [Path("turnproof-evidence")]]
    if len({(run.report.target.name, run.report.target.version) for run in runs}) > 1:
        raise BadInput("The folders are about different targets.", "Give runs of one version.")
    failed = [(run, case) for run in runs for case in run.report.results if case.breaks]
    for run, case in failed:
        if matches(name, case.id, case.scenario, *case.broken_rules):
            click.echo(finding(run, case, [each.report for each in runs]))
            return
    rules = ", ".join(sorted({rule for _, case in failed for rule in case.broken_rules}))
    advice = (
        f"The rules that were broken are: {rules}."
        if rules
        else "A run's report explains a case that is inconclusive. None has failed."
    )
    raise no_such("failed case", name, [case.id for _, case in failed], advice)
