"""`turnproof compare`: the history of one target, or a scoreboard of several."""

import sys
from collections import ChainMap
from pathlib import Path

import click

from turnproof.base.errors import BadInput, Inconclusive
from turnproof.cli.console import echo, say, show_block, styled
from turnproof.cli.folders import check_apart, folders_argument, refusing_the_unusable
from turnproof.cli.output import Output, output_folder
from turnproof_reports import compare, scoreboard
from turnproof_reports.evidence import Evidence, Report
from turnproof_reports.identity import Targets, targets_of
from turnproof_reports.saved import Saved, load_runs
from turnproof_reports.text import count, printable

Runs = list[Saved[Evidence]]
_MOST_CHANGES = 5


@click.command("compare")
@folders_argument
@click.option(
    "--same-target/--different-targets",
    default=None,
    help="Say what the runs are about, where their evidence does not show it.",
)
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-compare.")
def compare_command(
    *, folders: tuple[Path, ...], same_target: bool | None, out: Path | None
) -> None:
    """Show what was fixed and what regressed. Give the oldest run first.

    The status is 1 if the last run breaks, or no longer proves, a rule that an earlier one
    enforced, and 3 if it judged nothing. Different targets give a scoreboard. Its status is 0 only
    if they are certainly different, and none of them has regressed.
    """
    if len(folders) < 2:
        raise BadInput("There is only one folder to compare.", "Give two or more, oldest first.")
    check_apart(out := out or Path("turnproof-compare"), folders)
    with (
        output_folder(out, compare.NAMES, replacing="comparison.json") as output,
        refusing_the_unusable(),
    ):
        runs = load_runs(folders)
        if same_target is None:
            targets = targets_of(runs)
        else:
            targets = Targets([runs] if same_target else [[run] for run in runs])
        is_one = len(targets.groups) == 1 and not targets.doubt
        status = _history(runs, output) if is_one else _scoreboard(runs, targets, output)
        say(f"  Report: {out / 'index.html'}")
    if targets.doubt:
        one, other = (run.path for run in targets.doubt)
        raise Inconclusive(
            f"Cannot tell whether {one} and {other} are about one target.",
            "Add --same-target to look for regressions, or --different-targets for a scoreboard.",
        )
    sys.exit(status)


def _history(runs: Runs, output: Output) -> int:
    comparison = compare.compared(runs)
    output.write(compare.comparison_files(comparison, output.path))
    _show_changes(comparison)
    return _show(comparison)


def _scoreboard(runs: Runs, targets: Targets, output: Output) -> int:
    board = scoreboard.scoreboard_of(runs, targets)
    files = compare.comparison_files(compare.compared(runs, one_target=False), output.path)
    output.write(ChainMap(scoreboard.scoreboard_files(board), files))
    show_block([f"COMPARED {board.headline}", *(f"  {each.summary}" for each in board.columns)])
    # Several runs of one build only show how often a rule breaks. Several builds are a history.
    histories = [own for own in targets.groups if len({_build(run.report) for run in own}) > 1]
    statuses = [_show(compare.compared(own)) for own in histories]
    return min(filter(None, statuses), default=0)


def _build(report: Report) -> object:
    """The commit is that of the working folder, so it counts only if there is no artifact."""
    if report.artifact:
        return report.target.version, report.artifact.sha256
    return report.target.version, report.commit and report.commit.id


def _show_changes(comparison: compare.Comparison) -> None:
    for change in comparison.changes[:_MOST_CHANGES]:
        rules, cases = comparison.in_words(list(change.cases)), next(iter(change.cases.values()))
        rows = {
            "why:": change.why,
            "case:": f"{cases[0]}, in {change.cases_in}",
            "next:": change.next_step,
            "": change.command,
        }
        lines = [f"  {label:6} {text}" for label, text in rows.items() if text]
        show_block([f"{change.kind.capitalize()} in {change.run}: {rules}", *lines])
    if rest := comparison.changes[_MOST_CHANGES:]:
        echo(f"\nThe report has {count(len(rest), 'more change')}.")
    if comparison.changes:
        echo("")


def _show(comparison: compare.Comparison) -> int:
    """Prints one target's history, and returns the exit status for it."""
    width = max(len("violated"), *map(len, comparison.runs)) + 2
    left = max((len(each.rule) for each in comparison.changed), default=0) + 2
    if comparison.changed:
        say(" " * left + "".join(label.ljust(width) for label in comparison.runs))
    for each in comparison.changed:
        cells = "".join(styled(found, found.ljust(width)) for found in each.standings)
        story = ": ".join(filter(None, [each.title, each.story]))
        echo(printable(each.rule.ljust(left)) + cells + printable(story))
    steady = len(comparison.rules) - len(comparison.changed)
    notes = [f"No run broke {count(steady, 'other rule')}."] if steady else []
    word = "INCONCLUSIVE" if comparison.is_empty_handed else "COMPARED"
    title = f"{'FAILED' if comparison.regressions else word} {comparison.title}"
    show_block(
        [f"{title}: {comparison.headline}", *(f"  {n}" for n in [*notes, *comparison.notes])]
    )
    return 1 if comparison.regressions else 3 if comparison.is_empty_handed else 0
