"""`turnproof merge` and `finding`, and what is common to the commands over saved evidence."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from turnproof.base.errors import BadInput, no_such
from turnproof.cli.console import say, show_verdict
from turnproof.cli.naming import shown_command
from turnproof.cli.options import EXIT_STATUS
from turnproof.cli.output import keep_option, output_folder
from turnproof.runner.plan import matches
from turnproof_reports.evidence import Break, Evidence, Result
from turnproof_reports.finding import finding
from turnproof_reports.grouping import Finding, findings_in
from turnproof_reports.identity import targets_of
from turnproof_reports.merge import merged
from turnproof_reports.publish import RESERVED_NAMES, evidence_files
from turnproof_reports.saved import Saved, Unusable, load_evidence, load_runs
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
    check_apart(out, () if keep else folders)
    with output_folder(out, RESERVED_NAMES, keep=keep) as output:
        with refusing_the_unusable():
            shards = [load_evidence(path) for path in folders]
            evidence, traces = merged(shards, shown_command(sys.argv[1:]))
            output.write(evidence_files(evidence, traces))
        show_verdict(evidence)
        say(f"  Report: {output.path / 'index.html'}")
    sys.exit(EXIT_STATUS[evidence.verdict])


@click.command("finding")
@click.argument("name", metavar="CASE")
@click.argument("folders", metavar="[DIR...]", type=Path, nargs=-1)
@click.option("--as-test", is_flag=True, help="Print it as a pytest function, ready to paste.")
def finding_command(*, name: str, folders: tuple[Path, ...], as_test: bool) -> None:
    """Print a finding as a short report in Markdown. Nothing is posted.

    CASE may also be a scenario or a rule. The default folder is turnproof-evidence. Several runs
    of one target show how often it failed.
    """
    with refusing_the_unusable():
        runs = load_runs(folders or [Path("turnproof-evidence")])
    if len(targets_of(runs).groups) > 1 or len({run.report.target.version for run in runs}) > 1:
        raise BadInput("The folders are about different targets.", "Give runs of one version.")
    failed = [(run, case) for run in runs for case in run.report.results if case.breaks]
    for run in runs:
        results = run.report.results
        for found in [*findings_in(results), *findings_in(results, known=True)]:
            if asked := [
                (c, b) for c, b in found.breaks if matches(name, c.id, c.scenario, b.rule)
            ]:
                told = Finding([*asked, *(each for each in found.breaks if each not in asked)])
                reports = [each.report for each in runs]
                with refusing_the_unusable():
                    click.echo(_test_of(run, *asked[0]) if as_test else finding(run, told, reports))
                return
    rules = ", ".join(sorted({rule for _, case in failed for rule in case.broken_rules}))
    advice = (
        f"The rules that were broken are: {rules}."
        if rules
        else "A run's report explains a case that is inconclusive. None has failed."
    )
    raise no_such("failed case", name, [case.id for _, case in failed], advice)


def _test_of(run: Saved[Evidence], case: Result, broken: Break) -> str:
    trace = run.traces.get(case.id)
    if not (test := trace and trace.showing(broken.failure).as_test):
        raise BadInput(
            f"{case.id} has no steps that the fixture `agent` could take.",
            "That needs a conversation, in a run of this version. Leave --as-test out.",
        )
    return "\n".join(map(printable, test.splitlines()))
