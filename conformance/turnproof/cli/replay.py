"""`turnproof replay`."""

import sys
from pathlib import Path

import click

from turnproof.base.errors import Inconclusive
from turnproof.catalogue.loading import load_catalogue
from turnproof.cli import options
from turnproof.cli.console import say, show_block
from turnproof.cli.interrupts import interruptible
from turnproof.cli.walks import Subject, end_inconclusive, left_out, show_violation
from turnproof.runner.explorer.counterexample import Counterexample, load_counterexample
from turnproof.runner.explorer.walker import Walker
from turnproof.session.recorder import RuleBroken
from turnproof_reports.evidence import Selection
from turnproof_reports.prose import rule_ranges
from turnproof_reports.text import count


@options.target_command("replay", *options.WALKING, *options.MUTATING)
@click.argument("file", type=Path)
@click.option("--store", metavar="S", help="The default is the file's, if the target has it.")
def replay_command(settings: options.Settings, file: Path, store: str | None) -> None:
    """Take a target through the steps of a counterexample."""
    saved = load_counterexample(file, load_catalogue())
    subject = Subject(settings)
    selection = Selection(profiles=(saved.profile,), stores=(store.lower(),) if store else ())
    with interruptible(), subject.walker(selection) as walker:
        walk = saved.walk(_store_for(saved, walker))
        steps = count(len(walk.steps), "step")
        say(f"Replaying {steps} on {subject.name}, store {walk.store}")
        played = walker.play(walk)

    if isinstance(played.ending, RuleBroken):
        show_violation(played, subject.name, settings.own_command())
        sys.exit(options.EXIT_STATUS["failed"])
    if played.ending is not None:
        end_inconclusive(subject.name, played.ending)
    if not walker.checks:
        cause = "The steps only prepare, and check no rule."
        end_inconclusive(subject.name, Inconclusive(cause, "Add a guard or a poll."))
    held = rule_ranges(sorted(walker.checks))
    show_block([f"PASSED {subject.name}: The steps keep {held}.", *left_out(walker)])


def _store_for(saved: Counterexample, walker: Walker) -> str:
    lacking = {
        store: saved.lacking(walker.model, load_catalogue(), declared)
        for store, declared in walker.stores.items()
    }
    store = min(lacking, key=lambda name: (len(lacking[name]), name != saved.store))
    if lacking[store]:
        raise Inconclusive(
            f"The steps need {', '.join(lacking[store])}, which the target does not declare.",
            "Replay them on a target or a store that does.",
        )
    return store
