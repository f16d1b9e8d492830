"""`turnproof explore`."""

import random
import sys
import time
from functools import partial
from pathlib import Path

import click

from turnproof.base.errors import BadInput, Inconclusive, NoSuchThing
from turnproof.cli import options
from turnproof.cli.console import echo, say, show_block
from turnproof.cli.interrupts import interruptible
from turnproof.cli.output import output_folder
from turnproof.cli.walks import Subject, end_inconclusive, left_out, show_violation
from turnproof.runner.explorer.counterexample import FILE_NAME, Counterexample
from turnproof.runner.explorer.search import Search
from turnproof.runner.explorer.shrink import shrunk
from turnproof.runner.explorer.walker import Playing
from turnproof.session.recorder import RuleBroken
from turnproof_reports.prose import rule_ranges
from turnproof_reports.publish import pretty_json
from turnproof_reports.text import count

_SHORTEST_SHRINK_S = 20.0
_PROGRESS_EVERY_S = 5.0


@options.target_command("explore", *options.SELECTING, *options.WALKING, *options.MUTATING)
@click.option(
    "--seed",
    type=int,
    metavar="N",
    help="The same seed takes the same walks. Without it, a walk that failed before comes first.",
)
@click.option(
    "--seconds",
    type=click.IntRange(1, 7 * 86_400),
    metavar="N",
    help="The time budget for the search, and again for shrinking. The default is 60, or no "
    "limit with --steps.",
)
@click.option("--steps", type=click.IntRange(1), metavar="N", help="Stop after this many steps.")
@click.option(
    "--shrinker",
    type=click.Choice(["steps", "hypothesis"]),
    default="steps",
    help="The default takes steps out of a failing walk. Hypothesis's needs more calls.",
)
@click.option("--out", type=Path, metavar="DIR", help="The default is turnproof-explore.")
def explore_command(
    settings: options.Settings,
    seed: int | None,
    seconds: int | None,
    steps: int | None,
    shrinker: str,
    out: Path | None,
) -> None:
    """Take a target on random walks, and compare it with a model of the requirements."""
    selection = settings.selection()
    if len(selection.profiles) > 1:
        raise BadInput("One exploration covers one profile.", "Give --profile once.")
    subject = Subject(settings)
    tries_kept, seed = seed is None, random.randrange(1_000_000) if seed is None else seed
    budget_s = seconds or (float("inf") if steps else 60)
    out = out or settings.config_folder / "turnproof-explore"

    with output_folder(out, [FILE_NAME]) as output:
        with interruptible(), subject.walker(selection) as walker:
            say(f"Exploring {subject.name} on {', '.join(walker.stores)}, seed {seed}")
            progress = _Progress()
            search = Search(
                walker,
                seed,
                time.monotonic() + budget_s,
                steps,
                on_walk=progress.tick,
                on_found=partial(_begin_shrinking, progress, max(budget_s, _SHORTEST_SHRINK_S)),
                kept_in=subject.examples_folder(walker),
                tries_kept=tries_kept,
                shrinks=shrinker == "hypothesis",
            )
            try:
                search.run()
            except KeyboardInterrupt:
                search.abandoned.insert(
                    0, Inconclusive("The search was interrupted.", "Run it again.")
                )
                search.deadline = 0
            progress.show(search)
            best = search.found and _shrunk(search, search.found)

        if best is None:
            _end_without_finding(search, subject.name)
            return
        saved = _saved(best, subject, None if search.was_kept else seed)
        output.write({FILE_NAME: pretty_json(saved)})
        show_violation(best, subject.name, settings.command_line("replay", str(out / FILE_NAME)))
    sys.exit(options.EXIT_STATUS["failed"])


class _Progress:
    def __init__(self) -> None:
        self._started = self._shown = time.monotonic()
        self._steps_shown = 0

    def tick(self, search: Search) -> None:
        if time.monotonic() - self._shown >= _PROGRESS_EVERY_S:
            self.show(search)

    def show(self, search: Search) -> None:
        if search.steps == self._steps_shown:
            return
        self._shown, self._steps_shown = time.monotonic(), search.steps
        spent_s = self._shown - self._started
        rate = search.steps / max(spent_s - search.walker.restart_s, 1e-3)
        echo(
            f"{spent_s:6.1f} s  {count(search.steps, 'step')} in {count(search.walks, 'walk')}, "
            f"{rate:.{0 if rate >= 10 else 1}f} a second without restarts"
        )


def _begin_shrinking(progress: _Progress, budget_s: float, search: Search) -> None:
    assert search.found is not None
    progress.show(search)
    steps = count(len(search.found.walk.steps), "step")
    kept = f", kept in {search.kept_in}," if search.was_kept else ""
    say(f"A walk of {steps}{kept} broke a rule. Shrinking it.")
    search.deadline = time.monotonic() + budget_s


def _shrunk(search: Search, best: Playing) -> Playing:
    try:
        for smaller in () if search.shrinks else shrunk(search.walker, best, search.deadline):
            best = smaller
    except KeyboardInterrupt:
        search.deadline = 0
    if time.monotonic() > search.deadline:
        echo("Shrinking was cut short, so some steps may not be needed.")
    return best


def _saved(best: Playing, subject: Subject, seed: int | None) -> Counterexample:
    broken, walk = best.ending, best.walk
    assert isinstance(broken, RuleBroken)
    return Counterexample(
        profile=best.walker.profile,
        violated=broken.rule_id,
        found_on=subject.name,
        seed=seed,
        store=walk.store,
        hard_leases=walk.hard_leases,
        quota=walk.quota,
        steps=list(walk.steps),
        failure=best.failure,
    )


def _end_without_finding(search: Search, name: str) -> None:
    checks = search.walker.checks
    if search.abandoned:
        unfinished = f"{len(search.abandoned)} of {count(search.walks, 'walk')}"
        end_inconclusive(f"{name}: {unfinished} could not be finished.", search.abandoned[0])
    if not checks:
        if cause := next(iter(search.walker.absent.values()), None):
            end_inconclusive(name, NoSuchThing(f"No rule was checked. {cause}"))
        end_inconclusive(name, Inconclusive("No rule was checked.", "Raise --seconds or --steps."))
    unreached = [rule for rule in search.walker.rules if not checks[rule]]
    lines = [
        f"PASSED {name}: No rule was broken in {count(search.steps, 'step')}.",
        f"  Checked: {rule_ranges(sorted(checks))}",
        *([f"  Never reached: {rule_ranges(unreached)}"] if unreached else []),
        *left_out(search.walker),
    ]
    show_block(lines)
